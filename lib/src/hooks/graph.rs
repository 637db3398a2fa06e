//! The hooks' part in the project graph: asking for an update, and handing over a file's importers and test.

use std::path::Path;

use anyhow::Result;

use crate::action::FileChange;
use crate::base::text::{clip, one_line};
use crate::knowledge::graph::schedule::Schedule;
use crate::knowledge::graph::{self, Entry, Graph, Kind};
use crate::knowledge::reader::Reader;
use crate::rulebook::knowledge;
use crate::rules::check::history::Deed;
use crate::runner::Call;
use crate::store::trail::Mark;

/// With the words around it, about 100 tokens.
const IMPORTERS_CHARACTERS: usize = 200;
const MAX_PATH_CHARACTERS: usize = 120;
/// The other files of a large patch get their turn when they are next edited.
const MAX_FILES_AT_ONCE: usize = 4;

pub fn request_update(call: &Call) {
    if let Some(tree) = knowledge::work_tree(&call.cx) {
        call.tolerate(Schedule::new(&call.cx.store, &tree).request());
    }
}

/// At Stop. A command may have touched any file, as a checkout, a formatter or a generator does.
pub fn update_after_turn(call: &Call) {
    let may_matter = |mark: Mark| match mark {
        Mark::Did(Deed::Edited(path)) => bears_on_graph(&path),
        mark => matches!(mark, Mark::Did(_) | Mark::Launched { .. }),
    };
    if call.trail().this_turn_backwards().any(may_matter) {
        request_update(call);
    }
}

fn bears_on_graph(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    Kind::of(&name).is_some() || graph::is_manifest(&name) || name.ends_with("ignore") || name.starts_with("tsconfig")
}

pub fn introduce(call: &mut Call, reader: &mut Reader, changes: &[&FileChange]) -> Result<()> {
    let is_source = |path: &&Path| path.file_name().and_then(|name| Kind::of(name.to_str()?)).is_some();
    // A subagent has a context of its own.
    let subagent = call.event.subagent.clone().unwrap_or_default();
    let key = |path: &Path| format!("graph {subagent} {}", path.display());
    let mut edited: Vec<&Path> = changes.iter().map(|change| change.path.as_path()).filter(is_source).collect();
    // On this hook's copy of the session, to save opening the database for a file that was introduced before.
    edited.retain(|path| call.session.is_news(&key(path)));
    if edited.is_empty() || call.cx.settings.inject_disabled {
        return Ok(());
    }
    let Some(tree) = knowledge::work_tree(&call.cx) else { return Ok(()) };
    let look_up = |db: &_| {
        let mut found = Vec::new();
        // While the first build runs nothing is marked, so a later edit still gets its introduction.
        let Some(graph) = Graph::of(db, &tree)? else { return Ok(found) };
        for path in edited {
            if found.iter().filter(|(_, line): &&(_, Option<String>)| line.is_some()).count() == MAX_FILES_AT_ONCE {
                break;
            }
            let entry = tree.name_of(path).map(|name| graph.entry(&name)).transpose()?.flatten();
            found.push((path, entry.and_then(|entry| introduction(entry, |name| tree.root.join(name).exists()))));
        }
        Ok(found)
    };
    let mut found = reader.read(&call.cx.store, look_up)?.unwrap_or_default();
    if found.is_empty() {
        return Ok(());
    }
    call.update_session(|session| found.retain(|(path, _)| session.is_news(&key(path))));
    let lines: Vec<String> = found.into_iter().filter_map(|(_, line)| line).collect();
    call.outcome.context.extend((!lines.is_empty()).then(|| lines.join("\n")));
    Ok(())
}

/// The graph is as of the last turn, so files that have gone since are left out.
fn introduction(entry: Entry, exists: impl Fn(&str) -> bool) -> Option<String> {
    let shown = |path: &str| clip(&one_line(path), MAX_PATH_CHARACTERS);
    let test = entry.test_file.filter(|test| *test != entry.path && exists(test));
    let mut importers = entry.importers.iter().filter(|path| Some(*path) != test.as_ref());
    let (mut named, mut length) = (Vec::new(), 0);
    while length < IMPORTERS_CHARACTERS
        && let Some(path) = importers.find(|path| exists(path)).map(|path| shown(path))
    {
        length += path.len() + 2;
        named.push(path);
    }
    let more = match importers.count() {
        0 => String::new(),
        others => format!(" and {others} more (`tellonce graph FILE` lists them)"),
    };
    let (file, test, named) = (shown(&entry.path), test.as_deref().map(shown), named.join(", "));
    match (named.is_empty(), test) {
        (true, None) => None,
        (true, Some(test)) => Some(format!("The test of {file} is {test}")),
        (false, None) => Some(format!("{file} is imported by {named}{more}")),
        (false, Some(test)) => Some(format!("{file} is imported by {named}{more}; its test is {test}")),
    }
}
