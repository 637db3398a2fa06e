//! The Stop chain.

use insta::assert_snapshot;
use serde_json::json;

use crate::scratch::{Scratch, assert_has, steady};

#[test]
fn the_agent_is_sent_back_once_and_then_the_user_is_told() {
    let scratch = Scratch::told(&["Always run the tests before finishing."]);
    let session = scratch.session();
    session.prompt("Raise the limit.");
    session.wrote("a.py", "x = 1");
    assert_snapshot!(steady(&session.stop("Done.").reason()), @r#"
    tellonce: not finished yet. Rule wf-pref-001: the user said on [date] "Always run the tests before finishing", but the turn ends without running the tests successfully since the last change. Instead: Run the tests first.
    Mend that, then reply again. The user can waive it by saying so ("… just this once", "that block was wrong"). If their latest message does, call `waive_rule`.
    "#);
    let last = session.stop_at("deterministic-block", "Done.", true);
    assert_eq!(last.verdict(), "");
    assert_snapshot!(last.notice(), @r#"tellonce: wf-pref-001 "Always run the tests before finishing." was not kept: the turn ends without running the tests successfully since the last change. The agent was sent back once."#);
    session.prompt("What is the limit?");
    assert!(session.stop("It is 1.").is_silent(), "a turn that changed nothing owes nothing");
}

#[test]
fn a_reply_rule_gives_way_to_a_streak_and_to_a_waiver() {
    let scratch = Scratch::told(&["Never use emoji in your replies."]);
    let session = scratch.session();
    assert_eq!([(); 4].map(|()| session.stop("Done ✅").verdict()), ["block", "block", "block", ""]);
    assert_snapshot!(session.stop("Done ✅").notice(), @r#"tellonce: comm-pref-001 "Never use emoji in your replies." was not kept: the reply has emoji. It was let through, after several blocks in a row."#);
    assert!(session.stop("Done.").is_silent());
    assert_eq!(session.stop("Done ✅").verdict(), "block");
    session.prompt("You can use emoji in your replies just this once.");
    assert!(session.stop("Done ✅").is_silent());
}

#[test]
fn copilots_reply_is_read_from_a_transcript_that_comes_late() {
    let scratch = Scratch::told(&["Never use emoji in your replies."]);
    let (session, transcript) = (scratch.session_in("copilot", &scratch.project), scratch.beside("events.jsonl"));
    let answer = std::thread::scope(|scope| {
        let stop = scope.spawn(|| session.hook("deterministic-block", "Stop", json!({"transcript_path": transcript})));
        std::thread::sleep(std::time::Duration::from_millis(100));
        scratch.put(&transcript, json!({"type": "assistant.message", "data": {"content": "Done ✅"}}).to_string());
        stop.join().unwrap()
    });
    assert_eq!(answer.verdict(), "block");
    assert!(session.prompt(&answer.reason()).is_silent(), "Copilot hands the reason back as a prompt");
}

#[test]
fn an_ordinary_turn_passes_the_chain_in_silence_and_a_missing_log_is_seeded() {
    let scratch = Scratch::new();
    let session = scratch.session();
    for hook in ["check-observation-log", "deterministic-block", "verify-compliance", "shadow-judge", "pending-promote"]
    {
        assert!(session.stop_at(hook, "好的 ok", false).is_silent(), "{hook}");
    }
    let observations = scratch.log("observations.jsonl");
    assert_eq!((observations.len(), &observations[0]["detection"]["detected"]), (1, &json!(false)));
    let lines = scratch.log("compliance_log.jsonl");
    assert_eq!([&lines[0]["check_source"], &lines[1]["response_excerpt"]], ["deterministic_block", "好的 ok"]);
    assert_eq!(lines[1]["lang_ratio"]["chinese_ratio"], 0.5);
}

#[test]
fn a_signal_that_the_agent_logged_and_kept_from_the_user_blocks_once() {
    let scratch = Scratch::new();
    let session = scratch.session();
    let line = json!({"session_id": session.id, "timestamp": "2999-01-01T00:00:00Z", "detection": {"detected": true}, "action": {"confirmation_text": ""}});
    scratch.put(scratch.place("obs_log").join("observations.jsonl"), format!("{line}\n"));
    assert_snapshot!(session.stop_at("check-observation-log", "Done.", false).reason(), @"tellonce: you logged a signal with an empty `confirmation_text`, so the user has not been told. Record it with `save_rule` or `tellonce rule add`, and tell the user the line that comes back.");
    assert!(session.stop_at("check-observation-log", "Done.", false).is_silent());
}

#[test]
fn signals_that_could_not_be_saved_are_gated_once_and_queued_for_the_next_session() {
    let mut scratch = Scratch::new();
    scratch.variables.push(("TELLONCE_NOW", "2026-01-01T10:00:00Z".into()));
    let id = {
        let session = scratch.session();
        // A file in the backlog's place, or they would be saved as soon as the lock is free.
        scratch.put(scratch.place("obs_log").with_file_name("backlog"), "");
        let lock = std::fs::File::create(scratch.store().join("lock")).unwrap();
        lock.lock().unwrap();
        for tool in ["tar", "sed", "awk", "curl"] {
            assert_has(&session.prompt(&format!("Never run `{tool}`.")).context(), &["could not be recorded"]);
        }
        assert!(session.stop_at("check-observation-log", "Done.", false).is_silent());
        session.id
    };
    scratch.variables[0].1 = "2026-01-01T10:21:00Z".into();
    let mut session = scratch.session();
    session.id = id;
    assert_eq!([(); 2].map(|()| session.stop_at("check-observation-log", "Done.", false).verdict()), ["block", ""]);
    session.stop_at("pending-promote", "Done.", false);
    assert_snapshot!(scratch.session().opening, @r#"
    <tellonce>
    ### Waiting for the user (4 questions)
    Raise one only when it bears on the task, and let the user decide.
    - Save "Never run `curl`." as a rule? `tellonce pending accept|dismiss p4`
    - Save "Never run `awk`." as a rule? `tellonce pending accept|dismiss p3`
    - Save "Never run `sed`." as a rule? `tellonce pending accept|dismiss p2`
    </tellonce>
    "#);
    scratch.ok("tellonce", &["pending", "accept", "p1"]);
    scratch.ok("tellonce", &["pending", "dismiss", "p2"]);
    session.stop_at("pending-promote", "Done.", false);
    assert_eq!((scratch.dashboard()["pending"].as_u64(), session.bash("tar x").verdict().as_str()), (Some(2), "deny"));
}

#[test]
fn a_rule_file_that_the_agent_wrote_holds_at_once_and_draws_a_warning() {
    let scratch = Scratch::new();
    let session = scratch.session();
    let fingerprint = "fingerprint:\n  checks: {command: {forbid: tar}}\n  examples: {block: tar, allow: ls}";
    session.wrote(
        scratch.place("project_memory").join("pref_tar.md"),
        &format!("---\natomic_id: tool-pref-009\ndescription: no tar\n{fingerprint}\n---\n"),
    );
    assert_eq!(session.bash("tar x").verdict(), "deny");
    assert_snapshot!(session.stop_at("verify-compliance", "Saved.", false).notice(), @"tellonce: the agent wrote pref_tar.md by hand, and its reply does not show that it checked the other rules (**I checked** and **Decision**). See `tellonce rule list`.");
    let shown = "**I checked**: tools, candidates considered = []\n**Decision**: NEW — because there were none";
    assert!(session.stop_at("verify-compliance", shown, false).is_silent());
}

#[test]
fn after_thirty_days_excerpts_go_and_counts_stay() {
    let mut scratch = Scratch::told(&["use uv, not pip"]);
    let session = scratch.session();
    session.bash("pip install marmalade");
    session.ran("ls marmalade", true);
    session.stop_at("verify-compliance", "I like marmalade.", false);
    scratch.variables.push(("TELLONCE_NOW", "2999-01-01T00:00:00Z".into()));
    scratch.ok("tellonce", &["upkeep"]);
    assert_eq!(scratch.files_holding("marmalade").into_iter().filter(|path| !path.contains("/cache/")).count(), 0);
    assert_eq!([&scratch.dashboard()["blocks"], &scratch.dashboard()["signals"]], [1, 1]);
}
