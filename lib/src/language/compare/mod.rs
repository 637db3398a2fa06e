//! How a new rule stands to those that exist, and which rule some words refer to.

mod checks;
mod naming;
mod words;

#[cfg(test)]
mod tests;

pub use checks::{
    adds_an_exception, asks_in_place, bans_all_of, bans_more_than, contradict, keeps, leaves_a_part, merge, part_left,
};
pub use naming::names_its_ban;
pub use words::{best_matches, joined_wording, relate as relate_words, word_keys, words_of};

use crate::rules::check::{Fingerprint, Kind};
use crate::rules::rule::Rule;

/// Weakest first, so that `max` picks what matters most among several rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    Unrelated,
    /// The same subject, but there is no telling whether it adds or replaces.
    Unclear,
    Extends,
    Covered,
    Opposes,
}

pub fn relate(statement: &str, fingerprint: &Fingerprint, old: &Rule) -> Relation {
    match (!fingerprint.checks.is_empty(), old.has_checks()) {
        (true, true) => match checks::relate(fingerprint, &old.fingerprint) {
            // An exception has narrowed the check since, and saying the rule again does not take that back.
            Relation::Unrelated | Relation::Extends
                if old.description.contains("; ") && words::is_part_of(statement, &old.description) =>
            {
                Relation::Covered
            }
            relation => relation,
        },
        (has_checks, old_has_checks) => match words::relate(statement, &old.description) {
            Relation::Covered if has_checks => Relation::Extends,
            // Words that add to a check would make the rule claim more than it checks.
            Relation::Extends | Relation::Unclear if has_checks || old_has_checks => Relation::Unrelated,
            relation => relation,
        },
    }
}

/// The keys under which a rule is found by those that may be about the same thing.
pub fn keys_of(statement: &str, fingerprint: &Fingerprint) -> Vec<String> {
    [word_keys(&words_of(statement, fingerprint)), keys_of_subjects(fingerprint)].concat()
}

/// The keys of what its checks look at, and of the programs that they ask for.
pub fn keys_of_subjects(fingerprint: &Fingerprint) -> Vec<String> {
    let mut keys = Vec::new();
    for check in fingerprint.checks.iter() {
        let programs = match &check.kind {
            Kind::Command(command) => command.prefer.as_slice(),
            Kind::Order(order) => order.require.as_slice(),
            _ => &[],
        };
        let subjects = check.kind.judge().keys().into_iter().chain(crate::rules::check::keys_of_patterns(programs));
        keys.extend(subjects.map(|key| format!("about:{key}")));
    }
    keys.sort();
    keys.dedup();
    keys
}
