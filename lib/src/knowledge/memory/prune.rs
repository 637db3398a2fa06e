//! Moving notes and sessions to the archive. Nothing here deletes.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::history::Record;
use super::note::{Kind, Note, Status};
use super::{Notebook, paths};

const KEPT_DECISIONS: usize = 50;
const KEPT_LEARNINGS: usize = 30;

#[derive(Default)]
pub struct Surplus {
    /// Each with the reason.
    pub notes: Vec<(Note, &'static str)>,
    pub sessions: Vec<Record>,
}

impl Notebook<'_> {
    /// What is over the standing limits, which count only what hooks saved; and all that is unused since `cutoff`.
    pub fn surplus(
        &self,
        root: &Path,
        cutoff: Option<DateTime<Utc>>,
        cited: impl Fn() -> Result<BTreeSet<i64>>,
    ) -> Result<Surplus> {
        let mut notes = Vec::new();
        if let Some(cutoff) = cutoff {
            let clauses = "WHERE project = ?1 AND status = 'active' AND max(updated, coalesce(last_used, 0)) <= ?2";
            let unused = self.select(clauses, (self.project, cutoff.timestamp()))?;
            notes.extend(unused.into_iter().map(|note| (note, "not changed or used since then")));
        }
        let least_used_first = |kind: Kind| -> Result<Vec<Note>> {
            let clauses = "INDEXED BY notes_saved_unasked WHERE project = ?1 AND status = 'active' AND origin = 'auto' \
                           AND type = ?2 ORDER BY max(updated, coalesce(last_used, 0)), id";
            let found = self.select(clauses, (self.project, kind.word()))?;
            Ok(found.into_iter().filter(|note| !notes.iter().any(|(taken, _)| taken.id == note.id)).collect())
        };
        let (mut decisions, mut learnings) = (least_used_first(Kind::Decision)?, least_used_first(Kind::Insight)?);

        let is_there = |pattern: &String| root.join(paths::fixed_part(pattern)).exists();
        let is_orphan = |note: &Note| !note.affects.is_empty() && !note.affects.iter().any(is_there);
        let excess = decisions.len().saturating_sub(KEPT_DECISIONS);
        decisions.sort_by_cached_key(|note| excess > 0 && !is_orphan(note));
        for note in decisions.into_iter().take(excess) {
            let reason = if is_orphan(&note) { "its paths are gone" } else { "over the limit for decisions" };
            notes.push((note, reason));
        }
        let excess = learnings.len().saturating_sub(KEPT_LEARNINGS);
        if excess > 0 {
            let cited = cited()?;
            learnings.retain(|note| !cited.contains(&note.id));
            notes.extend(learnings.into_iter().take(excess).map(|note| (note, "over the limit for learnings")));
        }
        Ok(Surplus { notes, sessions: self.surplus_sessions(cutoff)? })
    }

    pub fn archive(&self, surplus: &Surplus) -> Result<()> {
        if surplus.notes.is_empty() && surplus.sessions.is_empty() {
            return Ok(());
        }
        self.atomically(|| {
            for (note, _) in &surplus.notes {
                // Read again, as another session may have revised or deleted it.
                if let Some((note, _)) = self.indexed(note.id)?.filter(|(now, _)| now.updated == note.updated) {
                    self.put(&Note { status: Status::Archived, ..note })?;
                }
            }
            self.archive_sessions(&surplus.sessions)
        })
    }
}
