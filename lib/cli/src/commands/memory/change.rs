//! The memory commands that add, move or remove notes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context as _, Result};
use chrono::TimeDelta;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{ALL, day, line, name_of, parse_word, project_at, project_key, reading, writing};
use crate::base::environment::Environment;
use crate::base::files;
use crate::base::redact::redact;
use crate::base::text::count;
use crate::commands::Report;
use crate::context::Context;
use crate::knowledge::database;
use crate::knowledge::memory::digest::Work;
use crate::knowledge::memory::exchange::{self, Incoming};
use crate::knowledge::memory::journal::Journal;
use crate::knowledge::memory::note::{Importance, Kind, Note};
use crate::knowledge::memory::paths;
use crate::knowledge::memory::save::Operation;
use crate::rulebook::knowledge;
use crate::store::session::Session;

// It is also the input of the MCP tool, where each word of a doc comment costs tokens.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewNote {
    pub content: String,
    #[serde(rename = "type")]
    #[schemars(extend("enum" = Kind::WORDS))]
    pub kind: Option<String>,
    #[schemars(extend("enum" = Importance::WORDS))]
    pub importance: Option<String>,
    pub tags: Option<Vec<String>>,
    /// Saving under the same key revises the note.
    pub topic_key: Option<String>,
    /// Paths or globs.
    pub affects: Option<Vec<String>>,
    pub rationale: Option<String>,
    /// The error's text, to know it again.
    pub error: Option<String>,
    pub solution: Option<String>,
    pub code: Option<String>,
    pub change: Option<String>,
    pub project: Option<String>,
    pub supersedes: Option<i64>,
    #[schemars(skip)]
    pub confidence: Option<f64>,
    /// The one that a hook has named. Not every host tells its shell or its servers.
    #[serde(skip)]
    pub session: Option<String>,
}

pub fn init(env: &Environment) -> Result<Report> {
    writing(env, |_, cx| {
        let path = database::path(&cx.store);
        Ok(Report::new(format!("Notes are kept in {}", path.display()), json!({"database": path.to_string_lossy()})))
    })
}

pub fn save(env: &Environment, new: NewNote) -> Result<Report> {
    let (kind, importance) = (parse_word(new.kind.as_deref())?, parse_word(new.importance.as_deref())?);
    writing(env, |notebook, cx| {
        let key = project_key(notebook, cx, new.project.as_deref())?;
        let root = &cx.project.root;
        // As it was typed in a subfolder, if that is where it is.
        let from_root = |pattern: &str| {
            let typed = crate::action::absolute(env.working_dir(), pattern.trim());
            let is_there = |base: &Path| base.join(paths::fixed_part(pattern.trim())).exists();
            let is_local = typed.starts_with(root) && (is_there(env.working_dir()) || !is_there(root));
            paths::normalised(&if is_local { typed.to_string_lossy() } else { pattern.into() }, root)
        };
        let session = new.session.or_else(|| crate::hosts::calling_session(env).map(|(_, id)| id.to_owned()));
        let note = Note {
            kind: kind.unwrap_or_default(),
            importance: importance.unwrap_or_default(),
            confidence: new.confidence.unwrap_or(1.0),
            tags: new.tags.unwrap_or_default(),
            // Redacted first, as tidying a path turns a URL's `//` into `/`.
            affects: redact(&new.affects.unwrap_or_default().join("\n"))
                .lines()
                .filter(|it| !it.trim().is_empty())
                .map(from_root)
                .collect(),
            topic_key: new.topic_key,
            change_name: new.change,
            rationale: new.rationale,
            error: new.error,
            solution: new.solution,
            code_snippet: new.code,
            project_path: (key == cx.project.key).then(|| root.to_string_lossy().into_owned()),
            session: session.clone(),
            ..Note::new(&new.content, cx.now)
        };
        let is_found = |note: &Note| !matches!(note.kind, Kind::Insight | Kind::Convention) || note.error.is_some();
        let edited =
            session.as_deref().filter(|_| is_found(&note)).map(|id| edited_in_turn(cx, id)).unwrap_or_default();
        let note = if key == cx.project.key { note.resting_on(root, &edited) } else { note };
        let saved = notebook.of(&key).undoably(&cx.store, |notebook| {
            let saved = notebook.save(note, (kind, importance), new.supersedes.as_slice())?;
            let verb = if saved.operation == Operation::Created { "saving" } else { "revising" };
            let summary = format!("{verb} note {}", saved.note.id);
            Ok((saved, summary))
        })?;
        if let Some(id) = session.filter(|_| saved.note.project == cx.project.key) {
            // At worst a hook adds a note of its own, or sends this one back to its author.
            let _ = Session::update(&cx.store, &id, |session| {
                session.this_turn.noted.push(saved.note.id);
                session.is_news(&saved.note.mark(None))
            });
        }
        let done = match saved.operation {
            Operation::Created => "Saved",
            Operation::Revised => "Revised",
            Operation::Known => "Already known as",
        };
        let superseded = |id| format!("\nIt supersedes #{id}. If both hold: `tellonce memory restore {id}`");
        let text =
            format!("{done} {}{}", line(&saved.note), saved.superseded.iter().map(superseded).collect::<String>());
        let mut json = json!(saved.note);
        (json["operation"], json["superseded"]) = (json!(saved.operation), json!(saved.superseded));
        Ok(Report::new(text, json))
    })
}

