//! Sums up a session's journal, its replies, its test runs and its plan. Pure.

use chrono::{DateTime, Utc};

use super::cues::Cues;
use super::history::{Plan, Tests};
use super::journal::{Entry, Fact};
use super::prose;
use crate::base::text::{clip, one_line, without_colours};
use crate::hosts::{Todo, TodoChange};

const MAX_SUMMARY: usize = 200;
const MAX_TODOS: usize = 20;
/// The errors of work in progress, which the next one of their kind has nothing to learn from.
const SLIPS: [&str; 10] = [
    "syntax",
    "unused",
    "is not defined",
    "cannot find value",
    "cannot find name",
    "cannot find function",
    "mismatched types",
    "not assignable",
    "indentation",
    "would reformat",
];

/// What one turn did.
#[derive(Clone, Debug, Default)]
pub struct Work {
    /// When its first tool call ended.
    pub began: Option<DateTime<Utc>>,
    pub edited: Vec<String>,
    pub recovery: Option<Recovery>,
}

/// A command that failed, and passed after an edit.
#[derive(Clone, Debug)]
pub struct Recovery {
    pub command: String,
    pub error: Option<String>,
    pub edited: Vec<String>,
}

impl Recovery {
    fn tells_of(&self, signs: &[&str]) -> bool {
        self.error.as_ref().is_some_and(|error| signs.iter().any(|it| error.to_lowercase().contains(it)))
    }

    pub fn is_slip(&self) -> bool {
        self.tells_of(&SLIPS)
    }

    /// The error alone teaches nothing. A failed assertion may have had a cause worth telling.
    pub fn is_routine(&self) -> bool {
        self.error.is_none() || self.is_slip() || self.tells_of(&["assert", "expected"])
    }
}

impl Work {
    pub fn of(entries: &[Entry], turn: u32) -> Self {
        let entries = &entries[entries.iter().position(|entry| entry.turn == turn).unwrap_or(entries.len())..];
        let recovery = |(at, entry): (usize, &Entry)| {
            let Fact::Failed { command, error } = &entry.fact else { return None };
            let is_same = |later: &Entry| match &later.fact {
                Fact::Passed(other) | Fact::Failed { command: other, .. } => other == command,
                _ => false,
            };
            let last =
                entries.iter().rposition(is_same).filter(|last| matches!(entries[*last].fact, Fact::Passed(_)))?;
            let edited: Vec<String> = edited(&entries[at..last]).into_iter().take(4).collect();
            (!edited.is_empty()).then(|| Recovery { command: command.clone(), error: error.clone(), edited })
        };
        let recovery = entries.iter().enumerate().filter_map(recovery).min_by_key(|it| (it.is_routine(), it.is_slip()));
        Self { began: entries.first().map(|entry| entry.at), edited: edited(entries), recovery }
    }
}

/// Each file once, in the order of its first edit.
pub fn edited(entries: &[Entry]) -> Vec<String> {
    let mut seen = std::collections::BTreeSet::new();
    let paths = entries.iter().filter_map(|entry| if let Fact::Edited(path) = &entry.fact { Some(path) } else { None });
    paths.filter(|path| seen.insert(*path)).cloned().collect()
}

/// The opening of a reply, if it says more than "Done."
pub fn summary(reply: &str) -> Option<String> {
    let sentences = prose::sentences(reply);
    let telling = sentences.iter().filter(|it| prose::width(&it.text) > 12 && !it.is_question());
    let telling: Vec<_> = telling.take(4).filter(|it| !Cues::of(&it.text).has("closing")).take(2).collect();
    let both = prose::join(telling.iter().copied());
    let summary = if both.chars().count() <= MAX_SUMMARY { &both } else { &telling.first()?.text };
    (!summary.is_empty()).then(|| clip(summary, MAX_SUMMARY))
}

