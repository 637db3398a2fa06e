//! Adds a turn to its session's record.

use std::path::Path;

use super::digest;
use super::history::Record;
use super::journal::{Entry, Fact};
use crate::base::text::count;

const MAX_FILES: usize = 200;
const USUAL_PLANS: [&str; 4] = ["PLAN.md", "plan.md", "TODO.md", "docs/PLAN.md"];

impl Record {
    pub fn bring_up_to_date(&mut self, summary: Option<String>, plans: &[Entry], new: &[Entry], root: &Path) {
        let edited = digest::edited(new);
        // A closing question and its answer do not replace the account of the work.
        let tells_more = self.files.is_empty() || !edited.is_empty() || self.summary.is_empty();
        let new_files: Vec<String> = edited.into_iter().filter(|path| !self.files.contains(path)).collect();
        self.files.extend(new_files);
        self.files.truncate(MAX_FILES);
        for entry in new {
            match (&entry.fact, &mut self.tests) {
                // Other tests, or fewer, that pass do not mend those that failed.
                (Fact::Tested(tests), Some(known))
                    if tests.ok && !known.ok && !known.outdated && !known.command.starts_with(&tests.command) => {}
                (Fact::Tested(tests), known) => *known = Some(tests.clone()),
                (Fact::Edited(path), Some(tests)) => tests.outdated |= !digest::is_plan_file(path),
                _ => {}
            }
        }

        let list = digest::progress(&digest::todo_list(plans), None);
        let follows = |entry: &Entry| match (&entry.fact, &list) {
            (Fact::Edited(path), _) => digest::is_plan_file(path) && self.follow_plan(root, path),
            (Fact::Planned(_), Some((plan, todos))) => {
                (self.plan, self.todos) = (Some(plan.clone()), todos.clone());
                true
            }
            _ => false,
        };
        if !new.iter().rev().any(follows) && self.plan.as_ref().is_none_or(|plan| plan.file.is_some()) {
            let followed = self.plan.as_ref().and_then(|plan| plan.file.clone());
            followed.as_deref().into_iter().chain(USUAL_PLANS).any(|file| self.follow_plan(root, file));
        }

        match summary.filter(|_| tells_more) {
            Some(summary) => self.summary = summary,
            None if self.summary.is_empty() => self.summary = self.bare_summary().unwrap_or_default(),
            None => {}
        }
    }

    /// From what it did, without anything that the agent said.
    pub(super) fn bare_summary(&self) -> Option<String> {
        match &self.files[..] {
            [only] => Some(format!("Edited {only}.")),
            [first, rest @ ..] => Some(format!("Edited {first} and {}.", count(rest.len(), "other file"))),
            _ if self.tests.is_some() => Some("Ran the tests.".to_owned()),
            _ => self.plan.as_ref().filter(|plan| plan.file.is_none()).map(|_| "Made a plan.".to_owned()),
        }
    }
}
