//! What the commands that are run by hand do. Their arguments and help are in `bins/`.

pub mod audit;
pub mod check;
pub mod dashboard;
pub mod demo;
pub mod doctor;
pub mod export;
pub mod graph;
pub mod import;
pub mod judge;
pub mod learn;
pub mod matching;
pub mod mcp;
pub mod memory;
pub mod mode;
pub mod pending;
pub mod reading;
pub mod reset;
pub mod rule;
pub mod setup;
pub mod show;
pub mod status;
pub mod sync;
pub mod team;
pub mod undo;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use anyhow::Result;
use comfy_table::{Table, presets};
use serde_json::Value;

pub use crate::base::files::decode_text;
use crate::base::redact::redact;
use crate::base::text::{one_line, printable};
pub use crate::rulebook::Answer;
pub use crate::rules::rule::{Enforcement, from_word};

/// What a command has to say, for people and for programs.
#[derive(Debug)]
pub struct Report {
    pub text: String,
    pub json: Value,
    /// False for a violation or a failed test, which exits with 1.
    pub is_clean: bool,
    /// What went wrong in a command that still did the rest. It is printed after the text.
    pub failure: Option<String>,
}

impl Report {
    fn new(text: impl Into<String>, json: Value) -> Self {
        Self { text: text.into(), json, is_clean: true, failure: None }
    }

    /// For help, and other text that has no JSON form.
    pub fn plain(text: &str) -> Self {
        Self::new(text, Value::Null)
    }
}

/// A mistake in how a command was called, which exits with 2.
#[derive(Debug)]
pub struct Usage(pub String);

impl std::fmt::Display for Usage {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

/// Prints a command's result, and picks its exit code.
pub fn finish(command: &str, result: Result<Report>, as_json: bool) -> ExitCode {
    let printed = result.and_then(|report| {
        let text = if as_json && !report.json.is_null() {
            format!("{:#}", report.json)
        } else {
            printable(report.text.trim_end())
        };
        if !text.is_empty() {
            writeln!(std::io::stdout().lock(), "{text}")?;
        }
        report.failure.map_or(Ok(report.is_clean), |failure| Err(anyhow::anyhow!(failure)))
    });
    let error = match printed {
        Ok(is_clean) => return ExitCode::from(u8::from(!is_clean)),
        Err(error) if error.downcast_ref::<std::io::Error>().is_some_and(|io| io.kind() == ErrorKind::BrokenPipe) => {
            return ExitCode::SUCCESS;
        }
        Err(error) => error,
    };
    let is_usage = error.is::<Usage>();
    let mut message = format!("{error:#}");
    if is_usage {
        // It repeats what was typed, which may be a secret in the wrong place.
        message = format!("{}\nSee `{command} --help`.", redact(&message));
    }
    let _ = writeln!(std::io::stderr(), "{command}: {}", printable(&message));
    // For `check`, 1 means a violation.
    ExitCode::from(if is_usage || command == "tellonce check" { 2 } else { 1 })
}

/// Columns with no borders, aligned by the width that the text has on a terminal.
fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(rows.into_iter().map(|row| row.map(|cell| one_line(&cell))));
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.trim_fmt()
}
