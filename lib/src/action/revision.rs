//! A file's text before and after a change.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::world::World;
use super::{Cell, ChangeKind, Content, FileChange, Lines, Replacement};

/// How much text the edits of one change may go through, each of them all of the file. Past it they are judged alone.
const MAX_EDITED_BYTES: usize = 32 << 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Revision {
    pub before: String,
    pub after: String,
    /// False when these are only fragments, because the file could not be read or the edit placed in it.
    pub whole: bool,
    /// For a notebook's cell, the source file that it would be: `sales.py` for Python in `sales.ipynb`.
    pub read_as: Option<PathBuf>,
}

impl FileChange {
    /// `None` when the change adds no text that can be known.
    pub fn revision(&self, world: &dyn World) -> Option<Revision> {
        if self.kind == ChangeKind::Delete || self.content == Content::Unknown {
            return None;
        }
        let existing = world.read(&self.path).map(|text| unix(&text));
        let known = existing.is_some() || self.kind == ChangeKind::Create;
        let before = existing.unwrap_or_default();
        Some(match &self.content {
            // Without the old text there is no telling which lines are new.
            Content::Whole(_) if !known && world.entry(&self.path).is_some() => return None,
            Content::Whole(text) => Revision { before, after: unix(text), whole: true, read_as: None },
            Content::Appended(text) => {
                let gap = if before.is_empty() || before.ends_with('\n') { "" } else { "\n" };
                Revision { after: format!("{before}{gap}{}", unix(text)), before, whole: known, read_as: None }
            }
            Content::Replaced(edits) => match apply_all(edits, &before) {
                Some(after) => Revision { before, after, whole: true, read_as: None },
                None => {
                    let joined =
                        |side: fn(&Replacement) -> &str| edits.iter().map(|e| unix(side(e)) + "\n").collect::<String>();
                    // A pattern of `sed` may have matched anything in the file, so nothing that is there counts as new.
                    let matched = if edits.iter().any(|edit| edit.everywhere) { before.as_str() } else { "" };
                    Revision {
                        before: joined(|edit| &edit.old) + matched,
                        after: joined(|edit| &edit.new),
                        whole: false,
                        read_as: None,
                    }
                }
            },
            Content::Without(_) if !known => return None,
            Content::Without(lines) => Revision { after: without(lines, &before), before, whole: true, read_as: None },
            Content::Cell(cell) => of_cell(cell, &self.path, &serde_json::from_str(&before).unwrap_or_default()),
            Content::Unknown => return None,
        })
    }
}

fn without(lines: &Lines, text: &str) -> String {
    let stays = |(line, number): &(&str, usize)| match lines {
        Lines::Numbered(first, last) => !(first..=last).contains(&number),
        Lines::Holding(part) => !line.contains(part),
    };
    text.split_inclusive('\n').zip(1..).filter(stays).map(|(line, _)| line).collect()
}

fn of_cell(cell: &Cell, path: &Path, notebook: &Value) -> Revision {
    let cells = notebook["cells"].as_array().into_iter().flatten().enumerate();
    // A cell with no id of its own goes by its place.
    let is_it = |(at, old): &(usize, &Value)| {
        cell.replaces.as_ref().is_some_and(|id| old["id"] == **id || *id == format!("cell-{at}"))
    };
    let old = cells.into_iter().find(is_it).map_or(&Value::Null, |(_, old)| old);
    let lines = old["source"].as_array().map_or(std::slice::from_ref(&old["source"]), Vec::as_slice);
    let ending = match cell.is_markdown.unwrap_or(old["cell_type"] == "markdown") {
        true => ".md",
        false => notebook["metadata"]["language_info"]["file_extension"].as_str().unwrap_or(".py"),
    };
    let before = unix(&lines.iter().filter_map(Value::as_str).collect::<String>());
    let name = format!("{}{ending}", path.file_stem().unwrap_or_default().display());
    Revision { before, after: unix(&cell.source), whole: false, read_as: Some(path.with_file_name(name)) }
}

fn apply_all(edits: &[Replacement], before: &str) -> Option<String> {
    let mut left = MAX_EDITED_BYTES;
    edits.iter().try_fold(before.to_owned(), |text, edit| {
        let (old, new) = (unix(&edit.old), unix(&edit.new));
        let limit = if edit.everywhere { usize::MAX } else { 1 };
        let count = Some(text.matches(&old).take(limit).count()).filter(|count| *count > 0 && !old.is_empty())?;
        left = left.checked_sub(count.saturating_mul(new.len()).saturating_add(text.len()))?;
        Some(text.replacen(&old, &new, count))
    })
}

fn unix(text: &str) -> String {
    text.replace("\r\n", "\n")
}
