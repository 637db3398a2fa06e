//! `tellonce reset`: starts afresh in part or in whole, after asking, and with a backup.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use serde_json::json;

use super::Report;
use super::memory::overall as notes;
use crate::base::environment::Environment;
use crate::base::files;
use crate::base::text::count;
use crate::context::Context;
use crate::knowledge::graph::schedule;
use crate::rulebook::{learned, open};
use crate::rules::rule::ShelfKind;
use crate::store::shelf::Shelf;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Global,
    Project,
    Corrections,
    Graph,
    Everything,
}

impl Part {
    fn name(self, cx: &Context) -> String {
        match self {
            Part::Global => "your global rules, and the patterns and axioms".to_owned(),
            Part::Project => format!("the rules, corrections, notes, sessions and logs of {}", cx.project.name),
            Part::Corrections => "the corrections and anti-patterns of every project (their rules stay)".to_owned(),
            Part::Graph => format!("the graph of {}", cx.project.name),
            Part::Everything => {
                "the rules, patterns, corrections, notes, sessions, graphs and logs of every project".to_owned()
            }
        }
    }

    /// Settings, installed programs and the counters of ids are in no part.
    fn files(self, cx: &Context) -> Vec<PathBuf> {
        let (root, projects) = (cx.store.root(), cx.store.project_folders());
        let of_project = |folder: &PathBuf| ["memory", "obs_log"].map(|name| files_in(&folder.join(name))).concat();
        match self {
            Part::Global => ["memory", "learning"].map(|name| files_in(&root.join(name))).concat(),
            Part::Project => of_project(&cx.project.folder),
            Part::Graph => Vec::new(),
            Part::Corrections => {
                projects.iter().map(|folder| learned::corrections(folder).path).filter(|path| path.exists()).collect()
            }
            Part::Everything => {
                Part::Global.files(cx).into_iter().chain(projects.iter().flat_map(of_project)).collect()
            }
        }
    }
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let is_data = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        path.is_file() && !name.starts_with('.') && !name.ends_with(".lock")
    };
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).filter(is_data).collect()
}

/// Nothing happens until `agrees` has seen what would go.
pub fn reset(env: &Environment, parts: &[Part], agrees: impl FnOnce(&str) -> Result<bool>) -> Result<Report> {
    let cx = open::to_change(env)?;
    let listing = || {
        let mut paths: Vec<PathBuf> = parts.iter().flat_map(|part| part.files(&cx)).collect();
        paths.sort();
        paths.dedup();
        paths
    };
    let what = parts.iter().map(|part| part.name(&cx)).collect::<Vec<_>>().join("; and ");
    let unchanged = |text: &str| Ok(Report::new(text, json!({"files": 0, "backup": null})));
    let graphs = match (parts.contains(&Part::Everything), parts.contains(&Part::Graph)) {
        (true, _) => schedule::work_trees(&cx.store, None)?,
        (_, true) => schedule::work_trees(&cx.store, Some(&cx.project.key))?,
        _ => Vec::new(),
    };
    if listing().is_empty() && !notes::has_any(&cx, parts)? {
        if graphs.is_empty() {
            return unchanged("There is nothing to reset.");
        }
        // A graph is derived from the work tree, so it has no backup.
        if !agrees(&format!("Reset {what}? The next session builds the graph again."))? {
            return unchanged("Nothing was changed.");
        }
        let dropped = schedule::reset(&cx.store, &graphs)?;
        return Ok(Report::new(format!("Reset {what}."), json!({"files": 0, "backup": null, "graph_files": dropped})));
    }
    if !agrees(&format!("Reset {what} ({})? A backup is kept.", count(listing().len(), "file")))? {
        return unchanged("Nothing was changed.");
    }

    let mut transaction = cx.begin()?;
    let paths = listing();
    let backup = back_up(&cx, &paths)?;
    transaction.report_notes(notes::reset(&cx, parts, &backup)?);
    // Logs may be large, so they are only in the backup, and not in the undo history too.
    let is_log = |path: &&PathBuf| {
        let is_learned = ["corrections.jsonl", "pending_queue.jsonl"].iter().any(|name| path.ends_with(name));
        path.parent().is_some_and(|folder| folder.ends_with("obs_log")) && !is_learned
    };
    for path in paths.iter().filter(|path| !is_log(path) && !path.ends_with("MEMORY.md")) {
        transaction.remove(path)?;
    }
    if parts.contains(&Part::Project) && !parts.contains(&Part::Global) {
        forget_patterns_of_project(&cx, &mut transaction)?;
    }
    transaction.commit(&format!("resetting {what}"), cx.now)?;
    for path in paths.iter().filter(is_log) {
        fs::remove_file(path).with_context(|| format!("cannot delete {}", path.display()))?;
    }
    for folder in cx.store.project_folders().into_iter().filter(|_| parts.contains(&Part::Everything)) {
        Shelf::new(&cx.store, ShelfKind::Project, folder.join("memory")).revalidate()?;
    }
    schedule::reset(&cx.store, &graphs)?;
    let text = format!(
        "Reset {what}.\nBackup: {}\n`tellonce undo` brings back the rules, the notes and what was learned.",
        backup.display()
    );
    Ok(Report::new(text, json!({"files": paths.len(), "backup": backup.to_string_lossy()})))
}

/// Those that were seen nowhere else.
fn forget_patterns_of_project(cx: &Context, transaction: &mut crate::store::transaction::Transaction) -> Result<()> {
    let key = &cx.project.key;
    for sheet in learned::pattern_sheets(&cx.store).into_iter().filter(|sheet| sheet.path.exists()) {
        let kept = sheet.all().into_iter().filter(|pattern| pattern.projects.iter().any(|other| other != key));
        transaction.write(&sheet.path, learned::lines(kept)?)?;
    }
    let sheet = learned::sightings(&cx.store);
    let kept = sheet.all().into_iter().filter(|sighting| sighting.context.project != *key);
    if sheet.path.exists() { transaction.write(&sheet.path, learned::lines(kept)?) } else { Ok(()) }
}

/// Copies files of the store into a new folder that is laid out like it.
fn back_up(cx: &Context, paths: &[PathBuf]) -> Result<PathBuf> {
    let (root, time) = (cx.store.root(), cx.now.format("%Y-%m-%d-%H%M%S").to_string());
    let backup = cx.store.place_for_copy(&time).context("no name is left for a backup")?;
    for path in paths.iter().chain(&files_in(&root.join("learning"))) {
        let content =
            fs::read(path).with_context(|| format!("cannot back up {}, so nothing was reset", path.display()))?;
        files::replace(&backup.join(path.strip_prefix(root)?), &content)?;
    }
    Ok(backup)
}
