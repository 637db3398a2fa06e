//! `dashboard --line`. A host runs it after every message, so it reads no rule file and no log segment twice.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Result, ensure};
use chrono::Local;
use serde_json::json;

use super::activity::{Calendar, Incident, Tally, day_of};
use crate::action;
use crate::base::environment::Environment;
use crate::base::files;
use crate::base::text::{count, hash};
use crate::commands::Report;
use crate::context::Context;
use crate::hosts::status_line::Request;
use crate::rulebook::{open, queue};
use crate::store::Store;
use crate::store::session::Session;
use crate::store::settings::Mode;

const INPUT_PATIENCE: Duration = Duration::from_millis(50);

pub fn line(env: &Environment) -> Report {
    // A status bar shows nothing of a command that fails.
    describe(env, read_request().unwrap_or_default()).unwrap_or_else(|error| {
        Report::new("tellonce is not working: run `tellonce doctor`", json!({"error": format!("{error:#}")}))
    })
}

fn read_request() -> Option<Request> {
    if std::io::stdin().is_terminal() {
        return None;
    }
    let (sender, receiver) = mpsc::channel();
    // If the input never comes, the thread ends with the process.
    std::thread::Builder::new().spawn(move || sender.send(Request::read(std::io::stdin().lock()))).ok()?;
    receiver.recv_timeout(INPUT_PATIENCE).ok()?
}

fn describe(env: &Environment, request: Request) -> Result<Report> {
    let store = Store::open(env)?.impatient();
    let start = request.session_id.and_then(|id| Session::read(&store, &id).start);
    let cwd = action::absolute(env.working_dir(), request.cwd.unwrap_or_default());
    let cx = open::at(env, store, &cwd, start.as_deref());
    let mode = cx.settings.mode;
    ensure!(mode == Mode::Off || !crate::install::lacks_binaries(env), "a binary is missing");
    let mut rules = 0;
    for shelf in &cx.rules.shelves {
        rules += shelf.entries()?.iter().filter(|entry| entry.tier > 0).count();
    }
    let (week, pending, problems) = (week(&cx), queue::pending(&cx).len(), cx.problems()?.len());

    let found = [(week.blocks, "block"), (if mode.blocks() { 0 } else { week.would_block }, "would-be block")];
    let found = found.into_iter().filter(|(number, _)| *number > 0).map(|(number, noun)| count(number, noun));
    let details = [
        Some(count(rules, "rule")),
        found.reduce(|one, other| format!("{one}, {other}")).map(|found| format!("{found} this week")),
        (pending > 0).then(|| format!("{pending} waiting")),
        (problems > 0).then(|| count(problems, "problem")),
    ];
    let details = details.into_iter().flatten().filter(|_| mode != Mode::Off);
    let text = details.fold(format!("tellonce {mode}"), |line, detail| format!("{line} · {detail}"));
    let json = json!({"line": text, "mode": mode, "rules": rules, "week": week, "pending": pending});
    Ok(Report::new(text, json))
}

/// Each segment's counts are kept in the cache for as long as its file stays the same.
fn week(cx: &Context) -> Tally {
    let cache = cx.store.cache().join("status").join(format!("{}.json", cx.project.key));
    let kept = files::read_text(&cache, 64 << 20).ok().and_then(|text| serde_json::from_str(&text).ok());
    let mut kept: BTreeMap<u64, Calendar> = kept.unwrap_or_default();
    let zone = cx.now.with_timezone(&Local).offset().local_minus_utc();
    let (mut current, mut has_changed) = (BTreeMap::new(), false);
    for path in cx.project.compliance().segments() {
        let Ok(metadata) = path.metadata() else { continue };
        let stamp = hash(&(&path, metadata.len(), metadata.modified().ok(), zone));
        has_changed |= !kept.contains_key(&stamp);
        current.insert(stamp, kept.remove(&stamp).unwrap_or_else(|| count_segment(&path)));
    }
    if has_changed && let Ok(bytes) = serde_json::to_vec(&current) {
        // Without the cache it is only slower.
        let _ = files::replace_derived(&cache, &bytes);
    }
    current.values().map(|calendar| calendar.week(day_of(cx.now))).sum()
}

fn count_segment(path: &Path) -> Calendar {
    let mut calendar = Calendar::default();
    Incident::in_segment(path).for_each(|incident| calendar.add(&incident, incident.verdict()));
    calendar
}
