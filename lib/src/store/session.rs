//! What the hooks of one session need to tell each other. It is a cache, and safe to delete.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::Store;
use crate::action::LastAction;
use crate::base::{files, text};
use crate::rules::check::Example;
use crate::rules::id::RuleId;

const PATIENCE: Duration = Duration::from_millis(200);
const REMEMBERED_EVENTS: usize = 24;
/// Neither a kill nor a full disk can cut short a write within one page.
const PAGE_BYTES: usize = 4096;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub start: Option<PathBuf>,
    pub turn: u32,
    /// Which of the rules that do not all fit this session shows.
    pub rotation: Option<usize>,
    /// Marks of the rules that the model has in its context.
    pub shown: BTreeSet<u64>,
    /// The context was compacted, and the host will not start the session's hooks again.
    pub lost_context: bool,
    /// How much of the transcript has been searched for a compaction, where only that shows one.
    pub searched_bytes: u64,
    /// For the model, from an event at which the host takes none.
    pub held_context: Vec<String>,
    /// Things that are said or recorded once a session.
    pub once: BTreeSet<u64>,
    /// Blocks in a row by each rule, before tools and at Stop.
    pub tool_streaks: BTreeMap<RuleId, u32>,
    pub stop_streaks: BTreeMap<RuleId, u32>,
    pub waivers: Vec<Waiver>,
    /// Lines for the user from the MCP server, which has no screen. The next hook shows them.
    pub to_tell: Vec<String>,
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
    pub warned: BTreeSet<RuleId>,
    /// The latest block by each rule.
    pub blocked: Vec<Blocked>,
    /// The blocks of the turn before, to which this turn's message is the first answer.
    pub answered: Vec<Blocked>,
    /// The message is nothing but "that block was wrong".
    pub disputes_block: bool,
    /// The rules whose ban the message names.
    pub named: Vec<RuleId>,
    /// What the agent had just done when the user spoke.
    pub follows: Option<LastAction>,
    /// The rules that a "yes" would waive.
    pub asked_to_waive: Vec<RuleId>,
    /// Hashes of the guard's questions in this turn, and of those that the message said yes to.
    pub asked: Vec<u64>,
    pub approved: Vec<u64>,
    /// How long the transcript was at the last question.
    pub asked_at: u64,
    /// The user is shown checks that wait for acceptance in this turn, or was in the turn before.
    pub offers_checks: bool,
    pub answers_offer: bool,
    /// The rules that were stated, changed or withdrawn, and when: what "undo that" refers to.
    pub changed: Vec<RuleId>,
    pub changed_at: Option<chrono::DateTime<chrono::Utc>>,
    /// Those of them that the user stated, and so has not waived.
    pub stated: Vec<RuleId>,
    /// Those that are new, which the agent may still mend or withdraw unasked; and the hook's among these.
    pub created: Vec<RuleId>,
    pub created_by_hook: Vec<RuleId>,
    /// The agent was nudged, and has not used one of our tools since.
    pub is_nudged: bool,
    /// An outright request to remember something, until the agent has kept it.
    pub to_remember: Option<String>,
    pub to_note: Option<String>,
    /// The notes that were saved in this turn, and in the one before.
    pub noted: Vec<i64>,
    pub noted_before: Vec<i64>,
    /// The one of those that a hook cut out of the reply, if the agent has not been asked for its own.
    pub excerpt: Option<i64>,
    /// A command has failed, and the agent has since been asked for a note.
    pub has_failed: bool,
    pub is_asked_for_note: bool,
    /// Rule files that the agent wrote by hand.
    pub hand_written: BTreeSet<String>,
    /// It has been handed to the judge.
    pub judged: bool,
}

/// A call or a reply that a rule stopped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Blocked {
    pub rule: RuleId,
    pub violation: String,
    /// What a waiver of just this goes by.
    #[serde(default)]
    pub mark: String,
    pub example: Option<Example>,
}

impl Blocked {
    /// Lets just this through, for the turn.
    pub fn waiver(&self) -> Waiver {
        Waiver { rule: self.rule.clone(), violation: Some(self.mark.clone()), ..Waiver::default() }
    }
}

/// A rule that gives way.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Waiver {
    pub rule: RuleId,
    /// Commands or paths. With none, and no `violation`, the whole rule gives way.
    pub only: Vec<String>,
    /// Only where it is broken in the way that has this mark.
    pub violation: Option<String>,
    pub outlasts_turn: bool,
}

impl Waiver {
    /// "for this turn, only for `pip install`"
    pub fn extent(&self) -> String {
        let time = if self.outlasts_turn { "for the rest of this session" } else { "for this turn" };
        let only: Vec<String> = self.only.iter().map(|it| format!("`{it}`")).collect();
        match &self.violation {
            Some(_) => format!("{time}, only for what it blocked"),
            None if only.is_empty() => time.to_owned(),
            None => format!("{time}, only for {}", text::clip(&only.join(", "), 200)),
        }
    }
}

