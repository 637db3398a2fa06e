//! Words whose neighbours give them another role than the grammar lists.

use super::restriction::is_restrictive_which;
use super::token::Shape;
use super::word::Word;
use crate::language::compile::cue::Cue::{self, *};
use crate::language::compile::cue::{POLARITIES, PREPOSITIONS, VERBS};
use crate::language::compile::vocabulary::{Kind, is_listed};

/// The cues that replace those of the word at `at`. The words before it have their clauses, and it would be in `clause`.
pub fn cues_in_place(words: &[Word], at: usize, clause: usize) -> Option<&'static [Cue]> {
    Some(match () {
        () if opens_motive(words, at, clause) => &[Because],
        () if denies_of_things(words, at) || denies_of_past(words, at) || is_nothing_told(words, at) => &[Denial],
        () if is_restrictive_which(words, at) => &[Relative],
        () if limits_permission(words, at) => &[Joint, Not],
        () if spares_some(words, at) => &[Except],
        () if denies_ban(words, at) => &[Denial],
        // "A comment above `i++`" prefers nothing to it.
        () if matches!(words[at].text.as_str(), "above" | "beyond" | "past")
            && words.get(at + 1).is_some_and(|next| next.shape == Shape::Code) =>
        {
            &[On]
        }
        () if repeats_no_ban(words, at) => &[Filler],
        // An app's permissions are no one's consent.
        () if words[at].text == "permissions" => &[Common],
        () if withholds_permission(words, at) => &[Banned],
        () if is_noun_of_negation(words, at, clause) || skips_by_flag(words, at) => &[Common],
        () if comes_second(words, at) => &[Before, Trailing],
        () => return None,
    })
}

/// True at the "but not" of "down is fine but not with -v", where the exception is the ban.
fn limits_permission(words: &[Word], at: usize) -> bool {
    let lead = words[..at].iter().rev().find(|word| word.shape != Shape::Pause);
    words[at].folded() == "but not" && lead.is_some_and(|word| word.is(Fine))
}

/// True at the "but" of "all aws commands are off limits but the list kind", which no verb follows.
fn spares_some(words: &[Word], at: usize) -> bool {
    let rest = || words[at + 1..].iter().take_while(|word| !word.is_break());
    let mut said = words[..at].iter().rev().take_while(|word| word.shape != Shape::Stop);
    words[at].text == "but"
        && rest().next().is_some_and(|next| next.is(Article))
        && !rest().skip(2).any(|word| word.is(Is) || word.is_any(&POLARITIES) || word.is_any(&VERBS))
        && said.any(|word| word.is_any(&[Not, Banned]))
}

/// True at the "nothing" and the "off limits" of "nothing in docs/ is off limits".
fn denies_ban(words: &[Word], at: usize) -> bool {
    let start = words[..at].iter().rposition(Word::is_break).map_or(0, |end| end + 1);
    let mut rest = words[at..].iter().take_while(|word| !word.is_break());
    let is_about_nothing = matches!(words[start].folded().as_str(), "nothing" | "none");
    is_about_nothing && (at == start || words[at].is(Banned)) && rest.any(|word| word.is(Banned) && !word.is(Edit))
}

/// True at the "is not" of "rsync is fine, rsync with --delete is not".
fn withholds_permission(words: &[Word], at: usize) -> bool {
    let mut sentence = words[..at].iter().rev().take_while(|word| word.shape != Shape::Stop);
    matches!(words[at].folded().as_str(), "is not" | "isnt" | "are not" | "arent")
        && words.get(at + 1).is_none_or(Word::is_break)
        && sentence.any(|word| word.is(Fine))
}

/// True at the "drop" of "it is an upstream drop".
fn is_noun_of_negation(words: &[Word], at: usize, clause: usize) -> bool {
    let said = || words[..at].iter().rev().take_while(|word| word.clause == clause);
    matches!(words[at].text.as_str(), "drop" | "stop" | "zero")
        && words.get(at + 1).is_none_or(Word::is_break)
        && said().take(3).any(|word| word.is(Article))
        && said().any(|word| word.is(Is))
}

