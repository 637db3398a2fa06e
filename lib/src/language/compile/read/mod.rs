//! From text to words that know what they name and what the user thinks of it.

mod antecedent;
mod clause;
mod doubt;
mod homonym;
mod idiom;
mod program;
mod qualifier;
mod resolve;
mod restriction;
mod sense;
mod token;
mod word;

pub use resolve::{are_rivals, asks_consent};
pub use token::Shape;
pub use word::{Sense, Stance, Word};

use super::cue::Cue::{self, *};
use super::vocabulary::is_listed;

/// A passage, read.
pub struct Passage {
    pub words: Vec<Word>,
}

impl Passage {
    pub fn read(text: &str) -> Passage {
        // Capitals mark names and code, but not when the whole rule is shouted.
        let is_shouted = text.is_ascii()
            && !text.contains(char::is_lowercase)
            && !text.trim_end_matches('.').contains(['`', '-', '.']);
        let text = if is_shouted { text.to_lowercase() } else { text.to_owned() };
        let mut words = word::words(&token::tokenise(&text));
        clause::analyse(&mut words);
        sense::assign(&mut words);
        restriction::mark(&mut words);
        resolve::resolve(&mut words);
        Passage { words }
    }

    pub fn clause(&self, of: &Word) -> impl DoubleEndedIterator<Item = &Word> + Clone + use<'_> {
        let clause = of.clause;
        self.words.iter().filter(move |word| word.clause == clause)
    }

    pub fn sentence(&self, of: &Word) -> impl DoubleEndedIterator<Item = &Word> + Clone + use<'_> {
        let sentence = of.sentence;
        self.words.iter().filter(move |word| word.sentence == sentence)
    }

    pub fn clause_has(&self, of: &Word, cue: Cue) -> bool {
        self.clause(of).any(|word| word.is(cue))
    }

    pub fn sentence_has(&self, of: &Word, cue: Cue) -> bool {
        self.sentence(of).any(|word| word.is(cue))
    }

    pub fn next(&self, to: &Word) -> Option<&Word> {
        self.following(to).next()
    }

    /// The rest of the clause, as it was written.
    fn following(&self, word: &Word) -> impl Iterator<Item = &Word> + use<'_> {
        let clause = word.clause;
        self.words[word.index + 1..].iter().take_while(move |next| next.clause == clause && !next.is_break())
    }

    pub fn previous(&self, to: &Word) -> Option<&Word> {
        self.words[..to.index].last().filter(|word| word.clause == to.clause)
    }

    /// The things named in main clauses with this stance.
    pub fn with_stance(&self, stance: Stance) -> impl DoubleEndedIterator<Item = &Word> + Clone {
        self.words.iter().filter(move |word| word.stance == stance && word.sense.is_some() && word.frame.is_none())
    }

    /// The things that the user excuses: "except X", "X is fine".
    pub fn excused(&self) -> impl Iterator<Item = &Word> + Clone {
        let is_excused = |word: &&Word| word.frame == Some(Except) || word.stance == Stance::Allowed;
        self.words.iter().filter(is_excused).filter(|word| word.sense.is_some())
    }

    /// The words that pass a test in the smallest of the clause, the sentence and the passage that has any.
    pub fn nearest(&self, to: &Word, test: impl Fn(&Word) -> bool) -> Vec<&Word> {
        let all: Vec<&Word> = self.words.iter().filter(|word| word.index != to.index && test(word)).collect();
        let distance = |word: &Word| u8::from(word.clause != to.clause) + u8::from(word.sentence != to.sentence);
        let least = all.iter().map(|word| distance(word)).min();
        all.into_iter().filter(|word| Some(distance(word)) == least).collect()
    }

    /// The sentence asks for something every time, and not as a step of the task at hand.
    pub fn is_standing(&self, of: &Word) -> bool {
        self.sentence(of).any(|word| word.is_any(&[Want, Only]) || is_listed("universals", &word.folded()))
    }
}
