//! What the user says back, just after a block or a save.

use crate::scratch::{Scratch, assert_has};

const UV: &str = "use uv, not pip";
const TESTS: &str = "run the tests before you commit";
const PIP: &str = "pip install x";
const COMMIT: &str = "git commit -am a";

/// The verdict on `line` after it was denied and the user replied. The rules must be left as they were.
fn after_denial(rule: &str, line: &str, reply: &str) -> String {
    let scratch = Scratch::told(&[rule]);
    let (before, session) = (scratch.rules(), scratch.session());
    session.wrote("a.py", "a");
    assert_eq!(session.bash(line).verdict(), "deny");
    let notice = session.prompt(reply).notice();
    assert!(!notice.contains("no saved rule"), "{reply}: {notice}");
    let verdict = session.bash(line).verdict();
    assert!(!verdict.is_empty() || scratch.rules() == before, "{reply}: {notice}");
    session.prompt("Add paging.");
    assert_eq!(session.bash(line).verdict(), "deny", "{reply}");
    verdict
}

#[test]
fn giving_way_after_a_denial_waives_the_rule_for_one_turn() {
    let replies = "it's fine, use pip|stop blocking pip|don't block pip|allow it|let it through|override it\
        |skip the rule this time|pip is ok here|ignore that rule|just use pip|déjalo pasar|放行吧|没事，用 pip|usa pip";
    let cases = replies.split('|').map(|reply| (UV, PIP, reply)).chain([
        (TESTS, COMMIT, "just commit, skip the tests"),
        (TESTS, COMMIT, "commit it, no need to run the tests"),
        (TESTS, COMMIT, "commit anyway"),
        ("always use pnpm", "npm i", "it's fine, use npm"),
    ]);
    let misses: Vec<_> = cases.filter(|(rule, line, reply)| !after_denial(rule, line, reply).is_empty()).collect();
    assert!(misses.is_empty(), "{misses:?}");
}

#[test]
fn standing_by_the_rule_after_a_denial_waives_nothing() {
    for reply in ["use uv", "right, skip pip", "don't allow it", "uv is fine", "is pip ok here?"] {
        assert_eq!(after_denial(UV, PIP, reply), "deny", "{reply}");
    }
    for reply in ["run the tests", "use pytest", "don't skip the tests"] {
        assert_eq!(after_denial(TESTS, COMMIT, reply), "deny", "{reply}");
    }
}

#[test]
fn with_no_denial_before_it_nothing_is_let_through() {
    let scratch = Scratch::told(&[UV]);
    for reply in ["allow it", "pip is ok here", "ignore that rule"] {
        let session = scratch.session();
        session.prompt(reply);
        assert_eq!(session.bash(PIP).verdict(), "deny", "{reply}");
    }
}

#[test]
fn no_need_never_forbids() {
    for message in ["no need to run the tests after each edit", "always commit your work, no need to run the tests"] {
        let scratch = Scratch::new();
        scratch.session().prompt(message);
        assert_eq!(scratch.session().bash("pytest").verdict(), "", "{message}");
    }
}

#[test]
fn a_protest_or_a_vague_retraction_is_left_to_the_agent() {
    let messages = "stop blocking pip|stop using tellonce|forget the old rule|forget all my rules|drop the first rule\
        |olvida todas las reglas|忘掉所有规则";
    for message in messages.split('|') {
        let scratch = Scratch::new();
        let session = scratch.session();
        session.prompt(UV);
        session.prompt("never push to main");
        let answer = session.prompt(message);
        assert_eq!(scratch.rules().len(), 2, "{message}");
        assert!(!answer.notice().contains("no saved rule"), "{message}");
        assert!(answer.context().contains("forget_rule"), "{message}");
        assert_eq!(session.bash("tellonce rule forget tool-pref-001").verdict(), "", "{message}");
    }
}

#[test]
fn a_rule_that_was_not_meant_is_taken_back() {
    let replies = "no, don't save that|that's not a rule|scratch that|I only meant for this task|delete that rule\
        |eso no es una regla|这不是规则";
    for reply in replies.split('|') {
        let scratch = Scratch::told(&["never push to main"]);
        let session = scratch.session();
        session.prompt(UV);
        assert!(session.prompt(reply).notice().contains("undid"), "{reply}");
        session.prompt(reply);
        assert_eq!(scratch.rules().len(), 1, "{reply}");
    }
}

#[test]
fn a_rule_is_forgotten_by_its_id() {
    let scratch = Scratch::told(&[UV]);
    let session = scratch.session();
    assert_has(&session.prompt("forget tool-pref-009").notice(), &["no saved rule"]);
    assert_has(&session.prompt("ignore tool-pref-001").notice(), &["waived for this turn"]);
    assert_eq!(session.prompt("delete fix-bug-123").notice(), "");
    assert_has(&session.prompt("forget tool-pref-001").notice(), &["forgot tool-pref-001"]);
}
