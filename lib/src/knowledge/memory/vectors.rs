//! The notes' vectors. A write drops a vector that no longer fits, and `tellonce` makes the missing ones.

use std::collections::BTreeSet;

use anyhow::Result;

use super::Notebook;
use super::note::{Note, Status};
use crate::base::text;
use crate::knowledge::meaning::table::{MAX_ITEMS, Scope};
use crate::knowledge::meaning::{Embedder, Vector};

impl Note {
    fn meant_text(&self) -> String {
        let optional = [&self.rationale, &self.error, &self.solution].into_iter().flatten();
        let parts = [&self.content].into_iter().chain(optional.filter(|it| !self.content.contains(*it)));
        parts.chain(&self.tags).map(String::as_str).collect::<Vec<_>>().join(" ")
    }

    /// `None` for a note that is to have no vector.
    pub(super) fn stamp(&self) -> Option<i64> {
        (self.status == Status::Active).then(|| text::stable_hash(self.meant_text().as_bytes()) as i64)
    }
}

impl Notebook<'_> {
    pub fn vectors(&self) -> Scope<'_> {
        Scope::of_notes(self.db, self.project)
    }

    pub fn reminders_vectors(&self) -> Scope<'_> {
        Scope::of_reminders(self.db, self.project)
    }

    /// Before a note is written as `next`, or deleted.
    pub(super) fn drop_vector(&self, id: i64, next: Option<&Note>) -> Result<()> {
        let delete = "DELETE FROM vectors WHERE scope = (SELECT project FROM notes WHERE id = ?1) AND item = ?1 \
                      AND (scope IS NOT ?2 OR stamp IS NOT ?3)";
        self.db.prepare_cached(delete)?.execute((id, next.map(|it| &it.project), next.and_then(Note::stamp)))?;
        Ok(())
    }

    pub fn vectors_due(&self) -> Result<usize> {
        let count = "SELECT count(*) FROM notes WHERE project = ?1 AND status = 'active'";
        Ok(MAX_ITEMS.min(self.db.query_row(count, [self.project], |row| row.get::<_, u32>(0))? as usize))
    }

    /// The newest first.
    pub fn without_vector(&self) -> Result<Vec<i64>> {
        let known: BTreeSet<i64> = self.vectors().items()?.collect();
        let mut select =
            self.db.prepare("SELECT id FROM notes WHERE project = ?1 AND status = 'active' ORDER BY id DESC")?;
        let ids = select.query_map([self.project], |row| row.get(0))?.take(MAX_ITEMS);
        Ok(ids.collect::<Result<Vec<i64>, _>>()?.into_iter().filter(|id| !known.contains(id)).collect())
    }

    /// The database is not held while the model works.
    pub fn add_vectors(&self, ids: &[i64], embedder: &mut Embedder) -> Result<()> {
        let mut made: Vec<(Note, Vector)> = Vec::new();
        for id in ids {
            if let Some(note) = self.find(*id)? {
                let vector = embedder.embed(&note.meant_text())?;
                made.push((note, vector));
            }
        }
        self.atomically(|| {
            for (note, vector) in made {
                let current = self.find(note.id)?.filter(|now| now.project == self.project).and_then(|now| now.stamp());
                if let Some(stamp) = current.filter(|_| current == note.stamp()) {
                    self.vectors().put(note.id, stamp, "", &vector)?;
                }
            }
            Ok(())
        })
    }
}
