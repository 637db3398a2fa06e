//! The notes' part in the history of changes.

use std::cell::RefCell;
use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::Notebook;
use super::note::Note;
use crate::store::Store;
use crate::store::history::NoteVersions;

/// Each note as it was before the first write to it.
pub(super) type Touched = RefCell<BTreeMap<i64, Option<Note>>>;

impl Notebook<'_> {
    /// Does `work` as one change that `undo` reverses. It gives the summary beside its result.
    pub fn undoably<T>(&self, store: &Store, work: impl FnOnce(&Notebook) -> Result<(T, String)>) -> Result<T> {
        self.atomically(|| {
            let ((result, summary), versions) = self.tracking(work)?;
            // Before the database commits, so that no text is ever in neither place.
            record(store, versions, &summary, self.now).map(|()| result)
        })
    }

    /// Also returns what `work` has changed.
    pub fn tracking<T>(&self, work: impl FnOnce(&Notebook) -> Result<T>) -> Result<(T, Vec<NoteVersions>)> {
        let touched = Touched::default();
        let result = work(&Notebook { touched: Some(&touched), ..*self })?;
        let mut versions = Vec::new();
        for (id, before) in touched.into_inner() {
            let after = self.find(id)?;
            versions.extend((before != after).then(|| NoteVersions { id, before: value(before), after: value(after) }));
        }
        Ok((result, versions))
    }

    /// To be called before a note is written or deleted.
    pub(super) fn touch(&self, id: i64) -> Result<()> {
        if let Some(touched) = self.touched.filter(|touched| !touched.borrow().contains_key(&id)) {
            touched.borrow_mut().insert(id, self.find(id)?);
        }
        Ok(())
    }

    pub(super) fn touch_new(&self, id: i64) {
        self.touched.iter().for_each(|touched| drop(touched.borrow_mut().insert(id, None)));
    }

    /// Gives each note its `after`, and leaves in `before` what was there.
    pub fn put_versions(&self, versions: &mut [NoteVersions], force: bool) -> Result<()> {
        self.atomically(|| {
            for version in versions {
                let parse = |value: &Option<Value>| value.clone().map(serde_json::from_value::<Note>).transpose();
                let (current, expected, wanted) =
                    (self.find(version.id)?, parse(&version.before)?, parse(&version.after)?);
                let words = |note: &Option<Note>| note.as_ref().map(Note::fingerprint);
                ensure!(
                    force || current.is_none() || [words(&expected), words(&wanted)].contains(&words(&current)),
                    "note {} has changed since, so nothing was changed; `--force` goes on, and can be taken back too",
                    version.id
                );
                match wanted {
                    // Its project may have a new key by now.
                    Some(note) => {
                        let project = current.as_ref().map_or(note.project.clone(), |it| it.project.clone());
                        self.put(&Note { project, ..note })?;
                    }
                    None => self.remove(version.id)?,
                }
                if words(&current) != words(&expected) && words(&current) != words(&parse(&version.after)?) {
                    version.before = value(current);
                }
            }
            Ok(())
        })
    }
}

pub fn record(
    store: &Store,
    versions: Vec<NoteVersions>,
    summary: &str,
    now: chrono::DateTime<chrono::Utc>,
) -> Result<()> {
    if versions.is_empty() { Ok(()) } else { store.enter_notes(versions, summary, now) }
}

fn value(note: Option<Note>) -> Option<Value> {
    note.map(|note| json!(note))
}
