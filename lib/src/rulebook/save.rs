//! Saves a draft, resolved against the rules that exist.

use anyhow::{Context as _, Result};

use super::Draft;
use crate::base::frontmatter::Document;
use crate::base::text::{self, random_id};
use crate::context::Context;
use crate::language::compare;
use crate::rulebook::{amend, change, promotion};
use crate::rules::check::gate::Replay;
use crate::rules::check::{Check, Fingerprint, Kind};
use crate::rules::relation::Relation;
use crate::rules::rule::{Confidence, Enforcement, Resolution, Rule, ShelfKind, id_prefix};
use crate::rules::{origin, relation};
use crate::store::pending::{Question, Queue};
use crate::store::python::fingerprints::SideFingerprints;
use crate::store::rule_file::{self, MAX_DESCRIPTION};
use crate::store::transaction::Transaction;
use crate::store::wording::Writer;
use crate::store::{calls, wording};

#[derive(Clone, Debug)]
pub struct Outcome {
    pub resolution: Resolution,
    pub rule: Rule,
    /// The rules that it supersedes, or overrides in this project.
    pub replaced: Vec<Rule>,
    /// The parts of those that still hold.
    pub kept: Vec<Rule>,
    /// The id in the pending queue of the question that it raised, and the rule that it may conflict with.
    pub question: Option<(String, Option<Rule>)>,
    pub replay: Replay,
}

impl Outcome {
    /// Whether a rule was made, and not only repeated or added to.
    pub fn is_new(&self) -> bool {
        matches!(self.resolution, Resolution::New | Resolution::Supersede)
    }

    pub fn new(resolution: Resolution, rule: Rule) -> Self {
        Self { resolution, rule, replaced: Vec::new(), kept: Vec::new(), question: None, replay: Replay::default() }
    }
}

impl Draft {
    /// Those of its relatives that it goes against only in part.
    pub fn half_opposed<'a>(&self, related: &'a [(Relation, Rule)]) -> Vec<&'a Rule> {
        let is_named = |old: &Rule| self.replaces.as_ref().is_some_and(|named| named.atomic_id == old.atomic_id);
        let rules = related.iter().map(|(_, old)| old);
        rules.filter(|old| !is_named(old) && compare::leaves_a_part(&self.fingerprint, old)).collect()
    }
}

/// The rules that a draft has to do with, the closest first.
pub fn relatives(cx: &Context, draft: &Draft) -> Result<Vec<(Relation, Rule)>> {
    let candidates = cx.rules.own_candidates(&compare::keys_of(&draft.statement, &draft.fingerprint))?;
    let related = candidates.into_iter().map(|old| (compare::relate(&draft.statement, &draft.fingerprint, &old), old));
    let mut related: Vec<(Relation, Rule)> = related.filter(|(relation, _)| *relation != Relation::Unrelated).collect();
    related.retain(|(_, old)| draft.shelf == ShelfKind::Global || !cx.rules.is_overruled(old).unwrap_or(false));
    for (relation, named) in [(Relation::Opposes, &draft.replaces), (Relation::Covered, &draft.repeats)] {
        let Some(named) = named else { continue };
        related.retain(|(_, old)| old.atomic_id != named.atomic_id);
        // A repeat may bring the check that was missing.
        let adds = relation == Relation::Covered && draft.has_checks() && !named.has_checks();
        related.insert(0, (if adds { Relation::Extends } else { relation }, named.clone()));
    }
    related.retain(|(_, old)| draft.first_reading.as_ref().is_none_or(|own| own.atomic_id != old.atomic_id));
    related.sort_by_key(|(relation, old)| std::cmp::Reverse((*relation, old.shelf == draft.shelf)));
    Ok(related)
}

