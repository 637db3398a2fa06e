//! Finds the file that a module name stands for, as TypeScript and the bundlers do.

use std::collections::HashMap;
use std::rc::Rc;

use super::packages::Packages;
use super::tsconfig::{self, Options};
use crate::knowledge::graph::kind::Kind;
use crate::knowledge::graph::languages::{Import, Resolver};
use crate::knowledge::graph::layout::Layout;
use crate::knowledge::graph::paths;

const TYPED_FIRST: [&str; 9] = [".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs"];
const PLAIN_FIRST: [&str; 9] = [".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".d.ts"];
/// TypeScript names a file by what it will be compiled to.
const COMPILED_FROM: [(&str, &[&str]); 4] = [
    (".js", &[".ts", ".tsx", ".d.ts", ".js", ".jsx"]),
    (".jsx", &[".tsx", ".jsx"]),
    (".mjs", &[".mts", ".d.mts", ".mjs"]),
    (".cjs", &[".cts", ".d.cts", ".cjs"]),
];
const BUILD_FOLDERS: [&str; 9] = ["dist", "build", "lib", "out", "es", "esm", "cjs", "commonjs", "types"];

pub struct Modules<'a> {
    layout: &'a Layout<'a>,
    packages: Packages<'a>,
    configs: HashMap<String, Option<Rc<[Options]>>>,
}

impl<'a> Modules<'a> {
    pub fn new(layout: &'a Layout<'a>) -> Self {
        Self { layout, packages: Packages::new(layout), configs: HashMap::new() }
    }

    fn config_in(&mut self, folder: &str) -> Option<Rc<[Options]>> {
        let read = || tsconfig::in_folder(self.layout, &self.packages, folder).map(Rc::from);
        self.configs.entry(folder.to_owned()).or_insert_with(read).clone()
    }

    fn with_ending(&self, stem: &str, endings: &[&str]) -> Option<String> {
        endings.iter().map(|ending| format!("{stem}{ending}")).find(|file| self.layout.has(file))
    }

    fn file(&self, path: &str, is_typed: bool) -> Option<String> {
        let exact =
            || self.with_ending(path, &[""]).filter(|it| Kind::of(it).map(Kind::family) == Some(Kind::TypeScript));
        let source =
            || COMPILED_FROM.iter().find_map(|(ending, from)| self.with_ending(path.strip_suffix(ending)?, from));
        if is_typed {
            source().or_else(exact).or_else(|| self.with_ending(path, &TYPED_FIRST))
        } else {
            exact().or_else(source).or_else(|| self.with_ending(path, &PLAIN_FIRST))
        }
    }

    fn folder(&self, folder: &str, is_typed: bool) -> Option<String> {
        let index = |folder: &str| self.file(&paths::child(folder, "index"), is_typed);
        let mut mains = self.packages.mains(folder).filter_map(|main| paths::follow(folder, main));
        mains.find_map(|main| self.file(&main, is_typed).or_else(|| index(&main))).or_else(|| index(folder))
    }

    fn file_or_folder(&self, path: &str, is_typed: bool) -> Option<String> {
        self.file(path, is_typed).or_else(|| self.folder(path, is_typed))
    }

    /// A package's entry mostly names its build output, which is not in the project. This finds what it is built from.
    fn source_of(&mut self, package: &str, output: &str) -> Option<String> {
        let configs = self.config_in(package).unwrap_or_default();
        let endings = [".d.ts", ".d.mts", ".d.cts", ".js", ".mjs", ".cjs"];
        let output = endings.iter().find_map(|ending| output.strip_suffix(ending)).unwrap_or(output);
        let configured = configs.iter().find_map(|options| paths::below(options.out_dir.as_ref()?, output));
        let usual = || {
            let inside = paths::below(package, output)?;
            let inner = |path| str::split_once(path, '/').filter(|it| BUILD_FOLDERS.contains(&it.0)).map(|it| it.1);
            std::iter::successors(inner(inside), |path| inner(path)).last()
        };
        let rest = configured.or_else(usual)?;
        let roots = configs.iter().filter_map(|options| options.root_dir.clone());
        let mut roots = roots.chain([paths::child(package, "src"), package.to_owned()]);
        roots.find_map(|root| self.file(&paths::child(&root, rest), true))
    }

    fn configured(&mut self, importer: &str, module: &str, is_typed: bool) -> Option<String> {
        let configs = paths::folders_around(importer).find_map(|folder| self.config_in(folder))?;
        let from_base = |options: &Options| paths::follow(options.base_url.as_ref()?, module);
        let mut places = configs.iter().flat_map(|it| it.aliased(module).into_iter().chain(from_base(it)));
        places.find_map(|place| self.file_or_folder(&place, is_typed))
    }
}

impl Resolver for Modules<'_> {
    fn resolve(&mut self, importer: &str, import: &Import) -> Option<String> {
        let is_typed = Kind::of(importer) == Some(Kind::TypeScript);
        // Bundlers take options after a `?`.
        let module = import.path.split('?').next().filter(|module| !module.is_empty())?;
        if [".", ".."].contains(&module.split('/').next()?) {
            let path = paths::follow(paths::folder(importer), module)?;
            let names_folder = ["", ".", ".."].contains(&paths::name(module));
            return if names_folder { self.folder(&path, is_typed) } else { self.file_or_folder(&path, is_typed) };
        }
        self.configured(importer, module, is_typed).or_else(|| {
            let (package, places) = self.packages.entries(importer, module)?;
            places.iter().find_map(|it| self.source_of(&package, it).or_else(|| self.file_or_folder(it, is_typed)))
        })
    }
}
