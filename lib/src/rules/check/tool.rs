//! The `tool` check: which tools are called, and with what.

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
    /// The key of the input that `if`, `unless` and `above` look at, at any depth; every key if absent.
    #[serde(skip_serializing_if = "is_default")]
    pub field: Option<String>,
    #[serde(rename = "if", skip_serializing_if = "is_default")]
    pub condition: List<TextTest>,
    #[serde(skip_serializing_if = "is_default")]
    pub unless: List<TextTest>,
    /// Only a number that is greater is forbidden.
    #[serde(skip_serializing_if = "is_default")]
    pub above: Option<usize>,
}

impl ToolCheck {
    /// Gathers the strings, numbers and switches that the check looks at.
    fn values(&self, input: &Value, is_wanted: bool, into: &mut Vec<String>) {
        match input {
            Value::Object(fields) => {
                let is_field = |key| self.field.as_ref() == Some(key);
                fields.iter().for_each(|(key, value)| self.values(value, is_wanted || is_field(key), into))
            }
            Value::Array(items) => items.iter().for_each(|item| self.values(item, is_wanted, into)),
            Value::Null => {}
            _ if !is_wanted => {}
            Value::String(text) => into.push(text.clone()),
            other => into.push(other.to_string()),
        }
    }

    fn objects_to(&self, input: &Value) -> bool {
        let mut values = Vec::new();
        self.values(input, self.field.is_none(), &mut values);
        let passes =
            |tests: &[TextTest]| tests.iter().any(|test| values.iter().any(|it| test.holds(Text::plain(it, false))));
        let is_above = |limit| values.iter().any(|it| it.parse::<f64>().is_ok_and(|number| number > limit as f64));
        (self.condition.is_empty() || passes(&self.condition))
            && self.above.is_none_or(is_above)
            && !passes(&self.unless)
    }

    fn conditions(&self) -> String {
        let field = self.field.as_ref().map_or("input".to_owned(), |field| format!("`{field}`"));
        let tests = [("with", &self.condition), ("without", &self.unless)].into_iter().filter(|it| !it.1.is_empty());
        let tests = tests.map(|(word, tests)| format!(" {word} {} in its {field}", describe_all(tests)));
        tests.chain(self.above.map(|limit| format!(" with {field} above {limit}"))).collect::<Vec<_>>().join(" and")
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
        if self.field.is_some() && self.conditions().is_empty() {
            return Err(Fault::new("field", "`field` needs `if`, `unless` or `above`"));
        }
        self.condition.iter().chain(self.unless.iter()).try_for_each(|test| test.validate("tool"))?;
        globs::validate(&[&self.forbid, &self.except])
    }
}
