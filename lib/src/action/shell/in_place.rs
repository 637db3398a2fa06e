//! `sed -i` and `perl -pi` as replacements or deletions. Patterns are taken as plain text, which is enough to see what is added.

use super::Arguments;
use crate::action::{Content, Lines, Replacement};

/// The files that the command edits, and what it does to them.
pub fn read<'a>(arguments: &Arguments<'a>) -> (Vec<&'a str>, Content) {
    let mut scripts = arguments.values_of("-e");
    // BSD sed takes an empty word as the backup suffix.
    let mut paths: Vec<&str> = arguments.operands_from(0).into_iter().filter(|word| !word.is_empty()).collect();
    if scripts.is_empty() && !arguments.has("-f") && !paths.is_empty() {
        scripts.push(paths.remove(0));
    }
    let deleted = match scripts[..] {
        [script] if arguments.program == "sed" && !arguments.has("-n") => deleted_lines(script),
        _ => None,
    };
    let replaced = || Content::Replaced(scripts.into_iter().flat_map(replacements).collect());
    (paths, deleted.map_or_else(replaced, Content::Without))
}

/// Of a script that is one `d`, after line numbers or a pattern of plain text.
fn deleted_lines(script: &str) -> Option<Lines> {
    let address = script.trim().strip_suffix('d')?.trim_end();
    if let Some(pattern) = address.strip_prefix('/').and_then(|it| it.strip_suffix('/')) {
        let is_plain =
            pattern.replace(r"\.", ".").chars().all(|it| it.is_alphanumeric() || " _-=.,:;'\"#@".contains(it));
        return (is_plain && !pattern.is_empty()).then(|| Lines::Holding(plain(pattern, "")));
    }
    let (first, last) = address.split_once(',').unwrap_or((address, address));
    let first: usize = first.parse().ok()?;
    let last = match last.strip_prefix('+') {
        Some(more) => first.saturating_add(more.parse().ok()?),
        None if last == "$" => usize::MAX,
        None => last.parse().ok()?,
    };
    Some(Lines::Numbered(first, last.max(first)))
}

fn replacements(script: &str) -> Vec<Replacement> {
    let mut found = Vec::new();
    let mut rest = script;
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c.is_ascii_digit() || ";{},$!+~".contains(c));
        let mut letters = rest.chars();
        match letters.next() {
            None => return found,
            Some('/') => rest = field(letters.as_str(), '/').1,
            Some('a' | 'i' | 'c') => {
                let text = letters.as_str().trim_start_matches(['\\', '\n', ' ']);
                found.push(Replacement { new: plain(text, ""), ..Replacement::default() });
                return found;
            }
            Some('s') => {
                let Some(delimiter) = letters.next().filter(char::is_ascii_punctuation) else { return found };
                let (pattern, after) = field(letters.as_str(), delimiter);
                let (new, after) = field(after, delimiter);
                let old = plain(pattern.trim_start_matches('^').trim_end_matches('$'), "&");
                found.push(Replacement { new: plain(new, &old), old, everywhere: true });
                rest = after.trim_start_matches(char::is_alphanumeric);
            }
            Some(_) => rest = letters.as_str(),
        }
    }
}

/// Splits at the first delimiter that is not escaped.
fn field(text: &str, delimiter: char) -> (&str, &str) {
    let mut letters = text.char_indices();
    while let Some((at, letter)) = letters.next() {
        if letter == delimiter {
            return (&text[..at], letters.as_str());
        }
        if letter == '\\' {
            letters.next();
        }
    }
    (text, "")
}

fn plain(text: &str, ampersand: &str) -> String {
    let mut plain = String::new();
    let mut letters = text.chars();
    while let Some(letter) = letters.next() {
        match letter {
            '&' if plain.len() < ampersand.len() * 8 + text.len() => plain.push_str(ampersand),
            '\\' => match letters.next() {
                Some('n') => plain.push('\n'),
                Some('t') => plain.push('\t'),
                Some('0'..='9') | None => {}
                Some(escaped) => plain.push(escaped),
            },
            other => plain.push(other),
        }
    }
    plain
}
