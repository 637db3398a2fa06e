//! Whether the store can be used, its settings and rule files can be read, and the hooks have been well.

use std::collections::BTreeSet;

use anyhow::Result;
use chrono::{Local, TimeDelta};

use super::{Found, Problem};
use crate::base::environment::Environment;
use crate::base::text::count;
use crate::context::Context;
use crate::install::model;
use crate::knowledge::meaning::Model;
use crate::rulebook::open;
use crate::store::records::Failure;
use crate::store::settings::{Mode, Settings, config_path};

const SHOWN_ERRORS: usize = 5;

pub fn examine(env: &Environment) -> Vec<(&'static str, Found)> {
    let parts = open::to_read(env).and_then(|cx| {
        let errors = errors(&cx, &cx.problems()?);
        Ok(vec![
            ("Settings", settings(env, &cx.settings)?),
            ("Rules", rules(&cx)?),
            ("Model", model(&cx)),
            ("Hook errors", errors),
        ])
    });
    parts.unwrap_or_else(|error| {
        let remedy = "Mend what it names; until then no rule is saved or checked.";
        let problems = vec![Problem::new("unusable-store", format!("{error:#}."), remedy)];
        vec![("Store", Found { detail: Some("cannot be opened".to_owned()), problems })]
    })
}

/// To have none is a choice, and no fault.
fn model(cx: &Context) -> Found {
    let folder = Model::folder(&cx.env, &cx.store).display().to_string();
    let warn = |code, fault: &str| {
        let message = format!("The model in {folder} is {fault}, so notes are found by their words alone.");
        vec![Problem::new(code, message, model::REMEDY).only_a_warning()]
    };
    let (detail, problems) = match Model::find(&cx.env, &cx.store) {
        Some(found) if model::check(&found) => ("notes are found by their meaning too", Vec::new()),
        Some(_) => ("not in use", warn("damaged-model", "damaged")),
        None if cx.env.var(Model::VARIABLE).is_some() => ("not in use", warn("no-model", "missing")),
        None => ("none, so notes are found by words alone; `tellonce install` fetches it", Vec::new()),
    };
    Found { detail: Some(detail.to_owned()), problems }
}

fn settings(env: &Environment, settings: &Settings) -> Result<Found> {
    let remedy = format!(
        "Correct it in {}, or wherever it is set; `tellonce paths` shows what holds.",
        config_path(env)?.display()
    );
    let mut problems: Vec<_> = settings.problems.iter().map(|it| Problem::new("bad-setting", it, &remedy)).collect();
    let unused = settings.not_followed.iter().map(|it| Problem::new("unused-setting", it, "Correct or remove it."));
    let switches = [
        (
            settings.mode == Mode::Off,
            "The mode is off, so every hook does nothing.",
            "Run `pt-mode enforce` or `pt-mode observe`.",
        ),
        (
            settings.child_session,
            "A variable keeps every hook from acting.",
            "Unset PT_CHILD_SESSION and B5_RETRIEVE_RECURSION_GUARD.",
        ),
        (
            settings.deterministic_disabled,
            "A variable switches the checks off.",
            "Unset PT_DETERMINISTIC_DISABLED and B5_DETERMINISTIC_DISABLED.",
        ),
        (
            settings.inject_disabled,
            "A variable switches the reminders off.",
            "Unset PT_INJECT_DISABLED and B5_INJECT_DISABLED.",
        ),
    ];
    let off = switches
        .into_iter()
        .filter(|it| it.0)
        .map(|(_, message, remedy)| Problem::new("switched-off", message, remedy));
    problems.extend(unused.chain(off).map(Problem::only_a_warning));
    Ok(Found { detail: Some(format!("mode {}", settings.mode)), problems })
}

fn rules(cx: &Context) -> Result<Found> {
    let remedy = "Edit or remove that file; `tellonce audit` checks them all.";
    let skipped = cx.problems()?.into_iter().filter(|it| !cx.settings.problems.contains(it));
    let mut problems: Vec<_> = skipped.map(|it| Problem::new("skipped-rule-file", it, remedy)).collect();
    if let Err(error) = cx.store.try_writing() {
        problems.push(Problem::new(
            "unusable-store",
            format!("{error:#}."),
            "Make room on its disk, or make it writable. From inside an agent's sandbox this is expected.",
        ));
    }
    let remedy = "Until then, notes and sessions may be missing.";
    let notes = crate::knowledge::database::trouble(&cx.store);
    problems.extend(notes.map(|it| Problem::new("lost-notes", format!("{it}."), remedy).only_a_warning()));
    let detail = format!("{} in {}", count(cx.rules.active()?.len(), "rule"), cx.project.name);
    Ok(Found { detail: Some(detail), problems })
}

/// Warnings, as the cause may be long gone. Those that are `known` have been named already.
fn errors(cx: &Context, known: &[String]) -> Found {
    let log = cx.store.errors();
    let mut recent = log.recent::<Failure>(256 << 10, "");
    recent.retain(|error| cx.now - error.timestamp < TimeDelta::days(7));
    let mut seen: BTreeSet<&String> = known.iter().collect();
    let describe = |error: &Failure| {
        let times = recent.iter().filter(|it| it.message == error.message).count();
        let last = error.timestamp.with_timezone(&Local).format("%Y-%m-%d %H:%M");
        let message = format!("{}: {} ({}, last at {last})", error.source, error.message, count(times, "time"));
        let remedy = format!(
            "Nothing, if it has stopped. Otherwise mend what it names, or report it; see {}.",
            log.path().display()
        );
        Problem::new("hook-error", message, remedy).only_a_warning()
    };
    let problems = recent.iter().rev().filter(|it| seen.insert(&it.message)).take(SHOWN_ERRORS).map(describe).collect();
    Found { detail: Some(format!("{} in the last 7 days", recent.len())), problems }
}
