//! Cues made of several words with a gap between them, which no list of phrases could hold.

use super::cue::*;
use super::language::Language;
use super::token::{Gap, Token, cues_of};

/// In tokens: the longest noun phrase that a gap may hold.
const LONGEST_GAP: usize = 5;

/// Adds these cues to a sentence whose phrases are marked.
pub fn mark(tokens: &mut [Token], language: &Language) {
    let sentence = cues_of(tokens);
    for at in 0..tokens.len() {
        let rest = &tokens[at..tokens.len().min(at + LONGEST_GAP + 4)];
        let rest = rest.split_inclusive(|token| token.gap != Gap::None).next().unwrap_or(rest);
        let starts_clause = at == 0 || tokens[at - 1].gap != Gap::None || tokens[at - 1].within.has(JOINER | NO);
        let mut found = beyond_this_task(rest) | whatever_you_make(rest, language) | when_a_kind_changes(rest);
        let is_counted = rest[0].opens.has(RECURS) && sentence.has(YOU | OUTPUT | TALK) && !tokens[0].opens.has(VERB);
        if (is_counted || starts_clause && you_still_do(rest, language)) && !sentence.has(PRAISE) {
            found |= COMPLAINT;
        }
        tokens[at].opens |= found;
    }
}

/// "Any view you write", "all the Swift you ever write".
fn whatever_you_make(tokens: &[Token], language: &Language) -> Cues {
    let you = tokens.iter().take(LONGEST_GAP + 1).position(|token| token.opens.has(YOU));
    let Some(you) = you.filter(|you| *you > 0 && tokens[0].opens.has(EVERY | WHENEVER)) else { return Cues::NONE };
    let names_kind =
        (you == 1 || tokens[you - 1].is_topic()) && !cues_of(&tokens[1..you]).has(SETTING | SEQUENCE | HABIT);
    match &tokens[you + 1..] {
        [verb, after @ ..] if !language.is_past(verb) && !verb.opens.has(STATIVE) && cues_of(after).has(FOR_ME) => {
            OUTPUT | LASTING
        }
        [ever, verb, ..] if ever.opens.has(EMPHASIS) && verb.opens.has(VERB) => OUTPUT | LASTING,
        [verb, ..] if names_kind && verb.opens.has(MAKE) => OUTPUT | OCCASION,
        _ => Cues::NONE,
    }
}

/// "Not limited to this ticket", "nothing to do with today's job".
fn beyond_this_task(tokens: &[Token]) -> Cues {
    let after = tokens.iter().skip_while(|token| token.within.has(BEYOND)).take(3);
    let is_beyond = tokens[0].opens.has(BEYOND) && after.into_iter().any(|token| token.opens.has(THIS_TASK));
    if is_beyond { LASTING } else { Cues::NONE }
}

/// "When a migration changes", "if package.json is modified".
fn when_a_kind_changes(tokens: &[Token]) -> Cues {
    let change = tokens.iter().skip(2).position(|token| token.opens.has(CHANGES));
    let subject = change.filter(|_| tokens[0].opens.has(WHEN)).map_or(&[][..], |at| &tokens[1..at + 2]);
    let about = cues_of(subject);
    let is_kind = (subject.iter().any(Token::is_craft) || about.has(ARTICLE | EVERY) && !about.has(DEFINITE))
        && !about.has(POINTER | PRODUCT | YOU);
    if is_kind { HABIT } else { Cues::NONE }
}

/// "You still wrap everything", "you always reformat".
fn you_still_do(tokens: &[Token], language: &Language) -> bool {
    let [you, adverb, verb, _, ..] = tokens else { return false };
    let is_action = !verb.within.has(COMMON | STATIVE | MUST) || verb.opens.has(VERB);
    you.opens.has(YOU) && adverb.opens.has(PERSISTS) && is_action && !language.is_past(verb)
}
