//! Each rule for the page: its story, its check, its history and the calls that broke it.

use anyhow::Result;
use serde_json::{Value, json};

use super::history;
use crate::base::redact::redact;
use crate::base::yaml;
use crate::commands::dashboard::status::Status;
use crate::commands::dashboard::story::Story;
use crate::commands::rule::treatment;
use crate::rulebook::confirmation;
use crate::rules::rule::{self, Rule, date};

/// Whatever their status.
pub fn all(status: &Status) -> Result<Value> {
    let cx = status.cx;
    let ((calls, stopped), history) = (history::calls(cx), history::history(cx));
    let describe = |it: &Rule| {
        let (id, story, checks) = (&it.atomic_id, Story::of(status, it), &it.fingerprint.checks);
        let mark = match it.status {
            rule::Status::Superseded => Some("superseded"),
            rule::Status::Archived => Some("forgotten"),
            _ if cx.rules.is_overruled(it).unwrap_or(false) => Some("overridden here"),
            // The compiler's own, such as for a dry run, are part of what the words say.
            _ => (exceptions(&json!(checks)) > 0 && (!story.is_compiled() || history.has_exception(id)))
                .then_some("has an exception"),
        };
        json!({
            "story": story,
            "labelled": story.labelled,
            "scope": it.shelf,
            "domain": it.domain,
            "treatment": treatment(it),
            "mark": mark,
            "effect": (it.status == rule::Status::Active).then(|| redact(&confirmation::effect(cx, it))),
            "condition": it.condition,
            "source": it.origin.as_ref().map(|origin| &origin.source),
            "created": date(it.created),
            "updated": date(it.updated),
            "check": it.has_checks().then(|| redact(&yaml::write(checks))),
            "supersedes": story.document.words("supersedes"),
            "superseded_by": story.document.words("superseded_by"),
            "days": status.activity.by_rule.get(id),
            "calls": calls.0.get(id),
            "stopped": stopped.get(id),
            "history": history.0.get(id),
        })
    };
    Ok(cx.rules.all()?.iter().map(describe).collect())
}

/// How many a fingerprint, or a part of one, has.
pub fn exceptions(value: &Value) -> usize {
    let of_field = |(key, value): (&String, &Value)| match key.starts_with("except") {
        true => value.as_array().map_or(1, Vec::len),
        false => exceptions(value),
    };
    match value {
        Value::Object(fields) => fields.iter().map(of_field).sum(),
        _ => value.as_array().into_iter().flatten().map(exceptions).sum(),
    }
}
