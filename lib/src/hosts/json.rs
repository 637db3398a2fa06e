//! JSON as hosts write it, within a limit on what it may cost.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::wire::without_lone_surrogates;

/// A value takes some forty times the two bytes that it needs in the text, so size alone does not bound memory.
const MAX_VALUES: usize = 500_000;

pub fn parse(text: &str) -> Result<Value> {
    ensure!(text.len() <= MAX_VALUES || values_in(text) <= MAX_VALUES, "the input has more than {MAX_VALUES} values");
    serde_json::from_str(&without_lone_surrogates(text)).context("the input is not JSON")
}

/// Keys count too.
fn values_in(text: &str) -> usize {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let opens_value = |byte: &u8| {
        is_quoted ^= *byte == b'"' && !is_escaped;
        is_escaped = *byte == b'\\' && !is_escaped;
        !is_quoted && b",:[{".contains(byte)
    };
    text.bytes().filter(opens_value).count()
}
