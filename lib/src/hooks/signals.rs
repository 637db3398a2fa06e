//! What becomes of each signal in a message: a rule, a retraction, or only an observation.

use anyhow::Result;

use super::{Call, learning, remind};
use crate::notice::{self, Confidence, LastAction, Referent, Signal, SignalKind};
use crate::recall;
use crate::resolve::Resolution;
use crate::rule::{Rule, word};
use crate::rulebook::{Draft, Saving, cite};
use crate::store::pending::Question;
use crate::store::records::{Detection, Handling, Observation, Saved};
use crate::text::{clip, one_line};

/// More rules than this in one message is a pasted document, whose rest waits in the pending queue.
pub const MAX_SAVED: usize = 30;

/// Acts on the signals, and returns an observation for each that is new in this session, and whether all were saved.
pub fn record(call: &mut Call, signals: &[Signal], last_action: Option<&LastAction>) -> (Vec<Observation>, bool) {
    let mut observations = Vec::new();
    let mut can_save = true;
    // Retractions first, so that "forget npm, use pnpm" cannot withdraw the rule that it has just made.
    let (retractions, others): (Vec<&Signal>, Vec<&Signal>) =
        signals.iter().partition(|signal| signal.kind == SignalKind::Retraction);
    for (at, signal) in retractions.into_iter().chain(others).enumerate() {
        let handled = (can_save && at < MAX_SAVED).then(|| act_and_learn(call, signal, last_action));
        let handled = handled.and_then(|handled| call.tolerate(handled));
        can_save &= handled.is_some();
        let mut action = handled.unwrap_or_else(|| hand_to_agent(call, signal));
        let is_loud =
            action.conflict_resolution == Some(Resolution::Supersede) || action.saved_to_memory == Saved::Pending;
        let shown = action.confirmation_text.clone().filter(|_| is_loud || !call.book.settings.quiet);
        (action.confirmation_shown, action.by_hook) = (shown.is_some(), true);
        call.outcome.notices.extend(shown);
        let subject =
            format!("observed {:?} {:?}", signal.kind, action.proposed_atomic_id.as_ref().unwrap_or(&signal.statement));
        let changes_nothing = matches!(action.conflict_resolution, None | Some(Resolution::Noop));
        if call.update_session(|session| session.is_news(&subject)) || !changes_nothing {
            observations.push(Observation {
                detection: detection(signal, last_action),
                action: Some(action),
                ..Observation::empty(call.stamp())
            });
        }
    }
    if can_save {
        let early = learning::from_early_choices(call, !signals.is_empty());
        observations.extend(call.tolerate(early).unwrap_or_default());
    }
    (observations, can_save)
}

fn detection(signal: &Signal, last_action: Option<&LastAction>) -> Detection {
    Detection {
        detected: true,
        signal_type: Some(word(&signal.kind)),
        domain: Some(word(&signal.domain)),
        confidence: Some(word(&signal.confidence)),
        content: Some(excerpt(signal)),
        agent_did: last_action.map(learning::describe),
    }
}

fn excerpt(signal: &Signal) -> String {
    clip(&one_line(&signal.statement), 200)
}

fn act_and_learn(call: &mut Call, signal: &Signal, last_action: Option<&LastAction>) -> Result<Handling> {
    let draft = Draft::of(signal);
    let is_stated = matches!(signal.kind, SignalKind::Preference | SignalKind::Retraction);
    // An exception corrects nothing that the agent did, so nothing is learned from it.
    if is_stated && let Some(handling) = make_exception(call, &draft, &[])? {
        return Ok(handling);
    }
    if signal.kind == SignalKind::Retraction {
        return retract(call, signal);
    }
    let mut handling = act(call, signal, &draft, last_action)?;
    call.tolerate(learning::from_signal(call, signal, &draft, &mut handling, last_action));
    Ok(handling)
}

/// Acts on the permissions that are no signal by themselves, and matter only beside a rule that they go against.
/// `before` are the rules that the last message changed.
pub fn record_exceptions(call: &mut Call, permissions: &[String], before: &[String]) -> Result<()> {
    let own = call.session.this_turn.changed.last().or(before.last()).cloned();
    for permission in permissions.iter().take(MAX_SAVED) {
        // Its own checks would be those of a rule that the user has not stated.
        let draft = Draft { fingerprint: Default::default(), ..Draft::of(&notice::as_rule(permission)) };
        let line = make_exception(call, &draft, own.as_slice())?.and_then(|handling| handling.confirmation_text);
        call.outcome.notices.extend(line.filter(|line| !call.book.settings.quiet && !line.contains("(NOOP")));
    }
    Ok(())
}

