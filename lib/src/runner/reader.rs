//! The rare work of a small hook that takes a sentence reader. A `tellonce` child process does it, so that the binaries
//! which run at every tool call and every Stop need not hold one.

use anyhow::{Context as _, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Call;
use crate::base::environment::Environment;
use crate::base::host::Host;
use crate::base::{sibling, waiting};
use crate::hosts::{self, Outcome};
use crate::store::Store;
use crate::store::indexer::Indexer;
use crate::store::session::Session;

#[derive(Serialize, Deserialize)]
pub enum Question {
    /// The standing of a call to one of our tools.
    Tool { name: String, input: Value },
    /// What is doubtful about saving this, if anything.
    Save { text: String, has_fingerprint: bool },
    /// The same, about this answer to a pending question.
    Answer { id: String, answer: String },
    /// Whether a message is a plain yes.
    IsYes(String),
    /// Which of the rules that a yes would waive this reply names.
    NamedIn(String),
    /// The recent signals that are in no rule.
    Unsaved,
    /// Work, and no question: what was typed into a dialog within so many lines of the transcript.
    HearDialogs(usize),
    /// The same, for all that a turn may have left unsaved.
    Promote,
}

#[derive(Serialize, Deserialize)]
struct Request {
    host: Host,
    /// As the hook got it.
    payload: String,
    question: Question,
}

#[derive(Serialize, Deserialize)]
struct Reply {
    answer: Value,
    notices: Vec<String>,
    context: Vec<String>,
    failures: Vec<String>,
}

fn consult(call: &Call, question: Question) -> Option<Reply> {
    let request = Request { host: call.event.host, payload: call.payload.to_owned(), question };
    let reply = || anyhow::Ok(serde_json::from_slice(&sibling::ask("read", &serde_json::to_vec(&request)?)?)?);
    let mut reply: Reply = call.tolerate(reply().context("`tellonce` did not do its part, so that was left out"))?;
    call.failures.borrow_mut().append(&mut reply.failures);
    Some(reply)
}

/// `None` if there was no answer, which is recorded.
pub fn ask<T: DeserializeOwned>(call: &Call, question: Question) -> Option<T> {
    serde_json::from_value(consult(call, question)?.answer).ok()
}

/// As if the hook had done the work itself.
pub fn delegate(call: &mut Call, work: Question) {
    let Some(Reply { notices, context, .. }) = consult(call, work) else { return };
    call.outcome.notices.extend(notices);
    call.outcome.context.extend(context);
    call.session = Session::read(&call.cx.store, &call.event.session);
}

/// The child's side: from the bytes of a request to those of its reply.
pub fn serve(
    env: &Environment,
    request: &[u8],
    indexer: Indexer,
    answer: fn(&mut Call, Question) -> Value,
) -> Result<Vec<u8>> {
    waiting::hurry();
    let Request { host, payload, question } = serde_json::from_slice(request)?;
    let event = hosts::decode(&payload, Some(host))?;
    let mut call = Call::new("tellonce", &event, &payload, env, Store::open(env)?.impatient().indexing(Some(indexer)))?;
    let answer = answer(&mut call, question);
    let Outcome { notices, context, .. } = call.outcome;
    Ok(serde_json::to_vec(&Reply { answer, notices, context, failures: call.failures.into_inner() })?)
}
