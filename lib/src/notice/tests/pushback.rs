//! What is said about the work in hand, or back to tellonce, and is no rule.

use super::statements;
use crate::notice::signal::Pushback;
use crate::notice::{Confidence, Reading, read};

#[track_caller]
fn assert_all(messages: &str, is_right: impl Fn(&str, &Reading) -> bool) {
    let readings = messages.split('|').map(str::trim).map(|message| (message, read(message, None)));
    let misses: Vec<String> = readings.filter(|(it, read)| !is_right(it, read)).map(|it| format!("{it:?}")).collect();
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
fn no_need_beside_an_order_is_a_waiver() {
    let messages = "commit it, no need to run the tests | commit and push, no need to run the tests
        | push it, no need to run the linter | merge it, no need for tests | commit, but no need to run pytest
        | haz commit, no hace falta correr los tests | 提交吧，不用跑测试 | 不用跑测试，直接提交 | 提交吧，不需要跑测试";
    assert_all(messages, |message, read| statements(message).is_empty() && !read.waivers.is_empty());
}

#[test]
fn a_limit_on_an_order_is_a_one_off() {
    let messages = "commit it, do not push | commit but don't push | Commit this. Don't push. | commit it, no push
        | push it, don't merge | commit it and don't run the tests | please commit everything, but do not push it
        | commit my changes, don't push | you can commit, but don't push | commit it, no tests needed
        | haz commit, no hagas push | haz commit pero no hagas push | 提交一下，不要 push | 提交吧，不要推送";
    assert_all(messages, |message, _| statements(message).is_empty());
    let blocks = |read: &Reading| read.signals.iter().any(|signal| signal.confidence == Confidence::High);
    assert_all("commit it, don't use --no-verify | commit it, don't push to main", |_, read| !blocks(read));
    let lasting = "commit it, and never push to main | commit it. From now on don't push. | rebase, don't merge
        | commit my work with git, not the IDE";
    assert_all(lasting, |_, read| blocks(read));
}

#[test]
fn a_protest_saves_nothing_and_asks_for_a_change() {
    let messages = "stop blocking | stop blocking me! | stop using tellonce | no more rules please | don't block pip
        | Stop nagging me about pip | I don't want rules about git | please stop blocking git push | stop saving rules
        | stop blocking pip, I need it | never block pip | stop saving everything I say as a rule | I hate tellonce
        | deja de bloquear pip | no más reglas | deja de usar tellonce | 别再拦截 pip 了 | 不要再用 tellonce 了 | 别拦我";
    assert_all(messages, |_, read| read.signals.is_empty() && read.asks_to_change_rules);
}

#[test]
fn the_same_words_about_the_software_are_no_pushback() {
    let messages = "don't block the event loop | stop blocking the main thread | don't block on IO | ignore pip
        | never turn off tellonce | if the token is valid, let it through | don't allow it | no lo permitas | 不允许
        | should I allow it? | don't save passwords | no more lint rules | 不要放行 | override the method | override pip";
    assert_all(messages, |_, read| read.pushback == Pushback::default());
    assert!(!read("Use tabs. Scratch that.", None).undoes, "its \"that\" is not the rule saved before");
}
