//! From a user's message to the signals in it.

mod signal;

pub use signal::{Confidence, Domain, LastAction, Reading, Signal, SignalKind, Stance};

const AGAINST: [&str; 5] = ["not", "never", "don't", "no", "over"];
const CUES: [&str; 8] = ["use", "always", "prefer", "the", "a", "to", "in", "please"];

/// Reads one message, against what the agent has just done.
pub fn read(message: &str, _last: Option<&LastAction>) -> Reading {
    let message = message.trim();
    if message.starts_with(['<', '/']) || message.starts_with("tellonce:") {
        return Reading::default();
    }
    let lower = message.to_lowercase();
    let mut reading = Reading { from_user: true, ..Reading::default() };
    if lower.contains("this once") || lower.contains("this time") {
        reading.waivers.push(message.to_owned());
    } else if ["never ", "always ", "don't ", ", not ", "from now on"].iter().any(|cue| lower.contains(cue)) {
        reading.signals.push(as_rule(message));
    }
    reading.answer = lower.starts_with("yes").then_some(true);
    reading
}

/// Describes text that is known to be a rule.
pub fn as_rule(text: &str) -> Signal {
    Signal {
        kind: SignalKind::Preference,
        confidence: Confidence::High,
        statement: text.trim().to_owned(),
        passage: text.trim().to_owned(),
        reason: None,
        everywhere: false,
        domain: Domain::Other,
        reading: None,
    }
}

/// What a rule is for and against.
pub fn stance(text: &str) -> Stance {
    let lower = text.to_lowercase();
    let words: Vec<&str> = lower.split_whitespace().collect();
    let (wanted, unwanted) = words.split_at(words.iter().position(|w| AGAINST.contains(w)).unwrap_or(words.len()));
    Stance { wanted: topic_words(&wanted.join(" ")), unwanted: topic_words(&unwanted.join(" ")) }
}

/// The distinct content words of a text.
pub fn topic_words(text: &str) -> Vec<String> {
    let lower = text.to_lowercase();
    let words = lower.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
    let content = words.filter(|word| !word.is_empty() && !AGAINST.contains(word) && !CUES.contains(word));
    content.map(str::to_owned).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
