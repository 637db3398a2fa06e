//! Chooses among the readings of each word: `python` is a program after "run" and a file type after "in".

use super::program::looks_like_a_name;
use super::token::{Shape, shape_of};
use super::word::{Sense, Stance, Word};
use crate::compile::cue::Cue::*;
use crate::compile::cue::{POLARITIES, VERBS};
use crate::compile::vocabulary::{Kind, is_listed};

pub fn assign(words: &mut [Word]) {
    for at in 0..words.len() {
        words[at].sense = Context { words, word: &words[at] }.sense();
        if words[at].shape == Shape::Quote && words[at].means(Sense::Path) {
            words[at].shape = Shape::Path;
        }
    }
}

struct Context<'a> {
    words: &'a [Word],
    word: &'a Word,
}

impl Context<'_> {
    fn previous(&self) -> Option<&Word> {
        self.words[..self.word.index].last().filter(|word| word.clause == self.word.clause)
    }

    fn next(&self) -> Option<&Word> {
        self.words.get(self.word.index + 1).filter(|word| word.clause == self.word.clause && !word.is_break())
    }

    fn sentence(&self) -> impl Iterator<Item = &Word> {
        self.words.iter().filter(|word| word.sentence == self.word.sentence && word.index != self.word.index)
    }

    fn is_place(&self) -> bool {
        // "This doesn't apply to tests."
        let excuses_place = |lead: &Word| lead.clause == self.word.clause && lead.is(Except) && lead.is(In);
        matches!(self.word.preposition, Some(In | Outside))
            || (self.word.frame == Some(Except) && self.sentence().any(excuses_place))
    }

    /// The clause says where something goes, so "tests" are files and not a run.
    fn is_placed(&self) -> bool {
        let places =
            |word: &Word| word.is_any(&[Place, Name]) || (word.shape == Shape::Path && word.preposition == Some(In));
        self.word.frame.is_none() && self.sentence().any(|word| word.clause == self.word.clause && places(word))
    }

    /// The sentence says which files or which part of the code it is about.
    fn is_about_code(&self) -> bool {
        let names_code = |word: &Word| {
            let is_source = word.term(Kind::Files).is_some_and(|term| term.value("source").is_some());
            is_source || word.term(Kind::Venue).is_some_and(|venue| venue.value("part").is_some())
        };
        self.sentence().any(|word| word.preposition == Some(In) && (names_code(word) || word.shape == Shape::Path))
            || self.next().is_some_and(|next| next.is(CodeNoun))
    }

    fn is_about_messages(&self) -> bool {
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

    fn sense(&self) -> Option<Sense> {
        let word = self.word;
        if word.is_break() || (word.is(Not) && word.terms.iter().all(|term| term.kind == Kind::Action)) {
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
        let is_name = word.marked || word.shape == Shape::Path || is_listed("branches", &word.folded());
        let is_target = is_listed("branches", &word.folded()) || matches!(word.preposition, Some(To | On));
        is_name && !word.runnable && (is_labelled || (is_target && self.sentence().any(is_git)))
    }

    fn term_sense(&self) -> Option<Sense> {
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
        match kind {
            _ if word.text.ends_with(')') => kind == Kind::Construct,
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

    fn literal_sense(&self) -> Option<Sense> {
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
        if !word.cues.is_empty() {
            return None;
        }
        let is_object = word.preposition.is_none() && matches!(word.verb, Some(Use | Import | Install));
        match shape {
            Shape::Number => Some(Sense::Number),
            Shape::Flag => Some(Sense::Flag),
            Shape::Path if word.verb == Some(Import) && word.preposition.is_none() => Some(Sense::Library),
            Shape::Path if word.preposition.is_none() && self.is_hardcoded() => Some(Sense::Code),
            Shape::Path => Some(Sense::Path),
            Shape::Plain | Shape::Code if edits && self.may_be_path() => Some(Sense::Path),
            Shape::Plain | Shape::Code if word.verb == Some(Import) && self.stands_alone() => Some(Sense::Library),
            _ if word.shape == Shape::Quote && !is_written => Some(Sense::Phrase),
            Shape::Code
                if word.text.contains(char::is_alphabetic) || word.marked || (is_written && word.text.len() > 2) =>
            {
                Some(Sense::Code)
            }
            Shape::Code if word.text.ends_with("{}") && word.text.len() > 2 => Some(Sense::Code),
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

fn has_inner_capital(text: &str) -> bool {
    text.as_bytes().windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
}
