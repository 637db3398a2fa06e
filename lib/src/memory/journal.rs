//! What the tool calls of a session did, for `record-session` to sum up. It is a cache, so that the hooks that run
//! most often never write to the database.

use std::path::PathBuf;

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::history::Tests;
use crate::files;
use crate::host::TodoChange;
use crate::store::Store;
use crate::store::session::file_of;

const REMEMBERED_BYTES: u64 = 512 << 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub turn: u32,
    pub at: DateTime<Utc>,
    pub fact: Fact,
}

/// Every text in it is redacted.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fact {
    Edited(String),
    Passed(String),
    Failed {
        command: String,
        error: Option<String>,
    },
    Tested(Tests),
    Planned(TodoChange),
    Recalled(i64),
    /// A turn's summary, which could not be written to the database.
    Summed(String),
    /// Everything before this is in the database.
    Recorded,
}

pub struct Journal(PathBuf);

impl Journal {
    pub fn of(store: &Store, session: &str) -> Self {
        Self(file_of(store, session, "journal"))
    }

    pub fn add(&self, turn: u32, at: DateTime<Utc>, facts: Vec<Fact>) -> Result<()> {
        let line = |fact| Ok(serde_json::to_string(&Entry { turn, at, fact })? + "\n");
        let lines = facts.into_iter().map(line).collect::<Result<String>>()?;
        if lines.is_empty() { Ok(()) } else { files::append_lines(&self.0, &lines).map(drop) }
    }

    pub fn entries(&self) -> Vec<Entry> {
        files::read_tail(&self.0, REMEMBERED_BYTES).lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }
}
