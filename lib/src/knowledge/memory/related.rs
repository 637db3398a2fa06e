//! Notes that belong together: in time, by what they share, and through the files that a task will reach.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;

use super::note::Note;
use super::search::{Filter, Hit};
use super::{Notebook, paths, terms};
use crate::knowledge::meaning::table::Nearness;

const BRANCHES: usize = 5;
const MAX_TREE: usize = 100;

#[derive(Debug, Serialize)]
pub struct Connection {
    #[serde(flatten)]
    pub note: Note,
    /// What it shares with the note above it.
    pub via: Vec<String>,
    pub connections: Vec<Connection>,
}

impl Notebook<'_> {
    /// The notes of its project that were saved just before and just after one, oldest first.
    pub fn around(&self, note: &Note, window: u32) -> Result<(Vec<Note>, Vec<Note>)> {
        let side = |comparison: &str, order: &str| {
            let clauses = format!(
                "WHERE project = ?1 AND (created, id) {comparison} (?2, ?3) ORDER BY created {order}, id {order} LIMIT ?4"
            );
            self.select(&clauses, (&note.project, note.created.timestamp(), note.id, window))
        };
        Ok((side("<", "DESC")?.into_iter().rev().collect(), side(">", "ASC")?))
    }

    /// A tree in which each note shows once, as near to the root as it can.
    pub fn connections(&self, note: &Note, depth: u32) -> Result<Vec<Connection>> {
        self.of(&note.project).grow(note, depth, &mut BTreeSet::from([note.id]))
    }

    fn grow(&self, note: &Note, depth: u32, seen: &mut BTreeSet<i64>) -> Result<Vec<Connection>> {
        if depth == 0 || seen.len() > MAX_TREE {
            return Ok(Vec::new());
        }
        let fresh: Vec<_> =
            self.linked(note)?.into_iter().filter(|(other, _)| seen.insert(other.id)).take(BRANCHES).collect();
        let branch = |(note, via)| Ok(Connection { connections: self.grow(&note, depth - 1, seen)?, note, via });
        fresh.into_iter().map(branch).collect()
    }

    /// Those that share most come first.
    fn linked(&self, note: &Note) -> Result<Vec<(Note, Vec<String>)>> {
        let clauses = "WHERE superseded_by = ?1 OR id = ?2 OR id IN (SELECT value FROM json_each(?3))";
        let mut others =
            self.select(clauses, (note.id, note.superseded_by, serde_json::json!(note.related).to_string()))?;
        let names = note.tags.iter().chain(&note.topic_key).chain(&note.change_name);
        for text in names.chain(&note.affects).take(20).chain([&note.content]) {
            others.extend(self.search(text, &Filter::default(), 15)?.into_iter().map(|hit| hit.note));
        }
        let mut seen = BTreeSet::from([note.id]);
        others.retain(|other| seen.insert(other.id));
        let mut linked: Vec<_> = others.into_iter().map(|other| (shared(note, &other), other)).collect();
        linked.retain(|(via, _)| !via.is_empty());
        linked.sort_by_key(|(via, _)| std::cmp::Reverse(via.len()));
        Ok(linked.into_iter().map(|(via, other)| (other, via)).collect())
    }

    /// What matches a task, then what is connected to that, then what affects the files near those that it names.
    pub fn anticipate(
        &self,
        task: &str,
        nearness: Nearness,
        named_files: &[String],
        limit: usize,
    ) -> Result<Vec<(Note, String)>> {
        let mut direct = self.search_near(task, || nearness, &Filter::default(), limit.div_ceil(2))?;
        let best = direct.first().map_or(1.0, |hit| hit.score);
        direct.retain(|hit| hit.score >= best / 2.0);
        let mut found: Vec<(Hit, String)> = Vec::new();
        let mut add = |note: Note, score: f64, why: String| {
            if !found.iter().any(|(hit, _)| hit.note.id == note.id) {
                found.push((Hit { note, score, is_clear: false }, why));
            }
        };
        direct.iter().for_each(|hit| add(hit.note.clone(), hit.score, "matches the task".to_owned()));
        for file in named_files.iter().chain(direct.iter().flat_map(|hit| &hit.note.affects)).take(20) {
            self.affecting(file)?.into_iter().for_each(|note| add(note, best * 0.5, format!("affects {file}")));
        }
        for file in named_files.iter().take(BRANCHES) {
            for near in crate::knowledge::graph::neighbours(self.db, self.project, file)?.iter().take(20) {
                let why = format!("affects {near}, which is next to {file} in the graph");
                self.affecting(near)?.into_iter().for_each(|note| add(note, best * 0.3, why.clone()));
            }
        }
        for hit in direct.iter().take(BRANCHES) {
            for (note, via) in self.linked(&hit.note)?.into_iter().take(BRANCHES) {
                add(note, hit.score * 0.4, format!("{} with #{}", via.join(", "), hit.note.id));
            }
        }
        found.retain(|(hit, _)| hit.note.status == super::note::Status::Active);
        found.sort_by(|a, b| b.0.score.total_cmp(&a.0.score));
        Ok(found.into_iter().take(limit).map(|(hit, why)| (hit.note, why)).collect())
    }
}

fn shared(note: &Note, other: &Note) -> Vec<String> {
    let family = |note: &Note| note.topic_key.as_ref().and_then(|key| key.split(['/', ':']).next()).map(str::to_owned);
    let tags = note.tags.iter().filter(|tag| other.tags.iter().any(|theirs| theirs.eq_ignore_ascii_case(tag)));
    let files = note.affects.iter().filter(|path| paths::overlap(std::slice::from_ref(path), &other.affects));
    let mut via: Vec<String> =
        tags.map(|tag| format!("tag {tag}")).chain(files.map(|it| format!("file {it}"))).collect();
    via.extend(family(note).filter(|_| family(note) == family(other)).map(|topic| format!("topic {topic}")));
    via.extend(
        note.change_name.iter().filter(|_| note.change_name == other.change_name).map(|it| format!("change {it}")),
    );
    let (ours, theirs) = (terms::subject(&note.content), terms::subject(&other.content));
    let is_alike = ours.intersection(&theirs).count() >= 2
        && terms::share(&ours, &theirs).max(terms::share(&theirs, &ours)) >= 0.25;
    let links = [
        ("wording", is_alike),
        ("link", note.related.contains(&other.id) || other.related.contains(&note.id)),
        ("succession", note.superseded_by == Some(other.id) || other.superseded_by == Some(note.id)),
    ];
    via.extend(links.into_iter().filter(|link| link.1).map(|link| link.0.to_owned()));
    via
}
