//! The terms that a text is indexed under and searched by.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use crate::base::table::Table;
use crate::base::text;
use crate::language::lex;
use crate::language::tokens::{self, Lexicon, Token};

const WORDS: Table = Table(include_str!("../../../data/memory/words.txt"));
const THESAURUS: Table = Table(include_str!("../../../data/memory/thesaurus.txt"));
/// Raised whenever the code here, in `tokens` or in `lex` gives a text other terms.
const REVISION: u64 = 2;

static CLASSES: LazyLock<Lexicon> = LazyLock::new(|| Lexicon::of(WORDS.section("words")));
static KIN: LazyLock<Lexicon> = LazyLock::new(|| Lexicon::of(THESAURUS.section("kin")));
pub static TECHNOLOGIES: LazyLock<Lexicon> = LazyLock::new(|| Lexicon::of(WORDS.section("technologies")));

/// Differs between releases that would index a note differently.
pub fn version() -> i64 {
    (text::stable_hash(WORDS.0.as_bytes()) ^ text::stable_hash(THESAURUS.0.as_bytes()) ^ REVISION) as i64
}

/// How much a word says about what a text is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Telling,
    /// One of the overlapping pairs that Chinese is cut into, which is a word only half of the time.
    Pair,
    Everyday,
    Stop,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Word {
    pub stem: String,
    pub class: Class,
    /// Terms that it shares with related words: its lines in the thesaurus, and its first letters.
    pub kin: Vec<String>,
}

pub fn words(text: &str) -> Vec<Word> {
    let tokens = tokens::split(text);
    let mut words = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let rest = &tokens[at..];
        let listed = KIN.at_start(rest);
        let mut kin: Vec<String> = listed.iter().map(|listed| format!("k_{}", listed.key)).collect();
        kin.dedup();
        let (stem, mut class) =
            if token.is_ideograph() { ideographs(rest) } else { (lex::stem(&token.text), class_of(token)) };
        // In "time out" or "log in", the phrase tells what its first word does not.
        if let Some(phrase) = listed.iter().find(|it| it.tokens > 1 && class > Class::Pair && !token.is_ideograph()) {
            let stem = format!("k_{}", phrase.key);
            kin.retain(|term| *term != stem);
            words.push(Word { stem, class: Class::Telling, kin: Vec::new() });
        }
        if token.is_ideograph() && !listed.is_empty() && class != Class::Everyday {
            class = Class::Telling;
        }
        kin.extend(first_letters(&token.text).filter(|_| class == Class::Telling));
        words.push(Word { stem, class, kin });
        let whole = token.whole.as_ref().map(|whole| lex::stem(whole));
        words.extend(whole.map(|stem| Word { stem, class: Class::Pair, kin: Vec::new() }));
    }
    words
}

fn class_of(token: &Token) -> Class {
    let listed = CLASSES.at_start(std::slice::from_ref(token));
    let is = |key: &str| listed.iter().any(|listed| listed.key == key);
    // Only as written: "thing" is no form of "the", nor "notes" of "not".
    if CLASSES.keys(&token.text).any(|key| key == "stop") {
        Class::Stop
    } else if is("everyday") || (token.text.len() < 3 && token.text.bytes().all(|byte| byte.is_ascii_digit())) {
        Class::Everyday
    } else {
        Class::Telling
    }
}

/// The pair that starts here. The last character of a run stands alone.
fn ideographs(rest: &[Token]) -> (String, Class) {
    let is_stop = |token: &Token| CLASSES.keys(&token.text).any(|key| key == "stop");
    let Some(next) = rest.get(1).filter(|next| next.is_ideograph() && next.is_attached) else {
        let is_alone = !rest[0].is_attached && !is_stop(&rest[0]);
        return (rest[0].text.clone(), if is_alone { Class::Everyday } else { Class::Stop });
    };
    let pair = format!("{}{}", rest[0].text, next.text);
    let class = match CLASSES.keys(&pair).any(|key| key == "everyday") {
        true => Class::Everyday,
        false if is_stop(&rest[0]) || is_stop(next) => Class::Stop,
        false => Class::Pair,
    };
    (pair, class)
}

/// Joins what the English stemmer does not: Spanish inflections, words that two languages share, and abbreviations.
fn first_letters(word: &str) -> Option<String> {
    const PREFIXES: [&str; 12] =
        ["inter", "trans", "contr", "const", "comp", "under", "multi", "conve", "conte", "conse", "over", "auto"];
    let length = if PREFIXES.iter().any(|prefix| word.starts_with(prefix)) { 7 } else { 5 };
    word.get(..length).filter(|start| start.bytes().all(|byte| byte.is_ascii_alphabetic())).map(|it| format!("b_{it}"))
}

/// Everything that a text can be found by.
pub fn of(text: &str) -> BTreeSet<String> {
    let characters = text.chars().filter(|letter| text::is_ideograph(*letter)).map(String::from);
    words(text).into_iter().flat_map(|word| word.kin.into_iter().chain([word.stem])).chain(characters).collect()
}

/// The stems that say what a text is about.
pub fn subject(text: &str) -> BTreeSet<String> {
    words(text).into_iter().filter(|word| word.class <= Class::Pair).map(|word| word.stem).collect()
}

/// The share of `part` that is also in `whole`.
pub fn share(part: &BTreeSet<String>, whole: &BTreeSet<String>) -> f64 {
    part.intersection(whole).count() as f64 / part.len().max(1) as f64
}

pub fn is_chore(text: &str) -> bool {
    let tokens = tokens::split(text);
    (0..tokens.len()).any(|at| CLASSES.at_start(&tokens[at..]).iter().any(|listed| listed.key == "chore"))
}
