//! The commands that are run by hand, and the MCP server.

use insta::assert_snapshot;
use serde_json::json;

use crate::scratch::{Scratch, assert_has};

const UV: &str = "use uv, not pip";
const STAGING: &str =
    "checks:\n  - command: {forbid: psql staging}\nexamples:\n  block: [psql staging]\n  allow: [psql dev]\n";

#[test]
fn the_demo_and_scan_touch_nothing() {
    let scratch = Scratch::new();
    std::fs::remove_dir_all(scratch.store()).unwrap();
    assert_has(
        &scratch.ok("tellonce", &["demo"]),
        &["tool-pref-001", "Copilot CLI", "Codex", "denied", "goes through"],
    );
    let signals = &scratch.json(&["scan", UV])["signals"];
    assert_eq!([&signals[0]["kind"], &signals[0]["confidence"], &signals[0]["stops"]], ["preference", "high", "`pip`"]);
    assert!(!scratch.store().exists());
}

#[cfg(unix)]
#[test]
fn the_store_is_private_and_has_a_format() {
    use std::os::unix::fs::PermissionsExt;
    let scratch = Scratch::told(&[UV]);
    assert_eq!(scratch.store().metadata().unwrap().permissions().mode() & 0o777, 0o700);
    assert_eq!(std::fs::read_to_string(scratch.store().join("format")).unwrap(), "1\n");
}

