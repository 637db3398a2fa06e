//! Rules to compare many others with, including some that are on no shelf yet.

use std::collections::BTreeSet;

use crate::language::compare;
use crate::rules::check::Fingerprint;
use crate::rules::key::Key;
use crate::rules::relation;
use crate::rules::relation::Relation;
use crate::rules::rule::Rule;

/// What a rule is about, which spares most comparisons.
struct Topic {
    words: BTreeSet<String>,
    subjects: BTreeSet<Key>,
}

impl Topic {
    fn of(statement: &str, fingerprint: &Fingerprint) -> Self {
        let words = compare::words_of(statement, &Fingerprint::default());
        Self { words, subjects: relation::keys_about(fingerprint).into_iter().collect() }
    }

    fn is_near(&self, other: &Self) -> bool {
        if self.subjects.is_empty() || other.subjects.is_empty() {
            self.words.intersection(&other.words).count() * 2 >= self.words.len().min(other.words.len())
        } else {
            !self.subjects.is_disjoint(&other.subjects)
        }
    }
}

/// Each rule has a tag of the caller's.
pub struct Pool<Tag>(Vec<(Topic, Rule, Tag)>);

impl<Tag> Default for Pool<Tag> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<Tag> Pool<Tag> {
    pub fn add(&mut self, rule: Rule, tag: Tag) {
        self.0.push((Topic::of(&rule.description, &rule.fingerprint), rule, tag));
    }

    pub fn rules(&self) -> impl Iterator<Item = (&Rule, &Tag)> {
        self.0.iter().map(|(_, rule, tag)| (rule, tag))
    }

    /// The rules that say the same as `new` or the opposite, among those whose tag counts.
    pub fn relatives(&self, new: &Rule, counts: impl Fn(&Tag) -> bool) -> Vec<(Relation, &Rule, &Tag)> {
        let topic = Topic::of(&new.description, &new.fingerprint);
        let near = self.0.iter().filter(|(other, _, tag)| counts(tag) && topic.is_near(other));
        near.map(|(_, old, tag)| (compare::relate(&new.description, &new.fingerprint, old), old, tag))
            .filter(|(relation, ..)| matches!(relation, Relation::Covered | Relation::Opposes))
            .collect()
    }
}
