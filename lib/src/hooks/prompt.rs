//! `observe-prompt`: begins a turn, records what the user said, and recalls what it is about.

use std::path::PathBuf;

use anyhow::Result;

use super::catch_up::Said;
use super::runner::Reprieve;
use super::{Call, notes, remind};
use crate::check::history::Deed;
use crate::enforce::request;
use crate::host::EventKind;
use crate::notice::{self, Reading};
use crate::redact::redact;
use crate::rulebook::Answer;
use crate::store::records::Observation;
use crate::store::session::Turn;
use crate::store::trail::Mark;
use crate::{settings, text};

/// What a prompt is about shows in its opening, and a paste may be very long.
const RECALLED_CHARACTERS: usize = 4000;

pub fn handle(call: &mut Call) -> Result<()> {
    let EventKind::Prompt(prompt) = &call.event.kind else { return Ok(()) };
    let reprieve = Reprieve::until_dropped();
    let is_our_own = call.session.sent_back_with == Some(text::hash(&prompt.trim()));
    if call.event.subagent.is_some() || is_our_own || !call.is_first_delivery() {
        return Ok(());
    }
    let prompt = redact(request::without_skill_name(prompt));
    let last_action = call.trail().last_action();
    let mut reading = notice::read(&prompt, last_action.as_ref());
    let is_from_another_hook = |transcript: &PathBuf| call.event.host.adapter().is_stop_reason(&prompt, transcript);
    if !reading.from_user
        || (!reading.signals.is_empty() && call.session.transcript.as_ref().is_some_and(is_from_another_hook))
    {
        return Ok(());
    }
    let written_down = Said::of(call, &reading, last_action.as_ref()).write_down(call);
    drop(reprieve);
    let cwd = call.cwd.clone();
    let ended = call.update_session(|session| {
        session.start.get_or_insert(cwd);
        session.turn += 1;
        std::mem::take(&mut session.this_turn)
    });
    call.tolerate(call.trail().add(&[Mark::Did(Deed::Turn)]));
    call.refresh();
    super::judge::begin_turn(call, &prompt);

    switch_confirmations(call, &reading);
    let opening = text::clip(&prompt, RECALLED_CHARACTERS);
    let let_through = super::waivers::after_block(call, &mut reading, &ended);
    let let_through = call.tolerate(let_through).unwrap_or_default();
    let undone = super::undo::take_back(call, &mut reading, &ended);
    call.tolerate(undone);
    answer_question(call, &reading, &ended, &prompt);
    let mut observations = Said::of(call, &reading, last_action.as_ref()).record(call, written_down, &ended.changed);
    let waived = super::waivers::grant(call, &opening, &reading, &ended, let_through);
    call.tolerate(waived);
    observations.extend(observations.is_empty().then(|| Observation::empty(call.stamp())));
    for observation in &observations {
        call.tolerate(call.book.project.observations().append(observation));
    }
    super::team::announce(call);
    notes::about_prompt(call, &opening);
    remind::about(call, &opening, || notice::topic_words(&opening).into_iter().collect())
}

fn switch_confirmations(call: &mut Call, reading: &Reading) {
    let Some(quiet) = reading.quiet else { return };
    call.book.settings.quiet = quiet;
    if call.tolerate(settings::set_quiet(&call.book.env, quiet)) == Some(true) {
        let notice = if quiet {
            "recording without confirmations; say \"resume confirmation\" to get them back"
        } else {
            "confirmations are back on"
        };
        call.outcome.notices.push(format!("tellonce: {notice}."));
    }
}

fn answer_question(call: &mut Call, reading: &Reading, ended: &Turn, prompt: &str) {
    let (Some(id), Some(is_yes)) = (&ended.asked_to_confirm, reading.answer) else { return };
    // "No, the other file" is no answer to us, nor is a "yes" that another question was waiting for.
    let is_bare = prompt.split_whitespace().count() <= 5 && notice::topic_words(prompt).is_empty();
    if !ended.asked_to_waive.is_empty() || !is_bare {
        return;
    }
    if let Ok(done) = call.book.answer(id, if is_yes { Answer::Accept } else { Answer::Dismiss }) {
        call.outcome.notices.push(format!("tellonce: {done} Undo: `tellonce undo`"));
    }
}
