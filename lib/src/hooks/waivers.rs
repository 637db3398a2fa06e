//! The ways in which the user lifts a rule for one turn: by saying so, by a "yes", or by asking for the thing.

use anyhow::Result;

use super::Call;
use crate::enforce::guard::GUARD;
use crate::enforce::proviso::ON_REQUEST;
use crate::enforce::request;
use crate::notice::{self, Reading, Signal, SignalKind};
use crate::resolve;
use crate::rule::{Enforcement, Rule};
use crate::store::session::Turn;

/// `ended` is the turn before this message.
pub fn grant(call: &mut Call, opening: &str, reading: &Reading, ended: &Turn) -> Result<()> {
    let mut ids = if reading.answer == Some(true) { ended.asked_to_waive.clone() } else { Vec::new() };
    let is_go_ahead = |signal: &&Signal| signal.kind == SignalKind::Retraction && notice::may_be_go_ahead(signal);
    let go_aheads = reading.signals.iter().filter(is_go_ahead).map(|signal| &signal.passage);
    for permission in reading.waivers.iter().chain(go_aheads) {
        let rules = call.book.lifted_by(permission)?.into_iter().filter(Rule::has_checks);
        // A permission that has just become the rule's exception lifts no more than that.
        let is_exception = |rule: &Rule| {
            call.session.this_turn.changed.contains(&rule.atomic_id) && rule.description.contains(permission)
        };
        let named = rules.filter(|rule| !is_exception(rule) || rule.enforcement < Enforcement::Block);
        let named = named.map(|rule| rule.atomic_id);
        // "Go ahead, just this once" names nothing, and means what was stopped in the turn before.
        ids.extend(if notice::topic_words(permission).is_empty() { ended.stopped_by.clone() } else { named.collect() });
    }
    ids.sort();
    ids.dedup();
    let rules: Vec<&str> = ids.iter().map(String::as_str).filter(|id| *id != GUARD).collect();
    if let Some(first) = rules.first().filter(|_| call.book.settings.mode.blocks()) {
        let notice =
            format!("tellonce: {} waived for this turn. For good: `tellonce rule forget {first}`", rules.join(", "));
        call.outcome.notices.push(notice);
    }
    ids.extend((reading.asks_to_change_rules || request::points_at_a_change(opening)).then(|| GUARD.to_owned()));
    let yielding = if reading.signals.is_empty() { yielding_rules(call)? } else { Vec::new() };
    if !yielding.is_empty() {
        ids.extend(forbidding(&notice::stance(opening).wanted, &yielding));
    }
    if !ids.is_empty() {
        call.update_session(|session| session.this_turn.waived.extend(ids));
    }
    super::learning::from_waivers(call)
}

fn yielding_rules(call: &Call) -> Result<Vec<Rule>> {
    call.book.candidates(&[ON_REQUEST.to_owned()])
}

/// The rules that are about one of these words.
fn forbidding(words: &[String], rules: &[Rule]) -> Vec<String> {
    let is_about = |rule: &&Rule| {
        let own = resolve::words_of(&rule.description, &rule.fingerprint);
        let checked = serde_json::json!(rule.fingerprint.checks).to_string().to_lowercase();
        // `git` stands in every pattern, and says nothing about which command is wanted.
        words
            .iter()
            .any(|word| own.contains(word) && checked.contains(word) && !checked.contains(&format!("\"{word} ")))
    };
    rules.iter().filter(is_about).map(|rule| rule.atomic_id.clone()).collect()
}

/// A turn at whose end a question from the agent could change what a "yes" means.
pub struct AwaitedReply {
    yielding: Vec<Rule>,
}

impl AwaitedReply {
    pub fn of(call: &Call) -> Result<Option<Self>> {
        let (turn, yielding) = (&call.session.this_turn, yielding_rules(call)?);
        let is_awaited = turn.asked_to_confirm.is_some() || !turn.stopped_by.is_empty() || !yielding.is_empty();
        Ok(is_awaited.then_some(Self { yielding }))
    }

    /// If the reply asks the user something, their next "yes" answers that.
    pub fn note_question(self, call: &mut Call, reply: &str) {
        let Some(asking) = reply.rsplit("\n\n").find(|paragraph| paragraph.contains(['?', '？'])) else { return };
        let (stopped_by, streaks) = (&call.session.this_turn.stopped_by, &call.session.tool_streaks);
        let mut rules = self.yielding;
        rules.extend(stopped_by.iter().filter_map(|id| call.book.active_rule(id).ok()));
        let mut ids = forbidding(&notice::topic_words(asking), &rules);
        // With no clean step since the block, the question can hardly be about anything else.
        ids.extend(stopped_by.iter().filter(|id| streaks.contains_key(*id) || asking.contains(*id)).cloned());
        call.update_session(|session| {
            session.this_turn.asked_to_confirm = None;
            session.this_turn.asked_to_waive.extend(ids);
        });
    }
}
