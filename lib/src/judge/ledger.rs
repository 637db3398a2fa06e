//! What has been spent and asked, over all of a user's projects.

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::{DateTime, NaiveDate, Utc};
use serde::{Deserialize, Serialize};

use super::is_within;
use super::state::State;
use crate::base::text::stable_hash;
use crate::context::Context;
use crate::rules::rule::Rule;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    /// The UTC day that the counts are of.
    day: NaiveDate,
    calls: u32,
    compiling_calls: u32,
    /// The rules that were sent for a fingerprint; with the day, if the CLI gave no answer.
    sent: BTreeMap<String, Option<NaiveDate>>,
    /// When each rule last raised a finding.
    alerted: BTreeMap<String, DateTime<Utc>>,
}

impl State for Ledger {
    const FILE: &str = "ledger.json";
}

pub fn calls_today(cx: &Context) -> u32 {
    Some(Ledger::read(&cx.store)).filter(|it| it.day == cx.now.date_naive()).map_or(0, |it| it.calls)
}

impl Ledger {
    /// Books a call before it is made, unless the day's are used up.
    pub(super) fn book_one(cx: &Context) -> Result<bool> {
        Self::update(&cx.store, |ledger| ledger.book_call(cx))
    }

    /// As [`Self::book_one`], unless another job has sent the rule. A heap of imported rules may take only
    /// half of the day's calls.
    pub(super) fn book_compiling(cx: &Context, rule: &Rule) -> Result<bool> {
        Self::update(&cx.store, |ledger| {
            ledger.turn_to(cx.now.date_naive());
            let has_room = ledger.compiling_calls < cx.settings.judging.daily_call_cap.div_ceil(2);
            let is_booked = has_room && ledger.is_unsent(cx, rule) && ledger.book_call(cx);
            if is_booked {
                ledger.compiling_calls += 1;
                ledger.sent.insert(wording_key(cx, rule), Some(cx.now.date_naive()));
            }
            is_booked
        })
    }

    pub(super) fn note_answered(cx: &Context, rule: &Rule) -> Result<()> {
        Self::update(&cx.store, |ledger| ledger.sent.insert(wording_key(cx, rule), None)).map(drop)
    }

    /// A rule that got no answer, as when the user was logged out, has another chance on another day.
    pub(super) fn is_unsent(&self, cx: &Context, rule: &Rule) -> bool {
        let sent = self.sent.get(&wording_key(cx, rule));
        sent.is_none_or(|unanswered| unanswered.is_some_and(|day| day != cx.now.date_naive()))
    }

    /// Whether a rule may raise a finding now, which then counts against its next.
    pub(super) fn book_alert(cx: &Context, id: &str) -> Result<bool> {
        let key = format!("{} {id}", cx.project.key);
        Self::update(&cx.store, |ledger| {
            ledger.alerted.retain(|_, then| is_within(cx.settings.judging.rate_limit_hours, *then, cx.now));
            let is_free = !ledger.alerted.contains_key(&key);
            ledger.alerted.entry(key).or_insert(cx.now);
            is_free
        })
    }

    fn book_call(&mut self, cx: &Context) -> bool {
        self.turn_to(cx.now.date_naive());
        let has_room = self.calls < cx.settings.judging.daily_call_cap;
        self.calls += u32::from(has_room);
        has_room
    }

    fn turn_to(&mut self, day: NaiveDate) {
        // A job that began just before midnight must not wipe the new day's count.
        if day != self.day && day.succ_opt() != Some(self.day) {
            (self.day, self.calls, self.compiling_calls) = (day, 0, 0);
        }
    }
}

/// A rule that has been reworded is a new question.
fn wording_key(cx: &Context, rule: &Rule) -> String {
    let identity = rule.uid.clone().unwrap_or_else(|| format!("{} {}", cx.scope(rule.shelf), rule.atomic_id));
    format!("{:016x}", stable_hash(format!("{identity} {} {:?}", rule.description, rule.condition).as_bytes()))
}
