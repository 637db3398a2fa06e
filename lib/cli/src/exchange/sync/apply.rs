//! Brings the result of a merge into this machine's store.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;

use super::combine::CONFLICT;
use super::entry::Entry;
use super::merge::Merged;
use super::places::Places;
use super::side::Side;
use crate::base::text::count;
use crate::context::Context;
use crate::rulebook::{change, learning};
use crate::rules::id::RuleId;
use crate::store::log::Log;
use crate::store::pending::{Question, Queue};
use crate::store::transaction::Transaction;

const QUEUE: &str = "obs_log/pending_queue.jsonl";

pub struct Arrival<'a> {
    pub cx: &'a Context,
    pub places: &'a Places,
    pub ours: &'a Side,
    pub merged: &'a Merged,
}

impl Arrival<'_> {
    /// The `uid`s of the rules that it adds or changes.
    pub fn changed(&self) -> Vec<&String> {
        let is_changed = |(uid, entry): &(&String, &Entry)| {
            self.ours.rules.get(*uid) != Some(entry) || self.ours.sources[*uid].0 != self.path_of(uid, entry)
        };
        self.merged.rules.iter().filter(is_changed).map(|(uid, _)| uid).collect()
    }

    /// Completes "Undid: …".
    pub fn describe(&self) -> String {
        let (changed, added): (Vec<_>, Vec<_>) =
            self.changed().into_iter().partition(|uid| self.ours.rules.contains_key(*uid));
        let kinds = [
            (added.len(), "added"),
            (changed.len(), "changed"),
            (self.deleted().count(), "deleted for good, which cannot be undone"),
        ];
        let part = |(at, (number, what)): (usize, (usize, &str))| {
            format!("{} {what}", if at == 0 { count(number, "rule") } else { number.to_string() })
        };
        let parts: Vec<String> = kinds.into_iter().filter(|(number, _)| *number > 0).enumerate().map(part).collect();
        format!("the sync ({})", parts.join(", "))
    }

    /// Apart from the other changes, as the history may not keep their words.
    pub fn stage_deletions(&self, transaction: &mut Transaction) -> Result<()> {
        for (uid, entry) in self.ours.rules.iter().filter(|(uid, _)| !self.merged.rules.contains_key(*uid)) {
            change::scrub_logs(self.cx, &entry.id(), &entry.description())?;
            transaction.scrub_history(&[&entry.id(), &entry.description()].map(String::as_str))?;
            transaction.remove(&self.ours.sources[uid].0)?;
        }
        Ok(())
    }

    pub fn stage(&self, transaction: &mut Transaction) -> Result<()> {
        let mut writes = Vec::new();
        for (uid, entry) in &self.merged.rules {
            let (path, source) = (self.path_of(uid, entry), self.ours.sources.get(uid));
            if let Some((old, _)) = source.filter(|(old, _)| *old != path) {
                transaction.remove(old)?;
            }
            if source.is_none_or(|(old, document)| *old != path || *document != entry.document) {
                writes.push((path, entry.document.to_string()));
            }
        }
        // After the removals, as a rule may take the name that another has left.
        writes.into_iter().try_for_each(|(path, text)| transaction.write(&path, text))?;
        self.renumber_queues(transaction)?;
        self.ask_about_conflicts(transaction)
    }

    /// The logs have locks of their own, so they follow once the rules are in place.
    pub fn renumber_logs(&self) -> Result<()> {
        let new_ids = self.new_ids();
        for folder in self.cx.store.project_folders().iter().filter(|_| !new_ids.is_empty()) {
            for name in ["observations.jsonl", "compliance_log.jsonl"] {
                Log::new(folder.join("obs_log").join(name)).rewrite(|line| {
                    replace_ids(line, &new_ids);
                    true
                })?;
            }
        }
        learning::renumber_learned(self.cx, &new_ids)
    }

    fn path_of(&self, uid: &str, entry: &Entry) -> PathBuf {
        let folder = self.ours.sources.get(uid).and_then(|(path, _)| path.parent());
        self.places.folder_for(&entry.place, folder).join(&entry.file)
    }

    pub fn deleted(&self) -> impl Iterator<Item = &Entry> {
        self.ours.rules.iter().filter(|(uid, _)| !self.merged.rules.contains_key(*uid)).map(|(_, entry)| entry)
    }

    fn new_ids(&self) -> BTreeMap<String, String> {
        let renumbered = self.merged.renumbered.iter();
        renumbered.filter_map(|(uid, old)| Some((old.clone(), self.merged.rules.get(uid)?.id()))).collect()
    }

    /// The conflicts that this machine has not seen yet: the rule that was set apart, then the other.
    pub fn conflicts(&self) -> Vec<(&Entry, &Entry)> {
        let other_id = |entry: &Entry| entry.document.word(CONFLICT);
        let is_new = |uid: &String, entry| self.ours.rules.get(uid).and_then(other_id) != other_id(entry);
        let pair =
            |entry| Some((entry, other_id(entry).and_then(|id| self.merged.rules.values().find(|it| it.id() == id))?));
        self.merged
            .rules
            .iter()
            .filter(|(uid, entry)| is_new(uid, entry))
            .filter_map(|(_, entry)| pair(entry))
            .collect()
    }

    fn ask_about_conflicts(&self, transaction: &mut Transaction) -> Result<()> {
        for (entry, other) in self.conflicts().into_iter().filter(|(a, b)| a.is_active() && b.is_active()) {
            let shelf = self.places.folder_for(&entry.place, None);
            let project = shelf.parent().filter(|folder| *folder != self.cx.store.root());
            let queue = Queue { path: project.unwrap_or(&self.cx.project.folder).join(QUEUE) };
            let question = Question::Conflict { rule: RuleId::new(entry.id()), other: RuleId::new(other.id()) };
            queue.add(transaction, question, &entry.description(), self.cx.now)?;
        }
        Ok(())
    }

    fn renumber_queues(&self, transaction: &mut Transaction) -> Result<()> {
        let new_ids = self.new_ids();
        for folder in self.cx.store.project_folders().iter().filter(|_| !new_ids.is_empty()) {
            let Some(text) = transaction.read(&folder.join(QUEUE))? else { continue };
            let mended = |line: &str| match serde_json::from_str(line) {
                Ok(mut entry) => {
                    replace_ids(&mut entry, &new_ids);
                    format!("{entry}\n")
                }
                Err(_) => format!("{line}\n"),
            };
            transaction.write(&folder.join(QUEUE), text.lines().map(mended).collect())?;
        }
        Ok(())
    }
}

fn replace_ids(value: &mut Value, new_ids: &BTreeMap<String, String>) {
    match value {
        Value::String(text) => new_ids.get(text).into_iter().for_each(|new| text.clone_from(new)),
        Value::Array(items) => items.iter_mut().for_each(|item| replace_ids(item, new_ids)),
        Value::Object(fields) => fields.values_mut().for_each(|field| replace_ids(field, new_ids)),
        _ => {}
    }
}
