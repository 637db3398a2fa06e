//! Whether a rule is understood well enough to block: nothing unknown may narrow, hedge or excuse it.

use super::{Passage, Sense, Shape, Stance, Word};
use crate::compile::cue::Cue::*;
use crate::compile::cue::{POLARITIES, PREPOSITIONS, VERBS};
use crate::compile::vocabulary::{Kind, is_listed};

impl Passage {
    /// True if nothing narrows the rule about `subject` but words that the caller has taken into account.
    ///
    /// This is the guard against wrong blocks: "never run migrations against staging" must not forbid them all.
    pub fn is_understood(&self, subject: &Word, handled: impl Fn(&Word) -> bool) -> bool {
        let is_loose = |word: &Word| word.index != subject.index && carries_meaning(word) && !handled(word);
        !self.is_hedged(subject)
            && !subject.is_restricted
            && self.bounds(subject).all(&handled)
            && self.has_known_verb(subject)
            && !self.is_modified(subject, &is_loose)
            && !self.is_narrowed(subject)
            && !self.has_concession(subject)
            && !self.has_blank_exception(subject)
            && !self.qualifiers(subject).any(is_loose)
    }

    pub fn is_hedged(&self, subject: &Word) -> bool {
        self.sentence(subject).any(|word| word.is(Hedge) && (word.clause == subject.clause || self.is_fragment(word)))
    }

    /// A clause that says nothing of its own, and so qualifies its neighbour.
    fn is_fragment(&self, of: &Word) -> bool {
        let opens_statement = |first: &Word| (first.is(Article) && first.shape != Shape::Han) || first.folded() == "so";
        let has_subject = self.clause(of).next().is_some_and(opens_statement);
        !has_subject
            && self.clause(of).all(|word| {
                let is_subordinate = word.frame.is_some() || word.preposition.is_some();
                !word.is(Because) && (is_subordinate || !(word.may_name() || word.is_any(&VERBS) || word.is(Is)))
            })
    }

    /// False for "don't break npm install", where an unknown verb stands between the negation and the thing.
    fn has_known_verb(&self, subject: &Word) -> bool {
        let before = self.clause(subject).rev().filter(|word| word.index < subject.index);
        let mut reach =
            before.take_while(|word| !word.is_any(&POLARITIES) && !word.is_any(&VERBS) && word.sense.is_none());
        let is_governed = self.clause(subject).any(|word| word.index < subject.index && word.is_any(&[Not, Blame]));
        // Whatever is done "with verify=False", the setting is the point.
        let is_setting = subject.means(Sense::Flag)
            || (subject.runnable && subject.text.contains(" -"))
            || (subject.text.contains('=') && subject.text.starts_with(char::is_alphabetic));
        !is_governed
            || (is_setting && subject.preposition == Some(With))
            || !reach.any(|word| word.is_unknown() && word.preposition.is_none() && word.frame.is_none())
    }

    /// True for "nested ternaries" and "push broken code", which are narrower than the term in them.
    fn is_modified(&self, subject: &Word, is_loose: &impl Fn(&Word) -> bool) -> bool {
        let is_everyday = matches!(subject.sense, Some(Sense::Term(_) | Sense::Name)) && subject.shape != Shape::Code;
        let after = self.following(subject).find(|word| !word.is(Article));
        let modifies = |word: &Word| {
            (word.is_unknown() || word.means(Sense::Number)) && is_loose(word) && word.stance == subject.stance
        };
        let is_action = subject.means(Sense::Term(Kind::Action)) || subject.means(Sense::Command);
        let takes_object = after.is_some_and(|word| modifies(word) && (word.shape != Shape::Han || !subject.runnable));
        let is_before = |word: &Word| word.index < subject.index && word.is(Not);
        let is_object = self.clause(subject).any(is_before);
        (is_everyday && is_object && self.previous(subject).is_some_and(modifies))
            || ((is_everyday || is_action) && is_object && takes_object && subject.preposition.is_none())
    }

    /// True for "comments that restate the code", and for 没测试不要提交, whose condition has no conjunction.
    fn is_narrowed(&self, subject: &Word) -> bool {
        let is_noun = |word: &&Word| word.is_any(&[Filler, CodeNoun, File]) && !word.is(Relative);
        let mut after = self.following(subject).skip_while(is_noun);
        let has_relative = after.next().is_some_and(|word| word.is(Relative))
            && after.any(|word| word.is_unknown() || word.is_any(&[Edit, Delete]));
        let is_denied =
            self.clause(subject).any(|word| word.is(Denial) && word.shape == Shape::Han && word.index < subject.index);
        // "Files you didn't create."
        let is_of_person =
            |word: &Word| self.previous(word).is_some_and(|lead| matches!(lead.folded().as_str(), "you" | "i" | "we"));
        let has_bare_relative = self.following(subject).any(|word| word.is(Denial) && is_of_person(word));
        // Whoever must write "a body that says why" must write a body.
        let is_demanded = subject.stance == Stance::Wanted && subject.means(Sense::Term(Kind::Feature));
        (has_relative && !is_demanded) || has_bare_relative || (is_denied && !self.clause_has(subject, Consent))
    }

