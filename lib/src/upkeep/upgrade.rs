//! Takes out of a store, once, what the first release kept in it and should not have. Each step can be run again.

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde_json::Value;

use crate::action::Invocation;
use crate::action::world::{Imagined, Scene};
use crate::base::files;
use crate::base::text::map_texts;
use crate::knowledge::memory::Notebook;
use crate::rulebook::learned;
use crate::rules::check::outline::Outliner;
use crate::store::log::Log;
use crate::store::session::Session;
use crate::store::{Store, calls};

pub fn clean(store: &Store, now: DateTime<Utc>) -> Result<()> {
    if store.cleaned_mark().exists() || !store.root().is_dir() {
        return Ok(());
    }
    drop_cached(store)?;
    store.seal_history()?;
    store.copies().iter().chain([store]).try_for_each(outline_logs)?;
    // Rules do not depend on the database, and its trouble is told where notes are read.
    let _ = Notebook::if_present(store, "", now, |notebook| notebook.unbury());
    files::replace(&store.cleaned_mark(), b"")
}

fn outline_logs(store: &Store) -> Result<()> {
    let mut quoting = vec![learned::pruned(store)];
    for folder in store.project_folders() {
        let log = |name: &str| Log::new(folder.join("obs_log").join(name));
        log("tool_calls.jsonl").keep_latest(1)?;
        log("tool_calls.jsonl").rewrite(calls::outline_again)?;
        quoting.extend([
            log("compliance_log.jsonl"),
            log("observations.jsonl"),
            Log::new(learned::corrections(&folder).path),
        ]);
    }
    for log in quoting {
        log.segments()
            .iter()
            .try_for_each(|path| log.rewrite_segment(path, |text| text.lines().map(outlined_line).collect()))?;
    }
    Ok(())
}

/// The indexes, which are made again, and the commands that sessions remember.
fn drop_cached(store: &Store) -> Result<()> {
    let entries =
        |name| std::fs::read_dir(store.cache().join(name)).into_iter().flatten().flatten().map(|it| it.path());
    entries("index").try_for_each(|path| files::remove_if_present(&path))?;
    for path in entries("sessions") {
        match path.file_name().and_then(|name| name.to_str()?.rsplit_once('.')) {
            Some((_, "trail" | "journal")) => files::remove_if_present(&path)?,
            Some((id, "json")) => {
                let forget = |Session { this_turn: turn, .. }: &mut Session| {
                    (turn.blocked, turn.answered, turn.follows) = Default::default();
                };
                Session::update(store, id, forget).1?;
            }
            _ => {}
        }
    }
    Ok(())
}

fn outlined_line(line: &str) -> String {
    let may_quote = line.contains("\"it runs `") || line.contains("\"ran ");
    let record = may_quote.then(|| serde_json::from_str::<Value>(line).ok()).flatten();
    record.map_or_else(|| line.to_owned(), |record| map_texts(record, &outlined).to_string()) + "\n"
}

fn outlined(text: &str) -> String {
    let Some((opening, rest)) = ["it runs `", "ran "].into_iter().find_map(|it| Some((it, text.strip_prefix(it)?)))
    else {
        return text.to_owned();
    };
    let (line, closing) =
        rest.split_at(rest.rfind("` without ").or(rest.strip_suffix('`').map(str::len)).unwrap_or(rest.len()));
    let scene = Scene { world: &Imagined::default(), root: "/".into(), cwd: "/".into(), home: None };
    // A line that was cut short may have lost a closing quote.
    let words = shlex::split(line).unwrap_or_else(|| line.split(' ').take(2).map(str::to_owned).collect());
    let run = Outliner::new(&scene, &[], Vec::new()).of(&Invocation { words, ..Invocation::default() }, &scene.cwd);
    format!("{opening}{}{closing}", run.text())
}