/// True at the "skip" of "never skip the hook with --no-verify", which asks for nothing and rules the flag out.
fn skips_by_flag(words: &[Word], at: usize) -> bool {
    let has_means = words[at + 1..].windows(2).take(4).any(|pair| pair[0].is(With) && pair[1].shape == Shape::Flag);
    words[at].is(Forget)
        && words[at].text.starts_with("skip")
        && words[..at].last().is_some_and(|lead| lead.is(Not))
        && has_means
}

/// True at the "second" of "lint first, commit second".
fn comes_second(words: &[Word], at: usize) -> bool {
    let follows_first = words[..at].windows(2).rev().take(4).any(|pair| pair[0].is(First) && pair[1].text == ",");
    matches!(words[at].text.as_str(), "second" | "last" | "later" | "after")
        && words.get(at + 1).is_none_or(Word::is_break)
        && follows_first
}

/// True at the "don't" of "the mocks don't compile", which reports and forbids nothing.
fn denies_of_things(words: &[Word], at: usize) -> bool {
    let [.., article, subject, word] = &words[..=at] else { return false };
    let is_plural = subject.shape == Shape::Plain && subject.text.ends_with('s') && subject.may_name();
    let is_placed = words[..at - 2].last().is_some_and(|lead| lead.is_any(&PREPOSITIONS) || lead.is_any(&VERBS));
    let is_deed = words.get(at + 1).is_some_and(|next| next.term(Kind::Action).is_some());
    let ends = words.get(at + 2).is_none_or(Word::is_break);
    matches!(word.folded().as_str(), "dont" | "do not")
        && article.folded() == "the"
        && is_plural
        && !is_placed
        && is_deed
        && ends
}

/// True at a "same for" that follows anything but a ban.
fn repeats_no_ban(words: &[Word], at: usize) -> bool {
    let last_said = words[..at].iter().rfind(|word| word.is_any(&POLARITIES) && !word.is(Denial));
    words[at].is(Not)
        && words[at].folded().starts_with("same ")
        && !last_said.is_some_and(|word| word.is_any(&[Not, Banned]))
}

/// True at the "nothing" of "a green build means nothing".
fn is_nothing_told(words: &[Word], at: usize) -> bool {
    words[at].text == "nothing" && words[..at].last().is_some_and(|lead| lead.is_unknown() && lead.terms.is_empty())
}

/// True at the "never" of "you never ran the benchmark".
fn denies_of_past(words: &[Word], at: usize) -> bool {
    let has_subject = words[..at].last().is_some_and(|lead| !lead.is_break() && !lead.is_any(&[Is, Want, And]));
    let is_past = |verb: &Word| verb.is_past() && !matches!(verb.text.as_str(), "cut" | "own" | "embed");
    words[at].folded() == "never" && has_subject && words.get(at + 1).is_some_and(is_past)
}

/// True at the "to" of "never use --force to get past a conflict". Something so specific is ruled out whatever the motive.
fn opens_motive(words: &[Word], at: usize, clause: usize) -> bool {
    let is_verb = |next: &Word| {
        (next.is_any(&VERBS) && !next.text.ends_with('s') && !next.text.ends_with("ing"))
            || is_listed("motives", &next.text)
    };
    let is_specific = |word: &Word| {
        let is_call = word.runnable && (word.text.contains(' ') || word.text == "sudo");
        let is_code = matches!(word.shape, Shape::Flag | Shape::Code) || word.term(Kind::Construct).is_some();
        (is_call || (is_code && !word.is(Article))) && !is_listed("general purpose", &word.text)
    };
    let said = || words[..at].iter().rev().take_while(|word| word.clause == clause);
    let thing = said().find(|word| !word.is_any(&[Filler, CodeNoun]) || word.may_name());
    let mut rest = words[at + 1..].iter().take_while(|word| !word.is_break());
    matches!(words[at].text.as_str(), "to" | "para")
        && said().any(|word| word.is(Not))
        && thing.is_some_and(|word| is_specific(word) || (word.marked && !word.runnable && word.shape == Shape::Plain))
        && rest.next().is_some_and(|next| is_verb(next) && !is_listed("branches", &next.text))
        && !rest.any(|word| word.is_any(&[Before, Without, Except]))
}
