//! What the installer, the doctor and the importer must know of a host. No hook links it.

use std::path::{Path, PathBuf};

use super::diagnosis::{Inquiry, Obstacle};
use crate::base::environment::Environment;

/// A file of the folder `hooks/`.
macro_rules! template {
    ($path:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", env!("HOOKS_FOLDER"), "/", $path))
    };
}
pub(super) use template;

pub const SKILL: &str = template!("skills/tellonce/SKILL.md");
pub const MARKETPLACE: &str = template!("local-marketplace.json");
pub const PLUGINS: &str = "enabledPlugins";
pub const PLUGIN: &str = "tellonce@tellonce-local";

pub struct Setup {
    pub registration: Registration,
    /// The templates of its hooks and of our MCP server.
    pub hooks: &'static str,
    pub servers: &'static str,
    /// The byte order marks with which it still reads its settings.
    pub marks: Marks,
    /// The first version that starts a hook with no shell, which on Windows is the only sure way.
    pub exec_form_since: Option<&'static str>,
    /// The other files, and folders of them, from which it takes hooks: within its own folder, and within a project.
    pub users_hooks: &'static [&'static str],
    pub projects_hooks: &'static [&'static str],
    /// Whether it loads an instruction file when a session starts, if that is not what its `Spec` lists.
    pub loads: fn(file: &Path, root: &Path, &Environment) -> Option<bool>,
    /// Where it keeps notes of its own on a project.
    pub note_folders: fn(root: &Path, &Environment) -> Vec<PathBuf>,
    /// The setting that keeps it from running our hooks, if there is one.
    pub diagnose: fn(&Inquiry) -> Option<Obstacle>,
}

impl Setup {
    /// For a host with nothing else to say.
    pub(super) const fn new(registration: Registration, hooks: &'static str, servers: &'static str) -> Self {
        Self {
            registration,
            hooks,
            servers,
            marks: Marks::None,
            exec_form_since: None,
            users_hooks: &[],
            projects_hooks: &[],
            loads: |_, _, _| None,
            note_folders: |_, _| Vec::new(),
            diagnose: |_| None,
        }
    }
}

/// `install/` has a `Registrar` for each.
#[derive(Clone, Copy)]
pub enum Registration {
    /// As a part of our plugin, which two keys in its `settings.json` switch on.
    Plugin(PluginPart),
    /// In its `hooks.json` and `config.toml`, with hooks that run once the user has trusted them.
    Trusted,
}

#[derive(Clone, Copy)]
pub struct PluginPart {
    /// Each host prefers a manifest in a place of its own, and so loads only its own hooks.
    pub manifest_path: &'static str,
    pub manifest: &'static str,
    /// It copies our entries into records of its own, which would go on naming a removed folder.
    pub keeps_records: bool,
}

#[derive(Clone, Copy)]
pub enum Marks {
    None,
    Utf8,
    All,
}
