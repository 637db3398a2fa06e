//! What the tool calls of a session did, for `record-session` to sum up. It is a cache, so that the hooks that run
//! most often never write to the database.

use std::path::PathBuf;

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::history::Tests;
use crate::base::{files, tail};
use crate::hosts::TodoChange;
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
    /// What the user asked to have remembered, in a turn that was broken off before the agent kept it.
    Asked(String),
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

    /// This turn's entries, and any earlier ones that are not in the database yet.
    pub fn latest(&self, turn: u32) -> Vec<Entry> {
        let mut is_recorded = false;
        oldest_first(self.backwards("").take_while(|entry| {
            is_recorded |= matches!(entry.fact, Fact::Recorded);
            !is_recorded || entry.turn == turn
        }))
    }

    /// Every change to the host's to-do list.
    pub fn plans(&self) -> Vec<Entry> {
        oldest_first(self.backwards("\"planned\""))
    }

    fn backwards(&self, mention: &str) -> impl Iterator<Item = Entry> {
        let lines = tail::lines(&self.0, REMEMBERED_BYTES).filter(move |line| line.contains(mention));
        lines.filter_map(|line| serde_json::from_str(&line).ok())
    }
}

fn oldest_first(backwards: impl Iterator<Item = Entry>) -> Vec<Entry> {
    let mut entries: Vec<Entry> = backwards.collect();
    entries.reverse();
    entries
}
