//! Decides whether each arrival is new, known, or in conflict with a rule.

use anyhow::Result;

use super::{Arrival, Fate, Place, wording};
use crate::context::Context;
use crate::exchange::import::pool::Pool;
use crate::language::compare;
use crate::language::notice::topic_words;
use crate::rules::id::RuleId;
use crate::rules::relation::Relation;
use crate::rules::rule::{Rule, ShelfKind, Status};
use crate::store::Store;
use crate::store::shelf::Shelf;

/// Where a rule in the pool holds, and the arrival that it is, if it is one.
type Tag = (Place, Option<usize>);

/// Returns the arrivals that repeat or contradict an earlier one, each with that one.
pub(super) fn decide(contexts: &[Context], arrivals: &mut [Arrival]) -> Result<Vec<(usize, usize)>> {
    let mut pool = Pool::<Tag>::default();
    contexts[0].rules.shelf(ShelfKind::Global).all()?.into_iter().for_each(|rule| pool.add(rule, (None, None)));
    for (at, cx) in contexts.iter().enumerate() {
        let own = cx.rules.all()?.into_iter().filter(|rule| rule.shelf != ShelfKind::Global);
        own.for_each(|rule| pool.add(rule, (Some(at), None)));
    }
    let mut ids: Vec<(RuleId, Place)> = pool.rules().map(|(rule, tag)| (rule.atomic_id.clone(), tag.0)).collect();
    ids.extend(ids_elsewhere(&contexts[0].store, contexts)?.into_iter().map(|id| (id, Some(usize::MAX))));
    let mut repeats = Vec::new();
    for (at, arrival) in arrivals.iter_mut().enumerate() {
        let Some((fate, other, (_, earlier))) = match_in(&pool, arrival) else {
            let is_free = |id: &RuleId| !ids.iter().any(|(taken, place)| taken == id && arrival.is_seen_from(*place));
            arrival.id = arrival.former.as_ref().map(|(_, id)| id.clone()).filter(is_free);
            ids.extend(arrival.id.clone().map(|id| (id, arrival.place())));
            pool.add(arrival.rule.clone(), (arrival.place(), Some(at)));
            continue;
        };
        arrival.id = Some(other.atomic_id.clone()).filter(|_| fate == Fate::Known && earlier.is_none());
        (arrival.fate, arrival.other) = (fate, Some(other.clone()));
        repeats.extend(earlier.map(|earlier| (at, earlier)));
    }
    Ok(repeats)
}

/// The ids of the projects that this import does not touch, which a global rule must not take either.
fn ids_elsewhere(store: &Store, contexts: &[Context]) -> Result<Vec<RuleId>> {
    let mut ids = Vec::new();
    for folder in store.project_folders() {
        if contexts.iter().all(|cx| cx.project.folder != folder) {
            let rules = Shelf::new(store, ShelfKind::Project, folder.join("memory")).all()?;
            ids.extend(rules.into_iter().map(|rule| rule.atomic_id));
        }
    }
    Ok(ids)
}

fn match_in<'p>(pool: &'p Pool<Tag>, arrival: &Arrival) -> Option<(Fate, &'p Rule, &'p Tag)> {
    let new = &arrival.rule;
    if let Some((old, tag)) = pool.rules().find(|(old, tag)| old.uid == new.uid && arrival.is_seen_from(tag.0)) {
        return Some((Fate::Known, old, tag));
    }
    if let Some((old, tag)) = pool.rules().find(|(old, tag)| is_models_reading(old, new) && arrival.is_seen_from(tag.0))
    {
        return Some((Fate::Known, old, tag));
    }
    if new.status != Status::Active {
        return None;
    }
    let relatives = pool.relatives(new, |(place, _)| place.is_none() || *place == arrival.place());
    let repeats = |(relation, old, (_, earlier)): &&(Relation, &Rule, &Tag)| match &arrival.former {
        // A rule that has an id keeps it, unless another has its very words.
        Some(_) => old.status == Status::Active && wording(&old.description) == wording(&new.description),
        // Within one source, a line that says more than a check is worth its words.
        None if earlier.is_some() && new.cited_line().is_some() && !new.has_checks() => {
            wording(&old.description) == wording(&new.description)
        }
        None => *relation == Relation::Covered,
    };
    let contradicts = |(relation, old, (place, earlier)): &&(Relation, &Rule, &Tag)| {
        // Words alone are weak evidence that a source contradicts itself; and a project may differ from the rest.
        let is_sure = earlier.is_none() || (old.has_checks() && new.has_checks());
        let is_the_users = old.status == Status::Active && old.shelf != ShelfKind::Team;
        *relation == Relation::Opposes && is_the_users && is_sure && *place == arrival.place()
    };
    let known = relatives.iter().filter(repeats).min_by_key(|(_, old, _)| old.status != Status::Active);
    let found =
        known.map(|it| (Fate::Known, it)).or_else(|| Some((Fate::Conflict, relatives.iter().find(contradicts)?)));
    found.map(|(fate, (_, old, tag))| (fate, *old, *tag))
}

/// Whether a model has already made `old` of the words that `new` comes from.
fn is_models_reading(old: &Rule, new: &Rule) -> bool {
    let (Some(own), Some(other)) = (&old.origin, &new.origin) else { return false };
    let shares_words = || !compare::best_matches(&topic_words(&new.description), vec![old.clone()]).is_empty();
    own.is_by_model && own.file() == other.file() && own.line_hash == other.line_hash && shares_words()
}
