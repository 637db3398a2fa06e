//! What a merge decided about a rule without asking. It is marked in the rule, so that each machine tells its user.

use super::entry::Entry;
use crate::base::text::{one_line, random_id};
use crate::rules::rule::Rule;

pub const KEY: &str = "sync_merge";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Settlement {
    /// One machine retired it and another changed it.
    Kept,
    /// It has changes of two machines, and so does what neither did.
    Joined,
}

impl Settlement {
    pub fn mark(self, entry: &mut Entry) {
        entry.document.set(KEY, &format!("{}-{}", self.word(), random_id()));
    }

    /// The one that `entry` is marked with, unless it is `known` from that version of the rule.
    pub fn news(entry: &Entry, known: Option<&Entry>) -> Option<Self> {
        let mark = entry.document.word(KEY);
        let mark = mark.as_ref().filter(|_| mark != known.and_then(|known| known.document.word(KEY)))?;
        [Self::Kept, Self::Joined].into_iter().find(|settlement| mark.starts_with(settlement.word()))
    }

    pub fn explain(self, entry: &Entry) -> String {
        let (rule, id) = (entry.cite(), entry.id());
        match self {
            Self::Kept => format!(
                "{rule} was forgotten, replaced or deleted on one machine and changed on another, so it is kept."
            ),
            Self::Joined => {
                let checked = entry.rule().filter(|rule| rule.has_checks());
                let force =
                    |it: Rule| format!(" ({}: {})", it.enforcement, one_line(&it.fingerprint.describe_briefly()));
                let force = checked.map(force).unwrap_or_default();
                format!("{rule} has the changes of two machines{force}; `tellonce rule show {id}` shows it.")
            }
        }
    }

    fn word(self) -> &'static str {
        match self {
            Self::Kept => "kept",
            Self::Joined => "joined",
        }
    }
}
