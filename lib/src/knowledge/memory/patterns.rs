//! What keeps coming up: in this project, and across projects.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;

use super::note::{Kind, Note};
use super::{Notebook, cues, fault};
use crate::base::text::{clip, one_line};

const EXAMPLES: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Theme {
    Error,
    Technology,
    /// The same note, or the same topic key, in several projects.
    Practice,
    Topic,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Pattern {
    pub kind: Theme,
    pub pattern: String,
    pub frequency: usize,
    pub projects: BTreeSet<String>,
    /// Seen in two projects or more.
    pub global: bool,
    pub last_used: DateTime<Utc>,
    /// The latest of its notes.
    pub notes: Vec<i64>,
    pub suggestion: &'static str,
}

/// Each theme of a note, with what makes it the same in another note, and its name.
fn themes(note: &Note) -> Vec<(Theme, String, String)> {
    let named = |theme, name: &str| (theme, name.to_lowercase(), name.to_lowercase());
    let mut themes: Vec<_> = note.tags.iter().map(|tag| named(Theme::Topic, tag)).collect();
    themes.extend(note.error.iter().map(|error| {
        let line = fault::headline(error).unwrap_or_else(|| one_line(error));
        (Theme::Error, fault::signature(&line), clip(&line, 100))
    }));
    let chooses = matches!(note.kind, Kind::Decision | Kind::Convention);
    themes.extend(
        chooses.then(|| cues::chosen_technology(&note.content)).flatten().map(|it| named(Theme::Technology, &it)),
    );
    themes.push(match &note.topic_key {
        Some(topic) => named(Theme::Practice, topic),
        None => (Theme::Practice, note.fingerprint().to_string(), clip(&one_line(&note.content), 100)),
    });
    themes
}

impl Notebook<'_> {
    /// The global patterns, and those of this project. The most frequent come first.
    pub fn patterns(&self, kind: Option<Kind>, min_frequency: usize) -> Result<Vec<Pattern>> {
        let clauses = "WHERE status = 'active' AND coalesce(type = ?1, 1) ORDER BY updated DESC, id DESC";
        let mut found: BTreeMap<(Theme, String), Pattern> = BTreeMap::new();
        for note in self.select(clauses, [kind.map(Kind::word)])? {
            for (theme, key, name) in themes(&note) {
                let pattern = found.entry((theme, key)).or_insert_with(|| Pattern {
                    kind: theme,
                    pattern: name,
                    frequency: 0,
                    projects: BTreeSet::new(),
                    global: false,
                    last_used: note.updated,
                    notes: Vec::new(),
                    suggestion: "",
                });
                pattern.frequency += 1;
                pattern.projects.insert(note.project.clone());
                pattern.notes.extend((pattern.notes.len() < EXAMPLES).then_some(note.id));
            }
        }
        let mut patterns = Vec::new();
        for mut pattern in found.into_values().filter(|pattern| pattern.frequency >= min_frequency) {
            pattern.global = pattern.projects.len() > 1;
            pattern.suggestion = match (pattern.kind, pattern.global) {
                (Theme::Error, _) => "it keeps coming back: remove the cause, or make the fix a rule",
                (Theme::Technology | Theme::Practice, true) => "make it a rule: `tellonce rule add --global`",
                _ => "if its notes agree, make it a rule: `tellonce rule add`",
            };
            if pattern.global || (pattern.projects.contains(self.project) && pattern.kind != Theme::Practice) {
                let latest = "SELECT max(last_used) FROM notes WHERE id IN (SELECT value FROM json_each(?1))";
                let ids = serde_json::json!(pattern.notes).to_string();
                let used: Option<i64> = self.db.prepare_cached(latest)?.query_row([ids], |row| row.get(0))?;
                pattern.last_used = pattern.last_used.max(super::rows::time(used.unwrap_or(0)));
                patterns.push(pattern);
            }
        }
        patterns.sort_by_key(|pattern| std::cmp::Reverse(pattern.frequency));
        Ok(patterns)
    }
}
