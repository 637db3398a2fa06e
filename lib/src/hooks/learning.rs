//! The tools that a new user keeps choosing, as sightings for reflection.

use anyhow::Result;

use crate::action::Invocation;
use crate::action::shell::tools;
use crate::habits::profile::Tool;
use crate::hosts::EventKind;
use crate::rulebook::{Draft, learned, learning};
use crate::rules::check::history::Deed;
use crate::rules::rule::{Confidence, Domain, RuleType, word};
use crate::runner::Call;
use crate::store::records::{Detection, Handling, Observation};

/// How much of a prompt is searched for the name of a tool.
const SEARCHED_WORDS: usize = 200;

/// The wider net of a user's first sessions: the tools that they keep naming, and those that they let the agent use
/// without a word. Each is a low-confidence observation, once a session.
pub fn from_early_choices(call: &mut Call, has_signals: bool) -> Result<Vec<Observation>> {
    let EventKind::Prompt(prompt) = &call.event.kind else { return Ok(Vec::new()) };
    if !learned::is_early_session(&call.cx.store, &call.event.session)? || has_signals {
        return Ok(Vec::new());
    }
    let words = prompt.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut named: Vec<Tool> = words.take(SEARCHED_WORDS).filter_map(Tool::named).collect();
    named.sort_by_key(|tool| tool.name);
    named.dedup();
    let ran = |deed: &Deed| deed.command().and_then(outermost_tool);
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
    learning::sight(&call.cx, &call.event.session, &draft, None)?;
    let detection = Detection {
        detected: true,
        signal_type: Some(word(&RuleType::Preference)),
        domain: Some(word(&Domain::Tools)),
        confidence: Some(word(&Confidence::Low)),
        content: Some(draft.statement),
        agent_did: None,
    };
    let action = Some(Handling { by_hook: true, ..Handling::default() });
    Ok(Observation { detection, action, ..Observation::empty(call.stamp()) })
}
