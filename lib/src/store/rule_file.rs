//! Reads a rule from its Markdown file, and fingerprints from the YAML files beside it.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::python::fingerprints::{SIDE_FILES, SideFingerprints, from_side_file};
use super::shelf::Shelf;
use super::wording;
use crate::base::frontmatter::Document;
use crate::base::{files, redact, text, yaml};
use crate::rules::check::{Fingerprint, gate};
use crate::rules::id::RuleId;
use crate::rules::origin::Origin;
use crate::rules::rule::{Confidence, DOMAINS, Domain, Enforcement, Rule, RuleType, ShelfKind, Status, from_word};

pub const MAX_FILE_BYTES: u64 = 256 << 10;
pub const MAX_DESCRIPTION: usize = 600;
const MAX_FILES: usize = 10_000;
pub const ARCHIVED: &str = "_archived_";

/// A rule with its whole fingerprint, and what was wrong with the parts of it that had to be left out.
pub struct Loaded {
    pub rule: Rule,
    pub document: Document,
    pub problem: Option<String>,
}

pub fn is_rule_file(name: &str) -> bool {
    let is = |part: Option<&str>, word| part.is_some_and(|part| part.eq_ignore_ascii_case(word));
    is(name.get(name.len().saturating_sub(3)..), ".md")
        && !(name.starts_with('.') || is(name.get(..6), "memory") || is(Some(name), "readme.md"))
}

/// Only what is added is refused: a folder that has more files is still read whole.
pub fn ensure_room(shelf: &Shelf) -> Result<()> {
    ensure!(
        shelf.size()? < MAX_FILES,
        "{} is at its limit of {MAX_FILES} rule files; delete some, such as those that start with `{ARCHIVED}`",
        shelf.folder.display()
    );
    Ok(())
}

pub fn load(path: &Path, shelf: ShelfKind, side: &SideFingerprints) -> Result<Loaded> {
    let document = Document::parse(&files::read_text(path, MAX_FILE_BYTES)?);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    read(document, &name, shelf, side).with_context(|| path.display().to_string())
}

pub fn read(document: Document, file: &str, shelf: ShelfKind, side: &SideFingerprints) -> Result<Loaded> {
    let atomic_id = document.word("atomic_id").context("it has no `atomic_id` in frontmatter between `---` lines")?;
    let atomic_id = atomic_id.to_lowercase();
    ensure!(is_id(&atomic_id), "its `atomic_id` may hold only letters, digits, `-` and `_`");
    let line = |keys: &[&str], limit| {
        let found = keys.iter().find_map(|key| document.text(key))?;
        Some(text::clip(&text::one_line(&redact::redact(&found)), limit))
    };
    let description =
        line(&["description", "rule_text", "name"], MAX_DESCRIPTION).context("it has no `description`")?;
    let word = |key| document.word(key).map(|word| text::clip(&text::one_line(&word), 64));
    let day = |key| word(key)?.get(..10)?.parse().ok();
    let confidence = word("confidence").and_then(|word| from_word(&word));
    let by_confidence = confidence.map_or(3, |confidence: Confidence| 3 - confidence as u8);
    let by_id = DOMAINS.iter().find(|(_, code)| atomic_id.split('-').next() == Some(code)).map(|(domain, _)| *domain);
    let status = match word("status").map(|word| word.to_lowercase()).as_deref() {
        _ if file.starts_with(ARCHIVED) => Status::Archived,
        _ if !document.words("superseded_by").is_empty() => Status::Superseded,
        Some("superseded") => Status::Superseded,
        Some("archived") => Status::Archived,
        _ => Status::Active,
    };
    let mut problem = None;
    let usual = if confidence.is_none_or(|it| it == Confidence::High) { Enforcement::Block } else { Enforcement::Warn };
    let enforcement = word("enforcement").map_or(Ok(usual), |word| word.parse()).unwrap_or_else(|error| {
        problem = Some(format!("{error}. The rule only warns until that is mended"));
        Enforcement::Warn
    });
    let fingerprint = fingerprint_of(&document, &atomic_id, side).unwrap_or_else(|error| {
        problem = Some(format!("{error:#}. The rule only reminds until its fingerprint is mended"));
        Fingerprint::default()
    });
    // A check for other words must not block.
    let reworded = wording::reworded(&document).filter(|_| problem.is_none() && !side.user.contains_key(&atomic_id));
    let rule = Rule {
        is_redacted: false,
        is_reworded: reworded.is_some(),
        uid: word("uid"),
        description,
        kind: word("type").and_then(|word| from_word(&word)).unwrap_or(RuleType::Preference),
        domain: word("domain").and_then(|word| from_word(&word)).or(by_id).unwrap_or(Domain::Other),
        shelf,
        file: file.to_owned(),
        condition: line(&["applies_when", "condition"], 200),
        reading: line(&["reading"], 200),
        confidence: confidence.unwrap_or(Confidence::High),
        tier: word("priority_tier").and_then(|word| word.parse().ok()).unwrap_or(by_confidence).clamp(1, 3),
        enforcement: if reworded.is_some() { enforcement.min(Enforcement::Warn) } else { enforcement },
        created: day("created"),
        updated: day("updated"),
        status,
        overrides: document.words("overrides").into_iter().map(RuleId::new).collect(),
        accepted_in: document.words("accepted_in"),
        fingerprint,
        origin: Origin::read(&document),
        atomic_id: RuleId::new(atomic_id),
    };
    // It may quote the file, with its escapes resolved.
    let problem = problem.filter(|_| status == Status::Active).map(|it| text::one_line(&redact::redact(&it)));
    Ok(Loaded { problem, rule, document })
}

pub(super) fn is_id(word: &str) -> bool {
    word.len() <= 64 && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
}

fn fingerprint_of(document: &Document, id: &str, side: &SideFingerprints) -> Result<Fingerprint> {
    let own = document.raw("fingerprint").filter(|raw| !raw.trim().is_empty());
    match (side.user.get(id), own, side.shipped.get(id)) {
        (Some(entry), ..) => from_side_file(entry).context(SIDE_FILES[1]),
        // The blank lines make an error's line that of the file.
        (None, Some(source), _) => gate::readmit(&("\n".repeat(document.line_of("fingerprint") - 1) + source))
            .or_else(|error| in_any_case(source).ok_or(error)),
        (None, None, Some(entry)) => from_side_file(entry).context(SIDE_FILES[0]),
        (None, None, None) => Ok(Fingerprint::default()),
    }
}

fn in_any_case(source: &str) -> Option<Fingerprint> {
    let fingerprint = serde_json::from_value(in_our_case(yaml::parse(source).ok()?, "")).ok()?;
    gate::test_examples(&fingerprint).is_ok().then_some(fingerprint)
}

/// Keys, and the values that are keywords, as we spell them. The user's own texts stay as they are.
pub(super) fn in_our_case(value: Value, key: &str) -> Value {
    let field = |(key, value): (String, Value)| {
        let key = key.trim().to_lowercase();
        let value = in_our_case(value, &key);
        (key, value)
    };
    match value {
        Value::Object(fields) => fields.into_iter().map(field).collect(),
        Value::Array(items) => items.into_iter().map(|item| in_our_case(item, key)).collect(),
        Value::String(word) if key == "name" => {
            word.to_lowercase().replace("camelcase", "camelCase").replace("pascalcase", "PascalCase").into()
        }
        Value::String(word) if ["in", "of", "is", "at", "changes", "tests"].contains(&key) => {
            word.to_lowercase().into()
        }
        other => other,
    }
}
