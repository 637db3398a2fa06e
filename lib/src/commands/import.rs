//! `tellonce import`, as the user reads it.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::Report;
use crate::environment::Environment;
pub use crate::import::history::Filter;
use crate::import::plan::{Arrival, Fate, Import};
use crate::import::{self, instructions, python};
use crate::rule::{Rule, Status, word};
use crate::rulebook::{Rulebook, cite};
use crate::text::{clip, count, one_line};

pub fn files(env: &Environment, paths: &[PathBuf], checks_only: bool, apply: bool) -> Result<Report> {
    let mut import = Import::new(env)?;
    let read = instructions::gather(&mut import, paths, checks_only)?;
    let names: Vec<&str> = read.iter().map(|it| it.file.as_str()).collect();
    import.carry_out(apply, &clip(&names.join(", "), 100), |_, _, _| Ok(()))?;
    let line = |it: &instructions::FileRead| {
        let hosts: Vec<String> = it.loaded_by.iter().map(ToString::to_string).collect();
        let loaded = if hosts.is_empty() { String::new() } else { format!("; already loaded by {}", hosts.join(", ")) };
        format!("{}: {}, {} with a check{loaded}", it.file, count(it.instructions, "instruction"), it.checks)
    };
    let mut opening: Vec<String> = read.iter().map(line).collect();
    opening
        .extend(read.is_empty().then(|| "Found no instruction file here. Name one: `tellonce import FILE`".to_owned()));
    Ok(present(&import, apply, opening, json!({"files": read}), 0))
}

pub fn python_tool(env: &Environment, only_here: bool, apply: bool) -> Result<Report> {
    let mut import = Import::new(env)?;
    let found = python::run(&mut import, only_here, apply)?;
    let logs = &found.logs;
    let mut opening: Vec<String> = found.folders.iter().map(|folder| format!("Read {folder}")).collect();
    if found.folders.is_empty() && found.fingerprints + logs.observations + logs.compliance_lines == 0 {
        opening.push(
            "Found no rules of the Python tool. If they are elsewhere, set PT_MEMORY_DIR to their folder.".into(),
        );
    } else {
        opening.push(format!(
            "Rules: {} active, {} superseded, {} archived, {} without an id. Fingerprints: {}.\n\
             Observations: {} ({} with a signal, {} pending). Queue: {}. Compliance log: {}. Shadow alerts: {}.",
            found.active,
            found.superseded,
            found.archived,
            found.files_without_id.len(),
            found.fingerprints,
            logs.observations,
            logs.detected,
            logs.pending_observations,
            logs.queue_entries,
            count(logs.compliance_lines, "line"),
            logs.shadow_alerts
        ));
    }
    Ok(present(&import, apply, opening, json!(found), logs.new))
}

pub fn history(env: &Environment, filter: &Filter, apply: bool) -> Result<Report> {
    let mut import = Import::new(env)?;
    let reading = import::history::gather(&mut import, filter)?;
    import.carry_out(apply, "past sessions", |_, _, _| Ok(()))?;
    let left_out = [
        (reading.taken_back, "that you later reversed or withdrew"),
        (reading.without_project, "made in a folder that is gone"),
        (reading.dropped, "among the oldest and least repeated, as there are too many to hold"),
    ];
    let note = |(number, why): (usize, &str)| {
        (number > 0).then(|| format!("Left out: {} {why}.", count(number, "correction")))
    };
    import.notes.extend(left_out.into_iter().filter_map(note));
    let (messages, sessions) = (count(reading.messages, "message"), count(reading.transcripts, "session"));
    let opening = format!("Read {messages} of yours in {sessions} ({}).", indicatif::DecimalBytes(reading.bytes));
    Ok(present(&import, apply, vec![opening], json!(reading), 0))
}

pub fn accept(env: &Environment, ids: &[String]) -> Result<Report> {
    let book = Rulebook::open_to_change(env)?;
    let done = import::accept::accept(&book, ids)?;
    let mut lines: Vec<String> =
        done.accepted.iter().map(|rule| format!("{}\n    blocks {}", cite(rule), stops(rule))).collect();
    lines.extend(done.held.iter().map(|rule| {
        let id = &rule.atomic_id;
        format!(
            "{} still only warns: it would have stopped many recent tool calls. `tellonce import accept {id}`",
            cite(rule)
        )
    }));
    let when = if book.settings.mode.blocks() { "" } else { " They block after `pt-mode enforce`." };
    lines.push(match done.accepted.len() {
        0 if done.held.is_empty() => "No imported check is waiting.".to_owned(),
        0 => "Nothing was changed.".to_owned(),
        number => format!("Accepted {}.{when} Undo: `tellonce undo`", count(number, "check")),
    });
    let ids = |rules: &[Rule]| rules.iter().map(|rule| rule.atomic_id.clone()).collect::<Vec<_>>();
    Ok(Report::new(lines.join("\n"), json!({"accepted": ids(&done.accepted), "held": ids(&done.held)})))
}

