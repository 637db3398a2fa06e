//! Gives each regular expression a sample from the examples, since a pattern tells a user nothing.

use serde_json::{Value, json};

use super::text::regex_is_match;
use super::{ExampleStep, Fingerprint};
use crate::base::text::{clip, one_line};

impl Fingerprint {
    pub fn illustrated(&self) -> Self {
        let steps = self.examples.block.iter().chain(self.examples.allow.iter()).flat_map(|example| example.0.iter());
        let line = |step: &'_ ExampleStep| if let ExampleStep::Shell(line) = step { Some(line.clone()) } else { None };
        let lines: Vec<String> = steps.clone().filter_map(line).collect();
        let texts = steps.filter_map(|step| match step {
            ExampleStep::Write { content: text, .. } | ExampleStep::Edit { new: text, .. } => Some(text),
            ExampleStep::Commit(text) | ExampleStep::Reply(text) => Some(text),
            ExampleStep::Shell(_) | ExampleStep::Read(_) | ExampleStep::Tool { .. } => None,
        });
        let texts: Vec<&str> = texts.map(String::as_str).collect();
        let samples: Vec<&str> = texts
            .iter()
            .flat_map(|text| text.lines())
            .chain(texts.iter().copied())
            .chain(lines.iter().flat_map(|it| it.split(' ')))
            .chain(lines.iter().map(String::as_str))
            .collect();
        let mut written = json!(self);
        add_samples(&mut written["checks"], &samples);
        serde_json::from_value(written).unwrap_or_else(|_| self.clone())
    }

    /// For showing: without the regular expressions that have no sample, where a test beside them can be shown.
    pub(super) fn without_bare_patterns(&self) -> Self {
        let mut written = json!(self);
        let checks = written["checks"].as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut);
        let fields = checks.flat_map(|check| check.values_mut()).filter_map(Value::as_object_mut);
        for tests in fields.flat_map(|fields| fields.values_mut()).filter_map(Value::as_array_mut) {
            let is_plain = |test: &Value| test.get("regex").is_none() || test.get("like").is_some();
            if tests.iter().any(is_plain) {
                tests.retain(is_plain);
            }
        }
        serde_json::from_value(written).unwrap_or_else(|_| self.clone())
    }
}

fn add_samples(value: &mut Value, samples: &[&str]) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| add_samples(item, samples)),
        Value::Object(fields) => match fields.get("regex").and_then(Value::as_str) {
            Some(regex) => {
                let regex = if fields.get("ignore_case") == Some(&json!(true)) {
                    format!("(?i){regex}")
                } else {
                    regex.to_owned()
                };
                if let Some(sample) = samples.iter().find(|sample| regex_is_match(&regex, sample) == Some(true)) {
                    // The compiler opens an example with these, to make it a comment in any language.
                    let sample = sample.trim_start_matches("# -- ").trim_start_matches("// # -- ");
                    // Where the spacing is the point, it has to show.
                    let shown = Some(one_line(sample)).filter(|line| regex_is_match(&regex, line) == Some(true));
                    let shown = shown.unwrap_or_else(|| sample.replace(' ', "·").replace('\t', "→").replace('\n', "↵"));
                    fields.entry("like").or_insert(clip(&shown, 60).into());
                }
            }
            // The `regex` of a syntax rule is ast-grep's, and no text test.
            None => fields.iter_mut().filter(|(key, _)| *key != "syntax").for_each(|(_, it)| add_samples(it, samples)),
        },
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::check::gate::admit;

    #[test]
    fn a_regex_is_described_by_a_line_that_it_matches() {
        let source = "checks: {commit: {require: {regex: '^AB-\\d'}}}\nexamples: {block: {commit: x}, allow: {commit: \"AB-1 fix\\n\\nmore\"}}";
        assert_eq!(admit(source).unwrap().illustrated().describe(), "commit messages without text like `AB-1 fix`");
    }
}
