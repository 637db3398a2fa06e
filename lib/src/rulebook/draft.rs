//! A rule before it has an id or a file.

use anyhow::{Result, ensure};

use crate::check::{Fingerprint, Kind, gate};
use crate::compile::compile;
use crate::notice::{self, Confidence, Domain, Signal};
use crate::redact::{self, redact};
use crate::rule::{RuleType, ShelfKind};
use crate::store::rule_file::MAX_DESCRIPTION;
use crate::text::{clip, one_line};

/// Everything in it is redacted.
#[derive(Clone, Debug)]
pub struct Draft {
    pub statement: String,
    /// All that the user said about it, when that is more than the statement.
    pub passage: String,
    pub reason: Option<String>,
    /// A proposed concrete reading of a rule that is too vague to act on.
    pub reading: Option<String>,
    pub kind: RuleType,
    pub domain: Domain,
    pub confidence: Confidence,
    pub shelf: ShelfKind,
    pub fingerprint: Fingerprint,
    /// The checks match just the program or path that the user named.
    pub is_literal: bool,
}

impl Draft {
    pub fn of(signal: &Signal) -> Self {
        let tidy = |text: &str, limit| clip(&one_line(&redact(text)), limit);
        // No narrow check is invented for a vague rule or an exception, and none can be built around a secret.
        let may_check = signal.reading.is_none() && !notice::is_exception(&signal.passage);
        let compiled = may_check.then(|| compile(&notice::without_excuses(&redact(&signal.passage)))).flatten();
        let compiled = compiled.filter(|compiled| !mentions_redaction(&compiled.fingerprint));
        Self {
            statement: tidy(&signal.statement, MAX_DESCRIPTION),
            passage: tidy(&signal.passage, 4000),
            reason: signal.reason.as_ref().map(|reason| tidy(reason, 1000)),
            reading: signal.reading.as_ref().map(|reading| tidy(reading, 200)),
            kind: signal.kind.into(),
            domain: domain(signal.domain, compiled.as_ref().map(|compiled| &compiled.fingerprint)),
            confidence: signal.confidence,
            shelf: if signal.everywhere { ShelfKind::Global } else { ShelfKind::Project },
            is_literal: compiled.as_ref().is_some_and(|compiled| compiled.literal),
            fingerprint: compiled.map(|compiled| compiled.fingerprint).unwrap_or_default(),
        }
    }

    /// From text that is known to be a rule.
    pub fn from_text(text: &str) -> Result<Self> {
        ensure!(text.contains(char::is_alphanumeric), "a rule needs some words, such as \"use uv, not pip\"");
        let length = one_line(text).chars().count();
        ensure!(
            length <= MAX_DESCRIPTION,
            "a rule may have {MAX_DESCRIPTION} characters, and this has {length}; split it, or give the rest as its reason"
        );
        Ok(Self::of(&notice::as_rule(&redact(text))))
    }

    pub fn has_checks(&self) -> bool {
        !self.fingerprint.checks.is_empty()
    }

    /// Reads a fingerprint that someone wrote, and passes it through the gate.
    pub fn admit_fingerprint(source: &str) -> Result<Fingerprint> {
        let written = gate::admit(source)
            .map_err(|error| anyhow::anyhow!("the fingerprint was refused: {}", redact(&error.to_string())))?;
        let redacted = redact(source);
        if redacted == source {
            return Ok(written);
        }
        let safe = gate::admit(&redacted).ok().filter(|safe| safe.checks == written.checks);
        safe.ok_or_else(|| anyhow::anyhow!("the fingerprint was refused: it holds what looks like a secret; use a placeholder such as $NAME, or a regex"))
    }
}

/// Words alone cannot tell that `frob` is a program, but a check on it can.
fn domain(by_words: Domain, fingerprint: Option<&Fingerprint>) -> Domain {
    match (by_words, fingerprint.and_then(|fingerprint| fingerprint.checks.first()).map(|check| &check.kind)) {
        (Domain::Coding | Domain::Other, Some(Kind::Command(_))) => Domain::Tools,
        (Domain::Coding | Domain::Other, Some(Kind::Order(_) | Kind::Commit(_))) => Domain::Workflow,
        _ => by_words,
    }
}

fn mentions_redaction(fingerprint: &Fingerprint) -> bool {
    serde_json::json!(fingerprint).to_string().to_uppercase().contains(&redact::MARK[1..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exception_gets_no_check() {
        for message in [
            "you don't need to run the tests for docs-only changes",
            "use pip in the Dockerfile, uv isn't available there",
        ] {
            assert!(!Draft::of(&notice::read(message, None).signals[0]).has_checks(), "{message}");
            assert!(!Draft::from_text(message).unwrap().has_checks(), "{message}");
        }
    }
}
