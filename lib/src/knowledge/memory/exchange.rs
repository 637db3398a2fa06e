//! The file that notes are shared in. It is the acfm tool's, with a few more fields.

use std::collections::HashMap;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail};
use chrono::{DateTime, NaiveDate, NaiveDateTime, Utc};
use serde::Serialize;
use serde_json::Value;

use super::Notebook;
use super::note::{Note, Origin, Status};
use crate::base::redact::redact;
use crate::base::text::clip;

/// One record of a file. The ids in its note are the file's.
pub struct Incoming {
    pub note: Note,
    /// Without a date there is no telling which of two notes on a topic is the later, so both stay.
    is_dated: bool,
}

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Imported {
    pub imported: usize,
    pub revised: usize,
    pub unchanged: usize,
    /// Earlier or withdrawn wordings of a topic.
    pub archived: usize,
}

/// Reads every record, or names the first that is wrong.
pub fn parse(text: &str, now: DateTime<Utc>) -> Result<Vec<Incoming>> {
    let file: Value = serde_json::from_str(text).context("it is not JSON")?;
    let records = file.as_array().or_else(|| file["memories"].as_array());
    let records = records.context("it has no `memories` list, as `tellonce memory export` writes")?;
    let read = |(at, record): (usize, &Value)| {
        let id = record.get("id").map(|id| format!(" (id {})", shown(id))).unwrap_or_default();
        read(&Record(record), now).with_context(|| format!("record {}{id}", at + 1))
    };
    records.iter().enumerate().map(read).collect()
}

fn shown(value: &Value) -> String {
    clip(&redact(&value.to_string()), 40)
}

/// RFC 3339, SQLite's form of it, or a day.
pub fn parse_time(text: &str) -> Option<DateTime<Utc>> {
    let plain = || NaiveDateTime::parse_from_str(&text.replace('T', " "), "%Y-%m-%d %H:%M:%S%.f").ok();
    let day = || text.parse::<NaiveDate>().ok()?.and_hms_opt(0, 0, 0);
    text.parse().ok().or_else(|| Some(plain().or_else(day)?.and_utc()))
}

struct Record<'a>(&'a Value);

impl Record<'_> {
    fn field<T>(&self, key: &str, wanted: &str, read: impl Fn(&Value) -> Option<T>) -> Result<Option<T>> {
        let value = Some(&self.0[key]).filter(|value| !value.is_null());
        value.map(|it| read(it).ok_or_else(|| anyhow!("`{key}` must be {wanted}, not {}", shown(it)))).transpose()
    }

    fn text(&self, key: &str) -> Result<Option<String>> {
        self.field(key, "text", |value| value.as_str().map(str::to_owned))
    }

    fn word<T: FromStr<Err = anyhow::Error> + Default>(&self, key: &str) -> Result<T> {
        // acfm keeps the summaries of sessions among its notes.
        let word = self.text(key)?.filter(|word| !word.is_empty() && word != "session_summary");
        word.map_or_else(|| Ok(T::default()), |word| word.parse())
    }

    /// A list, or as databases hand it out: JSON in a string, or items between commas.
    fn list(&self, key: &str) -> Result<Vec<String>> {
        let item = |item: &Value| item.as_str().map(str::to_owned).or_else(|| item.as_i64().map(|it| it.to_string()));
        let items = |list: &Value| list.as_array()?.iter().map(item).collect::<Option<Vec<_>>>();
        let in_text = |text: &str| {
            let as_json = serde_json::from_str(text).ok().and_then(|list| items(&list));
            as_json.unwrap_or_else(|| text.split(',').map(str::to_owned).collect())
        };
        Ok(self.field(key, "a list of texts", |it| it.as_str().map(in_text).or_else(|| items(it)))?.unwrap_or_default())
    }

    fn time(&self, key: &str) -> Result<Option<DateTime<Utc>>> {
        let from_number = |it: i64| DateTime::from_timestamp(if it > 99_999_999_999 { it / 1000 } else { it }, 0);
        let read = |value: &Value| value.as_i64().or_else(|| Some(parse_time(value.as_str()?)?.timestamp()));
        self.field(key, "a time such as 2026-01-31T09:00:00Z", |value| from_number(read(value)?))
    }
}

