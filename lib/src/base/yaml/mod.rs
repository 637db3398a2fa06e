//! YAML, within limits. The only module that names `serde_yaml`.

mod bounds;

use std::cell::Cell;
use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use bounds::{MAX_ALIAS_BYTES, MAX_DEPTH, MAX_POSSIBLE_DEPTH, Weigh};
use serde::Serialize;
use serde::de::{DeserializeOwned, DeserializeSeed, IgnoredAny};

use crate::base::text::nesting;

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    let spaced = spaces_for_leading_tabs(text);
    ensure_bounded(&spaced)?;
    // JSON writes an emoji as two escapes, which YAML refuses.
    if text.trim_start().starts_with('{') && serde_json::from_str::<IgnoredAny>(text).is_ok() {
        return Ok(serde_json::from_str(text)?);
    }
    serde_yaml::from_str(&spaced).or_else(|error| {
        // Text from a web page has no-break spaces, which YAML takes for letters.
        let retyped = spaced.contains('\u{a0}').then(|| parse(&spaced.replace('\u{a0}', " ")).ok());
        retyped.flatten().ok_or_else(|| with_likely_cause(error, text))
    })
}

/// A value that opens with a quote, `>` or `|`. On one line it can only be a text, however many brackets it has.
pub fn text(value: &str) -> Option<String> {
    let source = format!("key: {value}");
    let is_one_line = !value.trim_end().contains(['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}']);
    let alone = is_one_line.then(|| serde_yaml::from_str(&source).ok()).flatten();
    alone.or_else(|| parse::<BTreeMap<String, String>>(&source).ok())?.remove("key")
}

fn ensure_bounded(text: &str) -> Result<()> {
    let may_be_deep = text.len() > MAX_POSSIBLE_DEPTH && bounds::depth(text) > MAX_POSSIBLE_DEPTH;
    ensure!(nesting(text) <= MAX_DEPTH && !may_be_deep, "brackets are nested more than {MAX_DEPTH} deep");
    if bounds::may_have_aliases(text) {
        let left = Cell::new(Some(text.len() * 2 + MAX_ALIAS_BYTES));
        let walked = Weigh(&left).deserialize(serde_yaml::Deserializer::from_str(text));
        ensure!(left.get().is_some(), "its aliases stand for more than {} MB", MAX_ALIAS_BYTES >> 20);
        walked.map_err(|error| with_likely_cause(error, text))?;
    }
    Ok(())
}

fn with_likely_cause(error: serde_yaml::Error, text: &str) -> anyhow::Error {
    if ["an alias", "unknown anchor"].iter().any(|sign| error.to_string().contains(sign)) {
        return anyhow::anyhow!("{error}; put a glob that starts with `*` in quotes");
    }
    let first = |opening: &str| text.lines().position(|line| line.starts_with(opening)).map(|at| at + 1);
    match (first("```"), first("\t").filter(|_| text.contains("\n ") || text.contains("\t "))) {
        (Some(line), _) => anyhow::anyhow!("{error}; line {line} is a Markdown code fence, so delete it"),
        (_, Some(line)) => anyhow::anyhow!("{error}; line {line} is indented with a tab and others with spaces"),
        _ => error.into(),
    }
}

pub fn write<T: Serialize>(value: &T) -> String {
    serde_yaml::to_string(value).expect("strings, lists and maps are always valid YAML")
}

/// YAML forbids indenting with tabs, which editors do all the same.
fn spaces_for_leading_tabs(text: &str) -> String {
    let line = |line: &str| {
        let rest = line.trim_start_matches('\t');
        "    ".repeat(line.len() - rest.len()) + rest
    };
    text.split_inclusive('\n').map(line).collect()
}
