//! The facts that the screen, the page and `--json` share.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::Result;
use chrono::{NaiveDate, TimeDelta};
use serde_json::{Value, json};

use super::activity::{Activity, Tally, day_of};
use super::next_step;
use super::repeats::{Repeat, Restatements};
use crate::commands::judge;
use crate::context::Context;
use crate::install::{self, Registration};
use crate::knowledge::database;
use crate::rulebook::queue;
use crate::rules::rule::{Enforcement, Rule};
use crate::store::pending::Pending;
use crate::store::records::{Failure, Observation};

const SHOWN_ERRORS: usize = 5;
const WEEK: TimeDelta = TimeDelta::days(7);

pub struct Status<'a> {
    pub cx: &'a Context,
    pub today: NaiveDate,
    pub hosts: Vec<Registration>,
    pub lacks_binaries: bool,
    /// The active ones, oldest first on each shelf.
    pub rules: Vec<Rule>,
    pub activity: Activity,
    pub repeated: Vec<Repeat>,
    pub pending: Vec<Pending>,
    pub problems: Vec<String>,
    /// The week's latest, each message once.
    pub errors: Vec<Failure>,
    /// A host has run a hook here this week, however it was registered.
    pub is_in_use: bool,
    pub judge_line: String,
    judge_json: Value,
    observations: usize,
    signals: usize,
}

impl<'a> Status<'a> {
    pub fn gather(cx: &'a Context) -> Result<Self> {
        let (today, activity) = (day_of(cx.now), Activity::read(&cx.project.compliance()));
        let (mut observations, mut signals, mut is_in_use) = (0, 0, activity.calls.week(today).total() > 0);
        let mut restatements = Restatements::default();
        for observation in cx.project.observations().all::<Observation>() {
            let times = observation.times.unwrap_or(1) as usize;
            observations += times;
            signals += if observation.detection.detected { times } else { 0 };
            is_in_use |= observation.stamp.host.is_some() && cx.now - observation.stamp.timestamp < WEEK;
            restatements.note(observation);
        }
        let (judge_line, judge_json) = judge::summary(cx);
        let unwritable = cx.store.try_writing().err().map(|error| error.to_string());
        Ok(Self {
            cx,
            today,
            hosts: install::registrations(&cx.env),
            lacks_binaries: install::lacks_binaries(&cx.env),
            rules: cx.rules.active()?,
            activity,
            repeated: restatements.into_repeats(cx),
            pending: queue::pending(cx),
            problems: unwritable.into_iter().chain(cx.problems()?).chain(database::trouble(&cx.store)).collect(),
            errors: recent_errors(cx),
            is_in_use,
            judge_line,
            judge_json,
            observations,
            signals,
        })
    }

    /// The rules that block or ask, in a mode that does.
    pub fn enforced(&self) -> usize {
        self.rules.iter().filter(|rule| rule.has_checks() && rule.enforcement > Enforcement::Warn).count()
    }

    /// The imported and promoted rules whose checks wait for the user's consent.
    pub fn unaccepted(&self) -> impl Iterator<Item = &Rule> {
        let waits =
            |rule: &&Rule| rule.has_checks() && (rule.awaits_acceptance() || self.cx.rules.awaits_acceptance(rule));
        self.rules.iter().filter(waits)
    }

    pub fn week(&self) -> Tally {
        self.activity.calls.week(self.today)
    }

    pub fn week_before(&self) -> Tally {
        self.activity.calls.week_before(self.today)
    }

    /// The rules that were broken this week, the most often first.
    pub fn broken(&self) -> Vec<(&Rule, usize)> {
        let times = |rule: &Rule| self.activity.by_rule.get(&rule.atomic_id).map(|days| days.week(self.today).total());
        let mut broken: Vec<_> = self.rules.iter().map(|rule| (rule, times(rule).unwrap_or(0))).collect();
        broken.retain(|(_, times)| *times > 0);
        broken.sort_by_key(|(_, times)| Reverse(*times));
        broken
    }

    pub fn repeated_this_week(&self) -> impl Iterator<Item = &Repeat> {
        self.repeated.iter().filter(|repeat| self.today - repeat.date < WEEK)
    }

    /// The errors that do not repeat a problem.
    pub fn other_errors(&self) -> impl Iterator<Item = &Failure> {
        self.errors.iter().filter(|error| !self.problems.contains(&error.message))
    }

    pub fn json(&self) -> Value {
        let (project, ever) = (&self.cx.project, self.activity.calls.ever());
        json!({
            "mode": self.cx.settings.mode,
            "project": {"name": project.name, "key": project.key, "root": project.root.to_string_lossy()},
            "hosts": self.hosts,
            "rules": self.rules.len(),
            "enforced_rules": self.enforced(),
            "observations": self.observations,
            "signals": self.signals,
            "pending": self.pending.len(),
            "blocks": ever.blocks,
            "asks": ever.asks,
            "would_block": ever.would_block,
            "judge": self.judge_json,
            "problems": self.problems,
            "not_followed": self.cx.settings.not_followed,
            "errors": self.errors,
            "week": self.week(),
            "week_before": self.week_before(),
            "repeated": self.repeated,
            "said_again": self.repeated.iter().map(|it| it.times.saturating_sub(1)).sum::<u32>(),
            "not_accepted": self.unaccepted().count(),
            "next_step": next_step::of(self),
        })
    }
}

fn recent_errors(cx: &Context) -> Vec<Failure> {
    let mut seen = BTreeSet::new();
    let errors = cx.store.errors();
    errors
        .latest::<Failure>(64 << 10)
        .filter(|error| cx.now - error.timestamp < WEEK && seen.insert(error.message.clone()))
        .take(SHOWN_ERRORS)
        .collect()
}