fn read(record: &Record, now: DateTime<Utc>) -> Result<Incoming> {
    if !record.0.is_object() {
        bail!("it must be an object, not {}", shown(record.0));
    }
    let blank = Note::new(&record.text("content")?.context("it has no `content`")?, now);
    let (created, updated) = (record.time("createdAt")?, record.time("updatedAt")?);
    let flag = |value: &Value| value.as_bool().or_else(|| value.as_i64().map(|number| number != 0));
    let note = Note {
        id: record.0["id"].as_i64().unwrap_or(0),
        kind: record.word("type")?,
        importance: record.word("importance")?,
        status: record.word("status")?,
        origin: Origin::Import,
        confidence: record.field("confidence", "a number", Value::as_f64)?.unwrap_or(blank.confidence),
        shareable: record.field("shareable", "true or false", flag)?.unwrap_or(true),
        tags: record.list("tags")?,
        affects: record.list("affects")?,
        related: record.list("relatedTo")?.iter().filter_map(|id| id.trim().parse().ok()).collect(),
        superseded_by: record.0["supersededBy"].as_i64(),
        topic_key: record.text("topicKey")?,
        project_path: record.text("projectPath")?,
        change_name: record.text("changeName")?,
        session: record.text("sessionId")?,
        author: record.text("author")?,
        code_snippet: record.text("codeSnippet")?,
        error: record.text("errorMessage")?,
        solution: record.text("solution")?,
        rationale: record.text("rationale")?,
        commit: record.0["commit"].as_str().map(str::to_owned),
        samples: serde_json::from_value(record.0["files"].clone()).unwrap_or_default(),
        project: record.0["project"].as_str().unwrap_or_default().to_owned(),
        created: created.or(updated).unwrap_or(blank.created),
        updated: updated.or(created).unwrap_or(blank.updated),
        ..blank
    };
    Ok(Incoming { note: note.cleaned()?, is_dated: created.or(updated).is_some() })
}

impl Notebook<'_> {
    /// The active notes of this project, or every note there is. Oldest first.
    pub fn export(&self, everything: bool) -> Result<Vec<Note>> {
        self.select("WHERE ?1 OR (project = ?2 AND status = 'active') ORDER BY id", (everything, self.project))
    }

    /// All or nothing. Each note's `project` must be a key by now.
    pub fn import(&self, records: Vec<Incoming>) -> Result<Imported> {
        // Of several records on one topic only the latest counts, or each import would go through them all again.
        let mut latest = HashMap::new();
        for (at, Incoming { note, .. }) in
            records.iter().enumerate().filter(|(_, it)| it.is_dated && it.note.topic_key.is_some())
        {
            let best = latest.entry((&note.project, &note.topic_key)).or_insert((note.updated, at));
            *best = (note.updated, at).max(*best);
        }
        self.atomically(|| {
            let (mut tally, mut ids, mut linking) = (Imported::default(), HashMap::new(), Vec::new());
            let is_outdated = |at, it: &Incoming| {
                it.is_dated && latest.get(&(&it.note.project, &it.note.topic_key)).is_some_and(|best| best.1 != at)
            };
            let mut ordered: Vec<_> = records.iter().enumerate().map(|(at, it)| (is_outdated(at, it), it)).collect();
            ordered.sort_by_key(|(is_outdated, _)| *is_outdated);
            for (is_outdated, Incoming { note, is_dated }) in ordered {
                let same =
                    "INDEXED BY notes_by_fingerprint WHERE fingerprint = ?1 AND project = ?2 AND topic_key IS ?3";
                let earlier = match self.select(same, (note.fingerprint(), &note.project, &note.topic_key))?.pop() {
                    Some(same) => Some(same),
                    None => self.earlier(note)?.filter(|old| *is_dated || old.fingerprint() == note.fingerprint()),
                };
                let is_same = |old: &Note| old.fingerprint() == note.fingerprint();
                let is_newer = |old: &Note| *is_dated && !is_outdated && old.updated < note.updated;
                let adds = |old: &Note| note.rationale.is_some() && note.rationale != old.rationale;
                let withdraws = |old: &Note| old.status == Status::Active && note.status != Status::Active;
                if let Some(old) =
                    earlier.as_ref().filter(|old| !is_newer(old) || withdraws(old) || (is_same(old) && !adds(old)))
                {
                    *if is_same(old) { &mut tally.unchanged } else { &mut tally.archived } += 1;
                    if !is_same(old) {
                        let (status, superseded_by, related) = (Status::Archived, Some(old.id), Vec::new());
                        self.put(&Note { id: 0, status, superseded_by, related, ..note.clone() })?;
                    }
                    ids.insert(note.id, old.id);
                    continue;
                }
                *if earlier.is_some() { &mut tally.revised } else { &mut tally.imported } += 1;
                earlier.iter().try_for_each(|old| self.keep_wording(old, note))?;
                let (id, uses) = earlier.map_or((0, 0), |old| (old.id, old.uses));
                let id = self.put(&Note { id, uses, ..note.clone() })?;
                ids.insert(note.id, id);
                linking.extend((!note.related.is_empty() || note.superseded_by.is_some()).then_some(id));
            }
            for id in linking {
                let note = self.get(id)?;
                let related = note.related.iter().filter_map(|id| ids.get(id).copied()).collect();
                self.put(&Note {
                    related,
                    superseded_by: note.superseded_by.and_then(|id| ids.get(&id).copied()),
                    ..note
                })?;
            }
            if tally.imported > 1000 {
                self.merge_index()?;
            }
            Ok(tally)
        })
    }
}
