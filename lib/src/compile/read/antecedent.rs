//! Finds what a ban with no object of its own is about: "don't run it", "X must not be edited", "X 不要改".

use super::program::is_script;
use super::token::{Shape, has_extension};
use super::word::{Sense, Stance, Word};
use crate::compile::cue::Cue::{self, *};
use crate::compile::cue::VERBS;
use crate::compile::vocabulary::{Kind, is_listed};

pub fn ban_antecedent(words: &mut [Word], negation: usize) {
    let Some(ban) = Ban::read(words, &words[negation]) else { return };
    let Some(found) = ban.antecedent() else { return };
    let (verb, is_unsure, last) = (ban.verb, ban.may_mean_another(found), found.index);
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
    // The conditions that count are those of the prohibition, not those of the story before it. But "never do that"
    // after "you ran the migrations on prod" means all of what was done.
    let is_whole_deed =
        found.means(Sense::Term(Kind::Action)) || (verb.is_none() && is_listed("general purpose", &found.text));
    let moves = !(is_whole_deed && found.stance == Stance::Blamed);
    for word in words[first..=end].iter_mut().filter(|word| word.sense.is_some()) {
        (word.stance, word.preposition, word.frame) = (Stance::Banned, None, None);
        word.is_restricted |= is_unsure;
        word.verb = verb
            .or(word.verb.filter(|own| !word.runnable && matches!(own, Edit | Create | Write | Say | Start | Track)));
        if verb == Some(Run) && word.means(Sense::Path) {
            (word.sense, word.runnable) = (Some(Sense::Command), true);
        }
        if moves {
            (word.clause, word.sentence) = (clause, sentence);
        }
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

fn is_open(word: &Word) -> bool {
    matches!(word.stance, Stance::Mentioned | Stance::Blamed)
}

fn is_literal(word: &Word) -> bool {
    word.sense.is_some_and(|sense| !matches!(sense, Sense::Term(_) | Sense::Number))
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

    fn clause(&self, of: &Word) -> impl Iterator<Item = &'a Word> + use<'a> {
        let clause = of.clause;
        self.words.iter().filter(move |word| word.clause == clause)
    }

    fn before(&self) -> &'a [Word] {
        &self.words[..self.negation.index]
    }

    /// "Fine in tests, but never in src/" is about code, and "never write in src/" is complete as it is.
    fn names_place(&self) -> bool {
        let has_pronoun = self.negation.is(Pronoun) || self.reach.iter().any(|word| word.is(Pronoun));
        self.reach.iter().any(|word| word.sense.is_some()) && !has_pronoun
    }

    /// The part of a story that tells what went wrong: from its last "but", "then" or "you did" to the ban.
    fn mishap(&self) -> &'a [Word] {
        let story = &self.words[..self.words.iter().take_while(|word| word.clause < self.negation.clause).count()];
        let turns = |word: &&Word| {
            let opens_blame = word.stance == Stance::Blamed
                && story[..word.index].last().is_none_or(|lead| lead.stance != Stance::Blamed);
            opens_blame || is_listed("turns of a story", &word.folded())
        };
        story.iter().rfind(turns).map_or(story, |turn| &story[turn.index..])
    }

    fn antecedent(&self) -> Option<&'a Word> {
        let own = self.before().iter().filter(|word| word.clause >= self.negation.clause);
        let found = self.best(self.mishap().iter().chain(own)).or_else(|| self.best(self.before().iter()))?;
        (found.stance != Stance::Banned || found.sentence != self.negation.sentence).then_some(found)
    }

    fn best(&self, among: impl DoubleEndedIterator<Item = &'a Word>) -> Option<&'a Word> {
        let (verb, negation) = (self.verb, self.negation);
        let candidates: Vec<&Word> = among.rev().filter(|word| self.is_candidate(word)).collect();
        let opens_clause = |word: &Word| self.words[..word.index].last().is_none_or(Word::is_break);
        let is_construct = |word: &Word| word.means(Sense::Term(Kind::Construct));
        let preferences: [&dyn Fn(&Word) -> bool; 15] = [
            &|word| verb == Some(Write) && is_open(word) && (word.means(Sense::Code) || is_construct(word)),
            &|word| word.clause == negation.clause && word.preposition.is_none(),
            &|word| word.stance == Stance::Banned && word.sentence == negation.sentence,
            &|word| is_open(word) && word.means(Sense::Flag),
            // "You wiped my fixtures with git clean. Never again."
            &|word| word.stance == Stance::Blamed && word.runnable && word.preposition == Some(With) && verb.is_none(),
            &|word| word.stance == Stance::Blamed && word.preposition.is_none(),
            // "npm audit fix bumped webpack. Never run that" is about the doer.
            &|word| is_open(word) && word.runnable && opens_clause(word),
            &|word| is_open(word) && is_literal(word) && word.preposition.is_none(),
            &|word| is_open(word) && is_construct(word) && opens_clause(word),
            &|word| is_open(word) && is_literal(word),
            &is_open,
            &|word| word.stance == Stance::Banned && is_literal(word),
            // "It needs my password, so don't run it."
            &|word| word.runnable && word.verb.is_none() && verb == Some(Run),
            // "printStackTrace() goes to stderr" says where no one wants it.
            &|word| word.verb == Some(Place) && word.stance == Stance::Wanted && verb == Some(Use) && is_literal(word),
            // "You can read it, but never write to it." What the user offers to use or run is never meant.
            &|word| {
                word.stance != Stance::Banned
                    && (self.names_place() || matches!(verb, Some(Edit | Delete | Track)))
                    && word.verb != Some(Use)
            },
        ];
        preferences.iter().find_map(|prefers| candidates.iter().copied().find(|word| prefers(word)))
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
            && word.stance != Stance::Blamed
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

    /// Whether "it" may as well be something else. A wrong guess would block what the user has no quarrel with.
    fn may_mean_another(&self, found: &Word) -> bool {
        self.may_mean_a_part(found)
            || self.may_mean_a_neighbour(found)
            || (found.clause != self.negation.clause && (self.is_praised(found) || self.is_passed_over(found)))
    }

    /// "There is a pool setting in application.yml, don't change it."
    fn may_mean_a_part(&self, found: &Word) -> bool {
        let next = self.words.get(found.index + 1).filter(|next| next.shape == Shape::Han);
        let is_owner = next.is_some_and(|next| next.is_any(&[Start, End]) || next.text == "的")
            || self.words[..found.index].last().is_some_and(|lead| matches!(lead.text.as_str(), "of" | "de"));
        let is_part = |word: &Word| {
            word.index != found.index && word.preposition.is_none() && (word.is_unknown() || word.means(Sense::Code))
        };
        found.means(Sense::Path)
            && has_extension(&found.text)
            && (found.preposition == Some(In) || is_owner)
            && (found.stance != Stance::Blamed || is_owner)
            && self.clause(found).any(is_part)
            && !self.clause(self.negation).any(|word| word.is(File))
    }

    /// One file is not "those", and in "a.py imports b.py" neither is surely "that one".
    fn may_mean_a_neighbour(&self, found: &Word) -> bool {
        let is_one_file = |word: &Word| {
            word.means(Sense::Path)
                && has_extension(&word.text)
                && !word.text.contains('*')
                && !word.text.starts_with('.')
        };
        let others = self.clause(found).filter(|word| word.index != found.index && is_one_file(word)).count();
        let is_plural =
            self.reach.iter().any(|word| matches!(word.folded().as_str(), "those" | "these" | "them" | "they"));
        let is_list = self.clause(found).any(|word| word.is_any(&[And, Or]));
        is_one_file(found)
            && found.clause != self.negation.clause
            && if is_plural { others == 0 } else { others > 0 && !is_list }
    }

    /// "Poetry install works", or "git fetch is fine" in an earlier sentence.
    fn is_praised(&self, found: &Word) -> bool {
        let is_allowed = found.stance == Stance::Allowed
            && found.sentence < self.negation.sentence
            && !self.clause(found).any(|word| word.is(Read));
        is_allowed || self.clause(found).any(|word| word.index > found.index && is_listed("praise", &word.folded()))
    }

    /// Something that could be meant stands between the two.
    fn is_passed_over(&self, found: &Word) -> bool {
        let between = || {
            self.before()[found.index..]
                .iter()
                .filter(|word| word.clause > found.clause && word.clause < self.negation.clause)
        };
        let is_rival = |word: &Word| is_open(word) && is_literal(word) && (self.fits(word) || word.means(Sense::Code));
        let may_be_named = |word: &Word| word.is_unknown() && (self.verb != Some(Run) || word.text.contains('-'));
        let precedes_mishap = self.mishap().first().is_some_and(|turn| turn.index > found.index);
        let is_nearer = |word: &Word| word.sentence == self.negation.sentence && word.is_unknown();
        (found.stance != Stance::Blamed && between().any(is_rival))
            || (precedes_mishap
                && !found.means(Sense::Flag)
                && !self.clause(self.negation).any(|word| word.is(File))
                && self.mishap().iter().any(may_be_named))
            || (self.verb.is_none()
                && found.runnable
                && found.sentence < self.negation.sentence
                && between().any(is_nearer))
    }
}
