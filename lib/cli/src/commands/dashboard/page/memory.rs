//! The page's notes, sessions and project graph.

use std::collections::HashMap;

use anyhow::{Context as _, Result};
use serde_json::{Value, json};

use crate::context::Context;
use crate::knowledge::database;
use crate::knowledge::graph::schedule::Schedule;
use crate::knowledge::graph::{Graph, update};
use crate::knowledge::memory::Notebook;
use crate::knowledge::memory::note::Note;
use crate::knowledge::memory::search::Filter;
use crate::rulebook::knowledge;

/// Of a larger graph, the page has the most imported files and does not wait for an update.
const MAX_FILES: usize = 5000;

pub fn all(cx: &Context) -> Result<Value> {
    let read = |notebook: &Notebook| Ok((notebook.latest(&Filter::default(), usize::MAX)?, notebook.sessions(true)?));
    let (notes, sessions) = Notebook::if_present(&cx.store, &cx.project.key, cx.now, read)?.unwrap_or_default();
    let sessions = sessions.iter().map(|it| {
        json!({
            "host": it.host,
            "updated": it.updated,
            "summary": it.summary,
            "files": it.files,
            "todos": it.todos,
            "state": it.state(),
        })
    });
    Ok(json!({
        "notes": notes.iter().map(|it| note(it, cx)).collect::<Value>(),
        "sessions": sessions.collect::<Value>(),
        "graph": graph(cx)?,
    }))
}

fn note(note: &Note, cx: &Context) -> Value {
    json!({
        "id": note.id,
        "kind": note.kind,
        "importance": note.importance,
        "content": note.content,
        "rationale": note.rationale,
        "error": note.error,
        "solution": note.solution,
        "code": note.code_snippet,
        "tags": note.tags,
        "affects": note.affects,
        "doubt": note.doubt(&cx.project.root).map(|it| it.reason),
        "updated": note.updated,
    })
}

fn graph(cx: &Context) -> Result<Value> {
    let (Some(tree), Some(db)) = (knowledge::work_tree(cx), database::open_if_present(&cx.store)?) else {
        return Ok(Value::Null);
    };
    let Some(size) = Graph::of(&db, &tree)?.map(|it| it.size()).transpose()? else { return Ok(Value::Null) };
    let is_current = update::is_current(&db, &tree).unwrap_or(false)
        || (size <= MAX_FILES && Schedule::new(&cx.store, &tree).update_now(cx.now).is_ok());
    let snapshot = db.unchecked_transaction()?;
    let Some(graph) = Graph::of(&snapshot, &tree)? else { return Ok(Value::Null) };
    let (paths, total) = graph.most_imported(MAX_FILES)?;
    // Files name each other by their place in the list, which keeps the page small.
    let places: HashMap<&String, usize> = paths.iter().zip(0..).collect();
    let describe = |path: &String| {
        let entry = graph.entry(path)?.context("a file has left the graph")?;
        Ok(json!({
            "path": entry.path,
            "role": entry.role,
            "lines": entry.lines,
            "exports": entry.exports,
            "imports": entry.imports.iter().filter_map(|path| places.get(path)).collect::<Vec<_>>(),
            "counts": [entry.importers.len(), entry.imports.len()],
            "test": entry.test_file,
        }))
    };
    Ok(
        json!({"files": paths.iter().map(describe).collect::<Result<Value>>()?, "total": total, "is_current": is_current}),
    )
}
