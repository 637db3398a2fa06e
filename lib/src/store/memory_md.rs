//! `MEMORY.md`: a shelf's table of contents for people. Nothing reads it back.

use std::cmp::Reverse;

use anyhow::Result;

use super::shelf::Shelf;
use crate::base::{files, text};
use crate::rules::rule::{DOMAINS, Rule};

pub const MAX_LINES: usize = 200;
const MAX_ENTRY: usize = 149;
const FOREIGN_HEADING: &str = "## Notes";
const LEFT_OUT: &str = "more are not listed; `tellonce rule list` shows all.";

pub fn write(shelf: &Shelf) -> Result<()> {
    let path = shelf.folder.join("MEMORY.md");
    let before = files::read_text_if_present(&path)?.unwrap_or_default();
    let mut entries = shelf.entries()?;
    entries.retain(|entry| entry.tier > 0);
    entries.sort_by_key(|entry| (entry.tier, Reverse(entry.recency)));
    let rules = entries.iter().take(MAX_LINES).filter_map(|entry| shelf.rule_of(entry).transpose());
    let after = render(rules.collect::<Result<_>>()?, entries.len(), &before);
    if after == before { Ok(()) } else { files::replace_derived(&path, after.as_bytes()) }
}

/// `rules` come most important first. Lines that someone else put in the `old` file are kept at the end.
pub fn render(mut rules: Vec<Rule>, total: usize, old: &str) -> String {
    let foreign: Vec<&str> = old.lines().filter(|line| !is_ours(line)).collect();
    let frame = 1 + 2 * DOMAINS.len() + 2 + if foreign.is_empty() { 0 } else { foreign.len() + 2 };
    rules.truncate(MAX_LINES.saturating_sub(frame));
    rules.sort_by(|a, b| (a.kind, &a.atomic_id).cmp(&(b.kind, &b.atomic_id)));
    let mut lines = vec!["# Memory".to_owned()];
    for (domain, _) in DOMAINS.iter().filter(|(domain, _)| rules.iter().any(|rule| rule.domain == *domain)) {
        lines.push(format!("\n## {domain:?}"));
        lines.extend(rules.iter().filter(|rule| rule.domain == *domain).map(entry));
    }
    lines.extend((total > rules.len()).then(|| format!("\n{} {LEFT_OUT}", total - rules.len())));
    lines.extend((!foreign.is_empty()).then(|| format!("\n{FOREIGN_HEADING}\n{}", foreign.join("\n"))));
    lines.join("\n") + "\n"
}

fn entry(rule: &Rule) -> String {
    let link =
        format!("- [{}]({}) — ", rule.atomic_id, text::one_line(&rule.file).replace(' ', "%20").replace(')', "%29"));
    let summary = text::as_markdown(&rule.description);
    let room = MAX_ENTRY.saturating_sub(link.chars().count());
    link + &text::clip(&summary, room)
}

fn is_ours(line: &str) -> bool {
    let label = line.strip_prefix("- [").and_then(|rest| rest.split_once("](")).map(|(label, _)| label);
    let is_id = |label: &str| label.ends_with(|c: char| c.is_ascii_digit()) && !label.contains(' ');
    let is_domain =
        |heading: &str| DOMAINS.iter().any(|(domain, _)| format!("{domain:?}").eq_ignore_ascii_case(heading));
    ["", "# Memory", FOREIGN_HEADING].contains(&line.trim())
        || line.ends_with(LEFT_OUT)
        || label.is_some_and(|label| is_id(label) || (!label.contains(' ') && line.contains(".md) — ")))
        || line.strip_prefix("## ").is_some_and(is_domain)
}
