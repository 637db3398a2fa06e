//! Finds what a ban with no object of its own is about: "don't run it", "X must not be edited", "X 不要改".

use super::program::is_script;
use super::token::{Shape, has_extension};
use super::word::{Sense, Stance, Word};
use crate::language::compile::cue::Cue::{self, *};
use crate::language::compile::cue::VERBS;
use crate::language::compile::vocabulary::{Kind, is_listed};

pub fn ban_antecedent(words: &mut [Word], negation: usize) {
    let Some(ban) = Ban::read(words, &words[negation]) else { return };
    let Some(found) = ban.antecedent() else {
        words[negation].is_unresolved = ban.points_at_something();
        return;
    };
    if found.stance == Stance::Banned && found.sentence == ban.negation.sentence {
        return;
    }
    let (verb, last) = (ban.verb, found.index);
    let home = found.clause;
    // The antecedent may be one item of a list.
    let continues = |pair: &&[Word]| {
        let is_joined = pair.iter().any(|word| word.is_any(&[And, Or, Article, File, Folder]));
        let is_item = |word: &Word| word.sense.is_some() || word.is_any(&[And, Or, Article, File, Folder]);
        is_joined && pair.iter().all(|word| word.clause == home && is_item(word))
    };
    let first = last - words[..=last].windows(2).rev().take_while(continues).count();
    let end = last + words[last..].windows(2).take_while(continues).count();
    let (clause, sentence) = (words[negation].clause, words[negation].sentence);
    for word in words[first..=end].iter_mut().filter(|word| word.sense.is_some()) {
        (word.stance, word.preposition, word.frame) = (Stance::Banned, None, None);
        word.verb = verb
            .or(word.verb.filter(|own| !word.runnable && matches!(own, Edit | Create | Write | Say | Start | Track)));
        if verb == Some(Run) && word.means(Sense::Path) {
            (word.sense, word.runnable) = (Some(Sense::Command), true);
        }
        (word.clause, word.sentence) = (clause, sentence);
    }
}

/// A negation that lacks an object.
struct Ban<'a> {
    words: &'a [Word],
    negation: &'a Word,
    /// The words of its clause that it governs.
    reach: Vec<&'a Word>,
    verb: Option<Cue>,
    /// "That one and git clean are banned" has a second subject.
    joins_pronoun: bool,
}

fn is_code(word: &Word) -> bool {
    matches!(word.sense, Some(Sense::Code | Sense::Library | Sense::Term(Kind::Construct | Kind::Feature)))
}

impl<'a> Ban<'a> {
    fn read(words: &'a [Word], negation: &'a Word) -> Option<Self> {
        let (clause, is_postfix) = (negation.clause, negation.is(Banned));
        let in_clause = |word: &&Word| word.clause == clause && word.frame.is_none() && !word.is_break();
        let reach: Vec<&Word> =
            words[if is_postfix { 0 } else { negation.index + 1 }..].iter().filter(in_clause).collect();
        let joins_pronoun = is_postfix
            && reach.first().is_some_and(|first| first.is(Pronoun))
            && reach.iter().take_while(|word| word.sense.is_none()).any(|word| word.is(And));
        let is_object = |word: &&Word| {
            let is_named = word.sense.is_some() || word.is_unknown() || word.is_any(&[Forget, Existing]);
            is_named && word.preposition.is_none() && word.stance == Stance::Banned && !negation.is(Pronoun)
        };
        // "It cost nothing" and "two commits, not one" forbid nothing, where "but not in src/" does.
        let says_what =
            |word: &&Word| word.sense.is_some() || word.is_any(&VERBS) || (word.is(Pronoun) && word.text != "one");
        let is_passing = is_listed("weak negations", &negation.folded()) && !reach.iter().any(says_what);
        if (!joins_pronoun && reach.iter().any(is_object))
            || is_passing
            || !(is_postfix || negation.stance == Stance::Banned)
        {
            return None;
        }
        let is_full = |word: &&&Word| !is_listed("empty verbs", &word.folded());
        let verb = [&negation].into_iter().chain(&reach).filter(is_full).find_map(|word| word.first_of(&VERBS));
        // "Editing them is pointless, so don't."
        let just_said = || {
            words
                .iter()
                .filter(|word| word.clause + 1 == clause && word.sentence == negation.sentence && word.is(Pronoun))
                .find_map(|word| word.verb.filter(|&said| said == Edit))
        };
        // npm 和 yarn 都不要碰.
        let subject = words[..negation.index].iter().filter(in_clause).rfind(|word| word.sense.is_some());
        let meddles = reach.iter().any(|word| is_listed("meddling verbs", &word.folded()))
            && subject.is_some_and(|word| word.runnable);
        // "Hands off that one", where no path is spoken of.
        let meddles =
            meddles || (negation.folded() == "hands off" && !words.iter().any(|word| word.means(Sense::Path)));
        let verb = if meddles { Some(Run) } else { verb.or_else(just_said) };
        Some(Ban { words, negation, reach, verb, joins_pronoun })
    }

