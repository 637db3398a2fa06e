//! Asks the agent to look at a message that has a cue, and follows up an outright request that it left.

use anyhow::Result;

use crate::action::shell::tools;
use crate::base::text::{clip, one_line};
use crate::language::notice::{Cue, Message, Setting, asks_for_a_rule};
use crate::rulebook::queue;
use crate::rules::check::history::Deed;
use crate::rules::rule::Rule;
use crate::runner::Call;
use crate::store::pending::Question;
use crate::store::rule_file::MAX_DESCRIPTION;
use crate::store::trail::Mark;
use crate::verdict::proviso;

const MAX_NOTED: usize = 4000;

/// `named` are the rules whose ban the message names. Returns whether it had a cue.
pub fn on_cue(call: &mut Call, message: &Message, named: &[Rule]) -> bool {
    let turn = &call.session.this_turn;
    let block = turn.answered.last().or(turn.blocked.last());
    let setting = Setting {
        after_tool_call: turn.follows.is_some(),
        after_block: block.is_some(),
        names_a_ban: !named.is_empty(),
    };
    let reserved = named.iter().find(|rule| proviso::awaits_request(rule));
    let Some(cue) = message.cue(setting).or(reserved.map(|_| Cue::Other)) else { return false };
    let rule = reserved.or(named.first()).map(|it| &it.atomic_id).or(block.map(|it| &it.rule));
    let advice = match (&cue, rule.filter(|id| id.len() <= 24)) {
        (Cue::Remember(_), _) => "Keep this: save_rule if it is how to work, save_note if it is a fact.".to_owned(),
        (Cue::MakeChecks, _) => {
            "Read the file. Send each line a program can check to save_rule, all in `rules`.".to_owned()
        }
        (Cue::Tidy, _) => "If they mean tellonce's rules, call its show with what: review.".to_owned(),
        (_, Some(id)) => format!("If this lifts or alters {id}: waive_rule, change_rule. A new rule: save_rule."),
        (_, None) => "If this says how you should work beyond this task, call save_rule. Else ignore this.".to_owned(),
    };
    call.outcome.context.extend((!call.cx.settings.inject_disabled).then_some(advice));
    let to_note = message.to_note().map(|words| clip(&words, MAX_NOTED));
    call.update_session(|session| {
        let turn = &mut session.this_turn;
        turn.to_note = to_note.or(turn.to_note.take());
        match cue {
            Cue::Remember(words) => turn.to_remember = Some(clip(&one_line(&words), MAX_DESCRIPTION)),
            Cue::Other => turn.is_nudged = true,
            Cue::MakeChecks | Cue::Tidy => {}
        }
    });
    true
}

/// The user's outright request, if the agent has kept it neither by a tool nor from the shell.
pub fn left_request(call: &Call) -> Option<String> {
    call.session.this_turn.to_remember.clone().filter(|_| !has_run_ours(call))
}

/// The same, whole and also from within a message, unless it asks for a rule.
pub fn left_fact(call: &Call) -> Option<String> {
    call.session.this_turn.to_note.clone().filter(|_| !has_run_ours(call))
}

fn has_run_ours(call: &Call) -> bool {
    let is_ours = |mark: Mark| matches!(mark, Mark::Did(Deed::Ran(run) | Deed::Unproven(run)) if run.words.first().is_some_and(|it| tools::program(it) == "tellonce"));
    call.trail().this_turn_backwards().any(is_ours)
}

pub fn queue_left_request(call: &mut Call) -> Result<()> {
    let Some(words) = left_request(call) else { return Ok(()) };
    let id = queue::ask_later(&call.cx, Question::of_request(&call.event.session, call.session.turn), &words)?;
    // In `enforce` the agent has another chance first.
    let is_final = !call.cx.settings.mode.blocks()
        || matches!(call.event.kind, crate::hosts::EventKind::Stop { sent_back: true, .. });
    if is_final && !call.cx.settings.quiet {
        let state = if asks_for_a_rule(&words) {
            "is not saved yet. To keep it"
        } else {
            "is kept as a note. To make it a rule"
        };
        call.outcome
            .notices
            .push(format!("tellonce: \"{}\" {state}: `tellonce pending accept {id}`", clip(&words, 80)));
    }
    Ok(())
}
