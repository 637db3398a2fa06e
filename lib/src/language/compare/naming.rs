//! Whether a message names what a rule stops, which is part of the proof for a waiver.

use std::collections::BTreeSet;

use crate::language::notice::stems;
use crate::rules::check::{Check, Item, Role};
use crate::rules::rule::{Rule, word};

/// `said` are the stems of the message.
pub fn names_its_ban(rule: &Rule, said: &BTreeSet<String>) -> bool {
    let words_of = |text: &str| stems(text).into_iter().collect::<BTreeSet<_>>();
    let mut bans: Vec<BTreeSet<String>> =
        rule.fingerprint.checks.iter().flat_map(subjects).map(|it| words_of(&it)).collect();
    bans.iter_mut().filter(|words| words.len() > 1).for_each(|words| words.retain(|word| word != "git"));
    // As the rule itself calls them: "pip" for `pip install`.
    let own = words_of(&rule.description);
    let as_called: Vec<BTreeSet<String>> = bans.iter().map(|words| words & &own).collect();
    let is_said = |words: &BTreeSet<String>| !words.is_empty() && words.is_subset(said);
    // Beside `git push --force`, "push" alone names nothing.
    let has_whole = |all: &[BTreeSet<String>]| {
        all.iter()
            .any(|words| is_said(words) && !all.iter().any(|other| other.len() > words.len() && words.is_subset(other)))
    };
    has_whole(&bans)
        || has_whole(&as_called)
        || is_said(&words_of(&rule.atomic_id))
        || is_said(&words_of(&rule.fingerprint.triggers.join(" ")))
}

fn subjects(check: &Check) -> Vec<String> {
    let names = |item: &Item| match item {
        Item::Name(name) => vec![name.clone()],
        Item::Test(test) => {
            test.text.iter().cloned().chain(test.regex.clone()).chain(test.is.as_ref().map(word)).collect()
        }
    };
    let parts = check.parts();
    [Role::Forbid, Role::Require].into_iter().flat_map(|role| parts.list(role)).flat_map(names).collect()
}
