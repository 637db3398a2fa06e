//! Groups tokens into words: phrases of the vocabulary, commands, and what is left.

use super::program;
use super::token::{Shape, Token, shape_of};
use crate::base::table::Section;
use crate::language::compile::cue::{Cue, Cues, VERBS};
use crate::language::compile::vocabulary::{Kind, Match, Term, Unit, is_listed, longest_match};
use crate::language::lex::fold;

/// What the user thinks of the thing that a word names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stance {
    #[default]
    Mentioned,
    Banned,
    Wanted,
    Allowed,
}

/// The kind of thing that a word names, once its context has chosen among its readings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sense {
    Command,
    Flag,
    Branch,
    Path,
    Code,
    Library,
    /// A name that could be a program or a library.
    Name,
    Phrase,
    Number,
    Term(Kind),
}

#[derive(Clone, Debug)]
pub struct Word {
    pub text: String,
    pub shape: Shape,
    pub marked: bool,
    pub cues: Cues,
    pub terms: Vec<Term>,
    /// The word reads as a command line.
    pub runnable: bool,
    // The rest is filled in by the later passes.
    pub index: usize,
    pub sentence: usize,
    pub clause: usize,
    pub stance: Stance,
    pub verb: Option<Cue>,
    /// The subordinate clause that the word is in, such as `Before`.
    pub frame: Option<Cue>,
    pub preposition: Option<Cue>,
    pub sense: Option<Sense>,
    /// The ban holds for only some of what the word names, or the word only says which.
    pub is_restricted: bool,
    /// A ban whose "it" could be more than one thing, or nothing that is named.
    pub is_unresolved: bool,
}

impl Word {
    fn new(tokens: &[Token], found: Match) -> Word {
        let space = if tokens.iter().all(|token| token.shape == Shape::Han) { "" } else { " " };
        let several = tokens.len() > 1 && !space.is_empty();
        Word {
            text: tokens.iter().map(|token| token.text.as_str()).collect::<Vec<_>>().join(space),
            shape: if several { Shape::Plain } else { tokens[0].shape },
            marked: tokens[0].marked,
            cues: found.cues,
            terms: found.terms,
            runnable: false,
            index: 0,
            sentence: 0,
            clause: 0,
            stance: Stance::Mentioned,
            verb: None,
            frame: None,
            preposition: None,
            sense: None,
            is_restricted: false,
            is_unresolved: false,
        }
    }

    pub fn is(&self, cue: Cue) -> bool {
        self.cues.has(cue)
    }

    pub fn first_of(&self, cues: &[Cue]) -> Option<Cue> {
        cues.iter().copied().find(|&cue| self.is(cue))
    }

    pub fn is_any(&self, cues: &[Cue]) -> bool {
        self.first_of(cues).is_some()
    }

    pub fn term(&self, kind: Kind) -> Option<Section> {
        self.terms.iter().find(|term| term.kind == kind).map(|term| term.section)
    }

    /// The term of this kind, if that is the sense that the word has here.
    pub fn meant(&self, kind: Kind) -> Option<Section> {
        self.term(kind).filter(|_| self.means(Sense::Term(kind)))
    }

    pub fn means(&self, sense: Sense) -> bool {
        self.sense == Some(sense)
    }

    pub fn names_files(&self) -> bool {
        self.means(Sense::Path) || self.means(Sense::Term(Kind::Files))
    }

    /// The word "code" or one like it, which narrows nothing.
    pub fn is_code_in_general(&self) -> bool {
        self.term(Kind::Venue).is_some_and(|venue| venue.name == "code")
    }

    pub fn is_outside_project(&self) -> bool {
        self.term(Kind::Files).is_some_and(|place| place.name == "outside the project")
    }

    pub fn is_break(&self) -> bool {
        matches!(self.shape, Shape::Pause | Shape::Stop)
    }

    /// Could be what a rule is about, before senses are known.
    pub fn may_name(&self) -> bool {
        !self.is_break() && (self.runnable || !self.terms.is_empty() || self.cues.at_most(Cue::Common))
    }

    /// Carries meaning that the reader could not place.
    pub fn is_unknown(&self) -> bool {
        !self.is_break() && self.sense.is_none() && self.cues.at_most(Cue::Common)
    }

    /// Unknown, or a sign that the sentence hedges, describes or complains, which takes a reader to weigh.
    pub fn is_loose(&self) -> bool {
        let is_complaint = self.is(Cue::Blame) && self.frame.is_none();
        let is_idle_name = self.means(Sense::Name) && self.stance == Stance::Mentioned && !self.marked;
        self.is_unknown()
            || is_idle_name
            || self.is_unresolved
            || is_complaint
            || self.is_any(&[Cue::Hedge, Cue::Denial])
    }

    /// Makes it a word that says nothing.
    pub fn blank(&mut self) {
        (self.sense, self.runnable, self.terms, self.cues) = (None, false, Vec::new(), Cues::default());
        self.cues.add(Cue::Filler);
    }

    pub fn is_past(&self) -> bool {
        let is_regular = self.text.ends_with("ed") && !self.text.ends_with("eed");
        self.shape == Shape::Plain && !self.marked && (is_regular || is_listed("past verbs", &self.text))
    }

    pub fn folded(&self) -> String {
        fold(&self.text)
    }
}

