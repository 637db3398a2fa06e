//! What a message says to tellonce rather than about the work: answers, waivers and changes of mode.

use super::clause::Clause;
use super::context::{Context, Setting};
use super::cue::*;
use super::form::Form;
use super::remark::Remark;
use super::token::{Gap, Token};

/// The plain yes or no that the message opens with.
pub fn answer(remarks: &[Remark]) -> Option<bool> {
    let first = remarks.first()?.clauses[0];
    let is_all = |clause: &Clause, cues: Cues| clause.tokens.iter().all(|token| token.within.has(cues | FILLER));
    let mut clauses = remarks.iter().flat_map(|remark| &remark.clauses);
    match () {
        () if first.tokens.last().is_some_and(|last| last.gap == Gap::Question) => None,
        () if first.cues().has(NO) && is_all(&first, NO | OKAY) => Some(false),
        () if first.cues().has(YES) && is_all(&first, YES | OKAY | JOINER) => Some(true),
        // "Ok, now fix the tests" acknowledges; it does not agree to anything.
        () if first.cues().has(OKAY) && is_all(&first, OKAY) => {
            let second = clauses.nth(1);
            second.is_none_or(|clause| is_all(clause, YES | OKAY) || clause.form == Form::Permit).then_some(true)
        }
        () => None,
    }
}

pub fn quiet(remarks: &[Remark]) -> Option<bool> {
    let clauses = remarks.iter().flat_map(|remark| &remark.clauses).filter(|clause| clause.form != Form::Question);
    clauses.rev().map(Clause::cues).find(|cues| cues.has(QUIET | LOUD)).map(|cues| !cues.has(LOUD))
}

/// The clauses of a remark that permit something for the time being.
pub fn waivers(remark: &Remark, context: &Context) -> Vec<String> {
    let cues = remark.cues | context.inherited;
    if cues.has(LASTING | GENERAL | REPORTED) {
        return Vec::new();
    }
    let permits = |clause: &&Clause| {
        let is_one_off = if context.setting == Setting::InBrief { clause.cues() } else { cues }.has(ONE_OFF);
        let is_exception = is_one_off && (clause.form.is_command() || clause.cues().has(PERMIT));
        let is_short_form = clause.form == Form::Plain && clause.cues().has(ONE_OFF) && clause.cues().has(OKAY);
        // "Go ahead, just this once" names nothing, and leaves it to the caller to know what was refused.
        let is_bare =
            clause.cues().has(ONE_OFF) && !remark.tokens.iter().any(Token::is_topic) && !cues.has(DONT | NO | NEVER);
        is_bare
            || (clause.form == Form::Permit || is_exception || is_short_form)
                && clause.tokens.iter().any(Token::is_topic)
    };
    let text =
        |clause: &Clause| remark.text_of(clause.tokens).trim_end_matches(|c| ".,;!。，；！".contains(c)).to_owned();
    remark.clauses.iter().filter(permits).map(text).collect()
}

/// Whether the remark asks for a change to tellonce's mode or to a saved rule.
pub fn asks_to_change_rules(remark: &Remark) -> bool {
    let names_ours = remark.cues.has(OURS | RULE) || remark.tokens.iter().any(|token| is_rule_id(token.text));
    let mut clauses = remark.clauses.iter().filter(|clause| clause.form != Form::Question && !clause.form.forbids());
    is_bare_undo(remark) || clauses.any(|clause| names_ours && clause.cues().has(ADJUST | WITHDRAW))
}

pub fn is_bare_undo(remark: &Remark) -> bool {
    remark.clauses.iter().any(|clause| {
        clause.cues().has(UNDO)
            && clause.tokens.iter().all(|token| token.within.has(UNDO) || !token.is_topic())
            && clause.form != Form::Question
            && !clause.form.forbids()
    })
}

/// Stricter than [`is_rule_id`], which a branch such as `fix-bug-123` passes too.
pub fn cites_rule(token: &Token) -> bool {
    is_rule_id(token.text)
        && ["-pref-", "-pit-", "-fric-", "-usr-", "-proj-", "-ref-"].iter().any(|kind| token.text.contains(kind))
}

/// `tool-pref-001`, `team:wf-pit-012`.
pub fn is_rule_id(word: &str) -> bool {
    let parts: Vec<&str> = word.splitn(4, '-').collect();
    matches!(parts[..], [_, kind, number] if kind.len() <= 4 && kind.bytes().all(|b| b.is_ascii_lowercase())
        && number.len() >= 3 && number.bytes().all(|b| b.is_ascii_digit()))
}