/// Makes a rule of the part of `old` that the draft does not go against.
fn keep_the_rest(cx: &Context, transaction: &mut Transaction, draft: &Draft, old: &Rule) -> Result<Rule> {
    let whole = cx.rules.shelf(old.shelf).load(old)?.rule;
    let fingerprint = compare::part_left(&draft.fingerprint, &whole).with_context(|| {
        format!(
            "it goes against only a part of {}; narrow that rule first, with `change_rule` or `tellonce rule edit {}`",
            super::cite(old),
            old.atomic_id
        )
    })?;
    let statement = text::clip(&format!("Avoid {}.", fingerprint.describe_briefly()), MAX_DESCRIPTION);
    let rest = Draft {
        passage: old.description.clone(),
        reason: Some(format!("It is what remains of {}.", old.atomic_id)),
        domain: old.domain,
        confidence: old.confidence,
        shelf: old.shelf.max(draft.shelf),
        fingerprint,
        is_literal: true,
        ..Draft::from_text(&statement)?
    };
    let made = create(cx, transaction, &rest, Vec::new())?;
    change::edit(cx, transaction, &made.rule, |document| document.set("enforcement", &old.enforcement))
}

/// The rule that saving a draft would replace, or make an exception to.
pub fn weakened_by(cx: &Context, draft: &Draft) -> Result<Option<Rule>> {
    let weakens = |(relation, old): &(Relation, Rule)| {
        let merged =
            || relation::merge(&cx.rules.shelf(old.shelf).load(old).ok()?.rule.fingerprint, &draft.fingerprint);
        *relation == Relation::Opposes
            || (*relation == Relation::Extends && merged().is_some_and(|it| !relation::keeps(&it, &old.fingerprint)))
    };
    let found = relatives(cx, draft)?.into_iter().find(weakens);
    Ok(found.filter(|_| draft.confidence == Confidence::High).map(|(_, old)| old))
}

pub fn save(cx: &Context, draft: &Draft) -> Result<Outcome> {
    let mut transaction = cx.begin()?;
    if let Some(own) = &draft.first_reading {
        amend::stage_restoration(cx, &mut transaction, own, &draft.fingerprint)?;
        transaction.remove(&cx.rules.shelf(own.shelf).path_of(own))?;
    }
    let outcome = promotion::stage_stated(cx, &mut transaction, draft)?;
    let is_update = outcome.resolution == Resolution::Update || draft.first_reading.is_some();
    let verb = if is_update { "updating" } else { "saving" };
    transaction.commit(&format!("{verb} {} \"{}\"", outcome.rule.atomic_id, outcome.rule.description), cx.now)?;
    Ok(outcome)
}

/// As [`save`], within a larger change. It sees only the rules that were there when that began.
pub fn stage(cx: &Context, transaction: &mut Transaction, draft: &Draft) -> Result<Outcome> {
    let related = relatives(cx, draft)?;
    let is_sure = draft.confidence == Confidence::High;
    let doubtful = match related.first() {
        Some((Relation::Opposes, _)) if is_sure => {
            let opposed = related.iter().filter(|(relation, _)| *relation == Relation::Opposes);
            let mut outcome = create(cx, transaction, draft, opposed.map(|(_, old)| old.clone()).collect())?;
            for old in draft.half_opposed(&related) {
                outcome.kept.push(keep_the_rest(cx, transaction, draft, old)?);
            }
            return Ok(outcome);
        }
        Some((Relation::Covered, old))
            if draft.repeats.is_none() && relation::adds_an_exception(&draft.fingerprint, &old.fingerprint) =>
        {
            Some(old.clone())
        }
        Some((Relation::Covered, old)) => return reinforce(cx, transaction, draft, old),
        Some((Relation::Extends, old)) if is_sure && old.shelf == draft.shelf => {
            match extend(cx, transaction, draft, old)? {
                Some(outcome) => return Ok(outcome),
                None => None,
            }
        }
        Some((Relation::Opposes | Relation::Unclear, old)) => Some(old.clone()),
        _ => None,
    };
    let mut outcome = create(cx, transaction, draft, Vec::new())?;
    let rule = outcome.rule.atomic_id.clone();
    let question = match &doubtful {
        Some(other) => Question::Conflict { rule, other: other.atomic_id.clone() },
        None if is_sure => return Ok(outcome),
        None => Question::Confirm { rule },
    };
    outcome.question = Some((Queue::of(&cx.project).add(transaction, question, &draft.statement, cx.now)?, doubtful));
    Ok(outcome)
}

