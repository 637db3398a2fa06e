//! What a `Cargo.toml` says: where its crates begin, and which of the project's crates they can name.

use std::collections::HashMap;

use toml_edit::{DocumentMut, Item};

use crate::knowledge::graph::layout::Layout;
use crate::knowledge::graph::paths;

const DEPENDENCY_TABLES: [&str; 3] = ["dependencies", "dev-dependencies", "build-dependencies"];

pub struct Package {
    /// The first file of each crate, the library's first.
    pub roots: Vec<String>,
    /// The first file of each library, by the name that the code has for it.
    pub libraries: HashMap<String, String>,
}

/// By folder.
pub fn packages<'a>(layout: &Layout<'a>) -> HashMap<&'a str, Package> {
    let read = |folder| Some((folder, layout.read(&paths::child(folder, "Cargo.toml"))?.parse().ok()?));
    let manifests = Manifests(layout.folders_with("Cargo.toml").filter_map(read).collect());
    let packages = manifests.0.iter().filter(|(_, manifest)| manifest.contains_key("package"));
    let package = |folder| Package { roots: manifests.roots(layout, folder), libraries: manifests.libraries(folder) };
    packages.map(|(folder, _)| (*folder, package(folder))).collect()
}

struct Manifests<'a>(HashMap<&'a str, DocumentMut>);

impl Manifests<'_> {
    fn at(&self, folder: &str, keys: &[&str]) -> Option<&Item> {
        keys.iter().try_fold(self.0.get(folder)?.as_item(), |item, key| item.get(key))
    }

    /// Its name and first file.
    fn library(&self, folder: &str) -> Option<(String, String)> {
        let name = self.at(folder, &["lib", "name"]).or_else(|| self.at(folder, &["package", "name"]))?.as_str()?;
        let path = self.at(folder, &["lib", "path"]).and_then(Item::as_str).unwrap_or("src/lib.rs");
        Some((name.replace('-', "_"), paths::follow(folder, path)?))
    }

    fn roots(&self, layout: &Layout, folder: &str) -> Vec<String> {
        let mut roots: Vec<String> = self.library(folder).map(|(_, root)| root).into_iter().collect();
        roots.extend(["src/main.rs", "build.rs"].map(|path| paths::child(folder, path)));
        for targets in ["bin", "test", "example", "bench"].iter().filter_map(|kind| self.at(folder, &[kind])) {
            let listed = (0..).map_while(|at: usize| targets.get(at));
            roots.extend(listed.filter_map(|target| paths::follow(folder, target.get("path")?.as_str()?)));
        }
        for place in ["src/bin", "tests", "examples", "benches"].map(|place| paths::child(folder, place)) {
            let is_root = |path: &&str| {
                paths::folder(path) == place || path.strip_suffix("/main.rs").map(paths::folder) == Some(&place)
            };
            roots.extend(layout.sources_below(&place).filter(is_root).map(str::to_owned));
        }
        roots.retain(|root| root.ends_with(".rs") && layout.has(root));
        roots
    }

    fn libraries(&self, folder: &str) -> HashMap<String, String> {
        let platforms = self.at(folder, &["target"]).and_then(Item::as_table_like).into_iter().flat_map(|it| it.iter());
        let owners = self.at(folder, &[]).into_iter().chain(platforms.map(|(_, platform)| platform));
        let tables = owners.flat_map(|owner| DEPENDENCY_TABLES.map(|table| owner.get(table)?.as_table_like()));
        let dependencies = tables.flatten().flat_map(|table| table.iter());
        dependencies
            .filter_map(|(key, entry)| self.dependency(folder, key, entry))
            .chain(self.library(folder))
            .collect()
    }

    fn dependency(&self, folder: &str, key: &str, entry: &Item) -> Option<(String, String)> {
        let manifest = paths::child(folder, "Cargo.toml");
        let workspace = paths::folders_around(&manifest).find(|folder| self.at(folder, &["workspace"]).is_some());
        let (base, entry) = match entry.get("workspace") {
            Some(_) => (workspace?, self.at(workspace?, &["workspace", "dependencies", key])?),
            None => (folder, entry),
        };
        let (base, place) = match entry.get("path") {
            Some(place) => (base, place),
            None => workspace.and_then(|it| Some((it, self.at(it, &["patch", "crates-io", key, "path"])?)))?,
        };
        let (name, root) = self.library(&paths::follow(base, place.as_str()?)?)?;
        Some((if entry.get("package").is_some() { key.replace('-', "_") } else { name }, root))
    }
}
