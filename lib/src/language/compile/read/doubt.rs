//! Whether a rule is understood well enough to block: nothing that a check cannot see may narrow or excuse it.

use super::{Passage, Sense, Shape, Stance, Word};
use crate::language::compile::cue::Cue::*;
use crate::language::compile::cue::VERBS;
use crate::language::compile::vocabulary::{Kind, is_listed};

impl Passage {
    /// True if nothing narrows the rule about `subject` but words that the caller has taken into account.
    ///
    /// This is the guard against wrong blocks: "never run migrations against staging" must not forbid them all.
    pub fn is_understood(&self, subject: &Word, handled: impl Fn(&Word) -> bool) -> bool {
        let is_loose = |word: &Word| word.index != subject.index && carries_meaning(word) && !handled(word);
        !subject.is_restricted
            && self.bounds(subject).all(&handled)
            && !self.is_modified(subject, &is_loose)
            && !self.is_narrowed(subject)
            && !self.has_concession(subject)
            && !self.has_blank_exception(subject)
            && !self.qualifiers(subject).any(is_loose)
    }

    /// A clause that says nothing of its own, and so qualifies its neighbour.
    pub(super) fn is_fragment(&self, of: &Word) -> bool {
        let opens_statement = |first: &Word| (first.is(Article) && first.shape != Shape::Han) || first.folded() == "so";
        let has_subject = self.clause(of).next().is_some_and(opens_statement);
        !has_subject
            && self.clause(of).all(|word| {
                let is_subordinate = word.frame.is_some() || word.preposition.is_some();
                !word.is(Because) && (is_subordinate || !(word.may_name() || word.is_any(&VERBS) || word.is(Is)))
            })
    }

    /// True for "two comments" and "push 3 times", which are narrower than the term in them.
    fn is_modified(&self, subject: &Word, is_loose: &impl Fn(&Word) -> bool) -> bool {
        let is_everyday = matches!(subject.sense, Some(Sense::Term(_) | Sense::Name)) && subject.shape != Shape::Code;
        let after = self.following(subject).find(|word| !word.is(Article));
        let modifies = |word: &Word| word.means(Sense::Number) && is_loose(word) && word.stance == subject.stance;
        let is_action = subject.means(Sense::Term(Kind::Action)) || subject.means(Sense::Command);
        let takes_object = after.is_some_and(|word| modifies(word) && (word.shape != Shape::Han || !subject.runnable));
        let is_before = |word: &Word| word.index < subject.index && word.is(Not);
        let is_object = self.clause(subject).any(is_before);
        (is_everyday && is_object && self.previous(subject).is_some_and(modifies))
            || ((is_everyday || is_action) && is_object && takes_object && subject.preposition.is_none())
    }

    /// True for "commits that change the schema".
    fn is_narrowed(&self, subject: &Word) -> bool {
        let is_noun = |word: &&Word| word.is_any(&[Filler, CodeNoun, File]) && !word.is(Relative);
        let mut after = self.following(subject).skip_while(is_noun);
        let has_relative =
            after.next().is_some_and(|word| word.is(Relative)) && after.any(|word| word.is_any(&[Edit, Delete]));
        // Whoever must write "a body that says why" must write a body.
        let is_demanded = subject.stance == Stance::Wanted && subject.means(Sense::Term(Kind::Feature));
        // "Never push there."
        let is_somewhere = !self.words.iter().any(|word| word.means(Sense::Path))
            && self.clause(subject).any(|word| word.folded() == "there" && word.stance == Stance::Banned);
        // "For packages that start goroutines."
        let is_for_some = self.following(subject).any(|word| {
            word.is(Relative) && word.preposition == Some(For) && self.previous(word).is_some_and(|head| !head.is(For))
        });
        is_somewhere
            || (is_for_some && subject.stance == Stance::Wanted && subject.runnable)
            || (has_relative && !is_demanded)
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
}

fn carries_meaning(word: &Word) -> bool {
    // "Staging" is a form of a verb, but not in "against staging".
    let is_target = word.is(Common) && word.preposition.is_some_and(|preposition| preposition != For);
    let is_part = word.preposition == Some(In) && is_listed("parts of code", &word.folded());
    is_part || ((word.sense.is_some() || is_target) && !word.is_code_in_general() && !word.is(Filler))
}
