//! The project's own npm packages: which of them a file can name, and where their entries are.

use std::collections::{BTreeMap, HashMap};

use globset::GlobBuilder;
use serde_json::Value;

use super::tsconfig::{read_json, strings, substitute};
use crate::knowledge::graph::layout::Layout;
use crate::knowledge::graph::paths;

const DEPENDENCY_FIELDS: [&str; 4] = ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];

pub struct Packages<'a> {
    manifests: BTreeMap<&'a str, Value>,
    /// The folder of each member by its name, for the folder of each workspace.
    workspaces: HashMap<&'a str, HashMap<String, &'a str>>,
}

impl<'a> Packages<'a> {
    pub fn new(layout: &Layout<'a>) -> Self {
        let json = |folder, name| read_json(layout, &paths::child(folder, name));
        let manifests: BTreeMap<_, _> =
            layout.folders_with("package.json").map(|it| (it, json(it, "package.json"))).collect();
        let pnpm = layout.folders_with("pnpm-workspace.yaml").filter_map(|folder| {
            Some((
                folder,
                crate::base::yaml::parse::<Value>(&layout.read(&paths::child(folder, "pnpm-workspace.yaml"))?).ok()?,
            ))
        });
        let lerna = layout.folders_with("lerna.json").map(|folder| (folder, json(folder, "lerna.json")));
        let npm = manifests.iter().map(|(folder, manifest)| (*folder, manifest["workspaces"].clone()));
        let mut workspaces: HashMap<_, HashMap<_, _>> = HashMap::new();
        for (root, listed) in npm.chain(pnpm).chain(lerna) {
            let patterns = strings(if listed.is_array() { &listed } else { &listed["packages"] });
            workspaces.entry(root).or_default().extend(members(&manifests, root, &patterns));
        }
        Self { manifests, workspaces }
    }

    pub fn field(&self, folder: &str, name: &str) -> &Value {
        self.manifests.get(folder).map_or(&Value::Null, |manifest| &manifest[name])
    }

    fn around<'p>(&self, file: &'p str) -> Option<&'p str> {
        paths::folders_around(file).find(|folder| self.manifests.contains_key(folder))
    }

    fn named(&self, importer: &str, name: &str) -> Option<String> {
        let own = self.around(importer);
        let itself = own.filter(|own| self.field(own, "name") == name && !self.field(own, "exports").is_null());
        let member = || paths::folders_around(importer).find_map(|it| self.workspaces.get(it)?.get(name).copied());
        itself.or_else(member).map(str::to_owned).or_else(|| {
            let version = DEPENDENCY_FIELDS.iter().find_map(|field| self.field(own?, field)[name].as_str())?;
            paths::follow(own?, version.strip_prefix("file:").or_else(|| version.strip_prefix("link:"))?)
        })
    }

    /// For `name`, `name/part` or `#private`: the package's folder, and the places that the module may be, in order.
    pub fn entries(&self, importer: &str, module: &str) -> Option<(String, Vec<String>)> {
        let (folder, places) = if module.starts_with('#') {
            let own = self.around(importer)?;
            (own.to_owned(), substitute(self.field(own, "imports").as_object()?, module))
        } else {
            let name_end = module.match_indices('/').nth(usize::from(module.starts_with('@')));
            let (name, part) = module.split_at(name_end.map_or(module.len(), |(at, _)| at));
            let folder = self.named(importer, name)?;
            let places = self.exported(&folder, part);
            (folder, places)
        };
        let places = places.iter().filter_map(|place| paths::follow(&folder, place)).collect();
        Some((folder, places))
    }

    fn exported(&self, folder: &str, part: &str) -> Vec<String> {
        let exports = self.field(folder, "exports");
        let mut places = match exports.as_object().filter(|map| map.keys().any(|key| key.starts_with('.'))) {
            Some(subpaths) => substitute(subpaths, &format!(".{part}")),
            None => strings(exports).into_iter().filter(|_| part.is_empty()).map(str::to_owned).collect(),
        };
        if part.is_empty() {
            places.extend(self.mains(folder).map(str::to_owned));
        }
        places.extend([format!(".{part}"), format!("./src{part}")]);
        places
    }

    /// The entry of a package as a whole, its source first.
    pub fn mains(&self, folder: &str) -> impl Iterator<Item = &str> {
        ["source", "module", "main", "types", "typings"]
            .map(|field| self.field(folder, field).as_str())
            .into_iter()
            .flatten()
    }
}

fn members<'a>(manifests: &BTreeMap<&'a str, Value>, root: &str, patterns: &[&str]) -> Vec<(String, &'a str)> {
    let matcher = |pattern: &&str| {
        let glob = pattern.trim_start_matches('!').trim_start_matches("./").trim_end_matches('/');
        Some((pattern.starts_with('!'), GlobBuilder::new(glob).literal_separator(true).build().ok()?.compile_matcher()))
    };
    let matchers: Vec<_> = patterns.iter().filter_map(matcher).collect();
    let member = |(folder, manifest): (&&'a str, &Value)| {
        let place = paths::below(root, folder)?;
        let (is_excluded, _) = matchers.iter().rfind(|(_, glob)| glob.is_match(place))?;
        Some((manifest["name"].as_str().filter(|_| !is_excluded)?.to_owned(), *folder))
    };
    manifests.iter().filter(|_| !matchers.is_empty()).filter_map(member).collect()
}
