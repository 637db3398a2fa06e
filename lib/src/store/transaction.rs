//! Changes to the store that are whole or absent, and can be undone.
//!
//! A change is first written to `history/unfinished.json`. Once its files are in place, that is renamed
//! into the undo history. Whoever finds it unfinished completes it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::Store;
use super::lock::Lock;
use super::shelf::Shelf;
use crate::{files, team};

const KEPT_CHANGES: usize = 100;

#[derive(Debug, Serialize, Deserialize)]
pub struct Change {
    pub summary: String,
    pub timestamp: DateTime<Utc>,
    files: Vec<FileVersions>,
    /// For a change that leaves no trace in the history: an undo, or a deletion for good.
    #[serde(default)]
    is_final: bool,
    /// The entry of the history that this undoes.
    #[serde(default)]
    undoes: Option<PathBuf>,
}

#[derive(Debug, Serialize, Deserialize)]
struct FileVersions {
    /// Relative to the store, if it is inside.
    path: PathBuf,
    before: Option<String>,
    after: Option<String>,
}

/// Holds the store's lock. Nothing is written until [`Transaction::commit`].
pub struct Transaction<'a> {
    pub(super) store: &'a Store,
    shelves: &'a [Shelf],
    files: Vec<FileVersions>,
    _lock: Lock,
}

impl Store {
    /// Takes the lock, and brings the shelves up to date.
    pub fn begin<'a>(&'a self, shelves: &'a [Shelf]) -> Result<Transaction<'a>> {
        let lock = self.lock()?;
        self.establish()?;
        self.finish_change()?;
        shelves.iter().try_for_each(|shelf| shelf.catch_up(true))?;
        Ok(Transaction { store: self, shelves, files: Vec::new(), _lock: lock })
    }

    /// Completes a change that a crash cut short, if there is one.
    pub fn recover(&self) -> Result<()> {
        if self.unfinished().exists() { self.lock().and_then(|_lock| self.finish_change()) } else { Ok(()) }
    }

    /// The number of the last change that can be undone, or 0.
    pub fn latest_change(&self) -> u64 {
        self.history().last().map_or(0, |(number, _)| *number)
    }

    fn unfinished(&self) -> PathBuf {
        self.root.join("history/unfinished.json")
    }

    /// The changes that can still be undone, oldest first.
    pub fn changes(&self) -> impl Iterator<Item = Change> {
        self.history().into_iter().filter_map(|(_, path)| serde_json::from_slice(&fs::read(path).ok()?).ok())
    }

    /// Oldest first.
    fn history(&self) -> Vec<(u64, PathBuf)> {
        let numbered = |path: PathBuf| Some((path.file_stem()?.to_str()?.parse().ok()?, path));
        let entries = fs::read_dir(self.root.join("history")).into_iter().flatten().flatten();
        let mut history: Vec<(u64, PathBuf)> = entries.filter_map(|entry| numbered(entry.path())).collect();
        history.sort();
        history
    }

    fn finish_change(&self) -> Result<()> {
        let journal = self.unfinished();
        let Some(bytes) = files::read_if_present(&journal)? else { return Ok(()) };
        let Ok(change) = serde_json::from_slice::<Change>(&bytes) else {
            return Ok(fs::rename(&journal, journal.with_extension("damaged"))?);
        };
        if let Err(error) = self.apply(&change) {
            // A change that cannot be completed must not stand in the way of every later one.
            self.apply(&change.reversed()).and_then(|()| remove(&journal)).context(format!("{error:#}"))?;
            return Err(error);
        }
        change.undoes.iter().try_for_each(|undone| remove(&self.root.join(undone)))?;
        if change.is_final {
            return remove(&journal);
        }
        let history = self.history();
        fs::rename(
            &journal,
            journal.with_file_name(format!("{:08}.json", history.last().map_or(1, |last| last.0 + 1))),
        )?;
        history.iter().rev().skip(KEPT_CHANGES - 1).try_for_each(|(_, old)| remove(old))
    }

