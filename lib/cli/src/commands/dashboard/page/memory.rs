//! The page's notes, sessions and project graph.

use std::collections::HashMap;

use anyhow::Result;
use serde_json::{Value, json};

use crate::context::Context;
use crate::knowledge::database;
use crate::knowledge::graph::{Entry, Graph};
use crate::knowledge::memory::Notebook;
use crate::knowledge::memory::note::Note;
use crate::knowledge::memory::search::Filter;
use crate::rulebook::knowledge;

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
        "notes": notes.iter().map(note).collect::<Value>(),
        "sessions": sessions.collect::<Value>(),
        "files": files(&graph(cx)?),
    }))
}

fn note(note: &Note) -> Value {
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
        "updated": note.updated,
    })
}

/// As it was last built. Building it here would link every grammar into this binary.
fn graph(cx: &Context) -> Result<Vec<Entry>> {
    let (Some(tree), Some(db)) = (knowledge::work_tree(cx), database::open_if_present(&cx.store)?) else {
        return Ok(Vec::new());
    };
    let snapshot = db.unchecked_transaction()?;
    Graph::of(&snapshot, &tree)?.map_or(Ok(Vec::new()), |graph| graph.entries())
}

/// Files name each other by their place in the list, which keeps a large graph small.
fn files(entries: &[Entry]) -> Value {
    let places: HashMap<&String, usize> = entries.iter().map(|entry| &entry.path).zip(0..).collect();
    let describe = |entry: &Entry| {
        json!({
            "path": entry.path,
            "role": entry.role,
            "lines": entry.lines,
            "exports": entry.exports,
            "imports": entry.imports.iter().filter_map(|path| places.get(path)).collect::<Vec<_>>(),
            "test": entry.test_file.as_ref().and_then(|path| places.get(path)),
        })
    };
    entries.iter().map(describe).collect()
}
