//! One of the Python tool's rule files, as one of ours.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use crate::base::frontmatter::Document;
use crate::base::redact::redact;
use crate::base::text::one_line;
use crate::context::Context;
use crate::exchange::import::instructions::without_strays;
use crate::exchange::import::plan::Arrival;
use crate::exchange::import::{name_of, shown};
use crate::language::notice::topic_words;
use crate::rulebook::Draft;
use crate::rules::check::Fingerprint;
use crate::rules::rule::{Rule, RuleType, ShelfKind, Status};
use crate::store::python::fingerprints::{SideFingerprints, from_side_file};
use crate::store::rule_file::{self, ARCHIVED};

/// `at` is the context's position in the import.
pub fn arrival(
    path: &Path,
    mut document: Document,
    (at, cx): (usize, &Context),
    entries: &BTreeMap<String, Value>,
) -> Result<Arrival> {
    let is_global = document.word("scope").is_some_and(|scope| scope.eq_ignore_ascii_case("global"));
    let shelf = if is_global { ShelfKind::Global } else { ShelfKind::Project };
    let file = one_line(&redact(&name_of(path)));
    let rule = rule_file::read(document.clone(), &file, shelf, &SideFingerprints::default())?.rule;
    // What was only almost YAML is written as YAML.
    for key in ["name", "description", "rule_text", "condition", "applies_when", "does_not_apply_when"] {
        document.text(key).iter().for_each(|text| document.set(key, text));
    }
    document.set("scope", &cx.scope(shelf));
    document.set("imported_from", &shown(path, None, &cx.env));
    if document.raw("fingerprint").is_none() {
        let mut fingerprint = compiled(&rule, &document).unwrap_or_default();
        if let Some(written) = entries.get(rule.atomic_id.as_str()).and_then(|entry| from_side_file(entry).ok()) {
            let added: Vec<String> =
                written.triggers.iter().filter(|it| !fingerprint.triggers.contains(it)).cloned().collect();
            fingerprint.triggers.extend(added);
            fingerprint.instead = written.instead.or(fingerprint.instead);
        }
        if fingerprint != Fingerprint::default() {
            document.set("fingerprint", &fingerprint.illustrated());
            crate::store::wording::stamp(&mut document, false);
        }
    }
    let created = document.word("created").unwrap_or_default();
    let identity = format!("{} {} {} {}", cx.scope(shelf), rule.atomic_id, file.trim_start_matches(ARCHIVED), created);
    Arrival::new(at, shelf, &file, document, &identity)
}

/// The Python tool checked no rule, so each gets the check that its words compile to, if they say all there is.
fn compiled(rule: &Rule, document: &Document) -> Option<Fingerprint> {
    let is_a_fact = matches!(rule.kind, RuleType::User | RuleType::Reference);
    if rule.status != Status::Active || is_a_fact || document.text("does_not_apply_when").is_some() {
        return None;
    }
    let own = topic_words(&rule.description);
    let narrows = |condition: &&String| !topic_words(condition).iter().any(|word| own.contains(word));
    let sentence = match rule.condition.as_ref().filter(narrows) {
        Some(condition) => format!("When {}, {}", condition.trim_start_matches("when:").trim(), rule.description),
        None => rule.description.clone(),
    };
    let first_paragraph =
        document.body.trim().split("\n\n").next().filter(|_| rule.condition.as_ref().filter(narrows).is_none());
    let mut drafts =
        [sentence.as_str()].into_iter().chain(first_paragraph).filter_map(|text| Draft::from_text(text).ok());
    drafts.find_map(|draft| without_strays(draft.fingerprint, &draft.statement))
}
