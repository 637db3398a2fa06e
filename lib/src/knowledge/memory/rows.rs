//! Notes as rows, and the index that every write keeps in step with them.

use std::str::FromStr;

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};
use rusqlite::{OptionalExtension, Params, Row, params};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::note::{Note, Status};
use super::{Notebook, paths, terms};
use crate::base::text;

/// Terms that no text has: on every note, and on those with an error.
pub const EVERY_NOTE: &str = "m_note";
pub const HAS_ERROR: &str = "m_error";

const COLUMNS: &str = "id, project, status, origin, type, importance, confidence, content, tags, affects, related, \
    topic_key, change_name, rationale, error, solution, code_snippet, project_path, session, author, shareable, \
    superseded_by, created, updated, uses, commit_id, samples";

/// Starts each term in the index, so that a search reads nothing of other projects, or of the archive.
pub fn scope(project: &str, is_active: bool) -> String {
    format!("{:010x}{}", text::stable_hash(project.as_bytes()) >> 24, if is_active { '_' } else { 'z' })
}

pub fn time(seconds: i64) -> DateTime<Utc> {
    DateTime::from_timestamp(seconds, 0).unwrap_or_default()
}

/// A column that holds JSON.
pub fn decoded<T: DeserializeOwned + Default>(row: &Row, column: usize) -> rusqlite::Result<T> {
    Ok(row.get::<_, Option<String>>(column)?.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default())
}

fn word<T: FromStr + Default>(row: &Row, column: usize) -> rusqlite::Result<T> {
    Ok(row.get::<_, String>(column)?.parse().unwrap_or_default())
}

fn read(row: &Row) -> rusqlite::Result<Note> {
    Ok(Note {
        id: row.get(0)?,
        project: row.get(1)?,
        status: word(row, 2)?,
        origin: word(row, 3)?,
        kind: word(row, 4)?,
        importance: word(row, 5)?,
        confidence: row.get(6)?,
        content: row.get(7)?,
        tags: decoded(row, 8)?,
        affects: decoded(row, 9)?,
        related: decoded(row, 10)?,
        topic_key: row.get(11)?,
        change_name: row.get(12)?,
        rationale: row.get(13)?,
        error: row.get(14)?,
        solution: row.get(15)?,
        code_snippet: row.get(16)?,
        project_path: row.get(17)?,
        session: row.get(18)?,
        author: row.get(19)?,
        shareable: row.get(20)?,
        superseded_by: row.get(21)?,
        created: time(row.get(22)?),
        updated: time(row.get(23)?),
        uses: row.get(24)?,
        commit: row.get(25)?,
        samples: decoded(row, 26)?,
    })
}

fn terms_of(note: &Note) -> Vec<String> {
    let mut terms = terms::of(&note.searchable_text());
    terms.insert(EVERY_NOTE.to_owned());
    terms.extend(note.error.is_some().then(|| HAS_ERROR.to_owned()));
    terms.extend(note.affects.iter().map(|pattern| paths::term(pattern)));
    terms.into_iter().collect()
}

