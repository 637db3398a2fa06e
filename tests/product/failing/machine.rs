//! A full disk, a read-only home, locks that are never let go of, a clock that jumps, a damaged cache.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::turn::{DECISION, TAR, Turn, send};
use super::{STOP_HOOKS, UV, errors, has_backlog};
use crate::scratch::{HOOKS, Scratch, Session, assert_has, binary, files_under, run};

const NOTE: &str = "The staging database is rebuilt each night.";

fn user() -> Scratch {
    let scratch = Scratch::new();
    scratch.json(&["rule", "add", UV]);
    scratch.json(&["memory", "save", NOTE]);
    scratch
}

fn notes(scratch: &Scratch) -> String {
    scratch.ok("tellonce", &["memory", "export"])
}

/// The next turn ends, and then what was said and taught in [`Turn`] is there, beside what was there before.
#[track_caller]
fn assert_nothing_is_lost(scratch: &Scratch, session: &Session) {
    STOP_HOOKS.iter().for_each(|hook| drop(session.stop_at(hook, "", false)));
    assert_eq!([session.bash("tar x").verdict(), session.bash("pip list").verdict()], ["deny", "deny"]);
    assert_eq!((scratch.rules().len(), scratch.json(&["pending"]), has_backlog(scratch)), (2, json!([]), false));
    assert_has(&notes(scratch), &[NOTE, DECISION]);
}

/// Any write past that size of file fails, which needs no right to mount a disk.
fn with_room(scratch: &Scratch, blocks: u32, program: &Path) -> Command {
    let mut command = scratch.command(Path::new("sh"));
    command.args(["-c", &format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$@\""), "sh"]).arg(program);
    command
}

#[test]
fn on_a_full_disk_rules_hold_and_the_user_is_told() {
    let scratch = user();
    let session = scratch.session();
    let turn = Turn::with(&session, |program| with_room(&scratch, 0, program));
    assert_eq!(turn.on_pip, "ask");
    assert_has(&turn.notices, &["cannot write", "not recorded", "say it again"]);
    assert_has(&run(&mut with_room(&scratch, 0, &binary("dashboard")), b"").out, &["Nothing can be saved"]);
    assert_has(&turn.stderr, &["cannot write"]);
    let found = run(with_room(&scratch, 0, &binary("tellonce")).args(["memory", "search", "staging"]), b"");
    assert_has(&found.out, &[NOTE]);
    let added = run(with_room(&scratch, 0, &binary("tellonce")).args(["rule", "add", TAR]), b"");
    assert_eq!((added.code, scratch.rules().len()), (1, 1));
    Turn::of(&scratch, &session);
    assert_nothing_is_lost(&scratch, &session);
}

#[test]
fn a_disk_that_fills_in_the_middle_of_a_write_loses_nothing() {
    for blocks in [1, 2, 4, 70] {
        let scratch = user();
        let session = scratch.session();
        // With room for the state of the session, a waiver could be kept.
        let on_pip = Turn::with(&session, |program| with_room(&scratch, blocks, program)).on_pip;
        assert!(on_pip == "deny" || (on_pip == "ask" && blocks < 4), "{blocks}: {on_pip}");
        assert!(!errors(&scratch).contains("corrupt"));
        if blocks < 4 {
            // Too small for the note's place in the backlog.
            session.stop_at("record-session", DECISION, false);
        }
        assert_nothing_is_lost(&scratch, &session);
    }
}

fn change_mode(scratch: &Scratch, mode: &str) {
    assert_eq!(run(Command::new("chmod").args(["-R", mode]).arg(&scratch.home), b"").code, 0);
}

/// Root gives up its right to ignore permissions.
fn unprivileged(scratch: &Scratch, program: &Path) -> Command {
    if fs::metadata(&scratch.home).unwrap().uid() != 0 {
        return scratch.command(program);
    }
    let mut command = scratch.command(Path::new("setpriv"));
    command.args(["--bounding-set=-dac_override", "--inh-caps=-dac_override"]).arg(program);
    command
}

#[test]
fn in_a_read_only_home_rules_hold_and_none_blocks_wrongly() {
    let scratch = user();
    scratch.json(&["rule", "add", "Always run the tests before you commit."]);
    let session = scratch.session();
    session.wrote("notes.py", "");
    assert_eq!(session.bash("git commit -m x").verdict(), "deny");
    change_mode(&scratch, "a-w");
    let turn = Turn::with(&session, |program| unprivileged(&scratch, program));
    let shell = |hook: &str, event: &str, line: &str| {
        let fields = json!({"tool_name": "Bash", "tool_input": {"command": line}});
        send(|| unprivileged(&scratch, &binary(hook)), || session.payload(event, fields.clone()).to_string()).0
    };
    shell("observe-tool", "PostToolUse", "pytest");
    let on_commit = shell("deterministic-block", "PreToolUse", "git commit -m x").verdict();
    let found = run(unprivileged(&scratch, &binary("tellonce")).args(["memory", "search", "staging"]), b"");
    change_mode(&scratch, "u+w");
    assert_eq!([turn.on_pip, on_commit], ["ask", ""]);
    assert_has(&turn.notices, &["Permission denied", "not recorded"]);
    assert_has(&turn.stderr, &["Permission denied"]);
    assert_has(&found.out, &[NOTE]);
}

