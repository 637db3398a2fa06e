//! What a hook is told and what it answers, the same for every host.

use std::path::PathBuf;

use serde_json::Value;

use super::job::{Job, MAX_READ_BYTES};
use super::{Compaction, Host, Stranger};
use crate::action::{Ending, ToolCall, ToolUse};
use crate::base::environment::Environment;
use crate::base::platform::real_path;
use crate::base::{files, tail};

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub host: Host,
    pub kind: EventKind,
    /// The call as the host states it, in an event about one.
    pub tool_use: Option<ToolUse>,
    /// The user's session, also inside a subagent.
    pub session: String,
    pub subagent: Option<String>,
    pub cwd: Option<PathBuf>,
    /// The same when a host delivers one event twice. `None` when there is no telling.
    pub identity: Option<u64>,
    pub transcript: Option<PathBuf>,
    // The rest is for the adapters, to answer in the host's terms and to find things in its transcript.
    pub(super) name: String,
    /// No other host could have sent it.
    pub(super) is_certain: bool,
    pub(super) call_id: Option<String>,
    pub(super) timestamp: Option<String>,
    /// The host's name for a command that goes on.
    pub(super) job_id: Option<String>,
    /// Where a command's output is, when the payload has at most a part of it.
    pub(super) output_file: Option<PathBuf>,
}

/// How far a tool call has got.
pub enum Progress {
    Ended(Ending),
    Running(Job),
}

#[derive(Clone, Debug, PartialEq)]
pub enum EventKind {
    SessionStart(Start),
    SubagentStart,
    BeforeCompaction,
    Prompt(String),
    BeforeTool(Tool),
    AfterTool {
        tool: Tool,
        succeeded: Option<bool>,
        output: String,
    },
    /// The agent changed the to-do list that the host keeps for it.
    Planned(super::TodoChange),
    /// `sent_back`: a hook has already refused to let this turn end.
    Stop {
        sent_back: bool,
        reply: Option<String>,
    },
    SessionEnd,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    Fresh,
    Resumed,
    /// The model has lost its context, by compaction or because the user cleared it.
    Emptied,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Tool {
    Call(ToolCall),
    /// A tool of an MCP server that has our name.
    Ours {
        name: String,
        input: Value,
        /// Its name is the one that the host gives to the server in our plugin, and to no other.
        is_in_our_plugin: bool,
    },
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ruling {
    /// Skips the user's own permission check, so it is only for our own tools.
    Allow,
    Deny(String),
    Ask(String),
    SendBack(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    pub ruling: Option<Ruling>,
    /// For the model.
    pub context: Vec<String>,
    /// For the user.
    pub notices: Vec<String>,
}

impl Event {
    /// The agent's final reply. On Copilot this waits a moment for the transcript.
    pub fn reply(&self) -> Option<String> {
        let EventKind::Stop { reply, .. } = &self.kind else { return None };
        self.host.adapter().final_reply(self, reply.as_deref())
    }

    /// A host that copies another's format gives itself away by where it keeps its transcript.
    pub fn stranger(&self, env: &Environment) -> Option<Stranger> {
        let transcript = self.transcript.as_ref().filter(|_| !self.is_certain)?;
        let (home, own) = (env.user_home().ok()?, self.host.folder(env).ok()?);
        let top = transcript.strip_prefix(&home).ok()?.iter().next()?.to_string_lossy();
        let is_foreign = top.starts_with('.') && !top.contains(self.host.name()) && !own.starts_with(home.join(&*top));
        let is_own = || real_path(&own).is_ok_and(|own| transcript.starts_with(own));
        (is_foreign && !is_own()).then(|| Stranger(format!("in ~/{top}")))
    }

    /// Whether the transcript records a compaction after so many bytes, and how long it is. `None` if it need not be read.
    pub fn compaction_since(&self, bytes: u64) -> Option<(bool, u64)> {
        let Compaction::Recorded(mark) = self.host.spec().compaction else { return None };
        let path = self.transcript.as_ref()?;
        let length = path.metadata().ok()?.len();
        let mut added = tail::lines(path, (length.saturating_sub(bytes) + 1).min(MAX_READ_BYTES));
        Some((bytes > 0 && added.any(|line| line.contains(mark)), length))
    }

    /// Whether the call is certain to reach our own server, on a host where an `allow` saves a dialog.
    pub fn may_be_allowed(&self) -> bool {
        matches!(self.kind, EventKind::BeforeTool(Tool::Ours { is_in_our_plugin: true, .. }))
            && !self.host.adapter().may_be_shadowed(self)
    }

    /// Of the call that it reports. Where the host has no way to say, it has succeeded.
    pub fn progress(&self, transcript: Option<PathBuf>) -> Option<Progress> {
        let EventKind::AfterTool { succeeded, output, .. } = &self.kind else { return None };
        if let Some(id) = &self.job_id {
            return Some(Progress::Running(self.job(id, transcript)));
        }
        let job = self.unreported_job().filter(|_| succeeded.is_none()).map(|job| Job { from: 0, ..job });
        if let Some(job) = job {
            return Some(job.ending().map_or(Progress::Running(job), Progress::Ended));
        }
        let saved = self.output_file.as_ref().map(|path| files::read_tail(path, MAX_READ_BYTES));
        let output = saved.unwrap_or_else(|| output.clone());
        Some(Progress::Ended(Ending { succeeded: *succeeded != Some(false), output }))
    }

    /// The call, on a host whose transcript alone is sure to tell how it ends.
    pub fn unreported_job(&self) -> Option<Job> {
        let id = self.call_id.as_ref().filter(|_| !self.host.adapter().reports_every_command())?;
        Some(self.job(id, Some(self.transcript.clone().filter(|path| path.is_file())?)))
    }

    fn job(&self, id: &str, transcript: Option<PathBuf>) -> Job {
        let from = transcript.as_ref().and_then(|path| path.metadata().ok()).map_or(0, |it| it.len());
        Job { host: self.host, id: id.to_owned(), output_file: self.output_file.clone(), transcript, from }
    }
}
