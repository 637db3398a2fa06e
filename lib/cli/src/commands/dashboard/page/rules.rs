//! Each rule for the page: the user's words, its check, its history and the calls that broke it.

use std::collections::{HashMap, VecDeque};

use anyhow::Result;
use chrono::{DateTime, Utc};
use pulldown_cmark::{Event, Parser, TagEnd};
use serde::Serialize;
use serde_json::{Value, json};

use crate::base::frontmatter::Document;
use crate::base::host::Host;
use crate::base::redact::redact;
use crate::base::text::clip;
use crate::base::{files, yaml};
use crate::commands::dashboard::activity::Incident;
use crate::commands::dashboard::status::Status;
use crate::commands::rule::treatment;
use crate::context::Context;
use crate::rulebook::{confirmation, learned};
use crate::rules::id::RuleId;
use crate::rules::rule::{self, Resolution, Rule, ShelfKind, date};
use crate::store::records::Observation;
use crate::store::rule_file;

/// Of each rule's calls and of its history. The counts cover all.
const LATEST: usize = 25;
const LONGEST_BODY: usize = 4000;

#[derive(Serialize)]
struct Entry {
    time: DateTime<Utc>,
    what: String,
    words: Option<String>,
    host: Option<Host>,
}

#[derive(Default)]
struct ByRule(HashMap<RuleId, VecDeque<Entry>>);

impl ByRule {
    fn add(&mut self, rule: RuleId, entry: Entry) {
        let entries = self.0.entry(rule).or_default();
        let place = entries.partition_point(|other| other.time > entry.time);
        entries.insert(place, entry);
        entries.truncate(LATEST);
    }
}

/// Whatever their status.
pub fn all(status: &Status) -> Result<Value> {
    let cx = status.cx;
    let (calls, history) = (calls(cx), history(cx));
    let describe = |it: &Rule| {
        let (id, document) = (&it.atomic_id, document(cx, it).unwrap_or_default());
        json!({
            "id": id,
            "text": it.description,
            "scope": it.shelf,
            "domain": it.domain,
            "treatment": treatment(it),
            "effect": (it.status == rule::Status::Active).then(|| redact(&confirmation::effect(cx, it))),
            "condition": it.condition,
            "source": it.origin.as_ref().map(|origin| &origin.source),
            "created": date(it.created),
            "words": paragraphs(&clip(&redact(&document.body), LONGEST_BODY)),
            "check": it.has_checks().then(|| redact(&yaml::write(&it.fingerprint.checks))),
            "supersedes": document.words("supersedes"),
            "superseded_by": document.words("superseded_by"),
            "days": status.activity.by_rule.get(id),
            "calls": calls.0.get(id),
            "history": history.0.get(id),
        })
    };
    Ok(cx.rules.all()?.iter().map(describe).collect())
}

fn document(cx: &Context, rule: &Rule) -> Result<Document> {
    let shelf = cx.rules.shelf(rule.shelf);
    match rule.shelf {
        // A stranger's file is read only with the shelf's precautions.
        ShelfKind::Team => Ok(shelf.load(rule)?.document),
        // Loading would test every fingerprint again.
        _ => Ok(Document::parse(&files::read_text(&shelf.path_of(rule), rule_file::MAX_FILE_BYTES)?)),
    }
}

/// Markdown as plain paragraphs, in which only code keeps its marks.
fn paragraphs(markdown: &str) -> Vec<String> {
    let (mut done, mut open) = (Vec::new(), String::new());
    for event in Parser::new(markdown) {
        match event {
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => open += &text,
            Event::Code(code) => open += &format!("`{code}`"),
            Event::SoftBreak | Event::HardBreak => open.push('\n'),
            Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link | TagEnd::Image) => {}
            Event::End(_) => done.push(std::mem::take(&mut open).trim().to_owned()),
            _ => {}
        }
    }
    done.retain(|paragraph| !paragraph.is_empty());
    done
}

fn calls(cx: &Context) -> ByRule {
    let mut calls = ByRule::default();
    for Incident { timestamp: time, host, findings, .. } in Incident::all(&cx.project.compliance()) {
        for finding in findings {
            let words = Some(finding.violation).filter(|words| !words.is_empty());
            calls.add(finding.rule, Entry { time, what: rule::word(&finding.verdict), words, host });
        }
    }
    calls
}

fn history(cx: &Context) -> ByRule {
    let mut history = ByRule::default();
    for Observation { stamp, detection, action, .. } in cx.project.observations().all() {
        let Some((id, resolution)) = action.and_then(|it| it.proposed_atomic_id.zip(it.conflict_resolution)) else {
            continue;
        };
        let what = match resolution {
            _ if detection.signal_type.as_deref() == Some("retraction") => "You withdrew it",
            Resolution::New | Resolution::Supersede => "Saved",
            Resolution::Update => "Updated",
            Resolution::Noop => "You said it again",
        };
        history.add(id, Entry { time: stamp.timestamp, what: what.into(), words: detection.content, host: stamp.host });
    }
    for waiver in learned::waivers(&cx.project.folder).all() {
        let what = "You waived it for a turn".into();
        history.add(waiver.rule, Entry { time: waiver.timestamp, what, words: None, host: None });
    }
    // A change that quotes a rule is a saving, which its observation has told.
    for change in cx.store.changes().filter(|change| !change.summary.contains('"')) {
        for word in change.summary.split([' ', ',']).filter(|word| word.contains('-')) {
            let what = format!("Changed by {}", change.summary.replacen(word, "it", 1));
            history.add(
                RuleId::new(word),
                Entry { time: change.timestamp, what: clip(&what, 80), words: None, host: None },
            );
        }
    }
    history
}
