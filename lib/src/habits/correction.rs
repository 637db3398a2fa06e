//! The times that the user set the agent right, and those that they had to repeat.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::{is_stale, kinship};
use crate::rules::id::RuleId;

const KEPT: usize = 50;
/// Sessions in which a rule must have been waived of late for that to count as a habit.
const WAIVERS_FOR_HABIT: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Correction {
    /// Of the latest time.
    pub timestamp: DateTime<Utc>,
    pub session: String,
    pub turn: u32,
    /// The name of the project that it happened in.
    pub project: String,
    /// What was wanted.
    pub content: String,
    pub agent_did: Option<String>,
    pub rule: Option<RuleId>,
    pub times: u32,
}

/// A rule that the user set aside for a turn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Waiver {
    pub timestamp: DateTime<Utc>,
    pub session: String,
    pub rule: RuleId,
}

impl Correction {
    pub fn is_anti_pattern(&self) -> bool {
        self.times >= 2
    }

    fn is_same(&self, other: &Self) -> bool {
        match (&self.rule, &other.rule) {
            (Some(own), Some(other)) => own == other,
            (Some(_), None) => false,
            (None, _) => kinship::is_alike(&self.content, &other.content),
        }
    }

    /// "use uv, not pip (the agent ran pip install x; corrected 2 times)"
    pub fn line(&self) -> String {
        let did = self.agent_did.as_ref().map(|did| format!("the agent {did}"));
        let times = self.is_anti_pattern().then(|| format!("corrected {} times", self.times));
        let details: Vec<String> = did.into_iter().chain(times).collect();
        if details.is_empty() { self.content.clone() } else { format!("{} ({})", self.content, details.join("; ")) }
    }
}

/// Adds a correction, or counts it with an earlier one, and returns it. The list stays oldest first.
pub fn add(corrections: &mut Vec<Correction>, mut new: Correction) -> Correction {
    if let Some(at) = corrections.iter().position(|old| old.is_same(&new)) {
        let old = corrections.remove(at);
        let is_same_message = (&old.session, old.turn) == (&new.session, new.turn);
        new.times = old.times.saturating_add(u32::from(!is_same_message));
        new.agent_did = new.agent_did.or(old.agent_did);
    }
    corrections.push(new.clone());
    new
}

/// Takes out the oldest of those past the limit. An anti-pattern always stays.
pub fn prune(corrections: &mut Vec<Correction>) -> Vec<Correction> {
    let excess = corrections.len().saturating_sub(KEPT);
    corrections.extract_if(..excess, |correction| !correction.is_anti_pattern()).collect()
}

/// The rules that the user keeps setting aside, each with its number of sessions.
pub fn habitually_waived(waivers: &[Waiver], now: DateTime<Utc>) -> Vec<(&str, usize)> {
    let recent = waivers.iter().filter(|waiver| !is_stale(waiver.timestamp, now));
    let mut pairs: Vec<(&str, &str)> = recent.map(|waiver| (&*waiver.rule, &*waiver.session)).collect();
    pairs.sort();
    pairs.dedup();
    let by_rule = pairs.chunk_by(|a, b| a.0 == b.0).map(|sessions| (sessions[0].0, sessions.len()));
    by_rule.filter(|(_, sessions)| *sessions >= WAIVERS_FOR_HABIT).collect()
}
