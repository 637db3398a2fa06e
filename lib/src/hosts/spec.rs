//! The facts about a host that its hooks need.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Host;
use crate::base::environment::Environment;
use crate::base::jsonc::Flavour;

pub struct Spec {
    /// Its commands. The first is the CLI that is asked questions, unless it is an editor.
    pub programs: &'static [&'static str],
    /// It has no CLI that can be asked with its tools off, and may start MCP servers in any folder.
    pub is_editor: bool,
    pub(super) folder: Folder,
    /// Set for its agent's shell and MCP servers.
    pub(super) session_variable: Option<&'static str>,
    /// Its names for events, each with Claude Code's, where they differ.
    pub(super) events: &'static [(&'static str, &'static str)],
    /// The folders of its transcripts within its own, and how deep they lie there.
    pub(super) transcripts: (&'static [&'static str], usize),
    /// What its transcript has where the user refused a call in a dialog.
    pub(super) refusal: Option<&'static str>,
    /// The key whose value tells one prompt from the next.
    pub(super) moment_key: &'static str,
    pub compaction: Compaction,
    /// For the judge, if its default model would be a waste.
    pub small_model: Option<&'static str>,
    /// Its own instruction files for all projects, within its folder.
    pub user_instructions: &'static [&'static str],
    /// The files and folders below a project's root that it loads when a session starts.
    pub project_instructions: &'static [&'static str],
    /// The names of the other folders in which it looks for settings.
    pub(super) settings_folders: &'static [&'static str],
    /// What it reads in its settings.
    pub json: Flavour,
}

/// Where a host keeps its settings: below the home folder, or `below` the value of a variable.
#[derive(Clone, Copy)]
pub struct Folder {
    pub usual: &'static str,
    pub variable: &'static str,
    pub below: &'static str,
}

/// How we learn that the model's context was compacted.
#[derive(Clone, Copy, PartialEq)]
pub enum Compaction {
    /// The session's hooks start again.
    Restarts,
    /// By an event of its own.
    Announced,
    /// Only by this text in the transcript.
    Recorded(&'static str),
}

impl Spec {
    /// For a host with nothing else to say.
    pub(super) const fn new(programs: &'static [&'static str], folder: Folder, moment_key: &'static str) -> Self {
        Self {
            programs,
            is_editor: false,
            folder,
            session_variable: None,
            events: &[],
            transcripts: (&[], 0),
            refusal: None,
            moment_key,
            compaction: Compaction::Restarts,
            small_model: None,
            user_instructions: &[],
            project_instructions: &[],
            settings_folders: &[],
            json: Flavour::Strict,
        }
    }
}

impl Folder {
    pub(super) const fn new(usual: &'static str, variable: &'static str) -> Self {
        Self { usual, variable, below: "" }
    }
}

impl Host {
    /// Where it keeps its settings and sessions.
    pub fn folder(self, env: &Environment) -> Result<PathBuf> {
        Ok(self.folder_given(env, &env.user_home()?))
    }

    pub fn folder_given(self, env: &Environment, home: &Path) -> PathBuf {
        let Folder { usual, variable, below } = self.spec().folder;
        env.var(variable).map_or_else(|| home.join(usual), |moved| Path::new(moved).join(below).components().collect())
    }

    /// Whether it may take settings from this folder, as the user's, a project's or an administrator's.
    pub fn has_settings_in(self, folder: &Path, env: &Environment) -> bool {
        let mut names = self.spec().settings_folders.iter().chain([&self.spec().folder.usual]);
        names.any(|name| folder.ends_with(name)) || self.folder(env).is_ok_and(|own| own == folder)
    }
}