    /// A file that someone has changed since is left as they made it.
    fn apply(&self, change: &Change) -> Result<()> {
        for file in &change.files {
            let path = self.root.join(&file.path);
            if file.is_the_teams() {
                team::folder::refuse_links(&path)?;
            }
            match &file.after {
                _ if read(&path)? != file.before => {}
                Some(text) if file.is_the_teams() => team::folder::write(&path, text.as_bytes())?,
                Some(text) => files::replace(&path, text.as_bytes())?,
                None => remove(&path)?,
            }
        }
        Ok(())
    }
}

impl FileVersions {
    fn is_the_teams(&self) -> bool {
        self.path.is_absolute() && team::folder::is_team_file(&self.path)
    }
}

impl Change {
    fn reversed(&self) -> Self {
        let back = |it: &FileVersions| FileVersions {
            path: it.path.clone(),
            before: it.after.clone(),
            after: it.before.clone(),
        };
        let files = self.files.iter().rev().map(back).collect();
        Self { summary: self.summary.clone(), timestamp: self.timestamp, files, is_final: true, undoes: None }
    }
}

impl Transaction<'_> {
    /// A file as it will be after this change.
    pub fn read(&self, path: &Path) -> Result<Option<String>> {
        let staged = self.files.iter().find(|file| self.store.root.join(&file.path) == path);
        staged.map_or_else(|| read(path), |file| Ok(file.after.clone()))
    }

    pub fn write(&mut self, path: &Path, text: String) -> Result<()> {
        self.stage(path, Some(text))
    }

    pub fn remove(&mut self, path: &Path) -> Result<()> {
        self.stage(path, None)
    }

    /// The one way into a repository's team rules.
    pub fn share(&mut self, path: &Path, text: String) -> Result<()> {
        team::folder::refuse_links(path)?;
        self.stage_anywhere(path, Some(text))
    }

    fn stage(&mut self, path: &Path, after: Option<String>) -> Result<()> {
        ensure!(
            path.starts_with(&self.store.root) || !team::folder::is_team_file(path),
            "{} is the team's, so it was left as it is; change it there and commit that",
            path.display()
        );
        self.stage_anywhere(path, after)
    }

    fn stage_anywhere(&mut self, path: &Path, after: Option<String>) -> Result<()> {
        let relative = path.strip_prefix(&self.store.root).unwrap_or(path);
        match self.files.iter_mut().find(|file| file.path == relative) {
            Some(file) => file.after = after,
            None => self.files.push(FileVersions { path: relative.to_owned(), before: read(path)?, after }),
        }
        Ok(())
    }

    /// `summary` completes "Undid: …".
    pub fn commit(self, summary: &str, now: DateTime<Utc>) -> Result<()> {
        self.commit_as(Change {
            summary: summary.to_owned(),
            timestamp: now,
            files: Vec::new(),
            is_final: false,
            undoes: None,
        })
    }

    /// For upkeep, which `undo` should not stop at, and for deletions that must leave nothing behind.
    pub fn commit_for_good(self, now: DateTime<Utc>) -> Result<()> {
        self.commit_as(Change {
            summary: String::new(),
            timestamp: now,
            files: Vec::new(),
            is_final: true,
            undoes: None,
        })
    }

    fn commit_as(mut self, mut change: Change) -> Result<()> {
        change.files.extend(self.files.drain(..).filter(|file| file.before != file.after));
        if change.files.is_empty() && change.undoes.is_none() {
            return Ok(());
        }
        files::replace(&self.store.unfinished(), &serde_json::to_vec(&change)?)?;
        self.store.finish_change()?;
        self.shelves.iter().try_for_each(|shelf| shelf.catch_up(true))
    }

    /// Drops every entry of the undo history that mentions one of these texts.
    pub fn scrub_history(&self, texts: &[&str]) -> Result<()> {
        let mentions = |(_, path): &(u64, PathBuf)| {
            let entry = fs::read_to_string(path).unwrap_or_default();
            texts.iter().any(|text| entry.contains(serde_json::json!(text).to_string().trim_matches('"')))
        };
        self.store.history().into_iter().filter(mentions).try_for_each(|(_, path)| remove(&path))
    }

    /// The change that an undo would reverse.
    pub fn latest(&self) -> Option<Change> {
        serde_json::from_slice(&fs::read(self.store.history().pop()?.1).ok()?).ok()
    }

    /// Reverses the latest change, and returns it with the files that it touched.
    pub fn undo(self, force: bool) -> Result<(Change, Vec<PathBuf>)> {
        let Some((_, entry)) = self.store.history().pop() else { bail!("there is nothing to undo") };
        let damaged = || format!("{} is damaged; delete it to undo the change before it", entry.display());
        let change: Change = serde_json::from_slice(&fs::read(&entry)?).with_context(damaged)?;
        let mut reversal = change.reversed();
        reversal.undoes = Some(entry.strip_prefix(&self.store.root)?.to_owned());
        for file in &mut reversal.files {
            let path = self.store.root.join(&file.path);
            if file.is_the_teams() {
                team::folder::refuse_links(&path)?;
            }
            let current = read(&path)?;
            if path.extension().is_some_and(|ending| ending == "jsonl") {
                file.after = Some(reverse_lines(file, current.as_deref().unwrap_or_default()));
            } else {
                ensure!(
                    force || current == file.before,
                    "{} has changed since \"{}\", so nothing was undone; `tellonce undo --force` discards those edits",
                    path.display(),
                    change.summary
                );
            }
            file.before = current;
        }
        let paths = reversal.files.iter().map(|file| self.store.root.join(&file.path)).collect();
        self.commit_as(reversal)?;
        Ok((change, paths))
    }
}

