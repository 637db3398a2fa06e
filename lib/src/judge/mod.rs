//! The only part that asks a model: it reads the messages that the agent left, scores the rules that have no check, and
//! writes checks for those that can have one.
//!
//! A hook only hands a [`Job`] to a detached `tellonce judge` and, a turn later, empties the [`inbox`].
//! `docs/privacy-and-limits.md` says what is sent.

pub mod ask;
mod compiling;
pub mod handover;
pub mod inbox;
pub mod ledger;
pub mod reading;
mod scoring;
mod state;
mod verdicts;

use anyhow::Result;
use chrono::{DateTime, Utc};
pub use handover::Job;

use crate::base::environment::Environment;
use crate::base::host::Host;
use crate::base::redact::redact;
use crate::base::text::{clip, count, one_line};
use crate::context::Context;
use crate::rulebook::open;
use crate::store::Store;
use crate::store::records::{Compliance, Failure};
use crate::store::settings::Settings;

/// Our name in the error log.
const SOURCE: &str = "shadow-judge";
/// And in the compliance log.
pub const CHECK_SOURCE: &str = "shadow_judge";

/// Does a job. Nobody watches, so a failure is also written where the dashboard shows it.
pub fn work(env: &Environment, job: &Job) -> Result<()> {
    let store = Store::open(env)?;
    let cx = open::at(env, store, &job.cwd, job.session_start.as_deref());
    if !cx.settings.judges() || cx.settings.child_session {
        return Ok(());
    }
    // A CLI that has just failed is not asked for more.
    reading::run(&cx, job).and_then(|()| scoring::run(&cx, job)).and_then(|()| compiling::run(&cx, job)).inspect_err(
        |error| {
            let message = safe_line(&format!("{error:#}"), 400);
            let _ = cx.store.errors().append(&Failure { timestamp: env.now(), source: SOURCE.to_owned(), message });
        },
    )
}

/// What is sent where, for whoever switches the judge on.
pub fn disclosure(settings: &Settings) -> String {
    format!(
        "After each turn, the judge sends your last message, the turn's commands and file paths, the reply and your\n\
         rules, with secrets redacted, to the model behind the agent that you are using. It does so through that agent's\n\
         own CLI ({}), on your account, at most {} a day. `pt-mode shadow off` ends that.",
        Host::command_lines(),
        count(settings.judging.daily_call_cap as usize, "time")
    )
}

/// `details` is a JSON object.
fn log(cx: &Context, job: &Job, details: serde_json::Value) -> Result<()> {
    cx.project.compliance().append(&Compliance {
        stamp: cx.stamp(Some(job.host), &job.session, job.turn),
        event: "Stop".to_owned(),
        check_source: CHECK_SOURCE.to_owned(),
        findings: Vec::new(),
        details: details.as_object().cloned().unwrap_or_default(),
    })
}

/// A model's or a CLI's words as one line that can open no tag and drive no terminal.
fn safe_line(text: &str, limit: usize) -> String {
    clip(&one_line(&redact(text)), limit).replace('<', "‹").replace('>', "›")
}

/// Either way round, as the clock may have been set back.
fn is_within(hours: f64, then: DateTime<Utc>, now: DateTime<Utc>) -> bool {
    (now - then).abs().as_seconds_f64() < hours * 3600.0
}
