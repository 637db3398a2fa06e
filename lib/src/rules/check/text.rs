//! Text tests, which the content, commit and reply checks share.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;

use regex::bytes::{Regex, RegexBuilder};
use schemars::{JsonSchema, Schema, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::features::{self, Feature};
use super::list::Shorthand;
use super::{Fault, List, Role, Slot, either, is_default, language};

const MAX_TOLD: usize = 100;
const MAX_REGEX_BYTES: usize = 1 << 21;
/// Parsing is not held to the limit above, and a class such as `\pL` takes a thousand times its length.
const MAX_REGEX_SOURCE_BYTES: usize = 32 << 10;

const MAX_COMPILED: usize = 64;

type Compiled = BTreeMap<(String, bool, bool), Result<Regex, regex::Error>>;

thread_local! {
    /// For a check of many files.
    static COMPILED: RefCell<Compiled> = RefCell::default();
}

/// A phrase, or a map that names one thing to find.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", default, deny_unknown_fields)]
#[schemars(transform = or_string)]
pub struct TextTest {
    /// Any of these phrases.
    #[serde(skip_serializing_if = "is_default")]
    pub text: List<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub regex: Option<String>,
    /// A sample that messages show in place of `regex`.
    #[serde(skip_serializing_if = "is_default")]
    pub like: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub is: Option<Feature>,
    /// Lines of more than this many characters.
    #[serde(skip_serializing_if = "is_default")]
    pub longer_than: Option<usize>,
    #[serde(skip_serializing_if = "is_default")]
    pub language: Option<String>,
    /// The text is one JSON object with these keys.
    #[serde(skip_serializing_if = "is_default")]
    pub json_keys: List<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub at: Option<Position>,
    #[serde(skip_serializing_if = "is_default")]
    pub min: Option<usize>,
    #[serde(skip_serializing_if = "is_default")]
    pub max: Option<usize>,
    #[serde(skip_serializing_if = "is_default")]
    pub ignore_case: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Position {
    Start,
    End,
    LineStart,
    #[serde(alias = "first_line")]
    Subject,
    Body,
    LastLine,
}

/// A text under test.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub raw: &'a str,
    /// What phrases are looked for in: `raw`, or a copy of the same length with its code blanked.
    pub visible: &'a str,
    /// Written for people, so case, emphasis and hyphens do not matter to a phrase.
    pub is_prose: bool,
}

/// The four lists of a check that looks at text.
pub struct Demands<'a> {
    pub forbid: &'a [TextTest],
    pub require: &'a [TextTest],
    pub condition: &'a [TextTest],
    pub except: &'a [TextTest],
}

/// The lists of [`Demands`], in its order.
pub fn lists(lists: [&mut List<TextTest>; 4]) -> Vec<(Role, Slot<'_>)> {
    [Role::Forbid, Role::Require, Role::Condition, Role::Except].into_iter().zip(lists.map(Slot::Tests)).collect()
}

impl<'a> Text<'a> {
    pub fn plain(raw: &'a str, is_prose: bool) -> Self {
        Self { raw, visible: raw, is_prose }
    }

    pub fn line_around(&self, at: usize) -> Range<usize> {
        let start = self.raw[..at].rfind('\n').map_or(0, |end| end + 1);
        start..self.raw[at..].find('\n').map_or(self.raw.len(), |length| at + length)
    }

    fn part(&self, range: Range<usize>) -> Self {
        Self { raw: &self.raw[range.clone()], visible: &self.visible[range], is_prose: self.is_prose }
    }
}

