//! What a session start and a prompt begin with.

use super::catch_up;
use crate::rulebook::{open, rewording};
use crate::runner::Call;
use crate::store::settings;
use crate::upkeep;

/// Brings the store up to date, and tells the user once a session what is wrong with it.
pub fn refresh(call: &mut Call) {
    call.tolerate(call.cx.store.establish().and_then(|()| upkeep::upgrade::clean(&call.cx.store, call.cx.now)));
    let settled = open::settle(&mut call.cx);
    call.tolerate(settled);
    call.outcome.notices.extend(call.cx.project.take_news().map(|news| format!("tellonce: {news}")));
    // If git cannot tell it, the user hears so now, and not only the log at a tool call.
    call.cx.scene(&call.cwd).world.branch(&call.cwd);
    call.tolerate(call.cx.rules.revalidate());
    call.tolerate(settings::remember_mode(&call.cx.env));
    catch_up::save_abandoned(call);
    let reworded = call.tolerate(rewording::follow_rewordings(&call.cx)).unwrap_or_default();
    call.outcome.notices.extend(reworded.iter().map(|line| format!("tellonce: {line}")));
    let mut problems = call.tolerate(call.cx.problems()).unwrap_or_default();
    if !problems.is_empty() {
        call.update_session(|session| problems.retain(|problem| session.is_news(problem)));
    }
    call.failures.borrow_mut().extend(problems);
}
