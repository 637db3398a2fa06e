//! Whatever is wrong, a hook exits with 0, lets the action through, and leaves the cause where it can be seen.

#[cfg(unix)]
mod alone;
mod config;
mod crowd;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod killed;
#[cfg(target_os = "linux")]
mod machine;
#[cfg(target_os = "linux")]
mod turn;

use std::fs;

use insta::assert_snapshot;
use serde_json::json;

use crate::scratch::{HOOKS, Scratch, assert_has, files_under, steady};

const UV: &str = "use uv, not pip";
const STOP_HOOKS: [&str; 6] = [
    "check-observation-log",
    "deterministic-block",
    "verify-compliance",
    "shadow-judge",
    "pending-promote",
    "record-session",
];

/// Whether anything was written down and is not saved yet.
fn has_backlog(scratch: &Scratch) -> bool {
    let paths = files_under(&scratch.store().join("projects"));
    paths.iter().map(|path| path.to_string_lossy()).any(|path| path.contains("backlog") && !path.contains(".draft-"))
}

fn errors(scratch: &Scratch) -> String {
    fs::read_to_string(scratch.store().join("errors.jsonl")).unwrap_or_default()
}

#[test]
fn bad_input_and_unknown_flags_are_recorded_and_let_through() {
    let scratch = Scratch::told(&[UV]);
    let call = scratch
        .session()
        .payload("PreToolUse", json!({"tool_name": "Bash", "tool_input": {"command": "pip list"}}))
        .to_string();
    let deep = "[".repeat(100_000);
    let cases = [
        (&["--host", "claude"][..], "", "is empty"),
        (&["--host", "codex"], &call[..40], "not JSON"),
        (&[], &deep, "not JSON"),
        (&[], "[1]", "not a JSON object"),
        (&[], r#"{"foreign": true}"#, "names no hook event"),
        (&["--host", "vim"], &call, "not a host"),
        (&["--newer-flag"], &call, "unknown argument"),
    ];
    for hook in HOOKS {
        for (arguments, input, cause) in cases {
            let ran = scratch.run(hook, arguments, input);
            assert_eq!((ran.code, ran.out.as_str()), (0, ""), "{hook} {cause}");
            assert_has(errors(&scratch).lines().last().unwrap(), &[hook, cause]);
        }
    }
    assert_has(&scratch.ok("dashboard", &[]), &["Recent errors", "unknown argument"]);
}

#[test]
fn a_command_that_cannot_be_parsed_is_allowed_and_logged() {
    let scratch = Scratch::told(&[UV]);
    assert!(scratch.session().bash("pip install 'open").is_silent());
    assert_has(&errors(&scratch), &["unchecked"]);
}

#[test]
fn a_broken_rule_file_costs_that_rule_alone_and_the_user_is_told_once() {
    let scratch = Scratch::told(&[UV, "Never run `tar`."]);
    let tar = scratch.rules()[1]["path"].as_str().unwrap().to_owned();
    scratch.put(&tar, fs::read_to_string(&tar).unwrap().replace("forbid:", "forbids:"));
    scratch.put(scratch.place("project_memory").join("junk.md"), [0, 159, 146, 150]);
    let mut session = scratch.session();
    session.id += "-unstarted";
    assert_snapshot!(steady(&session.prompt("Carry on.").notice()), @"tellonce: cannot read [tmp]/a home/.tellonce/projects/shop-[key]/memory/junk.md: it is not UTF-8 or UTF-16 text, as line 1 has a NUL; save it as UTF-8. The file is skipped (1 more in `dashboard`)");
    assert!(session.prompt("Carry on.").is_silent());
    assert_eq!([session.bash("pip list").verdict(), session.bash("tar x").verdict()], ["deny", ""]);
    assert_snapshot!(session.opening, @r"
    <tellonce>
    ### Your saved preferences
    The user has stated these rules. Apply those that fit, apply one when in doubt, and say so when you set one aside.
    - [tool-pref-001] (tier1) use uv, not pip
    - [tool-pref-002] (tier1) Never run `tar`.
    Showing 2 of 2.
    </tellonce>
    ");
    let line = 1 + fs::read_to_string(&tar).unwrap().lines().position(|line| line.contains("forbids")).unwrap();
    assert_has(
        &scratch.ok("tellonce", &["rule", "list"]),
        &["junk.md", "unknown field `forbids`", &format!("line {line}")],
    );
}

#[test]
fn a_store_that_cannot_be_written_asks_in_place_of_a_block_and_says_so_once_a_turn() {
    let scratch = Scratch::told(&[UV]);
    // A file in a folder's place stops even root from writing there.
    for folder in [scratch.store().join("cache"), scratch.store().join("history"), scratch.place("obs_log")] {
        fs::remove_dir_all(&folder).unwrap();
        fs::write(folder, "").unwrap();
    }
    let session = scratch.session();
    assert_snapshot!(session.opening, @r"
    <tellonce>
    ### Your saved preferences
    The user has stated these rules. Apply those that fit, apply one when in doubt, and say so when you set one aside.
    - [tool-pref-001] (tier1) use uv, not pip
    Showing 1 of 1.
    </tellonce>
    ");
    assert_eq!(session.bash("pip list").verdict(), "ask");
    assert_has(&session.prompt("use pip just this once").notice(), &["no waiver can be kept"]);
    assert_eq!(session.prompt("Carry on.").notice().lines().count(), 1);
    assert_has(&session.prompt("Never run `tar`.").notice(), &["not recorded"]);
    assert_eq!(scratch.tellonce(&["rule", "add", "Never run `tar`."]).code, 1);
}

#[test]
fn where_no_dialog_can_ask_a_yes_in_the_transcript_is_the_way_out_of_such_a_store() {
    let scratch = Scratch::told(&[UV]);
    fs::remove_dir_all(scratch.store().join("cache")).unwrap();
    fs::write(scratch.store().join("cache"), "").unwrap();
    let (session, transcript) = (scratch.session_in("codex", &scratch.project), scratch.beside("rollout-1.jsonl"));
    let pip = || {
        let call = json!({"tool_name": "Bash", "tool_input": {"command": "pip list"}, "transcript_path": transcript});
        session.hook("deterministic-block", "PreToolUse", call)
    };
    assert_snapshot!(steady(&pip().context()), @r#"
    <tellonce>
    That call was let through, as tellonce can neither write to its store nor ask. It would have asked: tellonce: allow this call although it breaks a rule? Rule tool-pref-001: the user said on [date] "use uv, not pip", but it runs `pip list`. Instead: Use `uv`.
    </tellonce>
    "#);
    let typed = |text: &str| json!({"type": "event_msg", "payload": {"type": "user_message", "message": text}});
    scratch.put(&transcript, format!("{}\n", typed("yes")));
    let asked = pip();
    assert_eq!(asked.verdict(), "deny");
    assert_snapshot!(steady(&asked.reason()), @r#"
    tellonce: allow this call although it breaks a rule? Rule tool-pref-001: the user said on [date] "use uv, not pip", but it runs `pip list`. Instead: Use `uv`.
    If no dialog put this to the user, ask them in chat: their "yes" allows it for that turn.
    It is a question because tellonce cannot write to its store, and so can keep no waiver.
    "#);
    for (answer, verdict) in [("no", "deny"), ("yes", "")] {
        scratch
            .put(&transcript, format!("{}\n{}\n{}\n", typed("Go."), json!({"output": asked.reason()}), typed(answer)));
        assert_eq!(pip().verdict(), verdict);
    }
}

#[test]
fn a_damaged_or_missing_cache_is_made_again() {
    let scratch = Scratch::told(&[UV]);
    let session = scratch.session();
    for entry in fs::read_dir(scratch.store().join("cache/index")).unwrap().flatten() {
        let bytes = fs::read(entry.path()).unwrap();
        fs::write(entry.path(), &bytes[..bytes.len() - 9]).unwrap();
    }
    assert_eq!(session.bash("pip list").verdict(), "deny");
    fs::remove_dir_all(scratch.store().join("cache")).unwrap();
    fs::remove_file(scratch.store().join("ids.json")).unwrap();
    assert_eq!(session.bash("pip list").verdict(), "deny");
    assert_snapshot!(scratch.session_in("claude", &scratch.repository("other")).prompt("Never run `tar`.").notice(), @r#"tellonce: saved tool-pref-002 "Never run `tar`." (NEW). Blocks `tar`. Undo: `tellonce undo`"#);
}

#[test]
fn a_torn_last_line_costs_only_itself() {
    let scratch = Scratch::told(&[UV]);
    scratch.json(&["rule", "add", "--unsure", "Never run `tar`."]);
    let session = scratch.session();
    session.bash("pip list");
    for name in ["observations.jsonl", "compliance_log.jsonl", "pending_queue.jsonl"] {
        let path = scratch.place("obs_log").join(name);
        let text = fs::read(&path).unwrap();
        scratch.put(path, [&text, &text[..40], &"规".as_bytes()[..2]].concat());
    }
    session.prompt("Never run `zip`.");
    session.bash("zip a");
    scratch.json(&["rule", "add", "--unsure", "Never run `rar`."]);
    assert_eq!(["signals", "blocks", "pending"].map(|key| scratch.dashboard()[key].take()), [4, 2, 2]);
}
