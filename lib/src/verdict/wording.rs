//! What the agent and the user are told. Each text opens with our name: hosts show it as an error, or as the user's.

use super::Breach;
use crate::base::redact::excerpt;
use crate::base::text::clip;
use crate::rules::check::HOW_TO_PROVE;

const WAIVER: &str = "The user can waive it by saying so (\"… just this once\", \"that block was wrong\"). If their \
    latest message does, call `waive_rule`.";
const ASK_IN_CHAT: &str = "If no dialog put this to the user, ask them in chat: their \"yes\" allows it for that turn.";
const MAX_LISTED: usize = 4;

pub fn violation(breach: &Breach) -> String {
    let what = breach.violation.trim_end_matches(HOW_TO_PROVE);
    fit(what) + &breach.violation[what.len()..]
}

/// A phrase as it is shown and logged.
pub fn fit(phrase: &str) -> String {
    excerpt(phrase, 240)
}

fn citation(breach: &Breach) -> String {
    let rule = &breach.rule;
    let date = rule.created.map(|day| format!(" on {day}")).unwrap_or_default();
    let preferred = rule.fingerprint.checks.iter().find_map(|check| match &check.kind {
        crate::rules::check::Kind::Command(command) => command.prefer.first().map(|tool| format!("use `{tool}`")),
        _ => None,
    });
    let instead = rule.fingerprint.instead.clone().or(preferred).map(|text| excerpt(&text, 300));
    let instead = instead.unwrap_or_else(|| "reach the goal in a way that keeps the rule, or ask the user".to_owned());
    let source = match rule.shelf {
        crate::rules::rule::ShelfKind::Team => "this repository says".to_owned(),
        _ => rule.cited_line().map_or_else(|| format!("the user said{date}"), |line| format!("{line} says")),
    };
    format!(
        "Rule {}: {source} \"{}\", but {}. Instead: {}.",
        rule.atomic_id,
        rule.description.trim_end_matches(['.', '。']),
        violation(breach),
        instead.trim_end_matches(['.', '。'])
    )
}

fn citations(breaches: &[&Breach]) -> String {
    let more = (breaches.len() > MAX_LISTED).then(|| format!("And {} more rules.", breaches.len() - MAX_LISTED));
    breaches.iter().take(MAX_LISTED).map(|breach| citation(breach)).chain(more).collect::<Vec<_>>().join("\n")
}

pub fn denial(breaches: &[&Breach]) -> String {
    format!("tellonce: this call was not run. {}\n{WAIVER}", citations(breaches))
}

pub fn question(breaches: &[&Breach]) -> String {
    format!("tellonce: allow this call although it breaks a rule? {}\n{ASK_IN_CHAT}", citations(breaches))
}

/// In place of a denial, which nobody could waive.
pub fn question_for_block(breaches: &[&Breach]) -> String {
    format!(
        "{}\nIt is a question because tellonce cannot write to its store, and so can keep no waiver.",
        question(breaches)
    )
}

/// For the model, where a question could never be answered.
pub fn unasked(question: &str) -> String {
    let about = question.split(ASK_IN_CHAT).next().unwrap_or(question).trim_end();
    format!(
        "That call was let through, as tellonce can neither write to its store nor ask. It would have asked: {about}"
    )
}

pub fn guard_question(attempt: &str) -> String {
    format!("tellonce: allow this? It would {}.\n{ASK_IN_CHAT}", excerpt(attempt, 2000))
}

pub fn send_back(breaches: &[&Breach]) -> String {
    format!("tellonce: not finished yet. {}\nMend that, then reply again. {WAIVER}", citations(breaches))
}

/// For the model, about a call that goes through.
pub fn reminder(breaches: &[&Breach]) -> String {
    format!("That call was let through, but goes against what the user wants. {}", citations(breaches))
}

/// For the user, about a turn that ends or a call that goes through.
pub fn notice(breach: &Breach, remark: &str) -> String {
    let rule = &breach.rule;
    format!(
        "tellonce: {} \"{}\" was not kept: {}. {remark}",
        rule.atomic_id,
        clip(&rule.description, 80),
        fit(breach.violation.trim_end_matches(HOW_TO_PROVE))
    )
}