impl Demands<'_> {
    pub fn apply_to(&self, text: Text) -> bool {
        self.condition.is_empty() || self.condition.iter().any(|test| test.holds(text))
    }

    /// The matches that `counts` accepts of the first forbidden thing, each with its offset and as a phrase.
    pub fn forbidden(
        &self,
        text: Text,
        mut counts: impl FnMut(&TextTest, &Range<usize>) -> bool,
    ) -> Vec<(usize, String)> {
        let first = self.forbid.iter().find_map(|test| {
            let mut found = test.find(text)?;
            // Once a line, as a minified file has all its matches on one.
            let mut last = (0..0, false);
            found.retain(|range| {
                if !self.except.is_empty() && !last.0.contains(&range.start) {
                    let line = text.line_around(range.start);
                    last = (line.clone(), self.except.iter().any(|except| except.holds(text.part(line.clone()))));
                }
                !last.1
            });
            found.retain(|range| counts(test, range));
            let is_quoted = test.is.is_none() && test.longer_than.is_none() && test.language.is_none();
            let told = |range: &Range<usize>| match is_quoted && !range.is_empty() {
                true => {
                    (range.start, format!("`{}`", text.raw[range.clone()].trim().chars().take(80).collect::<String>()))
                }
                false => (range.start, test.describe()),
            };
            // With `max` alone, to have none is forbidden too.
            let nothing = found.is_empty().then_some(0..0);
            test.accepts(found.len()).then(|| found.iter().take(MAX_TOLD).chain(&nothing).map(told).collect())
        });
        first.unwrap_or_default()
    }

    /// What is required and not there, as a phrase.
    pub fn lacking(&self, text: Text) -> Option<String> {
        let met = |test: &TextTest| test.find(text).is_none_or(|found| test.accepts(found.len()));
        if self.require.is_empty() || self.require.iter().any(met) || self.except.iter().any(|test| test.holds(text)) {
            return None;
        }
        let counted = self.require.iter().find(|test| test.min.is_some() || test.max.is_some());
        let count = counted.and_then(|test| test.find(text)).map(|found| format!(" (it has {})", found.len()));
        Some(describe_all(self.require) + &count.unwrap_or_default())
    }

    /// For a text that stands alone. Of one that is known only in part, nothing can be called missing.
    pub fn violation(&self, text: Text, is_complete: bool) -> Option<String> {
        if !self.apply_to(text) {
            return None;
        }
        let forbidden = self.forbidden(text, |_, _| true).first().map(|(_, found)| format!("has {found}"));
        forbidden.or_else(|| self.lacking(text).filter(|_| is_complete).map(|wanted| format!("must have {wanted}")))
    }

    pub fn describe(&self) -> String {
        let lists = [
            ("with", self.forbid),
            ("without", self.require),
            ("if they have", self.condition),
            ("except with", self.except),
        ];
        let given = lists.into_iter().filter(|(_, tests)| !tests.is_empty());
        given.map(|(word, tests)| format!("{word} {}", describe_all(tests))).collect::<Vec<_>>().join(", ")
    }

    pub fn validate(&self, kind: &str) -> Result<(), Fault> {
        if self.forbid.is_empty() && self.require.is_empty() {
            return Err(Fault::new(kind, format!("a {kind} check needs `forbid` or `require`")));
        }
        [self.forbid, self.require, self.condition, self.except]
            .into_iter()
            .flatten()
            .try_for_each(|test| test.validate(kind))
    }
}

pub(super) fn describe_all(tests: &[TextTest]) -> String {
    tests.iter().map(TextTest::describe).collect::<Vec<_>>().join(" or ")
}

impl TextTest {
    pub fn holds(&self, text: Text) -> bool {
        self.find(text).is_some_and(|found| self.accepts(found.len()))
    }

    /// For SQL and the like, where a phrase means the same in any letter case.
    pub(super) fn in_any_case(&self) -> Self {
        Self { ignore_case: self.ignore_case.or(Some(self.regex.is_none())), ..self.clone() }
    }

    pub(super) fn is_about_first_line(&self) -> bool {
        matches!(self.at, Some(Position::Start | Position::Subject)) || self.is == Some(Feature::ConventionalCommit)
    }

