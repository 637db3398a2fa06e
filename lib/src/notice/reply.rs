//! Short replies that are known as whole clauses. Their wordings are data, in `replies.txt`.

use std::ops::Range;
use std::sync::LazyLock;

use super::clause::Clause;
use super::cue::*;
use super::form::Form;
use super::phrases::fold;
use super::token::{Shape, Token};

/// In tokens. A longer clause is no set reply.
const LONGEST: usize = 16;
const PADDING: Cues = Cues::union(&[FILLER, JOINER, OKAY, YES, NO, REQUEST]);

static WORDINGS: LazyLock<String> = LazyLock::new(|| plain(include_str!("../../data/notice/replies.txt")));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply {
    /// "Let it through".
    Allow,
    /// "Stop blocking pip", which may also be about the software: "stop blocking the main thread".
    Unblock,
    /// "Ignore …", which counts only before a rule's id.
    SetAside,
    /// "No more rules".
    Protest,
    /// "That's not a rule".
    Disown,
    /// "Scratch that", which may mean the agent's work as well.
    Undo,
    /// "No wait, never mind": takes back the words just before it.
    Recant,
    /// "Commit it": an order for the work in hand.
    Order,
    /// "Don't push": the step after it.
    HoldBack,
    /// "Old", "first", "all": picks among rules without naming one.
    Selector,
}

impl Reply {
    fn wordings(self) -> impl Iterator<Item = &'static str> {
        let key = match self {
            Self::Allow => "allow:",
            Self::Unblock => "unblock:",
            Self::SetAside => "setaside:",
            Self::Protest => "protest:",
            Self::Disown => "disown:",
            Self::Undo => "undo:",
            Self::Recant => "recant:",
            Self::Order => "order:",
            Self::HoldBack => "holdback:",
            Self::Selector => "selector:",
        };
        WORDINGS.lines().filter_map(move |line| line.strip_prefix(key))
    }

    pub fn is(self, clause: &Clause) -> bool {
        self.object(clause).is_some()
    }

    /// The words that a closing `*` stands for, if the clause is this reply.
    pub fn object<'a>(self, clause: &Clause<'a>) -> Option<&'a [Token<'a>]> {
        let tokens = clause.tokens;
        if tokens.len() > LONGEST || clause.form == Form::Question {
            return None;
        }
        let words = words(tokens);
        let first = tokens.iter().take_while(|token| token.within.has(PADDING)).count();
        let last = tokens.len() - tokens.iter().rev().take_while(|token| token.within.has(FILLER)).count();
        // A "no" is padding in "no that is not a rule", but not in "no more" or 不允许.
        let mut starts =
            (0..=first).take_while(|&at| at == 0 || !tokens[at - 1].within.has(NO) || is_interjection(tokens, at));
        starts.find_map(|start| {
            let end = |end| self.wordings().find_map(|wording| fit(wording, "", words.get(start..end)?));
            (last..=tokens.len()).find_map(|at| end(at).filter(|_| at > start).map(|taken| &tokens[at - taken..at]))
        })
    }

    /// Where in `tokens` its wordings stand.
    pub fn places(self, tokens: &[Token]) -> Vec<Range<usize>> {
        let words = words(tokens);
        let spans = (0..words.len()).flat_map(|at| (at + 1..=words.len().min(at + 3)).map(move |end| at..end));
        spans.filter(|span| self.wordings().any(|wording| fit(wording, "", &words[span.clone()]).is_some())).collect()
    }
}

fn is_interjection(tokens: &[Token], next: usize) -> bool {
    tokens[next - 1].shape == Shape::Word
        && tokens.get(next).is_some_and(|token| token.opens.has(DONT | ANAPHOR | STOP))
}

fn plain(text: &str) -> String {
    text.chars().filter(|letter| !"'’-".contains(*letter)).map(fold).collect()
}

/// A quotation is someone else's words, and fits only a `*`.
fn words(tokens: &[Token]) -> Vec<String> {
    tokens.iter().map(|token| if token.shape == Shape::Quoted { "\"".to_owned() } else { plain(token.text) }).collect()
}

/// If `words` are `wording` and then `after`, how many of them a closing `*` took. Choices do not nest.
fn fit(wording: &str, after: &str, words: &[String]) -> Option<usize> {
    let wording = wording.trim_start();
    if wording.is_empty() {
        return if after.is_empty() { words.is_empty().then_some(0) } else { fit(after, "", words) };
    }
    if let Some((choices, rest)) = wording.strip_prefix('{').and_then(|wording| wording.split_once('}')) {
        return choices.split(',').find_map(|choice| fit(choice, rest, words));
    }
    let (mut word, rest) = wording.split_once(' ').unwrap_or((wording, ""));
    if word == "*" {
        let closes = rest.is_empty() && after.is_empty();
        return if closes {
            Some(words.len())
        } else {
            (0..=words.len()).find_map(|at| fit(rest, after, &words[at..]))
        };
    }
    // Chinese comes a character at a time.
    let mut words = words;
    while !word.is_empty() {
        let (first, others) = words.split_first()?;
        (word, words) = (word.strip_prefix(first.as_str())?, others);
    }
    fit(rest, after, words)
}
