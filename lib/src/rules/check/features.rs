//! The named things that a text test can count: words, emoji, headings and so on.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::text::Text;
use crate::base::text::is_han;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Feature {
    Word,
    Character,
    Line,
    Sentence,
    Paragraph,
    Emoji,
    EmDash,
    Chinese,
    NonAscii,
    Heading,
    Bullet,
    Table,
    Bold,
    Link,
    CodeBlock,
    Question,
    ConventionalCommit,
    Json,
    Secret,
}

impl Feature {
    pub(super) fn find(self, text: Text) -> Vec<Range<usize>> {
        let visible = text.visible;
        let letters =
            |is_one: fn(char) -> bool| visible.match_indices(is_one).map(|(at, one)| at..at + one.len()).collect();
        let tags = |is_one: fn(&Tag) -> bool| {
            markdown(text.raw)
                .filter(|(event, _)| matches!(event, Event::Start(tag) if is_one(tag)))
                .map(|(_, at)| at)
                .collect()
        };
        let all_of_it = |holds: bool| holds.then_some(0..text.raw.len()).into_iter().collect();
        match self {
            Feature::Word => words(visible),
            Feature::Character => letters(|letter| letter != '\n' && letter != BLANK),
            Feature::Line => lines(visible)
                .filter(|line| !visible[line.clone()].trim_matches([' ', '\t', '\r', BLANK]).is_empty())
                .collect(),
            Feature::Sentence => sentences(visible),
            Feature::Paragraph => tags(|tag| matches!(tag, Tag::Paragraph)),
            Feature::Emoji => letters(is_emoji),
            Feature::EmDash => letters(|letter| letter == '—'),
            Feature::Chinese => letters(is_han),
            Feature::NonAscii => letters(|letter| !letter.is_ascii()),
            Feature::Heading => tags(|tag| matches!(tag, Tag::Heading { .. })),
            Feature::Bullet => {
                let items: Vec<Range<usize>> = tags(|tag| matches!(tag, Tag::Item));
                items
                    .into_iter()
                    .filter(|item| text.raw[item.clone()].trim_start().starts_with(['-', '*', '+']))
                    .collect()
            }
            Feature::Table => tags(|tag| matches!(tag, Tag::Table(_))),
            Feature::Bold => tags(|tag| matches!(tag, Tag::Strong)),
            Feature::Link => words(visible).into_iter().filter(|word| visible[word.clone()].contains("://")).collect(),
            Feature::CodeBlock => tags(|tag| matches!(tag, Tag::CodeBlock(_))),
            Feature::Question => {
                let asks = |sentence: &Range<usize>| {
                    visible[sentence.clone()].trim_end_matches(['*', '_', ')']).ends_with(['?', '？'])
                };
                sentences(visible).into_iter().filter(asks).collect()
            }
            Feature::ConventionalCommit => all_of_it(is_conventional(text.raw.trim_start())),
            Feature::Json => all_of_it(json(text.raw).is_some()),
            Feature::Secret => crate::base::redact::sure_secrets(text.raw),
        }
    }

    pub(super) fn describe(self, plural: bool) -> String {
        let name = match self {
            Feature::Emoji => return "emoji".to_owned(),
            Feature::ConventionalCommit => return "the form `type(scope): summary`".to_owned(),
            Feature::Json => return "nothing but JSON".to_owned(),
            Feature::EmDash => return if plural { "em dashes" } else { "an em dash" }.to_owned(),
            Feature::Chinese => "Chinese character".to_owned(),
            Feature::NonAscii => "non-ASCII character".to_owned(),
            Feature::Bold => "bold passage".to_owned(),
            Feature::CodeBlock => "code block".to_owned(),
            other => format!("{other:?}").to_lowercase(),
        };
        if plural { format!("{name}s") } else { format!("a {name}") }
    }
}

/// Stands for each byte of code in [`prose_of`]. Not a space, so that a phrase cannot match across it.
const BLANK: char = '\u{1}';