fn edited_in_turn(cx: &Context, session: &str) -> Vec<String> {
    let turn = Session::read(&cx.store, session).turn;
    Work::of(&Journal::of(&cx.store, session).latest(turn), turn).edited
}

pub fn retire(env: &Environment, id: i64) -> Result<Report> {
    let note = writing(env, |notebook, cx| {
        notebook.undoably(&cx.store, |notebook| Ok((notebook.retire(id)?, format!("retiring note {id}"))))
    })?;
    Ok(Report::new(note.retirement(), json!(note)))
}

pub fn delete(env: &Environment, id: i64, permanently: bool) -> Result<Report> {
    let deleted = writing(env, |notebook, cx| match permanently {
        false => notebook.undoably(&cx.store, |notebook| Ok((notebook.delete(id)?, format!("deleting note {id}")))),
        // The history first, so that a deletion that was cut short can be run again. The note may be only there.
        true => {
            let dropped = cx.store.drop_note_from_history(id)?;
            let deleted = notebook
                .delete(id)
                .or_else(|error| anyhow::Ok(vec![serde_json::from_value(dropped.ok_or(error)?)?]))?;
            cx.store.mark_irreversible("a deletion for good", cx.now).map(|()| deleted)
        }
    })?;
    let note = &deleted[0];
    let text = match permanently {
        true => format!("Deleted for good: {}", line(note)),
        false => format!(
            "Deleted {}\nUndo: `tellonce undo`. To leave no copy: `tellonce memory delete {id} --permanently`",
            line(note)
        ),
    };
    Ok(Report::new(text, json!({"deleted": note})))
}

pub fn restore(env: &Environment, id: i64) -> Result<Report> {
    let note = writing(env, |notebook, cx| {
        notebook.undoably(&cx.store, |notebook| Ok((notebook.restore(id)?, format!("restoring note {id}"))))
    })?;
    Ok(Report::new(format!("Active again: {}", line(&note)), json!(note)))
}

pub fn prune(env: &Environment, older_than_days: Option<u16>, dry_run: bool) -> Result<Report> {
    let surplus = writing(env, |notebook, cx| {
        cx.rules.revalidate()?;
        let surplus =
            knowledge::surplus_notes(cx, notebook, older_than_days.map(|days| cx.now - TimeDelta::days(days.into())))?;
        if !dry_run {
            let summary = format!("archiving {}", count(surplus.notes.len(), "note"));
            notebook.undoably(&cx.store, |notebook| Ok((notebook.archive(&surplus)?, summary)))?;
        }
        Ok(surplus)
    })?;
    let what = format!("{} and {}", count(surplus.notes.len(), "note"), count(surplus.sessions.len(), "session"));
    let notes = surplus.notes.iter().map(|(note, why)| format!("{} ({why})\n", line(note)));
    let sessions = surplus.sessions.iter().map(|it| format!("session {}: {}\n", day(it.updated), it.summary));
    let listed: String = notes.chain(sessions).collect();
    let text = match (listed.is_empty(), dry_run) {
        (true, _) => "Nothing to prune.".to_owned(),
        (_, true) => format!("{listed}Would archive {what}."),
        (_, false) => format!("{listed}Archived {what}. `tellonce memory search --archived` still finds them."),
    };
    let notes: Vec<_> =
        surplus.notes.iter().map(|(it, why)| json!({"id": it.id, "content": it.content, "reason": why})).collect();
    Ok(Report::new(text, json!({"dryRun": dry_run, "notes": notes, "sessions": surplus.sessions})))
}

