//! `session-start-inject`: gives the model the rules, whenever it starts with an empty context.

use anyhow::Result;

use super::{notes, remind};
use crate::base::{files, text};
use crate::hosts;
use crate::hosts::{EventKind, Start};
use crate::rulebook::recall::Budget;
use crate::rulebook::{learning, queue};
use crate::runner::Call;
use crate::store::pending::Question;
use crate::store::trail::Mark;

const MAX_PENDING_SHOWN: usize = 3;

pub fn handle(call: &mut Call) -> Result<()> {
    match call.event.kind {
        EventKind::BeforeCompaction if call.event.host.spec().compaction == hosts::Compaction::Announced => {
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
            super::refresh::refresh(call);
            if start == Start::Fresh {
                call.tolerate(call.trail().add(&[Mark::Began]));
            }
            notes::greet(call, start);
            super::graph::request_update(call);
            super::team::announce(call);
            if start == Start::Fresh && learning::is_reflection_due(&call.cx) {
                reflect(call);
            }
            if start == Start::Fresh {
                offer_checks(call);
            }
            let opened = remind::open_context(call, start, pending_questions);
            super::meaning::prepare_reminders(call, &mut Default::default());
            opened
        }
        _ => Ok(()),
    }
}

/// Only ever at a fresh start, so that what the agent was told does not change in mid-task.
fn reflect(call: &mut Call) {
    // Another session that started at the same moment may have done it.
    let reflection = call.tolerate(learning::reflect(&call.cx)).filter(|it| it.signals > 0 && !call.cx.settings.quiet);
    call.outcome.notices.extend(reflection.map(|it| format!("tellonce: {} (`tellonce show`).", it.summary())));
}

/// Once in a project, and only to the user.
fn offer_checks(call: &mut Call) {
    let marker = call.cx.project.folder.join("offered_checks");
    let is_due = !call.cx.settings.quiet && !marker.exists();
    let is_there = |place: &&str| is_due && call.cx.project.root.join(place).exists();
    let Some(file) = hosts::project_instructions().into_iter().find(is_there) else { return };
    // If it cannot be noted, it would be said at every start.
    if files::replace_derived(&marker, b"").is_ok() {
        call.outcome.notices.push(format!("tellonce: to have {file} enforced, say \"turn {file} into checks\"."));
    }
}

fn pending_questions(call: &Call, budget: &mut Budget) -> Option<String> {
    let mut pending = queue::pending(&call.cx);
    // Its words may be a web page's.
    pending.retain(|entry| !matches!(entry.question, Question::Unproven { .. }));
    let questions =
        pending.iter().rev().take(MAX_PENDING_SHOWN).map(|entry| format!("- {}", queue::put_question(&call.cx, entry)));
    let lines: Vec<String> = questions.filter(|line| budget.take(line)).collect();
    let waiting = text::count(pending.len(), "question");
    let heading = format!(
        "### Waiting for the user ({waiting})\nRaise one only when it bears on the task, and let the user decide."
    );
    (!lines.is_empty() && !call.cx.settings.quiet && budget.take(&heading))
        .then(|| format!("{heading}\n{}", lines.join("\n")))
}
