//! Saves the rules that a model made of an instruction file's lines. Like imported ones, they warn until accepted.

use anyhow::Result;

use super::instructions::Citation;
use crate::base::text::{clip, count};
use crate::context::Context;
use crate::language::compare;
use crate::proof::Quote;
use crate::rulebook::{Draft, change, cite, save};
use crate::rules::relation;
use crate::rules::relation::Relation;
use crate::rules::rule::{Enforcement, Rule, ShelfKind, Status, id_prefix};
use crate::store::transaction::Transaction;
use crate::store::wording;

pub enum Fate {
    /// With the words that it quotes.
    Saved(Box<Rule>, String),
    /// Why not.
    LeftOut(String),
}

impl Fate {
    pub fn saved(&self) -> Option<(&Rule, &str)> {
        if let Self::Saved(rule, quote) = self { Some((rule, quote)) } else { None }
    }

    pub fn remark(&self) -> Option<String> {
        if let Self::LeftOut(remark) = self { Some(remark.clone()) } else { None }
    }
}

/// One change for them all. Without `apply`, nothing is written.
pub fn save(cx: &Context, found: Vec<(Draft, Citation)>, apply: bool) -> Result<Vec<Fate>> {
    let mut transaction = cx.begin()?;
    let mut existing = cx.rules.all()?;
    existing.retain(|rule| rule.shelf != ShelfKind::Team);
    let mut fates = Vec::new();
    for (mut draft, citation) in found {
        citation.claim(&mut draft);
        citation.narrow(&mut draft);
        if let Some(why) = objection(&draft, &citation, &existing) {
            fates.push(Fate::LeftOut(format!("Left out: \"{}\", as {why}.", clip(&draft.statement, 80))));
            continue;
        }
        let rule = shelve(cx, &mut transaction, &draft, &citation)?;
        for old in existing.iter_mut().filter(|old| gives_way(old, &draft, &citation)) {
            *old = change::edit(cx, &mut transaction, old, |document| document.set("superseded_by", &rule.atomic_id))?;
        }
        existing.push(rule.clone());
        fates.push(Fate::Saved(Box::new(rule), draft.passage));
    }
    let ids: Vec<&str> = fates.iter().filter_map(Fate::saved).map(|(rule, _)| rule.atomic_id.as_str()).collect();
    if apply {
        transaction.commit(&format!("importing {}: {}", count(ids.len(), "rule"), ids.join(", ")), cx.now)?;
    }
    Ok(fates)
}

/// Whether a rule was made of the same words of the same file.
fn has_same_source(old: &Rule, draft: &Draft, citation: &Citation) -> bool {
    let Some(origin) = old.origin.as_ref().filter(|it| it.file() == Some(&citation.source.name)) else { return false };
    let Some(at) = citation.hashes.iter().position(|hash| Some(hash) == origin.line_hash.as_ref()) else {
        return false;
    };
    let (quote, own) = (Quote::of(&draft.passage), Quote::of(&old.description));
    match origin.is_by_model {
        // One line may hold several of its rules.
        true => own == Quote::of(&draft.statement),
        false => at > 0 || quote.is_in(&own) || own.is_in(&quote),
    }
}

/// What the user has accepted, or set by hand, stays.
fn gives_way(old: &Rule, draft: &Draft, citation: &Citation) -> bool {
    let is_open = if old.has_checks() { old.awaits_acceptance() && draft.has_checks() } else { true };
    old.status == Status::Active && is_open && has_same_source(old, draft, citation)
}

fn objection(draft: &Draft, citation: &Citation, existing: &[Rule]) -> Option<String> {
    let about = |old: &Rule| {
        let is_same = has_same_source(old, draft, citation);
        let relation = || compare::relate(&draft.statement, &draft.fingerprint, old);
        let is_by_model = old.origin.as_ref().is_some_and(|origin| origin.is_by_model);
        match old.status {
            Status::Archived if is_same => Some(format!("{} was forgotten", old.atomic_id)),
            Status::Archived | Status::Superseded => None,
            _ if is_same && is_by_model && old.fingerprint.checks == draft.fingerprint.illustrated().checks => {
                Some(format!("{} says so", old.atomic_id))
            }
            _ if gives_way(old, draft, citation) => None,
            _ if is_same && (!draft.has_checks() || old.enforcement == Enforcement::Off) => {
                Some(format!("{} is that line", old.atomic_id))
            }
            _ if relation() == Relation::Covered => Some(format!("{} says so", cite(old))),
            _ => relation::contradict(&draft.fingerprint, &old.fingerprint)
                .then(|| format!("it contradicts {}", cite(old))),
        }
    };
    existing.iter().filter(|old| old.shelf <= draft.shelf).find_map(about)
}

fn shelve(cx: &Context, transaction: &mut Transaction, draft: &Draft, citation: &Citation) -> Result<Rule> {
    let id = transaction.next_id(&id_prefix(draft.domain, draft.kind), &cx.rules.shelves)?;
    let mut document = save::document(cx, draft, &id);
    citation.describe(&mut document, draft);
    document.set("read_by", &"model");
    if draft.has_checks() {
        document.set("enforcement", &Enforcement::Warn);
        document.set("accepted", &false);
        document.set("fingerprint", &draft.fingerprint.illustrated());
        wording::stamp(&mut document, false);
    }
    save::shelve(cx, transaction, draft.shelf, &draft.file_stem(), document)
}
