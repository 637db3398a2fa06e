//! The options of `tsconfig.json` and `jsconfig.json` that say where a module is.

use serde_json::{Map, Value};

use super::packages::Packages;
use crate::knowledge::graph::layout::Layout;
use crate::knowledge::graph::paths;

/// Ends a circle of `extends`.
const MAX_FILES: usize = 24;

#[derive(Default)]
pub struct Options {
    pub base_url: Option<String>,
    /// With the folder of the file that lists them.
    paths: Option<(String, Map<String, Value>)>,
    pub out_dir: Option<String>,
    pub root_dir: Option<String>,
    folder: String,
}

/// The options of the config in a folder, then those of the projects that it refers to.
pub fn in_folder(layout: &Layout, packages: &Packages, folder: &str) -> Option<Vec<Options>> {
    let mut names = ["tsconfig.json", "jsconfig.json"].into_iter().map(|name| paths::child(folder, name));
    let config = names.find(|path| layout.has_manifest(path))?;
    let json = read_json(layout, &config);
    let references = json["references"].as_array().into_iter().flatten().filter_map(|it| it["path"].as_str());
    // A project in another folder has files of its own, and its aliases are not ours.
    let beside = references.filter_map(|path| paths::follow(folder, path)).filter(|path| path.ends_with(".json"));
    let configs = std::iter::once(config).chain(beside.filter(|path| paths::folder(path) == folder));
    Some(configs.map(|config| Options::read(layout, packages, config)).collect())
}

/// JSON with comments and trailing commas. Null if it cannot be read.
pub fn read_json(layout: &Layout, path: &str) -> Value {
    let text = layout.read(path).filter(|text| crate::base::text::nesting(text) < 100);
    text.and_then(|text| jsonc_parser::parse_to_serde_value(&text, &Default::default()).ok()).unwrap_or_default()
}

impl Options {
    fn read(layout: &Layout, packages: &Packages, config: String) -> Self {
        let mut options = Self { folder: paths::folder(&config).to_owned(), ..Self::default() };
        // From the file that overrides to those that it overrides, so the first value found holds.
        let mut open = vec![config];
        for _ in 0..MAX_FILES {
            let Some(config) = open.pop() else { break };
            let (json, folder) = (read_json(layout, &config), paths::folder(&config));
            let given = &json["compilerOptions"];
            let [base_url, out_dir, root_dir] =
                ["baseUrl", "outDir", "rootDir"].map(|key| options.place(folder, given[key].as_str()?));
            options.base_url = options.base_url.or(base_url);
            options.out_dir = options.out_dir.or(out_dir);
            options.root_dir = options.root_dir.or(root_dir);
            options.paths = options.paths.or_else(|| Some((folder.to_owned(), given["paths"].as_object()?.clone())));
            let bases = json["extends"].as_array().map_or(std::slice::from_ref(&json["extends"]), Vec::as_slice);
            open.extend(bases.iter().filter_map(|base| find_base(layout, packages, &config, base.as_str()?)));
        }
        options
    }

    fn place(&self, folder: &str, path: &str) -> Option<String> {
        match path.strip_prefix("${configDir}") {
            Some(rest) => paths::follow(&self.folder, &format!(".{rest}")),
            None => paths::follow(folder, path),
        }
    }

    /// The places that `paths` gives for a module, in order.
    pub fn aliased(&self, module: &str) -> Vec<String> {
        let Some((folder, patterns)) = &self.paths else { return Vec::new() };
        let places = substitute(patterns, module).into_iter();
        places.filter_map(|place| self.place(self.base_url.as_ref().unwrap_or(folder), &place)).collect()
    }
}

fn find_base(layout: &Layout, packages: &Packages, config: &str, base: &str) -> Option<String> {
    let places: Vec<String> = if base.starts_with('.') {
        paths::follow(paths::folder(config), base).into_iter().collect()
    } else {
        let installed =
            paths::folders_around(config).filter_map(|it| paths::follow(it, &format!("node_modules/{base}")));
        packages.entries(config, base).into_iter().flat_map(|(_, places)| places).chain(installed).collect()
    };
    let files =
        places.iter().flat_map(|place| ["", ".json", "/tsconfig.json"].map(|ending| format!("{place}{ending}")));
    files.into_iter().find(|file| file.ends_with(".json") && layout.stamp(file).is_some())
}

/// The targets of the key that fits a name best, with its `*` filled in. `paths`, `exports` and `imports` all work so.
pub fn substitute(patterns: &Map<String, Value>, name: &str) -> Vec<String> {
    let fits = patterns.iter().filter_map(|(pattern, targets)| match pattern.split_once('*') {
        Some((before, after)) => Some((before.len(), name.strip_prefix(before)?.strip_suffix(after)?, targets)),
        None => (pattern == name).then_some((usize::MAX, "", targets)),
    });
    let Some((_, star, targets)) = fits.max_by_key(|(rank, ..)| *rank) else { return Vec::new() };
    strings(targets).into_iter().map(|target| target.replace('*', star)).collect()
}

/// Every string in a value, whatever condition it is under.
pub fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(values) => values.iter().flat_map(strings).collect(),
        Value::Object(values) => values.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}
