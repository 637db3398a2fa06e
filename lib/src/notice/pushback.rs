//! What a user says back to tellonce, after it has blocked a step or saved a rule. None of it is a rule.

use super::clause::Clause;
use super::context::Context;
use super::control::cites_rule;
use super::cue::*;
use super::form::Form;
use super::permission::makes_exception;
use super::remark::Remark;
use super::reply::Reply;
use super::signal::{LastAction, Pushback, Referent, Relenting};
use super::token::{Token, cues_of};

/// In clauses. A longer message is about the work.
const LONGEST_MESSAGE: usize = 12;

/// The pushback in a message, and for each remark whether it says nothing else.
pub fn read(remarks: &[Remark], contexts: &[Context], last: Option<&LastAction>) -> (Pushback, Vec<bool>) {
    let (mut found, mut is_to_us) = (Pushback::default(), vec![false; remarks.len()]);
    if remarks.iter().map(|remark| remark.clauses.len()).sum::<usize>() > LONGEST_MESSAGE {
        return (found, is_to_us);
    }
    // Once the message has named something, its "that" is no longer the last save.
    let mut has_antecedent = false;
    for (at, (remark, context)) in remarks.iter().zip(contexts).enumerate() {
        // "If the token is valid, let it through" is about the software.
        if (remark.cues | context.inherited).has(REPORTED) || remark.opens_with(WHEN | OCCASION | TRIGGER) {
            continue;
        }
        let (mut others, mut protests) = (Vec::new(), false);
        for clause in &remark.clauses {
            found.allows |= Reply::Allow.is(clause);
            if let Some(object) = unblocked(clause, last) {
                protests = true;
                found.allows |= object.is_empty();
                found.unblocked.extend((!object.is_empty()).then(|| remark.text_of(object).to_owned()));
            } else if Reply::Protest.is(clause) {
                protests = true;
            } else if !has_antecedent && Reply::Disown.is(clause) {
                found.disowns = true;
            } else if !has_antecedent && Reply::Undo.is(clause) {
                found.takes_back = true;
            } else {
                has_antecedent |= clause.tokens.iter().any(Token::is_topic);
                others.push(clause);
            }
        }
        found.protests |= protests;
        // What follows a protest is its reason, and what follows "scratch that" is the rule that was meant.
        let says_more = |clause: &&Clause| {
            let states = clause.form.directs() || clause.tokens.iter().any(Token::is_craft);
            clause.form.is_normative() || clause.cues().has(LASTING) || states && !protests
        };
        is_to_us[at] = others.len() < remark.clauses.len() && !others.iter().any(says_more);
    }
    recanted(remarks).for_each(|at| is_to_us[at] = true);
    let stands_firm = |remark: &Remark| {
        remark.cues.has(LASTING | GENERAL | ALWAYS | PLACE | EVERYWHERE | HABIT | COMPLAINT | REPROACH | REPORTED)
            || remark.cues.has(CONTRAST)
            || remark.has_form(Form::is_normative)
    };
    if !remarks.iter().any(stands_firm) {
        let passing = remarks.iter().zip(contexts).filter(|(remark, context)| !makes_exception(remark, context));
        found.relentings =
            passing.flat_map(|(remark, _)| remark.said().filter_map(|it| relenting(remark, it))).collect();
    }
    (found, is_to_us)
}

/// The remarks that the user takes back at once: "Never use pip. Actually, scratch that."
fn recanted(remarks: &[Remark]) -> impl Iterator<Item = usize> {
    let recants = |clause: &Clause| Reply::Recant.is(clause) || Reply::Disown.is(clause);
    let is_first = move |remark: &&Remark| {
        remark.clauses.iter().find(|clause| recants(clause) || !clause.is_only(FILLER | NO)).is_some_and(recants)
    };
    (0..remarks.len()).filter(move |&at| {
        let remark = &remarks[at];
        let is_taken_back =
            remark.clauses[1..].last().is_some_and(recants) || remarks.get(at + 1).filter(is_first).is_some();
        is_taken_back && remark.has_form(Form::directs) && !remark.cues.has(RULE)
    })
}

/// What "stop blocking …" is about, if that is a command or a rule and no part of the software. Empty for "it".
fn unblocked<'a>(clause: &Clause<'a>, last: Option<&LastAction>) -> Option<&'a [Token<'a>]> {
    let object = Reply::Unblock.object(clause);
    let cited = object.or_else(|| Reply::SetAside.object(clause)).filter(|object| object.iter().any(cites_rule));
    if cited.is_some() {
        return cited;
    }
    let object = object.filter(|_| !Reply::Allow.is(clause))?;
    let Some(first) = object.iter().find(|token| token.is_topic()) else {
        return (!cues_of(object).has(SETTING)).then_some(&[]);
    };
    let was_tried = matches!(last, Some(LastAction::Ran(line)) if line.split(' ').any(|word| word == first.text));
    let is_git = object.iter().filter(|token| token.is_topic()).all(|token| token.subject == Some("workflow/git"));
    let is_command = first.is_tool() || is_git || was_tried && !cues_of(object).has(ARTICLE);
    (is_command && !object[0].opens.has(SETTING)).then_some(object)
}

fn relenting(remark: &Remark, clause: &Clause) -> Option<Relenting> {
    let cues = clause.cues();
    // "Use pip in legacy/" is an exception, and lasts.
    if cues.has(INSIDE) || !clause.tokens.iter().any(Token::is_craft) {
        return None;
    }
    let text = remark.text_of(clause.tokens).trim_end_matches(|c| ".,;!。，；！".contains(c)).to_owned();
    match () {
        () if clause.opening().has(OMIT) => Some(Relenting::Skip(text)),
        () if cues.has(PERMIT) || clause.form == Form::Manner => Some(Relenting::Use(text)),
        () => None,
    }
}

/// Which rule a retraction is about.
pub fn referent(tokens: &[Token]) -> Referent {
    let tokens = &tokens[..tokens.len().min(60)];
    let selectors = Reply::Selector.places(tokens);
    let names = |(at, token): (usize, &Token)| {
        let is_selector = selectors.iter().any(|place| place.contains(&at));
        token.is_topic() && !is_selector && (token.is_craft() || !token.within.has(WITHDRAW | POINTER))
    };
    match () {
        () if tokens.iter().enumerate().any(names) => Referent::Named,
        () if selectors.is_empty() => Referent::Latest,
        () => Referent::Unclear,
    }
}
