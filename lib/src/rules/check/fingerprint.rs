//! A fingerprint and its examples, as they are written.

use std::borrow::Cow;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::list::Shorthand;
use super::{Check, List, Moment, is_default};
use crate::base::redact::redact;
use crate::base::text::map_texts;

/// The part of a rule that a program can match.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map with `checks` and `examples`")]
pub struct Fingerprint {
    /// Words that make the rule relevant to a prompt or a file.
    #[serde(skip_serializing_if = "is_default")]
    pub triggers: List<String>,
    /// What to do instead; shown in a denial.
    #[serde(alias = "action", skip_serializing_if = "Option::is_none")]
    pub instead: Option<String>,
    /// `tellonce check` then stops no commit for it, as that may be a person's.
    #[serde(skip_serializing_if = "is_default")]
    pub agents_only: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub checks: List<Check>,
    #[serde(skip_serializing_if = "is_default")]
    pub examples: Examples,
}

/// What the checks must stop and must let through.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map with `block` and `allow`")]
pub struct Examples {
    pub block: List<Example>,
    pub allow: List<Example>,
}

/// One step, or a list of steps.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Example(pub List<ExampleStep>);

/// A line of shell, or a map with one key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "lowercase", deny_unknown_fields)]
#[schemars(transform = super::text::or_string)]
pub enum ExampleStep {
    Shell(String),
    Write {
        path: String,
        content: String,
    },
    Edit {
        path: String,
        old: String,
        new: String,
    },
    Read(String),
    Tool {
        name: String,
        #[serde(default, skip_serializing_if = "Value::is_null")]
        input: Value,
    },
    Commit(String),
    #[serde(alias = "say")]
    Reply(String),
}

impl Fingerprint {
    pub fn violation(&self, moments: &[Moment]) -> Option<String> {
        moments.iter().find_map(|moment| self.checks.iter().find_map(|check| check.violation(moment)))
    }

    /// What it stops, as a phrase for the user.
    pub fn describe(&self) -> String {
        self.redacted().checks.iter().map(Check::describe).collect::<Vec<_>>().join("; ")
    }

    /// One that was written by hand may hold a secret, which belongs in that file alone.
    pub fn redacted(&self) -> Cow<'_, Self> {
        let written = serde_json::json!(self);
        match map_texts(written.clone(), &redact) {
            safe if safe == written => Cow::Borrowed(self),
            safe => Cow::Owned(serde_json::from_value(safe).unwrap_or_default()),
        }
    }

    /// Every command pattern of its checks.
    pub fn commands(&self) -> impl Iterator<Item = super::Pattern> {
        let lists = self.checks.iter().flat_map(|check| match &check.kind {
            super::Kind::Command(it) => vec![&it.forbid, &it.subject, &it.require, &it.except],
            super::Kind::Order(it) => vec![&it.require, &it.before, &it.after],
            _ => Vec::new(),
        });
        lists.flat_map(|list| super::Pattern::all(list))
    }

    /// After two were joined: an example of one may be overruled by the other's wider check, or by its exception.
    /// `None` if what is left does not pass the gate.
    pub fn with_fitting_examples(mut self) -> Option<Self> {
        let mut examples = std::mem::take(&mut self.examples);
        let blocks = |example: &Example| super::gate::play(&self, &[], &example.0).is_some();
        examples.block.retain(blocks);
        examples.allow.retain(|example| !blocks(example));
        self.examples = examples;
        super::gate::test_examples(&self).ok().map(|()| self)
    }

    /// Its checks of some kinds, and nothing else.
    pub fn only(&self, is_wanted: impl Fn(&super::Kind) -> bool) -> Self {
        Self { checks: self.checks.iter().filter(|check| is_wanted(&check.kind)).cloned().collect(), ..Self::default() }
    }

    /// As [`Self::describe`], for a line that the user reads in passing.
    pub fn describe_briefly(&self) -> String {
        let described = self.without_bare_patterns().describe().replace("` or text like `", "` or `");
        let part = |(at, text): (usize, &str)| if at % 2 == 0 { text.to_owned() } else { without_braces(text) };
        let plain: String = described.split('`').enumerate().map(part).collect();
        let plain = plain.replace("text like its pattern", "what its pattern matches");
        let mut checks: Vec<&str> = plain.split("; ").collect();
        checks.dedup();
        checks.join("; ")
    }

    #[cfg(test)]
    pub fn json_schema() -> serde_json::Value {
        schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<Self>().to_value()
    }
}

/// A pattern as code. One with choices is shown by its first, and a regular expression with counts is not shown.
fn without_braces(pattern: &str) -> String {
    let group = pattern.split_once('{').and_then(|(start, rest)| Some((start, rest.split_once('}')?)));
    match group {
        Some((_, (inside, _))) if inside.starts_with(|c: char| c.is_ascii_digit()) => "its pattern".to_owned(),
        Some((start, (choices, end))) if choices.contains(',') && !choices.contains(' ') => {
            let first = without_braces(&format!("{start}{}{end}", choices.split(',').next().unwrap_or_default()));
            format!("{} and the like", first.trim_end_matches(" and the like"))
        }
        _ => format!("`{pattern}`"),
    }
}

impl From<ExampleStep> for Example {
    fn from(step: ExampleStep) -> Self {
        Self(List(vec![step]))
    }
}

impl Serialize for Example {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0[..] {
            [only] => Serialize::serialize(only, serializer),
            steps => steps.serialize(serializer),
        }
    }
}

impl fmt::Display for Example {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let step = |step: &ExampleStep| match step {
            ExampleStep::Shell(line) => format!("`{line}`"),
            ExampleStep::Write { path, content } => format!("writing {content:?} to {path}"),
            ExampleStep::Edit { path, old, new } => format!("changing {old:?} to {new:?} in {path}"),
            ExampleStep::Read(path) => format!("reading {path}"),
            ExampleStep::Tool { name, input: Value::Null } => format!("calling {name}"),
            ExampleStep::Tool { name, input } => format!("calling {name} with {input}"),
            ExampleStep::Commit(message) => format!("committing {message:?}"),
            ExampleStep::Reply(text) => format!("replying {text:?}"),
        };
        out.write_str(&self.0.iter().map(step).collect::<Vec<_>>().join(", then "))
    }
}

impl From<String> for ExampleStep {
    fn from(line: String) -> Self {
        Self::Shell(line)
    }
}

impl Shorthand for ExampleStep {
    fn from_map<'de, D: Deserializer<'de>>(map: D) -> Result<Self, D::Error> {
        Self::deserialize(map)
    }
}

impl<'de> Deserialize<'de> for ExampleStep {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_either(deserializer)
    }
}

impl Serialize for ExampleStep {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Shell(line) => serializer.serialize_str(line),
            // By way of JSON, as YAML would write a variant as a `!tag` and not as a map.
            other => Self::serialize(other, serde_json::value::Serializer)
                .map_err(serde::ser::Error::custom)?
                .serialize(serializer),
        }
    }
}
