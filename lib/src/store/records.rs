//! The lines of the logs. Observations keep the Python tool's shape, so that its logs and ours read alike.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::base::host::Host;
use crate::base::text::random_id;
use crate::rules::id::RuleId;
use crate::rules::rule::Resolution;

/// When and where a line was written. The Stop hooks' lines are joined by session and turn.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Stamp {
    pub timestamp: DateTime<Utc>,
    pub host: Option<Host>,
    pub session_id: String,
    pub turn: u32,
    pub project: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Observation {
    pub entry_id: String,
    #[serde(flatten)]
    pub stamp: Stamp,
    pub detection: Detection,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<Handling>,
    /// The message had a cue, and the agent was asked to look at it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub nudged: bool,
    /// Written by `check-observation-log` in place of a line that is missing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub auto_generated: bool,
    /// For an old line that stands for several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub times: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Detection {
    pub detected: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub domain: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<String>,
    /// At most 200 characters of the user's words, redacted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
    /// What the agent had just done.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_did: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Handling {
    pub saved_to_memory: Saved,
    pub proposed_atomic_id: Option<RuleId>,
    #[serde(deserialize_with = "none_if_unknown")]
    pub conflict_resolution: Option<Resolution>,
    pub confirmation_text: Option<String>,
    pub confirmation_shown: bool,
    /// Noticed by our own hook, and not recorded by the agent.
    pub by_hook: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Saved {
    Yes,
    Pending,
    #[default]
    #[serde(other)]
    No,
}

fn none_if_unknown<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Resolution>, D::Error> {
    Ok(serde_json::from_value(serde_json::Value::deserialize(deserializer)?).ok())
}

impl Observation {
    pub fn empty(stamp: Stamp) -> Self {
        Self { entry_id: random_id(), stamp, ..Self::default() }
    }

    /// A signal that was detected and is in no rule yet.
    pub fn is_pending(&self) -> bool {
        self.detection.detected && self.action.as_ref().is_some_and(|action| action.saved_to_memory == Saved::Pending)
    }
}

/// A line of `compliance_log.jsonl`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Compliance {
    #[serde(flatten)]
    pub stamp: Stamp,
    /// `PreToolUse` or `Stop`.
    pub event: String,
    pub check_source: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    /// What else the source has to say.
    #[serde(flatten)]
    pub details: serde_json::Map<String, serde_json::Value>,
}

/// One rule that a call or a reply broke, and what came of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub rule: RuleId,
    pub verdict: Verdict,
    /// How it broke the rule, redacted. Gone after 30 days.
    #[serde(default)]
    pub violation: String,
}

/// Mildest first, so that `max` picks the verdict for a whole call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Waived,
    /// At Stop, after the agent had been sent back.
    Unmet,
    StreakBypass,
    Warn,
    WouldBlock,
    Ask,
    Block,
}

/// A line of `errors.jsonl`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub timestamp: DateTime<Utc>,
    pub source: String,
    pub message: String,
}

/// Takes the words out of a log line, and leaves what is counted.
pub fn strip_excerpts(line: &mut serde_json::Value) {
    const EXCERPTS: [&str; 6] =
        ["content", "agent_did", "confirmation_text", "user_message_excerpt", "response_excerpt", "violation"];
    match line {
        serde_json::Value::Object(fields) => {
            fields.retain(|key, _| !EXCERPTS.contains(&key.as_str()));
            fields.values_mut().for_each(strip_excerpts);
        }
        serde_json::Value::Array(items) => items.iter_mut().for_each(strip_excerpts),
        _ => {}
    }
}
