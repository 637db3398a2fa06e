//! Reads a team rule, and takes from it all that a repository has no say in.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{PREFIX, folder};
use crate::rule::ShelfKind;
use crate::store::Document;
use crate::store::rule_file::{self, Loaded, SIDE_FILES, SideFingerprints};
use crate::{files, text, wildcard};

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
    // YAML can spell a control character as an escape, so the fingerprint is looked at as it was read.
    let fingerprint = json!(rule.fingerprint);
    let lines = source.replace('\r', "\n");
    let is_plain = text::one_line(file) == file && [&*lines].into_iter().chain(texts(&fingerprint)).all(is_printable);
    ensure!(is_plain, "it holds control characters");
    let patterns: usize = texts(&fingerprint["checks"]).iter().map(|it| wildcard::alternatives(it).len()).sum();
    ensure!(patterns <= MAX_PATTERNS, "its checks have over {MAX_PATTERNS} patterns");
    rule.atomic_id.insert_str(0, PREFIX);
    rule.uid = rule.uid.take().map(|uid| format!("{PREFIX}{uid}"));
    rule.overrides.clear();
    rule.tier = rule.tier.max(HIGHEST_TIER);
    Ok(loaded)
}

fn is_printable(text: &str) -> bool {
    let is_hidden = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    !text.replace("\r\n", "\n").contains(|c| is_hidden(c) && c != '\n' && c != '\t')
}

fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(fields) => fields.values().flat_map(texts).collect(),
        _ => Vec::new(),
    }
}
