//! Finds the bans that hold for only some of a thing: "commits that are already pushed". No check can tell which.

use super::program::is_one_call;
use super::token::{Shape, has_extension};
use super::word::{Sense, Stance, Word};
use crate::language::compile::cue::Cue::*;
use crate::language::compile::cue::{POLARITIES, PREPOSITIONS, VERBS};
use crate::language::compile::vocabulary::{Kind, is_listed, names};
use crate::language::lex::fold;

/// Sets `is_restricted` on what such a ban names, and on the deeds that only describe it.
pub fn mark(words: &mut [Word]) {
    mark_described(words);
    for at in 0..words.len() {
        words[at].is_restricted |= is_inside_example(words, at) || is_only_read(words, at);
        words[at].is_restricted |= is_one_call(words, at)
            || is_talked_about(words, at)
            || is_only_the_target(words, at)
            || is_only_an_occasion(words, at);
    }
    for clause in words.chunk_by_mut(|a, b| a.clause == b.clause).filter(|clause| is_about_part_of_file(clause)) {
        clause.iter_mut().for_each(|word| word.is_restricted = true);
    }
    for sentence in words.chunk_by_mut(|a, b| a.sentence == b.sentence).filter(|sentence| is_bargain(sentence)) {
        sentence.iter_mut().for_each(|word| word.is_restricted = true);
    }
}

/// True for "never touch the dependencies in package.json".
fn is_about_part_of_file(clause: &[Word]) -> bool {
    let content: Vec<&Word> = clause.iter().filter(|word| !word.is(Article)).collect();
    content.windows(3).any(|run| {
        let is_file = run[2].means(Sense::Path) && has_extension(&run[2].text) && !run[2].text.contains('*');
        let is_whole = run[0].is_any(&VERBS) || run[0].is(Not) || is_listed("wholes", &run[0].folded());
        let is_changed = run[2].stance == Stance::Banned && matches!(run[2].verb, Some(Edit | Delete));
        is_file && is_changed && !is_whole && (run[1].is(In) || ["of", "de"].contains(&run[1].folded().as_str()))
    })
}

/// True at the flag of "never print the password, even with --verbose". It is ruled out too only if it is another way to
/// do the same, as in "never force push, not even with --force-with-lease".
fn is_only_an_occasion(words: &[Word], at: usize) -> bool {
    let word = &words[at];
    let concedes = |lead: &Word| lead.clause == word.clause && lead.is(Like) && lead.folded().contains("even");
    let is_akin = |ruled_out: &Word| {
        let is_run = is_deed(ruled_out) && (is_deed(word) || word.means(Sense::Flag));
        let is_written = |it: &Word| matches!(it.sense, Some(Sense::Code | Sense::Term(Kind::Construct)));
        is_run
            || ruled_out.sense == word.sense
            || (ruled_out.names_files() && word.names_files())
            || (is_written(ruled_out) && is_written(word))
    };
    let Some(start) = words[..at].iter().rposition(concedes) else { return false };
    !words[..start]
        .iter()
        .any(|earlier| earlier.stance == Stance::Banned && earlier.sense.is_some() && is_akin(earlier))
}

/// True at the "pip" of "stop asking me about pip".
fn is_talked_about(words: &[Word], at: usize) -> bool {
    let lead = words[..at].iter().rev().find(|lead| !lead.is(Article));
    is_deed(&words[at]) && lead.is_some_and(|lead| lead.folded() == "about")
}

/// True at the "mvn" of "quit passing that to mvn": what is ruled out is "that", whether or not it is found.
fn is_only_the_target(words: &[Word], at: usize) -> bool {
    let word = &words[at];
    let follows_pronoun = words[..at]
        .windows(3)
        .rev()
        .take_while(|run| run[0].clause == word.clause)
        .any(|run| run[0].is_any(&[Use, Write, Place]) && run[1].is(Pronoun) && run[2].is_any(&[To, In, With]));
    (word.runnable || word.names_files())
        && word.stance == Stance::Banned
        && word.preposition.is_some()
        && follows_pronoun
}

