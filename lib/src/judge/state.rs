//! The judge's small JSON files, which jobs of several sessions change at once.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::files;
use crate::store::Store;

pub trait State: Clone + Default + PartialEq + Serialize + DeserializeOwned {
    const FILE: &str;

    /// Not in the cache: deleting that must not lift the cap or send a rule again.
    fn path(store: &Store) -> PathBuf {
        store.root().join("judge").join(Self::FILE)
    }

    fn read(store: &Store) -> Self {
        std::fs::read(Self::path(store)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    /// Fails unless the change is kept.
    fn update<T>(store: &Store, change: impl FnOnce(&mut Self) -> T) -> Result<T> {
        let path = Self::path(store);
        let _lock = files::open_locked(&path.with_extension("lock"), Duration::from_millis(500))?;
        let before = Self::read(store);
        let mut after = before.clone();
        let result = change(&mut after);
        if after != before && after == Self::default() {
            std::fs::remove_file(&path).with_context(|| format!("cannot delete {}", path.display()))?;
        } else if after != before {
            files::replace_derived(&path, &serde_json::to_vec(&after)?)?;
        }
        Ok(result)
    }
}
