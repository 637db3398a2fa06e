//! The one history of changes: what can be undone, and what has been and can be redone. It holds no secret.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Store;
use crate::base::files;
use crate::base::redact::seal;
use crate::base::text::random_id;

const KEPT_CHANGES: usize = 100;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Stack {
    #[default]
    Done,
    /// Each entry is the undo itself, under the summary of what it undid.
    Undone,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Change {
    pub summary: String,
    pub timestamp: DateTime<Utc>,
    pub files: Vec<FileVersions>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<NoteVersions>,
    /// It leaves no trace in the history, as a deletion for good.
    #[serde(default)]
    pub(super) is_final: bool,
    #[serde(default)]
    pub stack: Stack,
    /// The entry that this reverses.
    #[serde(default)]
    pub(super) undoes: Option<PathBuf>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct FileVersions {
    /// Relative to the store, if it is inside.
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// The notebook reads and writes these; the store only keeps them.
#[derive(Debug, Serialize, Deserialize)]
pub struct NoteVersions {
    pub id: i64,
    pub before: Option<Value>,
    pub after: Option<Value>,
}

impl Change {
    pub(super) fn reversed(&self) -> Self {
        let file = |it: &FileVersions| FileVersions {
            path: it.path.clone(),
            before: it.after.clone(),
            after: it.before.clone(),
        };
        let note = |it: &NoteVersions| NoteVersions { id: it.id, before: it.after.clone(), after: it.before.clone() };
        Self {
            summary: self.summary.clone(),
            timestamp: self.timestamp,
            files: self.files.iter().rev().map(file).collect(),
            notes: self.notes.iter().map(note).collect(),
            ..Self::default()
        }
    }

    /// Takes out the secrets of files that were written by hand. Returns whether there were any.
    fn seal(&mut self) -> bool {
        let by_hand = self.files.iter_mut().filter(|file| file.path.extension().is_none_or(|it| it != "jsonl"));
        let texts = by_hand.flat_map(|file| [&mut file.before, &mut file.after]).flatten();
        texts.fold(false, |has_any, text| {
            let sealed = seal(text);
            (std::mem::replace(text, sealed) != *text) || has_any
        })
    }
}

impl Store {
    /// The number of the last change that can be undone, or 0.
    pub fn latest_change(&self) -> u64 {
        self.entries(Stack::Done).last().map_or(0, |(number, _)| *number)
    }

    /// Each entry's file and its change, the latest first.
    pub fn latest_changes(&self, stack: Stack) -> impl Iterator<Item = Result<(PathBuf, Change)>> + use<> {
        self.entries(stack).into_iter().rev().map(|(_, path)| {
            let damaged = || format!("{} is damaged; delete it to reach the change before it", path.display());
            let change = serde_json::from_slice(&fs::read(&path)?).with_context(damaged)?;
            Ok((path, change))
        })
    }

    fn folder_of(&self, stack: Stack) -> PathBuf {
        self.root.join(if stack == Stack::Done { "history" } else { "history/undone" })
    }

    /// Oldest first.
    fn entries(&self, stack: Stack) -> Vec<(u64, PathBuf)> {
        let numbered = |path: PathBuf| Some((path.file_name()?.to_str()?.split('.').next()?.parse().ok()?, path));
        let entries = fs::read_dir(self.folder_of(stack)).into_iter().flatten().flatten();
        let mut entries: Vec<(u64, PathBuf)> = entries.filter_map(|entry| numbered(entry.path())).collect();
        entries.sort();
        entries
    }

    /// Makes an entry of the journal of a change that is complete.
    pub(super) fn enter(&self, mut change: Change, journal: &Path) -> Result<()> {
        if change.seal() {
            files::replace(journal, &serde_json::to_vec(&change)?)?;
        }
        self.push(change.stack, "json", |entry| Ok(fs::rename(journal, entry)?))
    }

    /// It changes no file, so it does not wait for the store's lock while the database's is held. The name is its own.
    pub fn enter_notes(&self, notes: Vec<NoteVersions>, summary: &str, now: DateTime<Utc>) -> Result<()> {
        let change = Change { summary: summary.to_owned(), timestamp: now, notes, ..Change::default() };
        self.establish()?;
        self.push(Stack::Done, &format!("{}.json", random_id()), |entry| {
            files::replace(entry, &serde_json::to_vec(&change)?)
        })
    }

    fn push(&self, stack: Stack, ending: &str, write: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        let (folder, entries) = (self.folder_of(stack), self.entries(stack));
        files::private_dir(&folder)?;
        write(&folder.join(format!("{:08}.{ending}", entries.last().map_or(1, |last| last.0 + 1))))?;
        let mut expired = entries.iter().rev().skip(KEPT_CHANGES - 1).filter(|(_, old)| !deletes_a_note(old));
        expired.try_for_each(|(_, old)| files::remove_if_present(old))
    }

    /// For a project that has a new key.
    pub fn rekey_history(&self, old: &str, new: &str) -> Result<()> {
        let (_lock, [from, to]) = (self.lock()?, [old, new].map(|key| Path::new("projects").join(key)));
        self.edit_history(|change| {
            let mut is_changed = false;
            for file in &mut change.files {
                if let Ok(rest) = file.path.strip_prefix(&from) {
                    (file.path, is_changed) = (to.join(rest), true);
                }
            }
            let notes = change.notes.iter_mut().flat_map(|it| [&mut it.before, &mut it.after]).flatten();
            for note in notes.filter(|note| note["project"] == old) {
                (note["project"], is_changed) = (new.into(), true);
            }
            is_changed
        })
    }

    /// Notes what cannot be undone, so that `undo` stops there and does not take back what came before it.
    pub fn mark_irreversible(&self, summary: &str, now: DateTime<Utc>) -> Result<()> {
        self.enter_notes(Vec::new(), summary, now)
    }

    /// Lets `edit` change each entry, and say whether it did. One that is left with nothing goes.
    fn edit_history(&self, mut edit: impl FnMut(&mut Change) -> bool) -> Result<()> {
        for (path, mut change) in
            [Stack::Done, Stack::Undone].into_iter().flat_map(|it| self.latest_changes(it)).flatten()
        {
            match edit(&mut change) {
                true if change.files.is_empty() && change.notes.is_empty() => files::remove_if_present(&path)?,
                true => files::replace(&path, &serde_json::to_vec(&change)?)?,
                false => {}
            }
        }
        Ok(())
    }

    /// For a history that an earlier release kept.
    pub fn seal_history(&self) -> Result<()> {
        self.lock().and_then(|_lock| self.edit_history(Change::seal))
    }

    /// With its earlier wordings. Returns a version of it, if there was one.
    pub fn drop_note_from_history(&self, id: i64) -> Result<Option<Value>> {
        let (_lock, mut dropped) = (self.lock()?, None);
        let is_its_wording = |note: &Value| note["supersededBy"] == id && note["status"] == "archived";
        let is_it = |it: &mut NoteVersions| it.id == id || it.before.iter().chain(&it.after).any(is_its_wording);
        self.edit_history(|change| {
            let gone: Vec<NoteVersions> = change.notes.extract_if(.., is_it).collect();
            let own = gone.iter().find(|note| note.id == id).and_then(|it| it.after.clone().or(it.before.clone()));
            dropped = dropped.take().or(own);
            !gone.is_empty()
        })?;
        Ok(dropped)
    }

    /// Drops every entry that mentions one of these texts.
    pub(super) fn drop_mentions(&self, texts: &[&str]) -> Result<()> {
        let mentions = |(_, path): &(u64, PathBuf)| {
            let entry = fs::read_to_string(path).unwrap_or_default();
            texts.iter().any(|text| entry.contains(serde_json::json!(text).to_string().trim_matches('"')))
        };
        let entries = [Stack::Done, Stack::Undone].into_iter().flat_map(|stack| self.entries(stack));
        entries.filter(mentions).try_for_each(|(_, path)| files::remove_if_present(&path))
    }
}

/// Such an entry has the only copy of the note, so it never expires. That of a reset, which has a backup, is larger.
fn deletes_a_note(entry: &Path) -> bool {
    let change = files::read_regular(entry, 256 << 10).ok().and_then(|it| serde_json::from_slice::<Change>(&it).ok());
    change.is_some_and(|it| it.stack == Stack::Done && it.notes.iter().any(|note| note.after.is_none()))
}
