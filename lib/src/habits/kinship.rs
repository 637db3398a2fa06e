//! When two wordings, or two rules, are the same thing.

use crate::language::compare;
use crate::rules::relation::Relation;
use crate::rules::rule::{Confidence, Enforcement, Rule, RuleType};

/// Near-duplicates: one says what the other does, and perhaps a little more.
pub fn is_alike(a: &str, b: &str) -> bool {
    let agrees = |a, b| compare::relate_words(a, b) == Relation::Covered;
    agrees(a, b) || agrees(b, a)
}

pub fn is_opposed(a: &str, b: &str) -> bool {
    compare::relate_words(a, b) == Relation::Opposes
}

pub fn relate(new: &Rule, old: &Rule) -> Relation {
    compare::relate(&new.description, &new.fingerprint, old)
}

/// Each covers the other, whatever their words.
pub fn is_duplicate(a: &Rule, b: &Rule) -> bool {
    a.condition == b.condition && relate(a, b) == Relation::Covered && relate(b, a) == Relation::Covered
}

/// Nothing at all is lost if `extra` goes and `kept` stays.
pub fn is_redundant(extra: &Rule, kept: &Rule) -> bool {
    is_duplicate(extra, kept)
        && compare::relate_words(&extra.description, &kept.description) == Relation::Covered
        && (extra.enforcement, extra.confidence) == (kept.enforcement, kept.confidence)
        && extra.tier >= kept.tier
        && extra.shelf >= kept.shelf
        && extra.overrides.is_empty()
        && kept.accepted_in.is_empty()
}

/// The user stands fully behind it, and it is not tied to its project.
pub fn may_be_promoted(rule: &Rule) -> bool {
    rule.confidence == Confidence::High
        && rule.enforcement == Enforcement::Block
        && rule.overrides.is_empty()
        && !rule.cites_a_file()
        && !matches!(rule.kind, RuleType::Project | RuleType::Reference)
}
