//! Rewrites the common forms of PowerShell, and of `cmd /c`, as POSIX shell, so that one reader serves all.
//!
//! `reader` follows the syntax, and hands each command to `cmdlets` for its POSIX counterpart.

mod cmdlets;
mod reader;

#[cfg(test)]
mod tests;

pub use reader::to_posix;

use crate::action::UNKNOWN;

/// An argument, expanded as far as the script tells. Commas make it a list.
#[derive(Clone, Default)]
struct Word {
    items: Vec<String>,
    /// It opens with a string, a variable or a bracket: a value, and never the name of a command or a parameter.
    is_value: bool,
}

impl Word {
    fn unknown() -> Self {
        Self { items: vec![UNKNOWN.to_string()], is_value: true }
    }

    fn text(&self) -> String {
        self.items.join(",")
    }
}

fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

fn quote_path(text: &str) -> String {
    let path = text.replace('\\', "/");
    match path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')) {
        Some(rest) => format!("~/{}", quote(rest.trim_start_matches('/'))),
        None if path.eq_ignore_ascii_case("nul") => "/dev/null".to_owned(),
        None => quote(&path),
    }
}
