//! Writes the graph's tables in `memory.db`. They are derived, so another version's are dropped, not migrated.

use std::collections::{BTreeSet, HashMap};
use std::time::UNIX_EPOCH;

use anyhow::Result;
use chrono::{DateTime, Utc};
use rusqlite::{Connection, OptionalExtension, params};

use super::languages::{Import, Outline};
use super::walk::Stamp;
use super::{Skip, WorkTree, kind};
use crate::knowledge::database;

/// Raise it when the schema changes, and when a parser or resolver would give another answer for the same files.
const VERSION: i64 = 1;
const TABLES: [&str; 5] = ["graph_version", "graph_trees", "graph_files", "graph_outlines", "graph_edges"];
/// Files to a transaction. Hooks write to the same database, and must not wait.
pub const BATCH: usize = 100;

pub fn are_current(db: &Connection) -> Result<bool> {
    if !db.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'graph_version'")?.exists([])? {
        return Ok(false);
    }
    Ok(db.prepare("SELECT 1 FROM graph_version WHERE version = ?")?.exists([VERSION])?)
}

fn prepare(db: &Connection) -> Result<()> {
    if are_current(db)? {
        return Ok(());
    }
    let transaction = database::write(db)?;
    if !are_current(&transaction)? {
        TABLES.iter().try_for_each(|table| transaction.execute_batch(&format!("DROP TABLE IF EXISTS {table}")))?;
        transaction.execute_batch(include_str!("schema.sql"))?;
        transaction.execute("INSERT INTO graph_version VALUES (?)", [VERSION])?;
    }
    Ok(transaction.commit()?)
}

/// The rows of one work tree.
pub struct Rows<'a> {
    db: &'a Connection,
    tree: i64,
    pub project: String,
    pub layout: Option<i64>,
    pub extras: Vec<String>,
}

pub struct Stored {
    pub id: i64,
    pub stamp: i64,
    pub is_linked: bool,
    pub declarations: Option<String>,
}

impl<'a> Rows<'a> {
    pub fn find(db: &'a Connection, root: &str) -> Result<Option<Self>> {
        if !are_current(db)? {
            return Ok(None);
        }
        let rows = db.query_row("SELECT id, project, layout, extras FROM graph_trees WHERE root = ?", [root], |row| {
            let extras = serde_json::from_str(&row.get::<_, String>(3)?).unwrap_or_default();
            Ok(Self { db, tree: row.get(0)?, project: row.get(1)?, layout: row.get(2)?, extras })
        });
        Ok(rows.optional()?)
    }

    pub fn find_or_add(db: &'a Connection, tree: &WorkTree) -> Result<Self> {
        if let Some(rows) = Self::find(db, &tree.key())? {
            return Ok(rows);
        }
        prepare(db)?;
        db.execute("INSERT INTO graph_trees (root, project) VALUES (?, ?)", [&tree.key(), &tree.project])?;
        Ok(Self { db, tree: db.last_insert_rowid(), project: tree.project.clone(), layout: None, extras: Vec::new() })
    }

