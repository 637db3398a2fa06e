//! `check-observation-log`: mends what our hooks should have logged, and holds the agent to what it should have.

use anyhow::Result;
use chrono::TimeDelta;

use super::promote;
use crate::base::text;
use crate::hosts::{EventKind, Ruling};
use crate::runner::{Call, reader};
use crate::store::records::Observation;

pub fn handle(call: &mut Call) -> Result<()> {
    let EventKind::Stop { sent_back, .. } = call.event.kind else { return Ok(()) };
    if call.event.subagent.is_some() {
        return Ok(());
    }
    let (log, settings) = (call.cx.project.observations(), call.cx.settings.clone());
    let latest: Vec<Observation> = log.recent(8 << 10, "");
    let threshold = TimeDelta::try_seconds(settings.observation_log_age_threshold_sec as i64).unwrap_or(TimeDelta::MAX);
    let is_fresh = |it: &Observation| is_of_this_turn(call, it) || call.cx.now - it.stamp.timestamp <= threshold;
    if !latest.iter().any(is_fresh) && settings.observation_log_auto_fallback {
        call.tolerate(log.append(&Observation { auto_generated: true, ..Observation::empty(call.stamp()) }));
    }
    if sent_back || !settings.mode.blocks() {
        return Ok(());
    }
    if let Some(reason) = unconfirmed(call, &latest).or_else(|| left_request(call)).or_else(|| left_waiting(call)) {
        let line = call.compliance("Stop");
        let details = [("blocked".to_owned(), true.into())].into_iter().collect();
        call.tolerate(call.cx.project.compliance().append(&crate::store::records::Compliance { details, ..line }));
        call.update_session(|session| session.sent_back_with = Some(text::hash(&reason.trim())));
        call.outcome.ruling = Some(Ruling::SendBack(reason));
    }
    Ok(())
}

fn is_of_this_turn(call: &Call, observation: &Observation) -> bool {
    observation.stamp.session_id == call.event.session && observation.stamp.turn == call.session.turn
}

/// A signal that the agent logged by hand since the user last spoke, and that the user was not told of.
fn unconfirmed(call: &mut Call, latest: &[Observation]) -> Option<String> {
    let by_agent =
        |it: &&Observation| it.detection.detected && !it.action.as_ref().is_some_and(|action| action.by_hook);
    let is_told = |it: &Observation| {
        it.action
            .as_ref()
            .and_then(|action| action.confirmation_text.as_ref())
            .is_some_and(|text| !text.trim().is_empty())
    };
    // A line written by hand has no turn, so its place after our own last line tells.
    let last = latest
        .iter()
        .rfind(|it| it.stamp.session_id == call.event.session)
        .filter(by_agent)
        .filter(|it| !is_told(it))?;
    let key = format!("unconfirmed {} {}", last.entry_id, last.stamp.timestamp);
    call.update_session(|session| session.is_news(&key)).then(|| {
        "tellonce: you logged a signal with an empty `confirmation_text`, so the user has not been told. Record it with \
         `save_rule` or `tellonce rule add`, and tell the user the line that comes back."
            .to_owned()
    })
}

fn left_request(call: &mut Call) -> Option<String> {
    let (words, key) = (super::nudge::left_request(call)?, format!("request of turn {}", call.session.turn));
    call.update_session(|session| session.is_news(&key)).then(|| {
        format!(
            "tellonce: the user asked you to keep this, and you have not: \"{}\". Call `save_rule` if it is how to \
            work, or `save_note` if it is a fact. If it was only for this task, just finish.",
            text::clip(&words, 200)
        )
    })
}

fn left_waiting(call: &mut Call) -> Option<String> {
    let settings = &call.cx.settings;
    let patience = TimeDelta::try_minutes(settings.pending_gate_minutes as i64)?;
    let may_wait = !settings.pending_gate_disabled && promote::left_pending(call).len() > settings.pending_gate_count;
    let mut waiting: Vec<Observation> = may_wait.then(|| reader::ask(call, reader::Question::Unsaved))??;
    waiting.retain(|it| it.stamp.session_id == call.event.session && call.cx.now - it.stamp.timestamp > patience);
    if waiting.len() <= settings.pending_gate_count || !call.update_session(|session| session.is_news("pending gate")) {
        return None;
    }
    let quoted = waiting
        .iter()
        .filter_map(|it| it.detection.content.as_ref())
        .take(8)
        .map(|words| format!("\"{}\"", text::one_line(words)));
    Some(format!(
        "tellonce: {} things that the user said are still not recorded: {}. Record each with `save_rule` or \
         `tellonce rule add`, or tell the user why not. This is asked once a session.",
        waiting.len(),
        quoted.collect::<Vec<_>>().join(", ")
    ))
}
