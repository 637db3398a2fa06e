//! Does what a whole message asks of tellonce, where there is no doubt what that is.

use std::path::PathBuf;

use anyhow::Result;

use crate::base::text::count;
use crate::hosts::transcript;
use crate::language::notice::{self, Request};
use crate::rulebook::{accept, confirmation, learning, naming, undo};
use crate::rules::check::Kind;
use crate::rules::check::history::Deed;
use crate::rules::relation;
use crate::runner::Call;
use crate::store::session::{Turn, Waiver};
use crate::store::settings;

/// `ended` is the turn before the message. Returns whether the agent has nothing left to judge.
pub fn answer(call: &mut Call, request: &Request, ended: &Turn) -> Result<bool> {
    match request {
        // It has been through the backlog, with the orders.
        Request::Forget(_) => Ok(false),
        Request::Waive(named) => waive_named(call, named),
        Request::EndWaivers => {
            call.update_session(|session| session.waivers.clear());
            call.outcome.notices.push("tellonce: no rule is waived any more.".to_owned());
            Ok(true)
        }
        Request::WrongBlock => dispute(call, ended),
        Request::Undo => take_back(call, ended, false),
        Request::Disown => take_back(call, ended, true),
        Request::AcceptChecks if ended.offers_checks => accept_checks(call),
        Request::AcceptChecks => Ok(false),
        Request::Quiet(quiet) => switch_confirmations(call, *quiet),
        Request::Yes => approve(call, ended),
    }
}

/// Where no dialog put a question to the user, their yes lets that very step through.
fn approve(call: &mut Call, ended: &Turn) -> Result<bool> {
    let has_refused = |path: PathBuf| transcript::has_refusal(&path, ended.asked_at);
    if (ended.asked_to_waive.is_empty() && ended.asked.is_empty()) || call.transcript().is_some_and(has_refused) {
        return Ok(false);
    }
    for block in ended.blocked.iter().filter(|block| ended.asked_to_waive.contains(&block.rule)) {
        waive(call, block.waiver())?;
    }
    call.update_session(|session| session.this_turn.approved = ended.asked.clone());
    Ok(true)
}

fn waive(call: &mut Call, waiver: Waiver) -> Result<()> {
    let Ok(rule) = call.cx.rules.active_by_id(&waiver.rule) else { return Ok(()) };
    let mut line = confirmation::waiver_line(&rule, &waiver);
    call.update_session(|session| session.waivers.push(waiver));
    if call.is_session_stuck {
        line =
            format!("tellonce: no waiver can be kept, so you will be asked in place of a block by {}.", rule.atomic_id);
    }
    call.outcome.notices.extend(call.cx.settings.mode.blocks().then_some(line));
    learning::note_waiver(&call.cx, &call.event.session, &rule.atomic_id)
}

fn waive_named(call: &mut Call, named: &str) -> Result<bool> {
    let Some((rule, ban)) = naming::banning(&call.cx, named)?.filter(|_| !notice::negates(named)) else {
        return Ok(false);
    };
    let only = match &ban.checks[..] {
        _ if relation::bans_all_of(&ban, &rule.fingerprint) => Vec::new(),
        [check] if let Kind::Command(command) = &check.kind => command.forbid.to_vec(),
        [check] if let Kind::Path(path) = &check.kind => path.forbid.to_vec(),
        _ => return Ok(false),
    };
    waive(call, Waiver { rule: rule.atomic_id, only, ..Waiver::default() }).map(|()| true)
}

/// With several rules behind the turn's blocks, "that" may mean any of them.
fn dispute(call: &mut Call, ended: &Turn) -> Result<bool> {
    let [block] = &ended.blocked[..] else { return Ok(false) };
    let Ok(rule) = call.cx.rules.active_by_id(&block.rule) else { return Ok(false) };
    let fingerprint =
        crate::base::yaml::write(&call.cx.rules.shelf(rule.shelf).load(&rule)?.rule.fingerprint.redacted());
    call.update_session(|session| session.this_turn.disputes_block = true);
    call.outcome.context.push(format!(
        "{} wrongly stopped a step, as {}. That step may now go through. First mend the check with `change_rule`, \
        so that it allows such steps and still blocks what the rule is about. It is now:\n{}",
        block.rule,
        block.violation,
        crate::base::text::clip(&fingerprint, 3000)
    ));
    waive(call, block.waiver()).map(|()| true)
}

/// Takes back what the turn before did to the rules.
fn take_back(call: &mut Call, ended: &Turn, means_a_rule: bool) -> Result<bool> {
    let Some(since) = ended.changed_at else { return Ok(false) };
    if !means_a_rule && agent_has_worked(call) {
        call.outcome.context.push(format!(
            "If the user means what was just recorded ({}) and not your work, use `manage_rules` with `undo`.",
            ended.changed.join(", ")
        ));
        return Ok(true);
    }
    // What another session has changed is not this user's "that".
    let is_ours = |summary: &str, time| time >= since && ended.changed.iter().any(|id| summary.contains(id.as_str()));
    let mut undone = None;
    while let Some(summary) = undo::undo_if(&call.cx, is_ours)? {
        undone = Some(summary);
    }
    let Some(summary) = undone else { return Ok(false) };
    call.outcome.notices.push(format!("tellonce: undid {summary}."));
    call.outcome.context.push(format!("At the user's word, tellonce undid {summary}. Nothing is left to undo there."));
    Ok(true)
}

/// Whether the agent ran or edited anything in the turn that has ended, which "that" could stand for.
fn agent_has_worked(call: &Call) -> bool {
    call.trail().past().deeds.rsplit(|deed| *deed == Deed::Turn).nth(1).is_none_or(|deeds| !deeds.is_empty())
}

fn accept_checks(call: &mut Call) -> Result<bool> {
    let done = accept::accept(&call.cx, &[], false)?;
    let line = format!("tellonce: accepted {}. Undo: `tellonce undo`", count(done.accepted.len(), "check"));
    call.outcome.context.push(line.clone());
    call.outcome.notices.push(line);
    call.outcome.notices.extend(done.held.iter().map(|rule| format!("tellonce: {}", accept::why_held(rule))));
    Ok(true)
}

fn switch_confirmations(call: &mut Call, quiet: bool) -> Result<bool> {
    call.cx.settings.quiet = quiet;
    if settings::set_quiet(&call.cx.env, quiet)? {
        let notice = if quiet {
            "recording without confirmations; say \"resume confirmation\" to get them back"
        } else {
            "confirmations are back on"
        };
        call.outcome.notices.push(format!("tellonce: {notice}."));
    }
    Ok(true)
}
