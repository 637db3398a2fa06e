//! Asks a `tellonce` child process where a text has a shape of code. The hooks hold no parser, and none can hang them.

use std::fmt;
use std::io::{BufRead, BufReader, Write};
use std::ops::Range;
use std::path::Path;
use std::process::Child;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{sibling, waiting};

pub const MAX_TEXT_BYTES: usize = 512 << 10;
/// The child's whole life, in milliseconds.
const TIME_IN_A_HOOK: &str = "800";
const TIME_BY_HAND: &str = "10000";

pub struct Language {
    /// The first is that of its grammar.
    pub names: &'static [&'static str],
    endings: &'static [&'static str],
}

pub const LANGUAGES: [Language; 13] = [
    Language { names: &["python", "py"], endings: &["py", "pyi"] },
    Language { names: &["javascript", "js", "jsx"], endings: &["js", "jsx", "mjs", "cjs"] },
    Language { names: &["typescript", "ts"], endings: &["ts", "mts", "cts", "tsx"] },
    Language { names: &["tsx"], endings: &["tsx"] },
    Language { names: &["rust", "rs"], endings: &["rs"] },
    Language { names: &["go", "golang"], endings: &["go"] },
    Language { names: &["java"], endings: &["java"] },
    Language { names: &["kotlin", "kt"], endings: &["kt", "kts"] },
    Language { names: &["csharp", "cs", "c#"], endings: &["cs"] },
    Language { names: &["c"], endings: &["c", "h"] },
    Language { names: &["ruby", "rb"], endings: &["rb", "rake", "gemspec"] },
    Language { names: &["php"], endings: &["php"] },
    Language { names: &["lua"], endings: &["lua"] },
];

impl Language {
    pub fn named(name: &str) -> Option<&'static Self> {
        LANGUAGES.iter().find(|language| language.names.iter().any(|own| own.eq_ignore_ascii_case(name)))
    }

    /// `None` for a file in another language.
    pub fn grammar_for(&self, path: &Path) -> Option<&'static str> {
        let ending = self.endings.iter().find(|own| path.extension().is_some_and(|ending| ending == **own))?;
        Some(if *ending == "tsx" { ending } else { self.names[0] })
    }
}

/// One line to the child, which answers with one line of `Result<Found, Refusal>`.
#[derive(Serialize)]
pub struct Query<'a> {
    pub language: &'a str,
    pub rules: &'a [Value],
    pub text: &'a str,
}

#[derive(Serialize, Deserialize)]
pub struct Found {
    pub matches: Vec<Range<usize>>,
    /// The text parses without an error.
    pub is_sound: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Refusal {
    /// The rule or the text is at fault.
    Invalid(String),
    Failed(String),
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (Self::Invalid(reason) | Self::Failed(reason)) = self;
        out.write_str(reason)
    }
}

/// Starts the child at the first query, and ends it when dropped.
#[derive(Default)]
pub struct Matcher(Option<Child>);

impl Matcher {
    pub fn find(&mut self, query: &Query) -> Result<Found, Refusal> {
        if query.text.len() > MAX_TEXT_BYTES {
            return Err(Refusal::Invalid(format!("it is over {} KB", MAX_TEXT_BYTES >> 10)));
        }
        let answer = self.exchange(query).map_err(|error| Refusal::Failed(format!("{error:#}")))?;
        serde_json::from_str(&answer)
            .unwrap_or_else(|_| Err(Refusal::Failed("the parser did not answer in time".to_owned())))
    }

    fn exchange(&mut self, query: &Query) -> Result<String> {
        let time = if waiting::is_hurried() { TIME_IN_A_HOOK } else { TIME_BY_HAND };
        let child = match &mut self.0 {
            Some(child) => child,
            none => none.insert(sibling::converse(&["match", time])?),
        };
        let (input, output) = child.stdin.as_mut().zip(child.stdout.as_mut()).context("the parser has no pipes")?;
        let (mut line, mut answer) = (serde_json::to_vec(query)?, String::new());
        line.push(b'\n');
        // It cannot be written to once its time is up.
        if input.write_all(&line).is_ok() {
            BufReader::new(output).read_line(&mut answer)?;
        }
        Ok(answer)
    }
}

impl Drop for Matcher {
    fn drop(&mut self) {
        // The end of its input ends it. A hook need not see that.
        if let Some(mut child) = self.0.take().filter(|_| !waiting::is_hurried()) {
            let _ = child.wait();
        }
    }
}
