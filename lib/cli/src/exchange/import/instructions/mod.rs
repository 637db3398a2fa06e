//! `CLAUDE.md`, `AGENTS.md` and their kin, and Claude Code's memory notes.
//!
//! `sources` finds the files, `blocks` cuts one into prose, `frame` reads what a heading does to the list below it,
//! `extract` keeps the sentences that instruct, `vet` decides which of the compiler's checks to trust, and
//! `narrow` limits those to the files that their source is for.

mod blocks;
mod extract;
mod frame;
mod lookup;
mod narrow;
mod sources;
#[cfg(test)]
mod tests;
mod vet;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use extract::Instruction;
pub use lookup::{Citation, File, InstructionFiles};
use serde::Serialize;
use sources::Source;
pub(super) use vet::without_strays;

use super::plan::Import;
use super::shown;
use crate::base::environment::Environment;
use crate::base::frontmatter::Document;
use crate::base::host::Host;
use crate::base::{marked_block, text};
use crate::context::Context;
use crate::language::instructions as cues;
use crate::rulebook::cited::CitedFiles;
use crate::rulebook::{Draft, cite, open};
use crate::store::Store;
use crate::store::wording::Writer;

#[derive(Debug, Serialize)]
pub struct FileRead {
    pub file: String,
    pub lines: usize,
    pub instructions: usize,
    pub checks: usize,
    pub loaded_by: Vec<Host>,
}

struct Found {
    draft: Draft,
    citation: Citation,
}

/// The named files and those in the named folders; with none, the project's.
pub fn paths_of(cx: &Context, named: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut paths = if named.is_empty() { sources::of_project(&cx.project.root, &cx.env) } else { Vec::new() };
    for path in named.iter().map(|path| crate::action::absolute(cx.env.working_dir(), path)) {
        ensure!(path.exists(), "there is no file {}; `tellonce import` alone finds the project's own", path.display());
        paths.extend(if path.is_dir() { sources::files_at(&path) } else { vec![path] });
    }
    // A link is read under the name of the file that it points to, if that is among them.
    paths.sort_by_key(|path| path.is_symlink());
    let mut seen = HashSet::new();
    paths.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
    Ok(paths)
}

pub fn gather(import: &mut Import, named: &[PathBuf], checks_only: bool) -> Result<Vec<FileRead>> {
    let (env, root) = (import.here().env.clone(), import.here().project.root.clone());
    let paths = paths_of(import.here(), named)?;
    let (mut read, mut found, mut python_rules) = (Vec::new(), Vec::new(), 0);
    for path in &paths {
        match read_file(path, &root, &env) {
            Ok(Some((file, own))) => {
                read.push(file);
                found.extend(own.into_iter().filter(|it| it.draft.has_checks() || !checks_only));
            }
            Ok(None) => python_rules += 1,
            Err(error) if named.is_empty() => import.notes.push(format!("Skipped: {error:#}.")),
            Err(error) => return Err(error),
        }
    }
    for it in merge_repeats(found) {
        let arrival = import.arrival_of(0, &it.draft, |document| it.citation.describe(document, &it.draft))?;
        import.arrivals.push(arrival);
    }
    if python_rules > 0 {
        let files = text::count(python_rules, "file");
        import.notes.push(format!("Left to `tellonce import tellonce`: {files} with a rule id."));
    }
    let own: Vec<String> = sources::of_user(&env).iter().map(|path| shown(path, None, &env)).collect();
    if named.is_empty() && !own.is_empty() {
        import.notes.push(format!("For your instructions for every project: `tellonce import {}`", own.join(" ")));
    }
    let gone = lines_gone(import.here(), &read)?;
    import.notes.extend(gone);
    Ok(read)
}

/// `None` for a rule of the Python tool's, which keeps them among Claude Code's notes.
fn read_file(path: &Path, root: &Path, env: &Environment) -> Result<Option<(FileRead, Vec<Found>)>> {
    let Some(file) = File::read(path, root, env)? else { return Ok(None) };
    let mut found = Vec::new();
    for instruction in instructions_of(&file.text, &Document::parse(&file.text)) {
        let Ok(mut draft) = Draft::from_text(&instruction.text) else { continue };
        let citation = file.cite(instruction.line..=instruction.line);
        draft.set_fingerprint(
            vet::fingerprint(&instruction, &citation.source.limits).unwrap_or_default(),
            Writer::Compiler,
        );
        citation.claim(&mut draft);
        found.push(Found { draft, citation });
    }
    let (instructions, checks) = (found.len(), found.iter().filter(|it| it.draft.has_checks()).count());
    let (Source { name, loaded_by, .. }, lines) = (file.source, file.hashes.len());
    Ok(Some((FileRead { file: name, lines, instructions, checks, loaded_by }, found)))
}

