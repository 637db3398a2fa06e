//! Slow housekeeping. A hook starts it once a day as a detached `tellonce upkeep`, and does not wait.

mod counts;
pub mod upgrade;

use std::time::Duration;

use anyhow::Result;
use chrono::{DateTime, TimeDelta, Utc};
use serde_json::Value;

use crate::base::{files, sibling};
use crate::rulebook::learned;
use crate::store::Store;
use crate::store::log::Log;
use crate::store::records::strip_excerpts;

const KEPT_DAYS: i64 = 30;

pub fn start_if_due(store: &Store, now: DateTime<Utc>) -> Result<()> {
    let marker = store.cache().join("upkeep");
    let last = std::fs::read_to_string(&marker).ok().and_then(|text| text.parse::<DateTime<Utc>>().ok());
    // Either way round, as the clock may have been set back.
    if last.is_some_and(|last| (now - last).abs() < TimeDelta::days(1)) {
        return Ok(());
    }
    files::replace_derived(&marker, now.to_rfc3339().as_bytes())?;
    // A new store has nothing to tidy.
    if last.is_some() { sibling::start(&["upkeep"], store.root()) } else { Ok(()) }
}

/// After 30 days the lines of a log become counts. Tool calls, errors and the state of sessions go whole.
pub fn run(store: &Store, now: DateTime<Utc>) -> Result<()> {
    let is_old = |line: &Value| {
        let time = line["timestamp"].as_str().and_then(|time| time.parse::<DateTime<Utc>>().ok());
        time.is_some_and(|time| now - time > TimeDelta::days(KEPT_DAYS))
    };
    // Only their ends are ever read.
    let expire = |log: &Log| log.keep_latest(1).and_then(|()| log.rewrite(|line| !is_old(line)));
    upgrade::clean(store, now)?;
    for folder in store.project_folders() {
        let log = |name: &str| Log::new(folder.join("obs_log").join(name));
        expire(&log("tool_calls.jsonl"))?;
        counts::fold(&log("observations.jsonl"), now, counts::of_observation)?;
        counts::fold(&log("compliance_log.jsonl"), now, counts::of_findings)?;
    }
    crate::rulebook::pruning::prune(store, &store.project_folders(), now, false)?;
    learned::pruned(store).rewrite(|line| {
        if is_old(line) {
            strip_excerpts(line);
            line["record"].as_object_mut().map(|record| record.shift_remove("words"));
        }
        true
    })?;
    learned::pruned(store).keep_latest(1)?;
    expire(&store.errors())?;
    let kept = Duration::from_hours(KEPT_DAYS as u64 * 24);
    let folders = [store.cache().join("sessions"), store.model_answers()];
    for entry in folders.iter().flat_map(|folder| walkdir::WalkDir::new(folder).min_depth(1)).flatten() {
        if entry.metadata()?.modified()?.elapsed().is_ok_and(|age| age > kept) {
            std::fs::remove_file(entry.path())?;
        }
    }
    remove_abandoned_drafts(store);
    // After an upgrade, for a user who runs no memory command.
    crate::knowledge::memory::Notebook::if_present(store, "", now, |notebook| notebook.renew_index()).map(drop)
}

/// What a crash left half written may hold words that have been deleted since.
fn remove_abandoned_drafts(store: &Store) {
    for entry in walkdir::WalkDir::new(store.root()).into_iter().flatten() {
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if entry.file_name().to_string_lossy().starts_with(files::DRAFT_PREFIX) && age() > Some(Duration::from_hours(1))
        {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}
