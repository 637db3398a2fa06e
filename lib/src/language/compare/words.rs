//! Compares rules by their words, for those that have no checks to compare.

use std::collections::BTreeSet;

use crate::base::text;
use crate::language::notice::{gist, topic_words};
use crate::rules::check::Fingerprint;
use crate::rules::key::Key;
use crate::rules::relation::{Relation, is_part_of};
use crate::rules::rule::Rule;

pub fn words_of(statement: &str, fingerprint: &Fingerprint) -> BTreeSet<String> {
    let triggers = fingerprint.triggers.join(", ");
    let as_written = fingerprint.triggers.iter().map(|trigger| trigger.to_lowercase());
    let mut words: BTreeSet<String> =
        [statement, &triggers].into_iter().flat_map(topic_words).chain(as_written).collect();
    // A rule made only of common words must still be found when it is said again.
    words.extend(words.is_empty().then(|| text::slug(statement, 200)));
    words
}

pub fn word_keys<'a>(words: impl IntoIterator<Item = &'a String>) -> Vec<Key> {
    words.into_iter().cloned().map(Key::Word).collect()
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

/// Only the same words settle anything. What else two wordings share is for the agent or the user to judge.
pub fn relate(statement: &str, old: &str) -> Relation {
    let (new_gist, old_gist) = (gist(statement), gist(old));
    if is_part_of(statement, old) || (new_gist == old_gist && !new_gist.is_empty()) {
        return Relation::Covered;
    }
    let reversed: BTreeSet<(String, bool)> =
        new_gist.into_iter().map(|(word, is_negated)| (word, !is_negated)).collect();
    if !reversed.is_empty() && reversed == old_gist.into_iter().collect() {
        return Relation::Opposes;
    }
    let [new, old] = [statement, old].map(|text| topic_words(text).into_iter().collect::<BTreeSet<_>>());
    let shared = new.intersection(&old).count();
    if shared >= 2 && shared * 3 >= new.union(&old).count() * 2 { Relation::Unclear } else { Relation::Unrelated }
}

/// The wording of a rule that has been added to: the new words alone, if they say all that the old did.
pub fn joined_wording(old: &str, new: &str) -> String {
    let [old_gist, new_gist] = [old, new].map(|text| gist(text).into_iter().collect::<BTreeSet<_>>());
    match (old_gist.is_subset(&new_gist), new_gist.is_subset(&old_gist)) {
        (true, true) => old.to_owned(),
        (true, false) => new.to_owned(),
        (false, _) => format!("{}; {new}", old.trim_end_matches(['.', '。'])),
    }
}
