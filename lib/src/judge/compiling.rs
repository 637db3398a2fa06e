//! Asks for a fingerprint for a concrete rule that our own compiler could not read.

use std::cmp::Reverse;

use anyhow::{Context as _, Result};
use serde_json::json;

use super::ledger::Ledger;
use super::state::State;
use super::{Job, ask, inbox, log, safe_line, scoring};
use crate::base::redact;
use crate::context::Context;
use crate::rulebook::{Draft, change};
use crate::rules::check::FINGERPRINT_HELP;
use crate::rules::rule::{Enforcement, Rule, RuleType, ShelfKind};
use crate::store::settings::{Mode, Settings};

const INSTRUCTIONS: &str = include_str!("../../data/judge/compile.txt");
const RULES_PER_TURN: usize = 2;

pub fn run(cx: &Context, job: &Job) -> Result<()> {
    let ledger = Ledger::read(&cx.store);
    let mut rules = cx.rules.active()?;
    rules.retain(|rule| is_worth_asking(rule) && ledger.is_unsent(cx, rule));
    rules.reverse();
    rules.sort_by_key(|rule| Reverse(rule.updated));
    for rule in rules.iter().filter(|rule| change::awaits_fingerprint(cx, rule)).take(RULES_PER_TURN) {
        // Afresh, as the user may have switched while an earlier call ran.
        let settings = Settings::load(&cx.env, Some(&cx.project.key));
        if settings.mode != Mode::Full || !settings.judges() {
            break;
        }
        job.host.program(&cx.env)?;
        if Ledger::book_compiling(cx, rule)? {
            let question = format!("{INSTRUCTIONS}\n{FINGERPRINT_HELP}\nThe rule:\n{}\n", scoring::describe(rule));
            let answer = ask::ask(cx, job.host, &question)?;
            Ledger::note_answered(cx, rule)?;
            adopt(cx, job, rule, &answer).with_context(|| format!("{} got no check", rule.atomic_id))?;
        }
    }
    Ok(())
}

/// No check is invented for a mere fact or a rule that is marked as vague, or built around a secret. Only the user's own files change.
fn is_worth_asking(rule: &Rule) -> bool {
    let is_fact = matches!(rule.kind, RuleType::User | RuleType::Project | RuleType::Reference);
    let is_own = [ShelfKind::Global, ShelfKind::Project].contains(&rule.shelf);
    let is_wanted = is_own && !rule.has_checks() && rule.enforcement != Enforcement::Off;
    is_wanted && !is_fact && rule.reading.is_none() && !rule.description.contains(redact::MARK)
}

fn adopt(cx: &Context, job: &Job, rule: &Rule, answer: &str) -> Result<()> {
    let record = |status: &str| log(cx, job, json!({"compile_status": status, "rule": rule.atomic_id}));
    let Some(source) = fingerprint_in(answer) else { return record("declined") };
    let fingerprint = match Draft::admit_fingerprint(source) {
        Ok(fingerprint) if fingerprint.checks.is_empty() => return record("declined"),
        Ok(fingerprint) => fingerprint,
        Err(error) => return record("refused").and(Err(anyhow::anyhow!(safe_line(&error.to_string(), 300)))),
    };
    match change::set_first_fingerprint(cx, rule, fingerprint)? {
        Some(outcome) => inbox::post_check(cx, &outcome.rule, &outcome.replay).and(record("compiled")),
        None => record("overtaken"),
    }
}

/// The YAML, out of its fence if it has one. `None` if the model declined.
fn fingerprint_in(answer: &str) -> Option<&str> {
    let opening = answer.trim_start_matches(|c: char| !c.is_alphanumeric());
    let declines = opening.get(..7).is_some_and(|word| word.eq_ignore_ascii_case("decline"))
        || (answer.contains("DECLINE") && !answer.contains("checks"));
    let fenced = || {
        let (_, inside) = answer.split_once("```")?.1.split_once('\n')?;
        Some(inside.split_once("\n```")?.0)
    };
    (!declines).then(|| fenced().unwrap_or(answer))
}

#[cfg(test)]
mod tests {
    use super::fingerprint_in;

    #[test]
    fn a_fingerprint_is_found_bare_or_fenced_and_a_refusal_in_any_dress() {
        for answer in ["checks: []", "Here it is:\n```yaml\nchecks: []\n```\nDone."] {
            assert_eq!(fingerprint_in(answer), Some("checks: []"));
        }
        for answer in
            ["DECLINE", "**Decline.** No checks can tell.", "It takes judgment, so: DECLINE", "```\nDECLINE\n```"]
        {
            assert_eq!(fingerprint_in(answer), None, "{answer}");
        }
    }
}
