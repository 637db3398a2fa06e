//! "Undo that", said just after a message that changed the rules.

use anyhow::Result;

use super::Call;
use crate::check::history::Deed;
use crate::notice::{self, Reading, Referent, SignalKind};
use crate::store::session::Turn;

/// Takes back what the message before did to the rules, if this one asks for that. `ended` is that message's turn.
pub fn take_back(call: &mut Call, reading: &mut Reading, ended: &Turn) -> Result<()> {
    let names_no_rule =
        |signal: &notice::Signal| signal.kind == SignalKind::Retraction && notice::referent(signal) == Referent::Latest;
    let means_a_rule = reading.pushback.disowns || reading.signals.iter().any(names_no_rule);
    let Some(since) = ended.changed_at.filter(|_| reading.undoes || means_a_rule) else { return Ok(()) };
    if !means_a_rule && agent_has_worked(call) {
        reading.asks_to_change_rules = true;
        call.outcome.context.push(format!(
            "If the user means what was just recorded ({}) and not your work, run `tellonce undo`.",
            ended.changed.join(", ")
        ));
        return Ok(());
    }
    // The agent may have added a fingerprint since, but what another session has changed is not this user's "that".
    let is_ours = |summary: &str, time| time >= since && ended.changed.iter().any(|id| summary.contains(id));
    let mut undone = None;
    while let Some(summary) = call.book.undo_if(is_ours)? {
        undone = Some(summary);
    }
    let Some(summary) = undone else { return Ok(()) };
    reading.signals.retain(|signal| !names_no_rule(signal));
    call.outcome.notices.push(format!("tellonce: undid {summary}."));
    call.outcome.context.push(format!("At the user's word, tellonce undid {summary}. Nothing is left to undo there."));
    Ok(())
}

/// Whether the agent ran or edited anything in the turn that has ended, which "that" could stand for.
fn agent_has_worked(call: &Call) -> bool {
    call.trail().past().deeds.rsplit(|deed| *deed == Deed::Turn).nth(1).is_none_or(|deeds| !deeds.is_empty())
}