/// How a fingerprint would have treated the project's recent tool calls.
pub fn replay(cx: &Context, fingerprint: &Fingerprint) -> Replay {
    let scene = cx.scene(&cx.project.root);
    // The log holds only commands and changed paths, so "0 of the last 50" would mislead.
    let is_seen = |check: &Check| matches!(check.kind, Kind::Command(_) | Kind::Path(_) | Kind::Order(_));
    let can_tell = fingerprint.checks.iter().any(is_seen);
    let calls = if can_tell { calls::recent(&cx.project.tool_calls(), &scene) } else { Vec::new() };
    Replay::of(fingerprint, &calls, &scene)
}

/// Sets a document's fingerprint, and holds it at `warn` if the replay finds it too wide. `writer` is `None`
/// for the check that it already has.
pub(super) fn fit_fingerprint(
    cx: &Context,
    document: &mut Document,
    fingerprint: &Fingerprint,
    is_literal: bool,
    writer: Option<Writer>,
) -> Replay {
    let replay = replay(cx, fingerprint);
    if *fingerprint != Fingerprint::default() {
        document.set("fingerprint", &fingerprint.illustrated());
    }
    if let Some(writer) = writer.filter(|_| !fingerprint.checks.is_empty()) {
        wording::credit(document, writer);
    }
    let words = document.text("description").unwrap_or_default();
    wording::stamp(document, super::rewording::compiles_to(&words, fingerprint));
    if !is_literal && replay.is_too_wide(fingerprint, &words) {
        document.set("enforcement", &Enforcement::Warn);
    }
    replay
}

pub(super) fn create(
    cx: &Context,
    transaction: &mut Transaction,
    draft: &Draft,
    replaced: Vec<Rule>,
) -> Result<Outcome> {
    let id = match &draft.first_reading {
        Some(own) => own.atomic_id.clone(),
        None => transaction.next_id(&id_prefix(draft.domain, draft.kind), &cx.rules.shelves)?,
    };
    let mut document = document(cx, draft, &id);
    // A project's rule leaves the global one standing for other projects.
    let (overridden, superseded): (Vec<&Rule>, Vec<&Rule>) = replaced.iter().partition(|old| old.shelf < draft.shelf);
    for (key, rules) in
        [("supersedes", &superseded), ("overrides", &overridden)].into_iter().filter(|(_, rules)| !rules.is_empty())
    {
        document.set(key, &rules.iter().map(|rule| &rule.atomic_id).collect::<Vec<_>>());
    }
    let replay = fit_fingerprint(cx, &mut document, &draft.fingerprint, draft.is_literal, None);
    let rule = shelve(cx, transaction, draft.shelf, &draft.file_stem(), document)?;
    for old in superseded {
        change::edit(cx, transaction, old, |document| document.set("superseded_by", &id))?;
    }
    let resolution = if replaced.is_empty() { Resolution::New } else { Resolution::Supersede };
    Ok(Outcome { replaced, replay, ..Outcome::new(resolution, rule) })
}

/// Puts a document in a new file.
pub fn shelve(
    cx: &Context,
    transaction: &mut Transaction,
    shelf: ShelfKind,
    stem: &str,
    document: Document,
) -> Result<Rule> {
    rule_file::ensure_room(cx.rules.shelf(shelf))?;
    let path = cx.rules.shelf(shelf).free_path(stem, |path| transaction.read(path).is_ok_and(|text| text.is_some()));
    transaction.write(&path, document.to_string())?;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    Ok(rule_file::read(document, &name, shelf, &SideFingerprints::default())?.rule)
}

