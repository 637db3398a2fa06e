//! Go. An import names a package, and so every file in that folder that is built into it.

use super::{Import, Language, Outline, Resolver, Syntax};
use crate::knowledge::graph::layout::Layout;
use crate::knowledge::graph::paths;

pub struct Go;

impl Language for Go {
    fn grammar(&self, _: &str) -> tree_sitter::Language {
        tree_sitter_go::LANGUAGE.into()
    }

    fn outline(&self, path: &str, file: Syntax) -> Outline {
        let mut outline = Outline { unit: package_of(path), ..Outline::default() };
        file.visit(|node| {
            let kind = node.kind();
            match kind {
                "package_clause" if node.children().iter().any(|name| name.text() == "main") => outline.unit = None,
                "comment" if node.text().trim_end() == "//go:build ignore" => outline.unit = None,
                "import_spec" => outline.imports.extend(node.field("path").map(|path| Import::new(path.unquoted()))),
                "function_declaration"
                | "method_declaration"
                | "type_spec"
                | "type_alias"
                | "const_spec"
                | "var_spec" => {
                    let names = node.fields("name").into_iter().map(Syntax::text);
                    for name in names.filter(|name| name.starts_with(char::is_uppercase)) {
                        outline.export(name, kind.ends_with("_declaration"));
                    }
                }
                _ => return true,
            }
            false
        });
        outline
    }

    fn resolver<'a>(&self, layout: &'a Layout<'a>) -> Box<dyn Resolver + 'a> {
        let read = |folder| Some(Module::parse(folder, &layout.read(&paths::child(folder, "go.mod"))?));
        Box::new(Modules { layout, modules: layout.folders_with("go.mod").filter_map(read).collect() })
    }
}

/// The unit of a file that its name does not keep out of its package.
pub fn package_of(path: &str) -> Option<String> {
    let name = paths::name(path);
    (!name.ends_with("_test.go") && !name.starts_with(['_', '.'])).then(|| format!("{}/", paths::folder(path)))
}

struct Module<'a> {
    folder: &'a str,
    name: String,
    /// Module paths that `replace` points at a folder of the project.
    replaced: Vec<(String, String)>,
}

impl<'a> Module<'a> {
    fn parse(folder: &'a str, text: &str) -> Self {
        let mut module = Self { folder, name: String::new(), replaced: Vec::new() };
        for line in text.lines() {
            let code = line.split("//").next().unwrap_or_default();
            let words: Vec<&str> = code.split_whitespace().map(|word| word.trim_matches(['"', '`'])).collect();
            match words.strip_prefix(&["replace"]).unwrap_or(&words) {
                ["module", name] => (*name).clone_into(&mut module.name),
                [name, .., "=>", place] if place.starts_with('.') => {
                    module.replaced.extend(paths::follow(folder, place).map(|place| ((*name).to_owned(), place)));
                }
                _ => {}
            }
        }
        module
    }
}

struct Modules<'a> {
    layout: &'a Layout<'a>,
    modules: Vec<Module<'a>>,
}

impl Resolver for Modules<'_> {
    fn resolve(&mut self, importer: &str, import: &Import) -> Option<String> {
        let around = self.modules.iter().filter(|module| paths::below(module.folder, importer).is_some());
        let own = around.max_by_key(|module| module.folder.len());
        // The standard library's packages are imported without their module's name.
        let standard = own.filter(|module| module.name == "std").map(|module| ("", module.folder));
        let replaced = own.into_iter().flat_map(|module| &module.replaced).map(|(name, place)| (&**name, &**place));
        let named = self.modules.iter().chain(own).filter(|module| !module.name.is_empty());
        // The longest name wins, and of equal ones the last.
        let places = named.map(|module| (&*module.name, module.folder)).chain(replaced).chain(standard);
        let matches = places.filter_map(|(name, folder)| Some((name, folder, paths::below(name, &import.path)?)));
        let folder = if import.path.starts_with('.') {
            paths::follow(paths::folder(importer), &import.path)?
        } else {
            matches.max_by_key(|(name, ..)| name.len()).and_then(|(_, folder, rest)| paths::follow(folder, rest))?
        };
        self.layout.sources_below(&folder).next().map(|_| format!("{folder}/"))
    }
}
