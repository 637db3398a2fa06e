//! Finding notes: by words, by a file, by an error.
//!
//! FTS5 only lists the notes that have a term. Its own ranking reads every match, which for a common word is most
//! of the collection; here no more than [`MAX_POSTINGS`] are read for any term.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::note::{Importance, Kind, Note, Status};
use super::rank::{self, Evidence, Query, Rarity};
use super::rows::{self, EVERY_NOTE, HAS_ERROR};
use super::{Notebook, fault, fusion, paths};
use crate::knowledge::meaning::table::Nearness;

const MAX_POSTINGS: usize = 200;
/// Notes that are read and scored in full, beyond those that were asked for.
const SPARE_CANDIDATES: usize = 25;
const MAX_UNASKED: usize = 3;

#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub kind: Option<Kind>,
    pub importance: Option<Importance>,
    pub since: Option<DateTime<Utc>>,
    /// Superseded and archived notes as well.
    pub archived: bool,
}

/// The conditions of a [`Filter`], for the values of [`Filter::values`].
const FILTERED: &str = "coalesce(type = ?3, 1) AND coalesce(importance = ?4, 1) AND coalesce(updated >= ?5, 1)";

impl Filter {
    fn values<'a>(&self, first: &'a str, limit: usize) -> impl rusqlite::Params + use<'a> {
        let since = self.since.map(|since| since.timestamp());
        let limit = i64::try_from(limit).unwrap_or(i64::MAX);
        (first, limit, self.kind.map(Kind::word), self.importance.map(Importance::word), since)
    }

    fn admits(&self, note: &Note) -> bool {
        self.kind.is_none_or(|it| it == note.kind)
            && self.importance.is_none_or(|it| it == note.importance)
            && self.since.is_none_or(|it| it <= note.updated)
    }

    fn narrows(&self) -> bool {
        self.kind.is_some() || self.importance.is_some() || self.since.is_some()
    }
}

#[derive(Clone, Debug)]
pub struct Hit {
    pub note: Note,
    pub score: f64,
    pub is_clear: bool,
}

pub fn best_first(hits: &mut Vec<Hit>, limit: usize) {
    hits.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.note.id.cmp(&a.note.id)));
    hits.truncate(limit);
}

