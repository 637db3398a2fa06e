//! The tree of modules of every crate, and following a path through it.

use std::collections::{HashMap, VecDeque};

use super::Declaration;
use super::manifest::{self, Package};
use crate::knowledge::graph::languages::{Import, Resolver};
use crate::knowledge::graph::layout::Layout;
use crate::knowledge::graph::paths;

type ModuleId = usize;

struct Module {
    file: String,
    root: ModuleId,
    parent: Option<ModuleId>,
    children: HashMap<String, ModuleId>,
}

pub struct Crates<'a> {
    layout: &'a Layout<'a>,
    packages: HashMap<&'a str, Package>,
    modules: Vec<Module>,
    /// A file that several crates declare belongs to the first.
    by_file: HashMap<String, ModuleId>,
}

impl<'a> Crates<'a> {
    pub fn new(layout: &'a Layout<'a>) -> Self {
        let mut crates =
            Self { layout, packages: manifest::packages(layout), modules: Vec::new(), by_file: HashMap::new() };
        let packages = layout.folders_with("Cargo.toml").filter_map(|folder| crates.packages.get(folder));
        let mut roots: Vec<String> = packages.flat_map(|package| package.roots.clone()).collect();
        let mut files: Vec<&str> = layout.sources().filter(|path| path.ends_with(".rs")).collect();
        // Without a manifest, the usual names still tell where a crate begins.
        let usual = files.iter().filter(|path| ["lib.rs", "main.rs"].contains(&paths::name(path)));
        roots.extend(usual.filter(|path| crates.package_of(path).is_none()).map(|path| (*path).to_owned()));
        for root in &roots {
            crates.grow(root, None);
        }
        // What no `mod` reaches yet is taken as part of the nearest crate, outer files first.
        files.retain(|path| !crates.by_file.contains_key(*path));
        files.sort_by_key(|path| (path.matches('/').count(), paths::name(path) != "mod.rs"));
        for file in files {
            let beside =
                paths::folders_around(file).flat_map(|it| ["lib.rs", "main.rs"].map(|name| paths::child(it, name)));
            let root = beside.into_iter().find_map(|root| crates.by_file.get(&root).copied());
            crates.grow(file, root);
        }
        crates
    }

    fn package_of(&self, file: &str) -> Option<&Package> {
        paths::folders_around(file).find_map(|folder| self.packages.get(folder))
    }

    fn add(&mut self, file: &str, parent: Option<ModuleId>, root: Option<ModuleId>) -> ModuleId {
        let id = self.modules.len();
        self.modules.push(Module { file: file.to_owned(), root: root.unwrap_or(id), parent, children: HashMap::new() });
        self.by_file.entry(file.to_owned()).or_insert(id);
        id
    }

    /// Adds a file and all that it declares. With no `root`, it begins a crate.
    fn grow(&mut self, file: &str, root: Option<ModuleId>) {
        if self.by_file.contains_key(file) {
            return;
        }
        let mut open = VecDeque::from([(self.add(file, None, root), root.is_none())]);
        while let Some((id, owns_folder)) = open.pop_front() {
            let (file, root) = (self.modules[id].file.clone(), Some(self.modules[id].root));
            let Some(declared) = self.layout.declarations(&file) else { continue };
            let owns_folder = owns_folder || paths::name(&file) == "mod.rs";
            let own_folder = if owns_folder { paths::folder(&file) } else { file.trim_end_matches(".rs") };
            // The folder in which each module of this file has its children.
            let mut folders = HashMap::from([(id, own_folder.to_owned())]);
            for item in serde_json::from_str::<Vec<Declaration>>(declared).unwrap_or_default() {
                let Some((name, scope)) = item.name.split_last() else { continue };
                let Some(parent) = self.inner(id, scope) else { continue };
                let Some(folder) = folders.get(&parent) else { continue };
                let base = if item.path.is_some() && scope.is_empty() { paths::folder(&file) } else { folder };
                let Some(place) = paths::follow(base, item.path.as_ref().unwrap_or(name)) else { continue };
                let child = if item.is_inline {
                    let child = self.add(&file, Some(parent), root);
                    folders.insert(child, place);
                    child
                } else {
                    let endings: &[&str] = if item.path.is_some() { &[""] } else { &[".rs", "/mod.rs"] };
                    let mut files = endings.iter().map(|ending| format!("{place}{ending}"));
                    let Some(found) = files.find(|path| self.layout.has(path)) else { continue };
                    self.by_file.get(&found).copied().unwrap_or_else(|| {
                        let child = self.add(&found, Some(parent), root);
                        open.push_back((child, item.path.is_some()));
                        child
                    })
                };
                self.modules[parent].children.entry(name.clone()).or_insert(child);
            }
        }
    }

    fn inner(&self, module: ModuleId, scope: &[String]) -> Option<ModuleId> {
        scope.iter().try_fold(module, |module, name| self.modules[module].children.get(name).copied())
    }

    fn step(&self, from: ModuleId, segment: &str) -> Option<ModuleId> {
        let module = &self.modules[from];
        match segment {
            "crate" => Some(module.root),
            "self" => Some(from),
            "super" => module.parent,
            name => module.children.get(name).copied(),
        }
    }
}

impl Resolver for Crates<'_> {
    fn resolve(&mut self, importer: &str, import: &Import) -> Option<String> {
        let here = self.inner(*self.by_file.get(importer)?, &import.scope)?;
        let mut segments = import.path.split("::");
        let first = segments.next()?;
        let library = || self.by_file.get(self.package_of(importer)?.libraries.get(first)?).copied();
        let mut module = self.step(here, first).or_else(library)?;
        while let Some(next) = segments.next().and_then(|segment| self.step(module, segment)) {
            module = next;
        }
        Some(self.modules[module].file.clone())
    }
}
