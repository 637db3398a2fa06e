//! The conditions that any check can have.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Fault, List, Moment, clause, globs, is_default};
use crate::action::absolute;
use crate::base::wildcard;

/// Where a check applies. Each entry is a glob.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct When {
    #[serde(skip_serializing_if = "is_default")]
    pub branch: List<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub not_branch: List<String>,
    /// Where a command runs.
    #[serde(skip_serializing_if = "is_default")]
    pub folder: List<String>,
    /// Excuses a command that runs in one of these places, or that names only paths in them.
    #[serde(skip_serializing_if = "is_default")]
    pub not_in: List<String>,
    /// One of these files is in the step's folder, or above it in the project.
    #[serde(skip_serializing_if = "is_default")]
    pub exists: List<String>,
    /// None of these is.
    #[serde(skip_serializing_if = "is_default")]
    pub missing: List<String>,
    /// A `git add`, `commit` or `push` takes one of these files along.
    #[serde(alias = "pushed", skip_serializing_if = "is_default")]
    pub staged: List<String>,
}

impl When {
    pub fn holds(&self, moment: &Moment) -> bool {
        self.is_in_place(moment) && self.has_its_files(moment)
    }

    pub(super) fn is_in_place(&self, moment: &Moment) -> bool {
        let listed = |globs: &[String], branch: &str| globs.iter().any(|glob| wildcard::matches(glob, branch));
        let fits = |branch: &String| {
            (self.branch.is_empty() || listed(&self.branch, branch)) && !listed(&self.not_branch, branch)
        };
        let any_branch = self.branch.is_empty() && self.not_branch.is_empty();
        (any_branch || moment.step.branches.iter().any(fits))
            && (self.folder.is_empty() || globs::any_match(&self.folder, &moment.step.folder, true, moment.scene))
            && (self.not_in.is_empty() || !globs::hold_step(&self.not_in, moment.step, moment.scene))
    }

    /// This may ask git, so it comes last.
    pub(super) fn has_its_files(&self, moment: &Moment) -> bool {
        let any_exists = |globs: &[String]| globs.iter().any(|glob| is_at_hand(glob, moment));
        (self.exists.is_empty() || any_exists(&self.exists))
            && !any_exists(&self.missing)
            && (self.staged.is_empty() || self.carried(moment).is_some())
    }

    /// The first of the `staged` files that the step takes along.
    pub(super) fn carried<'m>(&self, moment: &'m Moment) -> Option<&'m PathBuf> {
        let is_listed = |path: &&PathBuf| globs::any_match(&self.staged, path, false, moment.scene);
        (!self.staged.is_empty()).then(|| moment.carried().iter().find(is_listed))?
    }

    fn lists(&self) -> [(&str, &[String]); 7] {
        [
            (", only on", &self.branch),
            (", but not on", &self.not_branch),
            (", only in", &self.folder),
            (", but not in", &self.not_in),
            (", where there is", &self.exists),
            (", unless there is", &self.missing),
            (", if that takes along", &self.staged),
        ]
    }

    pub(super) fn describe(&self) -> String {
        self.lists().map(|(word, globs)| clause(word, globs)).concat()
    }

    pub(super) fn validate(&self) -> Result<(), Fault> {
        globs::validate(&self.lists().map(|(_, globs)| globs))
    }
}

fn is_at_hand(glob: &str, moment: &Moment) -> bool {
    let (scene, step) = (moment.scene, moment.step);
    let start = if glob.starts_with('/') { &scene.root } else { step.action.changed_folder().unwrap_or(&step.folder) };
    let is_in = |folder: &Path| {
        wildcard::alternatives(glob).iter().any(|glob| {
            let path = absolute(folder, glob.trim_start_matches('/').trim_start_matches("**/"));
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let beside = || scene.world.list(path.parent().unwrap_or(folder));
            scene.world.entry(&path).is_some()
                || (!wildcard::is_plain(&name) && beside().iter().any(|other| wildcard::matches(&name, other)))
        })
    };
    start.ancestors().take_while(|folder| *folder == start || folder.starts_with(&scene.root)).any(is_in)
}
