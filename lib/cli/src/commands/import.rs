//! `tellonce import`, as the user reads it.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::Report;
use crate::base::environment::Environment;
use crate::base::host::Host;
use crate::base::text::{clip, count, one_line};
use crate::exchange::import::history::Candidate;
pub use crate::exchange::import::history::Filter;
use crate::exchange::import::model::{self, Reading};
use crate::exchange::import::plan::{Arrival, Fate, Import};
use crate::exchange::import::{self, instructions, python, quoted};
use crate::rulebook::{accept, cite, open, queue};
use crate::rules::id::RuleId;
use crate::rules::rule::{Rule, Status, word};
use crate::store::pending::{Question, Queue};

const NO_FILE: &str = "Found no instruction file here. Name one: `tellonce import FILE`";
const NONE_WAITING: &str = "No imported check is waiting.";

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
    opening.extend(read.is_empty().then(|| NO_FILE.to_owned()));
    if read.iter().any(|it| it.instructions > it.checks) {
        import.notes.push("A model can write checks for more of these: `tellonce import --model`".to_owned());
    }
    Ok(present(&import, apply, opening, json!({"files": read}), 0))
}

/// Has a model write the checks.
pub fn files_by_model(env: &Environment, paths: &[PathBuf], host: Option<Host>, apply: bool) -> Result<Report> {
    let cx = if apply { open::to_change(env) } else { open::to_read(env) }?;
    let Reading { files, rules, mut notes } = model::read_files(&cx, paths, host)?;
    let fates = quoted::save(&cx, rules, apply)?;
    let saved: Vec<&Rule> = fates.iter().filter_map(quoted::Fate::saved).map(|(rule, _)| rule).collect();
    notes.extend(fates.iter().filter_map(quoted::Fate::remark));
    if apply {
        cx.store.drop_model_answers();
    }
    let closing = match (files.len(), saved.len(), apply) {
        (0, ..) => NO_FILE.to_owned(),
        (_, 0, _) => "Nothing new to import.".to_owned(),
        (.., true) => screen(saved.iter().copied(), "run `tellonce import accept`") + " Undo: `tellonce undo`",
        (.., false) => format!(
            "{}\nThis is a preview, and no rule was written. Add --apply to import {}; the model is not asked again.",
            super::table(saved.iter().map(|rule| [place(rule), stops(rule)])),
            count(saved.len(), "rule")
        ),
    };
    let rule = |rule: &&Rule| {
        let stops = rule.has_checks().then(|| rule.fingerprint.describe());
        json!({"atomic_id": apply.then_some(&rule.atomic_id), "description": rule.description, "source": rule.cited_line(), "has_check": rule.has_checks(), "stops": stops})
    };
    let checks = saved.iter().filter(|rule| rule.has_checks()).count();
    let rules: Vec<Value> = saved.iter().map(rule).collect();
    let json = json!({"applied": apply, "added": saved.len(), "checks": checks, "found": {"files": files}, "rules": rules, "notes": notes});
    Ok(Report::new(notes.into_iter().chain([closing]).collect::<Vec<_>>().join("\n"), json))
}

fn place(rule: &Rule) -> String {
    rule.origin.as_ref().map(|origin| clip(&origin.source, 40)).unwrap_or_default()
}

/// What would be blocked, a line for each check. `accepting` says how to agree.
pub(super) fn screen<'a>(rules: impl Iterator<Item = &'a Rule>, accepting: &str) -> String {
    let (waiting, reminders): (Vec<&Rule>, Vec<&Rule>) = rules.partition(|rule| rule.has_checks());
    let reminders = (!reminders.is_empty()).then(|| format!("Saved {} with no check.", count(reminders.len(), "rule")));
    let rows = super::table(waiting.iter().map(|rule| [format!("  {}", rule.atomic_id), place(rule), stops(rule)]));
    let checks = (!waiting.is_empty()).then(|| {
        format!(
            "{} would block:\n{rows}\nThey only warn until you {accepting}; `tellonce rule set ID off` leaves one out.",
            count(waiting.len(), "check")
        )
    });
    checks.into_iter().chain(reminders).collect::<Vec<_>>().join(" ")
}

