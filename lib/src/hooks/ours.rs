//! The verdict on a call that touches tellonce itself: by one of its tools, its commands or its files.

use serde_json::Value;

use super::Call;
use crate::base::text;
use crate::hosts::Ruling;
use crate::proof::Ticket;
use crate::proof::standing::{Court, Standing};
use crate::store::records::{Finding, Verdict};
use crate::verdict::guard::{Attempt, GUARD};
use crate::verdict::wording;

fn court<'a>(call: &'a Call) -> Court<'a> {
    Court { book: &call.book, session: &call.session, said: call.said() }
}

pub fn before_tool(call: &mut Call, name: &str, input: &Value) {
    let standing = court(call).of_tool(name, input);
    let is_asked = matches!(&standing, Standing::Doubtful(attempt) if question(call, attempt));
    if standing != Standing::Unjudged && !is_asked && call.event.may_be_allowed() {
        call.outcome.ruling = Some(Ruling::Allow);
    }
    if !matches!(call.outcome.ruling, Some(Ruling::Deny(_))) {
        let root = &call.book.project.root;
        let ticket = Ticket {
            host: call.event.host,
            session: call.event.session.clone(),
            transcript: call.transcript(),
            moved_to: call.session.start.as_ref().filter(|start| !start.starts_with(root)).map(|_| root.clone()),
            is_approved: matches!(standing, Standing::Doubtful(_)),
        };
        call.tolerate(ticket.issue(&call.book.store, name, input));
    }
}

pub fn question_attempts(call: &mut Call, attempts: Vec<Attempt>) {
    let doubts: Vec<String> = attempts.into_iter().filter_map(|attempt| court(call).of_attempt(attempt)).collect();
    if !doubts.is_empty() {
        question(call, &doubts.join(", and "));
    }
}

/// False if the user has just said yes to this very question.
fn question(call: &mut Call, attempt: &str) -> bool {
    let key = text::hash(&attempt);
    if call.session.this_turn.approved.contains(&key) {
        return false;
    }
    call.update_session(|session| session.this_turn.asked.push(key));
    let violation = wording::fit(&format!("it would {attempt}"));
    super::verdict::log(call, "PreToolUse", vec![Finding { rule: GUARD.to_owned(), verdict: Verdict::Ask, violation }]);
    super::verdict::ask(call, wording::guard_question(attempt));
    true
}
