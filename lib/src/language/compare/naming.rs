//! Whether a message names what a rule stops, which is part of the proof for a waiver.

use std::collections::BTreeSet;

use crate::language::notice::stems;
use crate::rules::check::{Kind, TextTest};
use crate::rules::rule::{Rule, word};

/// `said` are the stems of the message.
pub fn names_its_ban(rule: &Rule, said: &BTreeSet<String>) -> bool {
    let words_of = |text: &str| stems(text).into_iter().collect::<BTreeSet<_>>();
    let mut bans: Vec<BTreeSet<String>> =
        rule.fingerprint.checks.iter().flat_map(|check| subjects(&check.kind)).map(|it| words_of(&it)).collect();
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

fn subjects(kind: &Kind) -> Vec<String> {
    let of_tests = |forbid: &[TextTest], require: &[TextTest]| {
        let names = |test: &TextTest| {
            let others = [test.regex.clone(), test.is.as_ref().map(word)];
            test.text.iter().cloned().chain(others.into_iter().flatten()).collect::<Vec<_>>()
        };
        forbid.iter().chain(require).flat_map(names).collect()
    };
    match kind {
        Kind::Command(it) => [&it.forbid[..], &it.require].concat(),
        Kind::Path(it) => [&it.forbid[..], &it.require].concat(),
        Kind::Order(it) => [&it.require[..], &it.require_edit].concat(),
        Kind::Content(it) => of_tests(&it.forbid, &it.require),
        Kind::Commit(it) => of_tests(&it.forbid, &it.require),
        Kind::Reply(it) => of_tests(&it.forbid, &it.require),
    }
}