/// True at the "pathlib" of "for example your own version of pathlib", which is not itself the example.
fn is_inside_example(words: &[Word], at: usize) -> bool {
    let is_empty = |lead: &&Word| lead.is_any(&[Article, Filler]) && !lead.may_name();
    let mut leads = words[..at].iter().rev().filter(|lead| !is_empty(lead));
    let is_part = match leads.next() {
        Some(link) if link.is_any(&[And, Or]) => leads.next().is_some_and(|item| item.is_restricted),
        lead => {
            lead.is_some_and(|lead| lead.preposition == Some(Like) && (lead.is_unknown() || lead.means(Sense::Path)))
        }
    };
    words[at].preposition == Some(Like) && words[at].stance == Stance::Banned && is_part
}

/// True at the "psql" of "psql is read-only for you".
fn is_only_read(words: &[Word], at: usize) -> bool {
    words[at].runnable
        && words[at..]
            .iter()
            .take_while(|word| !word.is_break())
            .any(|word| word.is(Banned) && word.folded().contains("read"))
}

/// "No ticket, no commit" sets a condition.
fn is_bargain(sentence: &[Word]) -> bool {
    let mut clauses = sentence.chunk_by(|a, b| a.clause == b.clause);
    let (Some(lack), Some(outcome), None) = (clauses.next(), clauses.next(), clauses.next()) else { return false };
    let is_no = |clause: &[Word]| clause[0].folded() == "no";
    let has = |word: &Word, key| word.meant(Kind::Action).is_some_and(|action| action.value(key).is_some());
    let is_forbidden = |word: &Word| has(word, "forbid") || has(word, "command");
    let is_last_step = outcome.get(1).is_some_and(|word| has(word, "final") && !word.text.ends_with(['s', 'g']));
    is_no(lack) && is_no(outcome) && is_last_step && !lack.iter().any(is_forbidden)
}

fn mark_described(words: &mut [Word]) {
    for clause in words.chunk_by_mut(|a, b| a.clause == b.clause) {
        if !clause.iter().any(|word| word.stance == Stance::Banned) {
            continue;
        }
        // "Never call charge() twice."
        let is_counted = clause.iter().any(|word| word.stance == Stance::Banned && word.folded() == "twice");
        // "Stop telling me you can't use jq", and "never delete anything you can't regenerate".
        let is_denied_twice = clause
            .iter()
            .skip_while(|word| !word.is(Not))
            .skip(1)
            .any(|word| word.is(Not) && word.folded().starts_with("you can"));
        let is_stated = is_counted
            || is_denied_twice
            || (0..clause.len()).any(|at| is_state(clause, at) || opens_chinese_state(&clause[at..]));
        let relative = (1..clause.len()).find(|&at| opens_relative(clause, at));
        for at in 0..clause.len() {
            let is_narrowed = relative.is_some_and(|start| !is_point_of_relative(clause, start, at));
            clause[at].is_restricted = (is_stated || is_narrowed) && clause[at].stance != Stance::Wanted;
        }
    }
}

/// True at the "which" of "branches which are shared". After a comma or a tool's name it gives a reason.
pub fn is_restrictive_which(words: &[Word], at: usize) -> bool {
    let [.., head, word] = &words[..=at] else { return false };
    let is_literal = head.runnable || head.marked || head.shape != Shape::Plain || head.term(Kind::Construct).is_some();
    word.folded() == "which" && !is_literal && !head.is_any(&PREPOSITIONS)
}

fn is_deed(word: &Word) -> bool {
    word.means(Sense::Command) || word.means(Sense::Term(Kind::Action))
}

fn is_participle(word: &Word) -> bool {
    word.shape == Shape::Plain && !word.marked && word.text.split(' ').next().is_some_and(|verb| verb.ends_with("ed"))
}

