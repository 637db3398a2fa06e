//! Splits a word into quoted text, variables and substitutions, in one pass.

use super::syntax::Unreadable;
use super::tokens::{self, MAX_NESTING};

/// `((` with no `))` this near opens two subshells.
const MAX_ARITHMETIC_BYTES: usize = 1000;

#[derive(Debug, PartialEq)]
pub enum Piece<'a> {
    Text(&'a str),
    /// The inside of `$'…'`.
    Escaped(&'a str),
    /// `${name:-default}` has both. A name may be that of a parameter, such as `1`.
    Variable {
        name: &'a str,
        default: Option<&'a str>,
    },
    Script(&'a str),
    Backquoted(&'a str),
    /// Its value cannot be known, though it may hold a substitution.
    Opaque(&'a str),
}

#[derive(Clone, Copy, PartialEq)]
enum Within {
    /// Up to a blank or an operator.
    Command,
    /// To the end of the text.
    Word,
    Heredoc,
    DoubleQuotes,
    Braces,
}

pub fn of_word(word: &str) -> Result<Vec<Piece<'_>>, Unreadable> {
    let mut pieces = Vec::new();
    let tilde_end = if word.starts_with('~') { word.find(['/', ':']).unwrap_or(word.len()) } else { 0 };
    let rest = match word.split_at(tilde_end) {
        ("~", rest) => {
            pieces.push(Piece::Variable { name: "HOME", default: None });
            rest
        }
        (user, rest) if !user.is_empty() && user[1..].chars().all(|c| is_name(c) || "+-.".contains(c)) => {
            pieces.push(Piece::Opaque(""));
            rest
        }
        _ => word,
    };
    scan(rest, Within::Word, 0, &mut |piece| pieces.push(piece))?;
    Ok(pieces)
}

pub fn of_heredoc(body: &str) -> Result<Vec<Piece<'_>>, Unreadable> {
    let mut pieces = Vec::new();
    scan(body, Within::Heredoc, 0, &mut |piece| pieces.push(piece))?;
    Ok(pieces)
}

/// What follows the word that opens `text`, inside `depth` substitutions.
pub fn after_word(text: &str, depth: usize) -> Result<&str, Unreadable> {
    scan(text, Within::Command, depth, &mut drop)
}

/// The expression and what follows its `))`, if the text after a `((` is arithmetic.
pub fn arithmetic(text: &str) -> Option<(&str, &str)> {
    let (mut open, mut quote) = (0, None);
    for (at, byte) in text.bytes().enumerate().take(MAX_ARITHMETIC_BYTES) {
        match byte {
            b'\'' | b'"' if quote.is_none_or(|quote| quote == byte) => quote = quote.xor(Some(byte)),
            _ if quote.is_some() => {}
            b'(' => open += 1,
            b')' if open == 0 => return Some((&text[..at], text[at..].strip_prefix("))")?)),
            b')' => open -= 1,
            _ => {}
        }
    }
    None
}

pub fn is_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

type Take<'t, 'a> = &'t mut dyn FnMut(Piece<'a>);

/// Returns what is left, which in quotes or braces is what follows the closing one.
fn scan<'a>(mut text: &'a str, within: Within, depth: usize, take: Take<'_, 'a>) -> Result<&'a str, Unreadable> {
    let is_quoted = matches!(within, Within::DoubleQuotes | Within::Heredoc);
    let is_special = |byte: u8| match byte {
        b'$' | b'`' | b'\\' => true,
        b'"' => within != Within::Heredoc,
        b'\'' => !is_quoted,
        b'}' => within == Within::Braces,
        b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'<' | b'>' | b'(' | b')' => within == Within::Command,
        _ => false,
    };
    loop {
        let (plain, rest) = text.split_at(text.bytes().position(is_special).unwrap_or(text.len()));
        if !plain.is_empty() {
            take(Piece::Text(plain));
        }
        let after = rest.get(1..).unwrap_or_default();
        let (piece, rest) = match rest.bytes().next() {
            None if matches!(within, Within::DoubleQuotes | Within::Braces) => return Err(Unreadable::Unclosed),
            Some(b'}') => return Ok(after),
            Some(b'"') if is_quoted => return Ok(after),
            Some(b'"') => (None, scan(after, Within::DoubleQuotes, depth, take)?),
            Some(b'\'') => with(Piece::Text, after.split_once('\''))?,
            Some(b'`') => with(Piece::Backquoted, until_unescaped(after, b'`'))?,
            Some(b'\\') => escape(rest, within),
            Some(b'$') if !is_quoted && after.starts_with('"') => (None, after),
            Some(b'$') if !is_quoted && after.starts_with('\'') => {
                with(Piece::Escaped, until_unescaped(&after[1..], b'\''))?
            }
            Some(b'$') => expansion(after, depth)?,
            // A pattern such as `!(*.rs)`.
            Some(b'(') if plain.ends_with(['@', '!', '?', '+', '*']) => with(Piece::Opaque, balanced(after, b"()"))?,
            _ => return Ok(rest),
        };
        piece.into_iter().for_each(&mut *take);
        text = rest;
    }
}

