//! The line that tells the user what was recorded.

use super::Draft;
use super::save::Outcome;
use crate::base::text::{clip, one_line};
use crate::context::Context;
use crate::rules::rule::{Confidence, Enforcement, Resolution, Rule, ShelfKind, word};
use crate::store::records::{Detection, Handling, Observation, Saved, Stamp};
use crate::store::session::Waiver;

pub fn cite(rule: &Rule) -> String {
    format!("{} \"{}\"", rule.atomic_id, clip(&rule.description, 120))
}

/// What a rule does when it is broken.
pub fn effect(cx: &Context, rule: &Rule) -> String {
    let stops = clip(&one_line(&rule.fingerprint.describe_briefly()), 200);
    match rule.enforcement {
        _ if !rule.has_checks() => "A reminder only: it has no check.".to_owned(),
        Enforcement::Off => format!("Its check is off (`tellonce rule set {} block` turns it on).", rule.atomic_id),
        _ if cx.rules.awaits_acceptance(rule) => {
            format!("Only reminds in this project, until `tellonce pending accept {}`.", rule.atomic_id)
        }
        Enforcement::Warn => format!("Warns about {stops}."),
        _ if !cx.settings.mode.blocks() => format!("Would block {stops} (after `pt-mode enforce`)."),
        Enforcement::Ask => format!("Asks before {stops}."),
        Enforcement::Block => format!("Blocks {stops}."),
    }
}

pub fn confirmation(cx: &Context, outcome: &Outcome) -> String {
    let Outcome { rule, replay, .. } = outcome;
    let place = if rule.shelf == ShelfKind::Global { ", all projects" } else { "" };
    let replaced: Vec<String> = outcome.replaced.iter().map(cite).collect();
    let opening = match outcome.resolution {
        Resolution::New => format!("saved {} (NEW{place}).", cite(rule)),
        Resolution::Noop => format!("already known as {} (NOOP{place}).", cite(rule)),
        Resolution::Update => format!("updated {} (UPDATE{place}).", cite(rule)),
        Resolution::Supersede if outcome.replaced.iter().all(|old| old.shelf < rule.shelf) => {
            format!(
                "saved {}, which in this project takes the place of {} (SUPERSEDE).",
                cite(rule),
                replaced.join(" and ")
            )
        }
        Resolution::Supersede => {
            format!("saved {} in place of {} (SUPERSEDE{place}).", cite(rule), replaced.join(" and "))
        }
    };
    let mut parts = vec![opening];
    parts.push(effect(cx, rule));
    parts.extend(outcome.kept.iter().map(|rest| format!("The rest still holds, as {}.", cite(rest))));
    if !rule.accepted_in.is_empty() && outcome.resolution != Resolution::Noop {
        let projects = crate::base::text::count(rule.accepted_in.len(), "project");
        parts.push(format!("You have stated it in {projects}; in any other it only reminds until you accept it."));
    }
    if replay.stopped > 0 {
        parts.push(format!("It would have stopped {}.", crate::base::text::count(replay.stopped, "recent call")));
    }
    if replay.stopped > 0 && rule.enforcement == Enforcement::Warn && rule.confidence == Confidence::High {
        parts.push(format!("To block: `tellonce rule set {} block`.", rule.atomic_id));
    }
    match &outcome.question {
        Some((id, None)) => {
            parts.push(format!("If it is meant to last, say it again or run `tellonce pending accept {id}`."))
        }
        Some((id, Some(other))) => parts.push(format!(
            "Does it add to {}, replace it, or stand beside it? `tellonce pending merge|supersede|keep {id}`.",
            cite(other)
        )),
        None => {}
    }
    parts.extend((outcome.resolution != Resolution::Noop).then(|| "Undo: `tellonce undo`".to_owned()));
    format!("tellonce: {}", parts.join(" "))
}

pub fn confirmation_of_stated(cx: &Context, outcome: &Outcome, is_second_correction: bool) -> String {
    let line = confirmation(cx, outcome);
    let (said, undo) = line.split_at(line.rfind(" Undo:").unwrap_or(line.len()));
    let remark = if is_second_correction { " You have had to say it twice, so it now comes first." } else { "" };
    format!("{said}{remark}{undo}")
}

pub fn waiver_line(rule: &Rule, waiver: &Waiver) -> String {
    format!("tellonce: {} is waived {}. Undo: say \"end the waiver\"", cite(rule), waiver.extent())
}

/// The observation of a draft that was saved.
pub fn observation(cx: &Context, stamp: Stamp, draft: &Draft, outcome: &Outcome) -> Observation {
    let detection = Detection {
        detected: true,
        signal_type: Some(word(&draft.kind)),
        domain: Some(word(&draft.domain)),
        confidence: Some(word(&draft.confidence)),
        content: Some(clip(&draft.statement, 200)),
        agent_did: None,
    };
    let action = Handling {
        saved_to_memory: Saved::Yes,
        proposed_atomic_id: Some(outcome.rule.atomic_id.clone()),
        conflict_resolution: Some(outcome.resolution),
        confirmation_text: Some(confirmation(cx, outcome)),
        confirmation_shown: true,
        by_hook: false,
    };
    Observation { detection, action: Some(action), ..Observation::empty(stamp) }
}
