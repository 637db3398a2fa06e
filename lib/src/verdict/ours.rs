//! The verdict on a call that touches tellonce itself: by one of its tools, its commands or its files.

use serde_json::Value;

use super::doubts::Standing;
use super::guard::{Attempt, GUARD};
use super::ticket::Ticket;
use super::{doubts, hook, wording};
use crate::base::text;
use crate::hosts::Ruling;
use crate::rules::id::RuleId;
use crate::runner::Call;
use crate::runner::reader::{self, Question};
use crate::store::records::{Finding, Verdict};

pub fn before_tool(call: &mut Call, name: &str, input: &Value) {
    let asked = reader::ask(call, Question::Tool { name: name.to_owned(), input: input.clone() });
    let standing = asked.unwrap_or(Standing::Unjudged);
    let is_asked = matches!(&standing, Standing::Doubtful(attempt) if question(call, attempt));
    if standing != Standing::Unjudged && !is_asked && call.event.may_be_allowed() {
        call.outcome.ruling = Some(Ruling::Allow);
    }
    if !matches!(call.outcome.ruling, Some(Ruling::Deny(_))) {
        let root = &call.cx.project.root;
        let has_left = call.session.start.as_ref().is_some_and(|start| !start.starts_with(root));
        let ticket = Ticket {
            host: call.event.host,
            session: call.event.session.clone(),
            transcript: call.transcript(),
            moved_to: (has_left || call.event.host.spec().is_editor).then(|| root.clone()),
            is_approved: matches!(standing, Standing::Doubtful(_)),
        };
        call.tolerate(ticket.issue(&call.cx.store, name, input));
    }
}

pub fn question_attempts(call: &mut Call, attempts: Vec<Attempt>) {
    let doubts: Vec<String> = attempts.into_iter().filter_map(|attempt| doubts::about(call, attempt)).collect();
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
    hook::log(call, "PreToolUse", vec![Finding { rule: RuleId::new(GUARD), verdict: Verdict::Ask, violation }]);
    hook::ask(call, wording::guard_question(attempt));
    true
}