fn markdown(text: &str) -> impl Iterator<Item = (Event<'_>, Range<usize>)> {
    Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter()
}

pub(super) fn code_ranges(text: &str) -> Vec<Range<usize>> {
    let is_code = |event: &Event| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
    markdown(text).filter(|(event, _)| is_code(event)).map(|(_, range)| range).collect()
}

/// Markdown with its code blanked, byte for byte.
pub fn prose_of(text: &str) -> String {
    let mut prose = String::with_capacity(text.len());
    for range in code_ranges(text) {
        prose.push_str(&text[prose.len().min(range.start)..range.start]);
        prose.extend(
            text[prose.len().min(range.end)..range.end].bytes().map(|byte| if byte == b'\n' { '\n' } else { BLANK }),
        );
    }
    prose.push_str(&text[prose.len()..]);
    prose
}

pub(super) fn lines(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.lines().map(|line| range_in(text, line))
}

fn range_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr() as usize - text.as_ptr() as usize;
    start..start + part.len()
}

/// Chinese has no spaces, and its limits are given in characters, so each of those is a word.
fn words(text: &str) -> Vec<Range<usize>> {
    let pieces = text.split_whitespace().flat_map(|word| word.split_inclusive(is_han));
    pieces.filter(|word| word.contains(char::is_alphanumeric)).map(|word| range_in(text, word)).collect()
}

fn sentences(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut start = 0;
    for (at, letter) in text.char_indices().chain([(text.len(), '\n')]) {
        let end = (at + letter.len_utf8()).min(text.len());
        // "e.g. this" and "v1.2" go on.
        let closes = || text[end..].starts_with(' ') && !text[end..].trim_start().starts_with(char::is_lowercase);
        if "\n。！？".contains(letter) || (".!?".contains(letter) && closes()) {
            let sentence = text[start..end].trim();
            found.extend(sentence.contains(char::is_alphabetic).then(|| range_in(text, sentence)));
            start = end;
        }
    }
    found
}

/// Pictures, but not the arrows, plain ticks and stars that ordinary text uses.
fn is_emoji(letter: char) -> bool {
    matches!(letter, '\u{1f000}'..='\u{1faff}' | '\u{2600}'..='\u{27bf}' | '\u{23e9}'..='\u{23fa}' | '⭐' | '⭕' | '⌛' | '⌚' | '\u{fe0f}')
        && !"✓✗✕✘★☆☐➔➜❯❮♯♭".contains(letter)
}

fn is_conventional(message: &str) -> bool {
    const TYPES: [&str; 11] =
        ["feat", "fix", "chore", "docs", "style", "refactor", "perf", "test", "build", "ci", "revert"];
    // Git words these itself, and the convention leaves them alone.
    if [
        "Merge branch ",
        "Merge pull request ",
        "Merge remote-tracking ",
        "Merge tag ",
        "Revert \"",
        "fixup! ",
        "squash! ",
        "amend! ",
    ]
    .iter()
    .any(|opening| message.starts_with(opening))
    {
        return true;
    }
    let Some((prefix, summary)) = message.lines().next().and_then(|subject| subject.split_once(": ")) else {
        return false;
    };
    let prefix = prefix.trim_end_matches('!');
    let kind = prefix.split_once('(').filter(|_| prefix.ends_with(')')).map_or(prefix, |(kind, _)| kind);
    (TYPES.contains(&kind) || ["deps", "release", "security"].contains(&kind)) && !summary.trim().is_empty()
}

/// The text as one JSON object or array, bare or in one code fence.
pub(super) fn json(text: &str) -> Option<serde_json::Value> {
    let text = text.trim();
    let fenced = text.strip_prefix("```").and_then(|rest| rest.split_once('\n')?.1.strip_suffix("```"));
    serde_json::from_str(fenced.unwrap_or(text))
        .ok()
        .filter(|value: &serde_json::Value| value.is_object() || value.is_array())
}
