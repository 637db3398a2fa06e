//! `tellonce undo` and `redo`.

use anyhow::Result;
use serde_json::json;

use super::Report;
use crate::base::environment::Environment;
use crate::rulebook::{open, undo};
use crate::store::history::Stack;

pub fn undo(env: &Environment, force: bool) -> Result<Report> {
    let (summary, is_undone) = undo::reverse_latest(&open::to_change(env)?, Stack::Done, force)?;
    if !is_undone {
        let text = format!(
            "Nothing was changed: the last thing done was {summary}, which cannot be undone.\nTo go further back: `tellonce undo` again"
        );
        return Ok(Report::new(text, json!({"undone": "", "irreversible": summary})));
    }
    Ok(Report::new(format!("Undid {summary}.\nTo take that back: `tellonce redo`"), json!({"undone": summary})))
}

pub fn redo(env: &Environment, force: bool) -> Result<Report> {
    let (summary, _) = undo::reverse_latest(&open::to_change(env)?, Stack::Undone, force)?;
    Ok(Report::new(format!("Redid {summary}."), json!({"redone": summary})))
}