#[test]
fn with_no_home_every_hook_lets_through_and_says_why() {
    let scratch = user();
    let turn = Turn::with(&scratch.session(), |program| {
        let mut command = scratch.command(program);
        command.env_remove("HOME");
        command
    });
    assert_eq!(turn.on_pip, "");
    assert_has(&turn.notices, &["HOME is not set"]);
    assert_eq!(turn.stderr.matches("HOME is not set").count(), 12);
    assert_eq!(fs::read_dir(&scratch.project).unwrap().count(), 1);
}

#[test]
fn a_newer_store_is_left_alone() {
    let scratch = user();
    let session = scratch.session();
    fs::write(scratch.store().join("format"), "999\n").unwrap();
    let contents = || {
        let paths =
            files_under(&scratch.store()).into_iter().filter(|path| !path.to_string_lossy().contains("errors."));
        paths.map(|path| (fs::read(&path).unwrap(), path)).collect::<Vec<_>>()
    };
    let before = contents();
    let turn = Turn::of(&scratch, &session);
    assert_has(&turn.notices, &["newer tellonce"]);
    assert_has(&scratch.tellonce(&["rule", "list"]).err, &["Upgrade"]);
    assert!(turn.on_pip.is_empty() && contents() == before);
}

#[test]
fn a_newer_database_costs_only_the_notes_and_those_wait() {
    let scratch = user();
    let set_version = |version: u32| database(&scratch).pragma_update(None, "user_version", version).unwrap();
    let session = scratch.session();
    set_version(999);
    let turn = Turn::of(&scratch, &session);
    assert_eq!(turn.on_pip, "deny");
    assert_has(&turn.notices, &["newer tellonce"]);
    set_version(2);
    assert_nothing_is_lost(&scratch, &session);
}

fn database(scratch: &Scratch) -> rusqlite::Connection {
    rusqlite::Connection::open(scratch.store().join("memory.db")).unwrap()
}

/// Lets go by itself, as a child that another test has just forked would keep it locked.
struct Held(File);

impl Drop for Held {
    fn drop(&mut self) {
        self.0.unlock().unwrap();
    }
}

fn hold(path: impl AsRef<Path>) -> Held {
    let file = File::options().append(true).create(true).open(path).unwrap();
    file.lock().unwrap();
    Held(file)
}

#[test]
fn locks_that_are_held_for_ever_delay_no_hook_and_lose_nothing() {
    let scratch = user();
    let session = scratch.session();
    session.prompt("Carry on.");
    let (store, logs) = (scratch.store(), scratch.place("obs_log"));
    let state = format!("cache/sessions/{}.json", session.id);
    let in_store = ["lock", "memory.db.lock", "errors.jsonl.lock", &state].map(|name| store.join(name));
    let of_logs = ["observations", "compliance_log", "tool_calls"].map(|name| logs.join(format!("{name}.jsonl.lock")));
    let held: Vec<Held> = in_store.iter().chain(&of_logs).map(hold).collect();
    let db = database(&scratch);
    db.execute_batch("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE").unwrap();

    let turn = Turn::of(&scratch, &session);
    assert_eq!(turn.on_pip, "ask");
    assert_has(&turn.notices, &["another process holds", "tried again"]);
    assert_has(&errors(&scratch), &["database is locked", ".tellonce/lock", &state]);
    drop((held, db));
    assert_nothing_is_lost(&scratch, &session);
    assert_has(&scratch.ok("tellonce", &["memory", "sessions"]), &["carts"]);
}

#[test]
fn corrections_that_had_to_wait_are_saved_in_order_and_announced() {
    let scratch = user();
    let session = scratch.session();
    let held = hold(scratch.store().join("lock"));
    for message in ["use pnpm, not npm", "forget what I said about pip", "use npm, not pnpm"] {
        assert_has(&session.prompt(message).notice(), &["tried again"]);
    }
    drop(held);
    assert_has(&session.prompt("Carry on.").notice(), &["use pnpm, not npm", "forgot tool-pref-001", "SUPERSEDE"]);
    let verdicts = ["pip list", "npm i", "pnpm i"].map(|line| session.bash(line).verdict());
    assert_eq!(verdicts, ["", "", "deny"]);
    assert_eq!(session.prompt("Carry on.").notice(), "");
}

