//! What each session left behind, and the two lines that the next one opens with.

use std::path::Path;

use anyhow::Result;
use chrono::{DateTime, TimeDelta, Utc};
use rusqlite::{Params, Row, params};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::rows::{decoded, time};
use super::{Notebook, digest, terms};
use crate::base::files;
use crate::base::redact::redact;
use crate::base::text::{self, clip};

const KEPT_SESSIONS: usize = 10;
const KEPT_FOR: TimeDelta = TimeDelta::days(30);
const COLUMNS: &str = "id, host, started, updated, summary, files, todos, tests, plan, archived";

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Record {
    pub id: String,
    pub host: String,
    pub started: DateTime<Utc>,
    pub updated: DateTime<Utc>,
    pub summary: String,
    pub files: Vec<String>,
    pub todos: Vec<String>,
    pub tests: Option<Tests>,
    pub plan: Option<Plan>,
    pub archived: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tests {
    pub command: String,
    pub ok: bool,
    pub passed: Option<u32>,
    pub failed: Option<u32>,
    /// By the clock that files go by.
    #[serde(default)]
    pub at: Option<DateTime<Utc>>,
    /// An edit has followed it.
    #[serde(default)]
    pub outdated: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub done: usize,
    pub total: usize,
    /// None for the host's to-do list.
    pub file: Option<String>,
}

impl Record {
    /// Unlike a session that only answered a question.
    fn did_work(&self) -> bool {
        !self.files.is_empty() || self.tests.is_some() || self.plan.as_ref().is_some_and(|plan| plan.file.is_none())
    }

    fn edited(&self) -> impl Iterator<Item = &String> {
        self.files.iter().filter(|path| !digest::is_plan_file(path))
    }

    /// Takes the plan's progress and the open to-dos from a file, if it has boxes.
    pub fn follow_plan(&mut self, root: &Path, file: &str) -> bool {
        let markdown = files::read_text(&root.join(file), 256 << 10).unwrap_or_default();
        let Some((plan, todos)) = digest::progress(&digest::boxes(&redact(&markdown)), Some(file)) else {
            return false;
        };
        (self.plan, self.todos) = (Some(plan), todos);
        true
    }

    /// What happened, then the plan and the tests if anything is known of them.
    pub fn greeting(&self, now: DateTime<Utc>) -> String {
        let state = self.state().map(|state| format!("\n{state}")).unwrap_or_default();
        format!("Last session ({}): {}{state}", ago(now - self.updated), self.summary)
    }

    pub fn state(&self) -> Option<String> {
        let plan = self.plan.as_ref().map(|plan| {
            let next = self.todos.first().map(|todo| format!(", next: {}", clip(todo, 60))).unwrap_or_default();
            let percent = plan.done * 100 / plan.total.max(1);
            format!("Plan: {percent}% ({} of {}){}.", plan.done, plan.total, next.trim_end_matches('.'))
        });
        let tests = self.tests.as_ref().filter(|tests| !tests.outdated).map(|tests| {
            let result = match (tests.ok, tests.passed, tests.failed) {
                (true, Some(passed), _) => format!("{passed} passing"),
                (true, ..) => "passing".to_owned(),
                (false, _, Some(failed @ 1..)) => format!("{failed} failing"),
                (false, ..) => "failing".to_owned(),
            };
            format!("Tests: {result} (`{}`).", clip(&tests.command, 40))
        });
        plan.into_iter().chain(tests).reduce(|plan, tests| format!("{plan} {tests}"))
    }
}

fn ago(age: TimeDelta) -> String {
    match (age.num_days(), age.num_hours(), age.num_minutes()) {
        (days @ 1.., ..) => format!("{} ago", text::count(days as usize, "day")),
        (_, hours @ 1.., _) => format!("{} ago", text::count(hours as usize, "hour")),
        (.., minutes @ 1..) => format!("{} ago", text::count(minutes as usize, "minute")),
        _ => "just now".to_owned(),
    }
}

fn read(row: &Row) -> rusqlite::Result<Record> {
    Ok(Record {
        id: row.get(0)?,
        host: row.get(1)?,
        started: time(row.get(2)?),
        updated: time(row.get(3)?),
        summary: row.get(4)?,
        files: decoded(row, 5)?,
        todos: decoded(row, 6)?,
        tests: decoded(row, 7)?,
        plan: decoded(row, 8)?,
        archived: row.get(9)?,
    })
}

impl Notebook<'_> {
    fn records(&self, condition: &str, values: impl Params) -> Result<Vec<Record>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM sessions WHERE project = ?1 AND {condition} ORDER BY updated DESC, rowid DESC LIMIT 2000"
        );
        Ok(self.db.prepare(&sql)?.query_map(values, read)?.collect::<Result<_, _>>()?)
    }

    /// The latest first.
    pub fn sessions(&self, archived_too: bool) -> Result<Vec<Record>> {
        self.records("archived <= ?2", (self.project, archived_too))
    }

    /// The latest session that did work, with the latest plan, and the latest tests unless an edit has followed them.
    pub fn last_time(&self, root: &Path) -> Result<Option<Record>> {
        let recent =
            self.records("archived = 0 AND updated >= ?2", (self.project, (self.now - KEPT_FOR).timestamp()))?;
        let Some(mut last) = recent.iter().find(|it| it.did_work()).or(recent.first()).cloned() else {
            return Ok(None);
        };
        // Its summary may be the very cause that was later taken back.
        let retired =
            self.select("WHERE project = ?1 AND status = 'retired' AND session = ?2", (self.project, &last.id))?;
        if retired.iter().any(|note| terms::share(&terms::subject(&last.summary), &terms::subject(&note.content)) > 0.5)
        {
            let Some(bare) = last.bare_summary() else { return Ok(None) };
            last.summary = bare;
        }
        let telling = recent.iter().find(|it| it.tests.is_some() || it.edited().next().is_some());
        // By hand, by a checkout, or by a session that ran beside it.
        let is_changed_after = |at: DateTime<Utc>| {
            let mut times =
                recent.iter().flat_map(Record::edited).filter_map(|it| root.join(it).metadata().ok()?.modified().ok());
            times.any(|time| DateTime::<Utc>::from(time) > at)
        };
        last.tests = telling.and_then(|it| it.tests.clone()).filter(|tests| !tests.at.is_some_and(is_changed_after));
        // The boxes may have been ticked, or the file removed, since.
        if let Some(file) = recent.iter().find_map(|record| record.plan.as_ref()).and_then(|plan| plan.file.as_ref()) {
            last.plan = None;
            last.follow_plan(root, file);
        }
        Ok(Some(last))
    }

    /// Changes a session's record, which is empty at first, and archives the sessions that it pushes out.
    pub fn record(&self, id: &str, change: impl FnOnce(&mut Record)) -> Result<()> {
        self.atomically(|| {
            let new = || Record { id: id.to_owned(), started: self.now, ..Record::default() };
            let mut record = self.records("id = ?2", (self.project, id))?.pop().unwrap_or_else(new);
            change(&mut record);
            if record.summary.is_empty() {
                return Ok(());
            }
            let lists = [json!(record.files), json!(record.todos), json!(record.tests), json!(record.plan)];
            let [files, todos, tests, plan] = lists.map(|list| list.to_string());
            let (started, now) = (record.started.timestamp(), self.now.timestamp());
            self.db.execute(
                &format!(
                    "INSERT OR REPLACE INTO sessions ({COLUMNS}, project) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?)"
                ),
                params![id, record.host, started, now, record.summary, files, todos, tests, plan, self.project],
            )?;
            self.archive_sessions(&self.surplus_sessions(None)?)
        })
    }

    /// Those beyond the standing limits, or from before `cutoff`.
    pub(super) fn surplus_sessions(&self, cutoff: Option<DateTime<Utc>>) -> Result<Vec<Record>> {
        let cutoff = cutoff.unwrap_or_default().max(self.now - KEPT_FOR);
        let sessions = self.sessions(false)?;
        let handover = sessions.iter().position(Record::did_work);
        let is_surplus =
            |(at, it): &(usize, Record)| (*at >= KEPT_SESSIONS && Some(*at) != handover) || it.updated < cutoff;
        Ok(sessions.into_iter().enumerate().filter(is_surplus).map(|(_, it)| it).collect())
    }

    pub(super) fn archive_sessions(&self, records: &[Record]) -> Result<()> {
        for record in records {
            self.db.execute(
                "UPDATE sessions SET archived = 1 WHERE project = ?1 AND id = ?2",
                [self.project, &record.id],
            )?;
        }
        Ok(())
    }

    /// The archived sessions that have most of a query's words.
    pub fn archived_sessions_about(&self, query: &str) -> Result<Vec<Record>> {
        let wanted = terms::words(query).into_iter().filter(|word| word.class != terms::Class::Stop);
        let wanted = wanted.map(|word| word.stem).collect();
        let mut records = self.records("archived = 1", [self.project])?;
        let text =
            |record: &Record| format!("{} {} {}", record.summary, record.files.join(" "), record.todos.join(" "));
        records.retain(|record| query.trim().is_empty() || terms::share(&wanted, &terms::of(&text(record))) > 0.5);
        Ok(records)
    }
}
