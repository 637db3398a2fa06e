//! The settings by which a host leaves our hooks out, as measured in the real hosts.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::setup::{PLUGIN, PLUGINS};
use crate::base::environment::Environment;
use crate::base::{files, jsonc};

/// One host, as the doctor finds it.
pub struct Inquiry<'a> {
    pub env: &'a Environment,
    /// Its own.
    pub folder: PathBuf,
    pub project: &'a Path,
    pub marketplace: PathBuf,
    /// How many of ours it should run. `None` if it is not to be started and asked.
    pub hooks: Option<usize>,
}

pub struct Obstacle {
    pub message: String,
    pub remedy: String,
    /// It is not in the way yet.
    pub is_foreseen: bool,
}

pub(super) const DISABLE: &str = "disableAllHooks";
pub(super) const MANAGED_ONLY: &str = "allowManagedHooksOnly";
pub(super) const ALLOWED: &str = "strictKnownMarketplaces";
pub(super) const BLOCKED: &str = "blockedMarketplaces";

pub(super) struct Layer {
    pub path: PathBuf,
    pub settings: Value,
}

/// The `settings.json` of the system, of the project's `folder` and of the user, as far as they are JSON with comments.
pub(super) fn layers(inquiry: &Inquiry, system: &Path, folder: &str) -> Vec<Layer> {
    let read = |folder: &Path| {
        let path = folder.join("settings.json");
        Some(Layer { settings: jsonc::parse(&files::read_text(&path, 4 << 20).ok()?).ok()?.into(), path })
    };
    [system, &inquiry.env.working_dir().join(folder), &inquiry.folder].into_iter().filter_map(read).collect()
}

pub(super) fn marketplace_barred(inquiry: &Inquiry, managed: &[Layer], keys: &[&str]) -> Option<Obstacle> {
    let own = &inquiry.marketplace;
    let is_ours = |source: &Value| {
        let pattern = source["pathPattern"].as_str().and_then(|it| regex::Regex::new(it).ok());
        source["path"].as_str().is_some_and(|path| Path::new(path) == own)
            || pattern.is_some_and(|it| it.is_match(&own.to_string_lossy()))
    };
    keys.iter().find_map(|&key| {
        let lists = managed.iter().filter_map(|it| Some((it.settings[key].as_array()?, &it.path)));
        let (_, path) = lists.clone().next()?;
        (lists.flat_map(|(list, _)| list).any(is_ours) == (key == BLOCKED))
            .then(|| off(key, &path.display().to_string()))
    })
}

/// The first layer that sets a flag, if it sets it to `value`.
pub(super) fn deciding<'a>(
    layers: impl IntoIterator<Item = &'a Layer>,
    keys: &[&str],
    value: bool,
) -> Option<&'a Path> {
    let flag = |layer: &Layer| keys.iter().fold(&layer.settings, |within, key| &within[key]).as_bool();
    layers.into_iter().find(|it| flag(it).is_some()).filter(|it| flag(it) == Some(value)).map(|it| it.path.as_path())
}

pub(super) fn stops<'a>(layers: impl IntoIterator<Item = &'a Layer>, key: &str) -> Option<Obstacle> {
    deciding(layers, &[key], true).map(|path| off(key, &path.display().to_string()))
}

pub(super) fn plugin_off<'a>(layers: impl IntoIterator<Item = &'a Layer>) -> Option<Obstacle> {
    deciding(layers, &[PLUGINS, PLUGIN], false)
        .map(|path| off(&format!("\"{PLUGIN}\": false"), &path.display().to_string()))
}

pub(super) fn off(setting: &str, place: &str) -> Obstacle {
    let message = format!("`{setting}` in {place} keeps our hooks from running.");
    Obstacle { message, remedy: "Take it out, or ask whoever set it.".to_owned(), is_foreseen: false }
}

pub(super) fn managed_folder(env: &Environment, name: &str, name_on_linux: &str) -> PathBuf {
    match std::env::consts::OS {
        "macos" => Path::new("/Library/Application Support").join(name),
        "windows" => Path::new(env.var("PROGRAMFILES").unwrap_or(r"C:\Program Files")).join(name),
        _ => Path::new("/etc").join(name_on_linux),
    }
}