pub fn export(env: &Environment, file: Option<&str>, project: Option<&str>) -> Result<Report> {
    let (notes, now) = reading(env, |notebook, cx| {
        let key = project_key(notebook, cx, project.filter(|name| *name != ALL))?;
        Ok((notebook.of(&key).export(project == Some(ALL))?, cx.now))
    })?;
    let (notes, private): (Vec<_>, Vec<_>) = notes.into_iter().partition(|it| it.shareable || project == Some(ALL));
    let all = json!({"exportedAt": now, "count": notes.len(), "notShareable": private.len(), "memories": notes});
    // Escaped, or printing it as text would replace them.
    let escaped = |letter: char| {
        if ('\u{7f}'..='\u{9f}').contains(&letter) { format!("\\u{:04x}", letter as u32) } else { letter.into() }
    };
    let Some(file) = file else {
        return Ok(Report::new(format!("{all:#}").chars().map(escaped).collect::<String>(), all));
    };
    files::replace(&env.working_dir().join(file), format!("{all:#}\n").as_bytes())?;
    let mut text = format!("Wrote {} to {file}", count(notes.len(), "note"));
    if !private.is_empty() {
        text += &format!(", and left out {} marked as not shareable", count(private.len(), "note"));
    }
    Ok(Report::new(text, json!({"file": file, "count": notes.len(), "notShareable": private.len()})))
}

/// `source` names the text in errors.
pub fn import(env: &Environment, source: &str, text: &str, project: Option<&str>) -> Result<Report> {
    let mut records =
        exchange::parse(text, env.now()).with_context(|| format!("nothing was imported from {source}"))?;
    writing(env, |notebook, cx| {
        let chosen = project.map(|_| project_key(notebook, cx, project)).transpose()?;
        let keys = destinations(&records, cx);
        let mut by_project = BTreeMap::<String, usize>::new();
        for Incoming { note, .. } in &mut records {
            note.project =
                chosen.clone().unwrap_or_else(|| keys[&(note.project_path.clone(), note.project.clone())].clone());
            *by_project.entry(note.project.clone()).or_default() += 1;
        }
        let summary = format!("importing notes from {}", crate::base::redact::excerpt(source, 80));
        let tally = notebook.undoably(&cx.store, |notebook| Ok((notebook.import(records)?, summary)))?;
        let elsewhere = by_project.iter().filter(|(key, _)| **key != cx.project.key);
        let elsewhere: String =
            elsewhere.map(|(key, notes)| format!("\n{notes} of the file's belong to {}.", name_of(key))).collect();
        let (new, revised, unchanged) = (count(tally.imported, "note"), tally.revised, tally.unchanged);
        let archived =
            if tally.archived > 0 { format!(", {} outdated and archived", tally.archived) } else { String::new() };
        let mut json = json!(tally);
        json["projects"] = json!(by_project);
        Ok(Report::new(
            format!("Imported {new}; {revised} revised, {unchanged} already here{archived}.{elsewhere}"),
            json,
        ))
    })
}

/// The project for each `projectPath` and `project` of a file. A folder that exists here decides. One that does not
/// is on a teammate's machine, and means this project unless the file holds several.
fn destinations(records: &[Incoming], cx: &Context) -> BTreeMap<(Option<String>, String), String> {
    let origins: BTreeSet<_> =
        records.iter().map(|it| (it.note.project_path.clone(), it.note.project.clone())).collect();
    let folder_name = |path: &str| path.rsplit(['/', '\\']).find(|part| !part.is_empty()).map(str::to_owned);
    let identity = |(path, key): &(Option<String>, String)| match key.is_empty() {
        true => path.as_deref().and_then(folder_name),
        false => Some(key.clone()),
    };
    let has_several = origins.iter().filter_map(identity).collect::<BTreeSet<_>>().len() > 1;
    let is_key = |key: &str| !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-');
    let destination = |(path, key): &(Option<String>, String)| match path.as_deref() {
        Some(path) if Path::new(path).is_absolute() && Path::new(path).is_dir() => project_at(cx, path).key,
        Some(path) if folder_name(path).as_ref() == Some(&cx.project.name) => cx.project.key.clone(),
        _ if has_several && is_key(key) => key.clone(),
        Some(path) if has_several => project_at(cx, path).key,
        _ => cx.project.key.clone(),
    };
    origins.into_iter().map(|origin| (origin.clone(), destination(&origin))).collect()
}
