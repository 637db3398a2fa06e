//! `tellonce pending`.

use anyhow::Result;
use serde_json::json;

use super::{Answer, Report};
use crate::base::environment::Environment;
use crate::rulebook::{open, queue};
use crate::store::pending::Pending;

pub fn list(env: &Environment) -> Result<Report> {
    let cx = open::to_read(env)?;
    let pending = queue::pending(&cx);
    let lines: Vec<String> =
        pending.iter().map(|entry| format!("{}  {}", entry.queue_entry_id, queue::put_question(&cx, entry))).collect();
    let entry = |entry: &Pending| {
        let kind = json!(entry.question)["kind"].take();
        json!({"id": entry.queue_entry_id, "kind": kind, "content": entry.content, "rules": entry.rules(), "timestamp": entry.timestamp, "question": queue::put_question(&cx, entry)})
    };
    let text = if lines.is_empty() { "Nothing is waiting.".to_owned() } else { lines.join("\n") };
    Ok(Report::new(text, pending.iter().map(entry).collect()))
}

pub fn answer(env: &Environment, id: &str, answer: Answer) -> Result<Report> {
    let done = queue::answer(&open::to_change(env)?, id, answer)?;
    Ok(Report::new(format!("tellonce: {done} Undo: `tellonce undo`"), json!({"id": id, "result": done})))
}
