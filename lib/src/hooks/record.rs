//! `record-session`: keeps what a turn leaves behind.

use anyhow::Result;

use super::Call;
use crate::host::EventKind;
use crate::memory::database;
use crate::redact::redact;
use crate::text::{clip, one_line};

pub fn handle(call: &mut Call) -> Result<()> {
    if !matches!(call.event.kind, EventKind::Stop { .. }) || call.event.subagent.is_some() {
        return Ok(());
    }
    let kept = keep_turn(call);
    call.tolerate(database::heal(&call.book.store, kept));
    Ok(())
}

fn keep_turn(call: &mut Call) -> Result<()> {
    let Some(reply) = call.event.reply().filter(|reply| reply.len() > 40) else { return Ok(()) };
    let (book, summary) = (&call.book, clip(&one_line(&redact(&reply)), 200));
    database::open(&book.store)?.execute(
        "INSERT INTO sessions (id, project, host, started, updated, summary) VALUES (?1, ?2, ?3, ?4, ?4, ?5)
         ON CONFLICT DO UPDATE SET updated = ?4, summary = ?5",
        (&call.event.session, &book.project.key, call.event.host.name(), book.now.timestamp(), summary),
    )?;
    Ok(())
}
