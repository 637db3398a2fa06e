//! What the user has had to say more than once.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::Serialize;

use super::activity::day_of;
use crate::context::Context;
use crate::rulebook::{background, learned};
use crate::rules::id::RuleId;
use crate::rules::rule::Resolution;
use crate::store::records::Observation;

#[derive(Serialize)]
pub struct Repeat {
    pub wanted: String,
    pub rule: Option<RuleId>,
    pub times: u32,
    /// Of the latest time.
    pub date: NaiveDate,
}

/// The messages that stated a rule again. The corrections alone miss one whose first telling corrected nothing.
#[derive(Default)]
pub struct Restatements(BTreeMap<RuleId, (u32, NaiveDate)>);

impl Restatements {
    pub fn note(&mut self, observation: Observation) {
        let is_in_chat = !observation.stamp.session_id.is_empty();
        let action = observation.action.filter(|it| is_in_chat && it.conflict_resolution == Some(Resolution::Noop));
        if let Some(rule) = action.and_then(|action| action.proposed_atomic_id) {
            let date = day_of(observation.stamp.timestamp);
            let (times, latest) = self.0.entry(rule).or_insert((1, date));
            (*times, *latest) = (times.saturating_add(observation.times.unwrap_or(1)), date.max(*latest));
        }
    }

    /// With the corrections that were made twice; the most often first.
    pub fn into_repeats(mut self, cx: &Context) -> Vec<Repeat> {
        let mut repeats = Vec::new();
        for it in learned::corrections(&cx.project.folder).all() {
            if it.is_anti_pattern() && background::still_holds(cx, &it) {
                let stated = it.rule.as_ref().and_then(|id| self.0.remove(id)).unwrap_or_default();
                let (times, date) = (it.times.max(stated.0), day_of(it.timestamp).max(stated.1));
                repeats.push(Repeat { wanted: it.content, rule: it.rule, times, date });
            }
        }
        repeats.extend(self.0.into_iter().filter_map(|(id, (times, date))| {
            Some(Repeat { wanted: cx.rules.active_by_id(&id).ok()?.description, rule: Some(id), times, date })
        }));
        repeats.sort_by_key(|repeat| Reverse((repeat.times, repeat.date)));
        repeats
    }
}