fn stops(rule: &Rule) -> String {
    clip(&one_line(&rule.fingerprint.describe_briefly()), 200)
}

/// `others` is the number of new things that are no rules.
fn present(import: &Import, apply: bool, opening: Vec<String>, found: Value, others: usize) -> Report {
    let with = |fate: Fate| import.arrivals.iter().filter(move |arrival| arrival.fate == fate);
    let (added, known) = (with(Fate::New).count(), with(Fate::Known).count());
    let checks = with(Fate::New).filter(|arrival| arrival.rule.awaits_acceptance()).count();
    let mut new: Vec<&Arrival> = with(Fate::New).collect();
    // Checks come last, nearest the prompt, unless how often it was said sets the order.
    new.sort_by_key(|arrival| arrival.times.is_none() && arrival.rule.has_checks());
    let listed = new.iter().map(|arrival| entry(import, arrival)).collect();
    let notes = with(Fate::Conflict).filter_map(conflict).chain(import.notes.iter().cloned()).collect();

    let rest =
        if others > 0 { format!(", and {} of logs, queue and settings", count(others, "item")) } else { String::new() };
    let what = format!("{} ({checks} with a check){rest}", count(added, "rule"));
    let mut closing = vec![match (added + others, apply) {
        (0, _) => "Nothing new to import.".to_owned(),
        (_, true) => format!("Imported {what}. Undo: `tellonce undo`"),
        (_, false) => format!("This is a preview, and nothing was written. Add --apply to import {what}."),
    }];
    closing.extend((known > 0).then(|| format!("Already known: {}.", count(known, "rule"))));
    closing.extend((checks > 0).then(|| {
        "Imported checks only warn. Once they look right, `tellonce import accept` lets them all block; \
         `tellonce rule set ID off` drops one."
            .to_owned()
    }));
    let parts: [Vec<String>; 4] = [opening, listed, notes, closing];
    let text =
        parts.iter().filter(|lines| !lines.is_empty()).map(|lines| lines.join("\n")).collect::<Vec<_>>().join("\n\n");
    let rules: Vec<Value> = import.arrivals.iter().map(|arrival| as_json(import, arrival)).collect();
    let json = json!({"applied": apply, "added": added, "checks": checks, "known": known, "found": found, "rules": rules, "notes": import.notes});
    Report::new(text, json)
}

fn entry(import: &Import, arrival: &Arrival) -> String {
    let rule = &arrival.rule;
    let scope = import.books[arrival.book].scope(rule.shelf);
    let former = arrival.former.as_ref().map(|(_, id)| id).filter(|id| arrival.id.as_ref() != Some(id));
    let labels = [
        arrival.times.map(|times| format!("{times}x")),
        arrival.id.clone(),
        former.map(|id| format!("(renumbered, as {id} is taken)")),
        Some(rule.cited_line().map_or(scope, str::to_owned)),
        (rule.status != Status::Active).then(|| word(&rule.status)),
        Some(clip(&rule.description, 120)),
    ];
    let check = if rule.has_checks() { format!("\n      check: {}", stops(rule)) } else { String::new() };
    format!("  {}{check}", labels.into_iter().flatten().collect::<Vec<_>>().join("  "))
}

fn conflict(arrival: &Arrival) -> Option<String> {
    let (rule, other) = (&arrival.rule, arrival.other.as_ref()?);
    let name = |rule: &Rule| format!("\"{}\"", clip(&rule.description, 120));
    let (new, place) = (name(rule), rule.cited_line().map(|line| format!(" ({line})")).unwrap_or_default());
    Some(match other.atomic_id.as_str() {
        import::plan::NO_ID_YET => format!("Left out: {new}{place} contradicts {}.", name(other)),
        id => format!(
            "Left out: {new}{place} contradicts {}. To take it instead, run `tellonce rule forget {id}` first.",
            cite(other)
        ),
    })
}

fn as_json(import: &Import, arrival: &Arrival) -> Value {
    let rule = &arrival.rule;
    let origin = rule.origin.as_ref();
    json!({
        "outcome": arrival.fate,
        "atomic_id": arrival.id,
        "former_id": arrival.former.as_ref().map(|(_, id)| id),
        "description": rule.description,
        "scope": import.books[arrival.book].scope(rule.shelf),
        "status": rule.status,
        "tier": rule.tier,
        "condition": rule.condition,
        "source": origin.map(|origin| &origin.source),
        "loaded_by": origin.map(|origin| &origin.loaded_by),
        "times": arrival.times,
        "has_check": rule.has_checks(),
        "stops": rule.has_checks().then(|| rule.fingerprint.describe()),
        "matches": arrival.other.as_ref().map(|other| &other.description),
    })
}
