//! From a passage that has been read to drafts of checks. Each module looks for one kind of rule.

mod branch;
mod command;
mod content;
mod files;
mod flags;
mod message;
mod naming;
mod order;
mod path;
mod placement;
mod sequence;
mod shell;
mod statement;
mod text;

use super::read::Passage;
use crate::base::table::Section;
use crate::rules::check::{Check, Example, ExampleStep, List};

/// A check, with the examples that show whether it means what the user did.
pub struct Draft {
    pub check: Check,
    pub block: Vec<Example>,
    /// What the user said to do. No check of the rule may block it.
    pub recommended: Vec<Example>,
    /// Steps that come close and are allowed, unless another check of the rule is about them.
    pub near_misses: Vec<Example>,
    pub instead: Option<String>,
    pub literal: bool,
}

impl Draft {
    fn new(check: impl Into<Check>, block: Example, near_miss: Example) -> Draft {
        Draft {
            check: check.into(),
            block: vec![block],
            recommended: Vec::new(),
            near_misses: vec![near_miss],
            instead: None,
            literal: false,
        }
    }
}

pub fn drafts(passage: &Passage) -> Vec<Draft> {
    // In "never push without testing" and "never push with --force", the push itself is not forbidden.
    let mut spoken_for = Vec::new();
    let mut drafts = order::drafts(passage, &mut spoken_for);
    drafts.extend(branch::draft(passage, &mut spoken_for));
    drafts.extend(flags::drafts(passage, &mut spoken_for));
    drafts.extend(command::drafts(passage, &spoken_for));
    drafts.extend(statement::drafts(passage, &mut spoken_for));
    drafts.extend(naming::drafts(passage, &mut spoken_for));
    drafts.extend(path::drafts(passage, &spoken_for));
    // In "code under lib/ must not panic" the folder says which code, and not where code must be.
    let content = content::drafts(passage, &spoken_for);
    drafts.extend(if content.is_empty() { placement::drafts(passage, &spoken_for) } else { content });
    drafts.extend(message::drafts(passage));
    drafts
}

pub fn shell(line: &str) -> Example {
    ExampleStep::Shell(line.to_owned()).into()
}

fn write(path: &str, content: &str) -> Example {
    ExampleStep::Write { path: path.to_owned(), content: content.to_owned() }.into()
}

fn edit(path: &str) -> ExampleStep {
    ExampleStep::Edit { path: path.to_owned(), old: "one".to_owned(), new: "two".to_owned() }
}

/// Sorted and without repeats, so that the same meaning gives the same check.
fn set<T: Into<String>>(items: impl IntoIterator<Item = T>) -> List<String> {
    let mut items: Vec<String> = items.into_iter().map(Into::into).collect();
    items.sort();
    items.dedup();
    List(items)
}

/// A sample text from a data file, where `\n` is a line break and `\t` a tab.
fn sample(section: Section, key: &str) -> Option<String> {
    section.value(key).map(|text| text.replace("\\n", "\n").replace("\\t", "\t"))
}

/// A value of the fingerprint format, by the name that the format gives it.
fn named<T: serde::de::DeserializeOwned>(name: &str) -> Option<T> {
    serde_json::from_value(name.into()).ok()
}

/// Makes the characters of a wildcard pattern stand for themselves, all but `*`.
fn escape_wildcards(text: &str) -> String {
    text.chars().map(|c| if "[{}?".contains(c) { format!("[{c}]") } else { c.to_string() }).collect()
}
