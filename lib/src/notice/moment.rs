//! Prohibitions that the words beside them tie to the moment: "don't run the tests, I'm in a hurry".
//! A high-confidence rule blocks for good, so these are held below that.

use super::clause::Clause;
use super::cue::*;
use super::form::Form;
use super::language::Language;
use super::remark::Remark;
use super::reply::Reply;
use super::signal::Confidence;
use super::token::Token;

/// What shows that a prohibition is meant to outlast whatever prompted it.
const OUTLASTS: Cues =
    Cues::union(&[LASTING, GENERAL, ALWAYS, NEVER, EMPHASIS, PLACE, EVERYWHERE, HABIT, WIDENS, REMEMBER, COMPLAINT]);

/// The most confidence that the remarks of `rule` deserve, given the remarks `beside` them.
pub fn ceiling(rule: &[Remark], beside: &[&Remark], inherited: Cues) -> Confidence {
    let cues = rule.iter().fold(inherited, |cues, remark| cues | remark.cues);
    let forbids = cues.has(CONTRAST) || rule.iter().any(|remark| remark.has_form(Form::forbids));
    if !forbids || cues.has(OUTLASTS | CUSTOM) {
        return Confidence::High;
    }
    let mut found = Cues::NONE;
    for remark in rule {
        found = remark.clauses.iter().fold(found, |found, clause| found | ties(clause, remark.sentence.language));
    }
    // The "this file" of a task next door says nothing about the rule.
    for remark in beside.iter().filter(|remark| !remark.has_form(Form::is_command)) {
        found = remark.said().fold(found, |found, clause| found | ties(clause, remark.sentence.language));
    }
    // Chinese says a plain "stop" with the word for "again".
    let is_again = |token: &Token| token.opens.has(AGAIN) && !token.within.has(QUIT);
    let says_again = rule.iter().flat_map(|remark| remark.tokens).any(is_again);
    let clauses = || rule.iter().chain(beside.iter().copied()).flat_map(|remark| &remark.clauses);
    let bans = || rule.iter().flat_map(|remark| &remark.clauses).filter(|clause| clause.form.forbids());
    // "Commit it, don't push" says how far to go with the work in hand.
    let limits_order =
        bans().next().is_some() && bans().all(|ban| ban.form == Form::Dont) && clauses().any(|it| Reply::Order.is(it));
    // A way of writing, or a habit that the user is tired of, is as unwelcome tomorrow.
    let is_habit = |ban: &Clause| {
        (ban.form == Form::Quit || ban.tokens.iter().any(Token::is_construct)) && !ban.cues().has(CIRCUMSTANCE)
    };
    match () {
        // The "again" of "don't run them again, I already did" only counts the runs.
        () if says_again && found.has(ALREADY) => Confidence::Medium,
        () if says_again => Confidence::High,
        () if found.has(MOMENT) => Confidence::Low,
        () if limits_order && bans().all(|ban| Reply::HoldBack.is(ban)) => Confidence::Low,
        () if !limits_order && bans().any(is_habit) => Confidence::High,
        () if limits_order || found.has(CIRCUMSTANCE | SITUATION | ALREADY) => Confidence::Medium,
        () => Confidence::High,
    }
}

/// The cues by which a clause speaks of the moment.
fn ties(clause: &Clause, language: &Language) -> Cues {
    let cues = clause.cues();
    // "This file is generated" and "it mangled this file" will be as true tomorrow.
    // So will "in tests it's fine".
    if cues.has(STANDING | LAYOUT | HARM | COMPLAINT) || clause.tokens[0].opens.has(INSIDE) && !cues.has(POINTER) {
        return cues.only(MOMENT);
    }
    // In "stop touching this file", the file is what the rule is about.
    if clause.form.forbids() && cues.has(THAT_FILE) && !clause.tokens.iter().any(Token::is_tool) {
        return cues.only(MOMENT);
    }
    let is_under_way = clause.tokens.windows(2).any(|pair| {
        let is_verb = language.has_ending("gerund", pair[1].text) && !pair[1].within.has(TRAIT | EVERY);
        pair[0].within.has(BUSY) && !pair[0].within.has(FILLER) && is_verb && !clause.form.forbids()
    });
    // "Don't rewrite what already works" holds its "already" in the rule itself.
    let wanted =
        if clause.form.forbids() { MOMENT | CIRCUMSTANCE } else { MOMENT | CIRCUMSTANCE | SITUATION | ALREADY };
    cues.only(wanted) | if is_under_way { CIRCUMSTANCE } else { Cues::NONE }
}
