//! The kinds of wording that a text has, from `data/memory/lessons.txt`.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use super::terms::TECHNOLOGIES;
use crate::base::table::Table;
use crate::language::tokens::{self, Lexicon, Token};

const LESSONS: Table = Table(include_str!("../../../data/memory/lessons.txt"));
const UNITS: [&str; 20] = [
    "ms", "s", "sec", "second", "seconds", "min", "minute", "minutes", "hours", "kb", "mb", "gb", "x", "queries",
    "segundos", "minutos", "秒", "毫", "分", "倍",
];

static CUES: LazyLock<Lexicon> = LazyLock::new(|| Lexicon::of(LESSONS.section("cues")));

#[derive(Clone, Debug, Default)]
pub struct Cues {
    keys: BTreeSet<&'static str>,
    /// Numbers with a unit of time or size.
    pub measures: usize,
}

impl Cues {
    pub fn of(text: &str) -> Self {
        let tokens = tokens::split(&outside_code(text));
        let listed = (0..tokens.len()).flat_map(|at| CUES.at_start(&tokens[at..]));
        let is_measure = |pair: &&[Token]| pair[0].text.parse::<u64>().is_ok() && UNITS.contains(&&*pair[1].text);
        let mut keys: BTreeSet<_> = listed.map(|listed| listed.key).collect();
        // "We decided" and "I tried" have the shape of a fix, and are none.
        let is_choice = keys.contains("decision") || keys.contains("trial");
        keys.extend(by_shape(text, &tokens).filter(|key| !(is_choice && *key == "fix")));
        Self { keys, measures: tokens.windows(2).filter(is_measure).count() }
    }

    /// Whether it has any of these keys of the data file, which spaces separate.
    pub fn has(&self, keys: &str) -> bool {
        keys.split(' ').any(|key| {
            debug_assert!(LESSONS.0.contains(&format!("\n{key}: ")), "{key} is no cue");
            self.keys.contains(key)
        })
    }

    pub fn add(&mut self, other: &Self) {
        self.keys.extend(&other.keys);
        self.measures += other.measures;
    }
}

/// What shows by grammar, whichever the verb.
fn by_shape(text: &str, tokens: &[Token]) -> impl Iterator<Item = &'static str> {
    let word = |at: usize| tokens.get(at).map_or("", |token| token.text.as_str());
    let is_past =
        |word: &str| (word.len() > 4 && word.ends_with("ed")) || ["set", "put", "made", "split"].contains(&word);
    let is_gerund =
        |word: &str| word.len() > 5 && word.ends_with("ing") && !word.ends_with("thing") && word != "during";
    let is_fault = |at: usize| CUES.keys(word(at)).any(|key| key == "fault");
    let shapes = [
        // "Closing it first helps", "I've capped it", "Capped it".
        (
            "fix",
            is_gerund(word(0))
                || is_past(word(0))
                || (["i", "ive", "we", "weve"].contains(&word(0)) && is_past(word(1))),
        ),
        // "The crash was a …", "Cause: …".
        ("cause", (word(0) == "the" && (1..3).any(|at| is_fault(at) && word(at + 1) == "was")) || word(0) == "cause"),
        ("fix", word(0) == "fix"),
        // "Lo he convertido".
        ("fix", (0..3).any(|at| ["he", "hemos"].contains(&word(at)) && word(at + 1).ends_with("do"))),
        // ", which doubles it", ", holding every lock".
        (
            "consequence",
            text.split(", ")
                .skip(1)
                .filter_map(|clause| clause.split(' ').next())
                .any(|it| it == "which" || (is_gerund(it) && it != "including")),
        ),
        ("contrast", text.contains(", not ")),
    ];
    shapes.into_iter().filter(|shape| shape.1).map(|shape| shape.0)
}

/// `fixTypo()` is a name, and no cue.
fn outside_code(text: &str) -> String {
    text.split('`').step_by(2).collect::<Vec<_>>().join(" code ")
}

/// A text's words, without the phrases that have any of these keys.
pub fn without(keys: &str, text: &str) -> String {
    let (tokens, mut kept, mut at) = (tokens::split(text), String::new(), 0);
    while let Some(token) = tokens.get(at) {
        let phrases = CUES.at_start(&tokens[at..]).into_iter().filter(|it| keys.split(' ').any(|key| key == it.key));
        let length = phrases.map(|it| it.tokens).max();
        kept.extend([
            if token.is_attached && token.is_ideograph() && length.is_none() { "" } else { " " },
            if length.is_none() { &token.text } else { "" },
        ]);
        at += length.unwrap_or(1);
    }
    kept
}

/// The technologies that a text names, each with whether it does so to turn it down.
pub fn technologies(text: &str) -> Vec<(String, bool)> {
    let tokens = tokens::split(text);
    let is_turned_down = |at: usize| {
        let reaches =
            |from: usize| CUES.at_start(&tokens[from..]).iter().any(|it| it.key == "against" && from + it.tokens == at);
        (at.saturating_sub(3)..at).any(reaches)
    };
    let named = |(at, token): (usize, &Token)| {
        let name = token.whole.iter().chain([&token.text]).find(|name| TECHNOLOGIES.keys(name).next().is_some())?;
        Some((name.replace("postgresql", "postgres"), is_turned_down(at)))
    };
    tokens.iter().enumerate().filter_map(named).collect()
}

/// The technology that a decision is for: the first that it names other than to turn it down.
pub fn chosen_technology(text: &str) -> Option<String> {
    technologies(text).into_iter().find(|(_, is_turned_down)| !is_turned_down).map(|(name, _)| name)
}

/// Whether a heading is, as a whole, one of a key's phrases.
pub fn is_heading(key: &str, heading: &str) -> bool {
    let tokens = tokens::split(heading);
    !tokens.is_empty() && CUES.at_start(&tokens).iter().any(|it| it.key == key && it.tokens == tokens.len())
}
