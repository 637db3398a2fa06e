//! The result of `tellonce check`, for people, programs, GitHub's annotations and SARIF.

use serde_json::{Value, json};

use super::{Outcome, Violation};
use crate::base::text::one_line;
use crate::commands::Report;
use crate::rulebook::cite;
use crate::rules::rule::{Enforcement, ShelfKind};
use crate::store::team::folder;

#[derive(Clone, Copy, Debug, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Text,
    Github,
    Sarif,
}

impl Outcome {
    pub fn report(&self, format: Format) -> Report {
        let is_clean = !self.violations.iter().any(Violation::stops);
        let lines = |note: fn(&String) -> String, violation: fn(&Violation) -> String| {
            let none = self.violations.is_empty().then(|| "No rule is broken.".to_owned());
            self.notes
                .iter()
                .map(note)
                .chain(self.violations.iter().map(violation))
                .chain(none)
                .collect::<Vec<_>>()
                .join("\n")
        };
        let text = match format {
            Format::Text => lines(|note| format!("note: {note}"), Violation::as_line),
            Format::Github => {
                lines(|note| format!("::notice title=tellonce::{}", escaped(note, "")), Violation::as_annotation)
            }
            Format::Sarif => format!("{:#}", self.as_sarif()),
        };
        let violations: Vec<Value> = self.violations.iter().map(Violation::as_json).collect();
        Report {
            is_clean,
            ..Report::new(text, json!({"clean": is_clean, "violations": violations, "notes": self.notes}))
        }
    }

    fn as_sarif(&self) -> Value {
        let mut rules: Vec<Value> = Vec::new();
        for Violation { rule, .. } in &self.violations {
            if !rules.iter().any(|known| known["id"] == json!(rule.atomic_id)) {
                rules.push(json!({"id": rule.atomic_id, "shortDescription": {"text": rule.description}}));
            }
        }
        let notes: Vec<Value> =
            self.notes.iter().map(|note| json!({"level": "note", "message": sarif_message(note)})).collect();
        json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{
                "tool": {"driver": {"name": "tellonce", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
                "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": notes}],
                "results": self.violations.iter().map(Violation::as_result).collect::<Vec<_>>(),
            }],
        })
    }
}

impl Violation {
    fn stops(&self) -> bool {
        self.rule.enforcement > Enforcement::Warn
    }

    fn level(&self) -> &str {
        if self.stops() { "error" } else { "warning" }
    }

    fn sentence(&self) -> String {
        let commit = self.commit.as_ref().map(|commit| format!(" (commit {commit:.7})")).unwrap_or_default();
        let instead = self.rule.fingerprint.instead.as_ref().map(|text| format!(" Instead: {}", one_line(text)));
        format!("{}: {}{commit}.{}", cite(&self.rule), self.how, instead.unwrap_or_default())
    }

    fn as_line(&self) -> String {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        let place = self.file.as_ref().map(|file| format!("{}{line}: ", one_line(file))).unwrap_or_default();
        format!("{place}{}: {}", self.rule.enforcement, self.sentence())
    }

    fn as_json(&self) -> Value {
        let Self { rule, how, file, line, commit } = self;
        json!({
            "atomic_id": rule.atomic_id, "description": rule.description, "enforcement": rule.enforcement,
            "violation": how, "file": file, "line": line, "commit": commit,
        })
    }

    fn as_annotation(&self) -> String {
        let properties = [
            ("file", self.file.clone()),
            ("line", self.line.map(|line| line.to_string())),
            ("title", Some(format!("tellonce {}", self.rule.atomic_id))),
        ];
        let given = properties.into_iter().filter_map(|(key, value)| Some(format!("{key}={}", escaped(&value?, ":,"))));
        format!("::{} {}::{}", self.level(), given.collect::<Vec<_>>().join(","), escaped(&self.sentence(), ""))
    }

    fn as_result(&self) -> Value {
        // GitHub drops a result that has no file, so one about a message points at the rule.
        let of_rule = || (self.rule.shelf == ShelfKind::Team).then(|| format!("{}/{}", folder::RULES, self.rule.file));
        let location = self.file.clone().or_else(of_rule).map(|file| {
            let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte);
            let uri: String = file.bytes().map(|it| if is_plain(it) { char::from(it).into() } else { format!("%{it:02X}") }).collect();
            json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": self.line.unwrap_or(1)}}})
        });
        json!({
            "ruleId": self.rule.atomic_id, "level": self.level(), "message": sarif_message(&self.sentence()),
            "locations": Vec::from_iter(location), "properties": {"commit": self.commit},
        })
    }
}

/// In SARIF a bracket may open a link.
fn sarif_message(text: &str) -> Value {
    json!({"text": text.replace('[', "\\[").replace(']', "\\]")})
}

/// For a workflow command, whose properties reserve `more`.
fn escaped(text: &str, more: &str) -> String {
    let letter = |it: char| {
        if "%\r\n".contains(it) || more.contains(it) { format!("%{:02X}", u32::from(it)) } else { it.into() }
    };
    text.chars().map(letter).collect()
}
