//! The conditions, places and exceptions that bear on a rule.

use super::{Passage, Sense, Stance, Word};
use crate::language::compile::cue::Cue::*;
use crate::language::compile::cue::PREPOSITIONS;
use crate::language::compile::vocabulary::{Kind, is_listed};

impl Passage {
    /// True for "…, but it's fine locally" and "Your own branches are fine", which excuse some of what is forbidden
    /// without naming anything that a check could spare.
    pub(super) fn has_concession(&self, subject: &Word) -> bool {
        let is_other_deed = |word: &Word| {
            let only_looks = word.is(Read) || word.text == "looking";
            let differs = (only_looks || word.is(Edit)) && word.verb != subject.verb.or(Some(Run));
            word.is(Existing) || (differs && !is_listed("general purpose", &subject.text))
        };
        let is_other_thing = |word: &Word| {
            let is_adjective =
                word.means(Sense::Term(Kind::Files)) && self.next(word).is_some_and(|next| next.is(Branch));
            word.sense.is_some() && !is_adjective
        };
        self.words.iter().filter(|word| word.is(Fine) && word.index > subject.index).any(|fine| {
            let is_about_it =
                fine.folded().starts_with("its ") || self.previous(fine).is_some_and(|lead| lead.is(Pronoun));
            // What a path names is clear, whatever else is fine.
            let may_be_a_case =
                subject.stance == Stance::Banned && !subject.means(Sense::Path) && !self.clause_has(fine, Consent);
            ((is_about_it && fine.sentence == subject.sentence) || may_be_a_case)
                && !self.clause(fine).any(|word| is_other_thing(word) || is_other_deed(word))
                && !self.sentence(fine).any(|word| word.index > subject.index && is_listed("the rest", &word.folded()))
        })
    }

    /// True for "everywhere but the places that insist on it", an exception that names nothing which a check could spare.
    pub(super) fn has_blank_exception(&self, subject: &Word) -> bool {
        let is_blank = |opener: &Word| {
            !self.following(opener).any(|word| {
                word.sense.is_some()
                    || word.is_any(&[Consent, Outcome])
                    || is_listed("the user", word.folded().rsplit(' ').next().unwrap_or_default())
            })
        };
        let opens = |word: &&Word| {
            let is_ban = word.clause == subject.clause && subject.stance == Stance::Banned && subject.runnable;
            let is_lack = word.is(Without) && (is_ban || word.text.starts_with("unless"));
            (is_lack || (word.is_any(&[Except, Outside]) && !word.is(Without)))
                && !word.is(Trailing)
                && word.sense.is_none()
        };
        let is_bracketed = |opener: &Word| {
            self.words.get(opener.index + 1).is_some_and(|next| matches!(next.text.as_str(), ":" | "("))
        };
        self.sentence(subject).filter(opens).any(|opener| is_blank(opener) && !is_bracketed(opener))
    }

    /// The words of every condition, exception and place that bears on a word.
    pub(super) fn qualifiers<'a>(&'a self, subject: &'a Word) -> impl Iterator<Item = &'a Word> {
        let is_exception = |word: &Word| {
            let concedes = word.stance == Stance::Allowed && word.frame == Some(If);
            word.frame == Some(Except) || concedes
        };
        self.words.iter().filter(move |word| {
            let is_near = word.clause == subject.clause
                || self.sets_the_scene(word, subject)
                || (word.sentence == subject.sentence
                    && word.clause.abs_diff(subject.clause) == 1
                    && self.is_fragment(word));
            let is_example = word.preposition == Some(Like);
            let narrows = is_near
                && !is_example
                && !self.is_sweeping(word, subject)
                && (word.frame.is_some() || word.preposition.is_some());
            let awaits_consent =
                word.frame.is_some() && self.clause(word).any(|other| other.is(Consent) && other.frame == word.frame);
            (narrows || is_exception(word)) && !awaits_consent && !self.is_temptation(word, subject)
        })
    }

    /// True in the "if …" or "on the UI thread" that opens the sentence of a rule, however far off it is. With a named
    /// alternative, an "if" only says what for.
    fn sets_the_scene(&self, word: &Word, subject: &Word) -> bool {
        let is_offer =
            |other: &Word| other.stance == Stance::Wanted && other.frame.is_none() && other.sense == subject.sense;
        let Some(opener) = self.sentence(subject).next().filter(|first| first.clause == word.clause) else {
            return false;
        };
        let is_condition = opener.is(If)
            && word.frame == Some(If)
            && subject.stance == Stance::Banned
            && !self.sentence(subject).any(is_offer);
        let is_place = opener.is_any(&[In, On]) && matches!(word.preposition, Some(In | On));
        is_condition || is_place
    }

    /// True in "…, with lease or otherwise" and "…, not for ingress, not for egress", which widen a ban.
    fn is_sweeping(&self, word: &Word, subject: &Word) -> bool {
        let opens_denied = |first: &&Word| {
            first.is(Not)
                && self.previous(first).is_none()
                && self.next(first).is_some_and(|next| next.is_any(&PREPOSITIONS))
        };
        let denied: Vec<usize> = self.sentence(word).filter(opens_denied).map(|first| first.clause).collect();
        let is_any_way = self.clause(word).any(|other| is_listed("any way", &other.folded()));
        subject.stance == Stance::Banned
            && word.clause != subject.clause
            && (is_any_way || (denied.len() > 1 && denied.contains(&word.clause)))
    }

    /// True in the condition of "if the hook fails, don't pass --no-verify".
    fn is_temptation(&self, word: &Word, subject: &Word) -> bool {
        let is_shortcut = matches!(subject.sense, Some(Sense::Flag | Sense::Code | Sense::Term(Kind::Construct)))
            || subject.meant(Kind::Action).is_some_and(|action| action.value("command").is_none())
            || (subject.runnable && subject.text.contains(" -"));
        let tempts = |other: &Word| {
            other.frame == Some(If) && (other.text.starts_with("fail") || is_listed("temptations", &other.text))
        };
        is_shortcut
            && subject.stance == Stance::Banned
            && word.frame == Some(If)
            && word.stance != Stance::Allowed
            && self.clause(word).any(tempts)
            && !self.clause(word).any(|other| matches!(other.folded().as_str(), "during" | "while"))
    }
}
