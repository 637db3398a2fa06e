//! Sentences, with the steps that their rule must block and allow.

use serde::Deserialize;

use crate::language::compile::compile;
use crate::rules::check::{Example, Kind, gate};

/// With nothing under `block`, the sentence must stay a reminder.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    say: String,
    #[serde(default)]
    block: Vec<Example>,
    #[serde(default)]
    allow: Vec<Example>,
}

#[test]
fn sentences_block_and_allow_what_they_mean() {
    let mut faults = Vec::new();
    for case in serde_yaml::from_str::<Vec<Case>>(include_str!("cases.yaml")).unwrap() {
        let fingerprint =
            crate::language::notice::compile_stated(&case.say).map(|compiled| compiled.fingerprint).unwrap_or_default();
        let is_blocked = |example: &&Example| gate::play(&fingerprint, &[], &example.0).is_some();
        let missed = case.block.iter().filter(|example| !is_blocked(example));
        faults.extend(missed.map(|example| format!("{:?} misses {example}", case.say)));
        faults.extend(case.allow.iter().filter(is_blocked).map(|example| format!("{:?} blocks {example}", case.say)));
        if case.block.is_empty() && !fingerprint.checks.is_empty() {
            faults.push(format!("{:?} is no reminder: {}", case.say, fingerprint.describe()));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn substitution_names_its_alternative() {
    let compiled = compile("use uv, not pip").unwrap();
    let Kind::Command(check) = &compiled.fingerprint.checks[0].kind else { panic!("not a command check") };
    assert_eq!((&check.forbid[..], &check.prefer[..]), (&["pip".to_owned()][..], &["uv".to_owned()][..]));
    assert_eq!(compiled.fingerprint.instead.as_deref(), Some("Use `uv`"));
    assert_eq!(compiled.fingerprint.triggers[..], ["pip", "uv"]);
    assert!(compiled.literal);
}

#[test]
fn only_the_users_own_names_are_literal() {
    assert!(compile("Don't edit `path`").unwrap().literal);
    assert!(!compile("Don't start the dev server").unwrap().literal);
}

#[test]
fn one_meaning_gives_one_list_of_checks() {
    let wordings: [&[&str]; 4] = [
        &["Use pnpm, not npm", "never npm, always pnpm", "Prefer `pnpm` over `npm`.", "别用 npm，用 pnpm"],
        &["Never run killall or pkill", "pkill and killall are off limits"],
        &["Run the tests before you commit", "Never commit without running the tests", "提交之前先跑测试"],
        &["No eval or console.log in src/", "Never use console.log or eval in src/"],
    ];
    for same in wordings {
        let checks = |sentence: &str| compile(sentence).unwrap().fingerprint.checks;
        same.iter().for_each(|sentence| assert_eq!(checks(sentence), checks(same[0]), "{sentence}"));
    }
}
