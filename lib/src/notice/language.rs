//! Tells a sentence's language, and marks that language's phrases in it.

use std::sync::LazyLock;

use fnv::FnvHashMap;

use super::cue;
use super::phrases::{Key, Meaning, Phrases};
use super::token::{Gap, Shape, Token};
use crate::table::{Section, Table, items};

pub const GRAMMAR: Table = Table(include_str!("../../data/notice/grammar.txt"));
#[cfg(test)]
pub const CUES: Table = Table(include_str!("../../data/notice/cues.txt"));
#[cfg(test)]
pub const SUBJECTS: Table = Table(include_str!("../../data/notice/subjects.txt"));

/// In tokens.
const LONGEST_PHRASE: usize = 9;

static LANGUAGES: LazyLock<Vec<Language>> = LazyLock::new(|| GRAMMAR.sections().map(Language::new).collect());

pub struct Language {
    grammar: Section,
    /// Directives may stand anywhere in a clause, after its topic.
    pub free_order: bool,
    letters: Vec<(char, char)>,
    /// Sorted hashes of the words that give the language away.
    telltales: Vec<u64>,
    endings: FnvHashMap<&'static str, Vec<&'static str>>,
    phrases: &'static Phrases,
}

impl Language {
    fn new(grammar: Section) -> Self {
        let mut telltales: Vec<u64> = grammar.list("telltale").map(|word| Key::START.with(word).finish()).collect();
        telltales.sort_unstable();
        let range = |item: &str| Some((item.chars().next()?, item.chars().last()?));
        let endings = grammar.entries().filter_map(|(key, value)| Some((key.strip_prefix("ending/")?, value)));
        Self {
            grammar,
            free_order: grammar.has("order", "free"),
            letters: grammar.list("letters").filter_map(range).collect(),
            telltales,
            endings: endings.map(|(key, value)| (key, items(value).collect())).collect(),
            phrases: Phrases::of(grammar.name),
        }
    }

    /// The language of the first section, for text that gives no hint.
    pub fn fallback() -> &'static Self {
        &LANGUAGES[0]
    }

    /// The language that most of `tokens` point to; `otherwise` wins a tie.
    pub fn of(tokens: &[Token], otherwise: &'static Self) -> &'static Self {
        let mut best = (otherwise, otherwise.votes(tokens));
        for language in LANGUAGES.iter() {
            let votes = language.votes(tokens);
            if votes > best.1 {
                best = (language, votes);
            }
        }
        best.0
    }

    fn votes(&self, tokens: &[Token]) -> usize {
        let is_own_letter = |c| self.letters.iter().any(|&(first, last)| (first..=last).contains(&c));
        let is_own = |word: &str| {
            word.chars().any(is_own_letter) || self.telltales.binary_search(&Key::START.with(word).finish()).is_ok()
        };
        tokens
            .iter()
            .filter(|token| matches!(token.shape, Shape::Word | Shape::Ideograph) && is_own(token.text))
            .count()
    }

    /// A sentence that tellonce writes in this language.
    pub fn template(&self, key: &str) -> Option<&'static str> {
        self.grammar.value(key).or_else(|| Self::fallback().grammar.value(key))
    }

    /// The word endings listed under `ending/<kind>`.
    pub fn endings(&self, kind: &str) -> &[&'static str] {
        self.endings.get(kind).map_or(&[], Vec::as_slice)
    }

    pub fn has_ending(&self, kind: &str, word: &str) -> bool {
        self.endings(kind).iter().any(|ending| without_ending(word, ending).is_some())
    }

    pub fn is_past(&self, word: &Token) -> bool {
        word.opens.has(cue::PAST) || self.has_ending("past", word.text)
    }

    /// Marks every cue phrase and subject in `tokens`. Phrases may overlap, but none crosses punctuation.
    pub fn tag(&self, tokens: &mut [Token]) {
        let mut found: Vec<(usize, Meaning)> = Vec::new();
        let mut idiom_end = 0;
        for start in 0..tokens.len() {
            if start < idiom_end {
                continue;
            }
            self.find(Key::START, &tokens[start..], &mut found);
            if start == 0 || tokens[start - 1].gap != Gap::None {
                self.find(Key::START.with("^ "), &tokens[start..], &mut found);
            }
            let idiom = found.iter().filter(|found| found.1.cues.has(cue::IDIOM)).map(|found| found.0).max();
            idiom_end = start + idiom.unwrap_or(0);
            for (length, meaning) in found.drain(..).filter(|found| Some(found.0) >= idiom) {
                tokens[start].opens |= meaning.cues;
                for token in &mut tokens[start..start + length] {
                    token.within |= meaning.cues;
                    token.subject = meaning.subject.or(token.subject);
                }
            }
        }
    }

    /// Adds the length and meaning of each phrase that `tokens` open with, shortest first.
    fn find(&self, mut key: Key, tokens: &[Token], found: &mut Vec<(usize, Meaning)>) {
        let words = tokens.iter().take(LONGEST_PHRASE).take_while(|token| token.shape != Shape::Quoted);
        for (length, token) in (1..).zip(words) {
            let before = key;
            key = key.with(token.text).end_word();
            let mut meaning = self.phrases.get(key);
            if meaning.is_none_or(|meaning| meaning.subject.is_none()) {
                // A plural, or a command in backticks, is about what its singular or its program is about.
                let singulars = self.endings("plural").iter().filter_map(|ending| without_ending(token.text, ending));
                let mut names = singulars.chain(token.text.split_once(' ').map(|(program, _)| program));
                if let Some(subject) = names.find_map(|name| self.phrases.get(before.with(name))?.subject) {
                    meaning.get_or_insert_default().subject = Some(subject);
                }
            }
            if let Some(mut meaning) = meaning {
                if token.shape == Shape::Code && length == 1 {
                    // `never` in backticks is a name, and so is --always.
                    meaning.cues = meaning.cues.only(cue::OURS | cue::ASIDE | cue::COMMON);
                }
                found.push((length, meaning));
            }
            if token.gap != Gap::None {
                break;
            }
        }
    }
}

