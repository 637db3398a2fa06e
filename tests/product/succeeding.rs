//! A command counts for an order check when it has ended, and the evidence says that it succeeded.

use std::fs;

use serde_json::{Value, json};

use crate::agent::check;
use crate::scratch::{Scratch, Session, assert_has};

const RULE: &str = "Always run the tests before you commit.";

fn commit(session: &Session) -> String {
    (session.bash("git commit -am x").verdict(), session.bash("true")).0
}

#[test]
fn a_masked_exit_code_counts_only_if_the_output_shows_a_pass() {
    let scratch = Scratch::told(&[RULE]);
    let session = scratch.session();
    for line in ["pytest | tail", "pytest 2>&1 | tail -5", "pytest || true", "pytest; echo done"] {
        session.wrote("a.py", line);
        session.printed(line, true, "3 failed, 9 passed in 0.2s");
        assert_eq!(commit(&session), "deny", "{line}");
        session.printed(line, true, "collecting ...");
        assert_has(&session.bash("git commit -am x").reason(), &["set -o pipefail"]);
        session.printed(line, true, "12 passed in 0.2s");
        assert_eq!(commit(&session), "", "{line}");
    }
    session.wrote("a.py", "");
    session.printed("set -o pipefail; pytest | tail", true, "");
    assert_eq!(commit(&session), "");
}

#[test]
fn within_one_line_the_commit_must_depend_on_the_tests() {
    let scratch = Scratch::told(&[RULE]);
    let session = scratch.session();
    session.wrote("a.py", "");
    let guarded = [
        "pytest && git commit -m x",
        "pytest || exit 1\ngit commit -m x",
        "if pytest; then git commit -m x; fi",
        "set -eo pipefail; pytest | tail; git commit -m x",
        "(pytest && git commit -m x) 2>&1 | tee log",
    ];
    assert_eq!(session.verdicts(guarded), [""; 5]);
    let unguarded = [
        "pytest | tail && git commit -m x",
        "pytest; git commit -m x",
        "pytest || git commit -m x",
        "pytest & git commit -m x",
        "if pytest; then ls; else git commit -m x; fi",
        "pytest --collect-only && git commit -m x",
    ];
    assert_eq!(session.verdicts(unguarded), ["deny"; 6]);
}

#[test]
fn the_handover_names_no_result_that_was_not_seen() {
    let scratch = Scratch::new();
    for (output, expected) in [("", None), ("2 failed in 1s", Some("2 failing"))] {
        let session = scratch.session();
        session.prompt("Test it.");
        session.printed("pytest | tail", true, output);
        session.stop_at("record-session", "I have run the whole suite again.", false);
        let opening = scratch.session().opening;
        assert_eq!(opening.split_once("Tests: ").map(|(_, rest)| &rest[..9]), expected, "{opening}");
    }
}

#[test]
fn a_command_that_only_a_rule_names_is_known_again() {
    let scratch = Scratch::new();
    let order = json!({"require": "frob --env ci smoke*", "before": "git commit"});
    let fingerprint = check("order", order, json!(["touch a", "git commit"]), "ls").to_string();
    scratch.run("tellonce", &["rule", "add", "Smoke first", "--fingerprint", "-"], &fingerprint);
    let session = scratch.session();
    session.wrote("a.py", "");
    session.ran("frob --env=ci other", true);
    assert_eq!(commit(&session), "deny");
    session.ran("frob --env=ci smoke-all", true);
    assert_eq!(commit(&session), "");
}

#[test]
fn a_background_command_counts_from_its_start_once_it_has_ended_well() {
    let scratch = Scratch::told(&[RULE]);
    for host in crate::scratch::FIRST_HOSTS {
        for (code, is_overtaken, verdict) in [(0, false, ""), (1, false, "deny"), (0, true, "deny")] {
            let session = scratch.session_in(host, &scratch.project);
            let transcript = scratch.beside(&format!("{}.jsonl", session.id));
            scratch.put(&transcript, "{}\n");
            session.wrote("a.py", "");
            let mut call =
                session.payload("PostToolUse", json!({"tool_name": "Bash", "tool_input": {"command": "pytest"}}));
            call["transcript_path"] = json!(transcript);
            let end: Value = match host {
                "claude" => {
                    call["tool_response"] = json!({"stdout": "", "backgroundTaskId": "b1"});
                    let status = if code == 0 { "completed" } else { "failed" };
                    json!({"content": format!("<task-notification><task-id>b1</task-id><status>{status}</status>")})
                }
                "copilot" => {
                    let result = "...\n<command with shellId: 0 is still running after 30 seconds. Wait for it.>";
                    call["tool_result"] = json!({"result_type": "success", "text_result_for_llm": result});
                    json!({"type": "system.notification", "data": {"kind": {"shellId": "0", "exitCode": code}}})
                }
                _ => {
                    call["hook_event_name"] = "PreToolUse".into();
                    json!({"payload": {"item": {"id": call["tool_use_id"], "exit_code": code}}})
                }
            };
            session.send(if host == "codex" { "deterministic-block" } else { "observe-tool" }, &call);
            assert_has(&session.bash("git commit -am x").reason(), &["wait for one in the background"]);
            if is_overtaken {
                session.wrote("b.py", "");
            }
            fs::write(&transcript, format!("{{}}\n{end}\n")).unwrap();
            if host == "codex" && is_overtaken {
                call["hook_event_name"] = "PostToolUse".into();
                session.send("observe-tool", &call);
            }
            assert_eq!(commit(&session), verdict, "{host} {code} {is_overtaken}");
        }
    }
}

#[test]
fn claudes_reading_of_an_exit_code_of_1_as_no_match_is_no_success() {
    let scratch = Scratch::told(&[RULE]);
    let session = scratch.session();
    session.wrote("a.py", "");
    let response = json!({"stdout": "", "returnCodeInterpretation": "No matches found"});
    let call =
        json!({"tool_name": "Bash", "tool_input": {"command": "pytest && grep x a.py"}, "tool_response": response});
    session.hook("observe-tool", "PostToolUse", call);
    assert_eq!(commit(&session), "deny");
}

#[test]
fn a_run_that_skips_the_tests_is_none_and_a_failure_outdates_a_pass() {
    let scratch = Scratch::told(&[RULE]);
    let session = scratch.session();
    session.wrote("a.py", "");
    for line in [
        "mvn install -DskipTests",
        "mvn verify -Dmaven.test.skip=true",
        "./gradlew build -x test",
        "go test -list . ./...",
    ] {
        session.printed(line, true, "");
        assert_eq!(commit(&session), "deny", "{line}");
    }
    session.printed("pytest tests/test_a.py", true, "");
    session.printed("pytest && git push", false, "12 passed in 1s\nrejected");
    assert_eq!(commit(&session), "");
    session.printed("pytest", false, "");
    assert_eq!(commit(&session), "deny");
    session.printed("pytest", true, "");
    assert_eq!(commit(&session), "");
}
