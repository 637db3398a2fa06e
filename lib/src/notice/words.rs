//! The content words of a rule, and which side of the rule each is on.

use std::collections::BTreeSet;

use super::clause::clauses;
use super::cue::*;
use super::form::Form;
use super::language::{Language, without_ending};
use super::phrases::fold;
use super::remark::plain_sentences;
use super::signal::Stance;
use super::statement::gives_reason;
use super::token::{Gap, Shape, Token};
use crate::text::is_ideograph;

/// The distinct content words of `text`, lower-cased and lightly stemmed; Chinese comes as bigrams.
pub fn topic_words(text: &str) -> Vec<String> {
    let mut seen = BTreeSet::new();
    let sentences = plain_sentences(text);
    let words = sentences.iter().flat_map(|sentence| topics(&sentence.tokens, sentence.language));
    words.filter(|word| seen.insert(word.clone())).collect()
}

/// What a rule is for and against. A word on both sides, like `cargo` in "cargo nextest, not
/// cargo test", is on neither.
pub fn stance(text: &str) -> Stance {
    let (mut wanted, mut unwanted) = (BTreeSet::new(), BTreeSet::new());
    for sentence in plain_sentences(text) {
        let mut against = false;
        let mut after_rule = false;
        for clause in clauses(&sentence.tokens, sentence.language) {
            if after_rule && gives_reason(&clause) {
                continue;
            }
            // A clause with no form of its own carries on a list: "never npm, yarn or bun".
            if clause.form != Form::Plain {
                against = clause.form.forbids();
                after_rule = true;
            }
            let turns = DONT | NEVER | NONE_OF | NO_NEED | CONTRAST | EXCEPTION;
            for stretch in clause.tokens.chunk_by(|_, next| !next.opens.has(turns)) {
                if stretch[0].opens.has(EXCEPTION) && against {
                    against = false;
                } else if stretch[0].opens.has(turns) {
                    against = true;
                }
                if against { &mut unwanted } else { &mut wanted }.extend(topics(stretch, sentence.language));
            }
            // In "not npm, pnpm" the negation ends with its clause.
            against &= after_rule;
        }
    }
    Stance {
        wanted: wanted.difference(&unwanted).cloned().collect(),
        unwanted: unwanted.difference(&wanted).cloned().collect(),
    }
}

pub fn topics(tokens: &[Token], language: &Language) -> Vec<String> {
    let is_run = |a: &Token, b: &Token| {
        a.gap == Gap::None && [a, b].iter().all(|token| token.shape == Shape::Ideograph && token.is_topic())
    };
    let mut words = Vec::new();
    for run in tokens.chunk_by(is_run).filter(|run| run[0].is_topic()) {
        if run.len() > 1 {
            words.extend(run.windows(2).map(|pair| [pair[0].text, pair[1].text].concat()));
        } else if run[0].shape != Shape::Ideograph {
            let is_name = run[0].is_tool();
            words.extend(
                run[0]
                    .text
                    .split_whitespace()
                    .flat_map(|word| parts(word, is_name))
                    .map(|part| stem(part, is_name, language)),
            );
        }
    }
    words
}

/// `--force-push` gives two words, while `package-lock.json` and `docker-compose` stay one.
fn parts(word: &str, is_name: bool) -> impl Iterator<Item = &str> {
    let word = word.trim_matches(|c: char| !c.is_alphanumeric());
    let is_whole = word.contains(['.', '/']) || is_name;
    let pieces = word.split(move |c: char| c == '-' && !is_whole);
    pieces.filter(|piece| piece.len() > 1 || piece.starts_with(|c: char| c.is_ascii_digit()))
}

fn stem(word: &str, is_name: bool, language: &Language) -> String {
    let mut word: String = word.chars().map(fold).collect();
    if is_name || !word.chars().all(|c| c.is_alphabetic() && !is_ideograph(c)) {
        return word;
    }
    if language.has_ending("kept", &word) {
        return word;
    }
    let mut endings = language.endings("stem").iter();
    if let Some(length) = endings.find_map(|ending| without_ending(&word, ending).map(str::len).filter(|&n| n >= 3)) {
        word.truncate(length);
    }
    // "committing" and "commit" must meet, and so must "installs" and "install".
    if matches!(word.as_bytes(), [_, _, .., a, b] if a == b && a.is_ascii() && !b"slf".contains(a)) {
        word.pop();
    }
    word
}