    fn before(&self) -> &'a [Word] {
        &self.words[..self.negation.index]
    }

    /// "Fine in tests, but never in src/" is about code, and "never write in src/" is complete as it is.
    fn names_place(&self) -> bool {
        let has_pronoun = self.points_at_something();
        self.reach.iter().any(|word| word.sense.is_some()) && !has_pronoun
    }

    fn points_at_something(&self) -> bool {
        self.negation.is(Pronoun) || self.reach.iter().any(|word| word.is(Pronoun))
    }

    /// The subject of its own clause, what its sentence has just banned, or the only thing that has been named.
    fn antecedent(&self) -> Option<&'a Word> {
        let negation = self.negation;
        // In "dist/ is build output" one thing is named.
        let is_predicate = |word: &Word| {
            let lead = self.words[..word.index].iter().filter(|it| it.clause == word.clause);
            word.clause != negation.clause && lead.skip_while(|it| !self.is_candidate(it)).any(|it| it.is(Is))
        };
        let is_named = |word: &&Word| self.is_candidate(word) && !is_predicate(word);
        let candidates: Vec<&Word> = self.before().iter().rev().filter(is_named).collect();
        let is_subject = |word: &&&Word| word.clause == negation.clause && word.preposition.is_none();
        let is_banned = |word: &&&Word| word.stance == Stance::Banned && word.sentence == negation.sentence;
        let is_alone = |word: &&&Word| {
            let is_offer = word.stance == Stance::Wanted && word.verb == Some(Use);
            // "The pool size in app.yml" and "those" are parts of a file.
            let is_plural = self.reach.iter().any(|it| matches!(it.folded().as_str(), "those" | "these" | "them"));
            let is_part =
                has_extension(&word.text) && !word.text.contains('*') && (is_plural || word.preposition == Some(In));
            candidates.len() == 1 && !is_offer && !is_part
        };
        let all = || candidates.iter();
        all().find(is_subject).or_else(|| all().find(is_banned)).or_else(|| all().find(is_alone)).copied()
    }

    fn is_candidate(&self, word: &Word) -> bool {
        let (verb, negation) = (self.verb, self.negation);
        let is_subject = word.clause == negation.clause && word.stance != Stance::Banned;
        // "That never goes in a commit message."
        let is_pointed_at = (is_code(word) || word.means(Sense::Phrase))
            && matches!(verb, Some(Place | Write))
            && self.before().iter().rfind(|lead| !lead.is(Want)).is_some_and(|lead| lead.is(Pronoun));
        // In src 下不准写 nothing is named that may not be written, other than the code that was complained of.
        let is_left_out =
            is_code(word) && verb == Some(Write) && negation.shape == Shape::Han && word.sentence < negation.sentence;
        // A bare "don't" after "print() in dart code" is not about Dart files.
        let is_scene = verb.is_none()
            && word.names_files()
            && word.preposition == Some(In)
            && !matches!(word.verb, Some(Edit | Create))
            && word.clause != negation.clause;
        (word.frame.is_none() || word.marked || (word.means(Sense::Flag) && word.frame == Some(If)))
            && self.fits(word)
            && !is_scene
            && !(self.joins_pronoun && word.clause == negation.clause)
            && (!self.names_place() || is_subject || is_pointed_at || is_left_out || (is_code(word) && verb.is_none()))
    }

    fn fits(&self, word: &Word) -> bool {
        let Some(sense) = word.sense else { return false };
        let is_called =
            |kind: &str| self.reach.iter().any(|noun| noun.preposition.is_none() && is_listed(kind, &noun.folded()));
        match self.verb {
            _ if is_called("flag nouns") => sense == Sense::Flag,
            _ if word.runnable && self.reach.iter().any(|noun| noun.is(CodeNoun) && !noun.is_any(&VERBS)) => false,
            Some(Edit | Create | Delete | Read | Track) => word.names_files(),
            Some(Run) => {
                matches!(sense, Sense::Command | Sense::Name | Sense::Term(Kind::Action)) || is_script(&word.text, true)
            }
            Some(Use) if word.names_files() => false,
            _ => !matches!(sense, Sense::Number | Sense::Branch | Sense::Term(Kind::Venue)),
        }
    }
}
