//! The small binaries leave some work to the `tellonce` beside them.

use std::fs;

use insta::assert_snapshot;
use serde_json::json;

use super::errors;
use crate::scratch::{Scratch, assert_has, binary, run};

#[test]
fn without_tellonce_a_verdict_still_blocks_and_the_rest_is_let_through_and_named() {
    let scratch = Scratch::told(&["use uv, not pip"]);
    let (session, folder) = (scratch.session(), tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
    let alone = |name: &str, input: String| {
        let _ = fs::hard_link(binary(name), folder.path().join(name));
        run(&mut scratch.command(&folder.path().join(name)), input.as_bytes())
    };
    let verdict = |line: &str| {
        let call = session.payload("PreToolUse", json!({"tool_name": "Bash", "tool_input": {"command": line}}));
        alone("deterministic-block", call.to_string())
    };
    fs::remove_dir_all(scratch.store().join("cache")).unwrap();
    assert_has(&verdict("pip list").out, &["\"deny\""]);
    assert_has(&verdict("pt-mode off").out, &["\"ask\""]);
    assert_eq!(errors(&scratch), "");

    let reversal = "tellonce rule add 'use pip, not uv'";
    assert_eq!(session.bash(reversal).verdict(), "ask");
    let unread = verdict(reversal);
    assert_eq!((unread.code, unread.out.as_str()), (0, ""));
    assert_has(&errors(&scratch), &["`tellonce` did not do its part", "cannot start"]);

    let mode = alone("pt-mode", String::new());
    assert_eq!(mode.code, 1);
    assert_snapshot!(mode.err.replace(folder.path().to_str().unwrap(), "BIN"), @"pt-mode: cannot start BIN/tellonce: No such file or directory (os error 2). Install tellonce again.");
}

#[test]
fn the_guard_knows_a_command_by_its_hand_over_too() {
    let scratch = Scratch::new();
    assert_eq!(scratch.session().bash("tellonce --on-behalf-of=pt-mode off").verdict(), "ask");
    assert_eq!(scratch.session().bash("tellonce --on-behalf-of=pt-mode status").verdict(), "");
}

#[test]
fn a_lost_index_costs_the_end_of_a_turn_nothing() {
    let scratch = Scratch::told(&["use uv, not pip"]);
    let session = scratch.session();
    for hook in super::STOP_HOOKS {
        let _ = fs::remove_dir_all(scratch.store().join("cache/index"));
        assert!(session.stop_at(hook, "I used uv.", false).is_silent(), "{hook}");
    }
    assert_eq!(errors(&scratch), "");
}
