//! Puts rules into the model's context, each once.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::base::{files, text};
use crate::hosts::Start;
use crate::language::compare;
use crate::rulebook::background;
use crate::rulebook::cited::CitedFiles;
use crate::rulebook::recall::{self, Background, Budget, Candidate, Selection, mark};
use crate::rules::key::Key;
use crate::rules::rule::{Rule, ShelfKind};
use crate::runner::Call;
use crate::store::shelf::Shelf;

const BRIEF: &str = include_str!("../../data/agent/brief.txt");
/// Of a larger shelf only the rules that come up are read, so the total that is shown may count a needless one.
const MAX_SIFTED_FIRST: usize = 200;

/// `questions` are the pending ones, for a session that is new.
pub fn open_context(call: &mut Call, start: Start, questions: fn(&Call, &mut Budget) -> Option<String>) -> Result<()> {
    if call.cx.settings.inject_disabled {
        return Ok(());
    }
    call.outcome.context.insert(0, text::one_line(BRIEF));
    let mut budget = Budget::SESSION_START;
    // What this hook has already said counts against the same cap.
    for said in &call.outcome.context {
        budget.take(said);
    }
    let pending = if start == Start::Fresh { questions(call, &mut budget) } else { None };
    let cursor_path = call.cx.store.cache().join("rotation").join(&call.cx.project.key);
    let next_cursor = || std::fs::read_to_string(&cursor_path).ok().and_then(|text| text.parse().ok()).unwrap_or(0);
    let cursor = call.session.rotation.unwrap_or_else(next_cursor);
    let (selection, background) = select_with_background(call, budget, cursor)?;
    if call.session.rotation.is_none() && selection.rules.len() < selection.total {
        call.tolerate(files::replace_derived(&cursor_path, selection.next_cursor.to_string().as_bytes()));
    }
    let marks: BTreeSet<u64> = selection.rules.iter().map(mark).collect();
    // A resumed session still has what it was given.
    let has_all = start == Start::Resumed && marks.is_subset(&call.session.shown);
    let known = selection.render().into_iter().chain(background).filter(|_| !has_all);
    call.outcome.context.extend(known.chain(pending));
    call.update_session(|session| {
        if start == Start::Emptied {
            session.shown.clear();
        }
        session.shown.extend(marks);
        (session.rotation, session.lost_context) = (Some(cursor), false);
    });
    Ok(())
}

pub fn brief_subagent(call: &mut Call) -> Result<()> {
    if !call.cx.settings.inject_disabled {
        let cursor = call.session.rotation.unwrap_or(0);
        let (selection, background) = select_with_background(call, Budget::SESSION_START, cursor)?;
        call.outcome.context.extend(selection.render().into_iter().chain(background));
    }
    Ok(())
}

/// The rules, and what else is known that they do not say. That gets up to its share even when rules would fill the room.
fn select_with_background(call: &Call, budget: Budget, cursor: usize) -> Result<(Selection, Option<String>)> {
    let background = |selection: &Selection| {
        call.tolerate(background::background(&call.cx, &selection.rules, selection.rules.len() < selection.total))
            .unwrap_or_default()
    };
    let selection = select(call, budget, cursor)?;
    let Some(wanted) = background(&selection).render(&mut { Background::SHARE }) else { return Ok((selection, None)) };
    if selection.room_left(budget).take(&wanted) {
        return Ok((selection, Some(wanted)));
    }
    let mut for_rules = budget;
    for_rules.take(&wanted);
    let fewer = select(call, for_rules, cursor)?;
    let rendered = background(&fewer).render(&mut fewer.room_left(budget));
    Ok((fewer, rendered))
}

