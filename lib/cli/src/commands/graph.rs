//! `tellonce graph`, and the graph's part of `show` and `reset`.

use std::collections::BTreeMap;

use anyhow::{Context as _, Result, bail, ensure};
use chrono::{DateTime, Local, Utc};
use serde_json::json;

use super::{Report, table};
use crate::action::absolute;
use crate::base::environment::Environment;
use crate::base::text::{count, one_line};
use crate::context::Context;
use crate::knowledge::database;
use crate::knowledge::graph::schedule::Schedule;
use crate::knowledge::graph::{Entry, Graph, Kind, Role, Summary, WorkTree, update};
use crate::rulebook::{knowledge, open};
use crate::store::Store;
use crate::store::records::Failure;

const OUT_OF_DATE: &str = "Files have changed since the last update; `tellonce graph --update` reads them.";

struct Place {
    cx: Context,
    tree: WorkTree,
}

impl Place {
    fn find(env: &Environment) -> Result<Self> {
        let mut cx = open::here(env)?;
        // Without git, a folder belongs to the nearest one around it that a session has built a graph for.
        if !cx.project.root.join(".git").exists()
            && let Some(db) = database::open_if_present(&cx.store)?
        {
            for folder in env.working_dir().ancestors() {
                let outer = open::at(env, cx.store.clone(), folder, Some(folder));
                if knowledge::work_tree(&outer).map(|tree| Graph::of(&db, &tree)).transpose()?.flatten().is_some() {
                    cx = outer;
                    break;
                }
            }
        }
        let tree = knowledge::work_tree(&cx);
        let refusal = || format!("{} is not a project, so it has no graph; run this in one", cx.project.root.display());
        Ok(Self { tree: tree.with_context(refusal)?, cx })
    }

    fn schedule(&self) -> Schedule<'_> {
        Schedule::new(&self.cx.store, &self.tree)
    }

    /// `None` if there is no graph yet.
    fn read<T>(&self, from: impl FnOnce(&Graph) -> Result<T>) -> Result<Option<T>> {
        let read = || {
            let Some(db) = database::open_if_present(&self.cx.store)? else { return Ok(None) };
            // One snapshot, whatever an updater does meanwhile.
            let snapshot = db.unchecked_transaction()?;
            Graph::of(&snapshot, &self.tree)?.as_ref().map(from).transpose()
        };
        database::heal(&self.cx.store, read())
    }

    /// Builds the graph if there is none.
    fn read_built<T>(&self, from: impl Fn(&Graph) -> Result<T>) -> Result<T> {
        self.schedule().catch_up(self.cx.now)?;
        if let Some(found) = self.read(&from)? {
            return Ok(found);
        }
        self.schedule().update_now(self.cx.now)?;
        self.read(from)?.context("the graph was reset while it was built; try again")
    }

    fn is_current(&self) -> Result<bool> {
        database::open_if_present(&self.cx.store)?.map_or(Ok(false), |db| update::is_current(&db, &self.tree))
    }
}

pub fn file(env: &Environment, given: &str, update_first: bool) -> Result<Report> {
    let place = Place::find(env)?;
    let (root, here) = (&place.tree.root, absolute(env.working_dir(), given));
    // The graph prints paths from the root, and those can be pasted back from any folder.
    let path = Some(absolute(root, given)).filter(|from_root| !here.exists() && from_root.exists()).unwrap_or(here);
    let outside = || format!("{given} is outside {}; run this in the file's own project", root.display());
    let name = place.tree.name_of(&path).with_context(outside)?;
    ensure!(!path.is_dir(), "{given} is a folder; name a file, or see `tellonce show --graph`");
    ensure!(
        Kind::of(&name).is_some(),
        "{given} is not Rust, Python, TypeScript, JavaScript or Go, which the graph covers"
    );
    if update_first {
        place.schedule().update_now(place.cx.now)?;
    }
    let (entry, is_current) = (place.read_built(|graph| graph.entry(&name))?, place.is_current()?);
    let entry = match entry {
        _ if !path.exists() => bail!("there is no file {}", path.display()),
        Some(entry) => entry,
        None if is_current => bail!("{name} is not in the graph: it is ignored, or part of an installed package"),
        None => bail!("{name} is not in the graph. {OUT_OF_DATE}"),
    };
    let mut json = serde_json::to_value(&entry)?;
    json["is_current"] = is_current.into();
    Ok(Report::new(format!("{}\n{}", describe(&entry), if is_current { "" } else { OUT_OF_DATE }), json))
}

fn describe(entry: &Entry) -> String {
    let or_none = |text: String| if text.is_empty() { "none".to_owned() } else { text };
    let mut rows = Vec::new();
    let mut add = |label: &str, values: Vec<String>| {
        let values = if values.is_empty() { vec!["none".to_owned()] } else { values };
        rows.extend(values.into_iter().enumerate().map(|(at, it)| [if at == 0 { label } else { "" }.to_owned(), it]));
    };
    let wrapped = |names: &[String]| names.chunks(5).map(|line| line.join(", ")).collect();
    match &entry.skipped {
        Some(reason) => add("skipped", vec![reason.clone()]),
        None => add("exports", wrapped(&entry.exports)),
    }
    add("imports", entry.imports.clone());
    add("imported by", entry.importers.clone());
    if entry.role == Role::Source {
        let test =
            entry.test_file.clone().map(|test| if test == entry.path { "in the file itself".to_owned() } else { test });
        add("test", vec![or_none(test.unwrap_or_default())]);
        for (label, names) in [("in a test", &entry.tested_functions), ("in no test", &entry.untested_functions)] {
            if !names.is_empty() {
                add(label, wrapped(names));
            }
        }
    }
    let lines = if entry.skipped.is_some() { String::new() } else { count(entry.lines as usize, "line") + ", " };
    format!("{} ({lines}changed {})\n{}", one_line(&entry.path), local(entry.last_change), table(rows))
}

