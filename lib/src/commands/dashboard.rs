//! `dashboard`: is it on, what has it learned, and is it helping?

use anyhow::Result;
use chrono::TimeDelta;
use serde_json::json;

use super::{Report, judge, mode, rule, table};
use crate::environment::Environment;
use crate::install;
use crate::rule::Enforcement;
use crate::rulebook::Rulebook;
use crate::store::records::{Compliance, Failure, Observation, Verdict};
use crate::text::{clip, count};

const SHOWN_RULES: usize = 8;
const SHOWN_ERRORS: usize = 5;

pub fn dashboard(env: &Environment) -> Result<Report> {
    let book = Rulebook::open(env)?;
    let (rules, pending, hosts) = (book.active()?, book.pending(), install::registrations(env));
    let enforced = rules.iter().filter(|rule| rule.has_checks() && rule.enforcement > Enforcement::Warn).count();
    let (mut observations, mut signals) = (0, 0);
    for observation in book.project.observations().all::<Observation>() {
        observations += 1;
        signals += usize::from(observation.detection.detected);
    }
    let (mut blocks, mut asks, mut would_block) = (0, 0, 0);
    for line in book.project.compliance().all::<Compliance>() {
        match line.findings.iter().map(|finding| finding.verdict).max() {
            Some(Verdict::Block) => blocks += 1,
            Some(Verdict::Ask) => asks += 1,
            Some(Verdict::WouldBlock) => would_block += 1,
            _ => {}
        }
    }
    let (errors, problems) = (recent_errors(&book), book.problems()?);
    let (judge_line, judge_json) = judge::summary(&book);

    let mut rows = vec![
        ["Mode".to_owned(), format!("{} ({})", book.settings.mode, mode::meaning(book.settings.mode))],
        ["Project".to_owned(), format!("{} ({})", book.project.name, book.project.root.display())],
    ];
    for it in &hosts {
        let state = if it.registered {
            "registered"
        } else if it.on_path {
            "not registered; run `tellonce install`"
        } else {
            "not installed"
        };
        rows.push([
            it.host.to_string(),
            it.note.iter().fold(state.to_owned(), |state, note| format!("{state}. {note}")),
        ]);
    }
    rows.extend([
        [
            "Rules".to_owned(),
            format!(
                "{}: {enforced} with a check that blocks or asks, {} that remind or warn",
                rules.len(),
                rules.len() - enforced
            ),
        ],
        ["Observations".to_owned(), format!("{observations}, {signals} with a signal")],
        [
            "Pending".to_owned(),
            format!("{}{}", pending.len(), if pending.is_empty() { "" } else { "; see `tellonce pending`" }),
        ],
        ["Blocks".to_owned(), format!("{blocks}, and {}", count(asks, "question"))],
        ["Would-be blocks".to_owned(), would_block.to_string()],
        ["Judge".to_owned(), judge_line],
    ]);
    let mut text = table(rows);
    let newest = rules
        .iter()
        .rev()
        .take(SHOWN_RULES)
        .map(|it| [it.atomic_id.clone(), rule::treatment(it), clip(&it.description, 70)]);
    text.extend((!rules.is_empty()).then(|| format!("\n\nLatest rules\n{}", table(newest))));
    text.extend((!problems.is_empty()).then(|| format!("\n\nProblems\n{}", problems.join("\n"))));
    let unused = &book.settings.not_followed;
    text.extend((!unused.is_empty()).then(|| format!("\n\nSettings with no effect\n{}", unused.join("\n"))));
    let shown = errors.iter().filter(|error| !problems.contains(&error.message));
    let error_rows: Vec<_> = shown
        .map(|it| {
            [
                it.timestamp.with_timezone(&chrono::Local).format("%m-%d %H:%M").to_string(),
                it.source.clone(),
                it.message.clone(),
            ]
        })
        .collect();
    text.extend((!error_rows.is_empty()).then(|| format!("\n\nRecent errors\n{}", table(error_rows))));
    let json = json!({
        "mode": book.settings.mode,
        "project": {"name": book.project.name, "key": book.project.key, "root": book.project.root.to_string_lossy()},
        "hosts": hosts,
        "rules": rules.len(),
        "enforced_rules": enforced,
        "observations": observations,
        "signals": signals,
        "pending": pending.len(),
        "blocks": blocks,
        "asks": asks,
        "would_block": would_block,
        "judge": judge_json,
        "problems": problems,
        "not_followed": unused,
        "errors": errors,
    });
    Ok(Report::new(text, json))
}

/// The week's latest, each message once.
fn recent_errors(book: &Rulebook) -> Vec<Failure> {
    let mut seen = std::collections::BTreeSet::new();
    let latest = book.store.errors().recent::<Failure>(64 << 10, "").into_iter().rev();
    latest
        .filter(|error| book.now - error.timestamp < TimeDelta::days(7) && seen.insert(error.message.clone()))
        .take(SHOWN_ERRORS)
        .collect()
}
