//! After every ten new rules, the newest ten are checked for duplicates.
//!
//! A rule that is saved is compared with the others first. Duplicates come from files that were written by hand,
//! synced from another machine, or pooled when two checkouts gained one remote.

use std::cmp::Reverse;
use std::path::PathBuf;

use anyhow::Result;

use super::cite;
use crate::base::files;
use crate::context::Context;
use crate::habits::kinship;
use crate::language::compare;
use crate::rulebook::change;
use crate::rules::rule::Rule;
use crate::store::pending::{Question, Queue};

const BATCH: usize = 10;

fn marker(cx: &Context) -> PathBuf {
    cx.store.cache().join("consolidated").join(&cx.project.key)
}

/// How many files there were last time and are now, if that has changed enough.
fn counts_if_due(cx: &Context) -> Result<Option<(usize, usize)>> {
    let last: usize = std::fs::read_to_string(marker(cx)).ok().and_then(|text| text.parse().ok()).unwrap_or(0);
    let files = cx.rules.own_shelves().map(|shelf| shelf.size()).sum::<Result<usize>>()?;
    Ok((!(last..last.saturating_add(BATCH)).contains(&files)).then_some((last, files)))
}

pub fn may_be_due(cx: &Context) -> bool {
    !matches!(counts_if_due(cx), Ok(None))
}

/// Returns what to tell the user, which is nothing if it was not due or found nothing.
pub fn consolidate_if_due(cx: &Context) -> Result<Option<String>> {
    let Some((last, files)) = counts_if_due(cx)? else { return Ok(None) };
    files::replace_derived(&marker(cx), files.to_string().as_bytes())?;
    if files < last { Ok(None) } else { consolidate(cx) }
}

/// Beginning the change also brings the index and `MEMORY.md` up to date.
fn consolidate(cx: &Context) -> Result<Option<String>> {
    let mut transaction = cx.begin()?;
    let queue = Queue::of(&cx.project);
    let (mut handled, mut parts) = (Vec::<Rule>::new(), Vec::new());
    for rule in newest(cx, BATCH)? {
        let mut others = cx.rules.own_candidates(&compare::keys_of(&rule.description, &rule.fingerprint))?;
        others.retain(|other| other.atomic_id != rule.atomic_id && !handled.contains(other));
        others.retain(|other| other.shelf <= rule.shelf && kinship::is_duplicate(&rule, other));
        let Some(kept) = others.iter().find(|other| kinship::is_redundant(&rule, other)).or(others.first()) else {
            continue;
        };
        let question = Question::Conflict { rule: rule.atomic_id.clone(), other: kept.atomic_id.clone() };
        let was_asked = queue.all().iter().any(|entry| entry.question == question);
        if was_asked {
            // The user has chosen, or has yet to.
        } else if kinship::is_redundant(&rule, kept) {
            change::edit(cx, &mut transaction, &rule, |document| document.set("superseded_by", &kept.atomic_id))?;
            parts.push(format!("merged {} into its duplicate {}.", rule.atomic_id, cite(kept)));
        } else {
            let id = queue.add(&mut transaction, question, &rule.description, cx.now)?;
            let answers = format!("`tellonce pending merge|supersede|keep {id}`");
            parts.push(format!("{} looks like {}: {answers}.", cite(&rule), cite(kept)));
        }
        handled.push(rule);
    }
    transaction.commit("consolidating duplicates", cx.now)?;
    Ok((!parts.is_empty()).then(|| format!("tellonce: {} Undo: `tellonce undo`", parts.join(" "))))
}

/// The user's latest active rules, newest first.
fn newest(cx: &Context, count: usize) -> Result<Vec<Rule>> {
    let mut entries = Vec::new();
    for shelf in cx.rules.own_shelves() {
        entries.extend(shelf.entries()?.into_iter().filter(|entry| entry.tier > 0).map(|entry| (shelf, entry)));
    }
    entries.sort_by_key(|(_, entry)| Reverse(entry.recency));
    entries.iter().take(count).filter_map(|(shelf, entry)| shelf.rule_of(entry).transpose()).collect()
}