fn instructions_of(text: &str, header: &Document) -> Vec<Instruction> {
    let mut found = extract::instructions(&own_prose(text, header));
    // A note of Claude Code's on what the user corrected is one rule, which its description states.
    let is_feedback = header.word("type").is_some_and(|kind| kind.eq_ignore_ascii_case("feedback"));
    if let Some(description) = header.text("description").filter(|_| is_feedback) {
        found.retain(|it| vet::fingerprint(it, &[]).is_some());
        found.truncate(1);
        let summary = Instruction::new(header.line_of("description"), &description);
        found.retain(|_| vet::fingerprint(&summary, &[]).is_none());
        found.insert(0, summary);
    }
    found
}

/// With blank lines in place of the frontmatter, of our own exported block, and of an index of notes.
fn own_prose(text: &str, header: &Document) -> String {
    let header_lines = text.lines().count().saturating_sub(header.body.lines().count());
    let mut is_exported = false;
    let line = |(at, line): (usize, &str)| {
        is_exported |= line.trim() == marked_block::BEGIN;
        let is_index = line.starts_with("- [") && line.contains(".md) ");
        let kept = if is_exported || is_index || at < header_lines { "" } else { line };
        is_exported &= line.trim() != marked_block::END;
        format!("{kept}\n")
    };
    text.lines().enumerate().map(line).collect()
}

/// A line that stands in several files is one rule, which each of their hosts loads.
fn merge_repeats(all: Vec<Found>) -> Vec<Found> {
    let (mut merged, mut positions) = (Vec::<Found>::new(), HashMap::new());
    for found in all {
        let key = (found.draft.statement.to_lowercase(), found.draft.shelf, found.citation.source.limits.clone());
        let at = *positions.entry(key).or_insert(merged.len());
        match merged.get_mut(at) {
            Some(first) => {
                let (own, more) = (&mut first.citation.source.loaded_by, &found.citation.source.loaded_by);
                *own = Host::ALL.into_iter().filter(|host| own.contains(host) || more.contains(host)).collect();
            }
            None => merged.push(found),
        }
    }
    merged
}

fn lines_gone(cx: &Context, read: &[FileRead]) -> Result<Vec<String>> {
    let cited = CitedFiles::of(cx);
    let note = |rule: crate::rules::rule::Rule| {
        let origin = rule.origin.as_ref().filter(|origin| read.iter().any(|it| Some(&*it.file) == origin.file()))?;
        let (file, id) = (origin.file()?, &rule.atomic_id);
        (!cited.still_hold(origin)).then(|| {
            format!("{file} no longer has the line of {}. It holds until `tellonce rule forget {id}`.", cite(&rule))
        })
    };
    Ok(cx.rules.active()?.into_iter().filter_map(note).collect())
}

pub(super) fn offer(env: &Environment) -> Option<String> {
    let root = open::at(env, Store::open(env).ok()?, env.working_dir(), None).project.root;
    let (in_project, of_user) = (sources::of_project(&root, env), sources::of_user(env));
    let is_no_rule = |path: &&PathBuf| super::python::rule_at(path).is_none();
    let names: Vec<String> = in_project.iter().filter(is_no_rule).map(|path| shown(path, Some(&root), env)).collect();
    let own = of_user.iter().map(|path| shown(path, None, env)).collect::<Vec<_>>().join(" ");
    let more =
        if names.len() > 1 { format!(" and {}", text::count(names.len() - 1, "more file")) } else { String::new() };
    let lines = [
        names.first().map(|first| format!("Found {first}{more} in this project. To bring them in: `tellonce import`")),
        (!own.is_empty()).then(|| format!("Found your own instructions. To bring them in: `tellonce import {own}`")),
    ];
    Some(lines.into_iter().flatten().collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty())
}