/// A queue may have gained lines since, which stay.
fn reverse_lines(reversal: &FileVersions, current: &str) -> String {
    let [changed, original] = [&reversal.before, &reversal.after].map(|text| text.as_deref().unwrap_or_default());
    let known: std::collections::HashSet<&str> = changed.lines().chain(original.lines()).collect();
    let later = current.lines().filter(|line| !known.contains(line));
    original.lines().chain(later).flat_map(|line| [line, "\n"]).collect()
}

fn read(path: &Path) -> Result<Option<String>> {
    Ok(files::read_if_present(path)?.map(|bytes| files::decode_text(&bytes)))
}

fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
            Err(error).with_context(|| format!("cannot delete {}", path.display()))
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::environment::Environment;

    fn scratch() -> (tempfile::TempDir, Store) {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&Environment::with(&[("TELLONCE_HOME", folder.path().to_str().unwrap())])).unwrap();
        (folder, store)
    }

    #[test]
    fn undoing_any_changes_passes_back_through_every_state() {
        let (_folder, store) = scratch();
        let paths = ["a", "b", "c/d"].map(|name| store.root.join(name));
        let state = || paths.clone().map(|path| read(&path).unwrap());
        let mut random = fastrand::Rng::with_seed(8);
        let mut states = vec![state()];
        for round in 0..25 {
            let mut transaction = store.begin(&[]).unwrap();
            for _ in 0..3 {
                transaction.stage(&paths[random.usize(..3)], random.bool().then(|| round.to_string())).unwrap();
            }
            transaction.commit("a change", Utc::now()).unwrap();
            states.push(state());
        }
        states.dedup();
        for expected in states.iter().rev().skip(1) {
            store.begin(&[]).unwrap().undo(false).unwrap();
            assert_eq!(state(), *expected);
        }
        assert!(store.begin(&[]).unwrap().undo(false).is_err());
    }

    #[test]
    fn a_change_that_was_cut_short_is_completed() {
        let (_folder, store) = scratch();
        let version = |name: &str| FileVersions { path: name.into(), before: None, after: Some("new".into()) };
        let change = Change {
            summary: String::new(),
            timestamp: Utc::now(),
            files: vec![version("a"), version("b")],
            is_final: false,
            undoes: None,
        };
        files::replace(&store.unfinished(), &serde_json::to_vec(&change).unwrap()).unwrap();
        fs::write(store.root.join("a"), "new").unwrap();
        store.recover().unwrap();
        assert_eq!((read(&store.root.join("b")).unwrap().as_deref(), store.history().len()), (Some("new"), 1));
    }
}
