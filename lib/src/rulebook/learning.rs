//! Keeps what is learned in step with what the user says: sightings, corrections, retractions and reflection.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{Draft, Saving};
use crate::action::LastAction;
use crate::base::text::clip;
use crate::context::Context;
use crate::habits::correction::{self, Correction, Waiver};
use crate::habits::kinship;
use crate::habits::pattern::{self, Pattern, Sighting};
use crate::habits::reflection::{self, DUE_AFTER_SIGNALS, Reflection};
use crate::language::compare;
use crate::language::notice::{negates, topic_words};
use crate::rulebook::learned::{self, Writing};
use crate::rulebook::{change, save};
use crate::rules::id::RuleId;
use crate::rules::relation::Relation;
use crate::rules::rule::{Resolution, Rule, ShelfKind, Status};
use crate::store::records::Stamp;
use crate::store::shelf::Shelf;

const MAX_CONTENT: usize = 200;

/// Notes a signal for the next reflection. `rule` is the one that it made or reinforced, if that is known.
pub fn sight(cx: &Context, session: &str, draft: &Draft, rule: Option<&Rule>) -> Result<()> {
    let related = save::relatives(cx, draft)?;
    let with = |wanted: Relation| related.iter().filter(move |(it, _)| *it == wanted).map(|(_, rule)| rule);
    let rule = rule.or_else(|| with(Relation::Covered).next());
    let content = clip(rule.map_or(&draft.statement, |rule| &rule.description), MAX_CONTENT);
    let sighting = Sighting {
        timestamp: cx.now,
        context: pattern::Context { day: cx.today(), project: cx.project.key.clone(), session: session.to_owned() },
        words: topic_words(&content),
        content,
        rule: rule.map(|rule| rule.atomic_id.clone()),
        against: with(Relation::Opposes).map(|rule| rule.atomic_id.clone()).collect(),
    };
    learned::sightings(&cx.store).add(&learned::writing(&cx.store)?, &sighting)
}

/// Learns from a rule that the user has stated, and returns whether that has just made it an anti-pattern.
pub fn learn_from(
    cx: &Context,
    stamp: Stamp,
    draft: &Draft,
    saving: &Saving,
    after: Option<&LastAction>,
) -> Result<bool> {
    sight(cx, &stamp.session_id, draft, Some(&saving.rule))?;
    if after.is_none() && !negates(&draft.statement) && saving.resolution != Resolution::Noop {
        return Ok(false);
    }
    // The agent's last step is kept only if it is about the same thing.
    let own = compare::words_of(&saving.rule.description, &saving.rule.fingerprint);
    let is_about_it = |(LastAction::Ran(text) | LastAction::Changed(text)): &&LastAction| {
        topic_words(text).iter().any(|word| own.contains(word))
    };
    let agent_did = after.filter(is_about_it).map(LastAction::describe);
    Ok(correct(cx, stamp, &saving.rule, agent_did)?.times == 2)
}

/// Notes that a rule was set aside, to tell when that becomes a habit.
pub fn note_waiver(cx: &Context, session: &str, rule: &RuleId) -> Result<()> {
    let waiver = Waiver { timestamp: cx.now, session: session.to_owned(), rule: rule.clone() };
    learned::waivers(&cx.project.folder).add(&learned::writing(&cx.store)?, &waiver)
}

/// Records a correction. Made twice it is an anti-pattern, and its rule is raised to tier 1.
fn correct(cx: &Context, stamp: Stamp, rule: &Rule, agent_did: Option<String>) -> Result<Correction> {
    let new = Correction {
        timestamp: stamp.timestamp,
        session: stamp.session_id,
        turn: stamp.turn,
        project: cx.project.name.clone(),
        content: clip(&rule.description, MAX_CONTENT),
        agent_did,
        rule: Some(rule.atomic_id.clone()),
        times: 1,
    };
    let (sheet, writing) = (learned::corrections(&cx.project.folder), learned::writing(&cx.store)?);
    let mut corrections = sheet.all();
    let counted = correction::add(&mut corrections, new);
    sheet.replace(&writing, &corrections)?;
    drop(writing);
    if counted.is_anti_pattern() && rule.tier > 1 && rule.shelf != ShelfKind::Team {
        let mut transaction = cx.begin()?;
        change::edit(cx, &mut transaction, rule, |document| document.set("priority_tier", &1))?;
        transaction.commit(&format!("raising {} to tier 1", rule.atomic_id), cx.now)?;
    }
    Ok(counted)
}

pub fn is_reflection_due(cx: &Context) -> bool {
    learned::sightings(&cx.store).has_at_least(DUE_AFTER_SIGNALS)
}

pub fn reflect(cx: &Context) -> Result<Reflection> {
    let writing = learned::writing(&cx.store)?;
    let (mut patterns, mut sightings) = (learned::patterns(&cx.store), learned::sightings(&cx.store).all());
    let signals = sightings.len();
    // Only what is about to matter is looked up, so that the cost does not grow with the number of rules.
    patterns.retain(|pattern| pattern.strength < 2 || still_stands(cx, pattern));
    sightings.retain(|sighting| still_stands(cx, &Pattern::of(sighting)));
    let reflection = reflection::reflect(&mut patterns, &sightings, cx.now);
    // In this order a crash between the two is harmless: a context that is seen again counts once.
    learned::keep_patterns(&cx.store, &writing, &patterns)?;
    learned::sightings(&cx.store).replace(&writing, [])?;
    Ok(Reflection { signals, ..reflection })
}

