//! One history for every kind of change.

use std::fs;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::scratch::{Scratch, assert_has, steady};

const UV: &str = "use uv, not pip";
const DECISION: &str = "We decided to keep carts in Redis rather than Postgres, because abandoned carts expire.";

fn state(scratch: &Scratch) -> Value {
    let notes = scratch.json(&["memory", "export", "--project", "all"])["memories"].take();
    json!([scratch.json(&["rule", "list", "--all"]), notes, scratch.ok("pt-mode", &[])])
}

#[test]
fn undo_reverses_the_last_change_of_any_kind_and_redo_reverses_that() {
    let scratch = Scratch::told(&[UV]);
    scratch.put("CLAUDE.md", "- Never run `tar`.\n");
    scratch.put("notes.json", json!([{"content": "Staging is rebuilt nightly"}]).to_string());
    let changes = [
        ("tellonce memory save Ports_are_fixed --topic-key ports", "saving note 1 \"Ports are fixed\""),
        ("pt-mode observe", "switching the mode to observe"),
        ("tellonce memory save Ports_are_random --topic-key ports", "revising note 1"),
        ("pt-mode --project off", "the mode of the project"),
        ("tellonce memory import notes.json", "importing notes from notes.json"),
        ("tellonce import --apply", "import"),
        ("tellonce memory delete 1", "deleting note 1 \"Ports are random\""),
        ("tellonce memory prune --older-than 0", "archiving 1 note"),
        ("tellonce memory restore 3", "restoring note 3"),
        ("tellonce reset --project --yes", "resetting"),
    ];
    let mut states = vec![state(&scratch)];
    for (line, _) in changes {
        let words: Vec<String> = line.split(' ').map(|word| word.replace('_', " ")).collect();
        scratch.ok(&words[0], &words[1..].iter().map(String::as_str).collect::<Vec<_>>());
        assert_ne!(Some(&state(&scratch)), states.last(), "{line}");
        states.push(state(&scratch));
    }
    for (at, (line, summary)) in changes.iter().enumerate().rev() {
        assert_has(&scratch.ok("tellonce", &["undo"]), &[summary, "tellonce redo"]);
        assert_eq!(state(&scratch), states[at], "{line}");
    }
    for (at, (line, summary)) in changes.iter().enumerate() {
        assert_has(&scratch.ok("tellonce", &["redo"]), &[summary]);
        assert_eq!(state(&scratch), states[at + 1], "{line}");
    }
    assert_snapshot!(scratch.tellonce(&["redo"]).err, @"tellonce redo: there is nothing to redo");
}

