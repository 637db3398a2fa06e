//! What a reading of a message consists of.

use serde::{Deserialize, Serialize};

/// What the agent did just before the message, which a terse correction leans on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum LastAction {
    /// A shell line.
    Ran(String),
    /// A path relative to the project.
    Changed(String),
}

/// Everything that one message says about rules.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Reading {
    /// False for text that the host, a subagent or tellonce itself put in the prompt.
    pub from_user: bool,
    /// One for each distinct rule, in the order of the message.
    pub signals: Vec<Signal>,
    /// Clauses that give a one-off permission, such as "use pip just this once".
    pub waivers: Vec<String>,
    /// Remarks that are no signal, but may be a lasting exception to a rule: "pip is fine in the legacy folder".
    pub permissions: Vec<String>,
    /// The plain yes or no that the message opens with.
    pub answer: Option<bool>,
    /// True for "stop asking, just record it", false for "resume confirmation".
    pub quiet: Option<bool>,
    /// The user wants the mode changed, or a rule forgotten, edited, switched off or undone.
    pub asks_to_change_rules: bool,
    /// "Undo that", with nothing to say what.
    pub undoes: bool,
    #[serde(skip)]
    pub pushback: Pushback,
}

/// What a message says back to tellonce. Most of it counts only just after a block or a save.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pushback {
    /// "Let it through".
    pub allows: bool,
    /// "Stop blocking", "no more rules".
    pub protests: bool,
    /// The "pip" of "stop blocking pip".
    pub unblocked: Vec<String>,
    /// "That's not a rule".
    pub disowns: bool,
    /// "Scratch that".
    pub takes_back: bool,
    pub relentings: Vec<Relenting>,
}

/// A clause that gives way if it goes against the rule that has just blocked.
#[derive(Clone, Debug, PartialEq)]
pub enum Relenting {
    /// "Use pip", "pip is ok".
    Use(String),
    /// "Skip the tests".
    Skip(String),
}

/// The rule that a retraction is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Referent {
    /// "The rule about pip".
    Named,
    /// "That rule".
    Latest,
    /// "The old rule", "all my rules".
    Unclear,
}

/// One lasting thing that the user said.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signal {
    pub kind: SignalKind,
    pub confidence: Confidence,
    /// The rule as one self-contained line, in the user's words.
    pub statement: String,
    /// Every sentence that belongs to the rule, verbatim, for the compiler.
    pub passage: String,
    pub reason: Option<String>,
    /// Said to hold in all projects, or about how to talk to the user.
    pub everywhere: bool,
    pub domain: Domain,
    /// A proposed concrete reading, for a rule too vague to act on.
    pub reading: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SignalKind {
    Preference,
    Pitfall,
    Friction,
    Retraction,
}

/// Weakest first, so that `max` picks the confidence of a passage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    /// May be a one-off.
    Low,
    /// Scope or duration is unclear.
    Medium,
    /// Explicit.
    High,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Domain {
    Formatting,
    Language,
    Workflow,
    Coding,
    Tools,
    Experiment,
    Writing,
    Communication,
    Other,
}

/// The stemmed content words that a rule is for and against, sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stance {
    pub wanted: Vec<String>,
    pub unwanted: Vec<String>,
}
