//! How well a note answers a query: rare words first, then importance and recency. Pure.

use std::collections::{BTreeSet, HashMap};

use chrono::{DateTime, Utc};

use super::note::{Importance, Note};
use super::terms::{self, Class, Word};

/// A long prompt or a pasted log is searched for by this many words.
const MAX_WORDS: usize = 32;
/// What a related word counts for, beside the word itself.
const KIN: f64 = 0.65;
/// In a small collection every word is rare. Counting at least this many notes keeps the scale the same.
const FEWEST_NOTES: f64 = 100.0;
const USUAL_TERMS: f64 = 45.0;

pub struct Query {
    pub words: Vec<Word>,
    pub is_chore: bool,
}

impl Query {
    pub fn new(text: &str) -> Self {
        let mut words = terms::words(text);
        words.sort_by_key(|word| word.class);
        let mut seen = BTreeSet::new();
        words.retain(|word| seen.insert(word.stem.clone()));
        if words.first().is_some_and(|word| word.class != Class::Stop) {
            words.retain(|word| word.class != Class::Stop);
        }
        words.truncate(MAX_WORDS);
        Self { words, is_chore: terms::is_chore(text) }
    }

    /// Unlike "Carry on with the task."
    pub fn has_subject(&self) -> bool {
        self.words.iter().any(|word| word.class <= Class::Pair)
    }

    pub fn terms(&self) -> BTreeSet<&str> {
        self.words.iter().flat_map(|word| word.kin.iter().chain([&word.stem])).map(String::as_str).collect()
    }
}

/// How rare each term is: near 1 in one note, near 0 in all of them. Terms that no note has are left out.
#[derive(Default)]
pub struct Rarity<'a>(HashMap<&'a str, f64>);

impl<'a> Rarity<'a> {
    pub fn set(&mut self, term: &'a str, notes_with_it: f64, notes: f64) {
        let notes = notes.max(FEWEST_NOTES);
        self.0.insert(term, ((notes / notes_with_it).ln() / notes.ln()).max(0.01));
    }

    pub fn of(&self, term: &str) -> f64 {
        self.0.get(term).copied().unwrap_or(1.0)
    }
}

/// What a note and a query have in common.
#[derive(Clone, Copy, Debug, Default)]
pub struct Evidence {
    /// About the number of rare words.
    pub weight: f64,
    /// The share of the query's weight that this is.
    pub coverage: f64,
    /// The words, apart from everyday ones, that the note has in some form.
    pub telling: usize,
}

pub fn worth(class: Class) -> f64 {
    match class {
        Class::Telling => 1.0,
        Class::Pair => 0.6,
        Class::Everyday => 0.4,
        Class::Stop => 0.1,
    }
}

impl Evidence {
    pub fn of(query: &Query, rarity: &Rarity, has: impl Fn(&str) -> bool) -> Self {
        let (mut evidence, mut possible) = (Self::default(), 0.0);
        // One word of the note answers for one word of the query, however many of its kin the query has.
        let mut spent: Vec<&String> =
            query.words.iter().filter(|word| has(&word.stem)).flat_map(|word| &word.kin).collect();
        for word in &query.words {
            possible += worth(word.class) * rarity.of(&word.stem);
            let found = if has(&word.stem) {
                rarity.of(&word.stem)
            } else {
                let kin = word.kin.iter().filter(|term| has(term) && !spent.contains(term));
                let Some(best) = kin.map(|term| KIN * rarity.of(term)).reduce(f64::max) else { continue };
                spent.extend(&word.kin);
                best.min(rarity.of(&word.stem))
            };
            evidence.weight += worth(word.class) * found;
            evidence.telling += usize::from(word.class <= Class::Pair);
        }
        Self { coverage: evidence.weight / f64::max(possible, 0.01), ..evidence }
    }

    /// From 1 on, the words alone show that the note is about the query. Longer texts share more words by chance.
    pub fn clarity(&self, query: &Query, note_terms: usize) -> f64 {
        let chance = 1.0 + 0.25 * (note_terms as f64 / (2.0 * USUAL_TERMS)).ln().max(0.0);
        self.weight * self.coverage.powf(0.2) / (if query.is_chore { 1.8 } else { 0.9 } * chance)
    }

    /// Whether the note is worth the user's tokens unasked.
    pub fn is_clear(&self, query: &Query, note_terms: usize) -> bool {
        self.telling > 0 && self.clarity(query, note_terms) >= 1.0 && (self.telling > 1 || self.coverage > 0.6)
    }
}

/// The order of results. Importance and age decide only between notes that match about as well.
pub fn score(evidence: Evidence, note_terms: usize, note: &Note, now: DateTime<Utc>) -> f64 {
    let brevity = 1.0 / (0.85 + 0.15 * note_terms as f64 / USUAL_TERMS).powf(0.7);
    evidence.weight * brevity * (1.0 + 0.2 * standing(note, now))
}

/// From 0 to 1: what a note is worth whatever the task.
pub fn standing(note: &Note, now: DateTime<Utc>) -> f64 {
    let importance = match note.importance {
        Importance::Critical => 1.0,
        Importance::High => 0.7,
        Importance::Medium => 0.4,
        Importance::Low => 0.0,
    };
    let days = (now - note.updated).num_minutes().max(0) as f64 / 1440.0;
    0.75 * importance + 0.25 * 0.5_f64.powf(days / 60.0)
}
