//! Saving a note: as a new one, as a revision of its topic, or not at all when it is known.

use std::collections::BTreeSet;

use anyhow::Result;

use super::cues::Cues;
use super::note::{Importance, Kind, Note, Origin, Status};
use super::search::Filter;
use super::terms::{self, Class};
use super::{Notebook, paths};

/// A hook saves nothing whose words are this far in one note already.
const KNOWN_SHARE: f64 = 0.75;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Operation {
    Created,
    Revised,
    Known,
}

/// The type and importance, if they were given and are not just the defaults.
pub type Stated = (Option<Kind>, Option<Importance>);

pub struct Saved {
    pub note: Note,
    pub operation: Operation,
    pub superseded: Vec<i64>,
}

impl Notebook<'_> {
    /// `replaces` names notes to supersede, beside the decisions that this one is seen to override.
    pub fn save(&self, note: Note, stated: Stated, replaces: &[i64]) -> Result<Saved> {
        let note = Note { project: self.project.to_owned(), ..note }.cleaned()?;
        self.atomically(|| {
            let (mut note, operation) = match self.earlier(&note)? {
                Some(known) if note.origin == Origin::Auto => {
                    return Ok(Saved { note: known, operation: Operation::Known, superseded: Vec::new() });
                }
                Some(earlier) => {
                    let revised = revised(&earlier, note, stated);
                    let is_same =
                        Note { updated: earlier.updated, commit: earlier.commit.clone(), ..revised.clone() } == earlier;
                    self.keep_wording(&earlier, &revised)?;
                    if is_same { (earlier, Operation::Known) } else { (revised, Operation::Revised) }
                }
                None => (note, Operation::Created),
            };
            note.id = self.put(&note)?;
            let mut older = replaces.iter().map(|id| self.get(*id)).collect::<Result<Vec<_>>>()?;
            older.extend(self.overridden_by(&note)?.into_iter().filter(|old| !replaces.contains(&old.id)));
            older.retain(|old| old.id != note.id);
            let superseded = older.iter().map(|old| old.id).collect();
            for old in older {
                self.put(&Note { status: Status::Superseded, superseded_by: Some(note.id), ..old })?;
            }
            Ok(Saved { note, operation, superseded })
        })
    }

    /// Archives a copy of a note whose text a revision is about to replace.
    pub(super) fn keep_wording(&self, old: &Note, new: &Note) -> Result<()> {
        let texts = |it: &Note| {
            [
                Some(it.content.clone()),
                it.rationale.clone(),
                it.error.clone(),
                it.solution.clone(),
                it.code_snippet.clone(),
            ]
        };
        let is_lost = |(old, new): (Option<String>, Option<String>)| {
            old.is_some_and(|old| !new.unwrap_or_default().to_lowercase().contains(&old.to_lowercase()))
        };
        if texts(old).into_iter().zip(texts(new)).any(is_lost) {
            self.put(&Note { id: 0, status: Status::Archived, superseded_by: Some(old.id), ..old.clone() })?;
        }
        Ok(())
    }

    /// The note that this one repeats or revises.
    pub(super) fn earlier(&self, note: &Note) -> Result<Option<Note>> {
        if let Some(topic) = &note.topic_key {
            let clauses = "INDEXED BY notes_by_topic WHERE project = ?1 AND topic_key = ?2 \
                ORDER BY status = 'active', superseded_by IS NULL, origin = 'hand', id";
            if let Some(found) = self.select(clauses, (&note.project, topic))?.pop() {
                return Ok(Some(found));
            }
        }
        let clauses = "INDEXED BY notes_by_fingerprint WHERE fingerprint = ?1 AND project = ?2";
        let mut same = self.select(clauses, (note.fingerprint(), &note.project))?;
        same.retain(|other| note.topic_key.is_none() || other.topic_key.is_none());
        if !same.is_empty() || note.origin != Origin::Auto {
            return Ok(same.pop());
        }
        let subject = terms::subject(&note.content);
        let reverses = |other: &Note| note.kind == Kind::Decision && is_reversal(note, other);
        let similar = self.search(&note.content, &Filter::default(), 5)?.into_iter().map(|hit| hit.note);
        let mut similar = similar.filter(|other| !reverses(other));
        Ok(similar.find(|other| terms::share(&subject, &terms::subject(&other.searchable_text())) >= KNOWN_SHARE))
    }

    fn overridden_by(&self, note: &Note) -> Result<Vec<Note>> {
        if note.kind != Kind::Decision {
            return Ok(Vec::new());
        }
        let terms: Vec<String> =
            note.affects.iter().flat_map(|path| paths::terms_above(paths::fixed_part(path))).collect();
        let mut older = self.notes_under(&terms)?;
        // Decisions about single files in a folder that this one affects whole.
        let filter = Filter { kind: Some(Kind::Decision), ..Filter::default() };
        let similar = self.search(&note.searchable_text(), &filter, 20)?.into_iter().map(|hit| hit.note);
        let similar: Vec<Note> = similar.filter(|other| !older.contains(other)).collect();
        older.extend(similar);
        older.retain(|old| {
            let may_yield = note.origin != Origin::Auto || old.origin == Origin::Auto;
            may_yield
                && old.kind == Kind::Decision
                && paths::overlap(&old.affects, &note.affects)
                && overrides(note, old)
        });
        Ok(older)
    }

    /// Brings back the user's notes that an earlier release let an automatic or a deleted one supersede.
    pub fn unbury(&self) -> Result<()> {
        let buried = "WHERE status = 'superseded' AND origin != 'auto' AND superseded_by IS NOT NULL \
            AND superseded_by NOT IN (SELECT id FROM notes WHERE origin != 'auto')";
        self.select(buried, [])?.iter().try_for_each(|note| self.restore(note.id).map(drop))
    }

    /// Makes a superseded, archived or retired note active again.
    pub fn restore(&self, id: i64) -> Result<Note> {
        self.atomically(|| {
            let note = self.get(id)?;
            let origin = if note.origin == Origin::Auto { Origin::Hand } else { note.origin };
            let note = Note { status: Status::Active, superseded_by: None, origin, ..note };
            self.put(&note).map(|_| note)
        })
    }
}

