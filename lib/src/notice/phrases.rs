//! An index from phrases to their meanings that is cheap to build.
//!
//! It is built in every hook process. A hash map took three times as long, mostly in touching fresh
//! memory, so each phrase is one word here: its hash, with the number of its line in the low bits.

use super::cue::Cues;
use super::token::is_ideograph;
use crate::table::items;

/// The bits of an entry that number the line. Zero marks a free slot.
const LINE_BITS: u64 = 0xfff;

#[derive(Clone, Copy, Default)]
pub struct Meaning {
    pub cues: Cues,
    pub subject: Option<&'static str>,
}

pub struct Phrases {
    /// An open-addressed table, at most three quarters full, in which a phrase appears once for each of its lines.
    slots: Vec<u64>,
    lines: Vec<Meaning>,
}

impl Phrases {
    /// Indexes lines of comma-separated phrases.
    pub fn new(lists: impl Iterator<Item = (Meaning, &'static str)>) -> Self {
        let (mut lines, mut entries) = (Vec::new(), Vec::with_capacity(1 << 14));
        for (line, (meaning, list)) in (1..=LINE_BITS).zip(lists) {
            lines.push(meaning);
            for phrase in items(list) {
                expand(Key::START, phrase, &mut |hash| entries.push(hash & !LINE_BITS | line));
            }
        }
        let mut phrases = Self { slots: vec![0; entries.len() * 4 / 3 + 1], lines };
        for entry in entries {
            if let Some(free) = phrases.probe(entry).find(|&at| phrases.slots[at] == 0) {
                phrases.slots[free] = entry;
            }
        }
        phrases
    }

    /// All the cues of a phrase, and the subject that was listed last.
    pub fn get(&self, key: Key) -> Option<Meaning> {
        let hash = key.finish();
        let entries = self.probe(hash).map(|at| self.slots[at]).take_while(|&entry| entry != 0);
        entries
            .filter(|entry| (entry ^ hash) & !LINE_BITS == 0)
            .map(|entry| self.lines[(entry & LINE_BITS) as usize - 1])
            .reduce(|a, b| Meaning { cues: a.cues | b.cues, subject: b.subject.or(a.subject) })
    }

    /// The slots to try for a hash, in order.
    fn probe(&self, hash: u64) -> impl Iterator<Item = usize> + use<> {
        let first = (((hash >> 32) * self.slots.len() as u64) >> 32) as usize;
        (first..self.slots.len()).chain(0..first)
    }
}

/// Calls `found` with the hash of each spelling of a phrase such as `in {this,our} repo`.
fn expand<'a>(key: Key, phrase: &'a str, found: &mut impl FnMut(u64)) {
    // A byte loop beats `split_once` on text this short.
    let split = |text: &'a str, mark| text.bytes().position(|b| b == mark).map(|at| (&text[..at], &text[at + 1..]));
    let group = split(phrase, b'{').and_then(|(before, rest)| Some((before, split(rest, b'}')?)));
    let Some((before, (choices, after))) = group else {
        return found(key.with(phrase).finish());
    };
    let key = key.with(before);
    for choice in choices.split(',') {
        expand(key.with(choice), after, found);
    }
}

/// A running FNV hash that is blind to case, accents, apostrophes and how words are separated.
#[derive(Clone, Copy)]
pub struct Key {
    hash: u64,
    in_word: bool,
}

impl Key {
    pub const START: Self = Self { hash: 0xcbf2_9ce4_8422_2325, in_word: false };

    pub fn with(self, text: &str) -> Self {
        text.chars().fold(self, |key, c| match c {
            '\'' | '’' => key,
            ' ' | '-' => key.end_word(),
            c if is_ideograph(c) => key.end_word().push(c).end_word(),
            c => key.push(fold(c)),
        })
    }

    fn push(self, c: char) -> Self {
        Self { hash: (self.hash ^ u64::from(c)).wrapping_mul(0x0100_0000_01b3), in_word: true }
    }

    pub fn end_word(self) -> Self {
        if self.in_word { Self { in_word: false, ..self.push(' ') } } else { self }
    }

    pub fn finish(self) -> u64 {
        // FNV leaves the high bits of a short word poorly mixed.
        self.end_word().hash.wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
}

/// Lower case with no accents, which people in a hurry leave out.
pub fn fold(c: char) -> char {
    if c.is_ascii() {
        return c.to_ascii_lowercase();
    }
    match c.to_lowercase().next().unwrap_or(c) {
        'à'..='å' => 'a',
        'è'..='ë' => 'e',
        'ì'..='ï' => 'i',
        'ò'..='ö' => 'o',
        'ù'..='ü' => 'u',
        other => other,
    }
}