/// `word` without `ending`, in any case, if at least two letters remain.
pub fn without_ending<'a>(word: &'a str, ending: &str) -> Option<&'a str> {
    let (stem, tail) = word.split_at_checked(word.len().checked_sub(ending.len())?)?;
    (stem.len() >= 2 && tail.eq_ignore_ascii_case(ending)).then_some(stem)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::notice::cue::Cues;
    use crate::notice::token::{cues_of, tokenize};

    fn cues(text: &str) -> Cues {
        let mut tokens = tokenize(text);
        Language::of(&tokens, Language::fallback()).tag(&mut tokens);
        cues_of(&tokens)
    }

    #[test]
    fn phrases_match_whatever_the_case_accents_and_apostrophes() {
        assert!(cues("DONT").has(cue::DONT) && cues("don’t").has(cue::DONT));
        assert!(cues("no lo hagas jamas").has(cue::NEVER));
        assert!(cues("it is off-limits").has(cue::FORBIDDEN));
    }

    #[test]
    fn idioms_and_backticks_hide_cues() {
        assert!(!cues("never mind").has(cue::NEVER));
        assert!(!cues("the `never` type").has(cue::NEVER));
        assert!(!cues("特别慢").has(cue::DONT));
    }

    #[test]
    fn the_data_files_agree_with_the_code() {
        for grammar in GRAMMAR.sections() {
            assert!(SUBJECTS.section(grammar.name).is_some(), "no subjects for {}", grammar.name);
            for (key, value) in CUES.section(grammar.name).unwrap().entries() {
                assert!(cue::named(key).is_some(), "unknown cue {key}");
                for phrase in items(value) {
                    assert_eq!(phrase.matches('{').count(), phrase.matches('}').count(), "{phrase}");
                }
            }
        }
        for (key, _) in SUBJECTS.sections().flat_map(Section::entries) {
            let reading = key.strip_prefix("vague/").map(|kind| format!("reading/{kind}"));
            assert!(reading.is_none_or(|key| GRAMMAR.sections().all(|s| s.value(&key).is_some())), "{key}");
        }
    }
}
