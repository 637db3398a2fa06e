//! `kill -9` between any two writes of any kind of change. `TELLONCE_KILL_ROUNDS` sets the number of rounds.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use super::{UV, has_backlog};
use crate::scratch::{Scratch, Session, binary, copy_tree, files_under, run};

const TAR: &str = "Never run `tar`.";
const DECISION: &str = "We decided to keep carts in Redis rather than Postgres, because abandoned carts expire.";
const NOW: &str = "2026-06-01T12:00:00Z";

struct Change {
    name: &'static str,
    prepare: fn(&Scratch, &Session),
    act: Act,
    /// What the user can see of the things that it changes.
    look: fn(&Scratch, &Session) -> Value,
}

enum Act {
    Run(&'static str, &'static [&'static str]),
    Say(&'static str),
    Finish(&'static str),
    RunTool,
}

fn changes() -> Vec<Change> {
    let nothing = |_: &Scratch, _: &Session| {};
    let tellonce = |arguments| Act::Run("tellonce", arguments);
    let of_rules = |name, prepare, act| Change { name, prepare, act, look: rules };
    let unsure = |scratch: &Scratch, _: &Session| drop(scratch.json(&["rule", "add", "--unsure", TAR]));
    let reversed = |scratch: &Scratch, _: &Session| drop(scratch.json(&["rule", "add", "use pip, not uv"]));
    vec![
        of_rules("save", nothing, Act::Say(TAR)),
        of_rules("save, with a question", nothing, tellonce(&["rule", "add", "--unsure", TAR])),
        of_rules("update", unsure, Act::Say(TAR)),
        of_rules("move", nothing, tellonce(&["rule", "add", "--global", UV])),
        of_rules("supersede", nothing, Act::Say("use pip, not uv")),
        of_rules("withdraw", nothing, Act::Say("forget what I said about pip")),
        of_rules("forget", nothing, tellonce(&["rule", "forget", "tool-pref-001"])),
        of_rules("delete", nothing, tellonce(&["rule", "forget", "tool-pref-001", "--permanently", "--yes"])),
        of_rules("undo", reversed, tellonce(&["undo"])),
        of_rules("answer", unsure, tellonce(&["pending", "dismiss", "p1"])),
        of_rules("import", instructions, tellonce(&["import", "--apply"])),
        Change { name: "session", prepare: lengthen, act: Act::Say("use pip just this once"), look: state },
        Change { name: "rotate", prepare: |it, _| fill_log(it, (1 << 20) - 20), act: Act::RunTool, look: log },
        Change { name: "rewrite", prepare: |it, _| fill_log(it, 20_000), act: tellonce(&["upkeep"]), look: log },
        Change { name: "first note", prepare: nothing, act: tellonce(&["memory", "save", DECISION]), look: notes },
        Change { name: "lesson", prepare: some_notes, act: Act::Finish(DECISION), look: notes },
        Change { name: "notes", prepare: some_notes, act: tellonce(&["memory", "import", "notes.json"]), look: notes },
        Change { name: "mode", prepare: nothing, act: Act::Run("pt-mode", &["observe"]), look: mode },
    ]
}

fn instructions(scratch: &Scratch, _: &Session) {
    scratch.put("CLAUDE.md", "- Never run `tar`.\n- Use pnpm, not npm.\n- Never push to main.\n");
}

fn some_notes(scratch: &Scratch, _: &Session) {
    scratch.json(&["memory", "save", "The staging database is rebuilt each night."]);
    let notes = ["Invoices round half up.", "The queue retries five times."].map(|text| json!({"content": text}));
    scratch.put("notes.json", json!(notes).to_string());
}

fn state_file(scratch: &Scratch, session: &Session) -> PathBuf {
    scratch.store().join(format!("cache/sessions/{}.json", session.id))
}

/// To several pages, as after hours of work.
fn lengthen(scratch: &Scratch, session: &Session) {
    let mut state: Value = serde_json::from_slice(&fs::read(state_file(scratch, session)).unwrap()).unwrap();
    state["once"] = (1_000_000..1_002_000).collect();
    scratch.put(state_file(scratch, session), state.to_string());
}

fn fill_log(scratch: &Scratch, bytes: usize) {
    let line = |number: usize| {
        let timestamp = if number.is_multiple_of(2) { NOW } else { "2026-01-01T12:00:00Z" };
        json!({"timestamp": timestamp, "number": number + 1000, "padding": "x".repeat(900)}).to_string() + "\n"
    };
    let mut text: String = (0..bytes / line(0).len() - 1).map(line).collect();
    text += &format!("{}\n", json!({"padding": "x".repeat(bytes - text.len() - 15)}));
    scratch.put(scratch.place("obs_log").join("tool_calls.jsonl"), text);
}

fn rules(scratch: &Scratch, _: &Session) -> Value {
    let listed = scratch.json(&["rule", "list", "--all"]);
    let mut ids: Vec<&str> = listed.as_array().unwrap().iter().map(|it| it["atomic_id"].as_str().unwrap()).collect();
    ids.sort();
    assert!(ids.windows(2).all(|pair| pair[0] != pair[1]), "{listed}");
    let seen = |it: &Value| json!([it["description"], it["status"], it["scope"], it["confidence"]]).to_string();
    let mut rules: Vec<String> = listed.as_array().unwrap().iter().map(seen).collect();
    rules.sort();
    json!([rules, scratch.json(&["pending"]).as_array().unwrap().len()])
}

fn state(scratch: &Scratch, session: &Session) -> Value {
    let verdict = session.bash("pip list").verdict();
    // That denial has written back what it read.
    let state: Value = serde_json::from_slice(&fs::read(state_file(scratch, session)).unwrap()).unwrap();
    json!([verdict, state["start"], state["once"].as_array().unwrap().len() >= 2000])
}

fn log(scratch: &Scratch, _: &Session) -> Value {
    let mut segments = files_under(&scratch.store().join("projects"));
    segments.retain(|path| path.to_str().is_some_and(|it| it.contains("tool_calls") && it.ends_with(".jsonl")));
    let text: String = segments.iter().map(|path| fs::read_to_string(path).unwrap()).collect();
    text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["number"].take()).collect()
}

fn notes(scratch: &Scratch, _: &Session) -> Value {
    let all = scratch.json(&["memory", "export"])["memories"].take();
    let contents: Vec<&Value> = all.as_array().unwrap().iter().map(|note| &note["content"]).collect();
    json!([contents, scratch.json(&["memory", "search", "Redis invoices"]).as_array().unwrap().len()])
}

fn mode(scratch: &Scratch, _: &Session) -> Value {
    let status: Value = serde_json::from_str(&scratch.ok("pt-mode", &["--json"])).unwrap();
    json!([status["mode"], status["problems"]])
}

/// What the checks make of three commands, which must follow the rule files.
fn verdict(session: &Session) -> Value {
    let answer = session.bash("pip list; uv sync; tar x");
    let said = answer.reason() + &answer.context();
    let cited = [UV, "use pip, not uv", "Never run `tar`"].map(|rule| said.contains(rule));
    json!([answer.verdict(), cited])
}

struct Killer<'a> {
    program: &'a Path,
    scratch: &'a Scratch,
    session: &'a Session<'a>,
}

impl Killer<'_> {
    /// Returns the number of writes that were made, and whether the kill came.
    fn run(&self, before_write: usize, name: &str, arguments: &[&str], input: &str) -> (usize, bool) {
        let mut command = self.scratch.command(self.program);
        command.arg(before_write.to_string()).arg(self.scratch.store()).arg(binary(name)).args(arguments);
        let ran = run(&mut command, input.as_bytes());
        assert_eq!(ran.code, 0, "{name} {arguments:?}: {ran:?}");
        let is_killed = ran.err.ends_with("killed\n");
        (ran.err.lines().count() - usize::from(is_killed), is_killed)
    }

    fn hook(&self, before_write: usize, name: &str, event: &str, fields: Value) -> (usize, bool) {
        self.run(before_write, name, &[], &self.session.payload(event, fields).to_string())
    }

    fn act(&self, before_write: usize, act: &Act) -> (usize, bool) {
        let hook = |name, event, fields| self.hook(before_write, name, event, fields);
        match act {
            Act::Run(name, arguments) => self.run(before_write, name, arguments, ""),
            Act::Say(text) => hook("observe-prompt", "UserPromptSubmit", json!({"prompt": text})),
            Act::Finish(reply) => hook("record-session", "Stop", json!({"last_assistant_message": reply})),
            Act::RunTool => {
                hook("observe-tool", "PostToolUse", json!({"tool_name": "Bash", "tool_input": {"command": "make"}}))
            }
        }
    }
}

#[derive(Debug, Default)]
struct Tally {
    /// After a process's first write and before its last.
    kills_between_writes: usize,
    whole: usize,
    absent: usize,
    /// In the middle of a transaction.
    journals_left: usize,
    kills_of_the_recovery: usize,
}

fn kill_again_and_again(change: &Change, program: &Path, rounds: usize, random: &mut fastrand::Rng, tally: &mut Tally) {
    let mut scratch = Scratch::new();
    scratch.variables.push(("TELLONCE_NOW", NOW.into()));
    scratch.json(&["rule", "add", UV]);
    let (session, store, snapshot) = (scratch.session(), scratch.store(), scratch.beside("snapshot"));
    (change.prepare)(&scratch, &session);
    copy_tree(&store, &snapshot);
    let restore = || {
        fs::remove_dir_all(&store).unwrap();
        copy_tree(&snapshot, &store);
    };
    let killer = Killer { program, scratch: &scratch, session: &session };
    let look = || (change.look)(&scratch, &session);
    let (before, verdict_before) = (look(), verdict(&session));
    restore();
    let (writes, _) = killer.act(0, &change.act);
    let (after, verdict_after) = (look(), verdict(&session));
    assert!(before != after && writes > 1, "{}: {writes} writes, {after}", change.name);

    let mut points = Vec::new();
    for _ in 0..rounds {
        // Every point before any comes twice.
        if points.is_empty() {
            points.extend(2..=writes);
            random.shuffle(&mut points);
        }
        let point = points.pop().unwrap();
        let place = format!("{}, killed before write {point} of {writes}", change.name);
        restore();
        let (made, is_killed) = killer.act(point, &change.act);
        tally.kills_between_writes += usize::from(is_killed && made > 0);
        let left_a_journal = store.join("history/unfinished.json").exists();
        let is_promised = left_a_journal || has_backlog(&scratch);
        tally.journals_left += usize::from(left_a_journal);
        if random.bool() {
            let seen = look();
            assert!(seen == before || seen == after, "{place}: {seen}");
        } else if is_promised {
            let start = json!({"source": "resume"});
            let (_, is_killed) = killer.hook(random.usize(1..12), "session-start-inject", "SessionStart", start);
            tally.kills_of_the_recovery += usize::from(is_killed);
        }
        session.start("resume");
        if has_backlog(&scratch) {
            session.stop_at("record-session", "", false);
        }
        let seen = look();
        assert!(!has_backlog(&scratch) && !store.join("history/unfinished.json").exists(), "{place}");
        assert_eq!(verdict(&session), *if seen == after { &verdict_after } else { &verdict_before }, "{place}");
        if seen == after {
            tally.whole += 1;
            continue;
        }
        assert_eq!(seen, before, "{place}");
        assert!(!is_promised, "{place}: it was written down, and is lost");
        tally.absent += 1;
        killer.act(0, &change.act);
        assert_eq!(look(), after, "{place}, and then done again");
    }
}

#[test]
#[allow(clippy::print_stdout, reason = "the tally is shown with --nocapture")]
fn a_change_is_whole_or_absent_wherever_it_is_killed() {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (program, source) = (folder.path().join("kill_at"), include_bytes!("kill_at.c"));
    let built = run(Command::new("cc").args(["-Wall", "-Wextra", "-Werror", "-xc", "-", "-o"]).arg(&program), source);
    assert_eq!(built.code, 0, "{built:?}");

    let changes = changes();
    let rounds = std::env::var("TELLONCE_KILL_ROUNDS").map_or(3 * changes.len(), |number| number.parse().unwrap());
    let (mut random, mut tally) = (fastrand::Rng::with_seed(9), Tally::default());
    for (at, change) in changes.iter().enumerate() {
        kill_again_and_again(change, &program, (rounds + at) / changes.len(), &mut random, &mut tally);
    }
    println!("{rounds} rounds: {tally:?}");
    assert!(tally.kills_between_writes * 20 >= rounds * 19, "{tally:?}");
    assert!(tally.whole > 0 && tally.absent > 0 && tally.journals_left > 0, "{tally:?}");
}
