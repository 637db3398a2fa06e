//! What a message teaches besides its rules: sightings for reflection, corrections, waivers and early choices.

use std::collections::BTreeSet;

use anyhow::Result;

use super::Call;
use crate::action::Invocation;
use crate::check::history::Deed;
use crate::enforce::guard::GUARD;
use crate::host::EventKind;
use crate::learn::correction::Waiver;
use crate::learn::profile::Tool;
use crate::notice::{self, Confidence, LastAction, Signal, SignalKind};
use crate::resolve::{self, Resolution};
use crate::rule::word;
use crate::rulebook::Draft;
use crate::shell::tools;
use crate::store::learned;
use crate::store::records::{Detection, Handling, Observation};

/// How much of a prompt is searched for the name of a tool.
const SEARCHED_WORDS: usize = 200;

pub fn describe(action: &LastAction) -> String {
    match action {
        LastAction::Ran(line) => format!("ran {}", crate::text::clip(line, 120)),
        LastAction::Changed(path) => format!("changed {}", crate::text::clip(path, 120)),
    }
}

/// The agent's last step, if it is about the same thing as these words of a rule, and so is what was corrected.
pub fn corrected_step(last_action: Option<&LastAction>, words: &BTreeSet<String>) -> Option<String> {
    let action @ (LastAction::Ran(text) | LastAction::Changed(text)) = last_action?;
    let parts = text.replace(['/', '.'], " ");
    let mut own = [text, &parts].into_iter().flat_map(|text| notice::topic_words(text));
    own.any(|word| words.contains(&word)).then(|| describe(action))
}

/// Learns from a signal that has been acted on, and adds to its confirmation if it is now an anti-pattern.
pub fn from_signal(
    call: &Call,
    signal: &Signal,
    draft: &Draft,
    handling: &mut Handling,
    last_action: Option<&LastAction>,
) -> Result<()> {
    let made = handling.proposed_atomic_id.as_ref().and_then(|id| call.book.active_rule(id).ok());
    let rule = call.book.sight(&call.event.session, draft, made.as_ref())?;
    let own = match &rule {
        Some(rule) => resolve::words_of(&rule.description, &rule.fingerprint),
        None => resolve::words_of(&draft.statement, &draft.fingerprint),
    };
    let agent_did = corrected_step(last_action, &own);
    let is_correction = agent_did.is_some()
        || (signal.confidence > Confidence::Low || made.is_some())
            && (signal.kind != SignalKind::Preference
                || last_action.is_some()
                || handling.conflict_resolution == Some(Resolution::Noop)
                || !notice::stance(&draft.statement).unwanted.is_empty());
    if !is_correction || (rule.is_none() && notice::topic_words(&draft.statement).is_empty()) {
        return Ok(());
    }
    let correction = call.book.correct(call.stamp(), &draft.statement, rule.as_ref(), agent_did)?;
    if let Some(line) = handling.confirmation_text.as_mut().filter(|_| correction.times == 2) {
        let (said, undo) = line.split_at(line.rfind(" Undo:").unwrap_or(line.len()));
        *line = format!("{said} Corrected twice, so it is now an anti-pattern (tier 1).{undo}");
    }
    Ok(())
}

/// Notes the rules that this message set aside, to tell when that becomes a habit.
pub fn from_waivers(call: &Call) -> Result<()> {
    for rule in call.session.this_turn.waived.iter().filter(|id| *id != GUARD) {
        let waiver = Waiver { timestamp: call.book.now, session: call.event.session.clone(), rule: rule.clone() };
        learned::waivers(&call.book.project.folder).add(&call.book.store.writing()?, &waiver)?;
    }
    Ok(())
}

/// The wider net of a user's first sessions: the tools that they keep naming, and those that they let the agent use
/// without a word. Each is a low-confidence observation, once a session.
pub fn from_early_choices(call: &mut Call, has_signals: bool) -> Result<Vec<Observation>> {
    let EventKind::Prompt(prompt) = &call.event.kind else { return Ok(Vec::new()) };
    if !call.book.store.is_early_session(&call.event.session)? || has_signals {
        return Ok(Vec::new());
    }
    let words = prompt.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut named: Vec<Tool> = words.take(SEARCHED_WORDS).filter_map(Tool::named).collect();
    named.sort_by_key(|tool| tool.name);
    named.dedup();
    let ran = |deed: &Deed| if let Deed::Ran(run) = deed { outermost_tool(run) } else { None };
    let deeds = call.trail().past().deeds;
    let used: Vec<Tool> = deeds.iter().filter_map(ran).collect();
    // This message is the answer to the turn before it, and accepts nothing earlier.
    let accepted = deeds.rsplit(|deed| *deed == Deed::Turn).nth(1).unwrap_or_default();
    let is_a_choice =
        |tool: &Tool| tool.rivals().count() > 0 && !tool.rivals().any(|it| used.contains(&it) || named.contains(&it));
    let mut chosen: Vec<Tool> = accepted.iter().filter_map(ran).filter(is_a_choice).collect();
    if chosen.is_empty() && named.is_empty() {
        return Ok(Vec::new());
    }
    call.update_session(|session| {
        chosen.extend(named.iter().filter(|it| is_a_choice(it) && !session.is_news(&format!("named {}", it.name))));
        chosen.retain(|tool| session.is_news(&format!("chose {}", tool.name)));
    });
    chosen.into_iter().map(|tool| observe_choice(call, tool)).collect()
}

/// In `uv run pytest` the choice that shows is uv.
fn outermost_tool(run: &Invocation) -> Option<Tool> {
    run.words.first().filter(|_| run.via.is_empty()).and_then(|program| Tool::named(tools::program(program)))
}

fn observe_choice(call: &Call, tool: Tool) -> Result<Observation> {
    let draft = Draft::from_text(&format!("use {}", tool.name))?;
    call.book.sight(&call.event.session, &draft, None)?;
    let detection = Detection {
        detected: true,
        signal_type: Some(word(&SignalKind::Preference)),
        domain: Some(word(&draft.domain)),
        confidence: Some(word(&Confidence::Low)),
        content: Some(draft.statement),
        agent_did: None,
    };
    let action = Some(Handling { by_hook: true, ..Handling::default() });
    Ok(Observation { detection, action, ..Observation::empty(call.stamp()) })
}