    /// The words that confine a ban on running something, though they may name no path: "outside the repo".
    fn bounds<'a>(&'a self, subject: &'a Word) -> impl Iterator<Item = &'a Word> {
        let is_run = matches!(subject.sense, Some(Sense::Command | Sense::Flag | Sense::Term(Kind::Action)));
        self.sentence(subject).filter(move |word| {
            let is_alone = || self.clause(word).all(|other| other.index == word.index || !other.may_name());
            let is_near = word.clause == subject.clause || self.is_fragment(word) || is_alone();
            let is_away = word.is(Outside) || word.is_outside_project() || is_listed("other places", &word.folded());
            let is_included = self.previous(word).is_some_and(|lead| lead.folded().ends_with("even"));
            let is_spared = (word.frame == Some(Except) || word.stance == Stance::Allowed)
                && word.preposition == Some(In)
                && is_listed("projects", &word.folded());
            is_run && subject.stance == Stance::Banned && ((is_near && is_away && !is_included) || is_spared)
        })
    }

    /// True for "…, but it's fine locally", which excuses some of what it forbids.
    fn has_concession(&self, subject: &Word) -> bool {
        self.sentence(subject).filter(|word| word.is(Fine) && word.index > subject.index).any(|fine| {
            let is_about_it =
                fine.folded().starts_with("its ") || self.previous(fine).is_some_and(|lead| lead.is(Pronoun));
            let is_other_deed =
                |word: &Word| word.is(Existing) || (word.is_any(&[Read, Edit]) && word.verb != subject.verb);
            is_about_it && self.clause(fine).all(|word| word.sense.is_none() && !is_other_deed(word))
        })
    }

    /// True for "everywhere but the places that insist on it", an exception that names nothing which a check could spare.
    fn has_blank_exception(&self, subject: &Word) -> bool {
        let is_blank = |opener: &Word| {
            !self.following(opener).any(|word| word.sense.is_some() || word.is_any(&[Consent, Outcome]))
        };
        let opens = |word: &&Word| {
            word.is_any(&[Except, Outside]) && !word.is_any(&[Trailing, Without]) && word.sense.is_none()
        };
        let is_bracketed = |opener: &Word| {
            self.words.get(opener.index + 1).is_some_and(|next| matches!(next.text.as_str(), ":" | "("))
        };
        self.sentence(subject).filter(opens).any(|opener| is_blank(opener) && !is_bracketed(opener))
    }

    /// The words of every condition, exception and place that bears on a word.
    fn qualifiers<'a>(&'a self, subject: &'a Word) -> impl Iterator<Item = &'a Word> {
        let is_exception = |word: &Word| {
            let concedes = word.stance == Stance::Allowed && word.frame == Some(If);
            word.frame == Some(Except) || concedes
        };
        self.words.iter().filter(move |word| {
            let is_near = word.clause == subject.clause
                || self.opens_with_condition(word, subject)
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
            (narrows || is_exception(word))
                && !self.is_spelled_out(word, subject)
                && !awaits_consent
                && !self.is_temptation(word, subject)
        })
    }

    /// True in an "if" that opens the sentence of a ban, however far off. With a named alternative it only says what for.
    fn opens_with_condition(&self, word: &Word, subject: &Word) -> bool {
        let is_offer =
            |other: &Word| other.stance == Stance::Wanted && other.frame.is_none() && other.sense == subject.sense;
        let opener = self.sentence(subject).next().filter(|first| first.is(If));
        subject.stance == Stance::Banned
            && word.frame == Some(If)
            && opener.is_some_and(|first| first.clause == word.clause)
            && !self.sentence(subject).any(is_offer)
    }

    /// True at the "changesets" of "except changesets in .changeset/". Without it the exception is only wider.
    fn is_spelled_out(&self, word: &Word, subject: &Word) -> bool {
        let spells = |other: &Word| {
            let is_place = other.means(Sense::Path) && other.preposition == Some(In) && other.clause == word.clause;
            let is_variant = other.stance == Stance::Allowed && other.runnable && other.text.starts_with(&subject.text);
            other.index > word.index && (is_place || is_variant)
        };
        let is_list = self.clause(word).any(|other| other.frame == Some(Except) && other.is_any(&[And, Or]));
        word.frame == Some(Except) && word.is_unknown() && !is_list && self.sentence(word).any(spells)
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

fn carries_meaning(word: &Word) -> bool {
    // "Staging" is a form of a verb, but not in "against staging".
    let is_target = word.is(Common) && word.preposition.is_some_and(|preposition| preposition != For);
    word.is_unknown() || ((word.sense.is_some() || is_target) && !word.is_code_in_general() && !word.is(Filler))
}
