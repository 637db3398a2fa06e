//! What this machine remembers between syncs, in `sync/` in the store.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::entry::{Digest, Digests};
use crate::base::files;
use crate::store::Store;

/// As many as the history has changes.
const KEPT_INTAKES: usize = 100;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub remote: Option<String>,
    /// The places of projects whose key is of no use on another machine, by that key.
    pub places: BTreeMap<String, String>,
    /// Newest first. A push is noted before it is made, and counts once the remote is seen to have its commit.
    pub bases: Vec<Base>,
}

/// The rules of a commit, all of which this machine has taken in.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Base {
    pub commit: String,
    pub rules: Digests,
    /// The syncs that led to it, oldest first, as `undo` may yet reverse them.
    #[serde(default)]
    pub intakes: Vec<Intake>,
}

/// One sync's changes to this machine's rules. If they are undone, they count as not taken in, and not as changes of
/// the user's, which would reach every machine.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Intake {
    /// Names a file that is written with the changes, and so goes with them.
    pub id: String,
    /// The base of each changed rule without them.
    pub without: BTreeMap<String, Option<Digest>>,
}

impl Intake {
    pub fn witness(store: &Store, id: &str) -> PathBuf {
        folder(store).join("taken").join(id)
    }
}

impl Base {
    /// Takes back the intakes that were undone or never completed, and says whether there were any.
    pub fn follow_undos(&mut self, store: &Store) -> bool {
        let (held, undone): (Vec<_>, Vec<_>) =
            self.intakes.drain(..).partition(|it| Intake::witness(store, &it.id).exists());
        self.intakes = held;
        for (uid, digest) in undone.iter().rev().flat_map(|intake| &intake.without) {
            self.rules.remove(uid);
            self.rules.extend(digest.clone().map(|digest| (uid.clone(), digest)));
        }
        for too_old in self.intakes.drain(..self.intakes.len().saturating_sub(KEPT_INTAKES)) {
            let _ = std::fs::remove_file(Intake::witness(store, &too_old.id));
        }
        !undone.is_empty()
    }
}

pub fn folder(store: &Store) -> PathBuf {
    store.root().join("sync")
}

impl State {
    pub fn path(store: &Store) -> PathBuf {
        crate::store::deletions::sync_state(store)
    }

    pub fn read(store: &Store) -> Result<Self> {
        let path = Self::path(store);
        let state = files::read_if_present(&path)?.map(|bytes| serde_json::from_slice(&bytes)).transpose();
        let remedy =
            || format!("{} is damaged; delete it and run `tellonce sync REMOTE`, which loses no rule", path.display());
        Ok(state.with_context(remedy)?.unwrap_or_default())
    }
}
