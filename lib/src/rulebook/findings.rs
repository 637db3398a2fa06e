//! What is wrong with one rule file, and how to mend it where that is safe.

use chrono::NaiveDate;
use serde::Serialize;

use crate::base::frontmatter::Document;
use crate::base::text;
use crate::rules::rule::{Rule, RuleType, ShelfKind, from_word, word};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Flaw {
    Unreadable,
    MissingField,
    OldType,
    MissingId,
    DuplicateId,
    WrongFileName,
    MissingWhy,
    MissingHow,
    UnclearScope,
    LikelyDuplicate,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Remedy {
    Set(&'static str, String),
    NewId,
    /// To this name, without its ending.
    Rename(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub flaw: Flaw,
    pub message: String,
    /// None where only the user can know what is right.
    pub remedy: Option<Remedy>,
}

impl Finding {
    pub fn new(flaw: Flaw, message: impl Into<String>, remedy: Option<Remedy>) -> Self {
        Self { flaw, message: message.into(), remedy }
    }
}

/// The type that a rule has once the old `feedback` is migrated. Its id or its file's name may tell.
pub fn current_type(rule: &Rule) -> RuleType {
    let says = |kind: &RuleType| {
        rule.atomic_id.split('-').nth(1) == Some(kind.code()) || rule.file.starts_with(&format!("{}_", kind.code()))
    };
    match rule.kind {
        RuleType::Feedback => [RuleType::Pitfall, RuleType::Friction].into_iter().find(says),
        kind => Some(kind),
    }
    .unwrap_or(RuleType::Preference)
}

/// `scope` is what the rule's folder makes it, and `written` the day of its file.
pub fn inspect(rule: &Rule, document: &Document, scope: &str, written: NaiveDate) -> Vec<Finding> {
    let kind = current_type(rule);
    // What a missing field is taken for, so that writing it down changes nothing.
    let fields = [
        ("name", Some(text::clip(&rule.description, 60))),
        ("description", Some(rule.description.clone())),
        ("type", Some(word(&kind))),
        ("domain", Some(word(&rule.domain))),
        ("scope", Some(scope.to_owned())),
        ("confidence", None),
        ("created", Some(written.to_string())),
        ("updated", Some(written.to_string())),
    ];
    let missing = fields.into_iter().filter(|(key, _)| document.text(key).is_none());
    let mut findings: Vec<Finding> = missing
        .map(|(key, value)| {
            Finding::new(Flaw::MissingField, format!("no `{key}`"), value.map(|value| Remedy::Set(key, value)))
        })
        .collect();
    if let Some(given) = document.word("type").filter(|given| from_word::<RuleType>(given) != Some(kind)) {
        let remedy = (rule.kind == RuleType::Feedback).then(|| Remedy::Set("type", word(&kind)));
        let what = if remedy.is_some() { "the old type" } else { "the unknown type" };
        findings.push(Finding::new(Flaw::OldType, format!("{what} `{given}`, read as `{}`", word(&kind)), remedy));
    }
    findings.extend(file_name(rule, kind));
    let body = document.body.to_lowercase();
    for (flaw, label) in [(Flaw::MissingWhy, "Why"), (Flaw::MissingHow, "How to apply")] {
        let opens = |line: &str| line.trim_start_matches(['*', '#', '-', ' ']).starts_with(&label.to_lowercase());
        if !body.lines().any(opens) {
            findings.push(Finding::new(flaw, format!("no **{label}:** paragraph"), None));
        }
    }
    let expected = if rule.shelf == ShelfKind::Global { "global" } else { "project" };
    if let Some(given) = document.text("scope").filter(|given| !given.to_lowercase().starts_with(expected)) {
        let message = format!("its scope says `{given}`, but its folder makes it `{scope}`");
        findings.push(Finding::new(Flaw::UnclearScope, message, None));
    }
    findings
}

fn file_name(rule: &Rule, kind: RuleType) -> Option<Finding> {
    let stem = rule.file.rsplit_once('.').map_or(&*rule.file, |(stem, _)| stem);
    let (prefix, rest) = stem.split_once('_').unwrap_or(("", stem));
    if [kind.code(), &word(&kind)].contains(&prefix) && !rest.is_empty() {
        return None;
    }
    let is_type =
        from_word::<RuleType>(prefix).is_some() || ["pref", "pit", "fric", "usr", "proj", "ref"].contains(&prefix);
    let words = Some(text::slug(if is_type { rest } else { stem }, 40)).filter(|words| !words.is_empty());
    let name = format!("{}_{}", kind.code(), words.unwrap_or_else(|| text::slug(&rule.description, 40)));
    Some(Finding::new(Flaw::WrongFileName, format!("it should be named {name}.md"), Some(Remedy::Rename(name))))
}
