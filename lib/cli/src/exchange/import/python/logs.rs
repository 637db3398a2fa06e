//! The Python tool's logs and pending queue, as ours.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono::{DateTime, NaiveDateTime, TimeDelta, Utc};
use serde::Serialize;
use serde_json::{Value, json};

use super::places::Place;
use crate::base::files;
use crate::base::redact::redact;
use crate::base::text::{clip, map_texts, one_line};
use crate::context::Context;
use crate::rules::id::RuleId;
use crate::store::log::Log;
use crate::store::pending::{Question, Queue};
use crate::store::records::{Detection, Handling, Observation, Saved, Stamp, strip_excerpts};
use crate::store::transaction::Transaction;

/// As long as our own logs keep the user's words.
const KEPT_DAYS: i64 = 30;

#[derive(Debug, Default, Serialize)]
pub struct Counts {
    pub observations: usize,
    pub detected: usize,
    pub pending_observations: usize,
    pub placeholders: usize,
    pub compliance_lines: usize,
    pub shadow_alerts: usize,
    pub queue_entries: usize,
    pub damaged_lines: usize,
    /// Of the lines and entries above, those that are not here yet.
    pub new: usize,
}

pub struct Logs<'a> {
    pub cx: &'a Context,
    /// The store's ids as they are here.
    pub ids: HashMap<RuleId, RuleId>,
    pub counts: &'a mut Counts,
}

impl Logs<'_> {
    pub fn bring(&mut self, place: &Place, mut transaction: Option<&mut Transaction>) -> Result<()> {
        let mut observations = self.lines(&place.logs, "observations.jsonl")?;
        let events = self.lines(&place.logs, "events.jsonl")?;
        observations.extend(events.into_iter().filter(|event| event["event_type"] == "scan_recorded").map(from_codex));
        let observations = observations.iter().map(|line| json!(self.observation(line))).collect();
        self.append(&self.cx.project.observations(), observations, transaction.as_deref_mut())?;

        let mut checks = self.lines(&place.logs, "compliance_log.jsonl")?;
        checks.extend(self.lines(&place.logs, "runtime/posttooluse_log.jsonl")?);
        // Its doctor left traces in the real log.
        checks.retain(|line| !line["session_id"].as_str().is_some_and(|id| id.starts_with("doctor-")));
        checks.retain(|line| !line.to_string().contains("\"test-synthetic\""));
        let alerts = self.lines(&place.states, "b5_shadow_alerts/b5_shadow_log.jsonl")?;
        self.counts.compliance_lines += checks.len();
        self.counts.shadow_alerts += alerts.len();
        let checks =
            checks.into_iter().chain(alerts.into_iter().map(as_alert)).map(|line| self.compliance(line)).collect();
        self.append(&self.cx.project.compliance(), checks, transaction.as_deref_mut())?;

        let entries = self.lines(&place.logs, "pending_queue.jsonl")?;
        self.queue(&entries, transaction)
    }

    /// Redacted, and with the ids that their rules have here.
    fn lines(&mut self, folders: &[PathBuf], name: &str) -> Result<Vec<Value>> {
        let mut lines = Vec::new();
        for folder in folders {
            for line in text_at(&folder.join(name))?.lines().filter(|line| !line.trim().is_empty()) {
                match serde_json::from_str::<Value>(line).ok().filter(Value::is_object) {
                    Some(line) => lines.push(map_texts(line, &|text| {
                        self.ids.get(text).map_or_else(|| redact(text), RuleId::to_string)
                    })),
                    None => self.counts.damaged_lines += 1,
                }
            }
        }
        Ok(lines)
    }

    fn stamp(&self, line: &Value) -> Stamp {
        let session = line["session_id"].as_str().unwrap_or_default();
        Stamp { timestamp: time_of(&line["timestamp"]), ..self.cx.stamp(None, session, 0) }
    }

    /// An agent wrote these by hand, in any shape.
    fn observation(&mut self, line: &Value) -> Observation {
        let (found, action) = (&line["detection"], &line["action"]);
        let detection = Detection {
            detected: found["detected"] == true,
            signal_type: excerpt(&found["signal_type"]),
            domain: excerpt(&found["domain"]),
            confidence: excerpt(&found["confidence"]),
            content: excerpt(&found["content"]),
            ..Detection::default()
        };
        let proposed = excerpt(&action["proposed_atomic_id"]);
        let saved = serde_json::from_value(action["saved_to_memory"].clone()).unwrap_or_default();
        let is_placeholder = line["auto_generated"] == true;
        self.counts.observations += 1;
        self.counts.detected += usize::from(detection.detected);
        self.counts.pending_observations += usize::from(detection.detected && saved == Saved::Pending);
        self.counts.placeholders += usize::from(is_placeholder);
        let handling = Handling {
            // The rule was written and the line never corrected.
            saved_to_memory: if saved == Saved::Pending && self.has_rule(proposed.as_ref()) {
                Saved::Yes
            } else {
                saved
            },
            proposed_atomic_id: proposed.map(RuleId::new),
            conflict_resolution: serde_json::from_value(action["conflict_resolution"].clone()).ok(),
            confirmation_text: excerpt(&action["confirmation_text"]),
            ..Handling::default()
        };
        let entry_id = excerpt(&line["entry_id"]).unwrap_or_default();
        let action = detection.detected.then_some(handling);
        Observation {
            entry_id,
            detection,
            action,
            auto_generated: is_placeholder,
            ..Observation::empty(self.stamp(line))
        }
    }

    fn has_rule(&self, id: Option<&String>) -> bool {
        id.is_some_and(|id| self.ids.values().any(|known| known == id.as_str()))
    }

    fn compliance(&self, mut line: Value) -> Value {
        let stamp = self.stamp(&line);
        (line["timestamp"], line["project"]) = (json!(stamp.timestamp), stamp.project.into());
        // Set on nearly every English reply.
        line.as_object_mut().into_iter().for_each(|fields| fields.retain(|key, _| !key.contains("lang_violation")));
        line
    }

    /// Into a segment of their own before all others, so that no hook writes to the file that an undo takes back.
    fn append(&mut self, log: &Log, lines: Vec<Value>, transaction: Option<&mut Transaction>) -> Result<()> {
        let path = log.path().with_extension("000000.jsonl");
        let mut text = match &transaction {
            Some(transaction) => transaction.read(&path)?.unwrap_or_default(),
            None => text_at(&path)?,
        };
        let known: HashSet<String> =
            text.lines().filter_map(|line| serde_json::from_str(line).ok()).map(|line| identity(&line)).collect();
        let before = text.len();
        for mut line in lines.into_iter().filter(|line| !known.contains(&identity(line))) {
            if self.cx.now - time_of(&line["timestamp"]) > TimeDelta::days(KEPT_DAYS) {
                strip_excerpts(&mut line);
            }
            text += &format!("{line}\n");
            self.counts.new += 1;
        }
        transaction.filter(|_| text.len() > before).map_or(Ok(()), |transaction| transaction.write(&path, text))
    }

    fn queue(&mut self, entries: &[Value], mut transaction: Option<&mut Transaction>) -> Result<()> {
        let queue = Queue::of(&self.cx.project);
        let mut asked: Vec<Question> = queue.all().into_iter().map(|entry| entry.question).collect();
        self.counts.queue_entries += entries.len();
        for entry in entries {
            let Some(content) =
                excerpt(&entry["detected_signal"]["content"]).or(excerpt(&entry["user_message_excerpt"]))
            else {
                self.counts.damaged_lines += 1;
                continue;
            };
            // Named as `pending-promote` would name it, so that the observation is not queued a second time.
            let id = excerpt(&entry["source_obs_entry_id"]).or(excerpt(&entry["queue_entry_id"])).unwrap_or_default();
            let time = time_of(&entry["source_obs_timestamp"]);
            let question = Question::Unsaved { observation: format!("{id} {}", time.timestamp()) };
            if asked.contains(&question) || self.has_rule(excerpt(&entry["proposed_atomic_id"]).as_ref()) {
                continue;
            }
            self.counts.new += 1;
            asked.push(question.clone());
            if let Some(transaction) = transaction.as_deref_mut() {
                queue.add(transaction, question, &content, self.cx.now)?;
            }
        }
        Ok(())
    }
}

