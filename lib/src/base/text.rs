//! Small things done to text everywhere.

use std::hash::{Hash, Hasher};

use chrono::{DateTime, Local, NaiveDate, Utc};
use serde_json::Value;

pub fn is_han(letter: char) -> bool {
    matches!(letter, '\u{3400}'..='\u{9fff}')
}

/// Chinese or Japanese, which set no spaces between words.
pub fn is_ideograph(letter: char) -> bool {
    is_han(letter) || matches!(letter, '\u{3040}'..='\u{30ff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{2fa1f}')
}

/// A control character, or one that reorders a terminal's text.
pub fn is_hidden(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line that is safe to show.
pub fn one_line(text: &str) -> String {
    text.split(|c: char| c.is_whitespace() || is_hidden(c))
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

/// Several lines that are safe to show.
pub fn printable(text: &str) -> String {
    text.replace("\r\n", "\n").replace(|c: char| is_hidden(c) && c != '\n' && c != '\t', "\u{fffd}")
}

pub fn without_colours(text: &str) -> String {
    let mut parts = text.split("\u{1b}[");
    let first = parts.next().into_iter();
    first.chain(parts.map(|part| part.split_once(|c: char| c.is_ascii_alphabetic()).map_or("", |it| it.1))).collect()
}

/// How deeply square and curly brackets nest, quoted or not.
pub fn nesting(text: &str) -> usize {
    let depths = text.bytes().scan(0usize, |depth, byte| {
        *depth = (*depth + usize::from(b"[{".contains(&byte))).saturating_sub(usize::from(b"]}".contains(&byte)));
        Some(*depth)
    });
    depths.max().unwrap_or(0)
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

/// Two or more, as "a, b or c".
pub fn listed(items: impl IntoIterator<Item: ToString>, last_word: &str) -> String {
    let mut others: Vec<String> = items.into_iter().map(|it| it.to_string()).collect();
    let last = others.pop().unwrap_or_default();
    format!("{} {last_word} {last}", others.join(", "))
}

/// The date where the user is.
pub fn day(time: DateTime<Utc>) -> NaiveDate {
    time.with_timezone(&Local).date_naive()
}

pub fn random_id() -> String {
    format!("{:012x}", fastrand::u64(..1 << 48))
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

/// Tells a few texts apart, and is shared by so many that it gives none away.
pub fn short_hash(text: &str) -> u16 {
    (stable_hash(text.as_bytes()) % 65521) as u16
}

/// Whether a variable or a setting turns its switch on.
pub fn is_true(value: &str) -> bool {
    ["1", "true", "yes", "on"].iter().any(|word| value.trim().eq_ignore_ascii_case(word))
}

/// One line as Markdown that shows it as text. Code spans, which people type on purpose, stay as they are.
pub fn as_markdown(line: &str) -> String {
    let has_pairs = line.matches('`').count().is_multiple_of(2) && !line.contains("``");
    let mut markdown = String::new();
    let mut in_code = false;
    for (at, letter) in line.char_indices() {
        in_code ^= letter == '`' && has_pairs;
        let is_markup =
            "\\*[<&".contains(letter) || (letter == '`' && !has_pairs) || (at == 0 && "#>-+=~|".contains(letter));
        // Within a word, as in `snake_case`, it marks nothing.
        let is_inside = || {
            let (before, after) = (line[..at].trim_end_matches('_'), line[at..].trim_start_matches('_'));
            before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric)
        };
        markdown.extend(((is_markup || (letter == '_' && !is_inside())) && !in_code).then_some('\\'));
        markdown.push(letter);
    }
    markdown
}

/// Takes out the backslashes of [`as_markdown`], and leaves all else as it was written.
pub fn from_markdown(markdown: &str) -> String {
    let (mut text, mut in_code, mut letters) = (String::new(), false, markdown.chars().peekable());
    while let Some(letter) = letters.next() {
        in_code ^= letter == '`';
        text.push(
            letters.next_if(|next| letter == '\\' && !in_code && "\\*[<&`_#>-+=~|".contains(*next)).unwrap_or(letter),
        );
    }
    text
}

/// Changes each string in a value.
pub fn map_texts(value: Value, change: &impl Fn(&str) -> String) -> Value {
    match value {
        Value::String(text) => change(&text).into(),
        Value::Array(items) => items.into_iter().map(|item| map_texts(item, change)).collect(),
        Value::Object(fields) => fields.into_iter().map(|(key, value)| (key, map_texts(value, change))).collect(),
        other => other,
    }
}
