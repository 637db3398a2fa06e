//! What a sync has to tell the user.

use std::collections::BTreeSet;

use serde::Serialize;

use super::apply::{Arrival, is_active};
use super::side::Side;
use crate::text::count;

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

    pub(super) fn tell(&mut self, arrival: &Arrival) {
        let (merged, rules) = (arrival.merged, &arrival.merged.rules);
        for (entry, from) in merged.renumbered.iter().filter_map(|(uid, old)| Some((rules.get(uid)?, old.clone()))) {
            self.renumbered.push(Renumbering { from, to: entry.id(), description: entry.description() });
        }
        for (entry, other) in arrival.conflicts() {
            let remedy =
                if is_active(entry) && is_active(other) { " `tellonce pending` asks which holds." } else { "" };
            let (entry, other) = (entry.cite(), other.cite());
            self.conflicts.push(format!("two machines disagree, so both sides are kept: {other} and {entry}.{remedy}"));
        }
        let kept = |uid: &String| {
            format!("{} was deleted on one machine and changed on another, so it is kept.", rules[uid].cite())
        };
        self.conflicts.extend(merged.restored.iter().map(kept));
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
