//! The rules that were deleted for good, and that the next sync is to delete everywhere.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use super::Store;
use super::transaction::Transaction;
use crate::rules::rule::Rule;

/// It exists once this machine has synced.
pub fn sync_state(store: &Store) -> PathBuf {
    store.root().join("sync/state.json")
}

fn deletions_path(store: &Store) -> PathBuf {
    store.root().join("sync/deleted")
}

pub fn note_deletion(store: &Store, transaction: &mut Transaction, rule: &Rule) -> Result<()> {
    let Some(uid) = rule.uid.as_ref().filter(|_| sync_state(store).exists()) else { return Ok(()) };
    let noted = transaction.read(&deletions_path(store))?.unwrap_or_default();
    transaction.write(&deletions_path(store), format!("{noted}{uid}\n"))
}

pub fn deletions(store: &Store, transaction: &Transaction) -> Result<BTreeSet<String>> {
    Ok(transaction.read(&deletions_path(store))?.unwrap_or_default().lines().map(str::to_owned).collect())
}

pub fn keep_deletions<'a>(
    store: &Store,
    transaction: &mut Transaction,
    uids: impl Iterator<Item = &'a String>,
) -> Result<()> {
    transaction.write(&deletions_path(store), uids.map(|uid| format!("{uid}\n")).collect())
}
