//! The `tool` check: which tools are called, and with what.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::text::{Text, describe_all};
use super::{Fault, Judge, List, Moment, Role, Slot, Subject, TextTest, clause, either, globs, is_default};
use crate::action::Action;

/// Looks at every tool call, by the tool's name or a glob for it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map with `forbid`")]
pub struct ToolCheck {
    #[serde(skip_serializing_if = "is_default")]
    pub forbid: List<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub except: List<String>,
    /// The key of the input that `if` and `unless` look at, at any depth; every key if absent.
    #[serde(skip_serializing_if = "is_default")]
    pub field: Option<String>,
    #[serde(rename = "if", skip_serializing_if = "is_default")]
    pub condition: List<TextTest>,
    #[serde(skip_serializing_if = "is_default")]
    pub unless: List<TextTest>,
    /// Only a call with a greater number under this key is forbidden.
    #[serde(skip_serializing_if = "is_default")]
    pub above: BTreeMap<String, usize>,
    /// The same for a smaller one. A call without the key passes.
    #[serde(skip_serializing_if = "is_default")]
    pub below: BTreeMap<String, usize>,
}

/// Gathers the strings, numbers and switches under a key at any depth, or all of them.
fn values(input: &Value, key: Option<&String>) -> Vec<String> {
    match input {
        Value::Object(fields) => {
            fields.iter().flat_map(|(own, value)| values(value, key.filter(|it| *it != own))).collect()
        }
        Value::Array(items) => items.iter().flat_map(|item| values(item, key)).collect(),
        Value::String(text) if key.is_none() => vec![text.clone()],
        Value::Bool(_) | Value::Number(_) if key.is_none() => vec![input.to_string()],
        _ => Vec::new(),
    }
}

impl ToolCheck {
    fn limits(&self) -> impl Iterator<Item = (Ordering, &String, usize)> {
        let sides = [(Ordering::Greater, &self.above), (Ordering::Less, &self.below)];
        sides.into_iter().flat_map(|(side, limits)| limits.iter().map(move |(key, limit)| (side, key, *limit)))
    }

    fn objects_to(&self, input: &Value) -> bool {
        let texts = values(input, self.field.as_ref());
        let passes =
            |tests: &[TextTest]| tests.iter().any(|test| texts.iter().any(|it| test.holds(Text::plain(it, false))));
        let is_beyond = |(side, key, limit)| {
            values(input, Some(key))
                .iter()
                .flat_map(|it| it.parse::<f64>())
                .any(|it| it.total_cmp(&(limit as f64)) == side)
        };
        (self.condition.is_empty() || passes(&self.condition))
            && (self.limits().next().is_none() || self.limits().any(is_beyond))
            && !passes(&self.unless)
    }

    fn conditions(&self) -> String {
        let field = self.field.as_ref().map_or("input".to_owned(), |field| format!("`{field}`"));
        let tests = [("with", &self.condition), ("without", &self.unless)].into_iter().filter(|it| !it.1.is_empty());
        let tests = tests.map(|(word, tests)| format!(" {word} {} in its {field}", describe_all(tests)));
        let limit = |(side, key, limit): (Ordering, _, _)| {
            format!(" with `{key}` {} {limit}", if side.is_gt() { "above" } else { "below" })
        };
        tests.chain(self.limits().map(limit)).collect::<Vec<_>>().join(" and")
    }
}

impl Judge for ToolCheck {
    fn subjects(&self) -> Vec<Subject> {
        vec![Subject::Tool]
    }

    fn lists(&mut self) -> Vec<(Role, Slot<'_>)> {
        vec![
            (Role::Forbid, Slot::Names(&mut self.forbid)),
            (Role::Condition, Slot::Tests(&mut self.condition)),
            (Role::Except, Slot::Names(&mut self.except)),
            (Role::Except, Slot::Tests(&mut self.unless)),
        ]
    }

    fn violation(&self, moment: &Moment) -> Option<String> {
        let Action::Use(tool) = &moment.step.action else { return None };
        let is_listed = |globs: &[String]| globs.iter().any(|glob| tool.is_named(glob));
        // The input may hold a secret, so none of it is quoted.
        (is_listed(&self.forbid) && !is_listed(&self.except) && self.objects_to(&tool.input))
            .then(|| format!("it calls `{}`{}", tool.name, self.conditions()))
    }

    fn describe(&self) -> String {
        format!("calling {}{}{}", either(&self.forbid), self.conditions(), clause(", except", &self.except))
    }

    fn validate(&self) -> Result<(), Fault> {
        if self.forbid.is_empty() {
            return Err(Fault::new("tool", "a tool check needs `forbid`"));
        }
        if self.field.is_some() && self.condition.is_empty() && self.unless.is_empty() {
            return Err(Fault::new("field", "`field` needs `if` or `unless`"));
        }
        self.condition.iter().chain(self.unless.iter()).try_for_each(|test| test.validate("tool"))?;
        globs::validate(&[&self.forbid, &self.except])
    }
}
