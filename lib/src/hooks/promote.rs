//! `pending-promote`: queues the signals that never became rules, consolidates new rules, and starts the daily upkeep.

use anyhow::Result;

use crate::base::redact::redact;
use crate::hosts::EventKind;
use crate::rulebook::{consolidation, queue};
use crate::runner::Call;
use crate::store::pending::{Question, Queue};
use crate::store::records::Observation;
use crate::upkeep;

pub fn handle(call: &mut Call) -> Result<()> {
    if !matches!(call.event.kind, EventKind::Stop { .. }) || call.event.subagent.is_some() {
        return Ok(());
    }
    super::catch_up::save_abandoned(call);
    super::prompt::hear_dialogs(call, crate::proof::MID_TURN_LINES);
    let queued = super::nudge::queue_left_request(call);
    call.tolerate(queued);
    call.tolerate(upkeep::start_if_due(&call.cx.store, call.cx.now));
    let consolidated = call.tolerate(consolidation::consolidate_if_due(&call.cx)).flatten();
    call.outcome.notices.extend(consolidated);
    let unresolved = unresolved(call);
    if unresolved.is_empty() {
        return Ok(());
    }
    let queue = Queue::of(&call.cx.project);
    let mut transaction = call.cx.begin()?;
    let queued: Vec<Question> = queue.all().into_iter().map(|entry| entry.question).collect();
    for observation in unresolved.iter().filter(|it| !queued.contains(&question(it))) {
        let words = redact(observation.detection.content.as_deref().unwrap_or_default());
        queue.add(&mut transaction, question(observation), &words, call.cx.now)?;
    }
    transaction.commit_for_good(call.cx.now)
}

fn question(observation: &Observation) -> Question {
    Question::Unsaved { observation: format!("{} {}", observation.entry_id, observation.stamp.timestamp.timestamp()) }
}

/// The recent signals that are in no rule, and that the user has not dismissed.
pub fn unresolved(call: &Call) -> Vec<Observation> {
    let mut pending: Vec<Observation> = call.cx.project.observations().recent(64 << 10, "\"pending\"");
    pending.retain(|it| it.is_pending() && it.detection.signal_type.as_deref() != Some("retraction"));
    if !pending.is_empty() {
        let closed: Vec<Question> = Queue::of(&call.cx.project)
            .all()
            .into_iter()
            .filter(|entry| entry.closed)
            .map(|entry| entry.question)
            .collect();
        pending.retain(|it| {
            !closed.contains(&question(it))
                && it.detection.content.as_ref().is_some_and(|words| !queue::covers(&call.cx, words))
        });
    }
    pending
}
