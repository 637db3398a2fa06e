//! The memory commands as four tools. A tool for each would cost every session the tokens of a dozen descriptions.

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Caller, Request};
use crate::base::files;
use crate::base::text::{clip, one_line};
use crate::commands::Report;
use crate::commands::memory::{self, NewNote, Search};
use crate::rulebook::open;

const MAX_IMPORT_BYTES: u64 = 256 << 20;

impl Request for NewNote {
    const NAME: &str = "save_note";
    const KEEPS: bool = true;

    fn description() -> String {
        "Keep what the work taught for later sessions: a decision and why, a cause and its fix, a limit.".into()
    }

    fn run(self, caller: &Caller) -> Result<Report> {
        let session = Some(caller.session.clone()).filter(|it| !it.is_empty());
        let mut report = memory::save(&caller.env, NewNote { session, ..self })?;
        if report.json["operation"] != "known" {
            let (id, content) = (&report.json["id"], one_line(report.json["content"].as_str().unwrap_or_default()));
            let older = report.json["superseded"].as_array().into_iter().flatten();
            let older: String = older.map(|id| format!(", superseding note {id}")).collect();
            let line = format!("tellonce: saved note {id}{older}: \"{}\" Undo: `tellonce undo`", clip(&content, 80));
            report.text += &caller.tell(&open::here(&caller.env)?, line.clone(), false)[line.len()..];
        }
        Ok(report)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RetireNote {
    id: i64,
}

impl Request for RetireNote {
    const NAME: &str = "retire_note";

    fn description() -> String {
        "Stop serving a note that you found to be wrong. If you know what is right, use save_note with `supersedes`."
            .into()
    }

    fn run(self, caller: &Caller) -> Result<Report> {
        let report = memory::retire(&caller.env, self.id)?;
        Ok(Report::new(caller.tell(&open::here(&caller.env)?, report.text, false), report.json))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Reading {
    Search,
    Recall,
    Anticipate,
    Get,
    Timeline,
    Connections,
    Patterns,
    Stats,
    Sessions,
    Export,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadNotes {
    command: Reading,
    /// Words, or the task.
    query: Option<String>,
    id: Option<i64>,
    /// Also the window, depth or least frequency.
    limit: Option<u32>,
    #[serde(rename = "type")]
    kind: Option<String>,
    importance: Option<String>,
    project: Option<String>,
    since: Option<String>,
    archived: Option<bool>,
}

impl Request for ReadNotes {
    const NAME: &str = "read_notes";
    const READS_ONLY: bool = true;

    fn description() -> String {
        "Look up this project's notes and past sessions, as `tellonce memory COMMAND` does.".into()
    }

    fn run(self, Caller { env, .. }: &Caller) -> Result<Report> {
        let Self { command, query, id, kind, importance, project, since, .. } = self;
        let (query, id) = (query.unwrap_or_default(), id.context("this command needs `id`"));
        let (limit, archived) = (self.limit.map(|limit| limit as usize), self.archived == Some(true));
        match command {
            Reading::Search => {
                memory::search(env, &Search { query, kind, importance, project, since, limit, archived })
            }
            Reading::Recall => memory::recall(env, &query, limit),
            Reading::Anticipate => memory::anticipate(env, &query, limit),
            Reading::Get => memory::get(env, id?),
            Reading::Timeline => memory::timeline(env, id?, self.limit),
            Reading::Connections => memory::connections(env, id?, self.limit),
            Reading::Patterns => memory::patterns(env, kind.as_deref(), limit),
            Reading::Stats => memory::stats(env, project.as_deref(), since.as_deref()),
            Reading::Sessions => memory::sessions(env, archived),
            // Never to a file: the server runs outside the agent's sandbox.
            Reading::Export => memory::export(env, None, project.as_deref()),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Change {
    Delete,
    Restore,
    Prune,
    Import,
    Init,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ManageNotes {
    command: Change,
    id: Option<i64>,
    file: Option<String>,
    older_than_days: Option<u16>,
    dry_run: Option<bool>,
}

impl Request for ManageNotes {
    const NAME: &str = "manage_notes";
    const DESTROYS: bool = true;

    fn description() -> String {
        "Only when the user has asked for it.".into()
    }

    fn run(self, Caller { env, .. }: &Caller) -> Result<Report> {
        let id = self.id.context("this command needs `id`");
        let dry_run = self.dry_run == Some(true);
        anyhow::ensure!(!dry_run || matches!(self.command, Change::Prune), "only prune has a dry run");
        match self.command {
            Change::Delete => memory::delete(env, id?, false),
            Change::Restore => memory::restore(env, id?),
            Change::Prune => memory::prune(env, self.older_than_days, dry_run),
            Change::Init => memory::init(env),
            Change::Import => {
                let file = self.file.context("import needs `file`")?;
                memory::import(env, &file, &files::read_text(&env.working_dir().join(&file), MAX_IMPORT_BYTES)?, None)
            }
        }
    }
}
