//! One updater at a time for a work tree, and no request lost.
//!
//! A hook leaves a mark and starts an updater. That one goes on while there is a mark, and ends at once if another
//! holds the lock, as the holder looks for the mark again after it lets go.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};
use rusqlite::Connection;

use super::update::{self, Work};
use super::{WorkTree, tables, walk};
use crate::base::{files, sibling, text};
use crate::knowledge::database;
use crate::store::Store;

/// How long a command waits for a build that is under way.
const PATIENCE: Duration = Duration::from_mins(10);

pub struct Schedule<'a> {
    store: &'a Store,
    tree: &'a WorkTree,
}

impl<'a> Schedule<'a> {
    pub fn new(store: &'a Store, tree: &'a WorkTree) -> Self {
        Self { store, tree }
    }

    fn path(&self, ending: &str) -> PathBuf {
        let name = text::stable_hash(self.tree.key().as_bytes());
        self.store.cache().join("graph").join(format!("{name:016x}.{ending}"))
    }

    /// For a hook. Whether the graph is older than the work tree takes a walk to tell, so the updater finds that out.
    pub fn request(&self) -> Result<()> {
        let has_been_built = self.path("lock").exists();
        if !has_been_built && !walk::may_hold_source(&self.tree.root) {
            return Ok(());
        }
        // Here, so that the updater never has to create any part of a store that may be gone by then.
        if !database::path(self.store).exists() {
            database::open(self.store)?;
        }
        for ending in ["lock", "due"] {
            files::open_private(&self.path(ending), File::options().append(true))?;
        }
        sibling::start(&["graph", "--background"], &self.tree.root)
    }

    /// For the detached updater.
    pub fn serve(&self, now: DateTime<Utc>) -> Result<()> {
        while self.path("due").exists() {
            let Ok(lock) = File::options().write(true).open(self.path("lock")) else { break };
            if !files::try_lock(&lock) {
                break;
            }
            let Some(db) = database::open_if_present(self.store)? else { break };
            match self.run(db, now) {
                Err(error) if error.is::<walk::TooLarge>() || !self.tree.root.exists() => break,
                result => result?,
            };
        }
        Ok(())
    }

    fn run(&self, db: Connection, now: DateTime<Utc>) -> Result<Work> {
        let due = self.path("due");
        if due.exists() {
            fs::remove_file(&due).with_context(|| format!("cannot remove {}", due.display()))?;
        }
        let work = update::update(&db, self.tree, now).and_then(|work| update::forget_departed(&db).map(|()| work));
        drop(db);
        database::heal(self.store, work)
    }

    fn wait_for_lock(&self) -> Result<File> {
        files::open_locked(&self.path("lock"), PATIENCE)
    }

    pub fn update_now(&self, now: DateTime<Utc>) -> Result<Work> {
        let lock = self.wait_for_lock()?;
        let work = self.run(database::open(self.store)?, now)?;
        drop(lock);
        self.serve(now).map(|()| work)
    }

    /// Waits for what the hooks have asked for, so that a command never shows a graph that is half updated.
    pub fn catch_up(&self, now: DateTime<Utc>) -> Result<()> {
        // In a store that cannot be written to, the graph is shown as it is.
        if File::options().write(true).open(self.path("lock")).is_err() {
            return Ok(());
        }
        let lock = self.wait_for_lock()?;
        if self.path("due").exists() {
            self.run(database::open(self.store)?, now)?;
        }
        drop(lock);
        self.serve(now)
    }
}

/// The work trees that have a graph, of one project or of all.
pub fn work_trees(store: &Store, project: Option<&str>) -> Result<Vec<WorkTree>> {
    let trees = database::open_if_present(store)?.map(|db| tables::trees(&db)).transpose()?.unwrap_or_default();
    let wanted = trees.into_iter().filter(|(_, key)| project.is_none_or(|project| project == key));
    Ok(wanted.map(|(root, project)| WorkTree { root: root.into(), project, has_git: false }).collect())
}

/// Drops their graphs, and returns how many files those held.
pub fn reset(store: &Store, trees: &[WorkTree]) -> Result<usize> {
    let forget = |tree: &WorkTree| {
        let schedule = Schedule::new(store, tree);
        let _lock = schedule.wait_for_lock()?;
        let _ = fs::remove_file(schedule.path("due"));
        update::forget(&database::open(store)?, &tree.key())
    };
    trees.iter().map(forget).sum()
}