fn local(time: DateTime<Utc>) -> String {
    time.with_timezone(&Local).format("%Y-%m-%d %H:%M").to_string()
}

pub fn all(env: &Environment, update_first: bool) -> Result<Report> {
    let place = Place::find(env)?;
    if update_first {
        place.schedule().update_now(place.cx.now)?;
    }
    let entries = place.read_built(|graph| graph.entries())?;
    let row = |entry: &Entry| {
        let test = entry.test_file.clone().or_else(|| Some(format!("(skipped: {})", entry.skipped.as_ref()?)));
        [
            entry.path.clone(),
            entry.imports.len().to_string(),
            entry.importers.len().to_string(),
            test.unwrap_or_default(),
        ]
    };
    let heading = ["FILE", "IMPORTS", "IMPORTERS", "TEST"].map(str::to_owned);
    let text = table([heading].into_iter().chain(entries.iter().map(row)));
    Ok(Report::new(
        format!("{text}\n{}", if place.is_current()? { "" } else { OUT_OF_DATE }),
        serde_json::to_value(entries)?,
    ))
}

pub fn update(env: &Environment) -> Result<Report> {
    let place = Place::find(env)?;
    let work = place.schedule().update_now(place.cx.now)?;
    let (files, skipped) = place.read(|graph| Ok((graph.size()?, graph.skipped()?)))?.unwrap_or_default();
    let done = match (work.parsed, work.removed, work.resolved) {
        (0, 0, 0) => "Nothing has changed".to_owned(),
        (parsed, removed, _) => format!("Read {} and removed {removed}", count(parsed, "file")),
    };
    let text = format!("{done}. The graph holds {}{}.", count(files, "file"), skipped_note(&skipped));
    let json = json!({"parsed": work.parsed, "removed": work.removed, "resolved": work.resolved, "files": files, "skipped": skipped});
    Ok(Report::new(text, json))
}

fn skipped_note(skipped: &BTreeMap<String, usize>) -> String {
    let reasons: Vec<String> = skipped.iter().map(|(reason, number)| format!("{number} {reason}")).collect();
    if reasons.is_empty() { String::new() } else { format!(" (skipped: {})", reasons.join(", ")) }
}

/// The updater that a hook starts in the root of a work tree. Nobody sees its output, so a failure goes to the log.
pub fn background(env: &Environment) -> Result<Report> {
    let root = env.working_dir();
    let cx = open::at(env, Store::open(env)?, root, Some(root));
    let served = knowledge::work_tree(&cx).map_or(Ok(()), |tree| Schedule::new(&cx.store, &tree).serve(cx.now));
    if let Err(error) = &served
        && database::path(&cx.store).exists()
    {
        let message = one_line(&crate::base::redact::redact(&format!("cannot update the graph: {error:#}")));
        cx.store.errors().append(&Failure { timestamp: cx.now, source: "tellonce graph".to_owned(), message })?;
    }
    served.map(|()| Report::plain(""))
}

pub fn show(env: &Environment) -> Result<Report> {
    let place = Place::find(env)?;
    place.schedule().catch_up(place.cx.now)?;
    let summary = place.read(|graph| graph.summary())?;
    let is_current = summary.is_some() && place.is_current()?;
    let text = match &summary {
        Some(summary) => format!("{}\n{}", summarise(summary), if is_current { "" } else { OUT_OF_DATE }),
        None => "There is no graph yet. The next session builds it, or `tellonce graph --update` now.".to_owned(),
    };
    let summary = summary.unwrap_or_default();
    let mut json = serde_json::to_value(&summary)?;
    json["share_with_tests"] = share_with_tests(&summary).into();
    json["is_current"] = is_current.into();
    Ok(Report::new(text, json))
}

fn share_with_tests(summary: &Summary) -> f64 {
    summary.with_tests as f64 / summary.source_files.max(1) as f64
}

fn summarise(summary: &Summary) -> String {
    let (percent, sources) = (share_with_tests(summary) * 100.0, count(summary.source_files, "source file"));
    let mut text = table([
        ["files tracked".to_owned(), format!("{}{}", summary.files, skipped_note(&summary.skipped))],
        ["with tests".to_owned(), format!("{percent:.0}% ({} of {sources})", summary.with_tests)],
        ["last update".to_owned(), summary.last_update.map(local).unwrap_or_default()],
    ]);
    if !summary.most_imported_untested.is_empty() {
        let rows =
            summary.most_imported_untested.iter().map(|file| [file.path.clone(), count(file.importers, "importer")]);
        text += &format!("\n\nMost imported, and without a test:\n{}", table(rows));
    }
    text
}
