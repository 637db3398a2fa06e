//! A user's first 90 days, in three projects and on three hosts, through the real binaries.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use crate::learning::{column, set_day};
use crate::scratch::{Scratch, Session, binary, run};

const SESSIONS: usize = 200;
const DAYS: usize = 90;
/// Under the hosts' cap of 10,000, and 3,000 tokens at a cautious 3.2 bytes each.
const MAX_PAYLOAD_BYTES: usize = 9600;

/// Session `n` is in shop, api or blog as `n % 3` is 0, 1 or 2.
fn play(scratch: &Scratch, session: &Session, n: usize) {
    let say = |text: &str| drop(session.prompt(text));
    match n {
        0 | 4 => {
            session.bash("pip install httpx");
            say("use uv, not pip");
        }
        3 => say("use npm, not yarn"),
        60 => say("use yarn, not npm"),
        6 | 30 | 51 => say("Don't force push."),
        9 | 18 | 27 => drop(session.hears_in_passing("Avoid clever code")),
        143 | 152 | 161 => say("Never run `mockery`."),
        191 => say("Forget what I said about mockery."),
        // As if from another machine.
        99 => {
            let original = scratch.rules().into_iter().find(|rule| rule["description"] == "use yarn, not npm").unwrap();
            let path = Path::new(original["path"].as_str().unwrap());
            let text = std::fs::read_to_string(path).unwrap();
            let copy = text.replace(original["atomic_id"].as_str().unwrap(), "tool-pref-900");
            let copy = copy.replace(original["created"].as_str().unwrap(), "2030-02-14");
            scratch.put(path.with_file_name("pref_copy.md"), copy.replace("uid:", "old_uid:"));
        }
        _ if n % 20 == 5 => say("No docstrings"),
        // Enough long rules that they no longer all fit.
        _ => say(&format!("Never run `deploy{n}x{}`.", "-staging-cluster".repeat(10))),
    }
}

fn json_in(scratch: &Scratch, folder: &Path, arguments: &[&str]) -> Value {
    let ran = run(scratch.command(&binary("tellonce")).current_dir(folder).args(arguments).arg("--json"), b"");
    serde_json::from_str(&ran.out).unwrap_or_else(|_| panic!("{ran:?}"))
}

#[test]
fn ninety_days_end_tidy_and_every_session_starts_within_the_budget() {
    let mut scratch = Scratch::new();
    let projects = [scratch.project.clone(), scratch.repository("api"), scratch.repository("blog")];
    scratch.put("yarn.lock", "");
    let (mut today, mut largest, mut reflections) = (String::new(), 0, 0);
    let mut recalled_corrections = false;
    for n in 0..SESSIONS {
        let now = set_day(&mut scratch, n * DAYS / SESSIONS);
        if now != today {
            // In the foreground, or the Stop hook would start it to run beside the test.
            scratch.put(scratch.store().join("cache/upkeep"), &now);
            scratch.ok("tellonce", &["upkeep"]);
            today = now;
        }
        let waiting = || std::fs::read_to_string(scratch.store().join("learning/signals.jsonl")).unwrap_or_default();
        let is_due = waiting().lines().count() >= 15;
        let session = scratch.session_in(["claude", "codex", "copilot"][n / 3 % 3], &projects[n % 3]);
        assert!(!is_due || waiting().is_empty());
        reflections += usize::from(is_due);
        assert!(session.opening.len() <= MAX_PAYLOAD_BYTES, "session {n} opened with {}", session.opening);
        largest = largest.max(session.opening.len());
        recalled_corrections |= session.opening.contains("### Latest corrections");
        play(&scratch, &session, n);
        session.stop_at("pending-promote", "Done.", false);
    }
    assert!(largest > MAX_PAYLOAD_BYTES * 9 / 10 && reflections == 13, "{largest} bytes, {reflections} reflections");
    assert!(recalled_corrections, "they have their share even when the rules do not all fit");
    assert_eq!(std::fs::read_to_string(scratch.store().join("errors.jsonl")).unwrap_or_default(), "");

    let standings = projects.each_ref().map(|folder| {
        let patterns = json_in(&scratch, folder, &["show"])["patterns"].take();
        let pair = |it: &Value| format!("{}: {}", it["standing"].as_str().unwrap(), it["content"].as_str().unwrap());
        patterns.as_array().unwrap().iter().map(pair).collect::<Vec<_>>()
    });
    let (everywhere, promoted) = ("axiom: No docstrings", "emerging: use uv, not pip");
    assert_eq!(standings[0], [everywhere, "axiom: Don't force push.", "axiom: Avoid clever code", promoted]);
    assert_eq!(standings[1], [everywhere, promoted]);
    assert_eq!(standings[2], [everywhere, promoted]);
    let repeated = ["No docstrings", "No docstrings", "No docstrings", "Don't force push.", "Avoid clever code"];
    assert_eq!(column(&scratch.json(&["show"])["anti_patterns"], "wanted"), repeated);

    let mut verdicts = Vec::new();
    let mut superseded = Vec::new();
    for folder in &projects {
        let rules = json_in(&scratch, folder, &["rule", "list", "--all"]);
        let with = |key: &str, value: &str| -> Value {
            rules.as_array().unwrap().iter().filter(|rule| rule[key] == value).cloned().collect()
        };
        assert_eq!(column(&with("scope", "global"), "description"), ["use uv, not pip", "No docstrings"]);
        superseded.extend(column(&with("status", "superseded"), "description"));
        let active = column(&with("status", "active"), "description");
        assert_eq!(active.iter().map(Value::to_string).collect::<BTreeSet<_>>().len(), active.len());
        assert_eq!(json_in(&scratch, folder, &["audit"])["findings"], json!([]));
        let session = scratch.session_in("claude", folder);
        assert!(["mockery", "use npm"].iter().all(|gone| !session.opening.contains(gone)));
        verdicts.push(session.bash("pip list").verdict());
    }
    assert_eq!(verdicts, ["deny", "deny", ""]);
    assert_eq!(superseded, ["use npm, not yarn", "use yarn, not npm"], "the one reversed, and the copy");
    assert_eq!(scratch.session().bash("npm i").verdict(), "deny");
}
