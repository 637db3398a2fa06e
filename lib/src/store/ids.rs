//! Rule ids. One sequence per prefix serves all of a user's shelves, and no number is given out twice.

use std::collections::BTreeMap;

use anyhow::Result;

use super::Store;
use super::shelf::Shelf;
use super::transaction::Transaction;
use crate::base::files;
use crate::rules::id;
use crate::rules::id::RuleId;
use crate::rules::rule::ShelfKind;

type Counters = BTreeMap<String, u64>;

impl Transaction<'_> {
    /// `shelves` are looked at too, for ids that were written by hand.
    pub fn next_id(&mut self, prefix: &str, shelves: &[Shelf]) -> Result<RuleId> {
        let mut counters = read(self.store)?;
        let id = loop {
            let number = counters.entry(prefix.to_owned()).or_default();
            *number += 1;
            let id = RuleId::numbered(prefix, *number);
            let taken = shelves.iter().map(|shelf| shelf.with_id(&id)).collect::<Result<Vec<_>>>()?;
            if taken.iter().all(Vec::is_empty) {
                break id;
            }
        };
        self.set_id_counters(&counters)?;
        Ok(id)
    }

    /// The highest number given out, by prefix.
    pub fn id_counters(&self) -> Result<Counters> {
        read(self.store)
    }

    /// At once and outside the undo history, so that neither a crash nor an undo frees a number.
    pub fn set_id_counters(&self, counters: &Counters) -> Result<()> {
        files::replace(&self.store.root().join("ids.json"), &serde_json::to_vec_pretty(counters)?)
    }

    /// Moves each sequence past these ids, which were given out elsewhere.
    pub fn reserve_ids<'i>(&mut self, ids: impl IntoIterator<Item = &'i str>) -> Result<()> {
        let before = read(self.store)?;
        let mut counters = before.clone();
        ids.into_iter().for_each(|id| count_past(&mut counters, id));
        if counters == before { Ok(()) } else { self.set_id_counters(&counters) }
    }
}

fn count_past(counters: &mut Counters, id: &str) {
    if let Some((prefix, number)) = id::parts(id) {
        let highest = counters.entry(prefix.to_owned()).or_default();
        *highest = number.max(*highest);
    }
}

/// If the file is lost or damaged, the rule files tell.
fn read(store: &Store) -> Result<Counters> {
    let written = files::read_if_present(&store.root().join("ids.json"))?;
    if let Some(counters) = written.and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
        return Ok(counters);
    }
    let mut counters = Counters::new();
    let projects = store.project_folders().into_iter().map(|folder| (ShelfKind::Project, folder));
    for (kind, folder) in projects.chain([(ShelfKind::Global, store.root().to_owned())]) {
        for rule in Shelf::new(store, kind, folder.join("memory")).all()? {
            count_past(&mut counters, &rule.atomic_id);
        }
    }
    Ok(counters)
}
