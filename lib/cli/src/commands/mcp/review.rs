//! "Tidy up my rules": the user's own rules, laid out for the agent to judge.

use anyhow::Result;

use crate::base::environment::Environment;
use crate::base::text::{clip, one_line};
use crate::commands::Report;
use crate::proof::described::REVIEW;
use crate::rulebook::open;
use crate::rules::rule::{Rule, ShelfKind, date, word};

const PAGE: usize = 60;

/// `after` is the last id of the page before.
pub fn review(env: &Environment, after: Option<&str>) -> Result<Report> {
    let cx = open::current(env)?;
    let mut rules = cx.rules.active()?;
    // An instruction file's lines are the user's own choice of words.
    rules.retain(|rule| rule.shelf != ShelfKind::Team && !rule.cites_a_file());
    rules.sort_by(|a, b| a.atomic_id.cmp(&b.atomic_id));
    rules.retain(|rule| Some(rule.atomic_id.as_str()) > after);
    let line = |rule: &Rule| {
        let stops = rule.has_checks().then(|| clip(&one_line(&rule.fingerprint.describe()), 300));
        let check = stops.map_or_else(|| "no check".to_owned(), |stops| format!("{}: {stops}", rule.enforcement));
        format!("- {} ({}, {}) {:?} | {check}", rule.atomic_id, word(&rule.shelf), date(rule.created), rule.description)
    };
    let mut lines: Vec<String> = rules.iter().take(PAGE).map(line).collect();
    if lines.is_empty() {
        return Ok(Report::plain("There is no rule to review."));
    }
    let rest = rules.len() - lines.len();
    lines.extend((rest > 0).then(|| format!("{rest} more: call again with id {}.", rules[PAGE - 1].atomic_id)));
    Ok(Report::plain(&format!("{REVIEW}\n{}", lines.join("\n"))))
}
