//! What the installer, the doctor and the importer must know of a host. No hook links it.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::diagnosis::{Inquiry, Obstacle};
use super::transcript::Said;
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
    /// False if all that we know of it is from its documentation.
    pub is_tried: bool,
    /// A key and its value, which each of its hooks needs on Windows.
    pub on_windows: Option<(&'static str, &'static str)>,
    /// Reads its past sessions, where those are not files, and counts them.
    pub history: Option<History>,
    /// For a rehearsal: adds to a payload what only this host's have.
    pub(super) speak: fn(&mut Value),
}

type History = fn(&Environment, &mut dyn FnMut(Said)) -> anyhow::Result<usize>;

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
            is_tried: true,
            on_windows: None,
            history: None,
            speak: |_| {},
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
    Own(OwnFiles),
}

/// Names of files within the host's folder.
#[derive(Clone, Copy)]
pub struct OwnFiles {
    pub hooks: Hooks,
    /// With the key of its MCP servers. `None` if the script adds ours.
    pub servers: Option<(&'static str, &'static str)>,
    pub has_skills: bool,
}

#[derive(Clone, Copy)]
pub enum Hooks {
    In(&'static str),
    /// In a file of ours, which a setting names.
    Listed {
        settings: &'static str,
        key: &'static str,
    },
    /// In a file of ours, which a script reads. That starts them with no shell.
    Script {
        path: &'static str,
        text: &'static str,
    },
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
