//! `session-start-inject`: gives the model the rules, whenever it starts with an empty context.

use anyhow::Result;

use super::{Call, remind};
use crate::host::{EventKind, Start};
use crate::store::trail::Mark;

pub fn handle(call: &mut Call) -> Result<()> {
    match call.event.kind {
        EventKind::BeforeCompaction if !call.event.host.adapter().restarts_after_compaction() => {
            call.update_session(|session| session.lost_context = true);
            Ok(())
        }
        EventKind::SubagentStart => remind::brief_subagent(call),
        EventKind::SessionStart(start) => {
            if !call.is_first_delivery() {
                return Ok(());
            }
            let cwd = call.cwd.clone();
            call.update_session(|session| session.start = session.start.take().or(Some(cwd)));
            if start == Start::Fresh {
                call.tolerate(call.trail().add(&[Mark::Began]));
            }
            call.refresh();
            super::team::announce(call);
            remind::open_context(call, start)
        }
        _ => Ok(()),
    }
}
