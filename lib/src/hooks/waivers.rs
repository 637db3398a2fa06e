//! The ways in which the user lifts a rule for one turn: by saying so, by a "yes", or by asking for the thing.

use anyhow::Result;

use super::Call;
use crate::enforce::guard::GUARD;
use crate::enforce::proviso::ON_REQUEST;
use crate::enforce::request;
use crate::notice::{self, Reading, Referent, Relenting, Signal, SignalKind};
use crate::resolve;
use crate::rule::{Enforcement, Rule};
use crate::store::session::Turn;

/// The rules that blocked in the turn that has `ended`, and that this message lets through. What it says to that end
/// is taken out of its signals.
pub fn after_block(call: &mut Call, reading: &mut Reading, ended: &Turn) -> Result<Vec<String>> {
    if ended.stopped_by.is_empty() {
        return Ok(Vec::new());
    }
    let is_that_rule = |it: &Signal| it.kind == SignalKind::Retraction && notice::referent(it) == Referent::Latest;
    // Just after a save, "forget that rule" is an undo.
    let withdraws = ended.changed.is_empty() && reading.signals.iter().any(is_that_rule);
    if reading.pushback.allows || withdraws {
        reading.signals.retain(|signal| !is_that_rule(signal));
        if !reading.pushback.allows {
            call.outcome.context.push(format!("If the user means {}, use `forget_rule`.", ended.stopped_by.join(", ")));
        }
        return Ok(ended.stopped_by.clone());
    }
    let mut ids = Vec::new();
    for relenting in &reading.pushback.relentings {
        let (Relenting::Use(text) | Relenting::Skip(text)) = relenting;
        let gives_way = |rule: &Rule| {
            let is_banned = call.book.bans(rule, text);
            ended.stopped_by.contains(&rule.atomic_id) && is_banned == matches!(relenting, Relenting::Use(_))
        };
        let lifted: Vec<Rule> = call.book.lifted_by(text)?.into_iter().filter(gives_way).collect();
        let is_this = |signal: &Signal| signal.passage.contains(text);
        let is_retraction = |signal: &Signal| is_this(signal) && signal.kind == SignalKind::Retraction;
        if !lifted.is_empty() && !reading.signals.iter().any(is_retraction) {
            reading.signals.retain(|signal| !is_this(signal));
            ids.extend(lifted.into_iter().map(|rule| rule.atomic_id));
        }
    }
    Ok(ids)
}

/// `ended` is the turn before this message, and `ids` are what [`after_block`] found.
pub fn grant(call: &mut Call, opening: &str, reading: &Reading, ended: &Turn, mut ids: Vec<String>) -> Result<()> {
    if reading.answer == Some(true) {
        ids.extend(ended.asked_to_waive.iter().cloned());
    }
    for thing in &reading.pushback.unblocked {
        let rules = call.book.lifted_by(&format!("you can use {thing}"))?;
        ids.extend(rules.into_iter().filter(Rule::has_checks).map(|rule| rule.atomic_id));
    }
    if reading.pushback.protests {
        let advice = "The user objects to tellonce or its rules, and nothing was saved from that. Make the change \
                      that they ask for, with `forget_rule`, `set_enforcement` or `set_mode`.";
        call.outcome.context.push(advice.to_owned());
    }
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
