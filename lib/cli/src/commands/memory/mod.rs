//! `tellonce memory …`, which the MCP server offers too.

mod change;
mod look;
pub mod meaning;
pub(super) mod overall;

use std::io::Write;

use anyhow::{Context as _, Result, bail};
pub use change::{NewNote, delete, export, import, init, prune, restore, retire, save};
use chrono::{DateTime, Local, TimeDelta, Utc};
pub use look::{Search, anticipate, connections, get, patterns, recall, search, sessions, stats, timeline};

use super::Usage;
use crate::base::environment::Environment;
use crate::base::text::day;
use crate::context::Context;
use crate::knowledge::database;
use crate::knowledge::memory::note::{Note, Status};
use crate::knowledge::memory::{Notebook, exchange};
use crate::rulebook::open;
use crate::store::Store;
use crate::store::project::Project;

/// Stands for every project.
const ALL: &str = "all";

/// Reads no rule, which a search has no time for.
fn here(env: &Environment) -> Result<Context> {
    open::here(env)
}

/// Also works where the store cannot be written to.
fn reading<T>(env: &Environment, work: impl Fn(&Notebook, &Context) -> Result<T>) -> Result<T> {
    let cx = here(env)?;
    let work = |notebook: &Notebook| notebook.renew_index().and_then(|()| work(notebook, &cx));
    match Notebook::if_present(&cx.store, &cx.project.key, cx.now, work)? {
        Some(result) => Ok(result),
        None => Notebook::with(&cx.store, &cx.project.key, cx.now, work),
    }
}

fn writing<T>(env: &Environment, work: impl FnOnce(&Notebook, &Context) -> Result<T>) -> Result<T> {
    let mut cx = here(env)?;
    open::settle(&mut cx)?;
    let work = |notebook: &Notebook| {
        let done = notebook.renew_index().and_then(|()| work(notebook, &cx));
        done.inspect(|_| meaning::Meaning::of(&cx).catch_up(notebook))
    };
    Notebook::with(&cx.store, &cx.project.key, cx.now, work)
}

/// Says on stderr, once, that a corrupt database was set aside.
pub fn tell_news(env: &Environment) {
    if let Some(news) = Store::open(env).ok().and_then(|store| database::take_news(&store)) {
        let _ = writeln!(std::io::stderr(), "tellonce: {news}.");
    }
}

fn project_at(cx: &Context, path: &str) -> Project {
    let folder = crate::action::absolute(cx.env.working_dir(), path);
    Project::locate(&cx.store, &cx.env, &folder, None)
}

/// The key of the project that `--project` names: by its name, its key or its folder.
fn project_key(notebook: &Notebook, cx: &Context, given: Option<&str>) -> Result<String> {
    let Some(given) = given.filter(|given| *given != cx.project.name) else { return Ok(cx.project.key.clone()) };
    let (mut keys, name) = (notebook.projects()?, crate::base::text::slug(given, 32));
    let known = keys.join(", ");
    keys.retain(|key| key == given || (!given.contains('/') && name_of(key) == name));
    match &keys[..] {
        [only] => Ok(only.clone()),
        [] if cx.env.working_dir().join(given).is_dir() => Ok(project_at(cx, given).key),
        [] => bail!("no project with notes is called {given:?}; give its folder, or one of: {known}"),
        several => bail!("several projects are called {given:?}; give its folder, or one of: {}", several.join(", ")),
    }
}

fn name_of(key: &str) -> &str {
    key.rsplit_once('-').map_or(key, |(name, _)| name)
}

/// A date, or an age such as `7d`.
fn parse_since(given: Option<&str>, now: DateTime<Utc>) -> Result<Option<DateTime<Utc>>> {
    let Some(given) = given else { return Ok(None) };
    let units = [("h", 1), ("d", 24), ("w", 24 * 7), ("m", 24 * 30), ("y", 24 * 365), ("", 24)];
    let age =
        units.iter().find_map(|(unit, hours)| Some(i64::from(given.strip_suffix(unit)?.parse::<u16>().ok()?) * hours));
    let midnight =
        || given.parse::<chrono::NaiveDate>().ok()?.and_hms_opt(0, 0, 0)?.and_local_timezone(Local).earliest();
    let time = age.map(|hours| now - TimeDelta::hours(hours)).or_else(|| Some(midnight()?.to_utc()));
    let time = time.or_else(|| exchange::parse_time(given));
    time.map(Some).with_context(|| Usage(format!("{given:?} is no date such as 2026-01-31 and no age such as 7d")))
}

/// A type or an importance.
fn parse_word<T: std::str::FromStr<Err = anyhow::Error>>(given: Option<&str>) -> Result<Option<T>> {
    given.map(|word| word.parse().map_err(|error: anyhow::Error| Usage(error.to_string()).into())).transpose()
}

fn line(note: &Note) -> String {
    let status = if note.status == Status::Active { String::new() } else { format!(", {}", note.status.word()) };
    format!("#{} [{}, {}{status}] {}", note.id, note.kind.word(), note.importance.word(), note.gist(300))
}

/// As a line and as JSON, each with what speaks against it now.
fn as_it_stands(note: &Note, cx: &Context) -> (String, serde_json::Value) {
    let doubt = (note.project == cx.project.key).then(|| note.doubt(&cx.project.root)).flatten();
    let mut json = serde_json::json!(note);
    json["outOfDate"] = doubt.as_ref().map(|it| it.reason.as_str()).into();
    (line(note) + &doubt.map(|it| format!(" ({it})")).unwrap_or_default(), json)
}

fn lines_or(lines: impl IntoIterator<Item = String>, none: &str) -> String {
    Some(lines.into_iter().collect::<Vec<_>>().join("\n"))
        .filter(|text| !text.is_empty())
        .unwrap_or_else(|| none.to_owned())
}
