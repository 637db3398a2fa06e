//! The commands that are run by hand, and the MCP server.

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
    assert_has(&refused.err, &["psql preprod", "line 4"]);
    scratch.ok("tellonce", &["rule", "add", "Respect the shared database"]);
    let id = &scratch.ids()[0];
    assert_has(&add(&["--id", id], STAGING).out, &["UPDATE", "Blocks `psql staging`"]);
    let session = scratch.session();
    session.ran("psql staging", true);
    assert_has(&scratch.ok("tellonce", &["rule", "test", id]), &["ok  block", "ok  allow", "1 of the last 1 call"]);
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
    assert_has(&scratch.tellonce(&["rule", "forget", "marmalade"]).err, &["tool-pref-001", "--yes"]);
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
    assert_has(&scratch.call("set_enforcement", json!({"id": id, "enforcement": "ask"})).unwrap(), &["Asks before"]);
    assert_has(&scratch.call("list_rules", json!({})).unwrap(), &[id]);
    assert_has(&scratch.call("forget_rule", json!({"id": id})).unwrap(), &["forgot"]);
    scratch.ok("tellonce", &["rule", "add", "Draw large architecture diagrams with boxes."]);
    scratch.ok("tellonce", &["rule", "add", "Draw large architecture diagrams with circles."]);
    let answer = |answer: &str| scratch.call("answer_pending", json!({"id": "p1", "answer": answer}));
    assert_has(&answer("both").unwrap_err(), &["`keep`"]);
    assert_has(&answer("supersede").unwrap(), &["replaces"]);
}

#[test]
fn a_replay_that_stopped_nothing_is_not_mentioned() {
    let scratch = Scratch::new();
    let session = scratch.session();
    session.ran("ls", true);
    let expected = "tellonce: saved tool-pref-001 \"Never run `curl`.\" (NEW). Blocks `curl`. Undo: `tellonce undo`";
    assert_eq!(session.prompt("Never run `curl`.").notice(), expected);
}