impl Notebook<'_> {
    /// `clauses` is what follows `FROM notes`.
    pub(super) fn select(&self, clauses: &str, values: impl Params) -> Result<Vec<Note>> {
        let mut statement = self.db.prepare_cached(&format!("SELECT {COLUMNS} FROM notes {clauses}"))?;
        Ok(statement.query_map(values, read)?.collect::<Result<_, _>>()?)
    }

    /// A note with its terms, which spaces separate.
    pub(super) fn indexed(&self, id: i64) -> Result<Option<(Note, String)>> {
        let mut statement = self.db.prepare_cached(&format!("SELECT {COLUMNS}, terms FROM notes WHERE id = ?1"))?;
        Ok(statement.query_row([id], |row| Ok((read(row)?, row.get(27)?))).optional()?)
    }

    /// Ids are unique across projects.
    pub fn get(&self, id: i64) -> Result<Note> {
        self.find(id)?.with_context(|| format!("there is no note {id}; `tellonce memory search` shows the ids"))
    }

    pub(super) fn find(&self, id: i64) -> Result<Option<Note>> {
        Ok(self.indexed(id)?.map(|(note, _)| note))
    }

    /// Writes a note over the one with its id, or as a new one if that is 0. Call it inside a transaction.
    pub(super) fn put(&self, note: &Note) -> Result<i64> {
        if note.id != 0 {
            self.touch(note.id)?;
            self.drop_vector(note.id, Some(note))?;
        }
        let terms = terms_of(note);
        let values = params![
            Some(note.id).filter(|id| *id != 0),
            note.project,
            note.status.word(),
            note.origin.word(),
            note.kind.word(),
            note.importance.word(),
            note.confidence,
            note.content,
            json!(note.tags).to_string(),
            json!(note.affects).to_string(),
            json!(note.related).to_string(),
            note.topic_key,
            note.change_name,
            note.rationale,
            note.error,
            note.solution,
            note.code_snippet,
            note.project_path,
            note.session,
            note.author,
            note.shareable,
            note.superseded_by,
            note.created.timestamp(),
            note.updated.timestamp(),
            note.uses,
            note.commit,
            json!(note.samples).to_string(),
            note.fingerprint(),
            terms.join(" "),
        ];
        let insert = format!(
            "INSERT OR REPLACE INTO notes ({COLUMNS}, fingerprint, terms, last_used) \
             VALUES ({}(SELECT last_used FROM notes WHERE id = ?1))",
            "?, ".repeat(values.len())
        );
        self.db.prepare_cached(&insert)?.execute(values)?;
        let id = self.db.last_insert_rowid();
        if note.id == 0 {
            self.touch_new(id);
        } else {
            self.db.prepare_cached("DELETE FROM note_index WHERE rowid = ?1")?.execute([id])?;
        }
        let scope = scope(&note.project, note.status == Status::Active);
        let scoped: String = terms.iter().flat_map(|term| [&scope, term.as_str(), " "]).collect();
        self.db.prepare_cached("INSERT INTO note_index (rowid, terms) VALUES (?1, ?2)")?.execute((id, scoped))?;
        Ok(id)
    }

    pub(super) fn remove(&self, id: i64) -> Result<()> {
        self.touch(id)?;
        self.drop_vector(id, None)?;
        self.db.execute("DELETE FROM notes WHERE id = ?1", [id])?;
        self.db.execute("DELETE FROM note_index WHERE rowid = ?1", [id])?;
        Ok(())
    }

    /// Deletes a note with its earlier wordings, which come last in the result. What it superseded holds again.
    /// The text is overwritten in the file, and its terms leave the index.
    pub fn delete(&self, id: i64) -> Result<Vec<Note>> {
        self.db.pragma_update(None, "secure_delete", true)?;
        self.atomically(|| {
            let mut deleted = vec![self.get(id)?];
            let successor = deleted[0].superseded_by.filter(|_| deleted[0].status == Status::Superseded);
            for old in self.select("WHERE superseded_by = ?1", [id])? {
                let status = if successor.is_some() { Status::Superseded } else { Status::Active };
                match old.status {
                    Status::Archived => deleted.push(old),
                    _ => _ = self.put(&Note { status, superseded_by: successor, ..old })?,
                }
            }
            deleted.iter().try_for_each(|note| self.remove(note.id))?;
            self.merge_index().map(|()| deleted)
        })
    }

    pub(super) fn merge_index(&self) -> Result<()> {
        Ok(self.db.execute_batch("INSERT INTO note_index (note_index) VALUES ('optimize')")?)
    }

    /// Indexes every note again if another release indexed them. Until then the old index serves, a little worse.
    pub fn renew_index(&self) -> Result<()> {
        let indexed_by =
            self.db.query_row("SELECT version FROM note_index_version", [], |row| row.get(0)).optional()?;
        if indexed_by == Some(terms::version()) || self.is_read_only() {
            return Ok(());
        }
        self.atomically(|| {
            self.select("", [])?.iter().try_for_each(|note| self.put(note).map(drop))?;
            self.db.execute("DELETE FROM note_index_version", [])?;
            self.db.execute("INSERT INTO note_index_version VALUES (?1)", [terms::version()])?;
            self.merge_index()
        })
    }

    pub fn is_read_only(&self) -> bool {
        self.db.is_readonly(rusqlite::MAIN_DB).unwrap_or(false)
    }

    /// Counts that these notes were handed to someone.
    pub fn count_use(&self, ids: &[i64]) -> Result<()> {
        if !ids.is_empty() && !self.is_read_only() {
            let update =
                "UPDATE notes SET uses = uses + 1, last_used = ?1 WHERE id IN (SELECT value FROM json_each(?2))";
            self.db.execute(update, (self.now.timestamp(), json!(ids).to_string()))?;
        }
        Ok(())
    }
}
