//! The one tokeniser: what a word is, how it is folded, and what its endings are. The compiler, the cues, import and
//! note search all read through it, and the phrases in `lib/data` are written as it folds them.

use std::borrow::Cow;
use std::ops::Range;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::base::text::is_ideograph;

/// Thai, Lao, Burmese and Khmer have no spaces between words.
pub fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}')
}

/// A word of such a script may begin anywhere. Korean has spaces, but joins its endings to their words.
pub fn runs_on(letter: char) -> bool {
    !letter.is_ascii() && (is_ideograph(letter) || is_unspaced(letter) || matches!(letter, '\u{ac00}'..='\u{d7a3}'))
}

pub fn is_letter(letter: char) -> bool {
    letter.is_alphanumeric() || (!letter.is_ascii() && is_combining_mark(letter))
}

/// Without accents, vowel points and apostrophes, which people drop when they type fast.
pub fn unaccented(text: &str) -> Cow<'_, str> {
    let is_dropped = |letter: &char| matches!(letter, '\'' | '’' | '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5bd}' | '\u{64b}'..='\u{65f}' | '\u{fe0f}');
    match text.is_ascii() {
        true if !text.contains('\'') => text.into(),
        true => text.replace('\'', "").into(),
        false => text.nfkd().filter(|letter| !is_dropped(letter)).nfc().collect(),
    }
}

pub fn fold(text: &str) -> String {
    unaccented(text).to_lowercase()
}

/// Each word, and each other character by itself, with its place. A word also ends where its script does.
pub fn pieces(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let (start, rest) = (at, &text[at..]);
        let first = rest.chars().next()?;
        let is_another = |it: char| !is_letter(it) || (runs_on(it) != runs_on(first) && it.is_alphanumeric());
        at += if is_letter(first) { rest.find(is_another).unwrap_or(rest.len()) } else { first.len_utf8() };
        Some((start, &text[start..at]))
    })
}

/// Where a phrase stands as whole words. `joiners` count as letters.
pub fn places<'a>(text: &'a str, phrase: &'a str, joiners: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    let in_word = move |letter: char| (is_letter(letter) && !runs_on(letter)) || joiners.contains(letter);
    // Much faster than the search, and nearly always the last word.
    let found = text.contains(phrase).then(|| text.match_indices(phrase)).into_iter().flatten();
    found.map(|(at, _)| at..at + phrase.len()).filter(move |at| {
        let runs_in = phrase.starts_with(in_word) && text[..at.start].ends_with(in_word);
        let runs_out = phrase.ends_with(in_word) && text[at.end..].starts_with(in_word);
        !runs_in && !runs_out
    })
}

/// The word as written, then what it may be an English inflection of, as a stem and an ending. For looking it up in a
/// list of plain words.
pub fn forms(word: &str) -> impl DoubleEndedIterator<Item = (&str, &'static str)> {
    const ENDINGS: [(&str, &str); 8] =
        [("s", ""), ("es", ""), ("ies", "y"), ("ied", "y"), ("ing", ""), ("ing", "e"), ("ed", ""), ("ed", "e")];
    let stems = ENDINGS.into_iter().filter_map(|(ending, plain)| Some((word.strip_suffix(ending)?, plain)));
    let undoubled =
        word.strip_suffix("ed").or_else(|| word.strip_suffix("ing")).and_then(|stem| match stem.as_bytes() {
            [.., a, b] if a == b && a.is_ascii() => Some((&stem[..stem.len() - 1], "")),
            _ => None,
        });
    [(word, "")].into_iter().chain(stems.chain(undoubled).filter(|(stem, _)| stem.len() >= 2))
}

/// What all the forms of a word share. For comparing two texts.
pub fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::table::{Table, items};

    #[test]
    fn what_is_optional_in_a_script_is_folded_away_and_no_more() {
        assert_eq!(fold("Don’t usé ＰＩＰ, Ёлка, مَرحبا; です हमेशा 기억"), "dont use pip, елка, مرحبا; です हमेशा 기억");
    }

    #[test]
    fn the_pieces_of_any_text_are_that_text() {
        let (mut random, letters) =
            (fastrand::Rng::with_seed(13), Vec::from_iter("aB1 -.\n用을ก\u{e49}\u{301}é😀".chars()));
        for _ in 0..500 {
            let text: String = (0..random.usize(..12)).filter_map(|_| random.choice(&letters)).collect();
            assert!(pieces(&text).all(|(at, piece)| !piece.is_empty() && text[at..].starts_with(piece)));
            assert_eq!(pieces(&text).map(|(_, piece)| piece).collect::<String>(), text);
        }
        assert_eq!(Vec::from_iter(pieces("别用pip을 k8s!").map(|it| it.1)), ["别用", "pip", "을", " ", "k8s", "!"]);
    }

    #[test]
    fn a_phrase_is_found_only_as_whole_words() {
        assert_eq!(Vec::from_iter(places("nevertheless never-ending 别never", "never", "-")), vec![29..34; 1]);
        assert_eq!(places("请不要这样", "不要", "").count(), 1);
    }

    #[test]
    fn the_cues_are_written_as_they_are_folded() {
        let files = [
            include_str!("../../data/notice/cues.txt"),
            include_str!("../../data/notice/orders.txt"),
            include_str!("../../data/notice/requests.txt"),
            include_str!("../../data/import/cues.txt"),
        ];
        let lines = files.into_iter().flat_map(|file| Table(file).sections()).flat_map(|it| it.entries());
        for phrase in lines.filter(|(key, _)| !key.starts_with("say-")).flat_map(|(_, value)| items(value)) {
            assert_eq!(unaccented(phrase), phrase);
        }
    }
}
