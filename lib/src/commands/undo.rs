//! `tellonce undo` and `redo`.

use anyhow::Result;
use serde_json::json;

use super::Report;
use crate::base::environment::Environment;
use crate::rulebook::Rulebook;
use crate::store::history::Stack;

pub fn undo(env: &Environment, force: bool) -> Result<Report> {
    let summary = Rulebook::open_to_change(env)?.reverse_latest(Stack::Done, force)?;
    Ok(Report::new(format!("Undid {summary}.\nTo take that back: `tellonce redo`"), json!({"undone": summary})))
}

pub fn redo(env: &Environment, force: bool) -> Result<Report> {
    let summary = Rulebook::open_to_change(env)?.reverse_latest(Stack::Undone, force)?;
    Ok(Report::new(format!("Redid {summary}."), json!({"redone": summary})))
}