fn opens_relative(clause: &[Word], at: usize) -> bool {
    let (head, word, rest) = (&clause[at - 1], &clause[at], &clause[at + 1..]);
    let is_ruled_out = head.stance == Stance::Banned && !head.is_any(&POLARITIES) && !head.is_any(&VERBS);
    let is_noun = head.sense.is_some() || head.is_any(&[File, Folder, Branch, CodeNoun]);
    // "Anything not in this project."
    if word.folded() == "not" {
        return is_ruled_out && rest.first().is_some_and(|next| next.is(In) && next.shape != Shape::Han);
    }
    // "Branches I created."
    if matches!(word.folded().as_str(), "i" | "ive" | "you" | "youve" | "we" | "weve") {
        let is_kind =
            head.is_any(&[File, Branch]) || matches!(head.sense, Some(Sense::Term(Kind::Action | Kind::Files)));
        let is_past = |next: &Word| {
            !next.is(Consent) && (is_participle(next) || next.is(Denial) || is_listed("past verbs", &next.text))
        };
        return is_kind && head.stance == Stance::Banned && word.frame.is_none() && rest.first().is_some_and(is_past);
    }
    // What has a name of its own needs no picking out: "main that's protected".
    let is_named = head.runnable || head.means(Sense::Branch);
    let is_head = (is_noun || is_ruled_out) && !is_named && !head.is_any(&PREPOSITIONS) && !head.is_any(&[And, Or]);
    let text = word.folded();
    // "Never force push that branch" has no second verb.
    let has_predicate = rest.iter().any(|next| next.is_any(&[Is, Denial]) || next.is_any(&VERBS) || is_deed(next));
    let is_whole_phrase =
        word.is(Existing) && text.starts_with("that ") && !text.contains("exist") && !text.ends_with("there");
    is_head && word.frame.is_none() && ((word.is(Relative) && has_predicate) || text == "thats" || is_whole_phrase)
}

/// True for the "eval" of "code that calls eval", and the "sudo" of "anything that uses sudo": they are what is banned.
fn is_point_of_relative(clause: &[Word], start: usize, at: usize) -> bool {
    let Some(lead) = clause.get(start + 1..at) else { return false };
    let word = &clause[at];
    let is_done = clause[start].is(Relative)
        && !is_participle(word)
        && !lead.iter().any(|other| other.is_any(&[Is, Have, Denial]))
        && !clause[..start].iter().any(|other| is_deed(other) || other.is_any(&[Edit, Delete]));
    !lead.iter().any(|other| other.is_any(&[Not, Banned])) && (is_done || !is_deed(word))
}

/// True at the "pushed" of "never rebase pushed commits" and "a commit you pushed", but not of "must never be pushed".
fn is_state(clause: &[Word], at: usize) -> bool {
    let (before, word) = (&clause[..at], &clause[at]);
    if word.means(Sense::Term(Kind::Action)) && holds_state(&word.text) {
        return true;
    }
    let is_verb = is_participle(word) && (is_deed(word) || word.is_any(&[Track, Existing]));
    let names_branch = clause.iter().any(|other| other.means(Sense::Branch));
    let is_listed = word.sense.is_none() && !names_branch && is_listed("states", &word.folded());
    let acts = |other: &Word| other.stance == Stance::Banned && (is_deed(other) || other.is_any(&[Edit, Delete]));
    let is_object = before.iter().any(acts) && before.last().is_some_and(|lead| !lead.is_any(&[And, Or]));
    let follows_files =
        is_deed(word) && before.last().is_some_and(|lead| lead.names_files() && lead.stance == Stance::Banned);
    let is_subject = before.iter().all(|lead| lead.is_any(&[Article, Existing]))
        && clause.get(at + 1).is_some_and(|next| next.may_name() || next.is_any(&[File, Branch]));
    (is_verb || is_listed) && word.frame.is_none() && (is_object || follows_files || is_subject)
}

/// The gap in the name of an action may have taken the state in: "delete unmerged branches".
fn holds_state(action: &str) -> bool {
    let text = fold(action);
    let mut inner = text.split(' ').skip(1).take(text.split(' ').count().saturating_sub(2));
    inner.any(|part| is_listed("states", part) || is_listed("branches", part))
        || names("states").list("chinese").any(|state| text.contains(state))
}

/// True at the start of 已经推送的 and of push 过的.
fn opens_chinese_state(words: &[Word]) -> bool {
    let first = &words[0];
    let reach = words.iter().take_while(|word| !word.is_any(&POLARITIES) && !word.is_any(&[Consent, Without, Say]));
    let text: String = reach.map(|word| word.text.as_str()).collect();
    let is_aspect = first.text.starts_with(['已', '未']) && !first.text.starts_with("已有") && !text.contains("存在");
    (is_aspect && text.contains('的')) || (is_deed(first) && text.starts_with(&format!("{}过的", first.text)))
}
