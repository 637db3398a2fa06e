//! The commands that only explain: `scan`, `why` and `paths`; and `upkeep`.

use anyhow::Result;
use serde_json::json;

use super::{Report, table};
use crate::base::environment::Environment;
use crate::base::redact::redact;
use crate::base::text::one_line;
use crate::language::notice::{Message, Request, Setting};
use crate::rulebook::{Draft, cite, confirmation, open};
use crate::rules::rule::{ShelfKind, date};
use crate::store::records::{Compliance, Failure, Finding, Verdict};
use crate::store::{Store, settings};
use crate::upkeep;
use crate::verdict::guard::GUARD;

/// `after` is a command that the agent has just run, after which a short rebuke is a cue.
pub fn scan(text: &str, after: Option<&str>) -> Result<Report> {
    let message = Message::of(&redact(text));
    let request = message.as_ref().and_then(Message::request);
    let orders = message.iter().filter(|_| request.is_none()).flat_map(Message::orders);
    let describe = |draft: Draft| {
        let stops = draft.has_checks().then(|| draft.fingerprint.illustrated().describe());
        let effect =
            stops.as_ref().map_or_else(|| "be saved as a reminder".to_owned(), |stops| format!("block {stops}"));
        let scope = if draft.shelf == ShelfKind::Global { "global" } else { "project" };
        let fingerprint = draft.has_checks().then_some(&draft.fingerprint);
        let json = json!({
            "kind": draft.kind, "confidence": draft.confidence, "statement": draft.statement, "domain": draft.domain,
            "scope": scope, "reason": draft.reason, "reading": null, "stops": stops, "fingerprint": fingerprint,
        });
        (format!("preference, high: \"{}\"\n  would {}", draft.statement, one_line(&effect)), json)
    };
    let drafts = orders.map(|order| Draft::from_text(&order)).collect::<Result<Vec<_>>>()?;
    let (mut lines, mut signals): (Vec<String>, Vec<_>) = drafts.into_iter().map(describe).unzip();
    let (words, mut waivers) = (one_line(&redact(text)), Vec::new());
    match &request {
        Some(Request::Forget(named)) => {
            lines.push(format!(
                "retraction, high: \"{words}\"\n  would forget a rule that bans just {}",
                one_line(named)
            ));
            signals.push(json!({"kind": "retraction", "confidence": "high", "statement": words}));
        }
        Some(Request::Waive(named)) => {
            lines.push(format!(
                "one-off: \"{words}\"\n  would waive a rule that bans {}, for one turn",
                one_line(named)
            ));
            waivers.push(words);
        }
        _ => {}
    }
    let setting = Setting { after_tool_call: after.is_some(), ..Setting::default() };
    let nudge = lines.is_empty() && message.as_ref().is_some_and(|message| message.cue(setting).is_some());
    let agent = if nudge { "The agent would be nudged to read it." } else { "The agent still reads it." };
    lines.extend(lines.is_empty().then(|| format!("No signal: the hook would save nothing. {agent}")));
    let json = json!({"signals": signals, "waivers": waivers, "nudge": nudge, "from_user": message.is_some()});
    Ok(Report::new(lines.join("\n"), json))
}

pub fn why(env: &Environment) -> Result<Report> {
    let cx = open::to_read(env)?;
    let lines: Vec<Compliance> = cx.project.compliance().recent(1 << 20, "\"findings\"");
    let Some(last) = lines.last() else {
        return Ok(Report::new("No rule has been broken in this project lately.", json!({"findings": []})));
    };
    let explain = |finding: &Finding| {
        let id = &finding.rule;
        let verdict = match finding.verdict {
            Verdict::Block if last.event == "Stop" => "The agent was sent back",
            Verdict::Block => "The call was denied",
            Verdict::Ask => "You were asked",
            Verdict::WouldBlock => "It went through, as the mode was observe",
            Verdict::Warn => "It went through with a warning",
            Verdict::StreakBypass => "It went through, after several blocks in a row",
            Verdict::Unmet => "The turn ended, as the agent had been sent back once",
            Verdict::Waived => "It went through, as you had waived the rule",
        };
        let (rule, remedy) = match cx.rules.by_id(id) {
            _ if id == GUARD => {
                ("the agent may not weaken tellonce unasked".to_owned(), "answer yes, or do it yourself".to_owned())
            }
            found => (
                found.map_or_else(
                    |_| id.to_string(),
                    |rule| {
                        format!("{}, from {}. {}", cite(&rule), date(rule.created), confirmation::effect(&cx, &rule))
                    },
                ),
                format!(
                    "say \"just this once\" or \"that block was wrong\", or `tellonce rule set {id} warn`, or `tellonce rule forget {id}`"
                ),
            ),
        };
        format!("{verdict}: {}.\n  Rule: {rule}\n  To allow it: {remedy}", one_line(&finding.violation))
    };
    let time = last.stamp.timestamp.with_timezone(&chrono::Local).format("%Y-%m-%d %H:%M");
    let place = last.stamp.host.map(|host| format!(", in {host}")).unwrap_or_default();
    let text = format!("{time}{place}\n{}", last.findings.iter().map(explain).collect::<Vec<_>>().join("\n"));
    let stamp = &last.stamp;
    Ok(Report::new(
        text,
        json!({"timestamp": stamp.timestamp, "host": stamp.host, "session_id": stamp.session_id, "event": last.event, "findings": last.findings}),
    ))
}

pub fn paths(env: &Environment) -> Result<Report> {
    let cx = open::here(env)?;
    let places = [
        ("store", cx.store.root().to_owned()),
        ("config", settings::config_path(env)?),
        ("global_memory", cx.rules.shelf(ShelfKind::Global).folder.clone()),
        ("project_root", cx.project.root.clone()),
        ("project_memory", cx.rules.shelf(ShelfKind::Project).folder.clone()),
        ("obs_log", cx.project.folder.join("obs_log")),
        ("errors", cx.store.errors().path().to_owned()),
        ("cache", cx.store.cache()),
    ];
    let mut json: serde_json::Map<_, _> =
        places.into_iter().map(|(name, path)| (name.to_owned(), json!(path.to_string_lossy()))).collect();
    json.insert("project_key".to_owned(), json!(cx.project.key));
    let settings = json!(cx.settings);
    let values = json.iter().chain(settings.as_object().into_iter().flatten()).filter(|(_, value)| !value.is_array());
    let rows =
        values.map(|(name, value)| [name.clone(), value.as_str().map_or_else(|| value.to_string(), str::to_owned)]);
    let mut text = table(rows);
    text.extend(cx.settings.problems.iter().chain(&cx.settings.not_followed).map(|note| format!("\nNote: {note}")));
    json.insert("settings".to_owned(), settings);
    Ok(Report::new(text, json.into()))
}

pub fn upkeep(env: &Environment) -> Result<Report> {
    let store = Store::open(env)?;
    // It usually runs sibling, where nobody would see the error.
    upkeep::run(&store, env.now()).inspect_err(|error| {
        let _ = store.errors().append(&Failure {
            timestamp: env.now(),
            source: "upkeep".to_owned(),
            message: format!("{error:#}"),
        });
    })?;
    Ok(Report::plain(
        "Log lines older than 30 days are counts now, and tool calls and session state of that age are gone.",
    ))
}
