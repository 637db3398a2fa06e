//! Python. What is on `sys.path` is known only at run time, so the folders that usually are get tried in turn.

use std::collections::{BTreeSet, HashMap};

use super::{Import, Language, Outline, Resolver, Syntax};
use crate::knowledge::graph::kind::Role;
use crate::knowledge::graph::layout::Layout;
use crate::knowledge::graph::paths;

/// Standard modules that projects often have a namesake of. A folder that is only a guess does not hide them.
const STANDARD: &str = "abc array ast asyncio base64 calendar cmd code codecs collections concurrent copy csv \
    dataclasses datetime decimal email enum functools glob gzip hashlib html http importlib inspect io itertools json \
    locale logging math multiprocessing numbers operator os pathlib pickle platform profile queue random re resource \
    secrets select signal site socket sqlite3 ssl stat statistics string struct subprocess sys tempfile threading \
    time token tokenize trace traceback types typing unittest urllib uuid warnings xml zipfile";

pub struct Python;

impl Language for Python {
    fn grammar(&self, _: &str) -> tree_sitter::Language {
        tree_sitter_python::LANGUAGE.into()
    }

    fn outline(&self, _: &str, file: Syntax) -> Outline {
        let mut outline = Outline::default();
        file.visit(|node| {
            match node.kind() {
                "import_statement" => outline.imports.extend(imported_names(node).map(Import::new)),
                "import_from_statement" => outline.imports.extend(from_imports(node)),
                "function_definition" => outline.holds_tests |= node.field_text("name").starts_with("test"),
                _ => {}
            }
            node.kind() != "expression_statement"
        });
        add_exports(file, &mut outline);
        outline
    }

    fn resolver<'a>(&self, layout: &'a Layout<'a>) -> Box<dyn Resolver + 'a> {
        Box::new(SearchPath::new(layout))
    }
}

fn imported_names(statement: Syntax) -> impl Iterator<Item = String> {
    statement.fields("name").into_iter().map(|name| dotted(name.field("name").unwrap_or(name)))
}

fn dotted(name: Syntax) -> String {
    name.text().replace(|letter: char| letter.is_whitespace() || letter == '\\', "")
}

/// `from a import b` may name the module `a.b` or something in `a`, which only the layout tells.
fn from_imports(statement: Syntax) -> Vec<Import> {
    let module = statement.field("module_name").map(dotted).unwrap_or_default();
    let dot = if module.ends_with('.') { "" } else { "." };
    let imports: Vec<_> = imported_names(statement).map(|name| Import::new(format!("{module}{dot}{name}"))).collect();
    if imports.is_empty() { vec![Import::new(module)] } else { imports }
}

/// What `__all__` lists, or else what the module defines without a leading underscore.
fn add_exports(file: Syntax, outline: &mut Outline) {
    let (mut defined, mut listed) = (Vec::new(), Vec::new());
    file.visit(|node| {
        match node.kind() {
            "function_definition" => defined.push((node.field_text("name"), true)),
            "class_definition" => defined.push((node.field_text("name"), false)),
            "if_statement" if node.field_text("condition").contains("__name__") => {}
            "assignment" | "augmented_assignment" if node.field_text("left") == "__all__" => node.visit(|part| {
                listed.extend((part.kind() == "string_content").then(|| part.text()));
                true
            }),
            "assignment" => {
                let names = node.field("left").into_iter().flat_map(|left| match left.kind() {
                    "pattern_list" | "tuple_pattern" => left.children(),
                    _ => vec![left],
                });
                defined.extend(names.filter(|name| name.kind() == "identifier").map(|name| (name.text(), false)));
            }
            "type_alias_statement" => defined.push((node.field_text("left").split('[').next().unwrap_or(""), false)),
            _ => return true,
        }
        false
    });
    if listed.is_empty() {
        listed.extend(defined.iter().map(|(name, _)| *name).filter(|name| !name.starts_with('_')));
    }
    let functions: BTreeSet<&str> = defined.iter().filter(|(_, is_function)| *is_function).map(|it| it.0).collect();
    listed.into_iter().for_each(|name| outline.export(name, functions.contains(name)));
}

