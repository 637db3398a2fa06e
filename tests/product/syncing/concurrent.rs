//! Two machines change one rule between two syncs.

use std::fs;

use serde_json::{Value, json};

use super::{add, all_rules, contents, converge, machines, path_of, rewrite, sync, verdicts};
use crate::agent::check;
use crate::scratch::{Scratch, assert_has};

/// The user says it, and the agent gives the rule this check on commands.
pub fn amend(machine: &Scratch, id: &str, quote: &str, text: Option<&str>, command: Value, when: Value) {
    let mut fingerprint = check("command", command.clone(), command["forbid"][0].clone(), "true");
    fingerprint["checks"][0]["when"] = when;
    let session = machine.session();
    session.prompt(quote);
    let change = json!({"id": id, "quote": quote, "text": text, "fingerprint": fingerprint});
    session.calls("change_rule", change).reply.unwrap();
}

fn allow_pip_in(machine: &Scratch, id: &str, folder: &str, is_reworded: bool) {
    let text = is_reworded.then(|| format!("use uv, not pip, except in {folder}/"));
    let (quote, ban) = (format!("pip is fine in the {folder} folder"), json!({"forbid": ["pip"], "prefer": ["uv"]}));
    amend(machine, id, &quote, text.as_deref(), ban, json!({"not_in": folder}));
}

fn ban_poetry_too(machine: &Scratch, id: &str) {
    let ban = json!({"forbid": ["pip", "poetry"], "prefer": ["uv"]});
    amend(machine, id, "poetry is out as well", Some("use uv, not pip or poetry"), ban, json!({}));
}

/// What each machine is told, the one that merges first.
fn meet(first: &Scratch, second: &Scratch) -> [String; 2] {
    sync(first);
    let said = [sync(second), sync(first)];
    assert!(!converge(&[first, second]).contains("Conflict"));
    said
}

fn sharing(rule: &[&str]) -> ([Scratch; 2], String) {
    let (machines, _) = machines();
    let id = add(&machines[0], rule);
    converge(&machines.each_ref());
    (machines, id)
}

#[test]
fn a_rule_that_one_machine_forgets_and_the_other_changes_is_kept() {
    type Change = fn(&Scratch, &str);
    let changes: [(Change, _); 4] = [
        (ban_poetry_too, ["deny", "deny"]),
        (|machine, _| drop(add(machine, &["--global", "use uv, not pip"])), ["deny", ""]),
        (|machine, id| drop(machine.ok("tellonce", &["rule", "set", id, "ask"])), ["ask", ""]),
        (|machine, id| rewrite(machine, id, "**Why:**", "It is faster.\n\n**Why:**"), ["deny", ""]),
    ];
    for (turn, (change, expected)) in changes.into_iter().enumerate() {
        let ([a, b], id) = sharing(&["use uv, not pip"]);
        a.ok("tellonce", &["rule", "forget", &id]);
        change(&b, &id);
        for said in if turn % 2 == 0 { meet(&a, &b) } else { meet(&b, &a) } {
            assert_has(&said, &["Conflict", &id, "forgotten", "so it is kept"]);
        }
        assert_eq!((verdicts(&a, ["pip list", "poetry add x"]), all_rules(&a).len()), (expected.map(String::from), 1));
    }
}

#[test]
fn a_rule_that_is_only_forgotten_is_so_everywhere_and_that_is_said() {
    let ([a, b], id) = sharing(&["use uv, not pip"]);
    a.ok("tellonce", &["rule", "forget", &id]);
    assert_has(&meet(&a, &b)[0], &[&id, "was forgotten on another machine"]);
    // Only a deletion for good takes its text away.
    fs::remove_file(path_of(&a, &id)).unwrap();
    converge(&[&a, &b]);
    assert_eq!((b.rules().len(), all_rules(&b).len()), (0, 1));
}

