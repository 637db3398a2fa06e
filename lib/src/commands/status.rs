//! The commands that only explain: `scan`, `why` and `paths`; and `upkeep`.

use anyhow::Result;
use serde_json::json;

use super::{Report, table};
use crate::enforce::guard::GUARD;
use crate::environment::Environment;
use crate::notice::{self, Confidence, LastAction, Signal, SignalKind};
use crate::redact::redact;
use crate::rule::{ShelfKind, word};
use crate::rulebook::{Draft, Rulebook, cite};
use crate::store::Store;
use crate::store::records::{Compliance, Failure, Finding, Verdict};
use crate::text::one_line;
use crate::{settings, upkeep};

/// `after` is a command that the agent has just run, for a terse correction to lean on.
pub fn scan(message: &str, after: Option<&str>) -> Report {
    let last_action = after.map(|line| LastAction::Ran(redact(line)));
    let reading = notice::read(&redact(message), last_action.as_ref());
    let describe = |signal: &Signal| {
        let draft = (signal.kind != SignalKind::Retraction).then(|| Draft::of(signal));
        let stops =
            draft.as_ref().filter(|draft| draft.has_checks()).map(|draft| draft.fingerprint.illustrated().describe());
        let effect = match (signal.kind, signal.confidence, &stops) {
            (_, Confidence::Low, _) => "only observed".to_owned(),
            (SignalKind::Retraction, ..) if notice::may_be_go_ahead(signal) => {
                "would waive the rule that it matches, for one turn".to_owned()
            }
            (SignalKind::Retraction, ..) => "would withdraw the rule that it matches".to_owned(),
            (_, _, None) => "would be saved as a reminder".to_owned(),
            (_, Confidence::Medium, Some(stops)) => format!("would warn, until confirmed, about {stops}"),
            (_, Confidence::High, Some(stops)) => format!("would block {stops}"),
        };
        let text = format!(
            "{}, {}: \"{}\"\n  {}",
            word(&signal.kind),
            word(&signal.confidence),
            one_line(&signal.statement),
            one_line(&effect)
        );
        let json = json!({
            "kind": signal.kind,
            "confidence": signal.confidence,
            "statement": signal.statement,
            "domain": signal.domain,
            "scope": if signal.everywhere { "global" } else { "project" },
            "reason": signal.reason,
            "reading": signal.reading,
            "stops": stops,
            "fingerprint": draft.filter(Draft::has_checks).map(|draft| draft.fingerprint),
        });
        (text, json)
    };
    let (mut lines, signals): (Vec<String>, Vec<_>) = reading.signals.iter().map(describe).unzip();
    lines.extend(lines.is_empty().then(|| "No signal: nothing would be saved.".to_owned()));
    lines.extend(reading.waivers.iter().map(|waiver| {
        format!("one-off: \"{}\"\n  would waive a rule that it matches, for one turn", one_line(waiver))
    }));
    Report::new(
        lines.join("\n"),
        json!({"signals": signals, "waivers": reading.waivers, "from_user": reading.from_user}),
    )
}

pub fn why(env: &Environment) -> Result<Report> {
    let book = Rulebook::open(env)?;
    let lines: Vec<Compliance> = book.project.compliance().recent(1 << 20, "\"findings\"");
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
        let (rule, remedy) = match book.rule(id) {
            _ if id == GUARD => {
                ("the agent may not weaken tellonce unasked".to_owned(), "answer yes, or do it yourself".to_owned())
            }
            found => (
                found.map_or_else(
                    |_| id.clone(),
                    |rule| format!("{}, from {}. {}", cite(&rule), rule.created, book.effect(&rule)),
                ),
                format!("say \"just this once\", or `tellonce rule set {id} warn`, or `tellonce rule forget {id}`"),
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
    let book = Rulebook::at(env, Store::open(env)?, env.working_dir(), None);
    let places = [
        ("store", book.store.root().to_owned()),
        ("config", settings::config_path(env)?),
        ("global_memory", book.shelf(ShelfKind::Global).folder.clone()),
        ("project_root", book.project.root.clone()),
        ("project_memory", book.shelf(ShelfKind::Project).folder.clone()),
        ("obs_log", book.project.folder.join("obs_log")),
        ("errors", book.store.errors().path().to_owned()),
        ("cache", book.store.cache()),
    ];
    let mut json: serde_json::Map<_, _> =
        places.into_iter().map(|(name, path)| (name.to_owned(), json!(path.to_string_lossy()))).collect();
    json.insert("project_key".to_owned(), json!(book.project.key));
    let settings = json!(book.settings);
    let values = json.iter().chain(settings.as_object().into_iter().flatten()).filter(|(_, value)| !value.is_array());
    let rows =
        values.map(|(name, value)| [name.clone(), value.as_str().map_or_else(|| value.to_string(), str::to_owned)]);
    let mut text = table(rows);
    text.extend(book.settings.problems.iter().chain(&book.settings.not_followed).map(|note| format!("\nNote: {note}")));
    json.insert("settings".to_owned(), settings);
    Ok(Report::new(text, json.into()))
}

pub fn upkeep(env: &Environment) -> Result<Report> {
    let store = Store::open(env)?;
    // It usually runs detached, where nobody would see the error.
    upkeep::run(&store, env.now()).inspect_err(|error| {
        let _ = store.errors().append(&Failure {
            timestamp: env.now(),
            source: "upkeep".to_owned(),
            message: format!("{error:#}"),
        });
    })?;
    Ok(Report::plain("Excerpts, tool calls and session state older than 30 days are gone."))
}
