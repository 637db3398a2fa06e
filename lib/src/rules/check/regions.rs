//! Tells code from comments, strings and tests, with a small lexer driven by `data/languages.txt`.

use std::ops::Range;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{features, globs};
use crate::action::world::Scene;
use crate::base::table::{Section, Table};
use crate::base::wildcard;

const LANGUAGES: Table = Table(include_str!("../../../data/languages.txt"));

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Region {
    Code,
    Comments,
    Strings,
    Prose,
}

pub struct Regions {
    /// In order, and not overlapping.
    spans: Vec<(Range<usize>, Region)>,
    elsewhere: Region,
    tests: Vec<Range<usize>>,
}

struct Delimiter {
    open: &'static str,
    close: &'static str,
    region: Region,
    escapes: bool,
    spans_lines: bool,
}

impl Regions {
    pub fn of(path: &Path, text: &str) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let names_it = |language: &Section| language.list("files").any(|glob| wildcard::matches(glob, &name));
        let language =
            LANGUAGES.sections().filter(|language| !language.name.starts_with('@')).find(names_it).unwrap_or_default();
        let mut regions = Self { spans: Vec::new(), elsewhere: Region::Prose, tests: Vec::new() };
        if language.has("traits", "markdown") {
            regions.spans = features::code_ranges(text).into_iter().map(|range| (range, Region::Code)).collect();
        } else if !language.has("traits", "prose") {
            (regions.spans, regions.elsewhere) = (lex(text, language), Region::Code);
        }
        if language.has("traits", "test_items") {
            regions.tests = regions.test_items(text);
        }
        regions
    }

    pub fn at(&self, offset: usize) -> Region {
        let span = self.spans.get(self.spans.partition_point(|(range, _)| range.end <= offset));
        span.filter(|(range, _)| range.contains(&offset)).map_or(self.elsewhere, |(_, region)| *region)
    }

    pub fn is_in_test(&self, offset: usize) -> bool {
        self.tests.iter().any(|range| range.contains(&offset))
    }

    /// From each test attribute to the end of the item that it marks.
    fn test_items(&self, text: &str) -> Vec<Range<usize>> {
        let mut items: Vec<Range<usize>> = Vec::new();
        for (start, _) in text.match_indices("#[").filter(|(start, _)| self.at(*start) == Region::Code) {
            let marks_test = ["#[cfg(test)", "#[cfg(all(test", "#[test]", "#[tokio::test"]
                .iter()
                .any(|mark| text[start..].starts_with(mark));
            if !marks_test || items.last().is_some_and(|item| item.contains(&start)) {
                continue;
            }
            let mut depth = 0;
            let mut marks =
                text[start..].match_indices(['{', '}', ';']).filter(|(at, _)| self.at(start + at) == Region::Code);
            let end = marks.find(|(_, mark)| {
                depth += i32::from(*mark == "{") - i32::from(*mark == "}");
                depth <= 0
            });
            items.push(start..end.map_or(text.len(), |(at, _)| start + at));
        }
        items
    }
}

pub fn is_test_file(path: &Path, scene: &Scene) -> bool {
    is_listed("@tests", path, scene)
}

pub fn is_byproduct(path: &Path, scene: &Scene) -> bool {
    is_listed("@byproducts", path, scene)
}

pub fn is_scratch(path: &Path, scene: &Scene) -> bool {
    is_listed("@scratch", path, scene)
}

fn is_listed(section: &str, path: &Path, scene: &Scene) -> bool {
    let usual: Vec<String> = LANGUAGES.section(section).unwrap_or_default().list("files").map(str::to_owned).collect();
    globs::any_match(&usual, path, false, scene)
}

fn lex(text: &str, language: Section) -> Vec<(Range<usize>, Region)> {
    let delimiter = |(key, item): (&str, &'static str)| {
        let (open, close) = item.split_once(' ').unwrap_or((item, if key == "line" { "\n" } else { item }));
        let region = if matches!(key, "line" | "block") { Region::Comments } else { Region::Strings };
        Delimiter { open, close, region, escapes: matches!(key, "string" | "long"), spans_lines: key != "string" }
    };
    let keys = ["block", "line", "raw", "long", "string"].into_iter();
    let delimiters: Vec<Delimiter> =
        keys.flat_map(|key| language.list(key).map(move |item| (key, item))).map(delimiter).collect();
    let (has_chars, is_spaced) = (language.has("traits", "chars"), language.has("traits", "spaced"));
    let bytes = text.as_bytes();
    let mut spans = Vec::new();
    let mut at = 0;
    while at < bytes.len() {
        let starts_word = at == 0 || bytes[at - 1].is_ascii_whitespace();
        let opens = |it: &&Delimiter| {
            bytes[at..].starts_with(it.open.as_bytes()) && (starts_word || !is_spaced || it.close != "\n")
        };
        let span = match bytes[at..] {
            // Outside a string a backslash still hides what follows, as in the regex `/\/*/`.
            [b'\\', ..] => {
                at += 1;
                None
            }
            [b'\'', b'\\', _, b'\'', ..] if has_chars => Some((at + 4, Region::Strings)),
            [b'\'', _, b'\'', ..] if has_chars => Some((at + 3, Region::Strings)),
            _ => delimiters.iter().find(opens).and_then(|it| Some((it.end(bytes, at)?, it.region))),
        };
        spans.extend(span.map(|(end, region)| (at..end, region)));
        at = span.map_or(at + 1, |(end, _)| end);
    }
    spans
}

impl Delimiter {
    /// `None` for a quote that its line does not close, which was an apostrophe after all.
    fn end(&self, bytes: &[u8], start: usize) -> Option<usize> {
        let mut at = start + self.open.len();
        while at < bytes.len() {
            if bytes[at..].starts_with(self.close.as_bytes()) {
                return Some(if self.close == "\n" { at } else { at + self.close.len() });
            }
            if bytes[at] == b'\n' && !self.spans_lines {
                return None;
            }
            at += if self.escapes && bytes[at] == b'\\' { 2 } else { 1 };
        }
        self.spans_lines.then_some(bytes.len())
    }
}
