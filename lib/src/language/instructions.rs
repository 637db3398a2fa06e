//! Finds the words of `lib/data/import/cues.txt` in a text.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use super::lex;
use crate::base::table::{Section, Table, items};

const CUES: Table = Table(include_str!("../../data/import/cues.txt"));

/// Each key's phrases with their language, the longest first.
static PHRASES: LazyLock<HashMap<&str, Vec<(&str, Section)>>> = LazyLock::new(|| {
    let mut phrases: HashMap<&str, Vec<(&str, Section)>> = HashMap::new();
    for language in CUES.sections() {
        for (key, value) in language.entries() {
            phrases.entry(key).or_default().extend(items(value).map(|phrase| (phrase, language)));
        }
    }
    phrases.values_mut().for_each(|list| list.sort_by_key(|(phrase, _)| std::cmp::Reverse(phrase.len())));
    phrases
});

pub struct Cue {
    pub at: Range<usize>,
    pub language: Section,
}

/// Folded, and with each code span as one blank word, since code gives no instruction.
pub fn prose(text: &str) -> String {
    let parts = text.split('`').enumerate().map(|(at, part)| if at % 2 == 0 { part } else { "_" });
    lex::fold(&parts.collect::<String>())
}

/// The first phrase of a key in some [`prose`].
pub fn find(key: &str, prose: &str) -> Option<Cue> {
    let first = |(phrase, language): &(&str, Section)| {
        Some(Cue { at: lex::places(prose, phrase, "-_/").next()?, language: *language })
    };
    PHRASES.get(key)?.iter().filter_map(first).min_by_key(|cue| cue.at.start)
}

pub fn has(key: &str, prose: &str) -> bool {
    find(key, prose).is_some()
}

/// What follows a phrase of this key, if the prose opens with one.
pub fn after<'p>(key: &str, prose: &'p str) -> Option<&'p str> {
    let prose = prose.trim_start();
    find(key, prose).filter(|cue| cue.at.start == 0).map(|cue| prose[cue.at.end..].trim_start())
}

pub fn opens(key: &str, prose: &str) -> bool {
    after(key, prose).is_some()
}

/// The words that are left once every phrase of these keys is gone.
pub fn without(keys: &[&str], prose: &str) -> String {
    let mut left = prose.to_owned();
    while let Some(cue) = keys.iter().find_map(|key| find(key, &left)) {
        left.replace_range(cue.at, " ");
    }
    let words = left.split(|c: char| !lex::is_letter(c) && !"_-".contains(c));
    words.filter(|word| word.contains(|c: char| c.is_alphabetic() || c == '_')).collect::<Vec<_>>().join(" ")
}

pub fn english() -> Section {
    CUES.section("english").unwrap_or_default()
}
