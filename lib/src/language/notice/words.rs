//! The words of a rule, for finding it and for telling that it has been said before.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use fnv::FnvHashSet;

use crate::base::table::Table;
use crate::language::lex::stem;
use crate::language::tokens::{self, Token};

const WORDS: Table = Table(include_str!("../../../data/notice/words.txt"));
const SEARCH_WORDS: Table = Table(include_str!("../../../data/memory/words.txt"));

static COMMON: LazyLock<FnvHashSet<&str>> = LazyLock::new(|| {
    let own = ["empty", "negation", "common"].into_iter().flat_map(|key| WORDS.sections().flat_map(|it| it.list(key)));
    own.chain(SEARCH_WORDS.section("words").unwrap_or_default().list("stop")).collect()
});

fn is_listed(key: &str, word: &str) -> bool {
    WORDS.sections().any(|section| section.has(key, word))
}

/// Every word, without its ending.
pub fn stems(text: &str) -> Vec<String> {
    tokens::split(text).iter().map(|token| stem(&token.text)).collect()
}

/// The distinct words that say what a text is about, without their endings; Chinese comes as overlapping pairs.
pub fn topic_words(text: &str) -> Vec<String> {
    let tokens = tokens::split(text);
    let is_topic = |token: &Token| !COMMON.contains(token.text.as_str());
    let word = |(at, token): (usize, &Token)| match tokens.get(at + 1) {
        _ if !is_topic(token) || token.text.len() < 2 => None,
        _ if !token.is_ideograph() => Some(stem(&token.text)),
        Some(next) if next.is_ideograph() && next.is_attached && is_topic(next) => {
            Some(format!("{}{}", token.text, next.text))
        }
        _ => None,
    };
    let mut seen = BTreeSet::new();
    tokens.iter().enumerate().filter_map(word).filter(|word| seen.insert(word.clone())).collect()
}

/// All that a rule says, in order: each word, and whether a negation stands before it in its clause.
pub fn gist(text: &str) -> Vec<(String, bool)> {
    let mut gist = Vec::new();
    for clause in text.split([',', ';', '，', '；', '。']).flat_map(|part| part.split(". ")) {
        let mut is_negated = false;
        for token in tokens::split(clause) {
            if is_listed("negation", &token.text) {
                is_negated = true;
            } else if !is_listed("empty", &token.text) {
                gist.push((stem(&token.text), is_negated));
            }
        }
    }
    gist
}

/// Whether each word of `named` is one of the rule's, or says only that the thing is used.
pub fn adds_nothing(named: &str, rule: &str) -> bool {
    let (own, uses) = (gist(rule), WORDS.sections().flat_map(|section| section.list("verb")).map(stem));
    let known: BTreeSet<String> = own.into_iter().map(|(word, _)| word).chain(uses).collect();
    gist(named).iter().all(|(word, _)| known.contains(word))
}

pub fn is_bare_negation(text: &str) -> bool {
    tokens::split(text).iter().all(|token| is_listed("negation", &token.text))
}

/// Whether it says of anything that it is not to be.
pub fn negates(text: &str) -> bool {
    gist(text).iter().any(|(_, is_negated)| *is_negated)
}
