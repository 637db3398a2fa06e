//! The store's lock, which whoever changes rules, their index or what was learned must hold.

use std::fs::File;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, SystemTime};

use anyhow::{Result, anyhow};

use super::Store;
use crate::base::files;

/// The open lock file, or why it could not be locked.
type Attempt = Result<File, String>;

/// The lock, or the failure to get it, until this is dropped.
pub struct Lock(Arc<Attempt>);

/// The clones of one store share its lock.
pub(super) type Held = Arc<Mutex<Weak<Attempt>>>;

impl Lock {
    pub fn has_lock(&self) -> bool {
        self.0.is_ok()
    }

    pub fn lock_or_cause(&self) -> Result<&File> {
        self.0.as_ref().as_ref().map_err(|cause| anyhow!("{cause}"))
    }
}

impl Store {
    pub fn lock(&self) -> Result<Lock> {
        let lock = self.attempt(self.patience);
        lock.lock_or_cause()?;
        Ok(lock)
    }

    pub(super) fn lock_if_free(&self) -> Lock {
        self.attempt(Duration::ZERO)
    }

    /// Queues once for several changes. While the result lasts they all go ahead, or all fail, without a wait.
    pub fn hold(&self) -> Lock {
        let lock = self.attempt(self.patience);
        self.share(&lock);
        lock
    }

    fn share(&self, lock: &Lock) {
        *self.held.lock().unwrap_or_else(PoisonError::into_inner) = Arc::downgrade(&lock.0);
    }

    fn attempt(&self, patience: Duration) -> Lock {
        let held = self.held.lock().unwrap_or_else(PoisonError::into_inner).upgrade();
        if let Some(Ok(file)) = held.as_deref() {
            // Shows those who wait that the holder is not stuck.
            let _ = file.set_modified(SystemTime::now());
        }
        let open = || files::open_locked(&self.root.join("lock"), patience).map_err(|error| format!("{error:#}"));
        let lock = Lock(held.unwrap_or_else(|| Arc::new(open())));
        if lock.has_lock() {
            self.share(&lock);
        }
        lock
    }
}
