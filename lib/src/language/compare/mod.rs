//! How a new rule stands to those that exist where words come into it, and which rule some words refer to.

mod naming;
mod remainder;
mod words;

#[cfg(test)]
mod tests;

pub use naming::names_its_ban;
pub use remainder::{bans_more_than, leaves_a_part, part_left};
pub use words::{best_matches, joined_wording, relate as relate_words, word_keys, words_of};

use crate::rules::check::Fingerprint;
use crate::rules::key::Key;
use crate::rules::relation::{self, Relation};
use crate::rules::rule::Rule;

pub fn relate(statement: &str, fingerprint: &Fingerprint, old: &Rule) -> Relation {
    match (!fingerprint.checks.is_empty(), old.has_checks()) {
        (true, true) => relation::by_checks(statement, fingerprint, old),
        (has_checks, old_has_checks) => match words::relate(statement, &old.description) {
            Relation::Covered if has_checks => Relation::Extends,
            // Words that add to a check would make the rule claim more than it checks.
            Relation::Extends | Relation::Unclear if has_checks || old_has_checks => Relation::Unrelated,
            relation => relation,
        },
    }
}

/// The keys under which a rule is found by those that may be about the same thing.
pub fn keys_of(statement: &str, fingerprint: &Fingerprint) -> Vec<Key> {
    [word_keys(&words_of(statement, fingerprint)), relation::keys_about(fingerprint)].concat()
}
