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
        let mut found = beyond_this_task(rest)
            | wish_for_the_product(rest)
            | whatever_you_make(rest, language)
            | when_a_kind_changes(rest);
        let is_counted = rest[0].opens.has(RECURS)
            && sentence.has(YOU | OUTPUT | TALK)
            && !tokens[0].opens.has(VERB)
            && !sentence.has(MUST | PERMIT | REQUEST);
        if (is_counted || starts_clause && you_still_do(rest, language)) && !sentence.has(PRAISE) {
            found |= COMPLAINT;
        }
        if rest[0].opens.has(NUMBERED) && rest.get(1).is_some_and(|next| is_reference(next.text)) {
            found |= POINTER;
        }
        let is_next_step = at == 0 && leads_up_to_it(rest);
        if is_work_in_hand(&tokens[..at], rest) {
            tokens[at].opens = tokens[at].opens.without(OUTPUT);
        } else if is_next_step {
            tokens[at].opens = tokens[at].opens.without(HABIT | OCCASION);
        }
        tokens[at].opens |= found;
    }
}

/// The "42" or "#42" of an issue.
fn is_reference(word: &str) -> bool {
    word.trim_start_matches('#').parse::<u32>().is_ok()
}

/// "Before deleting it, ..." names one step, not a habit.
fn leads_up_to_it(clause: &[Token]) -> bool {
    clause[0].opens.has(SEQUENCE) && clause.last().is_some_and(|last| last.opens.has(ANAPHOR))
}

/// Whether a name for the agent's output is only the object of a chore: "push your commits", "check the commit
/// messages". "Write the commit messages in English" says how they should be.
fn is_work_in_hand(before: &[Token], phrase: &[Token]) -> bool {
    if !phrase[0].opens.has(OUTPUT) || phrase[0].opens.has(EVERY) || phrase.iter().any(Token::is_style) {
        return false;
    }
    let is_determiner = |token: &&Token| token.opens.has(DEFINITE | EVERY) || token.within.has(PARTICLE);
    let verb = before.iter().rev().take(3).find(|token| !is_determiner(token));
    let is_definite = before.last().is_some_and(|token| token.opens.has(DEFINITE));
    let mut rest = phrase.iter().take_while(|token| !token.opens.has(JOINER));
    let says_no_more = rest.all(|token| token.within.has(OUTPUT) || !token.is_topic() && !token.opens.has(HABIT));
    let is_chore = |verb: &Token| verb.opens.has(ACT | TASK) && !verb.opens.has(MANNER | PUT);
    verb.is_some_and(is_chore) && (is_definite || phrase[0].opens.has(YOU) && says_no_more)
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

/// "I want the editor to ask first" is about the software, unlike "I want the tests run first".
fn wish_for_the_product(tokens: &[Token]) -> Cues {
    let mut object = tokens.iter().skip_while(|token| token.within.has(WISH));
    let is_one_thing = tokens[0].opens.has(WISH) && object.next().is_some_and(|word| word.opens.has(DEFINITE));
    if is_one_thing && !object.take(2).any(Token::is_craft) { PRODUCT } else { Cues::NONE }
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
