//! What a word stands for as it is typed: a command, code, a path, a library or a name.

use super::context::Context;
use crate::language::compile::cue::Cue::*;
use crate::language::compile::cue::POLARITIES;
use crate::language::compile::read::program::looks_like_a_name;
use crate::language::compile::read::token::{Shape, has_extension, has_inner_capital, shape_of};
use crate::language::compile::read::word::{Sense, Stance, Word};
use crate::language::compile::vocabulary::{Kind, is_listed};

impl Context<'_> {
    pub(super) fn literal_sense(&self) -> Option<Sense> {
        let word = self.word;
        let lower = word.text.to_lowercase();
        let shape = if word.shape == Shape::Quote { shape_of(&word.text) } else { word.shape };
        let is_changed = word.frame.is_some()
            && self.sentence().any(|other| other.clause == word.clause && other.frame == word.frame && other.is(Edit));
        let edits = is_changed || matches!(word.verb, Some(Edit | Delete | Create | Read));
        let is_written = self.is_about_code() && word.verb != Some(Run);
        let is_library = is_listed("libraries", &lower) && (word.verb != Some(Run) || !word.runnable);
        if is_library && (!word.runnable || word.verb == Some(Import) || is_written) {
            return Some(Sense::Library);
        }
        if word.runnable && !(edits && shape == Shape::Path) {
            let opens_script = word.text.split(' ').next().is_some_and(|first| is_listed("script openers", first))
                && self.sentence().any(|other| other.term(Kind::Files).is_some());
            let is_program = word
                .text
                .split(' ')
                .next()
                .is_some_and(|first| is_listed("programs", first) || is_listed("everyday programs", first));
            // "No sudo in Dockerfiles."
            let holds_commands = |other: &Word| {
                other.clause == word.clause
                    && other.preposition == Some(In)
                    && !other.runnable
                    && other.term(Kind::Files).is_some_and(|kind| kind.value("commands").is_some())
            };
            let is_text = opens_script
                || self.sentence().any(holds_commands)
                || (word.marked && is_written && !is_program)
                || (word.marked && matches!(word.verb, Some(Write | Start | Have)) && is_written);
            return Some(if is_text { Sense::Code } else { Sense::Command });
        }
        if !(word.cues.is_empty() || shape == Shape::Path && word.cues.at_most(Common)) {
            return None;
        }
        let is_object = word.preposition.is_none() && matches!(word.verb, Some(Use | Import | Install));
        match shape {
            Shape::Number => Some(Sense::Number),
            Shape::Flag => Some(Sense::Flag),
            Shape::Path if word.verb == Some(Import) && word.preposition.is_none() => Some(Sense::Library),
            Shape::Path if word.preposition.is_none() && (self.is_hardcoded() || self.is_inside_file()) => {
                Some(Sense::Code)
            }
            Shape::Path => Some(Sense::Path),
            Shape::Plain | Shape::Code if edits && self.may_be_path() => Some(Sense::Path),
            Shape::Plain | Shape::Code if word.verb == Some(Import) && self.stands_alone() => Some(Sense::Library),
            _ if word.shape == Shape::Quote && !is_written => Some(Sense::Phrase),
            Shape::Code
                if word.text.contains(|c: char| c.is_alphabetic() || c == '/')
                    || word.marked
                    || (is_written && word.text.len() > 2) =>
            {
                Some(Sense::Code)
            }
            Shape::Code if word.text.ends_with("{}") && word.text.len() > 2 => Some(Sense::Code),
            // "Deploys are handled by Ops."
            Shape::Plain
                if word.text.starts_with(char::is_uppercase)
                    && !word.marked
                    && self.previous().is_some_and(|lead| lead.text.ends_with(" by")) =>
            {
                None
            }
            Shape::Plain if is_listed("bare code", &word.text) => Some(Sense::Code),
            Shape::Plain if is_listed("brands", &word.text) && !word.marked => None,
            Shape::Plain
                if has_inner_capital(&word.text) && (is_written || is_object || word.marked || self.stands_alone()) =>
            {
                Some(Sense::Code)
            }
            Shape::Plain if word.marked => {
                Some(if is_written || word.text.contains(char::is_uppercase) || is_listed("keywords", &word.text) {
                    Sense::Code
                } else {
                    Sense::Name
                })
            }
            Shape::Plain
                if self.is_introduced()
                    && self.stands_alone()
                    && (looks_like_a_name(&word.text)
                        || self.previous().is_some_and(|lead| lead.shape == Shape::Han)) =>
            {
                Some(Sense::Name)
            }
            _ => None,
        }
    }

    /// A path or an address that is "hardcoded" is text in a file.
    fn is_hardcoded(&self) -> bool {
        let hardcodes = |word: &Word| {
            word.is(Write) && ["hard", "硬编码", "写死"].iter().any(|start| word.folded().starts_with(start))
        };
        self.sentence().any(|word| word.clause == self.word.clause && hardcodes(word))
    }

    /// So is one that is put "in a .tf file".
    fn is_inside_file(&self) -> bool {
        let is_holder = |word: &Word| {
            let is_file = has_extension(&word.text);
            word.clause == self.word.clause && word.preposition == Some(In) && word.shape == Shape::Path && is_file
        };
        matches!(self.word.verb, Some(Write | Place | Use)) && self.sentence().any(is_holder)
    }

    fn may_be_path(&self) -> bool {
        let word = self.word;
        let is_set_apart = word.marked
            || word.text.contains('_')
            || (word.text.contains('.') && !word.text.contains(char::is_uppercase))
            || self.next().is_some_and(|next| next.is(File));
        let is_name = word.marked || word.text.contains(['_', '.']) || word.text.starts_with(char::is_uppercase);
        is_set_apart && is_name && word.text.chars().all(|c| c.is_alphanumeric() || "._-".contains(c))
    }

    /// Comes right after "use", "instead of" or a negation that borrows such a verb.
    fn is_introduced(&self) -> bool {
        let is_written = matches!(self.word.verb, None | Some(Write)) && self.is_about_code();
        let takes_name = (matches!(self.word.verb, Some(Use | Run | Install)) || is_written)
            && self.word.stance != Stance::Mentioned;
        let lead = self.previous();
        // "Made with dbmate, never with goose", and "use gh; hub is dead".
        let has_rival = self.word.stance == Stance::Banned
            && self.words.iter().any(|word| word.runnable && word.stance == Stance::Wanted);
        let follows_negation = self.words[..self.word.index]
            .iter()
            .rev()
            .find(|word| !word.is(With))
            .is_some_and(|word| word.is_any(&[Not, Instead]));
        let is_banned_subject = lead.is_none_or(|lead| lead.is(And)) && self.next().is_some_and(|next| next.is(Banned));
        if is_banned_subject && self.is_about_code() {
            return true;
        }
        if has_rival && (follows_negation || (lead.is_none() && self.next().is_some_and(|next| next.is(Banned)))) {
            return true;
        }
        takes_name
            && !matches!(self.word.preposition, Some(To | For))
            && lead
                .is_some_and(|lead| lead.is_any(&[Use, Run, Install, Write, Or, Over, To]) || lead.is_any(&POLARITIES))
    }

    /// Is a whole noun phrase, and not a word that describes the next one.
    fn stands_alone(&self) -> bool {
        let is_head =
            |next: &Word| next.may_name() || next.is(Identifier) || (next.is(Filler) && next.text.ends_with("ies"));
        self.next().is_none_or(|next| !is_head(next) || next.shape == Shape::Han)
    }
}