fn make_exception(call: &mut Call, draft: &Draft, just_stated: &[String]) -> Result<Option<Handling>> {
    let is_sure = draft.confidence > Confidence::Low;
    let savings = if is_sure { call.book.save_exception(draft, just_stated)? } else { Vec::new() };
    savings.iter().for_each(|saving| brief_agent(call, saving));
    let lines: Vec<String> = savings.iter().map(|saving| call.book.confirmation(saving)).collect();
    Ok(savings.first().map(|first| handling(Saved::Yes, Some(&first.rule), Some(first.resolution), lines.join("\n"))))
}

fn note_change(call: &mut Call, rule: &Rule) {
    let now = call.book.now;
    call.update_session(|session| {
        session.this_turn.changed.push(rule.atomic_id.clone());
        session.this_turn.changed_at = Some(now);
    });
}

fn act(call: &mut Call, signal: &Signal, draft: &Draft, last_action: Option<&LastAction>) -> Result<Handling> {
    let is_complaint = signal.kind != SignalKind::Preference || signal.confidence < Confidence::High;
    if let Some(rule) = (is_complaint && !draft.has_checks()).then(|| complained_about(call, signal)).flatten() {
        let line = format!("tellonce: already known as {} (NOOP). {}", cite(&rule), call.book.effect(&rule));
        call.outcome.context.push(format!("The user is reminding you of this rule:\n{}", recall::line(&rule)));
        return Ok(handling(Saved::Yes, Some(&rule), Some(Resolution::Noop), line));
    }
    let is_second_correction = || {
        let words = crate::resolve::words_of(&draft.statement, &draft.fingerprint);
        learning::corrected_step(last_action, &words).is_some() && call.book.has_corrected(&draft.statement)
    };
    let saving = match signal.confidence {
        Confidence::Low if is_second_correction() => call.book.save_anti_pattern(draft)?,
        Confidence::Low => return Ok(Handling::default()),
        _ => call.book.save(draft)?,
    };
    brief_agent(call, &saving);
    Ok(handling(Saved::Yes, Some(&saving.rule), Some(saving.resolution), call.book.confirmation(&saving)))
}

/// "You used pip again" is about the rule that forbids pip, and is no rule of its own.
fn complained_about(call: &Call, signal: &Signal) -> Option<Rule> {
    let words = notice::topic_words(&signal.statement);
    let [rule] = <[Rule; 1]>::try_from(call.book.matching(&signal.statement).ok()?).ok()?;
    let own = crate::resolve::words_of(&rule.description, &rule.fingerprint);
    let is_about_it = words.iter().filter(|word| own.contains(*word)).count() * 2 >= words.len();
    let reverses = signal.kind == SignalKind::Preference && !notice::stance(&signal.statement).unwanted.is_empty();
    let asks_for_it = signal.kind == SignalKind::Preference && call.book.bans(&rule, &signal.statement);
    let reverses = reverses || asks_for_it || notice::is_exception(&signal.passage);
    (is_about_it && !reverses && rule.confidence == Confidence::High).then_some(rule)
}

fn brief_agent(call: &mut Call, saving: &Saving) {
    let rule = &saving.rule;
    let mut lines = vec![format!("Recorded from this message; do not save it again:\n{}", recall::line(rule))];
    lines.extend(saving.replaced.iter().map(|old| format!("{} no longer holds.", cite(old))));
    if !rule.has_checks() && rule.reading.is_none() && saving.resolution != Resolution::Noop {
        lines.push(format!(
            "It has no check. If a program could tell when it is broken, submit a fingerprint with the tellonce tool \
             `set_fingerprint`, or `tellonce rule add --id {} --fingerprint -`. If not, leave it.",
            rule.atomic_id
        ));
    }
    if let Some((id, Some(other))) = &saving.question {
        lines.push(format!(
            "The user has been asked whether it adds to {}, replaces it or stands beside it. If they say, pass that \
             on with `answer_pending` (id {id}; merge, supersede or keep).",
            cite(other)
        ));
    }
    let question = saving.question.clone().filter(|(_, other)| other.is_none() && !call.book.settings.quiet);
    call.update_session(|session| {
        session.seen.insert(remind::mark(rule));
        session.last_saved = Some(rule.atomic_id.clone());
        session.this_turn.asked_to_confirm = question.map(|(id, _)| id);
    });
    note_change(call, rule);
    call.outcome.context.push(lines.join("\n"));
}