impl Notebook<'_> {
    /// Any text is a query. One with no words lists the latest notes if it is empty, and otherwise finds nothing.
    pub fn search(&self, text: &str, filter: &Filter, limit: usize) -> Result<Vec<Hit>> {
        self.search_near(text, Nearness::default, filter, limit)
    }

    /// By its words and by its meaning. `near` is called last, as the model may still be at work.
    pub fn search_near(
        &self,
        text: &str,
        near: impl FnOnce() -> Nearness,
        filter: &Filter,
        limit: usize,
    ) -> Result<Vec<Hit>> {
        if text.trim().is_empty() {
            let as_hit = |note: Note| Hit { score: note.updated.timestamp() as f64, note, is_clear: false };
            return Ok(self.latest(filter, limit)?.into_iter().map(as_hit).collect());
        }
        let query = Query::new(text);
        let (rarity, candidates) = self.candidates(&query, filter, limit)?;
        let judge = |id: &i64| {
            let is_wanted = |note: &Note| note.project == self.project && filter.admits(note);
            let found = self.indexed(*id).map(|found| found.filter(|(note, _)| is_wanted(note))).transpose()?;
            Some(found.map(|(note, terms)| {
                let terms: HashSet<&str> = terms.split(' ').collect();
                let evidence = Evidence::of(&query, &rarity, |term| terms.contains(term));
                let score = rank::score(evidence, terms.len(), &note, self.now);
                let (clarity, is_clear) =
                    (evidence.clarity(&query, terms.len()), evidence.is_clear(&query, terms.len()));
                fusion::Match { hit: Hit { note, score, is_clear }, clarity, cosine: None }
            }))
        };
        let mut matches: Vec<fusion::Match> = candidates.iter().filter_map(judge).collect::<Result<_>>()?;
        let nearness = near();
        let nearest =
            nearness.nearest(if filter.narrows() { MAX_POSTINGS } else { limit.clamp(fusion::CROWD, MAX_POSTINGS) });
        let by_meaning = nearest.iter().filter(|(id, it)| *it >= fusion::UNRELATED && !candidates.contains(id));
        matches.extend(by_meaning.filter_map(|(id, _)| judge(id)).collect::<Result<Vec<_>>>()?);
        matches.iter_mut().for_each(|it| it.cosine = nearness.of(it.hit.note.id));
        let mut hits = fusion::fuse(matches, &nearest, &query);
        best_first(&mut hits, limit);
        Ok(hits)
    }

    fn candidates<'q>(&self, query: &'q Query, filter: &Filter, limit: usize) -> Result<(Rarity<'q>, Vec<i64>)> {
        let most = MAX_POSTINGS.max(limit);
        let all = self.postings(&[EVERY_NOTE], filter, most)?;
        let Some(&newest) = all.first() else { return Ok(Default::default()) };
        // A list that was cut short shows by its density how long it is.
        let count = |ids: &[i64]| match ids.get(most - 1) {
            Some(oldest) => most as f64 * newest as f64 / (newest - oldest + 1) as f64,
            None => ids.len() as f64,
        };
        let (mut rarity, mut weights, mut common) = (Rarity::default(), HashMap::<i64, f64>::new(), Vec::new());
        let mut add =
            |ids: Vec<i64>, weight: f64| ids.into_iter().for_each(|id| *weights.entry(id).or_default() += weight);
        for term in query.terms() {
            let ids = self.postings(&[term], filter, most)?;
            if !ids.is_empty() {
                rarity.set(term, count(&ids), count(&all));
                let word = query.words.iter().find(|word| word.stem == term);
                common.extend((ids.len() == most && word.is_some()).then_some(term));
                add(ids, rarity.of(term) * word.map_or(0.3, |word| rank::worth(word.class)));
            }
        }
        // An old note is in none of the lists that were cut short, even if it has all their words.
        common.sort_by(|a, b| rarity.of(b).total_cmp(&rarity.of(a)));
        common.truncate(4);
        if common.len() > 1 {
            let ids = self.postings(&common, filter, limit.saturating_add(SPARE_CANDIDATES))?;
            add(ids, common.iter().map(|term| rarity.of(term)).sum());
        }
        let mut ranked: Vec<(i64, f64)> = weights.into_iter().collect();
        ranked.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
        Ok((rarity, ranked.into_iter().take(limit.saturating_add(SPARE_CANDIDATES)).map(|(id, _)| id).collect()))
    }

    /// The newest notes that have all these terms. A term is only letters, digits and `_`, so quotes make it safe.
    fn postings(&self, terms: &[&str], filter: &Filter, limit: usize) -> Result<Vec<i64>> {
        let within = |is_active| {
            let scope = rows::scope(self.project, is_active);
            terms.iter().map(|term| format!("\"{scope}{term}\"")).collect::<Vec<_>>().join(" AND ")
        };
        let wanted = if filter.archived { format!("({}) OR ({})", within(true), within(false)) } else { within(true) };
        let narrowed = match filter.narrows() {
            true => &format!("EXISTS (SELECT 1 FROM notes WHERE id = note_index.rowid AND {FILTERED})"),
            false => "coalesce(?3, ?4, ?5) IS NULL",
        };
        let sql = format!("SELECT rowid FROM note_index WHERE note_index MATCH ?1 AND {narrowed} ORDER BY rowid DESC");
        let mut statement = self.db.prepare_cached(&sql)?;
        let ids = statement.query_map(filter.values(&wanted, limit), |row| row.get(0))?;
        Ok(ids.take(limit).collect::<Result<_, _>>()?)
    }

    pub(super) fn notes_under(&self, terms: &[String]) -> Result<Vec<Note>> {
        let mut ids = BTreeSet::new();
        for term in terms {
            ids.extend(self.postings(&[term], &Filter::default(), MAX_POSTINGS)?);
        }
        let notes = ids.into_iter().rev().map(|id| self.get(id)).collect::<Result<Vec<_>>>()?;
        Ok(notes.into_iter().filter(|note| note.project == self.project && note.status == Status::Active).collect())
    }

    pub fn latest(&self, filter: &Filter, limit: usize) -> Result<Vec<Note>> {
        let status = if filter.archived { "" } else { "AND status = 'active'" };
        let clauses = format!("WHERE project = ?1 {status} AND {FILTERED} ORDER BY updated DESC, id DESC LIMIT ?2");
        self.select(&clauses, filter.values(self.project, limit))
    }

    /// What matters in this project whatever the task.
    pub fn foremost(&self, limit: usize) -> Result<Vec<Hit>> {
        let mut hits = Vec::new();
        for importance in [Importance::Critical, Importance::High, Importance::Medium, Importance::Low] {
            let notes = self.latest(&Filter { importance: Some(importance), ..Filter::default() }, limit)?;
            hits.extend(notes.into_iter().map(|note| Hit {
                score: rank::standing(&note, self.now),
                note,
                is_clear: false,
            }));
        }
        best_first(&mut hits, limit);
        Ok(hits)
    }

    /// The few notes that a text is clearly about.
    pub fn clearly_about(&self, text: &str, near: impl FnOnce() -> Nearness) -> Result<Vec<Note>> {
        let hits = self.search_near(text, near, &Filter::default(), MAX_UNASKED)?;
        let best = hits.first().map_or(0.0, |hit| hit.score);
        Ok(hits.into_iter().filter(|hit| hit.is_clear && hit.score >= 0.7 * best).map(|hit| hit.note).collect())
    }

    /// The notes that affect a path, newest first.
    pub fn affecting(&self, path: &str) -> Result<Vec<Note>> {
        let mut notes = self.notes_under(&paths::terms_above(path))?;
        notes.retain(|note| note.affects.iter().any(|pattern| paths::covers(pattern, path)));
        Ok(notes)
    }

    /// The notes that hold a fix for the error in a command's output.
    pub fn fixes_for(&self, output: &str) -> Result<Vec<Note>> {
        let hits = match fault::headline(output) {
            Some(headline) => self.search(&headline, &Filter::default(), 10)?,
            None => Vec::new(),
        };
        let (output, with_error) = (fault::signature(output), self.notes_under(&[HAS_ERROR.to_owned()])?);
        let mut fixes: Vec<Note> = Vec::new();
        for note in hits.iter().map(|hit| &hit.note).chain(&with_error) {
            if note.error.as_ref().is_some_and(|error| fault::is_in(error, &output)) && !fixes.contains(note) {
                fixes.push(note.clone());
            }
        }
        let tells_of_it = |hit: &Hit| {
            hit.is_clear && hit.note.error.is_none() && matches!(hit.note.kind, Kind::Bugfix | Kind::Workaround)
        };
        fixes.extend(hits.into_iter().take(1).filter(tells_of_it).map(|hit| hit.note));
        fixes.truncate(MAX_UNASKED);
        Ok(fixes)
    }

    /// The keys of the projects that have notes.
    pub fn projects(&self) -> Result<Vec<String>> {
        let mut statement = self.db.prepare("SELECT DISTINCT project FROM notes")?;
        Ok(statement.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }
}
