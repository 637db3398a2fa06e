//! Small things done to text everywhere.

use std::hash::{Hash, Hasher};

/// One line that is safe to show: no control characters, and none that reorder a terminal's text.
pub fn one_line(text: &str) -> String {
    let is_hidden = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.split(|c: char| c.is_whitespace() || is_hidden(c))
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

/// Several lines that are safe to show.
pub fn printable(text: &str) -> String {
    text.replace("\r\n", "\n").replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}

/// At most `limit` characters, with an ellipsis where it was cut.
pub fn clip(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// Lower-case words joined by `_`, for a file name.
pub fn slug(text: &str, limit: usize) -> String {
    let lower = text.to_lowercase().replace(['\'', '’'], "");
    let words: Vec<&str> = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join("_").chars().take(limit).collect::<String>().trim_end_matches('_').to_owned()
}

/// "1 rule", "2 rules".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// For caches only: what `Hash` feeds in may differ between builds.
pub fn hash(value: &impl Hash) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    value.hash(&mut hasher);
    hasher.finish()
}

/// FNV-1a of the bytes alone, which is the same in every release and so can name things in the store.
pub fn stable_hash(bytes: &[u8]) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(bytes);
    hasher.finish()
}

/// One line as Markdown that shows it as text. Code spans, which people type on purpose, stay as they are.
pub fn as_markdown(line: &str) -> String {
    let has_pairs = line.matches('`').count().is_multiple_of(2) && !line.contains("``");
    let mut markdown = String::new();
    let mut in_code = false;
    for (at, letter) in line.char_indices() {
        in_code ^= letter == '`' && has_pairs;
        let is_markup =
            "\\*[<&".contains(letter) || (letter == '`' && !has_pairs) || (at == 0 && "#>-+=~|_".contains(letter));
        markdown.extend((is_markup && !in_code).then_some('\\'));
        markdown.push(letter);
    }
    markdown
}
