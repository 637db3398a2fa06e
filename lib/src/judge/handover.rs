//! What a turn looks like to the judge, and how it gets there without staying on disk.

use std::fs;
use std::io::{Seek, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::action::LastAction;
use crate::action::world::Scene;
use crate::base::host::Host;
use crate::base::redact::redact;
use crate::base::{files, sibling, text};
use crate::rules::check::history::Deed;
use crate::store::Store;
use crate::store::trail::Mark;

const MESSAGE_CHARACTERS: usize = 2000;
const REPLY_CHARACTERS: usize = 4000;
const CALL_CHARACTERS: usize = 200;
const MAX_CALLS: usize = 40;
/// A message that has waited this long belongs to a turn that was interrupted.
const LONGEST_TURN: Duration = Duration::from_hours(6);

#[derive(Debug, Serialize, Deserialize)]
pub struct Job {
    pub host: Host,
    pub session: String,
    pub turn: u32,
    pub cwd: PathBuf,
    pub session_start: Option<PathBuf>,
    /// The message had a cue, and the agent did nothing about it.
    #[serde(default)]
    pub is_unread: bool,
    pub exhibit: Exhibit,
}

/// All of a turn that is sent. It is redacted.
#[derive(Debug, Serialize, Deserialize)]
pub struct Exhibit {
    pub user_message: String,
    pub tool_calls: Vec<String>,
    pub reply: String,
}

impl Exhibit {
    /// `user_message` is as [`waiting_message`] returns it.
    pub fn new(user_message: String, marks: &[Mark], reply: &str, scene: &Scene) -> Self {
        let describe = |deed: &Deed| match deed {
            Deed::Ran(run) | Deed::Unproven(run) => Some(("ran", run.text())),
            Deed::Edited(path) => Some(("changed", scene.show(path))),
            Deed::Turn | Deed::Failed(_) | Deed::Read(_) => None,
        };
        let done = |mark: &Mark| if let Mark::Did(deed) = mark { describe(deed) } else { None };
        let succeeded: Vec<String> = marks.iter().filter_map(done).map(|(_, what)| what).collect();
        // More of a command may be known once it has run.
        let is_same = |tried: &str, ran: &str| {
            tried.split(' ').zip(ran.split(' ')).all(|(one, other)| one == other || one.contains('…'))
        };
        let call = |mark: &Mark| match mark {
            Mark::Tried(LastAction::Ran(line))
                if !line.split(" && ").all(|it| succeeded.iter().any(|ran| is_same(it, ran))) =>
            {
                Some(("tried (it failed or was refused)", line.clone()))
            }
            other => done(other),
        };
        let mut calls: Vec<(&str, String)> = marks.iter().filter_map(call).collect();
        calls.dedup();
        let left_out = calls.len().saturating_sub(MAX_CALLS);
        let shown = calls[left_out..].iter().map(|(verb, what)| format!("{verb}: {}", excerpt(what, CALL_CHARACTERS)));
        let gap = (left_out > 0).then(|| format!("… {left_out} earlier calls"));
        Self {
            user_message,
            tool_calls: gap.into_iter().chain(shown).collect(),
            reply: excerpt(reply, REPLY_CHARACTERS),
        }
    }
}

/// The opening and the end. Redacted first, as a secret that is cut in two is no longer recognised.
fn excerpt(text: &str, limit: usize) -> String {
    let text = redact(text);
    let (length, end) = (text.chars().count(), limit / 4);
    if length <= limit {
        return text;
    }
    text::clip(&text, limit - end).chars().chain(text.chars().skip(length - end)).collect()
}

impl Job {
    /// The job goes in a file that has no name: unlike a pipe it never fills up, and it is gone when the job ends.
    pub fn start(&self, store: &Store) -> Result<()> {
        sibling::start_with_input(&["judge"], store.root(), nameless_file(store, &serde_json::to_vec(self)?)?)
    }
}

pub(super) fn nameless_file(store: &Store, content: &[u8]) -> Result<fs::File> {
    let folder = store.cache();
    files::private_dir(&folder)?;
    let write = || {
        let mut file = tempfile::tempfile_in(&folder)?;
        file.write_all(content)?;
        file.rewind().map(|()| file)
    };
    write().with_context(|| format!("cannot write in {}", folder.display()))
}

fn message_path(store: &Store, session: &str) -> PathBuf {
    store.judge_messages().join(format!("{:016x}", text::hash(&session)))
}

/// No host repeats the user's message at Stop, so it has to wait for that.
pub fn keep_message(store: &Store, session: &str, message: &str) -> Result<()> {
    files::replace_derived(&message_path(store, session), excerpt(message, MESSAGE_CHARACTERS).as_bytes())
}

pub fn waiting_message(store: &Store, session: &str) -> String {
    fs::read_to_string(message_path(store, session)).unwrap_or_default()
}

/// Deletes this session's message, and those whose turn never ended.
pub fn drop_message(store: &Store, session: &str) {
    let own = message_path(store, session);
    for entry in fs::read_dir(store.judge_messages()).into_iter().flatten().flatten() {
        let age = entry.metadata().and_then(|it| it.modified()).ok().and_then(|time| time.elapsed().ok());
        if entry.path() == own || age.is_some_and(|age| age > LONGEST_TURN) {
            let _ = fs::remove_file(entry.path());
        }
    }
}