fn retract(call: &mut Call, signal: &Signal) -> Result<Handling> {
    let referent = notice::referent(signal);
    let mut rules = if referent == Referent::Named { call.book.lifted_by(&signal.passage)? } else { Vec::new() };
    // An id that is no rule's must not find one by its words.
    if signal.passage.split_whitespace().any(|word| notice::is_rule_id(word.trim_matches(['`', '.', ',']))) {
        rules.retain(|rule| signal.passage.contains(&rule.atomic_id));
    }
    if referent == Referent::Latest && notice::topic_words(&signal.passage).is_empty() {
        rules.extend(call.session.last_saved.as_ref().and_then(|id| call.book.active_rule(id).ok()));
    }
    // A go-ahead is left to `waivers`.
    if signal.confidence == Confidence::Low || notice::may_be_go_ahead(signal) {
        return Ok(Handling::default());
    }
    if referent != Referent::Named && rules.is_empty() {
        let advice = "tellonce withdrew nothing, as the message names no rule. If the user means saved rules, find \
                      them with `tellonce rule list` and use `forget_rule`; ask if it is unclear which.";
        call.outcome.context.push(advice.to_owned());
        return Ok(Handling::default());
    }
    // Even beside a rule, or a habit that says the same would take its place.
    let inferred = call.book.withdraw_inferred(&signal.passage)?;
    let line = match &rules[..] {
        [] if !inferred.is_empty() => {
            let words = inferred.join("\", \"");
            call.outcome.context.push(format!("The user has withdrawn \"{words}\". It no longer holds."));
            format!("tellonce: forgot \"{words}\", which was only inferred.")
        }
        [] => {
            "tellonce: no saved rule matches that, so none was withdrawn (`tellonce rule list` shows them).".to_owned()
        }
        [rule] => {
            call.book.archive(&rules)?;
            note_change(call, rule);
            call.outcome.context.push(format!("The user has withdrawn {}. It no longer holds.", cite(rule)));
            let line = format!("tellonce: forgot {}. Undo: `tellonce undo`", cite(rule));
            return Ok(handling(Saved::Yes, Some(rule), Some(Resolution::Supersede), line));
        }
        several => {
            let candidates = several.iter().take(5).map(|rule| rule.atomic_id.clone()).collect();
            let id = call.book.ask_later(Question::Retraction { candidates }, &excerpt(signal))?;
            let entry = call.book.pending().into_iter().find(|entry| entry.queue_entry_id == id);
            let question = entry.map(|entry| call.book.put_question(&entry)).unwrap_or_default();
            call.outcome.context.push(format!("Ask the user, then use `forget_rule`. {question}"));
            format!("tellonce: {question}")
        }
    };
    Ok(handling(Saved::No, None, None, line))
}

fn hand_to_agent(call: &mut Call, signal: &Signal) -> Handling {
    if signal.confidence == Confidence::Low {
        return Handling::default();
    }
    let (words, tool) =
        (excerpt(signal), if signal.kind == SignalKind::Retraction { "forget_rule" } else { "save_rule" });
    call.outcome
        .context
        .push(format!("This could not be recorded: \"{words}\". Follow it, and record it with `{tool}`."));
    handling(Saved::Pending, None, None, format!("tellonce: \"{words}\" is not recorded yet, and waits as pending."))
}

fn handling(saved: Saved, rule: Option<&Rule>, resolution: Option<Resolution>, confirmation: String) -> Handling {
    Handling {
        saved_to_memory: saved,
        proposed_atomic_id: rule.map(|rule| rule.atomic_id.clone()),
        conflict_resolution: resolution,
        confirmation_text: Some(confirmation),
        ..Handling::default()
    }
}
