//! What the prompt hook can be certain of in a user's message, and the cues on which it asks the agent to look.
//! `docs/noticing.md` describes the behaviour. What a sentence means is the agent's to judge.

mod clauses;
mod cue;
mod order;
mod plain;
mod prose;
mod request;
#[cfg(test)]
mod tests;
mod words;

pub use cue::{Cue, Setting, asks_for_a_rule};
pub use order::{compile_stated, holds_everywhere, without_reason};
pub use request::{Request, is_rule_id};
pub use words::{adds_nothing, gist, is_bare_negation, negates, stems, topic_words};

/// A message of the user's, without what the host or tellonce put into it.
pub struct Message {
    text: String,
}

impl Message {
    /// `None` if none of the prompt is the user's.
    pub fn of(prompt: &str) -> Option<Self> {
        prose::own_text(prompt).map(|text| Self { text })
    }

    /// With whatever they pasted.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Without what looks pasted.
    pub fn prose(&self) -> String {
        prose::lines(&self.text).join("\n")
    }

    /// The standing orders that no reader could take for anything else, in the user's words.
    pub fn orders(&self) -> Vec<String> {
        order::heard(&self.text)
    }

    /// What the whole message asks of tellonce.
    pub fn request(&self) -> Option<Request> {
        request::read(&self.text)
    }

    /// What it asks to have remembered, unless that is a rule.
    pub fn to_note(&self) -> Option<String> {
        cue::to_note(&self.text)
    }

    pub fn cue(&self, setting: Setting) -> Option<Cue> {
        cue::find(&self.text, setting)
    }
}