/// A test run's result, with the counts in its output.
pub fn tests(command: &str, succeeded: bool, output: &str) -> Tests {
    let tail = without_colours(&output[output.ceil_char_boundary(output.len().saturating_sub(16 << 10))..]);
    let count = |line: &str, labels: &[&str]| -> Option<u32> {
        let words: Vec<&str> = line.split([' ', ',', ';', '|', '=']).filter(|word| !word.is_empty()).collect();
        words.windows(2).find_map(|pair| pair[0].parse().ok().filter(|_| labels.contains(&pair[1])))
    };
    let total = |labels: &[&str]| {
        // Cargo prints a result for each crate. Other runners end with their total.
        let of_crates = tail.lines().filter(|line| line.starts_with("test result:")).filter_map(|it| count(it, labels));
        of_crates.reduce(u32::saturating_add).or_else(|| tail.lines().rev().find_map(|line| count(line, labels)))
    };
    let (passed, failed) = (total(&["passed", "passing", "pass"]), total(&["failed", "failing", "fail", "failures"]));
    Tests { command: command.to_owned(), ok: succeeded, passed, failed, at: None, outdated: false }
}

/// The host's to-do list, after every change to it.
pub fn todo_list(entries: &[Entry]) -> Vec<Todo> {
    let mut list: Vec<Todo> = Vec::new();
    for entry in entries {
        match &entry.fact {
            Fact::Planned(TodoChange::Replace(all)) => list.clone_from(all),
            Fact::Planned(TodoChange::Add(todo)) => list.push(todo.clone()),
            Fact::Planned(TodoChange::Remove { id }) => list.retain(|todo| todo.id != *id),
            Fact::Planned(TodoChange::Mark { id, done }) => {
                list.iter_mut().filter(|todo| todo.id == *id).for_each(|todo| todo.done = *done);
            }
            _ => {}
        }
    }
    list
}

/// The boxes of a Markdown task list.
pub fn boxes(markdown: &str) -> Vec<Todo> {
    let mut in_code = false;
    let read = |line: &str| {
        in_code ^= line.trim_start().starts_with("```");
        let (mark, text) = prose::list_item(line).filter(|_| !in_code)?.strip_prefix('[')?.split_once("] ")?;
        [" ", "x", "X"].contains(&mark).then(|| Todo { id: String::new(), text: text.to_owned(), done: mark != " " })
    };
    markdown.lines().filter_map(read).collect()
}

pub fn is_plan_file(path: &str) -> bool {
    let path = path.to_lowercase();
    let names = ["plan", "plans", "todo", "todos", "tasks", "roadmap", "progress", "checklist"];
    path.ends_with(".md") && path.split(|c: char| !c.is_alphabetic()).any(|word| names.contains(&word))
}

/// A list's progress, and what is still open in it.
pub fn progress(list: &[Todo], file: Option<&str>) -> Option<(Plan, Vec<String>)> {
    let open = list.iter().filter(|todo| !todo.done);
    let plan = Plan { done: list.len() - open.clone().count(), total: list.len(), file: file.map(str::to_owned) };
    (!list.is_empty()).then(|| (plan, open.take(MAX_TODOS).map(|todo| clip(&one_line(&todo.text), 120)).collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_read_from_the_common_runners() {
        let outputs = [
            ("test result: ok. 3 passed; 0 failed\ntest result: FAILED. 9 passed; 2 failed", (Some(12), Some(2))),
            ("==== 2 failed, 12 passed in 0.3s ====", (Some(12), Some(2))),
            ("Test Suites: 1 failed, 1 passed\nTests: 2 failed, 12 passed, 14 total", (Some(12), Some(2))),
            ("  12 passing (4ms)\n  2 failing", (Some(12), Some(2))),
            ("ok  \tshop/cart\t0.01s", (None, None)),
        ];
        for (output, counts) in outputs {
            let tests = tests("t", true, output);
            assert_eq!((tests.passed, tests.failed), counts, "{output}");
        }
    }

    #[test]
    fn only_real_boxes_count() {
        let list = boxes("- [x] a\r\n  * [ ] b\n1. [X] c\n- [link] d\n```\n- [ ] e\n```\n[ ] f");
        assert_eq!(
            list.iter().map(|todo| (&*todo.text, todo.done)).collect::<Vec<_>>(),
            [("a", true), ("b", false), ("c", true)]
        );
    }
}