impl Turn {
    pub fn note_change(&mut self, rule: &RuleId, is_new: bool, now: chrono::DateTime<chrono::Utc>) {
        self.changed.retain(|earlier| earlier != rule);
        self.changed.push(rule.clone());
        self.changed_at.get_or_insert(now);
        self.created.extend(is_new.then(|| rule.clone()));
    }
}

pub fn file_of(store: &Store, session: &str, ending: &str) -> PathBuf {
    let is_safe = session.len() <= 64 && session.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
    let name = if is_safe { session.to_owned() } else { format!("{:016x}", text::hash(&session)) };
    store.cache().join("sessions").join(format!("{name}.{ending}"))
}

impl Session {
    pub fn read(store: &Store, id: &str) -> Self {
        Self::parse(&files::read_despite_lock(&file_of(store, id, "json"), PATIENCE).unwrap_or_default())
    }

    fn parse(bytes: &[u8]) -> Self {
        // The file is written in place, and cut to size a moment later. Until then a spare copy may follow.
        let first_value = |line| serde_json::Deserializer::from_slice(line).into_iter().next()?.ok();
        bytes.rsplit(|byte| *byte == b'\n').find_map(first_value).unwrap_or_default()
    }

    /// Changes the state under a lock. `change` runs even if the state cannot be kept; the error says so.
    pub fn update<T>(store: &Store, id: &str, change: impl FnOnce(&mut Self) -> T) -> (T, Result<()>) {
        let path = file_of(store, id, "json");
        let mut file = match files::open_locked(&path, PATIENCE) {
            Ok(file) => file,
            Err(error) => return (change(&mut Self::read(store, id)), Err(error)),
        };
        let mut bytes = Vec::new();
        let before = file.read_to_end(&mut bytes).map(|_| Self::parse(&bytes)).unwrap_or_default();
        let mut after = before.clone();
        let result = change(&mut after);
        // In place: a rename would cost the lock, and on ext4 a flush.
        let mut write = || -> Result<()> {
            let state = serde_json::to_vec(&after)?;
            overwrite(&mut file, bytes.len(), &state)?;
            Ok(file.set_len(state.len() as u64)?)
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

    /// The user has stated a rule, which ends any waiver of it.
    pub fn note_stated(&mut self, rule: &RuleId, is_new: bool, now: chrono::DateTime<chrono::Utc>) {
        self.waivers.retain(|waiver| waiver.rule != *rule);
        self.this_turn.stated.push(rule.clone());
        self.this_turn.note_change(rule, is_new, now);
    }

    /// Begins the next turn, and returns the one that has ended.
    pub fn next_turn(&mut self) -> Turn {
        let ended = std::mem::take(&mut self.this_turn);
        self.turn += 1;
        self.waivers.retain(|waiver| waiver.outlasts_turn);
        (self.this_turn.answered, self.this_turn.answers_offer) = (ended.blocked.clone(), ended.offers_checks);
        self.this_turn.noted_before.clone_from(&ended.noted);
        ended
    }

    /// True the first time that it is asked about this thing.
    pub fn is_news(&mut self, thing: &str) -> bool {
        self.once.insert(text::hash(&thing))
    }

    /// Whether [`Self::is_news`] has been asked about it.
    pub fn knows(&self, thing: &str) -> bool {
        self.once.contains(&text::hash(&thing))
    }
}

/// Leaves the old state or the new one readable, wherever it is cut short.
fn overwrite(file: &mut (impl Write + Seek), old_length: usize, state: &[u8]) -> std::io::Result<()> {
    if state.len() > PAGE_BYTES {
        file.seek(SeekFrom::Start(old_length.max(state.len()) as u64))?;
        file.write_all(&[b"\n", state].concat())?;
    }
    file.rewind()?;
    file.write_all(state)
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;

    /// Takes so many bytes, and no more.
    struct Failing(Cursor<Vec<u8>>, usize);

    impl Write for Failing {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            let length = bytes.len().min(self.1);
            self.1 -= length;
            self.0.write(&bytes[..length])
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }

    impl Seek for Failing {
        fn seek(&mut self, to: SeekFrom) -> std::io::Result<u64> {
            self.0.seek(to)
        }
    }

    #[test]
    fn a_large_state_is_whole_or_absent_wherever_its_write_ends() {
        let mut random = fastrand::Rng::with_seed(4);
        let (mut bytes, mut outcomes) = (Vec::new(), [0, 0]);
        for turn in 1..200 {
            let once = (0..random.usize(250..500)).map(|_| random.u64(..)).collect();
            let (old, new) = (Session::parse(&bytes), Session { turn, once, ..Session::default() });
            let state = serde_json::to_vec(&new).unwrap();
            let mut file = Failing(Cursor::new(bytes.clone()), random.usize(..state.len() * 3));
            let is_complete = overwrite(&mut file, bytes.len(), &state).is_ok();
            bytes = file.0.into_inner();
            if is_complete {
                bytes.truncate(state.len());
            }
            let found = Session::parse(&bytes);
            assert!(found == new || (found == old && !is_complete), "turn {turn}");
            outcomes[usize::from(found == new)] += 1;
        }
        assert!(outcomes.iter().all(|count| *count > 20), "{outcomes:?}");
    }
}
