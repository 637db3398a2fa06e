//! What a sync has to tell the user.

use std::collections::BTreeSet;

use serde::Serialize;

use super::apply::Arrival;
use super::entry::Entries;
use super::settlement::Settlement;
use super::side::Side;
use crate::base::text::count;

#[derive(Debug, Default, Serialize)]
pub struct Summary {
    pub remote: String,
    /// Rules that were added, changed or deleted on this machine, and on the remote.
    pub received: usize,
    pub sent: usize,
    pub renumbered: Vec<Renumbering>,
    pub conflicts: Vec<String>,
    pub left_out: BTreeSet<String>,
    pub notes: Vec<String>,
    /// Why the push failed.
    pub not_sent: Option<String>,
    /// It neither lost a race nor the connection, so another try would end the same.
    #[serde(skip)]
    pub is_refused: bool,
}

#[derive(Debug, Serialize)]
pub struct Renumbering {
    pub from: String,
    pub to: String,
    pub description: String,
}

impl Summary {
    /// Notes the files that take no part, and returns their paths in lower case.
    pub(super) fn leave_out(&mut self, sides: [&Side; 2]) -> BTreeSet<String> {
        let files = sides.into_iter().flat_map(|side| &side.left_out);
        self.left_out.extend(files.clone().map(|it| it.note.clone()));
        files.map(|it| format!("{}/{}", it.place, it.file).to_lowercase()).collect()
    }

    /// Of the merges that are marked in `known` rules the user need not hear.
    pub(super) fn tell(&mut self, arrival: &Arrival, known: &Entries) {
        let (merged, rules) = (arrival.merged, &arrival.merged.rules);
        for (entry, from) in merged.renumbered.iter().filter_map(|(uid, old)| Some((rules.get(uid)?, old.clone()))) {
            self.renumbered.push(Renumbering { from, to: entry.id(), description: entry.description() });
        }
        self.renumbered.sort_by(|a, b| a.from.cmp(&b.from));
        for (entry, other) in arrival.conflicts() {
            let remedy =
                if entry.is_active() && other.is_active() { " `tellonce pending` asks which holds." } else { "" };
            let (entry, other) = (entry.cite(), other.cite());
            self.conflicts.push(format!("two machines disagree, so both sides are kept: {other} and {entry}.{remedy}"));
        }
        for (uid, entry) in arrival.changed().into_iter().map(|uid| (uid, &rules[uid])) {
            let before = arrival.ours.rules.get(uid);
            let news = Settlement::news(entry, known.get(uid));
            self.conflicts.extend(news.map(|settlement| settlement.explain(entry)));
            if !entry.is_active() && before.is_some_and(|it| it.is_active()) {
                self.notes.push(match &entry.document.words("superseded_by")[..] {
                    [] => format!("{} was forgotten on another machine.", entry.cite()),
                    ids => format!("{} is replaced by {}.", entry.cite(), ids.join(" and ")),
                });
            }
        }
        self.notes.extend(arrival.deleted().map(|entry| format!("{} was deleted on another machine.", entry.id())));
        if !merged.vanished.is_empty() {
            let gone = count(merged.vanished.len(), "rule");
            self.notes.push(format!(
                "Archived {gone} that had gone from this machine; `tellonce rule list --all` shows them."
            ));
        }
        let waiting = rules
            .iter()
            .filter(|(uid, it)| !arrival.places.is_in_use(&it.place) && !arrival.ours.rules.contains_key(*uid));
        let waiting = waiting.map(|(_, entry)| &entry.place).filter(|place| super::places::needs_a_sync_to_meet(place));
        let projects = waiting.collect::<BTreeSet<_>>().len();
        if projects > 0 {
            let projects = count(projects, "project");
            self.notes
                .push(format!("Rules of {projects} with no remote are waiting: run `tellonce sync` once inside each."));
        }
    }
}