/// What the new version leaves unsaid stays as it was.
fn revised(earlier: &Note, new: Note, (kind, importance): Stated) -> Note {
    let old = earlier.clone();
    let or_old = |new: Vec<String>, old: Vec<String>| if new.is_empty() { old } else { new };
    Note {
        id: old.id,
        created: old.created,
        uses: old.uses,
        related: old.related,
        kind: kind.unwrap_or(old.kind),
        importance: importance.unwrap_or(old.importance),
        samples: if new.samples.is_empty() && old.content == new.content { old.samples } else { new.samples },
        tags: or_old(new.tags, old.tags),
        affects: or_old(new.affects, old.affects),
        topic_key: new.topic_key.or(old.topic_key),
        change_name: new.change_name.or(old.change_name),
        error: new.error.or(old.error),
        session: old.session.or(new.session),
        // A reason or a solution belongs to the content that it came with.
        rationale: new.rationale.or(old.rationale.filter(|_| old.content == new.content)),
        solution: new.solution.or(old.solution.filter(|_| old.content == new.content)),
        code_snippet: new.code_snippet.or(old.code_snippet.filter(|_| old.content == new.content)),
        ..new
    }
}

/// "B instead of A" has the very words of "A instead of B".
fn is_reversal(new: &Note, old: &Note) -> bool {
    let first_named = |note: &Note, other: &Note| {
        let shared = terms::subject(&other.content);
        let named = terms::words(&note.content).into_iter().filter(|word| shared.contains(&word.stem));
        named.map(|word| word.stem).find(|stem| !Cues::of(stem).has("decision") && stem != "decid")
    };
    let chosen = |note: &Note| super::cues::chosen_technology(&note.content);
    chosen(new) != chosen(old)
        || (Cues::of(&new.content).has("override") && first_named(new, old) != first_named(old, new))
}

/// Two decisions about one file may both hold. The newer overrides if it is on the same subject, and less of that
/// is needed when it says that it replaces something.
fn overrides(new: &Note, old: &Note) -> bool {
    let subject = |note: &Note| -> Vec<BTreeSet<String>> {
        let of_paths = terms::subject(&note.affects.join(" "));
        let words = terms::words(&note.content).into_iter().filter(|word| word.class <= Class::Pair);
        let words = words.filter(|word| {
            !of_paths.contains(&word.stem) && !["decid", "chose", "instead", "rather"].contains(&&*word.stem)
        });
        words.map(|word| word.kin.into_iter().chain([word.stem]).collect()).collect()
    };
    let (ours, theirs) = (subject(new), subject(old));
    let shared = ours.iter().filter(|word| theirs.iter().any(|other| !word.is_disjoint(other))).count();
    let share = shared as f64 / ours.len().min(theirs.len()).max(1) as f64;
    match (Cues::of(&new.content).has("override"), new.origin == Origin::Auto) {
        (true, false) => shared > 0,
        (true, true) => share >= 0.25,
        (false, _) => share >= 0.5,
    }
}
