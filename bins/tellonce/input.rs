//! Words, files and answers from the user.

use std::io::{IsTerminal, Read, Write, stderr, stdin};

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use tellonce_cli::Host;
use tellonce_cli::commands::decode_text;

const MAX_BYTES: u64 = 256 << 20;

pub fn host() -> impl TypedValueParser<Value = Host> {
    PossibleValuesParser::new(Host::ALL.map(Host::name)).try_map(|name| name.parse::<Host>())
}

/// The words as one text, so that quotes are optional. `-` reads it from stdin.
pub fn text(words: &[String]) -> Result<String> {
    if words == ["-"] { file("-") } else { Ok(words.join(" ")) }
}

/// A file's text, or stdin's for `-`.
pub fn file(path: &str) -> Result<String> {
    let mut bytes = Vec::new();
    let read = if path == "-" {
        stdin().take(MAX_BYTES + 1).read_to_end(&mut bytes)
    } else {
        std::fs::File::open(path).and_then(|it| it.take(MAX_BYTES + 1).read_to_end(&mut bytes))
    };
    read.with_context(|| format!("cannot read {path}"))?;
    ensure!(bytes.len() as u64 <= MAX_BYTES, "{path} is larger than the limit of {} MB", MAX_BYTES >> 20);
    decode_text(&bytes).with_context(|| format!("cannot read {path}"))
}

pub fn confirm(question: &str) -> Result<bool> {
    ensure!(
        stdin().is_terminal(),
        "nothing was changed, as there is no terminal to ask on. Add --yes to agree to this:\n{question}"
    );
    write!(stderr(), "{question} [y/N] ")?;
    let mut answer = String::new();
    stdin().read_line(&mut answer)?;
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}
