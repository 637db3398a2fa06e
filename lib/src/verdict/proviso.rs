//! Rules that forbid something only to the agent acting alone.

use crate::base::table::{Table, items};
use crate::rules::rule::{Enforcement, Rule};

const PROVISOS: Table = Table(include_str!("../../data/provisos.txt"));

/// "Never commit without asking me".
pub fn awaits_request(rule: &Rule) -> bool {
    says(rule, "on_request")
}

/// Whether a person may do what it forbids: it is they who would be asked.
pub fn is_for_agents(rule: &Rule) -> bool {
    rule.fingerprint.agents_only || rule.enforcement == Enforcement::Ask || awaits_request(rule)
}

/// "Never edit the lockfile by hand".
pub fn allows_tools(rule: &Rule) -> bool {
    says(rule, "by_hand")
}

fn says(rule: &Rule, proviso: &str) -> bool {
    let lower = rule.description.to_lowercase();
    let mut phrases = PROVISOS.section(proviso).unwrap_or_default().entries().flat_map(|(_, phrases)| items(phrases));
    // "unless i" is not "unless it".
    phrases.any(|phrase| {
        let is_whole = |(at, _): (usize, &str)| {
            !phrase.ends_with(" i") || !lower[at + phrase.len()..].starts_with(char::is_alphabetic)
        };
        lower.match_indices(phrase).any(is_whole)
    })
}
