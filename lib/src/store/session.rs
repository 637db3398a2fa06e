//! What the hooks of one session need to tell each other. It is a cache, and safe to delete.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Read, Seek, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::Store;
use crate::{files, text};

const REMEMBERED_EVENTS: usize = 24;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub start: Option<PathBuf>,
    pub turn: u32,
    /// Which of the rules that do not all fit this session shows.
    pub rotation: Option<usize>,
    /// The rules that the model has in its context.
    pub seen: BTreeSet<String>,
    /// The context was compacted, and the host will not start the session's hooks again.
    pub lost_context: bool,
    /// Things that are said or recorded once a session.
    pub once: BTreeSet<u64>,
    /// Blocks in a row by each rule, before tools and at Stop.
    pub tool_streaks: BTreeMap<String, u32>,
    pub stop_streaks: BTreeMap<String, u32>,
    /// The latest rule that the user stated, which "scratch that" refers to.
    pub last_saved: Option<String>,
    /// Hash of the latest Stop reason, which Copilot hands back as if the user had typed it.
    pub sent_back_with: Option<u64>,
    /// Copilot names it at Stop, and not with a prompt.
    pub transcript: Option<PathBuf>,
    pub this_turn: Turn,
    delivered: Vec<u64>,
}

/// What ends when the user next speaks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Turn {
    pub waived: BTreeSet<String>,
    pub warned: BTreeSet<String>,
    /// The rules behind the latest block, which "go ahead, just this once" refers to.
    pub stopped_by: Vec<String>,
    /// The rules that a "yes" would waive.
    pub asked_to_waive: Vec<String>,
    /// The entry of the pending queue that a "yes" would accept.
    pub asked_to_confirm: Option<String>,
    /// Rule files that the agent wrote by hand.
    pub hand_written: BTreeSet<String>,
    /// It has been handed to the judge.
    pub judged: bool,
}

pub fn file_of(store: &Store, session: &str, ending: &str) -> PathBuf {
    let is_safe = session.len() <= 64 && session.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
    let name = if is_safe { session.to_owned() } else { format!("{:016x}", text::hash(&session)) };
    store.cache().join("sessions").join(format!("{name}.{ending}"))
}

impl Session {
    pub fn read(store: &Store, id: &str) -> Self {
        Self::parse(&std::fs::read(file_of(store, id, "json")).unwrap_or_default())
    }

    fn parse(bytes: &[u8]) -> Self {
        // Only the first value: the file is written in place, and cut to size a moment later.
        serde_json::Deserializer::from_slice(bytes).into_iter().next().and_then(Result::ok).unwrap_or_default()
    }

    /// Changes the state under a lock. `change` runs even if the state cannot be kept; the error says so.
    pub fn update<T>(store: &Store, id: &str, change: impl FnOnce(&mut Self) -> T) -> (T, Result<()>) {
        let path = file_of(store, id, "json");
        let mut file = match files::open_locked(&path, Duration::from_millis(200)) {
            Ok(file) => file,
            Err(error) => return (change(&mut Self::read(store, id)), Err(error)),
        };
        let mut bytes = Vec::new();
        let before = file.read_to_end(&mut bytes).map(|_| Self::parse(&bytes)).unwrap_or_default();
        let mut after = before.clone();
        let result = change(&mut after);
        // In place: a rename would cost the lock, and on ext4 a flush.
        let mut write = || -> Result<()> {
            let bytes = serde_json::to_vec(&after)?;
            file.rewind()?;
            file.write_all(&bytes)?;
            Ok(file.set_len(bytes.len() as u64)?)
        };
        let kept = if after == before { Ok(()) } else { write() };
        (result, kept.with_context(|| format!("cannot write {}", path.display())))
    }

    /// Whether a binary is getting an event for the first time. Hosts run a hook twice when it is registered twice.
    pub fn is_first_delivery(&mut self, binary: &str, identity: Option<u64>) -> bool {
        let Some(key) = identity.map(|identity| text::hash(&(binary, identity))) else { return true };
        let is_first = !self.delivered.contains(&key);
        if is_first {
            self.delivered.insert(0, key);
            self.delivered.truncate(REMEMBERED_EVENTS);
        }
        is_first
    }

    /// True the first time that it is asked about this thing.
    pub fn is_news(&mut self, thing: &str) -> bool {
        self.once.insert(text::hash(&thing))
    }
}
