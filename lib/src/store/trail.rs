//! What a session and its subagents have done, in order. It is a cache: without it, order checks allow.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Store;
use super::session::file_of;
use crate::action::LastAction;
use crate::base::redact::redact;
use crate::base::{files, tail};
use crate::hosts::Job;
use crate::rules::check::history::{Deed, History, Past};
use crate::rules::check::success::Claim;

const REMEMBERED_BYTES: u64 = 256 << 10;
/// Enough to reach back past the calls that a host runs side by side.
const RECENT_MARKS: usize = 40;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    Began,
    Did(Deed),
    /// Noted before the tool runs, since the user may refuse the call and then correct it.
    Tried(LastAction),
    /// A file that a tool is about to create. Afterwards the disk can no longer tell that from an edit.
    Creating(PathBuf),
    /// A line that may end after its call. What it did counts from here, as an edit in the meantime outdates it.
    Launched {
        job: Job,
        claims: Vec<Claim>,
    },
    /// The job's end was reported, and its deeds follow.
    Reported(String),
}

impl Mark {
    pub fn read(path: &Path) -> Self {
        Mark::Did(Deed::Read(without_secrets(path)))
    }

    pub fn creating(path: &Path) -> Self {
        Mark::Creating(without_secrets(path))
    }
}

fn without_secrets(path: &Path) -> PathBuf {
    redact(&path.to_string_lossy()).into()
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

    /// The latest first.
    fn marks(&self) -> impl Iterator<Item = Mark> + use<> {
        tail::lines(&self.path, REMEMBERED_BYTES).filter_map(|line| serde_json::from_str(&line).ok())
    }

    pub fn past(&self) -> Past {
        self.past_while(|_| true)
    }

    /// For the checks, which read the rest only if the latest turn leaves their question open.
    pub fn history(self) -> History {
        let whole = self.clone();
        let latest_turn = move || {
            let mut turns = 0;
            // With the deed before it, by which a check sees that the turn is behind it.
            self.past_while(|mark| {
                let is_wanted = turns < 2;
                turns += usize::from(matches!(mark, Mark::Did(deed) if turns > 0 || *deed == Deed::Turn));
                is_wanted
            })
        };
        History::from(move || whole.past()).beginning_with(latest_turn)
    }

    /// What has happened since the user last spoke, the latest first.
    pub fn this_turn_backwards(&self) -> impl Iterator<Item = Mark> + use<> {
        self.marks().take_while(|mark| !matches!(mark, Mark::Did(Deed::Turn)))
    }

    /// What has happened since the user last spoke.
    pub fn this_turn(&self) -> Vec<Mark> {
        let mut marks: Vec<Mark> = self.this_turn_backwards().collect();
        marks.reverse();
        marks
    }

    /// Whether one of the latest calls was about to create this file, and it has not been written since.
    pub fn is_being_created(&self, path: &Path) -> bool {
        let path = without_secrets(path);
        let tells = |mark: Mark| match mark {
            Mark::Creating(other) if other == path => Some(true),
            Mark::Did(Deed::Edited(other)) if other == path => Some(false),
            _ => None,
        };
        self.this_turn_backwards().take(RECENT_MARKS).find_map(tells) == Some(true)
    }

    /// Whether a file has been edited since this job was launched; `None` if its launch was not noted.
    pub fn is_overtaken(&self, id: &str) -> Option<bool> {
        let mut has_edit = false;
        self.marks().take(RECENT_MARKS * 10).find_map(|mark| {
            has_edit |= matches!(mark, Mark::Did(Deed::Edited(_)));
            matches!(mark, Mark::Launched { job, .. } if job.id == id).then_some(has_edit)
        })
    }

    /// The last thing that the agent tried since the user last spoke.
    pub fn last_action(&self) -> Option<LastAction> {
        self.this_turn_backwards().find_map(|mark| if let Mark::Tried(action) = mark { Some(action) } else { None })
    }

    /// Back from the latest mark, for as long as they are wanted.
    fn past_while(&self, is_wanted: impl FnMut(&Mark) -> bool) -> Past {
        let mut past = Past::default();
        // One that could neither be added to nor removed has a gap.
        if std::fs::File::options().append(true).open(&self.path).is_err() {
            return past;
        }
        let mut reported = BTreeSet::new();
        for mark in self.marks().take_while(is_wanted) {
            match mark {
                Mark::Began => past.is_whole = true,
                Mark::Did(deed) => past.deeds.push(deed),
                Mark::Reported(id) => drop(reported.insert(id)),
                Mark::Launched { job, claims } if !reported.contains(&job.id) => {
                    let ending = job.ending();
                    past.deeds.extend(claims.iter().rev().filter_map(|claim| claim.deed(ending.as_ref())));
                }
                Mark::Launched { .. } | Mark::Tried(_) | Mark::Creating(_) => {}
            }
        }
        past.deeds.reverse();
        past
    }
}
