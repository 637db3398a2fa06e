//! Demands on the very words of a message: a phrase that it must or must not have.

use super::is_understood;
use crate::base::text::is_han;
use crate::language::compile::cue::Cue::*;
use crate::language::compile::lower::set;
use crate::language::compile::lower::text::{self, Demand, phrase, regex};
use crate::language::compile::read::{Passage, Sense, Stance, Word};
use crate::language::compile::vocabulary::{self, Kind};
use crate::rules::check::{Position, TextTest};

pub(super) fn phrase_demand(passage: &Passage, word: &Word) -> Option<Demand> {
    let text = word.text.trim_end_matches(['.', '!', '…', ',', '！', '。']).trim();
    // "Open a reply with" is split by its object.
    let opens = word.verb == Some(Read) && word.preposition == Some(With);
    let has = |cue| passage.clause_has(word, cue) || word.verb == Some(cue) || (cue == Start && opens);
    let is_label = text.ends_with(':');
    if text.is_empty() || text.contains(['<', '{']) || !is_understood(passage, word) {
        return None;
    }
    let names_line = passage.clause(word).any(|other| other.term(Kind::Feature).is_some_and(|own| own.name == "lines"));
    let at = match () {
        _ if has(Start) && (has(End) || names_line) => Some(Position::LineStart),
        _ if has(Start) => Some(Position::Start),
        _ if is_label => Some(Position::LineStart),
        _ if has(End) && word.marked => Some(Position::LastLine),
        _ => None,
    };
    let test = TextTest { at, ..phrase(text) };
    let is_standing = passage.is_standing(word) || has(Start) || has(End);
    let is_placed = !text::places(passage, word).is_empty();
    let is_contrasted = passage.with_stance(Stance::Banned).any(|other| other.means(Sense::Phrase));
    match (word.stance, word.frame) {
        (Stance::Banned, None) if is_whole_message(passage, word) => {
            let test = regex(format!(r"(?i)\A\s*{}[.!]?\s*\z", regex::escape(text)));
            Some(Demand::forbid(test, text))
        }
        (Stance::Banned, None) => Some(Demand::forbid(widened(text).unwrap_or(test), text)),
        (Stance::Banned, Some(Without)) => Some(Demand::require(test, text)),
        // A sample shows a form, and its own words are not asked for.
        (Stance::Wanted, None) if word.preposition == Some(Like) => {
            let is_tag = text.starts_with('[') && text.ends_with(']') && at == Some(Position::Start) && is_placed;
            is_tag.then(|| Demand::require(regex(r"\A\s*\[[^\]\n]+\]"), text))
        }
        (Stance::Wanted, None) if is_standing && is_placed && !is_contrasted => {
            let choices = passage.clause(word).filter(|other| other.means(Sense::Phrase) && has(Or));
            let texts = set(choices.map(|other| other.text.as_str()).chain([text]));
            Some(Demand::require(TextTest { text: texts, ..test }, text))
        }
        _ => None,
    }
}

/// In "no commit messages like 'fix' or 'update'" each example is all of a message.
fn is_whole_message(passage: &Passage, word: &Word) -> bool {
    let is_example =
        |other: &&Word| other.means(Sense::Phrase) || other.is_any(&[And, Or, Filler]) || other.text == ",";
    let mut leads = passage.words[..word.index].iter().rev().skip_while(is_example);
    let is_introduced = leads.next().is_some_and(|lead| lead.is(Like) || lead.text == "(");
    let names_commit = |head: &Word| {
        head.meant(Kind::Venue).is_some_and(|venue| venue.has("message", "commit")) && head.preposition.is_none()
    };
    is_introduced && leads.take_while(|lead| lead.sentence == word.sentence).any(names_commit)
}

/// A better test for the phrases that whole words do not suit.
fn widened(text: &str) -> Option<TextTest> {
    if let Some(kind) = text.strip_suffix(':').filter(|kind| vocabulary::is_listed("commit types", kind)) {
        return Some(regex(format!(r"\A{kind}(?:\([^)]*\))?!?:")));
    }
    // One Chinese character is part of many words.
    let is_one_character = text.chars().count() == 1 && text.starts_with(is_han);
    is_one_character.then(|| regex(format!("(?:^|[^一-龥]|好的){text}(?:[^一-龥]|$)")))
}