    pub fn files(&self) -> Result<HashMap<String, Stored>> {
        let mut select =
            self.db.prepare("SELECT path, id, stamp, is_linked, declarations FROM graph_files WHERE tree = ?")?;
        let rows = select.query_map([self.tree], |row| {
            let stored =
                Stored { id: row.get(1)?, stamp: row.get(2)?, is_linked: row.get(3)?, declarations: row.get(4)? };
            Ok((row.get(0)?, stored))
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// Returns the id of each file. Their edges stay as they were until [`Rows::link`].
    pub fn put(&self, files: &[(&str, Stamp, Outline)]) -> Result<Vec<i64>> {
        let transaction = database::write(self.db)?;
        let put = |(path, stamp, outline): &(&str, Stamp, Outline)| {
            let modified = stamp.modified.duration_since(UNIX_EPOCH).map_or(0, |age| age.as_secs().cast_signed());
            let id: i64 = transaction
                .prepare_cached(
                    "INSERT INTO graph_files
                       (tree, path, stamp, declarations, is_linked, unit, subject, holds_tests, lines, modified, skipped)
                     VALUES (?1, ?2, ?3, ?4, 0, ?5, ?6, ?7, ?8, ?9, ?10)
                     ON CONFLICT (tree, path) DO UPDATE SET stamp = ?3, declarations = ?4, is_linked = 0, unit = ?5,
                       holds_tests = ?7, lines = ?8, modified = ?9, skipped = ?10
                     RETURNING id",
                )?
                .query_row(
                    params![
                        self.tree,
                        path,
                        stamp.hash,
                        outline.declarations,
                        outline.unit.as_deref().unwrap_or(path),
                        kind::subject(path),
                        outline.holds_tests,
                        outline.lines as u32,
                        modified,
                        outline.skipped.map(Skip::word),
                    ],
                    |row| row.get(0),
                )?;
            let (exports, imports) =
                (serde_json::to_string(&outline.exports)?, serde_json::to_string(&outline.imports)?);
            let mentions = outline.mentions.iter().map(String::as_str).collect::<Vec<_>>().join(" ");
            let mut insert = transaction.prepare_cached("INSERT OR REPLACE INTO graph_outlines VALUES (?, ?, ?, ?)")?;
            insert.execute(params![id, exports, imports, mentions])?;
            Ok(id)
        };
        let ids = files.iter().map(put).collect::<Result<_>>()?;
        transaction.commit()?;
        Ok(ids)
    }

    pub fn remove(&self, ids: &[i64]) -> Result<()> {
        for batch in ids.chunks(BATCH) {
            let transaction = database::write(self.db)?;
            for rows in ["graph_edges WHERE file", "graph_outlines WHERE file", "graph_files WHERE id"] {
                let mut delete = transaction.prepare_cached(&format!("DELETE FROM {rows} = ?"))?;
                batch.iter().try_for_each(|id| delete.execute([id]).map(drop))?;
            }
            transaction.commit()?;
            make_way();
        }
        Ok(())
    }

    pub fn imports(&self, file: i64) -> Result<Vec<Import>> {
        let mut select = self.db.prepare_cached("SELECT imports FROM graph_outlines WHERE file = ?")?;
        Ok(serde_json::from_str(&select.query_row([file], |row| row.get::<_, String>(0))?)?)
    }

    pub fn edges(&self, file: i64) -> Result<BTreeSet<String>> {
        let mut select = self.db.prepare_cached("SELECT unit FROM graph_edges WHERE file = ?")?;
        Ok(select.query_map([file], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    pub fn link(&self, files: &[(i64, BTreeSet<String>)]) -> Result<()> {
        let transaction = database::write(self.db)?;
        for (file, units) in files {
            transaction.prepare_cached("DELETE FROM graph_edges WHERE file = ?")?.execute([file])?;
            let mut insert = transaction.prepare_cached("INSERT INTO graph_edges VALUES (?, ?, ?)")?;
            units.iter().try_for_each(|unit| insert.execute(params![file, unit, self.tree]).map(drop))?;
            transaction.prepare_cached("UPDATE graph_files SET is_linked = 1 WHERE id = ?")?.execute([file])?;
        }
        transaction.commit()?;
        if files.len() == BATCH {
            make_way();
        }
        Ok(())
    }

    /// From here until [`Rows::finish`] the edges fit no one layout, so an update that is cut short is done again.
    pub fn unsettle(&self) -> Result<()> {
        Ok(self.db.execute("UPDATE graph_trees SET layout = NULL WHERE id = ?", [self.tree]).map(drop)?)
    }

    pub fn finish(&self, project: &str, layout: i64, extras: &[String], now: DateTime<Utc>) -> Result<()> {
        let values = params![project, layout, serde_json::to_string(extras)?, now.to_rfc3339(), self.tree];
        self.db.execute(
            "UPDATE graph_trees SET project = ?, layout = ?, extras = ?, updated_at = ? WHERE id = ?",
            values,
        )?;
        Ok(())
    }

    /// Returns how many files it held.
    pub fn forget(self) -> Result<usize> {
        self.db.execute("UPDATE graph_trees SET layout = NULL, updated_at = NULL WHERE id = ?", [self.tree])?;
        let ids: Vec<i64> = self.files()?.values().map(|file| file.id).collect();
        self.remove(&ids)?;
        self.db.execute("DELETE FROM graph_trees WHERE id = ?", [self.tree])?;
        Ok(ids.len())
    }
}

/// The root and the project of every work tree that has rows.
pub fn trees(db: &Connection) -> Result<Vec<(String, String)>> {
    if !are_current(db)? {
        return Ok(Vec::new());
    }
    let mut select = db.prepare("SELECT root, project FROM graph_trees")?;
    Ok(select.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect::<Result<_, _>>()?)
}

/// SQLite's lock has no queue, so a writer that takes it again at once would starve one that waits.
fn make_way() {
    std::thread::sleep(std::time::Duration::from_millis(2));
}
