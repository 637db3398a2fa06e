//! Which of its terms in the vocabulary a word means, if any.

use super::context::Context;
use crate::language::compile::cue::Cue::*;
use crate::language::compile::cue::VERBS;
use crate::language::compile::read::token::{Shape, has_inner_capital};
use crate::language::compile::read::word::{Sense, Stance, Word};
use crate::language::compile::vocabulary::{Kind, is_listed};

impl Context<'_> {
    pub(super) fn term_sense(&self) -> Option<Sense> {
        let word = self.word;
        let edits = matches!(word.verb, Some(Edit | Create | Delete | Place | Name | Track | Read));
        let names_files =
            self.next().is_some_and(|next| next.is_any(&[File, Folder]) || next.term(Kind::Files).is_some())
                || self.next().is_some_and(Word::is_code_in_general)
                || self.previous().is_some_and(|previous| previous.is(File));
        let names_files = names_files || self.scopes_code();
        let order: &[Kind] = if self.is_place()
            || self.holds_banned_code()
            || (names_files && word.term(Kind::Action).is_none_or(|action| action.value("command").is_none()))
        {
            &[Kind::Venue, Kind::Files, Kind::Feature, Kind::Construct]
        } else if word.verb == Some(Run) {
            &[Kind::Action, Kind::Feature, Kind::Files, Kind::Venue, Kind::Construct]
        } else if self.is_about_messages() {
            &[Kind::Feature, Kind::Venue, Kind::Action, Kind::Construct, Kind::Files]
        } else if word.is(Track) {
            &[Kind::Action, Kind::Venue]
        } else if word.verb == Some(Write) && word.frame.is_none() {
            &[Kind::Construct, Kind::Files, Kind::Action, Kind::Feature, Kind::Venue]
        } else if edits || word.verb == Some(Write) || self.is_placed() {
            &[Kind::Files, Kind::Construct, Kind::Action, Kind::Feature, Kind::Venue]
        } else {
            &[Kind::Construct, Kind::Action, Kind::Files, Kind::Feature, Kind::Venue]
        };
        let kind = order.iter().copied().find(|&kind| word.term(kind).is_some() && self.suits(kind))?;
        let is_language = kind == Kind::Files
            && (word.text.starts_with(char::is_uppercase) || word.frame.is_some())
            && self.next().map_or(word.preposition == Some(For), |next| next.is(Filler) || next.may_name())
            && word.verb != Some(Run);
        let runs = word.runnable && !is_language && !self.is_place() && !names_files && !edits;
        let yields_to_command = match kind {
            Kind::Action => word.term(kind).is_some_and(|term| term.value("forbid").is_none()),
            Kind::Construct => word.verb == Some(Run),
            _ => true,
        };
        let yields_to_path = word.shape == Shape::Path && kind == Kind::Files;
        (!(yields_to_path || (runs && yields_to_command))).then_some(Sense::Term(kind))
    }

    /// Rules out the readings of an everyday word, such as "any" or "push", that its neighbours contradict.
    fn suits(&self, kind: Kind) -> bool {
        let word = self.word;
        let has_object = self.words[word.index + 1..]
            .iter()
            .find(|next| !next.is_any(&[Article, Filler]) || !next.terms.is_empty())
            .is_some_and(|next| {
                next.may_name()
                    && (!next.is_any(&VERBS) || next.term(Kind::Files).is_some())
                    && next.shape != Shape::Flag
            });
        // So has "never commit binaries", and "never commit it" once a file has been named.
        let has_object = has_object
            || self.next().is_some_and(|next| {
                let follows_file = || self.words[..word.index].iter().any(|earlier| earlier.shape == Shape::Path);
                is_listed("things to commit", &next.folded()) || (next.is(Pronoun) && follows_file())
            });
        match kind {
            _ if word.text.ends_with(')') => kind == Kind::Construct,
            // The "merge branch" commits are things, and only some of them.
            Kind::Action if self.previous().is_some_and(|lead| lead.shape == Shape::Quote) => false,
            Kind::Action if word.is(Track) => {
                !has_object
                    || word.frame.is_some()
                    || self.next().is_some_and(|next| is_listed("branches", &next.text))
                    || self.next().is_some_and(Word::is_code_in_general)
            }
            Kind::Venue if word.is(Track) => self.is_place() || self.is_about_messages(),
            // "Chinese comments" and "comments must be short" say where, and do not rule comments out.
            Kind::Construct if word.term(Kind::Venue).is_some() => {
                word.stance == Stance::Banned
                    && word.preposition.is_none()
                    && !self
                        .previous()
                        .is_some_and(|lead| lead.is(Filler) && lead.shape == Shape::Plain && lead.text != "ever")
                    && !self.sentence().any(|other| {
                        other.clause == word.clause
                            && (other.marked
                                || other.shape == Shape::Code
                                || other.terms.iter().any(|term| matches!(term.kind, Kind::Feature | Kind::Construct)))
                    })
            }
            Kind::Construct if !word.marked && !word.text.ends_with('!') && !word.cues.at_most(Common) => {
                let closes = self.next().is_none_or(|next| {
                    next.is_any(&[In, Or, CodeNoun, Instead, Is, Banned, Everywhere]) || next.text == "here"
                });
                let follows_verb = self.previous().is_some_and(|previous| previous.is_any(&[Write, Create, Edit]));
                closes && (!follows_verb || self.is_about_code())
            }
            // "Go" is a language only where a noun is expected.
            Kind::Files if word.is_any(&VERBS) && !word.marked => {
                self.is_place() || self.next().is_some_and(|next| next.is(File) || !next.terms.is_empty())
            }
            _ => true,
        }
    }

    /// The clause says where something goes, so "tests" are files and not a run.
    fn is_placed(&self) -> bool {
        let places =
            |word: &Word| word.is_any(&[Place, Name]) || (word.shape == Shape::Path && word.preposition == Some(In));
        self.word.frame.is_none() && self.sentence().any(|word| word.clause == self.word.clause && places(word))
    }

    /// In "tests must never use setTimeout" the subject says which files.
    fn holds_banned_code(&self) -> bool {
        let is_code = |word: &Word| !word.runnable && (word.shape == Shape::Code || has_inner_capital(&word.text));
        let is_banned_here = |word: &Word| {
            word.clause == self.word.clause && word.index > self.word.index && word.stance == Stance::Banned
        };
        self.word.term(Kind::Files).is_some_and(|kind| kind.value("tests").is_some())
            && self.next().is_some_and(|next| next.is_any(&[Want, Not]))
            && self.sentence().any(|word| is_banned_here(word) && is_code(word))
    }

    /// The heading of "Tests: never use sleep()", or the exception of "no print, tests are fine".
    fn scopes_code(&self) -> bool {
        let word = self.word;
        let is_heading = self.previous().is_none() && self.words.get(word.index + 1).is_some_and(|end| end.text == ":");
        let is_banned_code = |other: &Word| {
            let is_code = other.shape == Shape::Code || other.term(Kind::Construct).is_some();
            is_code && !other.runnable && other.stance == Stance::Banned
        };
        (is_heading || (word.stance == Stance::Allowed && !word.runnable))
            && word.term(Kind::Files).is_some_and(|kind| kind.value("source").is_some())
            && self.sentence().any(is_banned_code)
    }
}
