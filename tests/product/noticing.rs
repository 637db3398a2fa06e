//! From what the user says to what is stored.

use insta::assert_snapshot;
use serde_json::json;

use crate::scratch::{Scratch, assert_has};

#[test]
fn a_repeat_adds_nothing_and_a_reversal_keeps_the_old_rule_as_history() {
    let scratch = Scratch::told(&["use pnpm, not npm"]);
    let session = scratch.session();
    assert_snapshot!(session.prompt("use pnpm, not npm").notice(), @r#"tellonce: already known as tool-pref-001 "use pnpm, not npm" (NOOP). Blocks `npm`. You have had to say it twice, so it now comes first."#);
    assert_snapshot!(session.prompt("use npm, not pnpm").notice(), @r#"tellonce: saved tool-pref-002 "use npm, not pnpm" in place of tool-pref-001 "use pnpm, not npm" (SUPERSEDE). Blocks `pnpm`. Undo: `tellonce undo`"#);
    assert_eq!(scratch.ids(), ["tool-pref-002"]);
    assert_eq!([session.bash("npm i").verdict(), session.bash("pnpm i").verdict()], ["", "deny"]);
    assert_eq!(scratch.json(&["rule", "show", "tool-pref-001"])["status"], "superseded");
    let index = std::fs::read_to_string(scratch.place("project_memory").join("MEMORY.md")).unwrap();
    assert_eq!(index, "# Memory\n\n## Tools\n- [tool-pref-002](pref_use_npm_not_pnpm.md) — use npm, not pnpm\n");

    scratch.ok("tellonce", &["undo"]);
    assert_eq!([session.bash("npm i").verdict(), session.bash("pnpm i").verdict()], ["deny", ""]);
    assert_snapshot!(session.prompt("Never run `tar`.").notice(), @r#"tellonce: saved tool-pref-003 "Never run `tar`." (NEW). Blocks `tar`. Undo: `tellonce undo`"#);
}

#[test]
fn an_addition_is_merged_and_the_users_own_edits_survive() {
    let scratch = Scratch::told(&["use pnpm, not npm"]);
    let path = scratch.rules()[0]["path"].as_str().unwrap().to_owned();
    scratch
        .put(&path, std::fs::read_to_string(&path).unwrap().replace("type:", "owner: me # mine\ntype:") + "My note.\n");
    let session = scratch.session();
    assert_snapshot!(session.prompt("use pnpm, not npm or yarn").notice(), @r#"tellonce: updated tool-pref-001 "use pnpm, not npm or yarn" (UPDATE). Blocks `npm` or `yarn`. You have had to say it twice, so it now comes first. Undo: `tellonce undo`"#);
    assert_eq!([session.bash("npm i").verdict(), session.bash("yarn").verdict()], ["deny"; 2]);
    assert_has(
        &std::fs::read_to_string(&path).unwrap(),
        &["owner: me # mine", "My note.", "**Why:**", "**How to apply:**"],
    );
}

#[test]
fn only_the_users_own_lasting_words_make_a_rule() {
    let scratch = Scratch::told(&["Never run `tar`."]);
    scratch.ok("tellonce", &["rule", "add", "never skip the linter"]);
    let ours = scratch.session();
    let (opening, denial) = (ours.opening.clone(), ours.bash("tar x").reason());
    let other = Scratch::new();
    let session = other.session();
    let texts = [
        "<task-notification>\nnever skip the linter\n</task-notification>",
        "for this task, branch from release-4",
        &opening,
        &denial,
    ];
    for text in texts {
        session.prompt(text);
    }
    session.hook("observe-prompt", "UserPromptSubmit", json!({"prompt": "Never run `tar`.", "agent_id": "sub"}));
    assert_eq!(other.ids(), [""; 0]);
}

#[test]
fn a_message_without_a_signal_is_observed_without_its_words() {
    let scratch = Scratch::new();
    assert!(scratch.session().prompt("Add paging to the marmalade page.").is_silent());
    assert_eq!(scratch.log("observations.jsonl")[0]["detection"], json!({"detected": false}));
    assert_eq!(scratch.files_holding("marmalade"), [""; 0]);
}

#[test]
fn a_secret_reaches_no_file_and_no_output() {
    let secret = "Zq7xK2wV9mP4tR8nB3cD";
    let scratch = Scratch::told(&["use uv, not pip"]);
    let session = scratch.session();
    let line = format!("API_TOKEN={secret} pip install --password {secret} https://me:{secret}@example.com/a");
    let answers = [
        session.prompt(&format!("always deploy with API_TOKEN={secret}")),
        session.prompt(&format!("Never run `tar`, because <private>{secret}")),
        session.bash(&line),
        session.ran(&line, true),
        session.ran(&format!("DB_PASSWORD='a {secret}' env B_SECRET=\"b {secret}\" make; echo {secret} > notes"), true),
        session.prompt("never run that again"),
        session.stop_at("verify-compliance", &format!("The password is {secret}."), false),
    ];
    scratch.ok("tellonce", &["rule", "add", "Call the API politely", "--reason", &format!("Bearer {secret}")]);
    assert!(!format!("{answers:?}{}", scratch.session().opening).contains(secret));
    assert_eq!(scratch.files_holding(secret), [""; 0]);
}

#[test]
fn an_unsure_rule_only_warns_until_it_is_confirmed_or_said_again() {
    for confirm in [&["pending", "accept", "p1"][..], &["rule", "add", "use uv, not pip"]] {
        let scratch = Scratch::new();
        assert_has(
            &scratch.ok("tellonce", &["rule", "add", "use uv, not pip", "--unsure"]),
            &["Warns", "meant to last"],
        );
        assert_eq!(scratch.session().bash("pip list").verdict(), "");
        scratch.ok("tellonce", confirm);
        assert_eq!(
            (scratch.session().bash("pip list").verdict().as_str(), scratch.json(&["pending"])),
            ("deny", json!([]))
        );
    }
}

#[test]
fn an_unclear_conflict_is_the_users_to_settle() {
    for (answer, left) in [("merge", 1), ("supersede", 1), ("keep", 2)] {
        let scratch = Scratch::new();
        scratch.ok("tellonce", &["rule", "add", "Draw large architecture diagrams with boxes."]);
        assert_has(
            &scratch.ok("tellonce", &["rule", "add", "Draw large architecture diagrams with circles."]),
            &["boxes", "merge|supersede|keep p1"],
        );
        scratch.ok("tellonce", &["pending", answer, "p1"]);
        let listed = scratch.ok("tellonce", &["rule", "list"]);
        assert_eq!(
            (scratch.rules().len(), listed.contains("boxes"), listed.contains("circles")),
            (left, answer != "supersede", true)
        );
    }
}

#[test]
fn silent_mode_speaks_only_of_a_superseded_rule() {
    let scratch = Scratch::new();
    scratch.session().prompt("stop asking, just record it");
    let session = scratch.session();
    assert_eq!(session.prompt("use pnpm, not npm").notice(), "");
    assert_snapshot!(session.prompt("use npm, not pnpm").notice(), @r#"tellonce: saved tool-pref-002 "use npm, not pnpm" in place of tool-pref-001 "use pnpm, not npm" (SUPERSEDE). Blocks `pnpm`. Undo: `tellonce undo`"#);
    session.prompt("resume confirmation");
    assert_snapshot!(session.prompt("use uv, not pip").notice(), @r#"tellonce: saved tool-pref-003 "use uv, not pip" (NEW). Blocks `pip`. Undo: `tellonce undo`"#);
    assert_eq!(scratch.rules().len(), 2);
}

#[test]
fn without_a_check_the_hook_saves_only_a_short_order_that_says_it_lasts() {
    let scratch = Scratch::new();
    let session = scratch.session();
    let left = session.prompt("Never put business logic in controllers.");
    assert_eq!((left.notice(), scratch.rules().len()), (String::new(), 0));
    assert_snapshot!(left.context(), @r"
    <tellonce>
    If this says how you should work beyond this task, call save_rule. Else ignore this.
    </tellonce>
    ");
    assert_snapshot!(session.prompt("From now on, explain trade-offs first.").notice(), @r#"tellonce: saved oth-pref-001 "From now on, explain trade-offs first." (NEW). A reminder only: it has no check. Undo: `tellonce undo`"#);
}

#[test]
fn two_bans_with_one_remedy_are_withdrawn_one_by_one() {
    let scratch = Scratch::told(&["use pnpm, not npm", "use pnpm, not yarn"]);
    let session = scratch.session();
    session.prompt("forget what I said about npm");
    assert_eq!([session.bash("npm i").verdict(), session.bash("yarn add x").verdict()], ["", "deny"]);
}

#[test]
fn a_replay_tells_new_files_from_edits() {
    let scratch = Scratch::new();
    let session = scratch.session();
    for path in ["NOTES.md", "NOTES.md", "PLAN.md"] {
        session.tool("Write", json!({"file_path": scratch.project.join(path), "content": "a"}));
        session.wrote(path, "a");
    }
    assert_snapshot!(session.prompt("Never create Markdown files.").notice(), @r#"tellonce: saved wf-pref-001 "Never create Markdown files." (NEW). Blocks creating `*.md`. It would have stopped 2 recent calls. Undo: `tellonce undo`"#);
}

#[test]
fn the_users_line_is_in_plain_words() {
    for (rule, shown) in [
        ("Never use `frobnicate()` in the code.", "`*.py` and the like"),
        ("Never use tabs.", "`→run();`"),
        ("Never run the migrations.", "Blocks `"),
    ] {
        let notice = Scratch::new().session().prompt(rule).notice();
        assert!(notice.contains(shown) && !notice.contains(['{', '\n']) && !notice.contains("tier"), "{notice}");
    }
}
