//! What the work taught: notes and the history of sessions, in one SQLite database. `docs/memory.md` is the manual.
//!
//! `terms`, `rank`, `fusion`, `prose`, `cues`, `lesson`, `fault` and `digest` decide, and are pure. The rest is [`Notebook`].

pub mod basis;
mod cues;
pub mod digest;
pub mod exchange;
pub mod fault;
mod fusion;
pub mod history;
pub mod journal;
pub mod lesson;
pub mod note;
pub mod paths;
pub mod patterns;
mod prose;
pub mod prune;
mod rank;
pub mod related;
mod rows;
pub mod save;
pub mod search;
pub mod stats;
mod summing_up;
mod terms;
mod vectors;
pub mod versions;
pub mod withdrawal;

use anyhow::Result;
use chrono::{DateTime, Utc};
use rusqlite::Connection;

use crate::knowledge::{database, reader};
use crate::store::Store;

/// Whether a text has a word that says what it is about.
pub fn has_subject(text: &str) -> bool {
    rank::Query::new(text).has_subject()
}

/// One project's notes and sessions.
pub struct Notebook<'a> {
    db: &'a Connection,
    /// The project's key.
    pub project: &'a str,
    pub now: DateTime<Utc>,
    touched: Option<&'a versions::Touched>,
}

impl Notebook<'_> {
    /// Does `work`, creating the database if need be.
    pub fn with<T>(
        store: &Store,
        project: &str,
        now: DateTime<Utc>,
        work: impl FnOnce(&Notebook) -> Result<T>,
    ) -> Result<T> {
        let done = database::open(store).and_then(|db| work(&Notebook::within(&db, project, now)));
        database::heal(store, done)
    }

    /// Does `work` only if there is a database.
    pub fn if_present<T>(
        store: &Store,
        project: &str,
        now: DateTime<Utc>,
        work: impl FnOnce(&Notebook) -> Result<T>,
    ) -> Result<Option<T>> {
        reader::Reader::default().read(store, |db| work(&Notebook::within(db, project, now)))
    }

    pub fn within<'a>(db: &'a Connection, project: &'a str, now: DateTime<Utc>) -> Notebook<'a> {
        Notebook { db, project, now, touched: None }
    }

    /// The same database as another project sees it.
    pub fn of<'b>(&'b self, project: &'b str) -> Notebook<'b> {
        Notebook { project, ..*self }
    }

    /// All of `work` is written or none of it, and nobody writes in between.
    pub fn atomically<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let transaction = self.db.is_autocommit().then(|| database::write(self.db)).transpose()?;
        let result = work()?;
        transaction.map(rusqlite::Transaction::commit).transpose()?;
        Ok(result)
    }

    pub fn has_any(&self, everywhere: bool) -> Result<bool> {
        let any = |table: &str| format!("EXISTS (SELECT 1 FROM {table} WHERE ?1 OR project = ?2)");
        let sql = format!("SELECT {} OR {}", any("notes"), any("sessions"));
        Ok(self.db.query_row(&sql, (everywhere, self.project), |row| row.get(0))?)
    }

    /// Deletes this project's notes and sessions, or all there are, once `back_up` has taken them.
    pub fn clear(
        &self,
        everywhere: bool,
        back_up: impl FnOnce(&[note::Note], &[history::Record]) -> Result<()>,
    ) -> Result<()> {
        let (chosen, values) = ("WHERE ?1 OR project = ?2", (everywhere, self.project));
        self.atomically(|| {
            let mut projects = self.db.prepare(&format!("SELECT DISTINCT project FROM sessions {chosen}"))?;
            let mut sessions = Vec::new();
            for project in projects.query_map(values, |row| row.get::<_, String>(0))? {
                sessions.extend(self.of(&project?).sessions(true)?);
            }
            let notes = self.select(chosen, values)?;
            back_up(&notes, &sessions)?;
            notes.iter().try_for_each(|note| self.touch(note.id))?;
            self.db.execute("DELETE FROM vectors WHERE ?1 OR scope = ?2", values)?;
            self.db
                .execute(&format!("DELETE FROM note_index WHERE rowid IN (SELECT id FROM notes {chosen})"), values)?;
            self.db.execute(&format!("DELETE FROM notes {chosen}"), values)?;
            self.db.execute(&format!("DELETE FROM sessions {chosen}"), values)?;
            self.merge_index()
        })
    }

    /// Takes over what was kept under the project's earlier key.
    pub fn adopt(&self, old_key: &str) -> Result<()> {
        self.atomically(|| {
            for note in self.select("WHERE project = ?1", [old_key])? {
                self.put(&note::Note { project: self.project.to_owned(), ..note })?;
            }
            self.db
                .execute("UPDATE OR REPLACE sessions SET project = ?1 WHERE project = ?2", [self.project, old_key])?;
            Ok(())
        })
    }
}