    fn accepts(&self, count: usize) -> bool {
        (self.min.unwrap_or(usize::from(self.max.is_none()))..=self.max.unwrap_or(usize::MAX)).contains(&count)
    }

    /// Where it matches, or `None` if that cannot be told.
    pub fn find(&self, whole: Text) -> Option<Vec<Range<usize>>> {
        let first_line = whole.line_around(whole.raw.len() - whole.raw.trim_start().len());
        let window = match self.at {
            Some(Position::Subject) => first_line,
            Some(Position::Body) => first_line.end..whole.raw.len(),
            Some(Position::LastLine) => whole.line_around(whole.raw.trim_end().len()),
            _ => 0..whole.raw.len(),
        };
        let text = whole.part(window.clone());
        let mut found = self.find_anywhere(text)?;
        // Markup and punctuation around a phrase do not move it from the start or the end.
        let is_filler = |c: char| c.is_whitespace() || (text.is_prose && "#*_>-`".contains(c));
        match self.at {
            Some(Position::Start) => {
                let start = text.raw.len() - text.raw.trim_start_matches(is_filler).len();
                found.retain(|range| range.start <= start)
            }
            Some(Position::End) => {
                let end = text.raw.trim_end_matches(is_filler).trim_end_matches(['.', '!', '?', '。']).len();
                found.retain(|range| range.end >= end)
            }
            Some(Position::LineStart) => {
                found.retain(|range| text.raw[..range.start].chars().rev().take_while(|c| *c != '\n').all(is_filler))
            }
            _ => {}
        }
        Some(found.into_iter().map(|range| range.start + window.start..range.end + window.start).collect())
    }

    fn find_anywhere(&self, text: Text) -> Option<Vec<Range<usize>>> {
        let all_of_it = |holds: bool| holds.then_some(0..text.raw.len()).into_iter().collect();
        let ignore_case = self.ignore_case.unwrap_or(text.is_prose && self.regex.is_none());
        Some(if let Some(feature) = self.is {
            feature.find(text)
        } else if let Some(regex) = &self.regex {
            let regex = compile(regex, ignore_case, text.visible.is_ascii()).ok()?;
            let on_characters =
                |range: Range<usize>| text.raw.floor_char_boundary(range.start)..text.raw.ceil_char_boundary(range.end);
            regex.find_iter(text.visible.as_bytes()).map(|found| on_characters(found.range())).collect()
        } else if let Some(limit) = self.longer_than {
            features::lines(text.visible)
                .filter(|line| text.visible[line.clone()].trim_end().chars().count() > limit)
                .collect()
        } else if let Some(code) = &self.language {
            all_of_it(language::is_written_in(text.visible, code)?)
        } else if !self.json_keys.is_empty() {
            all_of_it(
                features::json(text.raw).is_some_and(|value| self.json_keys.iter().all(|key| value.get(key).is_some())),
            )
        } else {
            self.text.iter().flat_map(|phrase| super::phrase::find(phrase, text, ignore_case)).collect()
        })
    }

    pub fn describe(&self) -> String {
        let thing = if let Some(feature) = self.is {
            feature.describe(self.min.or(self.max).is_some())
        } else if let Some(regex) = &self.regex {
            format!("text like `{}`", self.like.as_ref().unwrap_or(regex))
        } else if let Some(limit) = self.longer_than {
            format!("a line over {limit} characters")
        } else if let Some(code) = &self.language {
            format!("{} text", language::name(code).unwrap_or(code))
        } else if !self.json_keys.is_empty() {
            format!("just a JSON object with {}", self.json_keys.join(", "))
        } else {
            either(&self.text)
        };
        let count = match (self.min, self.max) {
            (Some(min), Some(max)) => format!("{min} to {max} "),
            (Some(min), None) => format!("at least {min} "),
            (None, Some(max)) => format!("at most {max} "),
            (None, None) => String::new(),
        };
        let place = self.at.map_or("", |at| match at {
            Position::Start => " at the start",
            Position::End => " at the end",
            Position::LineStart => " at the start of a line",
            Position::Subject => " in the first line",
            Position::Body => " after the first line",
            Position::LastLine => " in the last line",
        });
        format!("{count}{thing}{place}")
    }

