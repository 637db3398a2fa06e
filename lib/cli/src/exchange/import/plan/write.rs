//! Gives the new arrivals their ids, and writes them.

use std::collections::HashMap;

use anyhow::Result;

use super::{Arrival, Fate};
use crate::base::frontmatter::Document;
use crate::base::host::Host;
use crate::context::Context;
use crate::rulebook::{change, save};
use crate::rules::id::RuleId;
use crate::rules::rule::{Status, id_prefix};
use crate::store::transaction::Transaction;

pub(super) fn number(
    transaction: &mut Transaction,
    contexts: &[Context],
    arrivals: &mut [Arrival],
    spent: &[String],
) -> Result<()> {
    transaction.reserve_ids(
        arrivals.iter().filter_map(|arrival| arrival.id.as_deref()).chain(spent.iter().map(String::as_str)),
    )?;
    for arrival in arrivals.iter_mut().filter(|arrival| arrival.fate == Fate::New && arrival.id.is_none()) {
        let prefix = id_prefix(arrival.rule.domain, arrival.rule.kind);
        arrival.id = Some(transaction.next_id(&prefix, &contexts[arrival.project].rules.shelves)?);
    }
    Ok(())
}

/// What the ids of one of the Python tool's stores are here. Of two rules with one id, the first has it.
pub fn renumbering(arrivals: &[Arrival], store: usize) -> HashMap<RuleId, RuleId> {
    let pair = |arrival: &Arrival| {
        let (_, former) = arrival.former.as_ref().filter(|(from, _)| *from == store)?;
        Some((former.clone(), arrival.id.clone()?))
    };
    arrivals.iter().rev().filter_map(pair).collect()
}

pub(super) fn write(transaction: &mut Transaction, contexts: &[Context], arrivals: &[Arrival]) -> Result<()> {
    let mut renumberings = HashMap::new();
    for arrival in arrivals.iter().filter(|arrival| arrival.fate == Fate::New) {
        let mut document = arrival.document.clone();
        document.set("atomic_id", &arrival.id);
        if let Some((store, former)) = &arrival.former {
            let ids = renumberings.entry(*store).or_insert_with(|| renumbering(arrivals, *store));
            follow_ids(&mut document, ids);
            if arrival.id.as_ref() != Some(former) {
                document.set("former_id", former);
            }
        }
        let stem = arrival.rule.file.rsplit_once('.').map_or(&*arrival.rule.file, |(stem, _)| stem);
        save::shelve(&contexts[arrival.project], transaction, arrival.rule.shelf, stem, document)?;
    }
    for arrival in arrivals.iter().filter(|arrival| arrival.fate == Fate::Known) {
        refresh_citation(transaction, contexts, arrival, arrivals)?;
    }
    Ok(())
}

fn follow_ids(document: &mut Document, ids: &HashMap<RuleId, RuleId>) {
    for key in ["supersedes", "superseded_by"] {
        let before = document.words(key);
        let after: Vec<String> = before
            .iter()
            .map(|id| ids.get(&*id.to_lowercase()).map_or_else(|| id.clone(), RuleId::to_string))
            .collect();
        match &after[..] {
            _ if after == before => {}
            [only] if key == "superseded_by" => document.set(key, only),
            _ => document.set(key, &after),
        }
    }
}

/// A line may have moved in its file, or stand in a second file that other hosts load.
fn refresh_citation(
    transaction: &mut Transaction,
    contexts: &[Context],
    known: &Arrival,
    all: &[Arrival],
) -> Result<()> {
    let Some(old) = known.other.as_ref().filter(|old| old.uid == known.rule.uid && old.status == Status::Active) else {
        return Ok(());
    };
    let (Some(before), Some(now)) = (&old.origin, &known.rule.origin) else { return Ok(()) };
    let is_on_a_shelf = !all.iter().any(|it| it.fate == Fate::New && it.rule.uid == old.uid);
    if before.file().is_none() || before == now || !is_on_a_shelf || old.shelf != known.rule.shelf {
        return Ok(());
    }
    let loads = |host: &Host| before.loaded_by.contains(host) || now.loaded_by.contains(host);
    let hosts: Vec<Host> = Host::ALL.into_iter().filter(loads).collect();
    let change = |document: &mut Document| {
        if before.file() == now.file() {
            document.set("imported_from", &now.source);
            document.set("line_hash", &now.line_hash);
        }
        if hosts != before.loaded_by {
            document.set("loaded_by", &hosts);
        }
    };
    change::edit(&contexts[known.project], transaction, old, change).map(drop)
}
