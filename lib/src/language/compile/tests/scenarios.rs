//! Plays the scenarios of `tests/eval` from the user's message to the verdict on each turn.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::language::notice::Message;
use crate::rulebook::Draft;
use crate::rules::check::{Example, Fingerprint, gate};

#[derive(Deserialize)]
struct Scenario {
    say: String,
    files: BTreeMap<String, String>,
    violations: Vec<Example>,
    fine: Vec<Example>,
}

/// `TELLONCE_SCENARIOS` names another file of the same form. With `--nocapture` every miss is listed.
#[test]
#[expect(clippy::print_stdout, reason = "the misses are not failures, but are worth reading")]
fn most_violations_are_caught_and_fine_turns_pass() {
    let usual = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/eval/scenarios.jsonl");
    let other = std::env::var("TELLONCE_SCENARIOS").ok();
    let text = std::fs::read_to_string(other.as_deref().unwrap_or(usual)).unwrap();
    let (mut violations, mut missed, mut wrongly_blocked) = (0, Vec::new(), Vec::new());
    for line in text.lines() {
        let scenario: Scenario = serde_json::from_str(line).unwrap();
        let passages = Message::of(&scenario.say).unwrap().orders();
        let rules: Vec<Fingerprint> = passages.iter().map(|it| Draft::from_text(it).unwrap().fingerprint).collect();
        let files: Vec<(String, String)> = scenario.files.into_iter().collect();
        let is_blocked = |turn: &&Example| rules.iter().any(|rule| gate::play(rule, &files, &turn.0).is_some());
        let report = |turn: &Example| {
            let loose = crate::language::compile::loose_words(&scenario.say);
            format!("{:?} as {passages:?} {loose:?}: {}", scenario.say, crate::base::text::one_line(&turn.to_string()))
        };
        violations += scenario.violations.len();
        missed.extend(scenario.violations.iter().filter(|turn| !is_blocked(turn)).map(report));
        wrongly_blocked.extend(scenario.fine.iter().filter(is_blocked).map(report));
    }
    println!("missed {} of {violations}:\n{}", missed.len(), missed.join("\n"));
    assert!(missed.len() * 4 <= violations, "the rest is the agent's to read, but it has grown");
    assert!(wrongly_blocked.is_empty(), "wrongly blocked:\n{}", wrongly_blocked.join("\n"));
}
