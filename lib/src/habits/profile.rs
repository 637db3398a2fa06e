//! The profile: the settled view of how the user works, as keys and values.

use std::sync::LazyLock;

use serde::Serialize;

use crate::action::shell::tools;
use crate::base::table::{Table, items};
use crate::base::text::clip;
use crate::rules::check::Kind;
use crate::rules::rule::{Rule, ShelfKind};

const FACETS: Table = Table(include_str!("../../data/learn/profile.txt"));
pub const STACK: &str = "stack";
pub const AUTONOMY: &str = "autonomy";

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Entry {
    pub group: &'static str,
    pub key: &'static str,
    pub value: String,
    /// The file or the rule's id that says so.
    pub source: String,
    #[serde(skip)]
    pub origin: Origin,
}

/// Weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// A rule that is unconfirmed, or was promoted and is not accepted here.
    Suggestion,
    Lockfile,
    TeamRule,
    GlobalRule,
    ProjectRule,
    Waivers,
}

/// A tool that can fill a key of the stack.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tool {
    pub key: &'static str,
    pub name: &'static str,
    files: &'static str,
}

static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    let tool = |key, item: &'static str| {
        let (name, files) = item.split_once(' ').unwrap_or((item, ""));
        Tool { key, name, files }
    };
    let lines = FACETS.section(STACK).unwrap_or_default().entries();
    lines.flat_map(|(key, value)| items(value).map(move |item| tool(key, item))).collect()
});

/// Each phrase after its group and key.
static PHRASES: LazyLock<Vec<(&str, &str, &str)>> = LazyLock::new(|| {
    let mut phrases = Vec::new();
    for section in FACETS.sections().filter(|section| section.name != STACK) {
        for (key, value) in section.entries() {
            phrases.extend(items(value).map(|phrase| (section.name, key, phrase)));
        }
    }
    phrases
});

impl Tool {
    pub fn named(program: &str) -> Option<Self> {
        TOOLS.iter().find(|tool| tool.name == program).copied()
    }

    pub fn rivals(self) -> impl Iterator<Item = Tool> {
        TOOLS.iter().copied().filter(move |other| other.key == self.key && *other != self)
    }
}

/// What the files at a project's root show.
pub fn of_files(exists: impl Fn(&str) -> bool) -> Vec<Entry> {
    let shown_by = |tool: &Tool| {
        let source = tool.files.split_whitespace().find(|file| exists(file))?.to_owned();
        Some(Entry { group: STACK, key: tool.key, value: tool.name.to_owned(), source, origin: Origin::Lockfile })
    };
    TOOLS.chunk_by(|a, b| a.key == b.key).filter_map(|tools| tools.iter().find_map(shown_by)).collect()
}

/// The key that a rule fills, if any. `is_settled` is false for a rule that only suggests.
pub fn of_rule(rule: &Rule, is_settled: bool) -> Option<Entry> {
    let origin = match rule.shelf {
        _ if !is_settled => Origin::Suggestion,
        ShelfKind::Global => Origin::GlobalRule,
        ShelfKind::Team => Origin::TeamRule,
        ShelfKind::Project => Origin::ProjectRule,
    };
    let (group, key, value) = match preferred_tool(rule) {
        Some(tool) => (STACK, tool.key, tool.name.to_owned()),
        None => by_phrase(&rule.description).map(|(group, key)| (group, key, clip(&rule.description, 100)))?,
    };
    rule.condition.is_none().then(|| Entry { group, key, value, source: rule.atomic_id.to_string(), origin })
}

pub fn preferred_tool(rule: &Rule) -> Option<Tool> {
    let mut commands = rule.fingerprint.checks.iter().filter_map(|check| match &check.kind {
        Kind::Command(command) => Some(command),
        _ => None,
    });
    let tool = |pattern: &String| Tool::named(tools::program(pattern.split(' ').next()?));
    // Only in the place of a rival: "cargo nextest, not cargo test" chooses no package manager.
    commands.find_map(|command| {
        let chosen = command.prefer.iter().find_map(tool)?;
        command.forbid.iter().filter_map(tool).any(|other| other.key == chosen.key && other != chosen).then_some(chosen)
    })
}

fn by_phrase(description: &str) -> Option<(&'static str, &'static str)> {
    let lower = description.to_lowercase();
    let opens_word = |phrase: &str| {
        let in_word = |at: usize| phrase.is_ascii() && lower[..at].ends_with(|c: char| c.is_ascii_alphanumeric());
        lower.contains(phrase) && lower.match_indices(phrase).any(|(at, _)| !in_word(at))
    };
    PHRASES.iter().find(|(.., phrase)| opens_word(phrase)).map(|(group, key, _)| (*group, *key))
}

/// One value for each key: that of the strongest origin, and among equals the last.
pub fn settle(mut entries: Vec<Entry>) -> Vec<Entry> {
    entries.reverse();
    entries.sort_by_key(|entry| (entry.group != STACK, entry.group, entry.key, std::cmp::Reverse(entry.origin)));
    entries.dedup_by_key(|entry| (entry.group, entry.key));
    entries
}
