//! `undo` after a sync, and the sync after that.

use std::fs;

use insta::assert_snapshot;

use super::{add, all_rules, contents, converge, machines, path_of, rewrite, sync, trouble};
use crate::scratch::{Scratch, assert_has, steady};

fn undo(machine: &Scratch) -> String {
    machine.ok("tellonce", &["undo"])
}

#[test]
fn undo_reverses_a_sync_here_and_the_next_takes_it_in_again() {
    let ([a, b], _) = machines();
    let id = add(&a, &["use uv, not pip"]);
    converge(&[&a, &b]);
    rewrite(&a, &id, "**Why:**", "It is faster.\n\n**Why:**");
    add(&a, &["use pnpm, not npm"]);
    add(&a, &["use rg, not grep"]);
    add(&b, &["use fd, not find"]);
    let before = contents(&b);
    for machine in [&a, &b, &a, &b] {
        sync(machine);
    }
    let after = contents(&a);
    assert_snapshot!(undo(&b), @r"
    Undid the sync (2 rules added, 2 changed).
    To take that back: `tellonce redo`
    ");
    assert_eq!(contents(&b), before);
    assert_snapshot!(steady(&sync(&b)), @r#"
    In step with [tmp]/my rules.git: 4 rules changed here, 0 rules sent.
    Renumbered: "use fd, not find" is now tool-pref-004, as another machine had used tool-pref-002.
    An earlier sync was undone or cut short here, so its changes are taken in again. To be rid of one on every machine, forget or edit that rule.
    "#);
    assert_snapshot!(steady(&sync(&a)), @"Already in step with [tmp]/my rules.git.");
    assert_eq!([contents(&a), contents(&b)], [after.clone(), after]);
}

#[test]
fn no_text_is_lost_by_an_edit_after_the_undo_or_by_a_push_that_failed() {
    for is_refused in [false, true] {
        let ([a, b], remote) = machines();
        let id = add(&a, &["use uv, not pip"]);
        converge(&[&a, &b]);
        rewrite(&a, &id, "**Why:**", "It is faster.\n\n**Why:**");
        rewrite(&b, &id, "type:", "before: the sync\ntype:");
        sync(&a);
        if is_refused {
            trouble::on_next_push(&remote, "pre-receive", "exit 1");
        }
        assert_eq!(b.tellonce(&["sync"]).code, i32::from(is_refused));
        assert_has(&undo(&b), &["the sync (1 rule changed)"]);
        rewrite(&b, &id, "type:", "after: the undo\ntype:");
        assert!(!converge(&[&b, &a]).contains("Conflict"));
        let text = fs::read_to_string(path_of(&a, &id)).unwrap();
        assert_has(&text, &["It is faster.", "before: the sync", "after: the undo"]);
    }
}

#[test]
fn a_change_back_by_hand_is_no_undo_and_travels() {
    let ([a, b], _) = machines();
    let id = add(&a, &["use uv, not pip"]);
    converge(&[&a, &b]);
    let before = contents(&b);
    rewrite(&a, &id, "**Why:**", "Oops.\n\n**Why:**");
    converge(&[&a, &b]);
    rewrite(&b, &id, "Oops.\n\n", "");
    converge(&[&b, &a]);
    assert_eq!(contents(&a), before);
}

#[test]
fn undo_stops_at_a_sync_that_only_deleted_and_brings_no_word_back() {
    let ([a, b], _) = machines();
    add(&b, &["use pnpm, not npm"]);
    converge(&[&b, &a]);
    let id = add(&a, &["use uv, not frobnicate"]);
    converge(&[&a, &b]);
    a.ok("tellonce", &["rule", "forget", &id, "--permanently", "--yes"]);
    converge(&[&a, &b]);
    assert_snapshot!(undo(&b), @r"
    Undid the sync (1 rule deleted for good, which cannot be undone).
    To take that back: `tellonce redo`
    ");
    converge(&[&b, &a]);
    assert_eq!((all_rules(&a).len(), b.rules().len()), (1, 1));
}