#[test]
fn a_bad_fingerprint_changes_nothing_and_a_good_one_is_tested_and_explained() {
    let scratch = Scratch::new();
    let add = |arguments: &[&str], source: &str| {
        scratch.run("tellonce", &[&["rule", "add", "--fingerprint", "-"], arguments].concat(), source)
    };
    let refused = add(&["Leave staging alone"], &STAGING.replace("[psql staging]", "[psql preprod]"));
    assert_eq!((refused.code, scratch.rules().len()), (1, 0));
    assert_snapshot!(refused.err, @"tellonce rule add: the fingerprint was refused: the example `psql preprod` must be blocked, but no check matches it; widen the check or correct the example at line 4");
    scratch.ok("tellonce", &["rule", "add", "Respect the shared database"]);
    let id = &scratch.ids()[0];
    assert_snapshot!(add(&["--id", id], STAGING).out, @r#"tellonce: updated oth-pref-001 "Respect the shared database" (UPDATE). Blocks `psql staging`. Undo: `tellonce undo`"#);
    let session = scratch.session();
    session.ran("psql staging", true);
    assert_snapshot!(scratch.ok("tellonce", &["rule", "test", id]), @r"
    Stops `psql staging`.

    ok  block  `psql staging`
    ok  allow  `psql dev`

    Replay: it would have stopped 1 of the last 1 call.
      it runs `psql staging`
    ");
    session.bash("psql staging");
    assert_has(&scratch.ok("tellonce", &["why"]), &["denied", id, "psql staging", "just this once"]);
}

#[test]
fn a_fingerprint_can_stand_in_a_file_beside_the_rules() {
    let scratch = Scratch::told(&[UV]);
    let indented: String = STAGING.lines().map(|line| format!("    {line}\n")).collect();
    scratch.put(
        scratch.place("project_memory").join("fingerprints.user.yaml"),
        format!("fingerprints:\n  tool-pref-001:\n    desc: mine\n{indented}"),
    );
    let session = scratch.session();
    assert_eq!([session.bash("psql staging").verdict(), session.bash("pip list").verdict()], ["deny", ""]);
}

#[test]
fn an_edit_is_taken_only_if_the_rule_is_still_sound() {
    let mut scratch = Scratch::told(&[UV]);
    scratch.variables.push(("EDITOR", "sed -i s/forbid:/forbids:/".into()));
    assert_has(&scratch.tellonce(&["rule", "edit", "tool-pref-001"]).err, &["forbids", "your version is in"]);
    assert_eq!(scratch.rules()[0]["has_check"], true);
    scratch.variables[0].1 = "sed -i 's/^description: .*/description: uv only/'".into();
    scratch.ok("tellonce", &["rule", "edit", "tool-pref-001"]);
    assert_eq!(scratch.rules()[0]["description"], "uv only");
}

#[test]
fn forgetting_shows_the_matches_and_only_permanently_leaves_no_trace() {
    let scratch = Scratch::told(&["Never run `marmalade`."]);
    scratch.session().prompt("Never run `marmalade`.");
    assert_snapshot!(scratch.tellonce(&["rule", "forget", "marmalade"]).err, @r#"
    tellonce rule forget: nothing was changed, as there is no terminal to ask on. Add --yes to agree to this:
      tool-pref-001 "Never run `marmalade`."
    Forget 1 rule?
    "#);
    scratch.ok("tellonce", &["rule", "forget", "marmalade", "--yes"]);
    assert_eq!(scratch.rules().len(), 0);
    scratch.ok("tellonce", &["undo"]);
    scratch.session().bash("marmalade");
    std::fs::remove_dir_all(scratch.store().join("cache/sessions")).unwrap();
    scratch.ok("tellonce", &["rule", "forget", "tool-pref-001", "--permanently", "--yes"]);
    assert_eq!(scratch.files_holding("marmalade"), [""; 0]);
}

#[test]
fn a_rules_text_cannot_drive_the_terminal_or_break_its_file() {
    let scratch = Scratch::new();
    scratch.ok("tellonce", &["rule", "add", "keep: \"a\" \x1b[2J<b>#1\n---\natomic_id: evil-001"]);
    assert_eq!(scratch.rules()[0]["description"], "keep: \"a\" [2J<b>#1 --- atomic_id: evil-001");
    assert!(!scratch.ok("tellonce", &["rule", "show", &scratch.ids()[0]]).contains('\x1b'));
}

#[test]
fn the_mcp_server_manages_rules_and_explains_refusals() {
    let scratch = Scratch::new();
    scratch.run("tellonce", &["rule", "add", "Leave staging alone", "--fingerprint", "-"], STAGING);
    let id = &scratch.ids()[0];
    assert_snapshot!(scratch.call("set_enforcement", json!({"id": id, "enforcement": "ask"})).unwrap(), @r#"tool-pref-001 "Leave staging alone" is set to ask. Asks before `psql staging`."#);
    assert_has(&scratch.call("list_rules", json!({})).unwrap(), &[id]);
    assert_snapshot!(scratch.call("forget_rule", json!({"id": id})).unwrap(), @r#"
    tellonce: forgot tool-pref-001 "Leave staging alone". Undo: `tellonce undo`
    Tell the user that.
    "#);
    scratch.ok("tellonce", &["rule", "add", "Draw large architecture diagrams with boxes."]);
    scratch.ok("tellonce", &["rule", "add", "Draw large architecture diagrams with circles."]);
    let answer = |answer: &str| scratch.call("answer_pending", json!({"id": "p1", "answer": answer}));
    assert_snapshot!(answer("both").unwrap_err(), @"tellonce: unknown variant `both`, expected one of `accept`, `dismiss`, `merge`, `supersede`, `keep`. Nothing was changed.");
    assert_snapshot!(answer("supersede").unwrap(), @r#"tellonce: oth-pref-002 "Draw large architecture diagrams with circles." replaces oth-pref-001 "Draw large architecture diagrams with boxes.". Undo: `tellonce undo`"#);
}

#[test]
fn a_replay_that_stopped_nothing_is_not_mentioned() {
    let scratch = Scratch::new();
    let session = scratch.session();
    session.ran("ls", true);
    let expected = "tellonce: saved tool-pref-001 \"Never run `curl`.\" (NEW). Blocks `curl`. Undo: `tellonce undo`";
    assert_eq!(session.prompt("Never run `curl`.").notice(), expected);
}
