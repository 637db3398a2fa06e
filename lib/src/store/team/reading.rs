//! Reads a team rule, and takes from it all that a repository has no say in.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::folder;
use crate::base::frontmatter::Document;
use crate::base::{files, text, wildcard};
use crate::rules::id::RuleId;
use crate::rules::rule::{ShelfKind, TEAM_PREFIX};
use crate::store::python::fingerprints::{SIDE_FILES, SideFingerprints};
use crate::store::rule_file::{self, Loaded};

const MAX_FILE_BYTES: u64 = 16 << 10;
/// Words and patterns in the checks of one rule, once `{a,b}` is spelled out.
const MAX_PATTERNS: usize = 1000;
/// Tier 1 is pinned in the agent's context, and stays the user's.
const HIGHEST_TIER: u8 = 2;

pub fn load(path: &Path) -> Result<Loaded> {
    folder::refuse_links(path)?;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    ensure!(
        !SIDE_FILES.contains(&&*name),
        "{} is not read in a repository; put each fingerprint in its rule's file",
        path.display()
    );
    read(&files::read_text(path, MAX_FILE_BYTES)?, &name).with_context(|| path.display().to_string())
}

pub fn read(source: &str, file: &str) -> Result<Loaded> {
    ensure!(source.len() as u64 <= MAX_FILE_BYTES, "it is larger than the limit of {} KB", MAX_FILE_BYTES >> 10);
    let mut loaded = rule_file::read(Document::parse(source), file, ShelfKind::Team, &SideFingerprints::default())?;
    let rule = &mut loaded.rule;
    rule.overrides.clear();
    // These speak of the user's own files and projects, which would then be looked at.
    (rule.origin, rule.accepted_in) = (None, Vec::new());
    // YAML can spell a control character as an escape, so the rule is looked at as it was read too.
    let is_plain = is_printable(&source.replace('\r', "\n")) && is_printable_throughout(&json!(rule));
    ensure!(is_plain && text::one_line(file) == file, "it holds control characters");
    let fingerprint = json!(rule.fingerprint);
    let patterns: usize = texts(&fingerprint["checks"]).iter().map(|it| wildcard::alternatives(it).len()).sum();
    ensure!(patterns <= MAX_PATTERNS, "its checks have over {MAX_PATTERNS} patterns");
    rule.atomic_id = RuleId::new(format!("{TEAM_PREFIX}{}", rule.atomic_id));
    rule.uid = rule.uid.take().map(|uid| format!("{TEAM_PREFIX}{uid}"));
    rule.tier = rule.tier.max(HIGHEST_TIER);
    Ok(loaded)
}

pub fn is_printable_throughout(value: &Value) -> bool {
    texts(value).into_iter().all(is_printable)
}

fn is_printable(text: &str) -> bool {
    !text.replace("\r\n", "\n").contains(|c| text::is_hidden(c) && c != '\n' && c != '\t')
}

fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(fields) => fields.values().flat_map(texts).collect(),
        _ => Vec::new(),
    }
}
