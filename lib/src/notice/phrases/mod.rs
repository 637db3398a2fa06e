//! Each language's index from phrases to their meanings. `lib/build.rs` makes it from the data files, as making it in
//! the hook would take longer than all the rest of a prompt.

mod key;

pub use key::{Key, fold};

use super::cue::{self, Cues};
use key::LINE_BITS;

static INDEXES: &[Phrases] = &include!(concat!(env!("OUT_DIR"), "/phrases.rs"));

#[derive(Clone, Copy, Default)]
pub struct Meaning {
    pub cues: Cues,
    pub subject: Option<&'static str>,
}

/// The key of a line in `cues.txt` or `subjects.txt`.
enum Line {
    Cue(&'static str),
    Subject(&'static str),
}

pub struct Phrases {
    language: &'static str,
    /// An open-addressed table in which a phrase appears once for each of its lines: its hash, with the number of the
    /// line in the low bits.
    slots: &'static [[u8; 8]],
    lines: &'static [Line],
}

impl Phrases {
    pub fn of(language: &str) -> &'static Self {
        INDEXES.iter().find(|index| index.language == language).expect("every language of the grammar is indexed")
    }

    /// All the cues of a phrase, and the subject that was listed last.
    pub fn get(&self, key: Key) -> Option<Meaning> {
        let hash = key.finish();
        let slots = key::probe(hash, self.slots.len()).map(|at| u64::from_le_bytes(self.slots[at]));
        let meaning = |entry: u64| match self.lines[(entry & LINE_BITS) as usize - 1] {
            Line::Cue(name) => Meaning { cues: cue::named(name).unwrap_or_default(), subject: None },
            Line::Subject(name) => Meaning { cues: Cues::NONE, subject: Some(name) },
        };
        slots
            .take_while(|&entry| entry != 0)
            .filter(|entry| (entry ^ hash) & !LINE_BITS == 0)
            .map(meaning)
            .reduce(|a, b| Meaning { cues: a.cues | b.cues, subject: b.subject.or(a.subject) })
    }
}
