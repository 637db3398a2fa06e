//! The compiler: from a user's sentences to a fingerprint and its examples, with no model.
//!
//! `read` finds what each word names and what the user thinks of it, `lower` turns that into drafts of
//! checks, and this module keeps the drafts that pass their own examples. `docs/noticing.md` is the manual.

mod cue;
mod lower;
mod read;
mod vocabulary;

#[cfg(test)]
mod tests;

use lower::Draft;
use read::{Passage, Sense, Shape, Stance};

use crate::rules::check::{Example, Examples, Fingerprint, List, gate};

/// A rule is a few sentences. Reading is quadratic in places, and a longer text is a brief or a paste.
const MAX_PASSAGE_BYTES: usize = 2000;
const MAX_TRIGGERS: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub struct Compiled {
    pub fingerprint: Fingerprint,
    /// The checks match just the program or path that the user named.
    pub literal: bool,
}

/// The fingerprint for a rule, if every word of it is accounted for.
pub fn compile(passage: &str) -> Option<Compiled> {
    if passage.len() > MAX_PASSAGE_BYTES {
        return None;
    }
    let passage = Passage::read(passage);
    if passage.words.iter().any(read::Word::is_loose) {
        return None;
    }
    let mut drafts = lower::drafts(&passage);
    // The store compares checks to find repeats, so their order must not depend on the wording.
    drafts.sort_by_cached_key(|draft| serde_json::to_string(&draft.check).unwrap_or_default());
    drafts.dedup_by(|a, b| a.check == b.check);

    let mut fingerprint = assemble(&drafts);
    if gate::test_examples(&fingerprint).is_err() {
        fingerprint = salvage(&mut drafts)?;
    }
    fingerprint.triggers = triggers(&passage);
    fingerprint.instead = drafts.iter().find_map(|draft| draft.instead.clone());
    let literal = drafts.iter().all(|draft| draft.literal);
    (!drafts.is_empty()).then_some(Compiled { fingerprint, literal })
}

/// Whether a passage has a name or an action that its checks would be the same without.
pub fn has_idle_name(passage: &str) -> bool {
    let checks = |words: Vec<read::Word>| -> Vec<_> {
        lower::drafts(&Passage { words }).into_iter().map(|draft| draft.check).collect()
    };
    let words = if passage.len() > MAX_PASSAGE_BYTES { return true } else { Passage::read(passage).words };
    let whole = checks(words.clone());
    let is_name = |word: &read::Word| {
        word.marked || word.sense.is_some_and(|sense| !matches!(sense, Sense::Term(_) | Sense::Number))
    };
    let is_idle = |word: &read::Word| {
        let mut rest = words.clone();
        rest[word.index].blank();
        checks(rest) == whole
    };
    words.iter().filter(|word| is_name(word) || word.meant(vocabulary::Kind::Action).is_some()).any(is_idle)
}

/// The words that keep a passage from compiling.
pub fn loose_words(passage: &str) -> Vec<String> {
    let words = if passage.len() > MAX_PASSAGE_BYTES { Vec::new() } else { Passage::read(passage).words };
    words.into_iter().filter(read::Word::is_loose).map(|word| word.text).collect()
}

/// Whether a text has a word that permits, excepts or hedges.
pub fn concedes(text: &str) -> bool {
    let words = if text.len() > MAX_PASSAGE_BYTES { return true } else { Passage::read(text).words };
    words.iter().any(|word| word.is_any(&[cue::Cue::Fine, cue::Cue::Except, cue::Cue::Hedge]))
}

pub fn is_past_verb(word: &str) -> bool {
    vocabulary::is_listed("past verbs", word) && !["cut", "own"].contains(&word)
}

pub fn is_program(name: &str) -> bool {
    ["programs", "everyday programs"].iter().any(|list| vocabulary::is_listed(list, name))
}

fn assemble(drafts: &[Draft]) -> Fingerprint {
    let distinct = |examples: &mut dyn Iterator<Item = &Example>| {
        let mut list = List::<Example>::default();
        for example in examples {
            if !list.contains(example) {
                list.push(example.clone());
            }
        }
        list
    };
    let examples = Examples {
        block: distinct(&mut drafts.iter().flat_map(|draft| &draft.block)),
        allow: distinct(&mut drafts.iter().flat_map(|draft| draft.recommended.iter().chain(&draft.near_misses))),
    };
    let checks = drafts.iter().map(|draft| draft.check.clone()).collect();
    Fingerprint { checks, examples, ..Fingerprint::default() }
}

/// Drops the drafts that miss their own point or block what the user recommends, and the near misses of one
/// draft that another rightly blocks.
fn salvage(drafts: &mut Vec<Draft>) -> Option<Fingerprint> {
    let blocks = |fingerprint: &Fingerprint, example: &Example| gate::play(fingerprint, &[], &example.0).is_some();
    let recommended: Vec<Example> = drafts.iter().flat_map(|draft| draft.recommended.clone()).collect();
    drafts.retain(|draft| {
        let alone = assemble(std::slice::from_ref(draft));
        draft.block.iter().all(|example| blocks(&alone, example))
            && !recommended.iter().any(|example| blocks(&alone, example))
    });
    let all = assemble(drafts);
    drafts.iter_mut().for_each(|draft| draft.near_misses.retain(|example| !blocks(&all, example)));
    let mut fingerprint = assemble(drafts);
    if fingerprint.examples.allow.is_empty() {
        fingerprint.examples.allow.push(lower::shell("pwd"));
    }
    gate::test_examples(&fingerprint).ok().map(|()| fingerprint)
}

fn triggers(passage: &Passage) -> List<String> {
    let named = passage.words.iter().filter(|word| {
        let is_topic = word.sense.is_some_and(|sense| sense != Sense::Number) && word.stance != Stance::Mentioned;
        is_topic && (word.text.len() > 1 || word.shape == Shape::Han)
    });
    let mut triggers: Vec<String> = named.take(MAX_TRIGGERS).map(|word| word.text.to_lowercase()).collect();
    triggers.sort();
    triggers.dedup();
    List(triggers)
}
