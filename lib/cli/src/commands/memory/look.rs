//! The memory commands that change no note.

use anyhow::Result;
use serde_json::{Value, json};

use super::meaning::Meaning;
use super::{ALL, as_it_stands, day, line, lines_or, name_of, parse_since, parse_word, project_key, reading};
use crate::base::environment::Environment;
use crate::base::redact::redact;
use crate::base::text::{count, one_line};
use crate::commands::{Report, table};
use crate::context::Context;
use crate::knowledge::memory::history::Record;
use crate::knowledge::memory::paths;
use crate::knowledge::memory::related::Connection;
use crate::knowledge::memory::search::{Filter, Hit, best_first};
use crate::rules::rule::word;

const LISTED: usize = 10;
const RECALLED: usize = 5;

#[derive(Debug, Default)]
pub struct Search {
    pub query: String,
    pub kind: Option<String>,
    pub importance: Option<String>,
    pub project: Option<String>,
    pub since: Option<String>,
    pub limit: Option<usize>,
    pub archived: bool,
}

fn scored(hit: &Hit, cx: &Context) -> (String, Value) {
    let (line, mut entry) = as_it_stands(&hit.note, cx);
    entry["score"] = json!((hit.score * 1000.0).round() / 1000.0);
    (line, entry)
}

fn session_line(record: &Record) -> String {
    format!(
        "session {} [{}{}] {}",
        day(record.updated),
        record.host,
        if record.archived { ", archived" } else { "" },
        record.summary
    )
}

pub fn search(env: &Environment, search: &Search) -> Result<Report> {
    reading(env, |notebook, cx| {
        let filter = Filter {
            kind: parse_word(search.kind.as_deref())?,
            importance: parse_word(search.importance.as_deref())?,
            since: parse_since(search.since.as_deref(), cx.now)?,
            archived: search.archived,
        };
        let projects = match search.project.as_deref() {
            Some(ALL) => notebook.projects()?,
            given => vec![project_key(notebook, cx, given)?],
        };
        let (limit, mut hits, mut sessions) = (search.limit.unwrap_or(LISTED), Vec::new(), Vec::new());
        let mut meaning = Meaning::of(cx);
        for project in &projects {
            let nearness = meaning.near(&notebook.of(project), &search.query);
            hits.extend(notebook.of(project).search_near(&search.query, || nearness, &filter, limit)?);
            if search.archived && filter.kind.is_none() && filter.importance.is_none() {
                sessions.extend(notebook.of(project).archived_sessions_about(&search.query)?);
            }
        }
        best_first(&mut hits, limit);
        sessions.retain(|session| filter.since.is_none_or(|since| session.updated >= since));
        sessions.truncate(limit - hits.len());
        let listed = |hit: &Hit| {
            let (line, entry) = scored(hit, cx);
            (if projects.len() == 1 { line } else { format!("{}: {line}", name_of(&hit.note.project)) }, entry)
        };
        let session = |it: &Record| {
            (session_line(it), json!({"id": it.id, "type": "session", "content": it.summary, "session": it}))
        };
        let (lines, entries): (Vec<_>, Vec<_>) = hits.iter().map(listed).chain(sessions.iter().map(session)).unzip();
        Ok(Report::new(lines_or(lines, "No notes match."), entries.into()))
    })
}

pub fn recall(env: &Environment, task: &str, limit: Option<usize>) -> Result<Report> {
    reading(env, |notebook, cx| {
        let limit = limit.unwrap_or(RECALLED);
        let hits = match task.trim() {
            "" => notebook.foremost(limit)?,
            task => notebook.search_near(task, || Meaning::of(cx).near(notebook, task), &Filter::default(), limit)?,
        };
        notebook.count_use(&hits.iter().filter(|hit| hit.is_clear).map(|hit| hit.note.id).collect::<Vec<_>>())?;
        Ok(recalled(task, hits.iter().map(|hit| scored(hit, cx))))
    })
}

pub fn anticipate(env: &Environment, task: &str, limit: Option<usize>) -> Result<Report> {
    reading(env, |notebook, cx| {
        let nearness = Meaning::of(cx).near(notebook, task);
        let found =
            notebook.anticipate(task, nearness, &paths::named_in(task, &cx.project.root), limit.unwrap_or(LISTED))?;
        let reasoned = |(note, why): &(_, String)| {
            let (line, mut entry) = as_it_stands(note, cx);
            entry["reason"] = json!(why);
            (format!("{line}\n    {why}"), entry)
        };
        Ok(recalled(task, found.iter().map(reasoned)))
    })
}

fn recalled(task: &str, notes: impl Iterator<Item = (String, Value)>) -> Report {
    let (lines, entries): (Vec<_>, Vec<_>) = notes.unzip();
    Report::new(lines_or(lines, "Nothing to recall."), json!({"task": redact(task), "relevantMemories": entries}))
}

