//! The words at which the agent is asked to take a second look. A cue decides nothing.

use super::plain::{Phrases, Plain};
use super::prose;
use crate::base::table::Table;

const ASIDES: [&str; 5] = ["oh", "and", "also", "btw", "by the way"];
const CUES: Table = Table(include_str!("../../../data/notice/cues.txt"));
const MAX_SHORT_CHARACTERS: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub enum Cue {
    /// "Remember that…", "add a rule…": the line that asks it.
    Remember(String),
    /// "Turn CLAUDE.md into checks".
    MakeChecks,
    /// "Tidy up my rules".
    Tidy,
    Other,
}

/// What a message follows, and what it names.
#[derive(Clone, Copy, Debug, Default)]
pub struct Setting {
    pub after_tool_call: bool,
    pub after_block: bool,
    pub names_a_ban: bool,
}

/// Of an outright request: it is for a rule, and so cannot be a mere fact.
pub fn asks_for_a_rule(request: &str) -> bool {
    Plain::of(request).opens_with(Phrases(CUES, "make-rule"))
}

/// All of a message that opens with the request, as its code and lists belong to it. Else the sentences that make one.
pub fn to_note(message: &str) -> Option<String> {
    let asks = |sentence: &&str| {
        let bare = ASIDES.iter().fold(sentence.trim().to_lowercase(), |it, aside| {
            it.strip_prefix(aside).unwrap_or(&it).trim_start_matches([',', ' ']).to_owned()
        });
        !sentence.contains(['?', '？']) && Plain::of(&bare).opens_with(Phrases(CUES, "remember"))
    };
    let lines = prose::lines(message);
    if lines.first().is_some_and(asks) {
        return Some(message.trim().to_owned());
    }
    let sentences = lines.iter().flat_map(|line| line.split_inclusive(". "));
    Some(sentences.filter(asks).map(str::trim).collect::<Vec<_>>().join(" ")).filter(|it| !it.is_empty())
}

pub fn find(message: &str, setting: Setting) -> Option<Cue> {
    let lines = prose::lines(message);
    let text = lines.join("\n");
    let words = Plain::of(&text).without(Phrases(CUES, "idiom"));
    let has = |key| words.has(Phrases(CUES, key));
    let is_request = has("remember") || has("make-rule");
    let is_short = text.chars().nth(MAX_SHORT_CHARACTERS).is_none();
    // Only at the opening: further on it may be part of something pasted.
    let asks = |line: &&&str| {
        !line.contains(['?', '？']) && (asks_for_a_rule(line) || Plain::of(line).opens_with(Phrases(CUES, "remember")))
    };
    if let Some(line) = lines.first().filter(|line| is_request && asks(line)) {
        let is_lead_in = line.ends_with([':', '：']) || Plain::of(line).words().count() <= 3;
        Some(Cue::Remember(if is_lead_in { text } else { (*line).to_owned() }))
    } else if is_short && has("tidy") {
        Some(Cue::Tidy)
    } else if is_short && has("make-checks") {
        Some(Cue::MakeChecks)
    } else {
        let is_cued = (setting.after_block && (is_short || setting.names_a_ban))
            || has("lasting")
            || is_request
            || (is_short && has("short"))
            || (is_short && setting.after_tool_call && has("rebuke"))
            || (setting.names_a_ban && has("permission"));
        is_cued.then_some(Cue::Other)
    }
}
