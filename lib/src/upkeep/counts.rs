//! Keeps a log small: old lines that are alike in all that is counted become one, with their number under `times`.

use std::collections::HashMap;

use anyhow::Result;
use chrono::{DateTime, Local, TimeDelta, Utc};
use serde_json::{Value, json};

use super::KEPT_DAYS;
use crate::store::log::Log;
use crate::store::records::strip_excerpts;

/// Before the latest so many segments, a line is old whatever its date.
const WHOLE_SEGMENTS: usize = 8;
/// Further back, a count is of a month.
const COUNTED_BY_DAY: TimeDelta = TimeDelta::days(366);

/// `counted` gives what is to be kept of a line, if anything.
pub fn fold(log: &Log, now: DateTime<Utc>, counted: fn(&Value) -> Option<Value>) -> Result<()> {
    for (later, path) in log.segments().iter().rev().enumerate() {
        // An import knows its own lines again by what they hold.
        let is_imported = path.to_string_lossy().ends_with(".000000.jsonl");
        log.rewrite_segment(path, |text| {
            let (mut lines, mut places) = (Vec::<Value>::new(), HashMap::new());
            for mut line in text.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()) {
                let time = line["timestamp"].as_str().and_then(|time| time.parse::<DateTime<Utc>>().ok());
                match time.filter(|time| later >= WHOLE_SEGMENTS || now - *time > TimeDelta::days(KEPT_DAYS)) {
                    Some(_) if is_imported => {
                        strip_excerpts(&mut line);
                        lines.push(line);
                    }
                    Some(time) => {
                        let Some(mut count) = counted(&line) else { continue };
                        let period = if now - time > COUNTED_BY_DAY { "%Y-%m" } else { "%F" };
                        let key = format!("{} {count}", time.with_timezone(&Local).format(period));
                        let place = *places.entry(key).or_insert_with(|| {
                            (count["timestamp"], count["times"]) = (json!(time), json!(0));
                            lines.push(count);
                            lines.len() - 1
                        });
                        let times = |line: &Value| line["times"].as_u64().unwrap_or(1);
                        lines[place]["times"] = times(&lines[place]).saturating_add(times(&line)).into();
                    }
                    None => lines.push(line),
                }
            }
            lines.iter().map(|line| format!("{line}\n")).collect()
        })?;
    }
    Ok(())
}

pub fn of_observation(line: &Value) -> Option<Value> {
    if line["detection"]["detected"] != true {
        return Some(json!({"detection": {"detected": false}}));
    }
    let mut count = line.clone();
    strip_excerpts(&mut count);
    let is_in_chat = line["session_id"].as_str().is_some_and(|id| !id.is_empty());
    count.as_object_mut()?.retain(|key, _| ["host", "detection", "action"].contains(&key.as_str()));
    count["session_id"] = if is_in_chat { "several" } else { "" }.into();
    Some(count)
}

pub fn of_findings(line: &Value) -> Option<Value> {
    let mut count = json!({"host": line["host"], "event": line["event"].as_str().unwrap_or_default(), "findings": line.get("findings")?});
    strip_excerpts(&mut count);
    Some(count)
}
