//! What has been learned, as JSON Lines: the user's patterns in `learning/`, and each project's corrections.
//!
//! The files are split by who reads them. A session start reads the active axioms, counts the waiting signals and
//! reads the end of the corrections, none of which grows with use.

use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::base::files;
use crate::habits::correction::{Correction, Waiver};
use crate::habits::pattern::{Pattern, Sighting, Standing};
use crate::store::Store;
use crate::store::lock::Lock;
use crate::store::log::Log;

/// The net is wider in this many of a user's first sessions.
const EARLY_SESSIONS: usize = 2;

/// One file of records. A damaged line costs only itself.
pub struct Sheet<T> {
    pub path: PathBuf,
    records: PhantomData<T>,
}

/// Proof that the store's lock is held, which every write asks for.
pub struct Writing {
    _lock: Lock,
}

impl<T: Serialize + DeserializeOwned> Sheet<T> {
    fn at(path: PathBuf) -> Self {
        Self { path, records: PhantomData }
    }

    pub fn all(&self) -> Vec<T> {
        self.latest(u64::MAX)
    }

    /// Those within the last `bytes`, oldest first.
    pub fn latest(&self, bytes: u64) -> Vec<T> {
        let text = files::read_tail(&self.path, bytes);
        text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    pub fn has_at_least(&self, records: usize) -> bool {
        files::read_tail(&self.path, 64 << 10).lines().count() >= records
    }

    pub fn add(&self, _: &Writing, record: &T) -> Result<()> {
        files::append_lines(&self.path, &lines([record])?).map(drop)
    }

    pub fn replace<'a>(&self, _: &Writing, records: impl IntoIterator<Item = &'a T>) -> Result<()>
    where
        T: 'a,
    {
        let text = lines(records)?;
        // A file that cannot be read gave no records, and must not be replaced by what was made of none.
        if text.as_bytes() == files::read_if_present(&self.path)?.unwrap_or_default() {
            Ok(())
        } else {
            files::replace(&self.path, text.as_bytes())
        }
    }

    pub fn retain(&self, writing: &Writing, stays: impl FnMut(&T) -> bool) -> Result<()> {
        let mut records = self.all();
        records.retain(stays);
        self.replace(writing, &records)
    }

    pub fn edit(&self, writing: &Writing, change: impl FnMut(&mut T)) -> Result<()> {
        let mut records = self.all();
        records.iter_mut().for_each(change);
        self.replace(writing, &records)
    }
}

pub fn lines<T: Serialize>(records: impl IntoIterator<Item = T>) -> Result<String> {
    records.into_iter().map(|record| Ok(serde_json::to_string(&record)? + "\n")).collect()
}

/// `project` is a project's folder in the store.
pub fn corrections(project: &Path) -> Sheet<Correction> {
    Sheet::at(project.join("obs_log/corrections.jsonl"))
}

pub fn waivers(project: &Path) -> Sheet<Waiver> {
    Sheet::at(project.join("obs_log/waivers.jsonl"))
}

pub fn writing(store: &Store) -> Result<Writing> {
    store.lock().map(|_lock| Writing { _lock })
}

fn learning(store: &Store, name: &str) -> PathBuf {
    store.root().join("learning").join(name)
}

/// The signals since the last reflection.
pub fn sightings(store: &Store) -> Sheet<Sighting> {
    Sheet::at(learning(store, "signals.jsonl"))
}

pub fn axioms(store: &Store) -> Sheet<Pattern> {
    Sheet::at(learning(store, "axioms.jsonl"))
}

/// The active axioms, and the other patterns.
pub fn pattern_sheets(store: &Store) -> [Sheet<Pattern>; 2] {
    [axioms(store), Sheet::at(learning(store, "patterns.jsonl"))]
}

pub fn patterns(store: &Store) -> Vec<Pattern> {
    pattern_sheets(store).iter().flat_map(Sheet::all).collect()
}

pub fn keep_patterns(store: &Store, writing: &Writing, patterns: &[Pattern]) -> Result<()> {
    let [axioms, others] = pattern_sheets(store);
    axioms.replace(writing, patterns.iter().filter(|pattern| pattern.standing == Standing::Axiom))?;
    others.replace(writing, patterns.iter().filter(|pattern| pattern.standing != Standing::Axiom))
}

/// What was pruned.
pub fn pruned(store: &Store) -> Log {
    Log::new(learning(store, "archive.jsonl"))
}

pub fn archive_pruned(store: &Store, kind: &str, record: &impl Serialize, now: DateTime<Utc>) -> Result<()> {
    pruned(store).append(&json!({"timestamp": now, "kind": kind, "record": record}))
}

/// Whether a session is one of the user's first. It is counted when it is first asked about.
pub fn is_early_session(store: &Store, session: &str) -> Result<bool> {
    let sheet = Sheet::<String>::at(learning(store, "first_sessions.jsonl"));
    let mut known = sheet.latest(4 << 10);
    if known.len() < EARLY_SESSIONS && !known.iter().any(|known| known == session) {
        known.push(session.to_owned());
        files::append_lines(&sheet.path, &lines([session])?)?;
    }
    Ok(known.iter().any(|known| known == session))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::base::environment::Environment;

    #[test]
    fn a_sheet_that_cannot_be_read_is_not_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&Environment::with(&[("TELLONCE_HOME", folder.path().to_str().unwrap())])).unwrap();
        let sheet = Sheet::<u8>::at(folder.path().join("sheet.jsonl"));
        // A link to itself cannot be read even by root.
        std::os::unix::fs::symlink(&sheet.path, &sheet.path).unwrap();
        let refusal = sheet.replace(&writing(&store).unwrap(), &[1]).unwrap_err();
        assert!(refusal.to_string().contains("cannot read"), "{refusal}");
    }
}
