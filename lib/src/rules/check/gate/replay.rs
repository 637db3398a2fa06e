//! The gate's second half: a fingerprint against what the agent has really been doing.

use serde::Serialize;

use crate::action::Step;
use crate::action::world::Scene;
use crate::rules::check::history::History;
use crate::rules::check::{Fingerprint, Kind, Moment};

/// How a fingerprint would have treated the project's recent tool calls.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Replay {
    pub calls: usize,
    pub stopped: usize,
    /// The first few violations.
    pub samples: Vec<String>,
}

impl Replay {
    pub fn of(fingerprint: &Fingerprint, calls: &[Vec<Step>], scene: &Scene) -> Self {
        let history = History::unknown();
        let violations = calls.iter().filter_map(|steps| fingerprint.violation(&Moment::all(steps, scene, &history)));
        let mut samples: Vec<String> = violations.collect();
        let stopped = samples.len();
        samples.truncate(5);
        Self { calls: calls.len(), stopped, samples }
    }

    /// Over a fifth of a long record is more likely a check that is too wide than a habit, unless the check
    /// matches just what the user named: people correct what the agent has been doing a lot.
    pub fn is_too_wide(&self, fingerprint: &Fingerprint, words: &str) -> bool {
        self.calls >= 200 && self.stopped * 5 > self.calls && !names_all_it_forbids(words, fingerprint)
    }
}

fn names_all_it_forbids(words: &str, fingerprint: &Fingerprint) -> bool {
    let said: Vec<&str> = words
        .split(|c: char| !c.is_ascii_alphanumeric() && !"-_./".contains(c))
        .map(|word| word.trim_matches(['.', '/']))
        .collect();
    let is_named = |pattern: &String| {
        pattern.split(' ').all(|word| said.contains(&word.trim_end_matches("/**").trim_matches(['.', '/'])))
    };
    fingerprint.checks.iter().all(|check| match &check.kind {
        Kind::Command(command) => command.forbid.iter().chain(command.subject.iter()).all(is_named),
        Kind::Path(path) => !path.forbid.is_empty() && path.forbid.iter().all(is_named),
        _ => false,
    })
}
