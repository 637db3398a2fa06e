//! Archives the corrections and patterns that have had their day. Rules are never pruned.

use std::path::PathBuf;

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;

use crate::base::text::count;
use crate::habits::correction::{self, Correction};
use crate::habits::pattern::{Pattern, Sighting};
use crate::habits::{is_stale, reflection};
use crate::rulebook::learned;
use crate::store::Store;

#[derive(Debug, Default, Serialize)]
pub struct Pruned {
    pub corrections: Vec<Correction>,
    pub patterns: Vec<Pattern>,
}

impl Pruned {
    /// "3 corrections and 1 pattern", or nothing.
    pub fn summary(&self) -> Option<String> {
        let counts = [(self.corrections.len(), "correction"), (self.patterns.len(), "pattern")];
        let parts: Vec<String> = counts.iter().filter(|(n, _)| *n > 0).map(|(n, noun)| count(*n, noun)).collect();
        (!parts.is_empty()).then(|| parts.join(" and "))
    }
}

/// Prunes the user's patterns, and the corrections in these folders of projects.
pub fn prune(store: &Store, projects: &[PathBuf], now: DateTime<Utc>, dry_run: bool) -> Result<Pruned> {
    let mut pruned = Pruned::default();
    if !store.root().is_dir() {
        return Ok(pruned);
    }
    let writing = learned::writing(store)?;
    for folder in projects {
        let sheet = learned::corrections(folder);
        let mut corrections = sheet.all();
        let old = correction::prune(&mut corrections);
        if !dry_run {
            old.iter().try_for_each(|correction| learned::archive_pruned(store, "correction", correction, now))?;
            sheet.replace(&writing, &corrections)?;
            learned::waivers(folder).retain(&writing, |waiver| !is_stale(waiver.timestamp, now))?;
        }
        pruned.corrections.extend(old);
    }
    // For a user who gives few signals, reflection may be months away. What has waited too long is grouped now.
    let (overdue, waiting): (Vec<Sighting>, Vec<Sighting>) =
        learned::sightings(store).all().into_iter().partition(|sighting| is_stale(sighting.timestamp, now));
    let mut patterns = learned::patterns(store);
    overdue.iter().for_each(|sighting| reflection::gather(&mut patterns, sighting));
    let is_unused = |pattern: &Pattern| !waiting.iter().any(|sighting| pattern.is_confirmed_by(sighting));
    // A pattern that a rule says is only a count, and there is nothing to report when it goes.
    let (counts, inferred): (Vec<Pattern>, Vec<Pattern>) =
        patterns.extract_if(.., |it| it.is_prunable(now) && is_unused(it)).partition(|it| it.rule.is_some());
    let has_changed = overdue.len() + counts.len() + inferred.len() > 0;
    if has_changed && !dry_run {
        inferred.iter().try_for_each(|pattern| learned::archive_pruned(store, "pattern", pattern, now))?;
        learned::keep_patterns(store, &writing, &patterns)?;
        learned::sightings(store).replace(&writing, &waiting)?;
    }
    pruned.patterns = inferred;
    Ok(pruned)
}
