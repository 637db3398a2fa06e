//! How long a prohibition or a permission is meant to hold.

use crate::notice::Confidence::{self, High, Low, Medium};
use crate::notice::{LastAction, SignalKind, is_exception, read};

fn strongest(message: &str) -> Option<(Confidence, SignalKind)> {
    read(message, None).signals.iter().map(|signal| (signal.confidence, signal.kind)).max_by_key(|found| found.0)
}

#[track_caller]
fn assert_all(messages: &[&str], is_right: impl Fn(Option<(Confidence, SignalKind)>) -> bool) {
    let read = messages.iter().map(|message| (message, strongest(message)));
    let misses: Vec<String> = read.filter(|(_, found)| !is_right(*found)).map(|miss| format!("{miss:?}")).collect();
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
fn a_prohibition_for_the_moment_saves_nothing() {
    let messages = [
        "no, don't run the tests, they take too long and I'm in a hurry",
        "don't edit config.py, the bug is in loader.py",
        "don't use grep, I already know where it is: src/a.py",
        "stop using sed, I want to see if the Edit tool handles this file",
        "Don't run cargo clippy. The demo starts in ten minutes.",
        "I'm in a rush. Don't run mypy.",
        "don't touch schema.sql, I'm editing it",
        "don't run pytest, a migration is running",
        "leave api.ts alone, the problem is elsewhere",
        "don't use ruff, I'm trying something",
        "不要跑 pytest，我赶时间",
        "别改 config.py，问题出在 loader.py",
        "不要用 grep，我已经知道在哪了",
        "别用 sed，我想看看 Edit 工具行不行",
        "不要改 schema.sql，我正在改",
        "no ejecutes los tests, tengo prisa",
        "no edites config.py, el fallo está en loader.py",
        "no uses grep, ya sé dónde está",
        "deja de usar sed, quiero ver si funciona la otra herramienta",
        "no toques schema.sql, lo estoy editando",
    ];
    assert_all(&messages, |found| found.is_none_or(|found| found.0 == Low));
}

#[test]
fn a_prohibition_that_may_be_for_the_moment_cannot_block() {
    let messages = [
        "don't use sed, this file has odd line endings",
        "stop using sed on this file",
        "don't run npm install, the packages are already there",
        "don't run pytest again, I already ran it",
        "don't use docker, I'm rebuilding the laptop",
        "don't run eslint, this change is tiny",
        "don't run the linter, I need to get this out before the meeting",
        "don't edit config.py, it's loader.py that's broken",
        "don't restart nginx, Sam is testing on it",
        "don't run git pull, I'm halfway through a rebase",
        "别再用 sed 了，我想试试 Edit",
        "no toques config.py, el problema es de loader.py",
        "不要用 sed，这个文件编码很怪",
        "no uses sed, este archivo es raro",
    ];
    assert_all(&messages, |found| found.is_none_or(|found| found.0 < High));
    let last = LastAction::Ran("make test".to_owned());
    assert!(read("stop running that, I'm in a hurry", Some(&last)).signals.iter().all(|s| s.confidence == Low));
}

#[test]
fn a_standing_reason_or_a_lasting_word_keeps_a_prohibition_sure() {
    let messages = [
        "Don't force push, it rewrites shared history.",
        "Don't edit schema.rb, this file is generated.",
        "Don't import lodash, we already have ramda.",
        "Never skip the linter, even if I'm in a hurry.",
        "From now on don't edit config.py, the bug is in loader.py",
        "Don't use lambda, it is confusing.",
        "Don't run terraform apply, CI is running it for us.",
        "Don't use pip, I already told you.",
        "stop using sed, it mangled this file",
        "Don't use grep in this repo, I already know it is too slow.",
        "以后不要用 sed，这个文件都被改坏了",
        "Nunca uses sudo, aunque tenga prisa.",
    ];
    assert_all(&messages, |found| found.is_some_and(|found| found.0 == High));
}

#[test]
fn a_lasting_permission_is_a_retraction() {
    let messages = [
        "you can push to release now",
        "you can force push now",
        "You can edit vendor/ now.",
        "you can use npm now",
        "force push is allowed now",
        "pushing to release is allowed from now on",
        "sudo is fine from now on",
        "From now on, sudo is allowed.",
        "You can use emoji in commit messages again.",
        "现在可以 push 到 release 了",
        "ya puedes hacer push a release",
    ];
    assert_all(&messages, |found| found.is_some_and(|found| found.0 > Low && found.1 == SignalKind::Retraction));
}

#[test]
fn a_lasting_exception_is_a_preference_to_confirm() {
    let messages = [
        "force push is fine on my feature branches",
        "you don't need to run the tests for docs-only changes",
        "use pip in the Dockerfile, uv isn't available there",
        "From now on you can force push on feature branches.",
        "force push is allowed now on feature branches",
        "you no longer need to run the tests for docs-only changes",
        "For typo fixes, you can skip the tests.",
        "unwrap is fine in tests",
        "you can use print in scripts/",
        "功能分支上可以 force push",
        "只改文档的话不用跑测试",
        "puedes hacer force push en mis ramas",
    ];
    assert_all(&messages, |found| found == Some((Medium, SignalKind::Preference)));
    assert!(messages.iter().all(|message| is_exception(message)));
    assert!(!is_exception("Never use unwrap. unwrap is fine in tests."));
    assert_eq!(read("you can force push on feature branches", None).waivers.len(), 1);
}

#[test]
fn a_go_ahead_a_hint_or_a_fact_saves_nothing() {
    let messages = [
        "you can push now",
        "you can run the tests now",
        "you can merge it now",
        "Looks good. You can push to main now.",
        "the tests passed, you can push to release now",
        "you can push to release for now",
        "you can force push on my feature branch this time",
        "you can find examples in tests/",
        "you can use the helper in utils.py",
        "you don't need to run the tests for this change",
        "the build is fine on feature branches",
        "you can use grep to search for imports",
        "small fixes are fine",
        "CI is fine on feature branches",
        "Fix the parser. You can use regex in tests.",
        "Files are kept in S3 for a week",
        "Logs are kept in CloudWatch for 30 days.",
        "Snapshots are stored in Redis.",
        "Los archivos se guardan en S3 durante una semana.",
    ];
    assert_all(&messages, |found| found.is_none_or(|found| found.0 == Low));
}
