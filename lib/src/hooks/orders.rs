//! Saves the orders that the hook is certain of, and forgets a rule that a message names exactly.

use std::mem::discriminant;

use anyhow::Result;

use crate::action::LastAction;
use crate::base::text::clip;
use crate::language::compile;
use crate::rulebook::{Draft, Saving, change, cite, confirmation, learning, naming, recall, save};
use crate::rules::check::{Check, Kind};
use crate::rules::rule::{Resolution, Rule};
use crate::runner::Call;
use crate::store::records::{Detection, Handling, Observation, Saved};

/// `None` if it is left to the agent: it would undo a part of a rule, or as a reminder may be meant to lift one.
pub fn save(call: &mut Call, order: &str, last_action: Option<&LastAction>) -> Result<Option<Observation>> {
    let draft = Draft::from_text(order)?;
    let may_lift = !draft.has_checks() && !call.session.this_turn.named.is_empty();
    let lifts_too_much = match save::weakened_by(&call.cx, &draft)? {
        Some(old) => {
            !is_plain_reversal(&draft, &old) || !draft.half_opposed(&save::relatives(&call.cx, &draft)?).is_empty()
        }
        None => false,
    };
    if may_lift || lifts_too_much {
        return Ok(None);
    }
    let saving = save::save(&call.cx, &draft)?;
    let is_anti_pattern =
        call.tolerate(learning::learn_from(&call.cx, call.stamp(), &draft, &saving, last_action)) == Some(true);
    let line = confirmation::confirmation_of_stated(&call.cx, &saving, is_anti_pattern);
    let is_shown = saving.resolution == Resolution::Supersede || !call.cx.settings.quiet;
    call.outcome.notices.extend(is_shown.then(|| line.clone()));
    call.outcome.context.push(briefing(&saving));

    let (now, id) = (call.cx.now, &saving.rule.atomic_id);
    call.update_session(|session| {
        session.shown.insert(crate::rulebook::recall::mark(&saving.rule));
        session.note_stated(id, saving.is_new(), now);
        session.this_turn.created_by_hook.extend(saving.is_new().then(|| id.clone()));
    });
    let mut observation = confirmation::observation(&call.cx, call.stamp(), &draft, &saving);
    observation.detection.agent_did = last_action.map(LastAction::describe);
    if let Some(action) = &mut observation.action {
        (action.confirmation_text, action.confirmation_shown, action.by_hook) = (Some(line), is_shown, true);
    }
    Ok(Some(observation))
}

/// "Use npm, not pnpm" turns a rule round. "Always use sudo for apt" makes an exception to it.
fn is_plain_reversal(new: &Draft, old: &Rule) -> bool {
    let is_its_like = |check: &Check| {
        !matches!(&check.kind, Kind::Command(it) if !it.subject.is_empty() || !it.except.is_empty())
            && old.fingerprint.checks.iter().any(|own| discriminant(&own.kind) == discriminant(&check.kind))
    };
    new.fingerprint.checks.iter().all(is_its_like) && !compile::has_idle_name(&new.statement)
}

fn briefing(saving: &Saving) -> String {
    let rule = &saving.rule;
    let mut lines = vec![format!("Saved from this message:\n{}", recall::line(rule))];
    lines.extend(saving.replaced.iter().map(|old| format!("{} no longer holds.", cite(old))));
    let stops = if rule.has_checks() {
        format!("Its check stops {}.", clip(&rule.fingerprint.describe(), 400))
    } else {
        "It has no check.".to_owned()
    };
    let remedy = match saving.is_new() {
        true => {
            "If the user meant more, less or no lasting rule, mend it with `change_rule` or withdraw it with `forget_rule`. "
        }
        false => "",
    };
    lines.push(format!("{stops} {remedy}Use `save_rule` only for another rule in the message."));
    if let Some((id, Some(other))) = &saving.question {
        lines.push(format!(
            "The user has been asked whether it adds to {}, replaces it or stands beside it. If they say, pass that \
            on with `answer_pending` (id {id}; merge, supersede or keep).",
            cite(other)
        ));
    }
    lines.join("\n")
}

/// `None` unless `named` is the id of a rule, all that one bans, or a habit that was only inferred.
pub fn forget(call: &mut Call, named: &str) -> Result<Option<Observation>> {
    let rule = naming::named_exactly(&call.cx, named)?;
    // Even beside a rule, or a habit that says the same would take its place.
    let inferred = learning::withdraw_inferred(&call.cx, named)?.join("\", \"");
    let (withdrawn, line) = match &rule {
        Some(rule) => {
            change::archive(&call.cx, std::slice::from_ref(rule))?;
            let now = call.cx.now;
            call.update_session(|session| session.this_turn.note_change(&rule.atomic_id, false, now));
            (cite(rule), format!("tellonce: forgot {}. Undo: `tellonce undo`", cite(rule)))
        }
        None if inferred.is_empty() => return Ok(None),
        None => (format!("\"{inferred}\""), format!("tellonce: forgot \"{inferred}\", which was only inferred.")),
    };
    call.outcome.context.push(format!("The user has withdrawn {withdrawn}. It no longer holds."));
    call.outcome.notices.push(line.clone());
    let action = Handling {
        saved_to_memory: Saved::Yes,
        conflict_resolution: rule.as_ref().map(|_| Resolution::Supersede),
        proposed_atomic_id: rule.map(|rule| rule.atomic_id),
        confirmation_text: Some(line),
        confirmation_shown: true,
        by_hook: true,
    };
    Ok(Some(observation(call, "retraction", named, action)))
}

/// For what could not be written to the store.
pub fn hand_to_agent(call: &mut Call, words: &str, is_retraction: bool) -> Observation {
    let (kind, tool) = if is_retraction { ("retraction", "forget_rule") } else { ("preference", "save_rule") };
    let line = format!("tellonce: \"{}\" is not recorded yet, and waits as pending.", clip(words, 200));
    call.outcome
        .context
        .push(format!("This could not be recorded: \"{words}\". Follow it, and record it with `{tool}`."));
    call.outcome.notices.push(line.clone());
    let action = Handling {
        saved_to_memory: Saved::Pending,
        confirmation_text: Some(line),
        confirmation_shown: true,
        by_hook: true,
        ..Handling::default()
    };
    observation(call, kind, words, action)
}

fn observation(call: &Call, kind: &str, words: &str, action: Handling) -> Observation {
    let detection = Detection {
        detected: true,
        signal_type: Some(kind.to_owned()),
        confidence: Some("high".to_owned()),
        content: Some(clip(words, 200)),
        ..Detection::default()
    };
    Observation { detection, action: Some(action), ..Observation::empty(call.stamp()) }
}