    pub(super) fn validate(&self, kind: &str) -> Result<(), Fault> {
        let lists = [&self.text, &self.json_keys].map(|list| !list.is_empty());
        let others = [self.regex.is_some(), self.is.is_some(), self.longer_than.is_some(), self.language.is_some()];
        let reason = if lists.into_iter().chain(others).filter(|given| *given).count() != 1 {
            "a text test needs exactly one of `text`, `regex`, `is`, `longer_than`, `language` and `json_keys`"
        } else if self.text.iter().any(|phrase| phrase.trim().is_empty()) {
            "a phrase is empty"
        } else if self.min.zip(self.max).is_some_and(|(min, max)| min > max) {
            "`min` is greater than `max`"
        } else if let Some(code) = self.language.as_ref().filter(|code| language::name(code).is_none()) {
            return Err(Fault::new(
                code,
                format!("`{code}` is not a known language; use {}", language::codes().join(", ")),
            ));
        } else {
            return self.regex.iter().try_for_each(|regex| validate_regex(regex));
        };
        Err(Fault::new(kind, reason))
    }
}

/// Unicode classes cost twenty times as much to compile, so they are used only where they can matter.
fn compile(pattern: &str, ignore_case: bool, for_ascii_text: bool) -> Result<Regex, regex::Error> {
    let build = |pattern: &str, unicode| {
        let mut builder = RegexBuilder::new(pattern);
        builder.unicode(unicode).multi_line(true).case_insensitive(ignore_case).size_limit(MAX_REGEX_BYTES).build()
    };
    let needs_unicode = !pattern.is_ascii() || pattern.contains(r"\x{") || (!for_ascii_text && pattern.contains(".{"));
    COMPILED.with_borrow_mut(|known| {
        let key = (pattern.to_owned(), ignore_case, needs_unicode);
        if known.len() > MAX_COMPILED {
            known.clear();
        }
        known.entry(key).or_insert_with(|| build(pattern, needs_unicode).or_else(|_| build(pattern, true))).clone()
    })
}

pub fn regex_is_match(pattern: &str, text: &str) -> Option<bool> {
    compile(pattern, false, text.is_ascii()).ok().map(|regex| regex.is_match(text.as_bytes()))
}

pub fn validate_regex(pattern: &str) -> Result<(), Fault> {
    if pattern.len() > MAX_REGEX_SOURCE_BYTES {
        return Err(Fault::new(
            pattern,
            format!("a regular expression may be at most {} KB", MAX_REGEX_SOURCE_BYTES >> 10),
        ));
    }
    compile(pattern, false, true).map(drop).map_err(|error| {
        let message = error.to_string();
        let cause = message.lines().last().unwrap_or_default().trim_start_matches("error: ");
        Fault::new(pattern, format!("`{pattern}` is not a valid regular expression: {cause}"))
    })
}

/// Lets the schema of a map accept its short form too.
pub fn or_string(schema: &mut Schema) {
    *schema = json_schema!({"anyOf": [{"type": "string"}, schema]});
}

impl From<String> for TextTest {
    fn from(phrase: String) -> Self {
        Self { text: List(vec![phrase]), ..Self::default() }
    }
}

impl Shorthand for TextTest {
    fn from_map<'de, D: Deserializer<'de>>(map: D) -> Result<Self, D::Error> {
        Self::deserialize(map)
    }
}

impl<'de> Deserialize<'de> for TextTest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_either(deserializer)
    }
}

impl Serialize for TextTest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.text[..] {
            [phrase] if *self == Self::from(phrase.clone()) => serializer.serialize_str(phrase),
            _ => Self::serialize(self, serializer),
        }
    }
}
