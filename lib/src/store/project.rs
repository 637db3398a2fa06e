//! Which project a folder belongs to, and keeping its memory when its remote changes.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::Store;
use super::log::Log;
use super::repository::Repository;
use crate::{files, text};

const FORWARD: &str = "moved_to";

#[derive(Clone, Debug)]
pub struct Project {
    pub key: String,
    pub name: String,
    /// The root of the current work tree, or without git the folder that the session started in.
    pub root: PathBuf,
    /// `projects/<key>` in the store.
    pub folder: PathBuf,
    /// What [`Project::settle`] has yet to write.
    unsettled: Option<Checkout>,
}

/// What was last true of one checkout. It shows when a remote has been added, changed or removed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Checkout {
    pub path: PathBuf,
    pub remote: Option<String>,
    /// When its git folder was made, to tell it from a later clone at the same path.
    born: Option<u64>,
    pub key: String,
}

impl Project {
    /// `start` is the folder that the session started in, if there is a session.
    pub fn locate(store: &Store, cwd: &Path, start: Option<&Path>, home: Option<&Path>) -> Self {
        // A home folder that is kept in git is not one project with all that lies in it.
        let around = |folder: &Path| Repository::around(folder).filter(|found| Some(&*found.work_tree) != home);
        let here = around(cwd);
        let began = start.filter(|start| *start != cwd).and_then(around);
        let repository = match (here, began) {
            // A submodule is part of the project that the session is about.
            (Some(here), Some(began)) if here.common_dir != began.common_dir && cwd.starts_with(&began.work_tree) => {
                Some(began)
            }
            (here, began) => here.or(began),
        };
        let root = match &repository {
            Some(repository) => repository.work_tree.clone(),
            None => start.map_or_else(|| known_ancestor(store, cwd, home), Path::to_owned),
        };
        let current = Checkout::of(&root, repository.as_ref());
        let recorded = Checkout::read(&record_path(store, &current.path));
        let earlier = recorded.clone().filter(|earlier| earlier.born.is_none() || earlier.born == current.born);
        // Until it is settled, the memory is still under the earlier key.
        let key = forwarded(store, earlier.as_ref().map_or(&current.key, |earlier| &earlier.key));
        let wanted_key = if current.remote.is_some() { forwarded(store, &current.key) } else { key.clone() };
        let name = last_part(current.remote.as_deref().unwrap_or(&current.path.to_string_lossy()));
        let wanted = Checkout { key: wanted_key, ..current };
        let unsettled = Some(wanted).filter(|wanted| Some(wanted) != recorded.as_ref());
        Self { folder: folder_of(store, &key), key, name, root, unsettled }
    }

    /// Records the checkout, and moves the memory if the project's key has changed. Returns the old key then.
    pub fn settle(&mut self, store: &Store) -> Result<Option<String>> {
        let Some(checkout) = self.unsettled.clone() else { return Ok(None) };
        let record = record_path(store, &checkout.path);
        let moves = checkout.key != self.key;
        if moves {
            let _lock = store.lock()?;
            let target = folder_of(store, &checkout.key);
            merge_folders(&self.folder, &target).with_context(|| format!("cannot move {}", self.folder.display()))?;
            // Other clones may still have the old remote.
            if Checkout::read(&record).is_some_and(|earlier| earlier.remote.is_some() && earlier.key == self.key) {
                files::replace(&self.folder.join(FORWARD), checkout.key.as_bytes())?;
            }
            self.folder = target;
        }
        files::replace(&record, &serde_json::to_vec(&checkout)?)?;
        self.unsettled = None;
        Ok(Some(std::mem::replace(&mut self.key, checkout.key)).filter(|_| moves))
    }

    pub fn observations(&self) -> Log {
        Log::new(self.folder.join("obs_log/observations.jsonl"))
    }

    pub fn compliance(&self) -> Log {
        Log::new(self.folder.join("obs_log/compliance_log.jsonl"))
    }

    pub fn tool_calls(&self) -> Log {
        Log::new(self.folder.join("obs_log/tool_calls.jsonl"))
    }
}

