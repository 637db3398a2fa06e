//! What the words around a word say that its sentence is about.

use crate::language::compile::cue::Cue::*;
use crate::language::compile::read::token::Shape;
use crate::language::compile::read::word::{Stance, Word};
use crate::language::compile::vocabulary::Kind;

pub(super) struct Context<'a> {
    pub words: &'a [Word],
    pub word: &'a Word,
}

impl Context<'_> {
    pub(super) fn previous(&self) -> Option<&Word> {
        self.words[..self.word.index].last().filter(|word| word.clause == self.word.clause)
    }

    pub(super) fn next(&self) -> Option<&Word> {
        self.words.get(self.word.index + 1).filter(|word| word.clause == self.word.clause && !word.is_break())
    }

    pub(super) fn sentence(&self) -> impl Iterator<Item = &Word> {
        self.words.iter().filter(|word| word.sentence == self.word.sentence && word.index != self.word.index)
    }

    pub(super) fn is_place(&self) -> bool {
        // "This doesn't apply to tests."
        let excuses_place = |lead: &Word| lead.clause == self.word.clause && lead.is(Except) && lead.is(In);
        matches!(self.word.preposition, Some(In | Outside))
            || (self.word.frame == Some(Except) && self.sentence().any(excuses_place))
    }

    /// The sentence says which files or which part of the code it is about.
    pub(super) fn is_about_code(&self) -> bool {
        let names_code = |word: &Word| {
            let is_source = word.term(Kind::Files).is_some_and(|term| term.value("source").is_some());
            is_source || word.term(Kind::Venue).is_some_and(|venue| venue.value("part").is_some())
        };
        self.sentence().any(|word| word.preposition == Some(In) && (names_code(word) || word.shape == Shape::Path))
            || self.next().is_some_and(|next| next.is(CodeNoun))
    }

    pub(super) fn is_about_messages(&self) -> bool {
        let is_message = |word: &Word| word.term(Kind::Venue).is_some_and(|venue| venue.value("message").is_some());
        // "Every commit must end with ..." is about its message.
        let is_worded = |commit: &Word| {
            self.sentence().chain([self.word]).any(|word| {
                word.clause == commit.clause
                    && word.index > commit.index
                    && (word.is_any(&[Start, End, Mention])
                        || (word.is(Have)
                            && word.stance == Stance::Wanted
                            && word.frame.is_none()
                            && self
                                .words
                                .iter()
                                .any(|label| label.shape == Shape::Quote || label.text.ends_with(':') && label.marked)))
            })
        };
        let is_trailer = |word: &Word| {
            word.term(Kind::Feature).is_some_and(|feature| {
                feature.value("venue").is_some_and(|venue| venue.starts_with("commit"))
                    && feature.value("misnamed").is_none()
            })
        };
        self.sentence().any(|word| word.clause == self.word.clause && is_trailer(word))
            || matches!(self.word.verb, Some(Say | Mention))
            || self.sentence().chain([self.word].into_iter().filter(|word| is_worded(word))).any(|word| {
                is_message(word) && (word.preposition.is_some() || word.terms.len() == 1 || is_worded(word))
            })
    }
}
