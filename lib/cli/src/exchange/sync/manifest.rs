//! `tellonce.json` on the remote: what the machines must agree on besides the rules.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::entry::Entries;

pub const FILE: &str = "tellonce.json";
pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    pub format: u32,
    /// The highest number that any machine has given out, by prefix.
    pub counters: BTreeMap<String, u64>,
    /// The `uid`s that each id has ever stood for here, deleted rules too. Several only if one machine had them so.
    ids: BTreeMap<String, BTreeSet<String>>,
    /// Projects that have a new name, as after a change of their remote, by the old one.
    moved: BTreeMap<String, String>,
}

impl Manifest {
    pub fn register(&mut self, entries: &Entries) {
        for (uid, entry) in entries {
            self.count(&entry.id());
            self.ids.entry(entry.id()).or_default().insert(uid.clone());
        }
    }

    pub fn count(&mut self, id: &str) {
        if let (prefix, Some(number)) = split(id) {
            self.raise(prefix, number.into());
        }
    }

    pub fn raise(&mut self, prefix: &str, number: u64) {
        let highest = self.counters.entry(prefix.to_owned()).or_default();
        *highest = number.max(*highest);
    }

    pub fn is_anothers(&self, id: &str, uid: &str) -> bool {
        self.ids.get(id).is_some_and(|uids| !uids.contains(uid))
    }

    /// An id in the same sequence as `like`.
    pub fn next_id(&mut self, like: &str) -> String {
        let prefix = split(like).0;
        let number = self.counters.entry(prefix.to_owned()).or_default();
        *number = number.saturating_add(1);
        format!("{prefix}-{number:03}")
    }

    /// The name that a place has now.
    pub fn current(&self, place: &str) -> String {
        let next = |place: &&str| self.moved.get(*place).map(String::as_str).filter(|it| super::places::is_project(it));
        std::iter::successors(Some(place), next).take(64).last().unwrap_or(place).to_owned()
    }

    pub fn record_move(&mut self, from: &str, to: &str) {
        let (from, to) = (self.current(from), self.current(to));
        if from != to {
            self.moved.insert(from, to);
        }
    }
}

fn split(id: &str) -> (&str, Option<u32>) {
    let numbered = id.rsplit_once('-').and_then(|(prefix, number)| Some((prefix, Some(number.parse().ok()?))));
    numbered.unwrap_or((id, None))
}