/// False once the rule behind a pattern has been forgotten, superseded or undone.
pub fn still_stands(cx: &Context, pattern: &Pattern) -> bool {
    let Some(id) = &pattern.rule else { return true };
    let holds = |shelf: &Shelf| shelf.with_id(id).is_ok_and(|it| it.iter().any(|it| it.status == Status::Active));
    let shelf_of = |key: &String| {
        Shelf::new(&cx.store, ShelfKind::Project, cx.store.root().join("projects").join(key).join("memory"))
    };
    cx.rules.shelves.iter().any(holds) || pattern.projects.iter().map(shelf_of).any(|shelf| holds(&shelf))
}

/// Drops at once what was only inferred and that these words withdraw. Returns its words.
pub fn withdraw_inferred(cx: &Context, text: &str) -> Result<Vec<String>> {
    let (named, writing) = (topic_words(text), learned::writing(&cx.store)?);
    let mut inferred = learned::patterns(&cx.store);
    inferred.extend(learned::sightings(&cx.store).all().iter().map(Pattern::of));
    inferred.retain(|pattern| pattern.rule.is_none() && pattern.holds_in(&cx.project.key));
    let is_named = |pattern: &&Pattern| {
        let own = topic_words(&pattern.content);
        !named.is_empty() && named.iter().all(|word| own.contains(word))
    };
    let mut withdrawn: Vec<String> = Vec::new();
    for pattern in inferred.iter().filter(is_named) {
        if !withdrawn.iter().any(|content| kinship::is_alike(content, &pattern.content)) {
            withdrawn.push(pattern.content.clone());
        }
    }
    if !withdrawn.is_empty() {
        unlearn(cx, &writing, |rule, content| {
            rule.is_none() && withdrawn.iter().any(|it| kinship::is_alike(it, content))
        })?;
    }
    Ok(withdrawn)
}

/// Leaves no word of a rule in what was learned.
pub(super) fn scrub_learned(cx: &Context, rule: &str, description: &str) -> Result<()> {
    let is_its =
        |id: Option<&str>, content: &str| id == Some(rule) || (id.is_none() && kinship::is_alike(content, description));
    unlearn(cx, &learned::writing(&cx.store)?, is_its)?;
    learned::pruned(&cx.store).rewrite(|line| {
        !is_its(line["record"]["rule"].as_str(), line["record"]["content"].as_str().unwrap_or_default())
    })
}

/// `goes` is given each record's rule and words.
fn unlearn(cx: &Context, writing: &Writing, goes: impl Fn(Option<&str>, &str) -> bool) -> Result<()> {
    learned::sightings(&cx.store).retain(writing, |it| !goes(it.rule.as_deref(), &it.content))?;
    for sheet in learned::pattern_sheets(&cx.store) {
        sheet.retain(writing, |it| !goes(it.rule.as_deref(), &it.content))?;
    }
    for folder in cx.store.project_folders() {
        learned::corrections(&folder).retain(writing, |it| !goes(it.rule.as_deref(), &it.content))?;
    }
    Ok(())
}

/// Follows rules to their new ids, as the old ones now belong to other rules.
pub fn renumber_learned(cx: &Context, new_ids: &BTreeMap<String, String>) -> Result<()> {
    if new_ids.is_empty() {
        return Ok(());
    }
    let writing = learned::writing(&cx.store)?;
    let renumber = |id: &mut RuleId| *id = new_ids.get(id.as_str()).map_or_else(|| id.clone(), RuleId::new);
    learned::sightings(&cx.store).edit(&writing, |it| it.rule.iter_mut().chain(&mut it.against).for_each(renumber))?;
    for sheet in learned::pattern_sheets(&cx.store) {
        sheet.edit(&writing, |it| it.rule.iter_mut().for_each(renumber))?;
    }
    for folder in cx.store.project_folders() {
        learned::corrections(&folder).edit(&writing, |it| it.rule.iter_mut().for_each(renumber))?;
        learned::waivers(&folder).edit(&writing, |it| renumber(&mut it.rule))?;
    }
    Ok(())
}

/// Follows the project to its new key, so that it does not count as a second one.
pub(super) fn rekey_learned(cx: &Context, old_key: &str) -> Result<()> {
    let writing = learned::writing(&cx.store)?;
    let rekey = |key: &mut String| {
        if key == old_key {
            key.clone_from(&cx.project.key);
        }
    };
    learned::sightings(&cx.store).edit(&writing, |sighting| rekey(&mut sighting.context.project))?;
    let mut patterns = learned::patterns(&cx.store);
    for pattern in &mut patterns {
        pattern.latest.iter_mut().for_each(|context| rekey(&mut context.project));
        if pattern.projects.remove(old_key) {
            pattern.projects.insert(cx.project.key.clone());
        }
    }
    learned::keep_patterns(&cx.store, &writing, &patterns)
}
