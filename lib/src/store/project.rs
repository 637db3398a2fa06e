//! Which project a folder belongs to, and keeping its memory when its remote changes or it moves.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Store;
use super::checkout::Checkout;
use super::log::Log;
use super::repository::Repository;
use super::standing::Standing;
use crate::base::environment::Environment;
use crate::base::{files, text};

const FORWARD: &str = "moved_to";

#[derive(Clone, Debug)]
pub struct Project {
    pub key: String,
    pub name: String,
    /// The root of the current work tree, or without git the folder that the session started in.
    pub root: PathBuf,
    /// `projects/<key>` in the store.
    pub folder: PathBuf,
    /// What [`Project::settle`] records, under the key that it is to have.
    checkout: Option<Checkout>,
    standing: Standing,
}

impl Project {
    /// `start` is the folder that the session started in, if there is a session.
    pub fn locate(store: &Store, env: &Environment, cwd: &Path, start: Option<&Path>) -> Self {
        let home = env.user_home().ok();
        // A home folder that is kept in git is not one project with all that lies in it.
        let around = |folder: &Path| Repository::around(folder).filter(|it| Some(&it.work_tree) != home.as_ref());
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
            None => start.map_or_else(|| known_ancestor(store, cwd, home.as_deref()), Path::to_owned),
        };
        let remote = repository.as_ref().map_or(Ok(None), |repository| repository.remote(env));
        let is_certain = remote.is_ok();
        let (remote, as_written) = remote.unwrap_or_else(|as_read| as_read).map(|it| (it.name, it.as_written)).unzip();
        let current = Checkout::of(&root, repository.as_ref(), remote);
        let name = name_of(&current);
        let recorded = current.recorded(store).filter(|recorded| recorded.is(&current));
        let standing = match recorded {
            Some(recorded) if recorded.remote == current.remote || !is_certain => Standing::unchanged(store, recorded),
            _ => Standing::find(store, env, &current, as_written),
        };
        let (key, checkout) = (standing.key.clone(), is_certain.then(|| current.under(standing.wanted_key.clone())));
        Self { folder: folder_of(store, &key), key, name, root, checkout, standing }
    }

    /// What to tell the user if this checkout parts from others.
    pub fn take_news(&mut self) -> Option<String> {
        self.standing.news.take()
    }

    /// Records the checkout, and moves the memory if the project's key has changed. Returns the old key then.
    pub fn settle(&mut self, store: &Store) -> Result<Option<String>> {
        let Some(checkout) = self.checkout.clone() else { return Ok(None) };
        let moves = checkout.key != self.key;
        if moves {
            let _lock = store.lock()?;
            self.move_to(store, &checkout).with_context(|| format!("cannot move {}", self.folder.display()))?;
        }
        checkout.write(store, self.standing.earlier.as_ref())?;
        self.checkout = None;
        Ok(Some(std::mem::replace(&mut self.key, checkout.key)).filter(|_| moves))
    }

    fn move_to(&mut self, store: &Store, checkout: &Checkout) -> Result<()> {
        let target = folder_of(store, &checkout.key);
        // The project may be taking back a key that it had before.
        if target.join(FORWARD).exists() {
            fs::remove_file(target.join(FORWARD))?;
        }
        let Standing { earlier, leaves_a_copy, .. } = &self.standing;
        merge_folders(&self.folder, &target, *leaves_a_copy)?;
        // Other clones may still have the old remote.
        let had_remote = earlier.as_ref().is_none_or(|earlier| earlier.remote.is_some());
        let has_clones = || Checkout::all(store).iter().any(|other| other.key == self.key && other.remote.is_some());
        if !leaves_a_copy && (had_remote || has_clones()) {
            files::replace(&self.folder.join(FORWARD), checkout.key.as_bytes())?;
        }
        self.folder = target;
        Ok(())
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

/// A bare repository goes by `shop` whether it is `shop.git` or `shop/.bare`.
fn name_of(checkout: &Checkout) -> String {
    let path = checkout.path.to_string_lossy();
    let in_git = || path.trim_end_matches(".bare").trim_end_matches(".git");
    last_part(checkout.remote.as_deref().unwrap_or_else(|| if checkout.is_repository() { in_git() } else { &path }))
}

fn last_part(identity: &str) -> String {
    text::one_line(identity.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or("root"))
}

/// `generation` counts the projects that have had this remote or path before.
pub(super) fn key_of(identity: &str, generation: usize) -> String {
    let hash = text::stable_hash([identity, &"\n".repeat(generation)].concat().as_bytes());
    format!("{}-{hash:016x}", text::slug(&last_part(identity), 32))
}

pub(super) fn folder_of(store: &Store, key: &str) -> PathBuf {
    store.root().join("projects").join(key)
}

/// The key that a project has now.
pub fn forwarded(store: &Store, key: &str) -> String {
    let next = |key: &String| fs::read_to_string(folder_of(store, key).join(FORWARD)).ok();
    std::iter::successors(Some(key.to_owned()), next).take(16).last().unwrap_or_default()
}

/// Without git or a session, the nearest folder above that has rules of its own.
fn known_ancestor(store: &Store, cwd: &Path, home: Option<&Path>) -> PathBuf {
    let has_rules = |folder: &&Path| {
        let plain = Checkout::of(folder, None, None);
        let recorded = plain.recorded(store).filter(|recorded| recorded.remote.is_none());
        let key = recorded.map_or_else(|| key_of(&plain.path.to_string_lossy(), 0), |recorded| recorded.key);
        folder_of(store, &key).join("memory").is_dir()
    };
    let mut below_home = cwd.ancestors().take_while(|folder| Some(*folder) != home && folder.parent().is_some());
    below_home.find(has_rules).unwrap_or(cwd).to_owned()
}

/// Moves file by file, so that a crash half way leaves the rest to be moved next time.
fn merge_folders(from: &Path, to: &Path, leaves_rules: bool) -> Result<()> {
    for entry in walkdir::WalkDir::new(from).contents_first(true).into_iter().flatten() {
        let name = entry.file_name().to_string_lossy();
        let mut target = to.join(entry.path().strip_prefix(from)?);
        let is_rule = entry.path().starts_with(from.join("memory"));
        let stays = leaves_rules && (is_rule || entry.depth() == 0);
        let is_there =
            || is_rule && fs::read(&target).is_ok_and(|it| fs::read(entry.path()).is_ok_and(|own| own == it));
        if entry.file_type().is_dir() {
            (!stays).then(|| fs::remove_dir(entry.path())).transpose()?;
        } else if name == FORWARD || name == "lock" || is_there() {
            (!stays).then(|| fs::remove_file(entry.path())).transpose()?;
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
            if stays { files::replace(&target, &fs::read(entry.path())?)? } else { fs::rename(entry.path(), &target)? }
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
        assert!(merge_folders(from.path(), to.path(), false).is_err());
        assert!(log.is_symlink());
    }
}
