//! Compares rules by their words, for those that have no checks to compare.

use std::collections::BTreeSet;

use super::Relation;
use crate::check::Fingerprint;
use crate::notice::{stance, topic_words};
use crate::rule::Rule;
use crate::text;

pub fn words_of(statement: &str, fingerprint: &Fingerprint) -> BTreeSet<String> {
    let triggers = fingerprint.triggers.join(", ");
    let as_written = fingerprint.triggers.iter().map(|trigger| trigger.to_lowercase());
    let mut words: BTreeSet<String> =
        [statement, &triggers].into_iter().flat_map(topic_words).chain(as_written).collect();
    // A rule made only of common words must still be found when it is said again.
    words.extend(words.is_empty().then(|| text::slug(statement, 200)));
    words
}

pub fn word_keys<'a>(words: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    words.into_iter().map(|word| format!("word:{word}")).collect()
}

/// The rules that these words most plausibly refer to; several when they tie.
pub fn best_matches(words: &[String], candidates: Vec<Rule>) -> Vec<Rule> {
    let score = |rule: &Rule| {
        let own = words_of(&rule.description, &rule.fingerprint);
        let shared = words.iter().filter(|word| own.contains(*word)).count();
        // One word in common, between two longer texts, is chance.
        if shared * 3 >= words.len().min(own.len()) { shared } else { 0 }
    };
    let scored: Vec<(usize, Rule)> = candidates.into_iter().map(|rule| (score(&rule), rule)).collect();
    let best = scored.iter().map(|(score, _)| *score).max().unwrap_or(0).max(1);
    scored.into_iter().filter(|(score, _)| *score == best).map(|(_, rule)| rule).collect()
}

/// Each word with whether the rule is for it.
fn sides(statement: &str) -> BTreeSet<(String, bool)> {
    let stance = stance(statement);
    let (wanted, unwanted) = (stance.wanted.into_iter(), stance.unwanted.into_iter());
    wanted.map(|word| (word, true)).chain(unwanted.map(|word| (word, false))).collect()
}

/// Whether a rule's wording is this statement, or was joined from it and others.
pub fn is_part_of(statement: &str, old: &str) -> bool {
    let wording = text::slug(statement, usize::MAX);
    old.split("; ").chain([old]).any(|part| text::slug(part, usize::MAX) == wording)
}

pub fn relate(statement: &str, old: &str) -> Relation {
    if is_part_of(statement, old) {
        return Relation::Covered;
    }
    let (new, old) = (sides(statement), sides(old));
    let agreed = new.intersection(&old).count();
    let reversed = new.iter().filter(|(word, side)| old.contains(&(word.clone(), !side))).count();
    let shared = agreed + reversed;
    let (smaller, all) = (new.len().min(old.len()), (new.len() + old.len()).saturating_sub(shared));
    let is_close = shared * 2 >= all;
    match (agreed, reversed) {
        (0, 0) => Relation::Unrelated,
        (_, 1..) if shared == smaller && is_close && reversed >= agreed => Relation::Opposes,
        (_, 1..) if is_close || shared == smaller => Relation::Unclear,
        (_, 1..) => Relation::Unrelated,
        // Fewer words may be a wider rule: "no comments" after "no comments in SQL files".
        _ if agreed == new.len() && agreed * 3 >= old.len() * 2 => Relation::Covered,
        _ if agreed == old.len() && agreed >= 2 => Relation::Extends,
        _ if is_close && agreed >= 2 => Relation::Unclear,
        _ => Relation::Unrelated,
    }
}

/// The wording of a rule that has been added to: the new words alone, if they say all that the old did.
pub fn joined_wording(old: &str, new: &str) -> String {
    let (old_sides, new_sides) = (sides(old), sides(new));
    match (old_sides.is_subset(&new_sides), new_sides.is_subset(&old_sides)) {
        (true, true) => old.to_owned(),
        (true, false) => new.to_owned(),
        (false, _) => format!("{}; {new}", old.trim_end_matches(['.', '。'])),
    }
}