pub fn document(cx: &Context, draft: &Draft, id: &str) -> Document {
    let mut document = Document::default();
    document.set("name", &text::clip(&draft.statement, 60));
    document.set("description", &draft.statement);
    document.set("type", &draft.kind);
    document.set("domain", &draft.domain);
    document.set("scope", &cx.scope(draft.shelf));
    document.set("confidence", &draft.confidence);
    document.set("atomic_id", &id);
    document.set("uid", &random_id());
    document.set("created", &cx.today());
    document.set("updated", &cx.today());
    if draft.has_checks() {
        wording::credit(&mut document, draft.writer);
    }
    let how = match &draft.fingerprint.instead {
        Some(instead) => instead.clone(),
        None if draft.has_checks() => format!("Avoid {}.", draft.fingerprint.illustrated().describe_briefly()),
        None => "Follow it wherever it fits, and say so when you set it aside.".to_owned(),
    };
    let why = draft.reason.clone().unwrap_or_else(|| format!("The user said so on {}.", cx.today()));
    let [said, why, how] = [&draft.passage, &why, &how].map(|words| text::as_markdown(&text::one_line(words)));
    document.body = format!("\n{said}\n\n**Why:** {why}\n\n**How to apply:** {how}\n");
    document
}

/// Saying a rule again writes nothing, unless that confirms it or widens it to every project.
fn reinforce(cx: &Context, transaction: &mut Transaction, draft: &Draft, old: &Rule) -> Result<Outcome> {
    if old.awaits_acceptance() && draft.confidence == Confidence::High && draft.shelf >= old.shelf {
        change::edit(cx, transaction, old, origin::accept)?;
        return Ok(Outcome::new(Resolution::Update, change::confirm(cx, transaction, old)?));
    }
    if draft.shelf < old.shelf {
        return Ok(Outcome::new(Resolution::Update, change::move_to(cx, transaction, old, draft.shelf)?));
    }
    let everywhere = draft.shelf == ShelfKind::Global;
    let widens = if everywhere { !old.accepted_in.is_empty() } else { cx.rules.awaits_acceptance(old) };
    if widens && draft.confidence == Confidence::High {
        let rule = change::edit(cx, transaction, old, |document| promotion::accept_here(cx, document, everywhere))?;
        return Ok(Outcome::new(Resolution::Update, rule));
    }
    if old.confidence < Confidence::High && draft.confidence == Confidence::High {
        return Ok(Outcome::new(Resolution::Update, change::confirm(cx, transaction, old)?));
    }
    Ok(Outcome::new(Resolution::Noop, old.clone()))
}

pub(super) fn note_addition(cx: &Context, document: &mut Document, words: &str) {
    document.body += &format!("\nAdded on {}: {}\n", cx.today(), text::as_markdown(words));
}

/// Merges a draft into a rule, if the two fit in one.
pub(super) fn extend(
    cx: &Context,
    transaction: &mut Transaction,
    draft: &Draft,
    old: &Rule,
) -> Result<Option<Outcome>> {
    let loaded = cx.rules.shelf(old.shelf).load(old)?;
    // What the compiler adds does not make another's check its own.
    let writer = (draft.writer != Writer::Compiler || !old.has_checks()).then_some(draft.writer);
    let description = compare::joined_wording(&old.description, &draft.statement);
    let merged = relation::merge(&loaded.rule.fingerprint, &draft.fingerprint);
    // A fingerprint that is broken is the user's to mend, not ours to overwrite.
    let Some(merged) = merged.filter(|_| loaded.problem.is_none() && description.chars().count() <= MAX_DESCRIPTION)
    else {
        return Ok(None);
    };
    let mut replay = Replay::default();
    let rule = change::edit(cx, transaction, old, |document| {
        document.set("description", &description);
        document.set("confidence", &Confidence::High);
        if old.awaits_acceptance() {
            origin::accept(document);
        }
        promotion::accept_here(cx, document, draft.shelf == ShelfKind::Global);
        replay = fit_fingerprint(cx, document, &merged, draft.is_literal, writer);
        if description != old.description {
            note_addition(cx, document, &draft.passage);
        }
    })?;
    Ok(Some(Outcome { replay, ..Outcome::new(Resolution::Update, rule) }))
}
