//! `shadow-judge`: hands the turn to a detached `tellonce judge`, and does not wait. Also the judge's part in a prompt.

use anyhow::Result;

use crate::hosts::EventKind;
use crate::judge::handover::{self, Exhibit};
use crate::judge::{Job, inbox};
use crate::runner::Call;

pub fn handle(call: &mut Call) -> Result<()> {
    if !matches!(call.event.kind, EventKind::Stop { .. }) || call.event.subagent.is_some() {
        return Ok(());
    }
    // Read before the turn is claimed, as a second delivery of this event deletes it right after.
    let message = handover::waiting_message(&call.cx.store, &call.event.session);
    let is_due = call.cx.settings.judges()
        && !call.event.host.spec().is_editor
        && call.update_session(|session| !std::mem::replace(&mut session.this_turn.judged, true));
    handover::drop_message(&call.cx.store, &call.event.session);
    if !is_due {
        return Ok(());
    }
    let (reply, scene) = (call.event.reply().unwrap_or_default(), call.cx.scene(&call.cwd));
    let job = Job {
        host: call.event.host,
        session: call.event.session.clone(),
        turn: call.session.turn,
        cwd: call.cwd.clone(),
        session_start: call.session.start.clone(),
        is_unread: call.session.this_turn.is_nudged,
        exhibit: Exhibit::new(message, &call.trail().this_turn(), &reply, &scene),
    };
    job.start(&call.cx.store)
}

/// Passes on what the judge has found since the last turn, and keeps this turn's message for it.
pub fn begin_turn(call: &mut Call, prompt: &str) {
    let session = &call.event.session;
    let delivered = inbox::deliver(&call.cx, session, call.session.turn == 1, &mut call.outcome);
    call.tolerate(delivered);
    if call.cx.settings.judges() {
        call.tolerate(handover::keep_message(&call.cx.store, session, prompt));
    }
}
