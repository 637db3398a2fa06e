//! YAML, within limits. The only module that names `serde_yaml`.

use anyhow::{Result, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::shell::nesting;

/// The parser's time grows with the square of the nesting, so deep input is refused before it starts.
const MAX_DEPTH: usize = 100;

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    if nesting(text, b"[{", b"]}") > MAX_DEPTH {
        bail!("brackets are nested more than {MAX_DEPTH} deep");
    }
    Ok(serde_yaml::from_str(&spaces_for_leading_tabs(text))?)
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