/// A piece, and the text after it.
type Scanned<'a> = (Option<Piece<'a>>, &'a str);

fn with<'a>(piece: fn(&'a str) -> Piece<'a>, split: Option<(&'a str, &'a str)>) -> Result<Scanned<'a>, Unreadable> {
    split.map(|(inside, rest)| (Some(piece(inside)), rest)).ok_or(Unreadable::Unclosed)
}

fn escape(text: &str, within: Within) -> Scanned<'_> {
    let (sequence, rest) = text.split_at(text.ceil_char_boundary(2));
    let kept = match (&sequence[1..], within) {
        ("\n", _) => "",
        (letter @ ("$" | "`" | "\\"), _) | (letter @ "\"", Within::DoubleQuotes) => letter,
        ("", _) | (_, Within::DoubleQuotes | Within::Heredoc) => sequence,
        (letter, _) => letter,
    };
    (Some(Piece::Text(kept)), rest)
}

/// `text` follows a `$`.
fn expansion(text: &str, depth: usize) -> Result<Scanned<'_>, Unreadable> {
    let inside = |rest: &str| &text[1..text.len() - rest.len() - 1];
    match text.bytes().next() {
        Some(b'(' | b'{') if depth >= MAX_NESTING => Err(Unreadable::TooDeep),
        Some(b'(') if let Some(sum) = text.strip_prefix("((").and_then(arithmetic) => with(Piece::Opaque, Some(sum)),
        Some(b'(') => {
            let rest = tokens::after_substitution(&text[1..], depth + 1)?;
            Ok((Some(Piece::Script(inside(rest))), rest))
        }
        Some(b'{') => {
            let rest = scan(&text[1..], Within::Braces, depth + 1, &mut drop)?;
            Ok((Some(parameter(inside(rest))), rest))
        }
        Some(b'[') => with(Piece::Opaque, balanced(&text[1..], b"[]")),
        Some(b'0'..=b'9' | b'@' | b'*' | b'#') => {
            Ok((Some(Piece::Variable { name: &text[..1], default: None }), &text[1..]))
        }
        Some(b'?' | b'-' | b'$' | b'!') => Ok((Some(Piece::Opaque("")), &text[1..])),
        _ => Ok(match text.split_at(text.find(|c| !is_name(c)).unwrap_or(text.len())) {
            ("", rest) => (Some(Piece::Text("$")), rest),
            (name, rest) => (Some(Piece::Variable { name, default: None }), rest),
        }),
    }
}

/// The inside of `${…}`.
fn parameter(text: &str) -> Piece<'_> {
    let (name, operation) = text.split_at(text.find(|c| !is_name(c)).unwrap_or(text.len()));
    let default = operation.strip_prefix(':').unwrap_or(operation).strip_prefix(['-', '=']);
    match default {
        _ if name.is_empty() => Piece::Opaque(text),
        None if !operation.is_empty() => Piece::Opaque(text),
        _ => Piece::Variable { name, default: default.filter(|default| !default.is_empty()) },
    }
}

fn until_unescaped(text: &str, closer: u8) -> Option<(&str, &str)> {
    let mut is_escaped = false;
    let end = text.bytes().position(|byte| {
        let closes = byte == closer && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        closes
    })?;
    Some((&text[..end], &text[end + 1..]))
}

/// Splits at the bracket that closes one which is already open.
fn balanced<'a>(text: &'a str, [opener, closer]: &[u8; 2]) -> Option<(&'a str, &'a str)> {
    let (mut open, mut is_escaped) = (1, false);
    let end = text.bytes().position(|byte| {
        if !is_escaped {
            open += i32::from(byte == *opener) - i32::from(byte == *closer);
        }
        is_escaped = byte == b'\\' && !is_escaped;
        open == 0
    })?;
    Some((&text[..end], &text[end + 1..]))
}
