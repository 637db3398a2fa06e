//! `tellonce show`: what is known of the user and the project, on one screen.

use std::cmp::Reverse;

use anyhow::Result;
use serde_json::{Value, json};

use super::{Report, table};
use crate::base::environment::Environment;
use crate::base::text::{clip, count, day};
use crate::context::Context;
use crate::habits::correction::Correction;
use crate::habits::pattern::{Pattern, Standing};
use crate::habits::reflection;
use crate::rulebook::{background, learned, learning, open, queue};
use crate::rules::rule::{Rule, ShelfKind, word};

const LISTED_CORRECTIONS: usize = 10;
const WIDEST_TEXT: usize = 70;

/// One part of the screen. Its JSON is complete, and its rows are cut to fit.
pub(super) struct Section {
    pub title: &'static str,
    pub key: &'static str,
    pub text: String,
    pub json: Value,
}

pub fn show(env: &Environment) -> Result<Report> {
    let cx = open::to_read(env)?;
    let mut rules = cx.rules.active()?;
    rules.retain(|rule| !cx.rules.is_overruled(rule).unwrap_or(false));
    let corrections = corrections(&cx);
    let sections = [
        profile(&cx, &rules),
        patterns(&cx),
        anti_patterns(&corrections),
        recent(&corrections, 5),
        project(&cx, &rules),
        super::memory::overall::section(&cx),
    ];
    let render = |section: &Section| {
        format!("{}\n{}", section.title, indented(if section.text.is_empty() { "none yet" } else { &section.text }))
    };
    let text = sections.iter().map(render).collect::<Vec<_>>().join("\n\n");
    Ok(Report::new(text, sections.into_iter().map(|section| (section.key, section.json)).collect()))
}

pub fn show_corrections(env: &Environment) -> Result<Report> {
    let Section { text, json, .. } = recent(&corrections(&open::to_read(env)?), LISTED_CORRECTIONS);
    Ok(Report::new(if text.is_empty() { "No corrections yet.".to_owned() } else { text }, json))
}

pub(super) fn indented(text: &str) -> String {
    text.lines().map(|line| format!("  {line}").trim_end().to_owned()).collect::<Vec<_>>().join("\n")
}

fn at_most<const N: usize>(limit: usize, rows: impl ExactSizeIterator<Item = [String; N]>) -> String {
    let more = rows.len().saturating_sub(limit);
    let text = table(rows.take(limit));
    if more == 0 { text } else { format!("{text}\nand {more} more (--json)") }
}

fn profile(cx: &Context, rules: &[Rule]) -> Section {
    let entries = background::profile(cx, rules);
    let rows = entries.iter().map(|it| [it.key.to_owned(), clip(&it.value, WIDEST_TEXT), it.source.clone()]);
    Section { title: "Profile", key: "profile", text: at_most(12, rows), json: json!(entries) }
}

fn patterns(cx: &Context) -> Section {
    let mut patterns = learned::patterns(&cx.store);
    // A rule that was stated once is in `rule list`, and is no pattern yet.
    patterns.retain(|it| it.holds_in(&cx.project.key) && (it.rule.is_none() || it.latest.len() > 1));
    patterns.retain(|pattern| learning::still_stands(cx, pattern));
    for pattern in patterns.iter_mut().filter(|pattern| pattern.standing_at(cx.now) == Standing::Dormant) {
        pattern.standing = Standing::Dormant;
    }
    patterns.sort_by_key(|pattern| (pattern.standing, Reverse((pattern.strength, pattern.last_confirmed))));
    let row = |it: &Pattern| {
        [
            word(&it.standing),
            clip(&it.content, WIDEST_TEXT),
            it.rule.as_deref().unwrap_or("inferred").to_owned(),
            format!("strength {}", it.strength),
            format!("confirmed {}", day(it.last_confirmed)),
        ]
    };
    let entry = |it: &Pattern| {
        json!({
            "content": it.content,
            "standing": it.standing,
            "rule": it.rule,
            "strength": it.strength,
            "last_confirmed": day(it.last_confirmed),
            "projects": it.projects,
        })
    };
    let mut lines = vec![at_most(8, patterns.iter().map(row))];
    lines.retain(|text| !text.is_empty());
    let waiting = learned::sightings(&cx.store).all().len();
    lines.extend((waiting > 0).then(|| {
        let due = reflection::DUE_AFTER_SIGNALS;
        format!("{} since the last reflection, which runs at {due} (`tellonce reflect`)", count(waiting, "signal"))
    }));
    Section { title: "Patterns", key: "patterns", text: lines.join("\n"), json: patterns.iter().map(entry).collect() }
}

