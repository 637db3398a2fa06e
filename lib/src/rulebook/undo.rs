//! Goes back and forth in the history, in whichever project a change was made.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use chrono::{DateTime, Utc};

use crate::base::files;
use crate::base::text::{clip, one_line};
use crate::context::Context;
use crate::knowledge::memory::Notebook;
use crate::rules::rule::ShelfKind;
use crate::store::history::{Change, NoteVersions, Stack};
use crate::store::settings::{self, Settings};
use crate::store::shelf::Shelf;
use crate::store::transaction::Transaction;

/// Says what the change was, and whether it could be reversed. Either way the next call goes further back.
pub fn reverse_latest(cx: &Context, stack: Stack, force: bool) -> Result<(String, bool)> {
    let transaction = cx.begin()?;
    let none = if stack == Stack::Done { "there is nothing to undo" } else { "there is nothing to redo" };
    let entry = cx.store.latest_changes(stack).next().context(none)??;
    if entry.1.files.is_empty() && entry.1.notes.is_empty() {
        return files::remove_if_present(&entry.0).map(|()| (entry.1.summary, false));
    }
    Ok((reverse(cx, transaction, &entry, force)?, true))
}

/// Undoes the latest change to anything but notes, if `is_meant` accepts its summary and time.
pub fn undo_if(cx: &Context, is_meant: impl Fn(&str, DateTime<Utc>) -> bool) -> Result<Option<String>> {
    let transaction = cx.begin()?;
    let mut entries = cx.store.latest_changes(Stack::Done).map_while(Result::ok);
    let latest = entries.find(|(_, change)| !change.files.is_empty());
    let meant = latest.filter(|(_, change)| is_meant(&change.summary, change.timestamp));
    meant.map(|entry| reverse(cx, transaction, &entry, false)).transpose()
}

fn reverse(cx: &Context, transaction: Transaction, entry: &(PathBuf, Change), force: bool) -> Result<String> {
    let put_notes = |notes: &mut [NoteVersions]| match notes.is_empty() {
        true => Ok(()),
        false => Notebook::with(&cx.store, &cx.project.key, cx.now, |it| it.put_versions(notes, force)),
    };
    transaction.reverse(entry, force, put_notes)?;
    let (change, root) = (&entry.1, cx.store.root());
    let paths: Vec<PathBuf> = change.files.iter().map(|file| root.join(&file.path)).collect();
    let on_other_shelf =
        |path: &&PathBuf| path.starts_with(root) && !cx.rules.shelves.iter().any(|shelf| shelf.holds(path));
    for folder in paths.iter().filter(on_other_shelf).filter_map(|path| path.parent()) {
        if folder.ends_with("memory") {
            Shelf::new(&cx.store, ShelfKind::Project, folder.to_owned()).revalidate()?;
        }
    }
    let mut summary = change.summary.clone();
    let note = change.notes.iter().find(|note| summary.ends_with(&format!("note {}", note.id)));
    let note = note.and_then(|note| match change.stack {
        Stack::Done => note.after.as_ref().or(note.before.as_ref()),
        Stack::Undone => note.before.as_ref().or(note.after.as_ref()),
    });
    summary.extend(note.and_then(|it| it["content"].as_str()).map(|it| format!(" \"{}\"", clip(&one_line(it), 80))));

    let of_file =
        |path: &PathBuf| path.strip_prefix(root.join("projects")).ok()?.iter().next()?.to_str().map(str::to_owned);
    let of_note = note.and_then(|note| note["project"].as_str().map(str::to_owned));
    let elsewhere = paths.iter().filter_map(of_file).chain(of_note).find(|key| *key != cx.project.key);
    summary.extend(elsewhere.map(|key| format!(", in the project {key}")));
    if paths.contains(&settings::config_path(&cx.env)?) {
        settings::remember_mode(&cx.env)?;
        let settings = Settings::load(&cx.env, Some(&cx.project.key));
        if !settings.judges() {
            cx.store.drop_judge_messages();
        }
        summary += &format!("; the mode here is {}", settings.mode);
    }
    Ok(summary)
}