pub fn get(env: &Environment, id: i64) -> Result<Report> {
    reading(env, |notebook, cx| {
        let note = notebook.get(id)?;
        let (_, json) = as_it_stands(&note, cx);
        notebook.count_use(&[id])?;
        let listed = |items: &[String]| Some(items.join(", ")).filter(|text| !text.is_empty());
        let fields = [
            ("type", Some(note.kind.word().to_owned())),
            ("importance", Some(note.importance.word().to_owned())),
            ("confidence", Some(format!("{:.2}", note.confidence))),
            ("status", Some(note.status.word().to_owned())),
            ("superseded by", note.superseded_by.map(|id| format!("#{id}"))),
            ("project", Some(name_of(&note.project).to_owned())),
            ("tags", listed(&note.tags)),
            ("affects", listed(&note.affects)),
            ("files", listed(&note.samples.keys().cloned().collect::<Vec<_>>())),
            ("commit", note.commit.clone()),
            ("possibly out of date", json["outOfDate"].as_str().map(str::to_owned)),
            ("topic", note.topic_key.clone()),
            ("change", note.change_name.clone()),
            ("author", note.author.clone()),
            ("saved", Some(format!("{}, changed {}", day(note.created), day(note.updated)))),
        ];
        let texts =
            [("Why", &note.rationale), ("Error", &note.error), ("Fix", &note.solution), ("Code", &note.code_snippet)];
        let texts: String =
            texts.iter().filter_map(|(label, text)| Some(format!("\n\n{label}: {}", text.as_ref()?))).collect();
        let fields = table(fields.into_iter().filter_map(|(name, value)| Some([name.to_owned(), value?])));
        Ok(Report::new(format!("#{id} {}{texts}\n\n{fields}", note.content), json))
    })
}

pub fn timeline(env: &Environment, id: i64, window: Option<u32>) -> Result<Report> {
    reading(env, |notebook, _| {
        let note = notebook.get(id)?;
        let (before, after) = notebook.around(&note, window.unwrap_or(3))?;
        let all = before.iter().chain([&note]).chain(&after);
        let lines = all.map(|it| format!("{} {} {}", if it.id == id { '>' } else { ' ' }, day(it.created), line(it)));
        Ok(Report::new(lines_or(lines, ""), json!({"before": before, "memory": note, "after": after})))
    })
}

pub fn connections(env: &Environment, id: i64, depth: Option<u32>) -> Result<Report> {
    fn draw(branches: &[Connection], indent: &str) -> String {
        let branch = |(at, it): (usize, &Connection)| {
            let (twig, below) = if at + 1 == branches.len() { ("└─", "   ") } else { ("├─", "│  ") };
            let deeper = draw(&it.connections, &format!("{indent}{below}"));
            format!("\n{indent}{twig} {} ({}){deeper}", line(&it.note), it.via.join(", "))
        };
        branches.iter().enumerate().map(branch).collect()
    }
    reading(env, |notebook, _| {
        let note = notebook.get(id)?;
        let tree = notebook.connections(&note, depth.unwrap_or(1))?;
        let below = if tree.is_empty() { "\nNo note is connected to it.".to_owned() } else { draw(&tree, "") };
        Ok(Report::new(line(&note) + &below, json!({"memory": note, "connections": tree})))
    })
}

pub fn patterns(env: &Environment, kind: Option<&str>, min_frequency: Option<usize>) -> Result<Report> {
    reading(env, |notebook, _| {
        let patterns = notebook.patterns(parse_word(kind)?, min_frequency.unwrap_or(2))?;
        let lines = patterns.iter().take(30).map(|it| {
            let reach =
                if it.global { format!(", global ({})", count(it.projects.len(), "project")) } else { String::new() };
            let (times, last) = (count(it.frequency, "time"), day(it.last_used));
            format!(
                "{} \"{}\": {times}{reach}, last {last}\n    {}",
                word(&it.kind),
                one_line(&it.pattern),
                it.suggestion
            )
        });
        let more = (patterns.len() > 30).then(|| format!("and {} more (--json)", patterns.len() - 30));
        Ok(Report::new(lines_or(lines.chain(more), "Nothing recurs yet."), json!(patterns)))
    })
}

pub fn stats(env: &Environment, project: Option<&str>, since: Option<&str>) -> Result<Report> {
    reading(env, |notebook, cx| {
        let key = project_key(notebook, cx, project.filter(|name| *name != ALL))?;
        let stats = notebook.of(&key).stats(project == Some(ALL), parse_since(since, cx.now)?)?;
        let groups = [
            ("type", &stats.by_type),
            ("importance", &stats.by_importance),
            ("month", &stats.by_month),
            ("status", &stats.by_status),
        ];
        let rows = groups.iter().flat_map(|(group, counts)| {
            let label = move |at| if at == 0 { format!("by {group}") } else { String::new() };
            counts.iter().enumerate().map(move |(at, (name, number))| [label(at), name.clone(), number.to_string()])
        });
        let used =
            stats.most_used.iter().map(|note| format!("\nused {}: {}", count(note.uses as usize, "time"), line(note)));
        let text =
            format!("{}\n{}{}", count(stats.total as usize, "active note"), table(rows), used.collect::<String>());
        Ok(Report::new(text, json!(stats)))
    })
}

pub fn sessions(env: &Environment, archived_too: bool) -> Result<Report> {
    reading(env, |notebook, _| {
        let sessions = notebook.sessions(archived_too)?;
        let described = |record: &Record| {
            let files = (!record.files.is_empty()).then(|| format!("Files: {}", record.files.join(", ")));
            let open = (!record.todos.is_empty()).then(|| format!("Open: {}", record.todos.join("; ")));
            let details = [record.state(), files, open].into_iter().flatten().map(|it| format!("\n    {it}"));
            session_line(record) + &details.collect::<String>()
        };
        Ok(Report::new(lines_or(sessions.iter().map(described), "No sessions yet."), json!(sessions)))
    })
}