/// The checks that wait for acceptance in this project.
pub fn waiting(env: &Environment) -> Result<Report> {
    let mut rules = open::current(env)?.rules.active()?;
    rules.retain(|rule| rule.awaits_acceptance() && rule.has_checks());
    let text =
        if rules.is_empty() { NONE_WAITING.to_owned() } else { screen(rules.iter(), "run `tellonce import accept`") };
    Ok(Report::new(text, json!({"waiting": rules.iter().map(|rule| &rule.atomic_id).collect::<Vec<_>>()})))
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
    let mut reading = import::history::gather(&mut import, filter)?;
    let is_asked = |it: &Candidate| {
        Queue::of(&import.contexts[it.project].project).all().iter().any(|entry| entry.question == question(it))
    };
    reading.candidates.retain(|it| !is_asked(it) && !queue::covers(&import.contexts[it.project], &it.text));
    import.carry_out(apply, "past sessions", |contexts, _, transaction| {
        let Some(transaction) = transaction else { return Ok(()) };
        for it in reading.candidates.iter().rev() {
            Queue::of(&contexts[it.project].project).add(transaction, question(it), &it.text, contexts[0].now)?;
        }
        Ok(())
    })?;
    if apply && filter.asks_model {
        import.here().store.drop_model_answers();
    }
    if !reading.candidates.is_empty() {
        let fate = if apply { "now wait in" } else { "would wait in" };
        import.notes.push(format!(
            "{} may hold a rule; `tellonce import history --model` has a model read them. These {fate} `tellonce pending`, each in its project:",
            count(reading.cued, "more message")
        ));
        import.notes.extend(reading.candidates.iter().map(|it| format!("  {}x  {}", it.times, clip(&it.text, 110))));
    }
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
    Ok(present(&import, apply, vec![opening], json!(reading), reading.candidates.len()))
}

fn question(candidate: &Candidate) -> Question {
    Question::Unsaved {
        observation: format!("history {:016x}", crate::base::text::stable_hash(candidate.text.as_bytes())),
    }
}

pub fn accept(env: &Environment, ids: &[String], everywhere: bool) -> Result<Report> {
    let cx = open::to_change(env)?;
    let done = accept::accept(&cx, ids, everywhere)?;
    let mut lines: Vec<String> =
        done.accepted.iter().map(|rule| format!("{}\n    blocks {}", cite(rule), stops(rule))).collect();
    lines.extend(done.held.iter().map(accept::why_held));
    let when = if cx.settings.mode.blocks() { "" } else { " They block after `pt-mode enforce`." };
    lines.push(match done.accepted.len() {
        0 if done.held.is_empty() => NONE_WAITING.to_owned(),
        0 => "Nothing was changed.".to_owned(),
        number => format!("Accepted {}.{when} Undo: `tellonce undo`", count(number, "check")),
    });
    let ids = |rules: &[Rule]| rules.iter().map(|rule| rule.atomic_id.clone()).collect::<Vec<_>>();
    Ok(Report::new(lines.join("\n"), json!({"accepted": ids(&done.accepted), "held": ids(&done.held)})))
}

fn stops(rule: &Rule) -> String {
    if !rule.has_checks() {
        return format!("nothing; it reminds of \"{}\"", clip(&rule.description, 80));
    }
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

    let rest = if others > 0 {
        format!(", and {} for the logs, the queue or the settings", count(others, "item"))
    } else {
        String::new()
    };
    let what = format!("{} ({checks} with a check){rest}", count(added, "rule"));
    let mut closing = vec![match (added + others, apply) {
        (0, _) => "Nothing new to import.".to_owned(),
        (_, true) => format!("Imported {what}. Undo: `tellonce undo`"),
        (_, false) => format!("This is a preview, and nothing was written. Add --apply to import {what}."),
    }];
    closing.extend((known > 0).then(|| format!("Already known: {}.", count(known, "rule"))));
    let all = if new.iter().any(|arrival| arrival.project > 0) { " --all" } else { "" };
    closing.extend((checks > 0).then(|| {
        format!(
            "Imported checks only warn. Once they look right, `tellonce import accept{all}` lets them all block; \
            `tellonce rule set ID off` drops one."
        )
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
    let scope = import.contexts[arrival.project].scope(rule.shelf);
    let former = arrival.former.as_ref().map(|(_, id)| id).filter(|id| arrival.id.as_ref() != Some(id));
    let labels = [
        arrival.times.map(|times| format!("{times}x")),
        arrival.id.as_ref().map(RuleId::to_string),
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
        "scope": import.contexts[arrival.project].scope(rule.shelf),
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
