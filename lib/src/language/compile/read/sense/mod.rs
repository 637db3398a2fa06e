//! Chooses among the readings of each word: `python` is a program after "run" and a file type after "in".

mod context;
mod literal;
mod term;

use context::Context;

use super::token::{Shape, has_extension};
use super::word::{Sense, Stance, Word};
use crate::language::compile::cue::Cue::*;
use crate::language::compile::vocabulary::{Kind, is_listed};

pub fn assign(words: &mut [Word]) {
    for at in 0..words.len() {
        words[at].sense = Context { words, word: &words[at] }.sense();
        if words[at].shape == Shape::Quote && words[at].means(Sense::Path) {
            words[at].shape = Shape::Path;
        }
    }
}

impl Context<'_> {
    fn sense(&self) -> Option<Sense> {
        let word = self.word;
        if word.is_break() || (word.is(Not) && word.terms.iter().all(|term| term.kind == Kind::Action)) {
            return None;
        }
        let is_excuse = word.shape == Shape::Quote && is_listed("excuses", &word.folded());
        if is_excuse && self.previous().is_some_and(|lead| lead.is_any(&[Not, Like])) {
            return None;
        }
        if self.is_quoted() {
            return Some(Sense::Phrase);
        }
        if self.is_branch() {
            return Some(Sense::Branch);
        }
        if word.text != "one" && is_listed("numbers", &word.folded()) {
            return Some(Sense::Number);
        }
        if word.shape == Shape::Flag && word.terms.is_empty() {
            return Some(Sense::Flag);
        }
        self.term_sense().or_else(|| self.literal_sense())
    }

    fn is_quoted(&self) -> bool {
        let word = self.word;
        let is_introduced = self.previous().is_some_and(|previous| {
            let continues = previous.is_any(&[Or, And]) && previous.index > 0;
            let is_listed = continues && self.words[previous.index - 1].means(Sense::Phrase);
            is_listed || previous.is_any(&[PhraseNoun, Mention]) || previous.text.eq_ignore_ascii_case("say")
        });
        let is_message = self.is_about_messages();
        let is_feature = word.term(Kind::Feature).is_some_and(|feature| feature.value("text").is_none());
        let is_set_apart = (word.marked || word.text.contains(';')) && is_message && !is_feature;
        let is_bare_word = (!word.runnable || is_message)
            && word.cues.is_empty()
            && word.terms.is_empty()
            && word.shape != Shape::Number;
        let is_proper_name =
            word.stance == Stance::Banned && word.text.starts_with(char::is_uppercase) && self.previous().is_some();
        let is_label =
            word.text.len() > 1 && (is_proper_name || word.text.chars().all(|c| c.is_ascii_uppercase())) && is_message;
        let is_alone = self.next().is_none_or(|next| !next.cues.at_most(Common));
        (is_set_apart && word.shape != Shape::Flag)
            || (word.shape == Shape::Quote && word.verb == Some(Say) && !is_feature)
            || (is_bare_word && is_alone && word.shape == Shape::Plain && (is_introduced || is_label))
    }

    fn is_branch(&self) -> bool {
        let word = self.word;
        let is_labelled = [self.previous(), self.next()].into_iter().flatten().any(|near| near.is(Branch));
        let is_git = |other: &Word| {
            other.text.starts_with("git ") || other.term(Kind::Action).is_some_and(|term| term.has("takes", "branch"))
        };
        let is_file = has_extension(&word.text);
        let is_name = (word.marked || word.shape == Shape::Path || is_listed("branches", &word.folded())) && !is_file;
        let is_target = is_listed("branches", &word.folded()) || matches!(word.preposition, Some(To | On));
        is_name && !word.runnable && (is_labelled || (is_target && self.sentence().any(is_git)))
    }
}