#[test]
fn a_rule_that_one_machine_replaces_and_the_other_changes_is_kept_and_asked_about() {
    for replacer_first in [true, false] {
        let ([a, b], id) = sharing(&["use uv, not pip"]);
        add(&a, &["use pip, not uv"]);
        ban_poetry_too(&b, &id);
        for said in if replacer_first { meet(&a, &b) } else { meet(&b, &a) } {
            assert_has(&said, &["so it is kept", "`tellonce pending` asks"]);
        }
        assert_eq!(verdicts(&b, ["pip list", "uv sync"]), ["", "deny"]);
        b.ok("tellonce", &["pending", "supersede", "p1"]);
        converge(&[&b, &a]);
        assert_eq!(verdicts(&a, ["pip list", "uv sync", "poetry add x"]), ["deny", "", "deny"]);
    }
}

#[track_caller]
fn assert_both_exceptions_hold(a: &Scratch, b: &Scratch) {
    meet(a, b).iter().for_each(|said| assert_has(said, &["changes of two machines", "legacy", "tools"]));
    for machine in [a, b] {
        assert_eq!(verdicts(machine, ["cd legacy && pip list", "cd tools && pip list", "pip list"]), ["", "", "deny"]);
        assert_eq!(machine.json(&["pending"]), json!([]));
    }
}

#[test]
fn the_exceptions_of_two_machines_both_hold() {
    // An exception to a global rule makes a copy for the project on each machine.
    for (scope, is_reworded) in [(1, false), (1, true), (2, false), (2, true)] {
        let ([a, b], id) = sharing(&["use uv, not pip", "--global"][..scope]);
        allow_pip_in(&a, &id, "legacy", is_reworded);
        allow_pip_in(&b, &id, "tools", is_reworded);
        assert_both_exceptions_hold(&a, &b);
        assert_has(&contents(&a).concat().concat(), &["fine in the legacy folder", "fine in the tools folder"]);
    }
}

#[test]
fn so_do_those_that_came_with_the_rule() {
    let ([a, b], _) = machines();
    add(&a, &["Never use pip, except in legacy/."]);
    add(&b, &["Never use pip, except in tools/."]);
    assert_both_exceptions_hold(&a, &b);
}

#[test]
fn exceptions_of_other_kinds_and_a_wider_ban_are_joined_with_their_comments() {
    let ([a, b], id) = sharing(&["use uv, not pip"]);
    let ban = json!({"forbid": ["pip"], "prefer": ["uv"], "except": ["pip list"]});
    amend(&a, &id, "pip list is fine", None, ban, json!({"not_in": "old"}));
    rewrite(&a, &id, "  checks:", "  # Listing does no harm.\n  checks:");
    ban_poetry_too(&b, &id);
    meet(&a, &b).iter().for_each(|said| assert_has(said, &["changes of two machines"]));
    assert_eq!(verdicts(&a, ["pip list", "pip install x", "poetry add x"]), ["", "deny", "deny"]);
    assert_has(&fs::read_to_string(path_of(&b, &id)).unwrap(), &["Listing does no harm.", "not pip or poetry"]);
}

#[test]
fn a_level_from_one_machine_and_a_check_from_the_other_are_reported() {
    let ([a, b], id) = sharing(&["use uv, not pip"]);
    a.ok("tellonce", &["rule", "set", &id, "warn"]);
    ban_poetry_too(&b, &id);
    meet(&a, &b).iter().for_each(|said| assert_has(said, &["changes of two machines (warn:", "poetry"]));
}

#[test]
fn checks_that_do_not_fit_together_stay_two_rules_each_with_its_own_words() {
    let ([a, b], id) = sharing(&["use uv, not pip"]);
    amend(&a, &id, "I meant tar", Some("never run tar"), json!({"forbid": ["tar"]}), json!({}));
    allow_pip_in(&b, &id, "legacy", false);
    meet(&a, &b).iter().for_each(|said| assert_has(said, &["both sides are kept", "never run tar", "not pip"]));
    assert_eq!(verdicts(&a, ["cd legacy && tar x", "cd legacy && pip list", "pip list"]), ["deny", "", "deny"]);
}