fn select(call: &Call, budget: Budget, cursor: usize) -> Result<Selection> {
    let cx = &call.cx;
    let mut candidates = Vec::new();
    let cited = CitedFiles::of(cx);
    let is_needless = |rule: &Rule| {
        cx.rules.is_overruled(rule).unwrap_or(false)
            || cited.are_loaded_with(rule, call.event.host)
            || is_elsewhere(call, rule)
    };
    for shelf in &cx.rules.shelves {
        let mut entries = shelf.entries()?;
        entries.retain(|entry| entry.tier > 0);
        // The shelves come most particular first, so only a rule that follows others can be overruled.
        let is_doubtful = !candidates.is_empty() || shelf.count(&Key::CitesAFile)? > 0;
        let is_sifted_later = is_doubtful && entries.len() > MAX_SIFTED_FIRST;
        if is_doubtful && !is_sifted_later {
            entries.retain(|entry| shelf.rule_of(entry).ok().flatten().is_some_and(|rule| !is_needless(&rule)));
        }
        candidates.extend(entries.into_iter().map(|entry| Candidate {
            tier: entry.tier,
            recency: entry.recency,
            handle: (shelf, entry, is_sifted_later),
        }));
    }
    let read = |(shelf, entry, is_sifted_later): &(&Shelf, _, bool)| {
        let rule = call.tolerate(shelf.rule_of(entry)).flatten();
        rule.filter(|rule| !(*is_sifted_later && is_needless(rule))).map(|rule| cx.rules.as_held(rule))
    };
    Ok(recall::select(candidates, read, cx.settings.progressive_max, budget, cursor))
}

/// Whether it is from the instruction file of a subfolder, and the session is not in there.
fn is_elsewhere(call: &Call, rule: &Rule) -> bool {
    rule.folder().is_some_and(|folder| !call.cwd.starts_with(call.cx.project.root.join(folder)))
}

/// Adds the rules that `text` is about, or that hold where `paths` are, and that the session has not seen; after a
/// compaction, all of them again. `near` are the ids of those that are so by their meaning.
pub fn about(
    call: &mut Call,
    text: &str,
    paths: &[String],
    near: &[String],
    words: impl FnOnce() -> BTreeSet<String>,
) -> Result<()> {
    if call.event.subagent.is_some() || call.cx.settings.inject_disabled {
        return Ok(());
    }
    if let Some((has_compacted, length)) = call.event.compaction_since(call.session.searched_bytes) {
        call.update_session(|it| (it.lost_context, it.searched_bytes) = (it.lost_context || has_compacted, length));
    }
    if call.session.lost_context {
        return open_context(call, Start::Emptied, |_, _| None);
    }
    let words = words();
    let mut candidates = call.cx.rules.candidates(&compare::word_keys(&words))?;
    candidates.retain(|rule| !near.iter().any(|id| *id == *rule.atomic_id));
    candidates.extend(near.iter().filter_map(|id| call.cx.rules.active_by_id(id).ok()));
    candidates
        .retain(|rule| !call.session.shown.contains(&mark(rule)) && !call.cx.rules.is_overruled(rule).unwrap_or(false));
    let cited = CitedFiles::of(&call.cx);
    candidates.retain(|rule| !cited.are_loaded_with(rule, call.event.host));
    candidates.retain(|rule| !is_elsewhere(call, rule));
    let mut rules = recall::relevant(text, &words, near, candidates);
    let folders =
        paths.iter().flat_map(|path| path.match_indices('/').map(|(at, _)| Key::Folder(path[..at].to_owned())));
    let mut budget = Budget::LATER;
    let local = call.cx.rules.shelf(ShelfKind::Project).find(&folders.collect::<BTreeSet<_>>())?.into_iter();
    rules.extend(local.filter(|rule| !call.session.shown.contains(&mark(rule)) && budget.take(&recall::line(rule))));
    if !rules.is_empty() {
        call.update_session(|session| rules.retain(|rule| session.shown.insert(mark(rule))));
    }
    let lines: Vec<String> = rules.iter().map(recall::line).collect();
    call.outcome
        .context
        .extend((!lines.is_empty()).then(|| format!("{}\n{}", recall::LATER_HEADING, lines.join("\n"))));
    Ok(())
}