struct SearchPath<'a> {
    layout: &'a Layout<'a>,
    /// The folders of the project's distributions, and their `src`.
    installed: Vec<String>,
    /// The folders that hold each outermost package, by the package's name.
    packages: HashMap<&'a str, Vec<&'a str>>,
}

impl<'a> SearchPath<'a> {
    fn new(layout: &'a Layout<'a>) -> Self {
        let named = |name| layout.sources().filter(move |path| path.ends_with(name));
        let is_source = |path: &&str| Role::of(path, false) == Role::Source;
        let described = layout.folders_with("pyproject.toml").chain(layout.folders_with("setup.cfg"));
        let scripted = named("/setup.py").map(paths::folder).filter(|it| !layout.has(&paths::child(it, "__init__.py")));
        let distributions = described.chain(scripted).filter(|folder| is_source(&&*paths::child(folder, "setup.py")));
        let installed = distributions.flat_map(|folder| [folder.to_owned(), paths::child(folder, "src")]).collect();
        let mut search = Self { layout, installed, packages: HashMap::new() };
        for package in named("/__init__.py").filter(is_source).map(paths::folder) {
            if !search.is_in_package(paths::folder(package)) {
                search.packages.entry(paths::name(package)).or_default().push(paths::folder(package));
            }
        }
        search
    }

    fn is_package(&self, folder: &str) -> bool {
        self.layout.has(&paths::child(folder, "__init__.py"))
    }

    fn is_in_package(&self, folder: &str) -> bool {
        paths::folders_around(&paths::child(folder, "_")).any(|it| !it.is_empty() && self.is_package(it))
    }

    /// The module of that name below a folder, or else the one that the last part of the name is in.
    fn module(&self, folder: &str, name: &str, is_relative: bool) -> Option<String> {
        let file = |name: &str| {
            let path = paths::child(folder, name);
            let package = paths::child(&path, "__init__");
            let stems = [Some(&package), (!name.is_empty()).then_some(&path)];
            let files =
                ["py", "pyi"].into_iter().flat_map(|it| stems.iter().flatten().map(move |stem| format!("{stem}.{it}")));
            files.into_iter().find(|file| self.layout.has(file))
        };
        let name = name.replace('.', "/");
        file(&name)
            .or_else(|| Some(paths::folder(&name)).filter(|outer| is_relative || !outer.is_empty()).and_then(file))
    }

    fn absolute(&self, importer: &str, name: &str) -> Option<String> {
        let (first, rest) = name.split_once('.').unwrap_or((name, ""));
        let own = paths::folder(importer);
        // A script sees the files beside it.
        if !self.is_in_package(own)
            && let Some(found) = self.module(own, name, false)
        {
            return Some(found);
        }
        if STANDARD.split(' ').any(|standard| standard == first) {
            return None;
        }
        let around = || paths::folders_around(importer).filter(|folder| folder.is_empty() || !self.is_package(folder));
        let outside = around().filter(|folder| !self.is_in_package(folder));
        let near = outside.flat_map(|folder| [folder.to_owned(), paths::child(folder, "src")]);
        let alone = self.packages.get(first).filter(|places| places.len() == 1).into_iter().flatten().copied();
        let far = self.installed.iter().map(String::as_str).chain(alone).chain(around());
        let found = near.chain(far.map(str::to_owned)).find_map(|folder| self.module(&folder, name, false));
        // The work tree may itself be the package.
        found.or_else(|| (first == self.layout.name() && self.is_package("")).then(|| self.module("", rest, true))?)
    }
}

impl Resolver for SearchPath<'_> {
    fn resolve(&mut self, importer: &str, import: &Import) -> Option<String> {
        let name = import.path.trim_start_matches('.');
        match import.path.len() - name.len() {
            0 => self.absolute(importer, name),
            dots => self.module(paths::folders_around(importer).nth(dots - 1)?, name, true),
        }
    }
}