pub fn words(tokens: &[Token]) -> Vec<Word> {
    let mut units = Vec::new();
    let mut starts = Vec::new();
    for token in tokens {
        starts.push(units.len());
        units.extend(token.units());
    }
    starts.push(units.len());
    let phrases: Vec<(usize, Match)> = (0..tokens.len()).map(|at| phrase_at(tokens, &units, &starts, at)).collect();
    let cues: Vec<Cues> = phrases.iter().map(|phrase| phrase.1.cues).collect();

    let mut words: Vec<Word> = Vec::new();
    let mut next = 0;
    for (at, (length, found)) in phrases.into_iter().enumerate() {
        if at < next {
            continue;
        }
        let command = program::command_length(&tokens[at..], &cues[at..], &found, &words);
        next = at + length.max(command).max(1);
        let mut word = Word::new(&tokens[at..next], if command > length { Match::default() } else { found });
        word.runnable = command > 0 && command >= length;
        // "You edited the lockfile" complains, but "the files you edited" does not.
        if word.is_past() && matches!(&words[..], [only] if only.folded() == "you") {
            word.cues.add(Cue::Blame);
        } else if word.shape != Shape::Han
            && words.last().is_some_and(|last| last.is(Cue::File) || !last.terms.is_empty())
            && word.is_any(&VERBS)
        {
            word.cues.remove(Cue::Blame);
        }
        if is_adverb(&word) {
            word.cues.add(Cue::Filler);
        }
        if word.runnable && command > 1 {
            word.cues = Cues::default();
        }
        match words.last_mut() {
            Some(last) if is_unknown_han(last) && is_unknown_han(&word) => last.text.push_str(&word.text),
            Some(last) if is_value_of(last, &word) || (last.text.starts_with("#!") && last.text.ends_with("/env")) => {
                last.text = format!("{} {}", last.text, word.text)
            }
            _ => words.push(word),
        }
    }
    mark_folders(&mut words);
    mark_extensions(&mut words);
    program::complete_siblings(&mut words);
    program::mark_rivals(&mut words);
    words
}

/// "Never silently delete" says no more than "never delete". The adverbs that soften a rule are listed as hedges.
fn is_adverb(word: &Word) -> bool {
    word.shape == Shape::Plain
        && !word.marked
        && !word.runnable
        && word.cues.is_empty()
        && word.text.len() > 6
        && word.text.ends_with("ly")
}

/// `--platform linux/amd64` is one thing.
fn is_value_of(flag: &Word, word: &Word) -> bool {
    let is_value = matches!(word.shape, Shape::Number | Shape::Code | Shape::Path)
        || is_listed("flag values", &word.text)
        || (is_listed("flags with a name", &flag.text)
            && word.cues.at_most(Cue::Common)
            && word.shape == Shape::Plain
            && program::looks_like_a_name(&word.text))
        || (word.shape == Shape::Flag && !word.text.starts_with('-'));
    flag.shape == Shape::Flag
        && flag.text.starts_with('-')
        && !flag.marked
        && !flag.text.contains([' ', '='])
        && is_value
        && !word.is(Cue::Article)
}

fn is_unknown_han(word: &Word) -> bool {
    word.shape == Shape::Han && word.cues.is_empty() && word.terms.is_empty()
}

/// The longest phrase that starts at a token, and how many tokens it covers.
fn phrase_at(tokens: &[Token], units: &[Unit], starts: &[usize], at: usize) -> (usize, Match) {
    // What the user set apart is a name, whole: `not` in backticks negates nothing.
    let end = if tokens[at].marked { starts[at + 1] } else { units.len() };
    let mut found = longest_match(&units[starts[at]..end]);
    // Nor is `Update()` a verb.
    if tokens[at].marked || tokens[at].text.ends_with("()") {
        found.cues = Cues::default();
    }
    (starts[at..].iter().take_while(|&&start| start < starts[at] + found.units).count(), found)
}

/// Reads "the vendor folder" and "la carpeta vendor" as the path `vendor/`.
fn mark_folders(words: &mut [Word]) {
    let is_name = |word: &Word| {
        let fits = matches!(word.shape, Shape::Plain | Shape::Code) && !word.text.contains(' ');
        let is_place = word.term(Kind::Files).is_some_and(|term| term.value("relative").is_some());
        let is_free = word.may_name() || is_listed("folders", &word.text);
        fits && is_free && !is_place && !is_listed("not folders", &word.folded())
    };
    for at in 0..words.len() {
        if !words[at].is(Cue::Folder) {
            continue;
        }
        let neighbours = [at.checked_sub(1), Some(at + 1).filter(|&next| next < words.len())];
        if neighbours.iter().flatten().any(|&near| words[near].shape == Shape::Path) {
            continue;
        }
        if let Some(near) = neighbours.into_iter().flatten().find(|&near| is_name(&words[near])) {
            let text = format!("{}/", words[near].text);
            let token = Token { shape: shape_of(&text), text, marked: words[near].marked };
            words[near] = Word::new(&[token], Match::default());
        }
    }
}

/// Reads "png files" as `.png`.
fn mark_extensions(words: &mut [Word]) {
    for at in 1..words.len() {
        let name = words[at - 1].text.to_lowercase();
        let is_ending = |rest: &str| {
            rest.chars().all(char::is_alphanumeric)
                && !is_listed("extensions", rest)
                && !rest.ends_with("rc")
                && !rest.starts_with("git")
        };
        if words[at].is(Cue::File) && words[at - 1].terms.is_empty() && name.strip_prefix('.').is_some_and(is_ending) {
            words[at - 1].text.insert(0, '*');
        }
        let is_free = words[at - 1].terms.is_empty() && words[at - 1].cues.is_empty();
        if words[at].is(Cue::File) && is_free && is_listed("extensions", &name) {
            let token = Token { text: format!(".{name}"), shape: Shape::Path, marked: false };
            words[at - 1] = Word::new(&[token], Match::default());
        }
    }
}
