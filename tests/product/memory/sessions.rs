use insta::assert_snapshot;
use serde_json::json;

use crate::scratch::{Scratch, assert_has};

#[test]
fn the_next_session_opens_with_two_lines() {
    let mut scratch = Scratch::new();
    scratch.set_clock("2026-03-01");
    let session = scratch.session();
    session.prompt("Add paging");
    session.wrote("docs/plan.md", "- [x] query\n- [x] endpoint\n- [x] tests\n- [ ] docs\n");
    session.printed("uv run pytest | tail -3", true, "=== 2 failed, 40 passed in 1s ===");
    session.record("Done.\n\nAdded paging to the **orders** endpoint. Want me to write the docs?");
    session.prompt("Is it merged?");
    session.record("No, nothing has been pushed.");
    scratch.set_clock("2026-03-03");

    let next = scratch.session();
    let lines = "Last session (2 days ago): Added paging to the orders endpoint.\n\
                 Plan: 75% (3 of 4), next: docs. Tests: 2 failing (`pytest`).";
    assert_eq!(next.opening, format!("<tellonce>\n{lines}\n</tellonce>"));
    assert!(["resume", "compact"].iter().all(|source| next.start(source).beside_brief().is_empty()));
    assert_eq!(scratch.memory(&["sessions"])[0]["files"], json!(["docs/plan.md"]));
    assert_eq!(scratch.session_in("codex", &scratch.repository("blog")).opening, "");
}

#[test]
fn the_hosts_to_do_list_is_a_plan_even_when_the_turn_is_interrupted() {
    let written_whole = [
        (
            "TodoWrite",
            json!({"todos": [{"content": "a", "status": "completed"}, {"content": "b", "status": "pending"}]}),
        ),
        (
            "update_plan",
            json!({"plan": [{"step": "a", "status": "completed"}, {"step": "b", "status": "in_progress"}]}),
        ),
    ];
    let tasks = vec![
        ("TaskCreate", json!({"subject": "a"})),
        ("TaskCreate", json!({"subject": "b"})),
        ("TaskUpdate", json!({"taskId": "1", "status": "completed"})),
    ];
    for calls in written_whole.map(|call| vec![call]).into_iter().chain([tasks]) {
        let scratch = Scratch::new();
        let session = scratch.session();
        for (id, (name, input)) in (1..).zip(calls) {
            let response = json!({"task": {"id": format!("{id}")}});
            session.hook(
                "observe-tool",
                "PostToolUse",
                json!({"tool_name": name, "tool_input": input, "tool_response": response}),
            );
        }
        session.close();
        assert_has(&scratch.session().opening, &["Plan: 50% (1 of 2), next: b."]);
    }
}

#[test]
fn a_to_do_list_outlasts_the_turn_that_made_it() {
    let scratch = Scratch::new();
    let session = scratch.session();
    let turn = |calls: &[(&str, serde_json::Value)]| {
        session.prompt("Carry on.");
        for (id, (name, input)) in (1..).zip(calls) {
            let call =
                json!({"tool_name": name, "tool_input": input, "tool_response": {"task": {"id": format!("{id}")}}});
            session.hook("observe-tool", "PostToolUse", call);
        }
        session.record("Worked on the importer for a while.");
    };
    turn(&[("TaskCreate", json!({"subject": "a"})), ("TaskCreate", json!({"subject": "b"}))]);
    turn(&[]);
    turn(&[("TaskUpdate", json!({"taskId": "1", "status": "completed"}))]);
    turn(&[]);
    assert_snapshot!(scratch.session().opening, @r"
    <tellonce>
    Last session (just now): Worked on the importer for a while.
    Plan: 50% (1 of 2), next: b.
    </tellonce>
    ");
}

#[test]
fn old_sessions_go_to_the_archive_where_search_finds_them() {
    let mut scratch = Scratch::new();
    scratch.set_clock("2026-03-01");
    scratch.session().record("Rewrote the zeppelin importer.");
    (0..10).for_each(|n| drop(scratch.session().record(&format!("Worked on part {n} of the shop."))));
    assert_eq!(scratch.memory(&["sessions"]).as_array().unwrap().len(), 10);
    assert_eq!(scratch.memory(&["search", "zeppelin"]), json!([]));
    assert_eq!(scratch.memory(&["search", "zeppelin", "--archived"])[0]["content"], "Rewrote the zeppelin importer.");
    scratch.set_clock("2026-04-15");
    let session = scratch.session();
    assert_eq!(session.opening, "");
    session.close();
    assert_eq!(scratch.memory(&["sessions"]), json!([]));
}

#[test]
fn a_sessions_end_prunes_only_what_hooks_saved() {
    let scratch = Scratch::new();
    let by_hand = scratch.note("Gone but mine", &["--type", "architectural_decision", "--affects", "gone.txt"]);
    let session = scratch.session();
    let turn = |file: &str, reply: &str| {
        session.prompt("Go on");
        session.wrote(file, "x");
        assert_has(&session.record(reply).notice(), &["noted"]);
    };
    (0..51).for_each(|n| {
        turn(&format!("f{n}.txt"), &format!("We chose aa{n} for bb{n} because cc{n} is too dd{n} for ee{n} here."))
    });
    (0..31)
        .for_each(|n| turn("g.txt", &format!("Heads up: ff{n} only accepts gg{n} from hh{n}, so ii{n} must jj{n}.")));
    let (orphan, cited, oldest_uncited) = (by_hand + 21, by_hand + 52, by_hand + 53);
    std::fs::remove_file(scratch.project.join("f20.txt")).unwrap();
    scratch.json(&["rule", "add", &format!("Mind the limit in note {cited}")]);
    session.close();
    let active = super::ids(&json!(scratch.notes()));
    assert_eq!((1..=83).filter(|id| !active.contains(id)).collect::<Vec<_>>(), [orphan, oldest_uncited]);
    assert_eq!(scratch.found("aa20", &["--archived"]), [orphan]);
}

#[test]
fn show_has_the_notes_and_reset_backs_them_up() {
    let scratch = Scratch::new();
    let other = scratch.repository("blog");
    scratch.note("Posts are Markdown", &["--project", other.to_str().unwrap()]);
    scratch.session().record(super::DECISION);
    assert_has(&scratch.ok("tellonce", &["show"]), &["Last session", "1 note", "#2 [architectural_decision"]);
    scratch.json(&["reset", "--global", "--yes"]);
    assert_eq!(scratch.notes().len(), 1);

    let reset = scratch.json(&["reset", "--project", "--yes"]);
    assert_eq!((scratch.found("carts", &["--archived"]), scratch.session().opening), (vec![], String::new()));
    assert_eq!(scratch.found("posts", &["--project", "all"]), [1]);
    scratch.memory(&["import", &format!("{}/notes.json", reset["backup"].as_str().unwrap())]);
    assert_eq!(scratch.found("carts", &[]).len(), 1);
    scratch.json(&["reset", "--yes"]);
    assert_eq!(scratch.memory(&["export", "--project", "all"])["count"], 0);
}