/// What stays the same in a line when its excerpts are taken out.
fn identity(line: &Value) -> String {
    let names = ["timestamp", "session_id", "entry_id", "check_source"].map(|key| &line[key]);
    json!([names, line["findings"][0]["rule"]]).to_string()
}

fn text_at(path: &Path) -> Result<String> {
    Ok(files::decode_for_search(&files::read_if_present(path)?.unwrap_or_default()))
}

fn from_codex(event: Value) -> Value {
    json!({
        "entry_id": event["event_id"], "timestamp": event["timestamp"], "session_id": event["session_id"],
        "detection": event["payload"]["detection"],
    })
}

/// A verdict of its judge is history here, and is not shown again.
fn as_alert(line: Value) -> Value {
    let violation = excerpt(&line["evidence"]).unwrap_or_default();
    json!({
        "timestamp": line["timestamp"], "session_id": line["session_id"].as_str().unwrap_or_default(),
        "event": "Stop", "check_source": "imported_shadow_alert",
        "findings": [{"rule": line["rule_id"].as_str().unwrap_or_default(), "verdict": "warn", "violation": violation}],
    })
}

fn excerpt(value: &Value) -> Option<String> {
    value.as_str().map(|text| clip(&one_line(text), 200)).filter(|text| !text.is_empty())
}

/// A time without a zone is taken for UTC, and none at all for long ago.
fn time_of(value: &Value) -> DateTime<Utc> {
    let written = value.as_str().unwrap_or_default();
    written.parse().or_else(|_| written.parse::<NaiveDateTime>().map(|time| time.and_utc())).unwrap_or_default()
}
