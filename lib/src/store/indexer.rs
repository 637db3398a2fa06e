//! From a rule's file to its entry in the index. It takes the gate and all its parsers, so a hook that only looks rules
//! up does without.

use std::borrow::Cow;

use anyhow::Result;
use chrono::Datelike;

use super::index::{Builder, Record};
use super::rule_file::{self, Loaded};
use super::shelf::{SKIPPED, Shelf};
use crate::base::redact::excerpt;
use crate::rules::check::Kind;
use crate::rules::key::Key;
use crate::rules::relation;
use crate::rules::rule::{Enforcement, Rule, ShelfKind, Status, TEAM_PREFIX};
use crate::store::python::fingerprints::SideFingerprints;

/// The keys of a rule that take a sentence reader, which a verdict does without.
type WordKeys = fn(&Rule) -> Vec<Key>;

#[derive(Clone, Copy, Debug)]
pub struct Indexer {
    /// A pointer, so that only those who make an `Indexer` link it.
    pub(super) rebuild: fn(&Shelf, &super::listing::Listing, Option<super::index::Index>, bool) -> Result<()>,
    pub(super) word_keys: Option<WordKeys>,
}

impl Indexer {
    pub const OF_CHECKS: Self = Self { rebuild: Shelf::rebuild, word_keys: None };

    pub const fn with_words(word_keys: WordKeys) -> Self {
        Self { word_keys: Some(word_keys), ..Self::OF_CHECKS }
    }
}

/// `modified` is when the file was written, in microseconds.
pub(super) fn add(
    builder: &mut Builder,
    record: Record,
    stamp: u64,
    modified: u64,
    words: Option<WordKeys>,
) -> Result<()> {
    let mut keys = record.rule.as_ref().map(|rule| keys_of(rule, words)).unwrap_or_default();
    keys.extend(record.problem.as_ref().map(|_| Key::Problem));
    let record = Record { rule: record.rule.map(fit_for_index), ..record };
    let rule = record.rule.as_ref();
    let tier = rule.filter(|rule| rule.status == Status::Active).map_or(0, |rule| rule.tier);
    builder.add(stamp, tier, rule.map_or(0, |rule| recency(rule, modified)), &keys, &record)
}

pub(super) fn read_record(shelf: &Shelf, name: &str, side: &SideFingerprints) -> Record {
    let path = shelf.folder.join(name);
    let parts = |loaded: Result<Loaded>| match loaded {
        Ok(loaded) => (Some(loaded.rule), loaded.problem.map(|problem| format!("{}: {problem}", path.display()))),
        Err(error) => (None, Some(format!("{error:#}. {SKIPPED}"))),
    };
    let (rule, problem) = match &shelf.team {
        Some(team) if name.is_empty() => (None, team.problem(&shelf.folder)),
        Some(team) => parts(team.load(&path)),
        None if rule_file::is_rule_file(name) => parts(rule_file::load(&path, shelf.kind, side)),
        None => (None, side.problems.iter().find(|problem| problem.contains(name)).cloned()),
    };
    Record { rule, problem: problem.map(|it| excerpt(&it, 600)) }
}

fn fit_for_index(mut rule: Rule) -> Rule {
    rule.fingerprint.examples = Default::default();
    if let Cow::Owned(safe) = rule.fingerprint.redacted() {
        (rule.fingerprint, rule.is_redacted) = (safe, true);
    }
    rule
}

fn keys_of(rule: &Rule, word_keys: Option<WordKeys>) -> Vec<Key> {
    let file = if rule.shelf == ShelfKind::Team { format!("{TEAM_PREFIX}{}", rule.file) } else { rule.file.clone() };
    let names = [&*rule.atomic_id, &file].into_iter().chain(rule.uid.as_deref());
    let mut keys: Vec<Key> = names.map(|name| Key::Name(name.to_lowercase())).collect();
    if rule.status == Status::Active {
        let checks = &rule.fingerprint.checks;
        let in_force = checks.iter().filter(|_| rule.enforcement != Enforcement::Off);
        keys.extend(in_force.flat_map(|check| check.kind.judge().subjects()).map(Key::Watches));
        keys.extend(relation::keys_about(&rule.fingerprint));
        keys.push(Key::Wording(rule.description.clone()));
        keys.extend(rule.overrides.iter().cloned().map(Key::Overrides));
        keys.extend(rule.folder().map(|folder| Key::Folder(folder.to_owned())));
        keys.extend(rule.cited_line().map(|_| Key::CitesAFile));
        keys.extend(checks.iter().any(|check| matches!(check.kind, Kind::Order(_))).then_some(Key::HasOrderCheck));
        keys.extend(rule.is_reworded.then_some(Key::Reworded));
        keys.extend(word_keys.into_iter().flat_map(|of| of(rule)));
    }
    keys
}

/// The day that it was created, and within a day when its file was written. The newest rule is always shown,
/// which a team rule cannot claim by its date.
fn recency(rule: &Rule, modified_micros: u64) -> u64 {
    let day = rule.created.filter(|_| rule.shelf != ShelfKind::Team);
    let days_since_2020 = day.map_or(0, |day| (day.num_days_from_ce() - 737_425).clamp(0, (1 << 15) - 1) as u64);
    days_since_2020 << 49 | (modified_micros / 16) & ((1 << 49) - 1)
}