/// This project's corrections, and those in others that led to a global rule; each with its scope, newest first.
fn corrections(cx: &Context) -> Vec<(Correction, String)> {
    let mut found = Vec::new();
    for folder in cx.store.project_folders() {
        // Reversed, so that among those of one moment the later comes first.
        for correction in learned::corrections(&folder).all().into_iter().rev() {
            let shelf = correction.rule.as_ref().and_then(|id| cx.rules.active_by_id(id).ok()).map(|rule| rule.shelf);
            if (folder == cx.project.folder || shelf == Some(ShelfKind::Global))
                && background::still_holds(cx, &correction)
            {
                found.push((correction, cx.scope(shelf.unwrap_or(ShelfKind::Project))));
            }
        }
    }
    found.sort_by_key(|(correction, _)| Reverse(correction.timestamp));
    found
}

fn as_json((correction, scope): &(Correction, String)) -> Value {
    json!({
        "date": day(correction.timestamp),
        "scope": scope,
        "project": correction.project,
        "wanted": correction.content,
        "agent_did": correction.agent_did,
        "rule": correction.rule,
        "times": correction.times,
    })
}

fn anti_patterns(corrections: &[(Correction, String)]) -> Section {
    let mut repeated: Vec<&(Correction, String)> = corrections.iter().filter(|(it, _)| it.is_anti_pattern()).collect();
    repeated.sort_by_key(|(correction, _)| Reverse(correction.times));
    let rows = repeated.iter().map(|(it, _)| {
        [
            clip(&it.content, WIDEST_TEXT),
            it.rule.as_deref().unwrap_or_default().to_owned(),
            format!("{} times in {}", it.times, it.project),
        ]
    });
    let text = at_most(5, rows);
    Section { title: "Anti-patterns", key: "anti_patterns", text, json: repeated.into_iter().map(as_json).collect() }
}

fn recent(corrections: &[(Correction, String)], limit: usize) -> Section {
    let latest = &corrections[..limit.min(corrections.len())];
    let row = |(it, scope): &(Correction, String)| {
        let did = it.agent_did.as_ref().map(|did| format!("the agent {}", clip(did, 50)));
        [day(it.timestamp).to_string(), scope.clone(), clip(&it.content, WIDEST_TEXT), did.unwrap_or_default()]
    };
    let (text, json) = (table(latest.iter().map(row)), latest.iter().map(as_json).collect());
    Section { title: "Recent corrections", key: "corrections", text, json }
}

fn project(cx: &Context, rules: &[Rule]) -> Section {
    let [own, global, team] = [ShelfKind::Project, ShelfKind::Global, ShelfKind::Team]
        .map(|shelf| rules.iter().filter(|rule| rule.shelf == shelf).count());
    let unaccepted: Vec<&str> =
        rules.iter().filter(|rule| cx.rules.awaits_acceptance(rule)).map(|rule| rule.atomic_id.as_str()).collect();
    let (project, pending) = (&cx.project, queue::pending(cx).len());
    let mut rows = vec![
        ["name".to_owned(), format!("{} ({})", project.name, project.root.display())],
        ["mode".to_owned(), word(&cx.settings.mode)],
        ["rules".to_owned(), format!("{own} for this project, {global} global, {team} from the team")],
    ];
    rows.extend((!unaccepted.is_empty()).then(|| {
        let ids = clip(&unaccepted.join(", "), WIDEST_TEXT);
        ["only remind here".to_owned(), format!("{ids} (`tellonce pending accept ID`)")]
    }));
    rows.extend(
        (pending > 0).then(|| ["waiting".to_owned(), format!("{} (`tellonce pending`)", count(pending, "question"))]),
    );
    let json = json!({
        "name": project.name,
        "root": project.root.to_string_lossy(),
        "mode": cx.settings.mode,
        "project_rules": own,
        "team_rules": team,
        "global_rules": global,
        "not_accepted": unaccepted,
        "pending": pending,
    });
    Section { title: "Project", key: "project", text: table(rows), json }
}
