//! Gets context and notices across where a host takes them only at some events, or not at all.

use super::Call;
use crate::hosts::{EventKind, TO_PASS_ON};

/// Several calls may be let through before one has ended.
const MAX_HELD: usize = 8;

pub fn arrange(call: &mut Call) {
    let adapter = call.event.host.adapter();
    if !adapter.shows_notices() {
        let notices = std::mem::take(&mut call.outcome.notices);
        call.outcome.context.extend(notices.iter().map(|notice| format!("{TO_PASS_ON}{notice}")));
    }
    let is_heard = match call.event.kind {
        EventKind::BeforeTool(_) => adapter.takes_context_before_a_tool(),
        EventKind::Stop { .. } => adapter.shows_notices(),
        _ => true,
    };
    let is_next_chance = matches!(call.event.kind, EventKind::AfterTool { .. } | EventKind::Prompt(_));
    if !is_heard && !call.outcome.context.is_empty() {
        let held = std::mem::take(&mut call.outcome.context);
        call.update_session(|session| {
            session.held_context.extend(held);
            session.held_context.truncate(MAX_HELD);
        });
    } else if is_next_chance && !call.session.held_context.is_empty() {
        let held = call.update_session(|session| std::mem::take(&mut session.held_context));
        call.outcome.context.splice(..0, held);
    }
}
