//! Changes to files, as values: listed first, applied later or never.

use std::fs;
use std::io::Write;
#[cfg(unix)]
use std::os::unix::fs::symlink;
#[cfg(windows)]
use std::os::windows::fs::symlink_file as symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;
use tempfile::NamedTempFile;

use crate::base::files::replace;

#[derive(Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    /// For the user, once the steps are done.
    pub notes: Vec<String>,
}

pub struct Step {
    path: PathBuf,
    operation: Operation,
}

pub enum Operation {
    /// Write a file that is wholly ours.
    Write(String),
    Copy {
        from: PathBuf,
    },
    Link {
        to: PathBuf,
    },
    /// Rewrite a file that is the user's, after a backup.
    Edit(Vec<u8>),
    /// Remove a file, and its folder too if asked and then empty.
    Remove {
        with_folder: bool,
    },
    RemoveTree,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Write,
    Link,
    Edit,
    Remove,
}

#[derive(Debug, Serialize)]
pub struct Change {
    pub action: Action,
    pub path: PathBuf,
    pub backup: Option<PathBuf>,
}

impl Plan {
    pub fn add(&mut self, path: PathBuf, operation: Operation) {
        self.steps.push(Step { path, operation });
    }

    pub fn then(mut self, next: Plan) -> Self {
        self.steps.extend(next.steps);
        self.notes.extend(next.notes);
        self
    }

    pub fn write_if_different(&mut self, path: PathBuf, text: String) {
        if !fs::read(&path).is_ok_and(|current| current == text.as_bytes()) {
            self.add(path, Operation::Write(text));
        }
    }
}

impl Step {
    /// Returns the backup, if one was made.
    pub fn apply(&self, backups: &Path) -> Result<Option<PathBuf>> {
        let backup = match &self.operation {
            Operation::Edit(content) => Some(
                super::backups::make(backups, &self.path, content)
                    .with_context(|| format!("cannot back up {} to {}", self.path.display(), backups.display()))?,
            ),
            _ => None,
        };
        self.perform().with_context(|| format!("cannot {} {}", self.action().verb(), self.path.display()))?;
        Ok(backup)
    }

    pub fn into_change(self, backup: Option<PathBuf>) -> Change {
        Change { action: self.action(), path: self.path, backup }
    }

    fn action(&self) -> Action {
        match self.operation {
            Operation::Write(_) | Operation::Copy { .. } => Action::Write,
            Operation::Link { .. } => Action::Link,
            Operation::Edit(_) => Action::Edit,
            Operation::Remove { .. } | Operation::RemoveTree => Action::Remove,
        }
    }

    fn perform(&self) -> Result<()> {
        let path = self.path.as_path();
        if matches!(self.action(), Action::Write | Action::Link) {
            fs::create_dir_all(folder_of(path)?)?;
        }
        match &self.operation {
            Operation::Write(text) => replace(path, text.as_bytes())?,
            Operation::Edit(content) => replace(path, content)?,
            Operation::Copy { from } => copy_by_rename(from, path)?,
            Operation::Link { to } => symlink(to, path)?,
            Operation::Remove { with_folder } => {
                or_move_aside(path, |path| fs::remove_file(path))?;
                let folder = folder_of(path)?;
                if *with_folder && !folder.is_symlink() && folder.read_dir()?.next().is_none() {
                    fs::remove_dir(folder)?;
                }
            }
            Operation::RemoveTree => fs::remove_dir_all(path)?,
        }
        Ok(())
    }
}

impl Action {
    pub fn verb(self) -> &'static str {
        match self {
            Self::Write => "write",
            Self::Link => "link",
            Self::Edit => "edit",
            Self::Remove => "remove",
        }
    }
}

fn folder_of(path: &Path) -> Result<&Path> {
    path.parent().context("it is in no folder")
}

/// A hook may be running from the old binary, or start at any moment, so the new one arrives whole and executable.
fn copy_by_rename(from: &Path, path: &Path) -> Result<()> {
    let mut file = NamedTempFile::new_in(folder_of(path)?)?;
    file.write_all(&fs::read(from)?)?;
    file.as_file().set_permissions(from.metadata()?.permissions())?;
    file.as_file().sync_all()?;
    let file = file.into_temp_path();
    Ok(or_move_aside(path, |path| fs::rename(&file, path))?)
}

/// Windows neither replaces nor removes a running program, such as our MCP server, but it lets one be moved.
fn or_move_aside(path: &Path, change: impl Fn(&Path) -> std::io::Result<()>) -> std::io::Result<()> {
    change(path).or_else(|error| {
        let Some(store) = path.ancestors().nth(2).filter(|_| cfg!(windows) && path.extension() == Some("exe".as_ref()))
        else {
            return Err(error);
        };
        let aside = store.join("cache").join("replaced");
        // Those from earlier times, unless they still run.
        let _ = fs::remove_dir_all(&aside);
        fs::create_dir_all(&aside)?;
        fs::rename(path, aside.join(crate::base::text::random_id()))?;
        change(path).or_else(|error| if error.kind() == std::io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
    })
}
