//! Reflection: from the signals that have gathered to patterns and axioms.

use std::cmp::Reverse;

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::pattern::{Pattern, Sighting, Standing};
use crate::base::text::count;

pub const DUE_AFTER_SIGNALS: usize = 15;
pub const MAX_AXIOMS: usize = 25;

/// What one reflection changed, as the patterns' words.
#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Reflection {
    pub signals: usize,
    pub new_axioms: Vec<String>,
    pub reinforced: Vec<String>,
    pub contested: Vec<String>,
    pub dormant: Vec<String>,
}

/// `sightings` come oldest first.
pub fn reflect(patterns: &mut Vec<Pattern>, sightings: &[Sighting], now: DateTime<Utc>) -> Reflection {
    let before: Vec<(Standing, u32)> = patterns.iter().map(|pattern| (pattern.standing, pattern.strength)).collect();
    for sighting in sightings {
        gather(patterns, sighting);
    }
    settle(patterns, now);
    let mut reflection = Reflection { signals: sightings.len(), ..Reflection::default() };
    for (at, pattern) in patterns.iter().enumerate() {
        let (was, strength) = before.get(at).copied().unwrap_or((Standing::Emerging, 0));
        let list = match pattern.standing {
            Standing::Axiom if was != Standing::Axiom => &mut reflection.new_axioms,
            Standing::Axiom if pattern.strength > strength => &mut reflection.reinforced,
            Standing::Contested if was != Standing::Contested => &mut reflection.contested,
            Standing::Dormant if was != Standing::Dormant => &mut reflection.dormant,
            _ => continue,
        };
        list.push(pattern.content.clone());
    }
    reflection
}

/// Adds a sighting to its pattern, which may be a new one at the end.
pub fn gather(patterns: &mut Vec<Pattern>, sighting: &Sighting) {
    patterns.iter_mut().filter(|pattern| pattern.is_contradicted_by(sighting)).for_each(Pattern::contradict);
    let by_rule = patterns.iter().position(|pattern| pattern.rule.is_some() && pattern.rule == sighting.rule);
    match by_rule.or_else(|| patterns.iter().position(|pattern| pattern.is_confirmed_by(sighting))) {
        Some(at) => patterns[at].confirm(sighting),
        // "Never do that again" is about nothing that could come back.
        None if sighting.words.is_empty() && sighting.rule.is_none() => {}
        None => patterns.push(Pattern::of(sighting)),
    }
}

/// Gives each pattern its standing, with only the strongest axioms active.
pub fn settle(patterns: &mut [Pattern], now: DateTime<Utc>) {
    patterns.iter_mut().for_each(|pattern| pattern.standing = pattern.standing_at(now));
    let mut axioms: Vec<&mut Pattern> = patterns.iter_mut().filter(|it| it.standing == Standing::Axiom).collect();
    axioms.sort_by_key(|axiom| Reverse((axiom.strength, axiom.last_confirmed)));
    for weak in axioms.into_iter().skip(MAX_AXIOMS) {
        // A rule is not put to sleep: it holds as before, and only gives up its place among the axioms.
        weak.standing = if weak.rule.is_some() { Standing::Emerging } else { Standing::Dormant };
    }
}

impl Reflection {
    /// "reflected on 15 signals: 1 new axiom, 2 contested"
    pub fn summary(&self) -> String {
        let new = (!self.new_axioms.is_empty()).then(|| count(self.new_axioms.len(), "new axiom"));
        let others = [(&self.reinforced, "reinforced"), (&self.contested, "contested"), (&self.dormant, "now dormant")];
        let others = others.into_iter().filter(|(list, _)| !list.is_empty());
        let changes: Vec<String> =
            new.into_iter().chain(others.map(|(list, what)| format!("{} {what}", list.len()))).collect();
        let changes = if changes.is_empty() { "no new axiom".to_owned() } else { changes.join(", ") };
        format!("reflected on {}: {changes}", count(self.signals, "signal"))
    }
}
