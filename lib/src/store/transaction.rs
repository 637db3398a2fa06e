//! Changes to the store that are whole or absent, and can be undone.
//!
//! A change is first written to `history/unfinished.json`. Once its files are in place, that is renamed
//! into the history. Whoever finds it unfinished completes it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, Utc};

use super::Store;
use super::history::{Change, FileVersions, NoteVersions, Stack};
use super::lock::Lock;
use super::shelf::Shelf;
use crate::base::files::{self, remove_if_present as remove};
use crate::base::redact::{SEAL, seal, unseal};
use crate::store::team;

/// Holds the store's lock. Nothing is written until [`Transaction::commit`].
pub struct Transaction<'a> {
    pub(super) store: &'a Store,
    shelves: &'a [Shelf],
    files: Vec<FileVersions>,
    notes: Vec<NoteVersions>,
    _lock: Lock,
}

impl Store {
    /// Takes the lock, and brings the shelves up to date.
    pub fn begin<'a>(&'a self, shelves: &'a [Shelf]) -> Result<Transaction<'a>> {
        let lock = self.lock()?;
        self.establish()?;
        self.finish_change()?;
        shelves.iter().try_for_each(|shelf| shelf.catch_up(true))?;
        Ok(Transaction { store: self, shelves, files: Vec::new(), notes: Vec::new(), _lock: lock })
    }

    /// Completes a change that a crash cut short, if there is one.
    pub fn recover(&self) -> Result<()> {
        if self.unfinished().exists() { self.lock().and_then(|_lock| self.finish_change()) } else { Ok(()) }
    }

    fn unfinished(&self) -> PathBuf {
        self.root.join("history/unfinished.json")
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
        if change.is_final { remove(&journal) } else { self.enter(change, &journal) }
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

    /// Enters in the history a change of a file that has been made already.
    pub fn report(&mut self, path: &Path, before: Option<String>) -> Result<()> {
        let relative = path.strip_prefix(&self.store.root).unwrap_or(path).to_owned();
        self.files.push(FileVersions { path: relative, before, after: read(path)? });
        Ok(())
    }

    /// The same for notes.
    pub fn report_notes(&mut self, notes: Vec<NoteVersions>) {
        self.notes.extend(notes);
    }

    /// `summary` completes "Undid …".
    pub fn commit(self, summary: &str, now: DateTime<Utc>) -> Result<()> {
        self.commit_as(Change { summary: summary.to_owned(), timestamp: now, ..Change::default() })
    }

    /// For upkeep, which `undo` should not stop at, and for deletions that must leave nothing behind.
    pub fn commit_for_good(self, now: DateTime<Utc>) -> Result<()> {
        self.commit_as(Change { timestamp: now, is_final: true, ..Change::default() })
    }

    fn commit_as(mut self, mut change: Change) -> Result<()> {
        change.files.extend(self.files.drain(..).filter(|file| file.before != file.after));
        change.notes.append(&mut self.notes);
        if change.files.is_empty() && change.notes.is_empty() && change.undoes.is_none() {
            return Ok(());
        }
        files::replace(&self.store.unfinished(), &serde_json::to_vec(&change)?)?;
        self.store.finish_change()?;
        self.shelves.iter().try_for_each(|shelf| shelf.catch_up(true))
    }

    /// Drops every entry of the history that mentions one of these texts.
    pub fn scrub_history(&self, texts: &[&str]) -> Result<()> {
        self.store.drop_mentions(texts)
    }

    /// Reverses an entry of the history, which moves it to the other stack. `put_notes` gives the notes their `after`,
    /// and leaves in `before` what it found.
    pub fn reverse(
        self,
        (entry, change): &(PathBuf, Change),
        force: bool,
        put_notes: impl FnOnce(&mut [NoteVersions]) -> Result<()>,
    ) -> Result<()> {
        let stack = if change.stack == Stack::Done { Stack::Undone } else { Stack::Done };
        let undoes = Some(entry.strip_prefix(&self.store.root)?.to_owned());
        let mut reversal = Change { stack, undoes, ..change.reversed() };
        let sources = self.holders_of_secrets(change);
        for file in &mut reversal.files {
            let path = self.store.root.join(&file.path);
            if file.is_the_teams() {
                team::folder::refuse_links(&path)?;
            }
            let current = read(&path)?;
            if is_lines(&path) {
                file.after = Some(reverse_lines(file, current.as_deref().unwrap_or_default()));
            } else {
                ensure!(
                    force || current == file.before || current.as_deref().map(seal) == file.before,
                    "{} has changed since \"{}\", so nothing was changed; `--force` goes on, and can be taken back too",
                    path.display(),
                    change.summary
                );
                file.after = file.after.as_deref().map(|text| unseal(text, &sources));
            }
            file.before = current;
        }
        put_notes(&mut reversal.notes)?;
        self.commit_as(reversal)
    }

    /// The texts that may still have the secrets that were kept out of an entry: its own files, and a reset's backups.
    fn holders_of_secrets(&self, change: &Change) -> Vec<String> {
        if !change.files.iter().flat_map(|file| &file.before).any(|text| text.contains(SEAL)) {
            return Vec::new();
        }
        let backups = fs::read_dir(self.store.root.join("backups")).into_iter().flatten().flatten();
        let roots: Vec<PathBuf> = backups.map(|it| it.path()).chain([self.store.root.clone()]).collect();
        let paths = change.files.iter().flat_map(|file| roots.iter().map(|root| root.join(&file.path)));
        paths.filter_map(|path| read(&path).ok().flatten()).collect()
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
    // Our own appended lines, of which a crash may have torn one.
    if is_lines(path) {
        return Ok(files::read_if_present(path)?.map(|bytes| files::decode_for_search(&bytes)));
    }
    files::read_text_if_present(path)
}

fn is_lines(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "jsonl")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::environment::Environment;

    fn scratch() -> (tempfile::TempDir, Store) {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&Environment::with(&[("TELLONCE_HOME", folder.path().to_str().unwrap())])).unwrap();
        (folder, store)
    }

    #[test]
    fn undoing_and_redoing_any_changes_passes_through_every_state() {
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
        let reverse = |stack| {
            let entry = store.latest_changes(stack).next()?.unwrap();
            store.begin(&[]).unwrap().reverse(&entry, false, |_| Ok(())).unwrap();
            Some(state())
        };
        let mut undone: Vec<_> = std::iter::from_fn(|| reverse(Stack::Done)).collect();
        undone.reverse();
        assert_eq!(undone, states[..states.len() - 1]);
        assert_eq!(std::iter::from_fn(|| reverse(Stack::Undone)).collect::<Vec<_>>(), states[1..]);
    }

    #[test]
    fn a_change_that_was_cut_short_is_completed() {
        let (_folder, store) = scratch();
        let version = |name: &str| FileVersions { path: name.into(), before: None, after: Some("new".into()) };
        let change = Change { files: vec![version("a"), version("b")], ..Change::default() };
        files::replace(&store.unfinished(), &serde_json::to_vec(&change).unwrap()).unwrap();
        fs::write(store.root.join("a"), "new").unwrap();
        store.recover().unwrap();
        assert_eq!((read(&store.root.join("b")).unwrap().as_deref(), store.latest_change()), (Some("new"), 1));
    }
}