impl Checkout {
    fn of(root: &Path, repository: Option<&Repository>) -> Self {
        let common_dir = repository.map(|repository| repository.common_dir.as_path());
        // By its main work tree, so that `git init` in a folder keeps that folder's key.
        let path = common_dir.map_or(root, |dir| dir.parent().filter(|_| dir.ends_with(".git")).unwrap_or(dir));
        let path = crate::platform::real_path(path).unwrap_or_else(|_| path.to_owned());
        let remote = repository.and_then(Repository::remote);
        let born = common_dir.map(|dir| {
            let created = fs::metadata(dir).and_then(|metadata| metadata.created()).ok();
            created.and_then(|time| time.duration_since(UNIX_EPOCH).ok()).map_or(0, |age| age.as_micros() as u64)
        });
        let key = key_of(remote.as_deref().unwrap_or(&path.to_string_lossy()));
        Self { path, remote, born, key }
    }

    /// Every checkout that has been opened on this machine, under the key that its project has now.
    pub fn all(store: &Store) -> Vec<Self> {
        let records = walkdir::WalkDir::new(store.root().join("checkouts")).max_depth(1).sort_by_file_name();
        let checkouts = records.into_iter().flatten().filter_map(|record| Self::read(record.path()));
        checkouts.map(|checkout| Self { key: forwarded(store, &checkout.key), ..checkout }).collect()
    }

    pub fn is_repository(&self) -> bool {
        self.born.is_some()
    }

    fn read(record: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(record).ok()?).ok()
    }
}

fn last_part(identity: &str) -> String {
    text::one_line(identity.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or("root"))
}

fn key_of(identity: &str) -> String {
    format!("{}-{:016x}", text::slug(&last_part(identity), 32), text::stable_hash(identity.as_bytes()))
}

fn folder_of(store: &Store, key: &str) -> PathBuf {
    store.root().join("projects").join(key)
}

fn record_path(store: &Store, path: &Path) -> PathBuf {
    store.root().join("checkouts").join(key_of(&path.to_string_lossy()) + ".json")
}

/// The key that a project has now.
pub fn forwarded(store: &Store, key: &str) -> String {
    let next = |key: &String| fs::read_to_string(folder_of(store, key).join(FORWARD)).ok();
    std::iter::successors(Some(key.to_owned()), next).take(16).last().unwrap_or_default()
}

/// Without git or a session, the nearest folder above that has rules of its own.
fn known_ancestor(store: &Store, cwd: &Path, home: Option<&Path>) -> PathBuf {
    let has_rules = |folder: &&Path| folder_of(store, &Checkout::of(folder, None).key).join("memory").is_dir();
    let mut below_home = cwd.ancestors().take_while(|folder| Some(*folder) != home && folder.parent().is_some());
    below_home.find(has_rules).unwrap_or(cwd).to_owned()
}

/// Moves file by file, so that a crash half way leaves the rest to be moved next time.
fn merge_folders(from: &Path, to: &Path) -> Result<()> {
    for entry in walkdir::WalkDir::new(from).contents_first(true).into_iter().flatten() {
        let name = entry.file_name().to_string_lossy();
        let mut target = to.join(entry.path().strip_prefix(from)?);
        if entry.file_type().is_dir() {
            fs::remove_dir(entry.path())?;
        } else if name == FORWARD || name == "lock" {
            fs::remove_file(entry.path())?;
        } else if target.exists() && name.ends_with(".jsonl") {
            let lines = files::read_if_present(entry.path())?.unwrap_or_default();
            files::append_lines(&target, &String::from_utf8_lossy(&lines))?;
            fs::remove_file(entry.path())?;
        } else {
            while target.exists() {
                let stem = target.file_stem().unwrap_or_default().to_string_lossy();
                target.set_file_name(format!("{stem}_2.{}", target.extension().unwrap_or_default().display()));
            }
            files::private_dir(target.parent().unwrap_or(to))?;
            fs::rename(entry.path(), &target)?;
        }
    }
    Ok(())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_log_that_cannot_be_read_is_not_lost_in_a_merge() {
        let (from, to) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let log = from.path().join("log.jsonl");
        // A link to itself cannot be read even by root.
        std::os::unix::fs::symlink(&log, &log).unwrap();
        fs::write(to.path().join("log.jsonl"), "{}\n").unwrap();
        assert!(merge_folders(from.path(), to.path()).is_err());
        assert!(log.is_symlink());
    }
}
