//! What the checks have found, counted by day from the compliance log.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::iter::Sum;
use std::path::Path;

use chrono::{DateTime, Days, Local, NaiveDate, Utc};
use serde::{Deserialize, Serialize};

use crate::base::host::Host;
use crate::rules::id::RuleId;
use crate::store::log::Log;
use crate::store::records::{Finding, Verdict};

/// A call or a reply that broke a rule: the part of a `Compliance` line that is counted, which is far quicker to read.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Incident {
    pub timestamp: DateTime<Utc>,
    pub host: Option<Host>,
    pub findings: Vec<Finding>,
    /// For an old line that stands for several.
    pub times: Option<u32>,
}

impl Incident {
    /// Oldest first.
    pub fn all(log: &Log) -> impl Iterator<Item = Self> + use<> {
        log.segments().into_iter().flat_map(|path| Self::in_segment(&path))
    }

    pub fn in_segment(path: &Path) -> impl Iterator<Item = Self> + use<> {
        // Opening a pipe could block.
        let file = path.is_file().then(|| File::open(path).ok()).flatten();
        let lines = file.into_iter().flat_map(|file| BufReader::new(file).split(b'\n').map_while(Result::ok));
        lines.filter_map(|line| {
            let line = String::from_utf8(line).ok().filter(|line| line.contains("\"findings\""))?;
            serde_json::from_str(&line).ok()
        })
    }

    /// The one that was carried out.
    pub fn verdict(&self) -> Option<Verdict> {
        self.findings.iter().map(|finding| finding.verdict).max()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub blocks: usize,
    pub asks: usize,
    pub would_block: usize,
    /// Let through, although the user had not waived the rule.
    pub warnings: usize,
}

impl Tally {
    pub fn total(self) -> usize {
        self.blocks + self.asks + self.would_block + self.warnings
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |sum, it| Self {
            blocks: sum.blocks + it.blocks,
            asks: sum.asks + it.asks,
            would_block: sum.would_block + it.would_block,
            warnings: sum.warnings + it.warnings,
        })
    }
}

/// The days on which something was found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Calendar(BTreeMap<NaiveDate, Tally>);

impl Calendar {
    pub fn add(&mut self, incident: &Incident, verdict: Option<Verdict>) {
        let counter: fn(&mut Tally) -> &mut usize = match verdict {
            None | Some(Verdict::Waived) => return,
            Some(Verdict::Block) => |tally| &mut tally.blocks,
            Some(Verdict::Ask) => |tally| &mut tally.asks,
            Some(Verdict::WouldBlock) => |tally| &mut tally.would_block,
            Some(Verdict::Warn | Verdict::StreakBypass | Verdict::Unmet) => |tally| &mut tally.warnings,
        };
        *counter(self.0.entry(day_of(incident.timestamp)).or_default()) += incident.times.unwrap_or(1) as usize;
    }

    pub fn ever(&self) -> Tally {
        self.0.values().copied().sum()
    }

    /// `length` days that end with `last`, oldest first.
    pub fn days(&self, last: NaiveDate, length: u64) -> impl Iterator<Item = Tally> {
        let on = move |back| self.0.get(&last.checked_sub_days(Days::new(back))?).copied();
        (0..length).rev().map(move |back| on(back).unwrap_or_default())
    }

    /// Today and the six days before it.
    pub fn week(&self, today: NaiveDate) -> Tally {
        self.days(today, 7).sum()
    }

    pub fn week_before(&self, today: NaiveDate) -> Tally {
        self.days(today, 14).take(7).sum()
    }
}

pub fn day_of(time: DateTime<Utc>) -> NaiveDate {
    time.with_timezone(&Local).date_naive()
}

#[derive(Default)]
pub struct Activity {
    /// A call that broke several rules counts once.
    pub calls: Calendar,
    pub by_rule: BTreeMap<RuleId, Calendar>,
}

impl Activity {
    pub fn read(log: &Log) -> Self {
        let mut activity = Self::default();
        for incident in Incident::all(log) {
            activity.calls.add(&incident, incident.verdict());
            for finding in &incident.findings {
                activity.by_rule.entry(finding.rule.clone()).or_default().add(&incident, Some(finding.verdict));
            }
        }
        activity
    }
}
