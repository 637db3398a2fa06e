//! `pending-promote`: queues the signals that never became rules, consolidates new rules, and starts the daily upkeep.

use anyhow::Result;

use crate::base::redact::redact;
use crate::hosts::EventKind;
use crate::proof::MID_TURN_LINES;
use crate::rulebook::{consolidation, queue};
use crate::runner::{Call, reader};
use crate::store::backlog::Backlog;
use crate::store::pending::{Question, Queue};
use crate::store::records::Observation;
use crate::upkeep;

pub fn handle(call: &mut Call) -> Result<()> {
    if !matches!(call.event.kind, EventKind::Stop { .. }) || call.event.subagent.is_some() {
        return Ok(());
    }
    call.tolerate(upkeep::start_if_due(&call.cx.store, call.cx.now));
    let has_work = !Backlog::of_signals(&call.cx.project).abandoned().is_empty()
        || super::prompt::has_dialogs(call, MID_TURN_LINES)
        || call.session.this_turn.to_remember.is_some()
        || consolidation::may_be_due(&call.cx)
        || !left_pending(call).is_empty();
    if has_work {
        reader::delegate(call, reader::Question::Promote);
    }
    Ok(())
}

pub fn promote(call: &mut Call) -> Result<()> {
    super::catch_up::save_abandoned(call);
    super::prompt::hear_dialogs(call, MID_TURN_LINES);
    let queued = super::nudge::queue_left_request(call);
    call.tolerate(queued);
    let consolidated = call.tolerate(consolidation::consolidate_if_due(&call.cx)).flatten();
    call.outcome.notices.extend(consolidated);
    let unsaved = unsaved(call);
    if unsaved.is_empty() {
        return Ok(());
    }
    let queue = Queue::of(&call.cx.project);
    let mut transaction = call.cx.begin()?;
    let queued: Vec<Question> = queue.all().into_iter().map(|entry| entry.question).collect();
    for observation in unsaved.iter().filter(|it| !queued.contains(&question(it))) {
        let words = redact(observation.detection.content.as_deref().unwrap_or_default());
        queue.add(&mut transaction, question(observation), &words, call.cx.now)?;
    }
    transaction.commit_for_good(call.cx.now)
}

fn question(observation: &Observation) -> Question {
    Question::Unsaved { observation: format!("{} {}", observation.entry_id, observation.stamp.timestamp.timestamp()) }
}

/// The recent signals that were logged as not yet saved, and that the user has not dismissed.
pub fn left_pending(call: &Call) -> Vec<Observation> {
    let mut pending: Vec<Observation> = call.cx.project.observations().recent(64 << 10, "\"pending\"");
    pending.retain(|it| it.is_pending() && it.detection.signal_type.as_deref() != Some("retraction"));
    if !pending.is_empty() {
        let entries = Queue::of(&call.cx.project).all();
        pending.retain(|it| !entries.iter().any(|entry| entry.closed && entry.question == question(it)));
    }
    pending
}

/// Those of them that are in no rule.
pub fn unsaved(call: &Call) -> Vec<Observation> {
    let mut pending = left_pending(call);
    pending.retain(|it| it.detection.content.as_ref().is_some_and(|words| !queue::covers(&call.cx, words)));
    pending
}
