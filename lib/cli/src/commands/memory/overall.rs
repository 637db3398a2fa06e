//! The part of notes and sessions in `tellonce show` and `tellonce reset`.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::line;
use crate::base::files;
use crate::base::text::{clip, count};
use crate::commands::reset::Part;
use crate::commands::show::Section;
use crate::context::Context;
use crate::knowledge::database;
use crate::knowledge::memory::Notebook;
use crate::knowledge::memory::history::Record;
use crate::knowledge::memory::note::Note;
use crate::rules::rule::word;
use crate::store::history::NoteVersions;

const FOREMOST: usize = 3;

/// Trouble with the database costs this section alone.
pub(in crate::commands) fn section(cx: &Context) -> Section {
    let read = |notebook: &Notebook| {
        let (total, last) = (notebook.stats(false, None)?.total, notebook.last_time(&cx.project.root)?);
        let foremost: Vec<_> = notebook.foremost(FOREMOST)?.into_iter().map(|hit| hit.note).collect();
        let global: Vec<_> = notebook.patterns(None, 2)?.into_iter().filter(|pattern| pattern.global).collect();
        let mut lines: Vec<String> = last.iter().map(|last| last.greeting(cx.now)).collect();
        lines.extend((total > 0).then(|| format!("{} (`tellonce memory recall`)", count(total as usize, "note"))));
        lines.extend(foremost.iter().map(|note| clip(&line(note), 110)));
        lines.extend(global.iter().take(FOREMOST).map(|it| {
            format!("in {}: {} {}", count(it.projects.len(), "project"), word(&it.kind), clip(&it.pattern, 70))
        }));
        let json = json!({"notes": total, "foremost": foremost, "last_session": last, "global_patterns": global});
        Ok((lines.join("\n"), json))
    };
    let none = || (String::new(), json!({"notes": 0, "foremost": [], "last_session": null, "global_patterns": []}));
    let (text, json) = match Notebook::if_present(&cx.store, &cx.project.key, cx.now, read) {
        Ok(found) => found.unwrap_or_else(none),
        Err(error) => (format!("{error:#}"), json!({"error": format!("{error:#}")})),
    };
    let text =
        database::loss(&cx.store).into_iter().fold(text, |text, loss| format!("{text}\n{loss}").trim().to_owned());
    Section { title: "Notes and sessions", key: "memory", text, json }
}

/// Does `work` if these parts cover notes, telling it whether they cover those of every project.
fn covered<T: Default>(cx: &Context, parts: &[Part], work: impl FnOnce(&Notebook, bool) -> Result<T>) -> Result<T> {
    let everywhere = parts.contains(&Part::Everything);
    if !everywhere && !parts.contains(&Part::Project) {
        return Ok(T::default());
    }
    let work = |notebook: &Notebook| work(notebook, everywhere);
    Ok(Notebook::if_present(&cx.store, &cx.project.key, cx.now, work)?.unwrap_or_default())
}

/// Whether a reset would remove any note or session.
pub(in crate::commands) fn has_any(cx: &Context, parts: &[Part]) -> Result<bool> {
    covered(cx, parts, |notebook, everywhere| notebook.has_any(everywhere))
}

/// Moves the notes and sessions into a file in `backup`. Returns the notes for the history.
pub(in crate::commands) fn reset(cx: &Context, parts: &[Part], backup: &Path) -> Result<Vec<NoteVersions>> {
    covered(cx, parts, |notebook, everywhere| {
        if !notebook.has_any(everywhere)? {
            return Ok(Vec::new());
        }
        let back_up = |notes: &[Note], sessions: &[Record]| {
            let all = json!({"exportedAt": cx.now, "count": notes.len(), "memories": notes, "sessions": sessions});
            files::replace(&backup.join("notes.json"), format!("{all:#}\n").as_bytes())
        };
        notebook.tracking(|notebook| notebook.clear(everywhere, back_up)).map(|((), notes)| notes)
    })
}
