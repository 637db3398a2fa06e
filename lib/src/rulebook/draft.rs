//! A rule before it has an id or a file.

use anyhow::{Result, anyhow, ensure};
use serde_json::json;

use crate::base::redact::{self, redact};
use crate::base::text::{self, one_line};
use crate::language::notice;
use crate::rules::check::{Fingerprint, Kind, gate};
use crate::rules::rule::{Confidence, Domain, Rule, RuleType, ShelfKind};
use crate::store::rule_file::MAX_DESCRIPTION;
use crate::store::wording::Writer;

/// Everything in it is redacted.
#[derive(Clone, Debug)]
pub struct Draft {
    pub statement: String,
    /// The user's own words.
    pub passage: String,
    pub reason: Option<String>,
    pub kind: RuleType,
    pub domain: Domain,
    pub confidence: Confidence,
    pub shelf: ShelfKind,
    pub fingerprint: Fingerprint,
    pub writer: Writer,
    /// The checks match just the program or path that the user named.
    pub is_literal: bool,
    /// The rules that its writer says it replaces, or repeats.
    pub replaces: Option<Rule>,
    pub repeats: Option<Rule>,
    /// What the hook has just made of the same words. The draft takes its place, and its id.
    pub first_reading: Option<Rule>,
}

impl Draft {
    /// From text that is known to be a rule. It has a check if the compiler is certain of one.
    pub fn from_text(text: &str) -> Result<Self> {
        ensure!(text.contains(char::is_alphanumeric), "a rule needs some words, such as \"use uv, not pip\"");
        let length = one_line(text).chars().count();
        ensure!(
            length <= MAX_DESCRIPTION,
            "a rule may have {MAX_DESCRIPTION} characters, and this has {length}; split it, or give the rest as its reason"
        );
        let passage = redact::excerpt(text, MAX_DESCRIPTION);
        let (statement, reason) = match notice::without_reason(&passage) {
            Some((order, reason)) => (order.to_owned(), Some(reason.to_owned())),
            None => (passage.clone(), None),
        };
        // No check can be built around a secret.
        let compiled = notice::compile_stated(&statement).filter(|it| !mentions_redaction(&it.fingerprint));
        let is_literal = compiled.as_ref().is_some_and(|compiled| compiled.literal);
        let fingerprint = compiled.map(|compiled| compiled.fingerprint).unwrap_or_default();
        let is_about_talk = domain(&fingerprint) == Domain::Communication;
        Ok(Self {
            shelf: if is_about_talk || notice::holds_everywhere(&statement) {
                ShelfKind::Global
            } else {
                ShelfKind::Project
            },
            passage,
            statement,
            reason,
            kind: RuleType::Preference,
            domain: domain(&fingerprint),
            confidence: Confidence::High,
            fingerprint,
            writer: Writer::Compiler,
            is_literal,
            replaces: None,
            repeats: None,
            first_reading: None,
        })
    }

    /// Takes a check that someone wrote in place of the compiler's.
    pub fn set_fingerprint(&mut self, fingerprint: Fingerprint, writer: Writer) {
        self.writer = writer;
        (self.domain, self.fingerprint, self.is_literal) = (domain(&fingerprint), fingerprint, false);
    }

    pub fn file_stem(&self) -> String {
        format!("{}_{}", self.kind.code(), text::slug(&self.statement, 40))
    }

    pub fn has_checks(&self) -> bool {
        !self.fingerprint.checks.is_empty()
    }

    /// Reads a fingerprint that someone wrote, and passes it through the gate. Its examples may hold made-up secrets,
    /// and lose them once they have passed.
    pub fn admit_fingerprint(source: &str) -> Result<Fingerprint> {
        let refused = |cause: &str| anyhow!("the fingerprint was refused: {}", redact(cause));
        let written = gate::admit(source).map_err(|error| refused(&error.to_string()))?;
        let safe = Some(written.redacted().into_owned());
        let safe = safe.filter(|safe| safe.checks == written.checks && gate::test_examples(safe).is_ok());
        safe.ok_or_else(|| refused("a check holds what looks like a secret; forbid its shape with a `regex`"))
    }
}

/// By what its first check looks at.
fn domain(fingerprint: &Fingerprint) -> Domain {
    let is_git = |pattern: &String| pattern.starts_with("git ");
    match fingerprint.checks.first().map(|check| &check.kind) {
        None => Domain::Other,
        Some(Kind::Command(it)) if !it.forbid.iter().chain(it.subject.iter()).all(is_git) => Domain::Tools,
        Some(Kind::Content(_) | Kind::Syntax(_)) => Domain::Coding,
        Some(Kind::Reply(_)) => Domain::Communication,
        Some(_) => Domain::Workflow,
    }
}

fn mentions_redaction(fingerprint: &Fingerprint) -> bool {
    json!(fingerprint).to_string().to_uppercase().contains(&redact::MARK[1..])
}
