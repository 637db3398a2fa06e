//! From a script to its tree: our own tokens, and the grammar of `brush-parser`.
//!
//! That crate's tokenizer and word parser are not used. They end a substitution at the first `case` pattern, recurse
//! without limit, and take time that multiplies with each level of `${…}`.

use brush_parser::{ParserOptions, ast};

use super::tokens;

pub const MAX_LINE_BYTES: usize = 1 << 20;

/// Why a script cannot be read. It never quotes the script, which may hold a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreadable {
    TooLong,
    TooManyTokens,
    TooDeep,
    Unclosed,
    Invalid,
}

impl std::fmt::Display for Unreadable {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::TooLong => write!(out, "the command is longer than {} MB", MAX_LINE_BYTES >> 20),
            Self::TooManyTokens => write!(out, "it has more than {} words and operators", tokens::MAX_TOKENS),
            Self::TooDeep => write!(
                out,
                "blocks or substitutions are nested more than {} deep, or `case` more than {}",
                tokens::MAX_NESTING,
                tokens::MAX_CASE_NESTING
            ),
            Self::Unclosed => out.write_str("a quote, bracket or block is not closed"),
            Self::Invalid => out.write_str("it is not valid shell"),
        }
    }
}

pub fn program(script: &str) -> Result<ast::Program, Unreadable> {
    if script.len() > MAX_LINE_BYTES {
        return Err(Unreadable::TooLong);
    }
    brush_parser::parse_tokens(&tokens::of(script)?, &ParserOptions::default()).map_err(|_| Unreadable::Invalid)
}
