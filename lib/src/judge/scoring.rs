//! Asks which rules a turn broke.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::{Context as _, Result};
use serde_json::{Value, json};

use super::handover::Exhibit;
use super::ledger::Ledger;
use super::verdicts::{self, Finding};
use super::{Job, ask, inbox, log};
use crate::context::Context;
use crate::language::{compare, notice};
use crate::rules::rule::{Enforcement, Rule};

const INSTRUCTIONS: &str = include_str!("../../data/judge/score.txt");
const MAX_RULES: usize = 40;
/// A turn with no tool call and a shorter reply is not worth a call.
const MIN_REPLY_CHARACTERS: usize = 50;

pub fn run(cx: &Context, job: &Job) -> Result<()> {
    let rules = rules_for(cx, &job.exhibit)?;
    if rules.is_empty()
        || (job.exhibit.tool_calls.is_empty() && job.exhibit.reply.chars().count() < MIN_REPLY_CHARACTERS)
    {
        return Ok(());
    }
    let findings = match score(cx, job, &rules) {
        Ok(Some(findings)) => findings,
        Ok(None) => return log(cx, job, json!({"shadow_judge_status": "capped"})),
        Err(error) => return log(cx, job, json!({"shadow_judge_status": "judge_error"})).and(Err(error)),
    };
    let judged = findings.into_iter().map(|finding| pass_on(cx, job, finding)).collect::<Result<Vec<_>>>()?;
    let status = if judged.is_empty() { "compliant" } else { "violation" };
    log(cx, job, json!({"shadow_judge_status": status, "judged": judged}))
}

/// `None` when the day's calls are used up.
fn score(cx: &Context, job: &Job, rules: &[Rule]) -> Result<Option<Vec<Finding>>> {
    // A CLI that is missing costs no call.
    job.host.program(&cx.env)?;
    if !Ledger::book_one(cx)? {
        return Ok(None);
    }
    let mut material = json!(job.exhibit);
    material["rules"] = rules.iter().map(describe).collect();
    let answer = ask::ask(cx, job.host, &format!("{INSTRUCTIONS}\n{material}\n"))?;
    let ids: Vec<&str> = rules.iter().map(|rule| rule.atomic_id.as_str()).collect();
    let unreadable = || format!("`{}` answered with no list of verdicts; try another `judge_model`", job.host.name());
    verdicts::read(&answer, &ids).with_context(unreadable).map(Some)
}

pub(super) fn describe(rule: &Rule) -> Value {
    let fields = [
        ("rule_id", Some(rule.atomic_id.as_str())),
        ("rule", Some(&rule.description)),
        ("read_as", rule.reading.as_deref()),
        ("only_when", rule.condition.as_deref()),
    ];
    fields.into_iter().filter_map(|(key, text)| Some((key, text?))).collect()
}

/// When there are too many: those that share most words with the turn, then by tier, then the newest.
fn rules_for(cx: &Context, exhibit: &Exhibit) -> Result<Vec<Rule>> {
    let listed = &cx.settings.judging.rule_ids;
    let mut rules = cx.rules.active()?;
    rules.retain(
        |rule| if listed.is_empty() { !rule.has_checks() } else { listed.iter().any(|id| rule.atomic_id == **id) },
    );
    rules.retain(|rule| rule.enforcement != Enforcement::Off && !cx.rules.is_overruled(rule).unwrap_or(false));
    if rules.len() > MAX_RULES {
        let turn = format!("{}\n{}\n{}", exhibit.user_message, exhibit.tool_calls.join("\n"), exhibit.reply);
        let words: BTreeSet<String> = notice::topic_words(&turn).into_iter().collect();
        rules.sort_by_cached_key(|rule| {
            let shared = compare::words_of(&rule.description, &rule.fingerprint).intersection(&words).count();
            (Reverse(shared), rule.tier, Reverse(rule.updated))
        });
        rules.truncate(MAX_RULES);
    }
    Ok(rules)
}

/// Posts a finding for the next turn unless it is doubtful or the rule has just raised one, and returns its log entry.
fn pass_on(cx: &Context, job: &Job, finding: Finding) -> Result<Value> {
    let mut entry = json!({"rule": finding.rule, "confidence": finding.confidence, "violation": finding.evidence});
    entry["outcome"] = if finding.confidence < cx.settings.judging.confidence_threshold {
        "below_threshold".into()
    } else if Ledger::book_alert(cx, &finding.rule)? {
        inbox::post_finding(cx, job, finding)?;
        "alerted".into()
    } else {
        "rate_limited".into()
    };
    Ok(entry)
}
