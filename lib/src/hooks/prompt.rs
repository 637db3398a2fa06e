//! `observe-prompt`: begins a turn, acts on what is certain in the message, and recalls what it is about.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use super::catch_up::Heard;
use super::{learning, meaning, notes, nudge, remind, requests};
use crate::base::redact::redact;
use crate::base::text;
use crate::hosts::{EventKind, transcript};
use crate::knowledge::memory::journal::Fact;
use crate::knowledge::reader::Reader;
use crate::language::notice::{self, Message};
use crate::language::{compare, tokens};
use crate::proof::Said;
use crate::rules::check::history::Deed;
use crate::rules::key::{Key, Subject};
use crate::rules::rule::Rule;
use crate::runner::{Call, Reprieve};
use crate::store::records::Observation;
use crate::store::trail::Mark;

/// What a prompt is about shows in its opening, and a paste may be very long.
const RECALLED_CHARACTERS: usize = 4000;

pub fn handle(call: &mut Call) -> Result<()> {
    let EventKind::Prompt(prompt) = &call.event.kind else { return Ok(()) };
    let reprieve = Reprieve::until_dropped();
    let is_our_own = call.session.sent_back_with == Some(text::hash(&prompt.trim()));
    if call.event.subagent.is_some() || is_our_own || !call.is_first_delivery() {
        return Ok(());
    }
    let is_from_another_hook = |transcript: &PathBuf| call.event.host.adapter().is_stop_reason(prompt, transcript);
    let message =
        Message::of(&redact(prompt)).filter(|_| !call.session.transcript.as_ref().is_some_and(is_from_another_hook));
    let Some(message) = message else { return Ok(()) };
    let heard = Heard::of(call, &message);
    let written_down = heard.write_down(call);
    drop(reprieve);
    let (opening, mut reader) = (text::clip(message.text(), RECALLED_CHARACTERS), Reader::default());
    let mut question = meaning::Question::ask(call, &mut reader, &opening);
    call.note_facts(nudge::left_fact(call).map(Fact::Asked).into_iter().collect());

    let cwd = call.cwd.clone();
    let ended = call.update_session(|session| {
        session.start.get_or_insert(cwd);
        let ended = session.next_turn();
        session.this_turn.follows = heard.last_action.clone();
        ended
    });
    call.tolerate(call.trail().add(&[Mark::Did(Deed::Turn)]));
    call.tolerate(Said::in_call(call).add(call.session.turn, &message));
    call.pass_on_lines();
    super::refresh::refresh(call);
    super::judge::begin_turn(call, message.text());

    let words: BTreeSet<String> = notice::topic_words(&opening).into_iter().collect();
    let named = call.tolerate(named_in(call, &opening, &words)).unwrap_or_default();
    if !named.is_empty() {
        call.update_session(|session| session.this_turn.named.extend(named.iter().map(|rule| rule.atomic_id.clone())));
    }
    let mut observations = heard.record(call, written_down);
    let answered = heard.request.map(|request| requests::answer(call, &request, &ended));
    let is_settled = answered.and_then(|answered| call.tolerate(answered)) == Some(true)
        || !call.session.this_turn.changed.is_empty();
    let nudged = !is_settled && observations.is_empty() && nudge::on_cue(call, &message, &named);
    let early = learning::from_early_choices(call, is_settled || nudged);
    observations.extend(call.tolerate(early).unwrap_or_default());
    observations.extend(observations.is_empty().then(|| Observation { nudged, ..Observation::empty(call.stamp()) }));
    for observation in &observations {
        call.tolerate(call.cx.project.observations().append(observation));
    }
    super::team::announce(call);
    notes::offer_rewriting(call, ended.excerpt);
    question.load_vectors(call, &mut reader);
    notes::about_prompt(call, &mut reader, &opening, || question.near_notes());
    let near = question.near_reminders(call, &mut reader);
    remind::about(call, &opening, &[], &near, || words)
}

/// The rules whose ban the message names.
fn named_in(call: &Call, opening: &str, words: &BTreeSet<String>) -> Result<Vec<Rule>> {
    // "Always use pnpm" bans npm without the word.
    let programs: BTreeSet<String> = tokens::split(opening).into_iter().map(|token| token.text).collect();
    let programs = programs.iter().map(|word| Key::About(Subject::program(word)));
    let mut rules =
        call.cx.rules.candidates(&compare::word_keys(words).into_iter().chain(programs).collect::<Vec<_>>())?;
    rules.retain(Rule::has_checks);
    let said: BTreeSet<String> =
        if rules.is_empty() { BTreeSet::new() } else { notice::stems(opening).into_iter().collect() };
    rules.retain(|rule| compare::names_its_ban(rule, &said) && !call.cx.rules.is_overruled(rule).unwrap_or(false));
    Ok(rules)
}

pub fn has_dialogs(call: &Call, lines: usize) -> bool {
    let has_any = |path: PathBuf| !transcript::mid_turn(call.event.host, &path, lines).is_empty();
    call.event.subagent.is_none() && call.transcript().is_some_and(has_any)
}

/// Hears what the user typed into a dialog, for which no prompt hook runs. `lines` is how far back to look.
pub fn hear_dialogs(call: &mut Call, lines: usize) {
    let messages = if call.event.subagent.is_none() { Said::in_call(call).mid_turn(lines) } else { Vec::new() };
    for message in messages {
        if Said::in_call(call).was_added(call.session.turn, &message) {
            continue;
        }
        call.tolerate(Said::in_call(call).add(call.session.turn, &message));
        let heard = Heard::of(call, &message);
        let written_down = heard.write_down(call);
        let observations = heard.record(call, written_down);
        if observations.is_empty() {
            call.update_session(|session| session.this_turn.follows = heard.last_action);
            nudge::on_cue(call, &message, &[]);
        }
        for observation in &observations {
            call.tolerate(call.cx.project.observations().append(observation));
        }
    }
}
