//! What became of each rule, and the calls that broke it.

use std::collections::{BTreeSet, HashMap, VecDeque};

use chrono::{DateTime, TimeDelta, Utc};
use serde::Serialize;

use crate::base::frontmatter::Document;
use crate::base::host::Host;
use crate::base::yaml;
use crate::commands::dashboard::activity::Incident;
use crate::context::Context;
use crate::rulebook::learned;
use crate::rules::id::RuleId;
use crate::rules::rule::{self, Resolution};
use crate::store::history::{Change, FileVersions, Stack};
use crate::store::records::Observation;
use crate::store::rule_file::{ARCHIVED, is_rule_file};

/// Of each rule's calls and of its history. The counts cover all.
const LATEST: usize = 25;
/// Of the different calls that broke a rule, which the search finds it by.
const SEARCHED: usize = 300;
/// A message and a change that are this close are one event.
const AT_ONCE: TimeDelta = TimeDelta::seconds(5);
const EXCEPTED: &str = "Given an exception";
const UPDATED: &str = "Updated";

#[derive(Serialize)]
pub struct Entry {
    time: DateTime<Utc>,
    what: String,
    words: Option<String>,
    host: Option<Host>,
}

#[derive(Default)]
pub struct ByRule(pub HashMap<RuleId, VecDeque<Entry>>);

impl ByRule {
    pub fn has_exception(&self, rule: &RuleId) -> bool {
        self.0.get(rule).is_some_and(|entries| entries.iter().any(|it| it.what == EXCEPTED))
    }

    fn add(&mut self, rule: RuleId, entry: Entry) {
        let entries = self.0.entry(rule).or_default();
        let place = entries.partition_point(|other| other.time > entry.time);
        entries.insert(place, entry);
        entries.truncate(LATEST);
    }

    /// It takes the place of the message that asked for it, and keeps its words.
    fn add_change(&mut self, rule: RuleId, time: DateTime<Utc>, what: String) {
        let is_request = |it: &&mut Entry| it.what == UPDATED && (it.time - time).abs() < AT_ONCE;
        match self.0.get_mut(&rule).and_then(|entries| entries.iter_mut().find(is_request)) {
            Some(entry) => entry.what = what,
            None => self.add(rule, Entry { time, what, words: None, host: None }),
        }
    }
}

pub fn calls(cx: &Context) -> (ByRule, HashMap<RuleId, BTreeSet<String>>) {
    let (mut calls, mut texts) = (ByRule::default(), HashMap::<_, BTreeSet<_>>::new());
    for Incident { timestamp: time, host, findings, .. } in Incident::all(&cx.project.compliance()) {
        for finding in findings {
            let words = Some(finding.violation).filter(|words| !words.is_empty());
            let known = texts.entry(finding.rule.clone()).or_default();
            known.extend(words.clone().filter(|_| known.len() < SEARCHED));
            calls.add(finding.rule, Entry { time, what: rule::word(&finding.verdict), words, host });
        }
    }
    (calls, texts)
}

pub fn history(cx: &Context) -> ByRule {
    let mut history = ByRule::default();
    for Observation { stamp, detection, action, .. } in cx.project.observations().all() {
        let Some((id, resolution)) = action.and_then(|it| it.proposed_atomic_id.zip(it.conflict_resolution)) else {
            continue;
        };
        let what = match resolution {
            _ if detection.signal_type.as_deref() == Some("retraction") => "You withdrew it",
            Resolution::New | Resolution::Supersede => "Saved",
            Resolution::Update => UPDATED,
            Resolution::Noop => "You said it again",
        };
        history.add(id, Entry { time: stamp.timestamp, what: what.into(), words: detection.content, host: stamp.host });
    }
    for waiver in learned::waivers(&cx.project.folder).all() {
        let what = "You waived it for a turn".into();
        history.add(waiver.rule, Entry { time: waiver.timestamp, what, words: None, host: None });
    }
    let changes: Vec<Change> = cx.store.latest_changes(Stack::Done).flatten().map(|it| it.1).collect();
    for change in changes.iter().rev() {
        for (id, what) in change.files.iter().flat_map(|file| events(cx, file)) {
            history.add_change(id, change.timestamp, what);
        }
    }
    history
}

/// From the file itself, as another project may have a rule with the same id.
fn events(cx: &Context, file: &FileVersions) -> Vec<(RuleId, String)> {
    let (path, name) = (cx.store.root().join(&file.path), file.path.file_name().unwrap_or_default().to_string_lossy());
    let is_ours = is_rule_file(&name) && cx.rules.shelves.iter().any(|shelf| shelf.holds(&path));
    let Some(new) = file.after.as_deref().filter(|_| is_ours).map(Document::parse) else { return Vec::new() };
    let (id, old) =
        (RuleId::new(new.word("atomic_id").unwrap_or_default()), file.before.as_deref().map(Document::parse));
    let Some(old) = old else {
        let overridden =
            new.words("overrides").into_iter().map(|it| (RuleId::new(it), format!("Overridden here by {id}")));
        return if name.starts_with(ARCHIVED) { vec![(id, "Forgotten".into())] } else { overridden.collect() };
    };
    let exceptions = |it: &Document| {
        let fingerprint = it.raw("fingerprint").and_then(|text| yaml::parse(text).ok());
        fingerprint.as_ref().map_or(0, super::rules::exceptions)
    };
    let differs = |key| old.raw(key) != new.raw(key);
    let what = match new.words("superseded_by").join(", ") {
        successor if differs("superseded_by") && successor.is_empty() => "In force again".to_owned(),
        successor if differs("superseded_by") => format!("Replaced by {successor}"),
        _ if exceptions(&new) > exceptions(&old) => EXCEPTED.into(),
        _ if differs("fingerprint") => "Its check was changed".into(),
        _ if differs("description") => "Reworded".into(),
        _ if differs("enforcement") => format!("Set to {}", new.word("enforcement").unwrap_or("block".into())),
        _ => return Vec::new(),
    };
    vec![(id, what)]
}
