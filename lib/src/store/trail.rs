//! What a session and its subagents have done, in order. It is a cache: without it, order checks allow.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Store;
use super::session::file_of;
use crate::check::history::{Deed, Past};
use crate::files;
use crate::notice::LastAction;

const REMEMBERED_BYTES: u64 = 256 << 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    Began,
    Did(Deed),
    /// Noted before the tool runs, since the user may refuse the call and then correct it.
    Tried(LastAction),
}

#[derive(Clone)]
pub struct Trail {
    path: PathBuf,
}

impl Trail {
    pub fn of(store: &Store, session: &str) -> Self {
        Self { path: file_of(store, session, "trail") }
    }

    pub fn add(&self, marks: &[Mark]) -> Result<()> {
        let lines = marks.iter().map(|mark| Ok(serde_json::to_string(mark)? + "\n")).collect::<Result<String>>()?;
        if let Err(error) = files::append_lines(&self.path, &lines) {
            // A trail with a gap would deny what was done, so it is better to have none.
            let _ = std::fs::remove_file(&self.path);
            return Err(error);
        }
        Ok(())
    }

    fn marks(&self, bytes: u64) -> Vec<Mark> {
        files::read_tail(&self.path, bytes).lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    pub fn past(&self) -> Past {
        // One that could neither be added to nor removed has a gap.
        if std::fs::File::options().append(true).open(&self.path).is_err() {
            return Past::default();
        }
        let marks = self.marks(REMEMBERED_BYTES);
        let is_whole = marks.iter().any(|mark| matches!(mark, Mark::Began));
        let deed = |mark| if let Mark::Did(deed) = mark { Some(deed) } else { None };
        Past { deeds: marks.into_iter().filter_map(deed).collect(), is_whole }
    }

    /// What has happened since the user last spoke.
    pub fn this_turn(&self) -> Vec<Mark> {
        let mut marks = self.marks(REMEMBERED_BYTES);
        marks.split_off(marks.iter().rposition(|mark| matches!(mark, Mark::Did(Deed::Turn))).map_or(0, |at| at + 1))
    }

    /// The last thing that the agent tried since the user last spoke.
    pub fn last_action(&self) -> Option<LastAction> {
        let mut this_turn =
            self.marks(8 << 10).into_iter().rev().take_while(|mark| !matches!(mark, Mark::Did(Deed::Turn)));
        this_turn.find_map(|mark| if let Mark::Tried(action) = mark { Some(action) } else { None })
    }
}
