//! Tells which human language a text is in, or that it cannot tell.

use crate::base::table::{Section, Table};

const SPOKEN: Table = Table(include_str!("../../../data/spoken.txt"));

pub fn name(code: &str) -> Option<&'static str> {
    SPOKEN.section(code)?.value("name")
}

pub fn codes() -> Vec<&'static str> {
    SPOKEN.sections().map(|language| language.name).collect()
}

pub fn is_written_in(text: &str, code: &str) -> Option<bool> {
    let lower = text.to_lowercase();
    // Paths and identifiers belong to no language.
    let tokens = lower.split_whitespace().map(|token| token.trim_matches(|c: char| !c.is_alphanumeric()));
    let is_latin_word =
        |word: &&str| !word.is_empty() && word.chars().all(|c| c == '\'' || (c.is_alphabetic() && c < '\u{250}'));
    let words: Vec<&str> = tokens.filter(is_latin_word).collect();
    let letters = |language: Section| text.chars().filter(|letter| in_script(language, *letter)).count();
    let wanted = SPOKEN.section(code)?;
    let mut by_script = SPOKEN.sections().filter(|language| language.value("script").is_some());
    if let Some(found) = by_script.find(|language| letters(*language) >= 2.max(words.len() / 2)) {
        let is_mixed = wanted.value("script").is_none() && letters(found) < words.len() * 2;
        return (!is_mixed).then_some(found.name == code);
    }
    if wanted.value("script").is_some() {
        return (words.len() >= 3).then_some(false);
    }
    let score = |language: Section| {
        let common: Vec<&str> = language.list("words").collect();
        words.iter().filter(|word| common.contains(word)).count()
    };
    let own = score(wanted);
    let best_other = SPOKEN.sections().filter(|language| language.name != code).map(score).max().unwrap_or(0);
    (own.max(best_other) >= 2 && (own > best_other || best_other > own * 2)).then_some(own > best_other)
}

fn in_script(language: Section, letter: char) -> bool {
    let covers = |range: &str| range.chars().next() <= Some(letter) && Some(letter) <= range.chars().last();
    !letter.is_ascii() && language.list("script").any(covers)
}