#[test]
fn an_edit_by_hand_stops_an_undo_and_outlasts_a_forced_one() {
    let scratch = Scratch::told(&[UV]);
    let path = scratch.rules()[0]["path"].as_str().unwrap().to_owned();
    scratch.put(&path, fs::read_to_string(&path).unwrap() + "Mine.\n");
    assert_snapshot!(steady(&scratch.tellonce(&["undo"]).err), @r#"tellonce undo: [tmp]/a home/.tellonce/projects/shop-[key]/memory/pref_use_uv_not_pip.md has changed since "saving tool-pref-001 "use uv, not pip"", so nothing was changed; `--force` goes on, and can be taken back too"#);
    scratch.ok("tellonce", &["undo", "--force"]);
    assert_eq!(scratch.ids(), [""; 0]);
    scratch.ok("tellonce", &["rule", "add", "Never run `tar`."]);
    scratch.ok("tellonce", &["redo"]);
    assert!(fs::read_to_string(&path).unwrap().ends_with("Mine.\n"));
    assert_eq!(scratch.session().verdicts(["pip list", "tar x"]), ["deny"; 2]);
}

#[test]
fn an_automatic_note_is_a_change_too_but_not_what_undo_that_means() {
    let scratch = Scratch::new();
    let session = scratch.session();
    session.prompt(UV);
    assert_snapshot!(session.stop_at("record-session", DECISION, false).notice(), @r#"tellonce: noted architectural_decision (confidence 0.75): "We decided to keep carts in Redis rather than Postgres, because abandoned carts…" Drop it: `tellonce memory delete 1`"#);
    assert_snapshot!(session.prompt("that's not a rule").notice(), @r#"tellonce: undid saving tool-pref-001 "use uv, not pip"."#);
    assert_snapshot!(scratch.ok("tellonce", &["undo"]), @r#"
    Undid saving note 1 "We decided to keep carts in Redis rather than Postgres, because abandoned carts…".
    To take that back: `tellonce redo`
    "#);
    assert_eq!((scratch.ids().len(), scratch.json(&["memory", "export"])["count"].take()), (0, json!(0)));
}

#[test]
fn a_rule_that_is_deleted_for_good_cannot_be_redone_either() {
    let scratch = Scratch::told(&["Never run `zanzibar`."]);
    let id = scratch.ids().remove(0);
    scratch.ok("tellonce", &["rule", "set", &id, "warn"]);
    scratch.ok("tellonce", &["undo"]);
    scratch.ok("tellonce", &["rule", "forget", &id, "--permanently", "--yes"]);
    assert_snapshot!(scratch.tellonce(&["redo"]).err, @"tellonce redo: there is nothing to redo");
}

#[test]
fn a_rule_that_is_deleted_for_good_leaves_the_backups_too() {
    let scratch = Scratch::told(&["Never run `zanzibar`.", "Never run `timbuktu`."]);
    scratch.ok("tellonce", &["reset", "--yes"]);
    scratch.ok("tellonce", &["undo"]);
    scratch.ok("tellonce", &["rule", "forget", "zanzibar", "--permanently", "--yes"]);
    let in_backups = |word| scratch.files_holding(word).iter().filter(|path| path.contains("/backups/")).count();
    assert_eq!((in_backups("zanzibar"), in_backups("timbuktu") > 1), (0, true));
}

#[test]
fn the_history_follows_a_project_to_its_new_remote() {
    let scratch = Scratch::told(&["Never run `tar`."]);
    let note = scratch.note("Carts expire", &[]).to_string();
    scratch.ok("tellonce", &["memory", "delete", &note]);
    scratch.ok("tellonce", &["rule", "forget", "tar", "--yes"]);
    scratch.git(&["remote", "add", "origin", "git@h.invalid:a/new"]);
    scratch.session();
    (0..2).for_each(|_| drop(scratch.ok("tellonce", &["undo"])));
    assert_eq!((scratch.session().bash("tar x").verdict().as_str(), scratch.notes().len()), ("deny", 1));
}

#[test]
fn undo_stops_at_what_cannot_be_undone() {
    let scratch = Scratch::told(&["Never run `tar`.", "Never run `zip`."]);
    let remote = scratch.beside("rules.git");
    scratch.git(&["init", "-q", "--bare", remote.to_str().unwrap()]);
    let note = scratch.note("Carts expire", &[]).to_string();
    let commands: [&[&str]; 3] = [
        &["memory", "delete", &note, "--permanently"],
        &["rule", "forget", "zip", "--permanently", "--yes"],
        &["sync", remote.to_str().unwrap(), "--as", "shop"],
    ];
    for command in commands {
        scratch.ok("tellonce", command);
        assert_has(&scratch.ok("tellonce", &["undo"]), &["Nothing was changed", "cannot be undone"]);
        assert_eq!(scratch.session().bash("tar x").verdict(), "deny");
    }
    assert_snapshot!(scratch.ok("tellonce", &["undo"]), @r#"
    Undid saving tool-pref-001 "Never run `tar`.".
    To take that back: `tellonce redo`
    "#);
}

#[test]
fn a_deleted_note_outlasts_the_changes_that_expire() {
    let scratch = Scratch::new();
    let note = scratch.note("Carts expire in Zanzibar", &[]).to_string();
    scratch.ok("tellonce", &["memory", "delete", &note]);
    (0..101).for_each(|round| drop(scratch.ok("pt-mode", &[["observe", "enforce"][round % 2]])));
    assert_eq!(scratch.files_holding("Zanzibar").len(), 1);
}

#[test]
fn no_text_of_an_import_is_dropped_for_being_older_or_withdrawn() {
    let scratch = Scratch::new();
    scratch.note("Tokens rotate daily", &["--topic-key", "jwt"]);
    let file = serde_json::json!([
        {"topicKey": "jwt", "content": "Tokens rotate weekly", "updatedAt": "2020-01-01"},
        {"topicKey": "jwt", "content": "Tokens rotate hourly", "updatedAt": "2099-01-01", "status": "archived"},
    ]);
    assert_eq!(scratch.import_notes(file.clone())["archived"], 2);
    assert_eq!(scratch.import_notes(file)["unchanged"], 2);
    assert_eq!(scratch.notes()[0]["content"], "Tokens rotate daily");
    assert_snapshot!(scratch.ok("tellonce", &["memory", "search", "tokens", "--archived"]), @r"
    #2 [general_insight, medium, archived] Tokens rotate hourly
    #1 [general_insight, medium] Tokens rotate daily
    #3 [general_insight, medium, archived] Tokens rotate weekly
    ");
}

#[test]
fn a_note_is_saved_and_can_be_undone_although_the_stores_lock_was_held() {
    let scratch = Scratch::told(&["Never run `tar`."]);
    let lock = std::fs::File::open(scratch.store().join("lock")).unwrap();
    lock.lock().unwrap();
    scratch.note("Carts expire", &[]);
    drop(lock);
    assert_snapshot!(scratch.ok("tellonce", &["undo"]), @r#"
    Undid saving note 1 "Carts expire".
    To take that back: `tellonce redo`
    "#);
}
