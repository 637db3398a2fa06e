//! Operands, files and answers from the user.

use std::io::{IsTerminal, Read, Write, stderr, stdin};

use anyhow::{Context, Result, anyhow, ensure};
use pico_args::Arguments;
use tellonce_core::commands::{Usage, decode_text, operands};

const MAX_BYTES: u64 = 256 << 20;

/// Exactly as many operands as there are names.
pub fn exactly<const N: usize>(args: Arguments, names: [&str; N]) -> Result<[String; N]> {
    operands(args)?.try_into().map_err(|given: Vec<String>| match given.get(N) {
        Some(extra) => anyhow!(Usage(format!("unexpected argument `{extra}`"))),
        None => anyhow!(Usage(format!("{} is missing", names[given.len()]))),
    })
}

/// The operands as one text, so that quotes are optional. `-` reads it from stdin.
pub fn text(args: Arguments, name: &str) -> Result<String> {
    let words = operands(args)?;
    ensure!(!words.is_empty(), Usage(format!("{name} is missing")));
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
