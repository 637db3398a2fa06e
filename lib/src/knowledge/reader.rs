//! One connection for all that a hook reads, as opening the database costs more than the queries do.

use anyhow::Result;
use rusqlite::Connection;

use super::database;
use crate::store::Store;

#[derive(Default)]
pub struct Reader {
    open: Option<Connection>,
}

impl Reader {
    /// Does `work` only if there is a database.
    pub fn read<T>(&mut self, store: &Store, work: impl FnOnce(&Connection) -> Result<T>) -> Result<Option<T>> {
        let opened = self.open.take().map_or_else(|| database::open_if_present(store), |db| Ok(Some(db)));
        let done = opened.and_then(|db| {
            let found = db.as_ref().map(work).transpose()?;
            self.open = db;
            Ok(found)
        });
        database::heal(store, done)
    }
}
