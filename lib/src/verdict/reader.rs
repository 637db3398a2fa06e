//! The rare questions of a verdict that take a sentence reader. A child process answers them, so that the binary which
//! runs before every tool call need not hold one.

use std::path::PathBuf;

use anyhow::Context as _;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::host::Host;
use crate::base::sibling;
use crate::runner::Call;

#[derive(Serialize, Deserialize)]
pub enum Question {
    /// The [`Standing`] of a call to one of our tools.
    Tool { name: String, input: Value },
    /// What is doubtful about saving this, if anything.
    Save { text: String, has_fingerprint: bool },
    /// The same, about this answer to a pending question.
    Answer { id: String, answer: String },
    /// Whether a message is a plain yes.
    IsYes(String),
    /// Which of the rules that a yes would waive this reply names.
    NamedIn(String),
}

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub host: Host,
    pub session: String,
    pub transcript: Option<PathBuf>,
    pub cwd: PathBuf,
    pub question: Question,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Standing {
    /// It reads, adds, or waives on proof. So does a call that the server will refuse, since the agent needs the error.
    Granted,
    /// Completes "It would …".
    Doubtful(String),
    /// The host's own permissions decide.
    Unjudged,
}

/// `None` if there was no answer, which is recorded.
pub fn ask<T: DeserializeOwned>(call: &Call, question: Question) -> Option<T> {
    let (host, session) = (call.event.host, call.event.session.clone());
    let request = Request { host, session, transcript: call.transcript(), cwd: call.cwd.clone(), question };
    let answer = || anyhow::Ok(serde_json::from_slice(&sibling::ask("read", &serde_json::to_vec(&request)?)?)?);
    call.tolerate(answer().context("a call that takes `tellonce` to judge went through unchecked"))
}
