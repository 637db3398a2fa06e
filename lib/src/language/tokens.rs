//! Text as a row of plain words, and word lists to look them up in.

use fnv::FnvHashMap;

use super::lex;
use crate::base::table::{self, Section};
use crate::base::text::is_ideograph;

const MAX_WORD_BYTES: usize = 48;
const LONGEST_PHRASE: usize = 4;

/// A word, a part of an identifier, or one character of a script that has no spaces. Lower case, with no accents.
#[derive(Clone, Debug, PartialEq)]
pub struct Token {
    pub text: String,
    /// On the first part of an identifier such as `refreshToken`: all its parts in one.
    pub whole: Option<String>,
    /// Nothing stands between this and the token before it.
    pub is_attached: bool,
}

impl Token {
    pub fn is_ideograph(&self) -> bool {
        self.text.starts_with(is_ideograph)
    }
}

pub fn split(text: &str) -> Vec<Token> {
    let (text, mut tokens) = (lex::unaccented(text), Vec::new());
    for (start, piece) in lex::pieces(&text).filter(|(_, piece)| piece.starts_with(lex::is_letter)) {
        let letters: Vec<char> = piece.chars().collect();
        for (at, word) in letters.chunk_by(|a, b| !is_ideograph(*a) && !is_ideograph(*b)).enumerate() {
            let (parts, is_attached) = (parts(word), at > 0 || text[..start].ends_with(lex::is_letter));
            let mut whole = (parts.len() > 1).then(|| lower(word));
            tokens.extend(parts.into_iter().map(|part| Token { text: lower(part), whole: whole.take(), is_attached }));
        }
    }
    tokens
}

fn lower(letters: &[char]) -> String {
    let mut word: String = letters.iter().flat_map(|letter| letter.to_lowercase()).collect();
    word.truncate(word.floor_char_boundary(MAX_WORD_BYTES));
    word
}

/// `parseHTTPHeader` has three parts and `30ms` two; `URLs`, `iOS` and `k8s` have one.
fn parts(word: &[char]) -> Vec<&[char]> {
    let is_lower = |at: usize| word.get(at).is_some_and(|letter| letter.is_lowercase());
    let begins_part = |&at: &usize| {
        let ends_acronym = word[at - 1].is_uppercase() && is_lower(at + 1) && is_lower(at + 2);
        let ends_number = !word[at].is_numeric() && word[..at].iter().all(|letter| letter.is_numeric());
        ends_number || (at > 1 && word[at].is_uppercase() && (!word[at - 1].is_uppercase() || ends_acronym))
    };
    let cuts: Vec<usize> = [0].into_iter().chain((1..word.len()).filter(begins_part)).chain([word.len()]).collect();
    cuts.windows(2).map(|cut| &word[cut[0]..cut[1]]).collect()
}

/// The words and phrases of one section of a data file, each with the keys that list it.
pub struct Lexicon {
    entries: Vec<(&'static str, Option<usize>)>,
    /// The latest entry for each phrase, which links to the one before.
    latest: FnvHashMap<&'static str, usize>,
}

/// A phrase that a lexicon lists.
pub struct Listed {
    pub key: &'static str,
    pub tokens: usize,
}

impl Lexicon {
    pub fn of(section: Option<Section>) -> Self {
        let latest = FnvHashMap::with_capacity_and_hasher(1500, Default::default());
        let mut lexicon = Self { entries: Vec::new(), latest };
        for (key, phrases) in section.unwrap_or_default().entries() {
            for phrase in table::items(phrases) {
                let earlier = lexicon.latest.insert(phrase, lexicon.entries.len());
                lexicon.entries.push((key, earlier));
            }
        }
        lexicon
    }

    pub fn keys(&self, phrase: &str) -> impl Iterator<Item = &'static str> + use<'_> {
        std::iter::successors(self.latest.get(phrase).copied(), |at| self.entries[*at].1).map(|at| self.entries[at].0)
    }

    /// What is listed of the phrases that `tokens` begins with.
    pub fn at_start(&self, tokens: &[Token]) -> Vec<Listed> {
        let Some(first) = tokens.first() else { return Vec::new() };
        let mut found: Vec<Listed> =
            first.whole.iter().flat_map(|whole| self.keys(whole)).map(|key| Listed { key, tokens: 1 }).collect();
        let mut phrase = String::new();
        for (stem, ending) in lex::forms(&first.text) {
            phrase.clear();
            phrase.extend([stem, ending]);
            found.extend(self.keys(&phrase).map(|key| Listed { key, tokens: 1 }));
            for (at, token) in tokens.iter().enumerate().take(LONGEST_PHRASE).skip(1) {
                phrase.extend((!(token.is_ideograph() && token.is_attached)).then_some(' '));
                let length = phrase.len();
                // The form as written comes last, and stays for the next word.
                for (stem, ending) in lex::forms(&token.text).rev() {
                    phrase.truncate(length);
                    phrase.extend([stem, ending]);
                    found.extend(self.keys(&phrase).map(|key| Listed { key, tokens: at + 1 }));
                }
            }
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::table::Table;

    fn texts(text: &str) -> Vec<String> {
        split(text).into_iter().map(|token| token.text).collect()
    }

    #[test]
    fn identifiers_are_split_and_accents_folded() {
        assert_eq!(
            texts("parseHTTPHeader max_age URLs iOS k8s 30ms Decisión doesn't 用ＡＰＩ缓存").join(" "),
            "parse http header max age urls ios k8s 30 ms decision doesnt 用 api 缓 存"
        );
    }

    #[test]
    fn a_phrase_is_found_in_any_inflection() {
        let lexicon = Lexicon::of(Table("#\n[a]\nk: time out, rate limit, drop, 超时").section("a"));
        for text in ["timed out", "rate limited", "dropped", "超时了"] {
            assert_eq!(lexicon.at_start(&split(text)).len(), 1, "{text}");
        }
        assert!(lexicon.at_start(&split("time")).is_empty());
    }

    #[test]
    fn every_entry_of_the_data_files_can_be_found() {
        let files = [
            include_str!("../../data/memory/words.txt"),
            include_str!("../../data/memory/thesaurus.txt"),
            include_str!("../../data/memory/lessons.txt"),
        ];
        for section in files.into_iter().flat_map(|file| Table(file).sections()) {
            let lexicon = Lexicon::of(Some(section));
            for (key, phrase) in section.entries().flat_map(|(key, all)| table::items(all).map(move |it| (key, it))) {
                assert!(lexicon.at_start(&split(phrase)).iter().any(|listed| listed.key == key), "{key}: {phrase}");
            }
        }
    }
}