#[test]
fn a_retraction_that_may_have_been_carried_out_is_left_to_the_user() {
    let scratch = user();
    let session = scratch.session();
    // A file in the history's place makes it fail half way.
    let (history, aside) = (scratch.store().join("history"), scratch.beside("history"));
    fs::rename(&history, &aside).unwrap();
    fs::write(&history, "").unwrap();
    assert_has(&session.prompt("forget what I said about pip").notice(), &["tried again"]);
    fs::remove_file(&history).unwrap();
    fs::rename(&aside, &history).unwrap();
    scratch.json(&["rule", "add", TAR]);
    assert_has(&session.prompt("Carry on.").notice(), &["about pip", "say it again"]);
    assert_eq!((scratch.rules().len(), has_backlog(&scratch)), (2, false));
}

#[test]
fn a_hook_that_runs_out_of_time_has_written_down_what_it_was_told() {
    let scratch = user();
    let session = scratch.session();
    let (held, db) = (hold(scratch.store().join("lock")), database(&scratch));
    db.execute_batch("BEGIN IMMEDIATE").unwrap();
    for (hook, event, fields) in [
        ("observe-prompt", "UserPromptSubmit", json!({"prompt": TAR})),
        ("record-session", "Stop", json!({"last_assistant_message": DECISION})),
    ] {
        let mut command = scratch.command(&binary(hook));
        let ran =
            run(command.env("TELLONCE_DEADLINE_MS", "400"), session.payload(event, fields).to_string().as_bytes());
        assert_eq!(ran.code, 0);
    }
    drop((held, db));
    assert_has(&errors(&scratch), &["ran out of time"]);
    assert_nothing_is_lost(&scratch, &session);
}

#[test]
fn notes_follow_a_new_remote_although_the_database_was_locked_then() {
    let scratch = user();
    scratch.git(&["remote", "add", "origin", "git@example.invalid:acme/shop.git"]);
    let db = database(&scratch);
    db.execute_batch("BEGIN IMMEDIATE").unwrap();
    let session = scratch.session();
    drop(db);
    assert_has(&errors(&scratch), &["database is locked"]);
    session.prompt("Carry on.");
    assert_has(&notes(&scratch), &[NOTE]);
}

#[test]
fn a_clock_that_jumps_either_way_costs_no_rule_and_no_note() {
    let mut scratch = user();
    let mut id = scratch.session().id;
    for year in ["2999", "1970", "0001", "9999", "2026"] {
        scratch.variables = vec![("TELLONCE_NOW", format!("{year}-01-01T00:00:00Z"))];
        let mut session = scratch.session();
        assert_has(&session.opening, &[UV]);
        // The session goes on across the jump.
        std::mem::swap(&mut session.id, &mut id);
        assert_eq!(Turn::of(&scratch, &session).on_pip, "deny", "{year}");
        scratch.ok("tellonce", &["upkeep"]);
        assert_eq!(scratch.dashboard()["rules"], 2);
        assert_nothing_is_lost(&scratch, &session);
    }
    assert!(!errors(&scratch).contains("internal error"), "{}", errors(&scratch));
}

#[test]
fn any_damage_to_the_cache_is_mended_by_the_next_prompt() {
    let scratch = user();
    let (session, cache) = (scratch.session(), scratch.store().join("cache"));
    let stale: Vec<_> = files_under(&cache).into_iter().map(|path| (fs::read(&path).unwrap(), path)).collect();
    Turn::of(&scratch, &session);
    let mut random = fastrand::Rng::with_seed(11);
    for round in 0..12 {
        for path in files_under(&cache) {
            let mut bytes = fs::read(&path).unwrap_or_default();
            let at = random.usize(..=bytes.len());
            match round % 4 {
                0 => bytes.truncate(at),
                1 => bytes[at..].fill(0),
                2 => bytes.iter_mut().skip(at).take(3).for_each(|byte| *byte = random.u8(..)),
                _ => bytes = stale.iter().find(|old| old.1 == path).map(|old| old.0.clone()).unwrap_or_default(),
            }
            fs::write(path, bytes).unwrap();
        }
        assert_eq!(session.bash("uv sync").verdict(), "");
        session.prompt("Carry on.");
        assert_eq!([session.bash("tar x").verdict(), session.bash("pip list").verdict()], ["deny", "deny"], "{round}");
    }
    assert!(!errors(&scratch).contains("internal error"), "{}", errors(&scratch));
}

/// Every other test here leaves stdin open after a whole event.
#[test]
fn every_hook_ends_although_its_input_never_does() {
    let scratch = &user();
    std::thread::scope(|scope| {
        for hook in HOOKS {
            scope.spawn(move || {
                for input in ["", "{\"session_id\": "] {
                    assert!(send(|| scratch.command(&binary(hook)), || input.to_owned()).0.is_silent());
                }
            });
        }
    });
    let errors: Vec<Value> = errors(scratch).lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    for hook in HOOKS {
        let own: Vec<&Value> = errors.iter().filter(|error| error["source"] == hook).collect();
        assert_has(&json!(own).to_string(), &["did not arrive", "not JSON"]);
    }
}
