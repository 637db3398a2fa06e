//! Many sessions at once, with the deadline that hooks really have.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::{STOP_HOOKS, errors, has_backlog};
use crate::scratch::{Scratch, assert_has, binary, files_under, run};

const SESSIONS: usize = 32;

fn rule(number: usize) -> String {
    format!("Never run `tool{number}x`")
}

fn lesson(n: usize) -> String {
    format!("We chose aa{n} for bb{n} because cc{n} is too dd{n} for ee{n} here.")
}

fn json_in(scratch: &Scratch, project: &Path, arguments: &[&str]) -> Value {
    let ran = run(scratch.command(&binary("tellonce")).current_dir(project).args(arguments).arg("--json"), b"");
    assert_eq!(ran.code, 0, "{ran:?}");
    serde_json::from_str(&ran.out).unwrap()
}

/// Returns whether a call that should have been denied went through.
fn work(scratch: &Scratch, project: &Path, number: usize) -> bool {
    let session = scratch.session_in(["claude", "codex"][number % 2], project);
    let confirmation = session.prompt(&format!("{}.", rule(number))).notice();
    assert_eq!(session.bash(&format!("tool{number}y && tool{}x", number + SESSIONS)).verdict(), "");
    let answer = session.bash(&format!("tool{number}x --now"));
    if !answer.verdict().is_empty() {
        assert_has(&answer.reason(), &[&rule(number)]);
    }
    session.ran("make", true);
    for hook in STOP_HOOKS {
        assert_eq!(session.stop_at(hook, &lesson(number), false).verdict(), "", "{hook}");
    }
    json_in(scratch, project, &["memory", "save", &format!("by hand {number}")]);
    confirmation.contains(&format!("\"{}", rule(number))) && confirmation.contains("(NEW)") && answer.is_silent()
}

fn column(list: &Value, key: &str) -> Vec<String> {
    let mut column: Vec<String> = list.as_array().unwrap().iter().map(|it| it[key].as_str().unwrap().into()).collect();
    column.sort();
    column
}

#[test]
fn thirty_two_sessions_at_once_lose_nothing() {
    let mut scratch = Scratch::new();
    scratch.variables.push(("TELLONCE_DEADLINE_MS", String::new()));
    let scratch = &scratch;
    let projects = [scratch.project.clone(), scratch.repository("other")];
    let project_of = |number: usize| &projects[usize::from(number % 4 == 3)];
    let let_through = std::thread::scope(|scope| {
        let sessions: Vec<_> = (0..SESSIONS).map(|n| scope.spawn(move || work(scratch, project_of(n), n))).collect();
        sessions.into_iter().map(|session| usize::from(session.join().unwrap())).sum::<usize>()
    });
    // On a machine that is busy enough a hook may give up, but never without a word.
    let is_a_lapse = |line: &&str| line.contains("deterministic-block") && line.contains("nothing was checked");
    assert!(let_through <= errors(scratch).lines().filter(is_a_lapse).count(), "{}", errors(scratch));

    let mut ids = BTreeSet::new();
    for project in &projects {
        let session = scratch.session_in("claude", project);
        for _ in (0..10).take_while(|_| has_backlog(scratch)) {
            STOP_HOOKS.iter().for_each(|hook| drop(session.stop_at(hook, "", false)));
        }
        let numbers = || (0..SESSIONS).filter(|number| project_of(*number) == project);
        let sorted = |texts: BTreeSet<String>| Vec::from_iter(texts);
        let rules = json_in(scratch, project, &["rule", "list", "--all"]);
        let said: Vec<String> =
            column(&rules, "description").iter().map(|it| it.trim_end_matches('.').into()).collect();
        assert_eq!(said, sorted(numbers().map(rule).collect()), "{}", errors(scratch));
        ids.extend(column(&rules, "atomic_id"));
        let notes = numbers().flat_map(|number| [lesson(number), format!("by hand {number}")]).collect();
        let saved = json_in(scratch, project, &["memory", "export"]);
        assert_eq!(column(&saved["memories"], "content"), sorted(notes), "{}", errors(scratch));
        assert_eq!(json_in(scratch, project, &["pending"]), json!([]));
        for number in 0..SESSIONS {
            let is_denied = session.bash(&format!("tool{number}x")).verdict() == "deny";
            assert_eq!(is_denied, project_of(number) == project, "{number}");
        }
    }
    assert_eq!(ids.len(), SESSIONS);

    let is_log = |path: &&std::path::PathBuf| {
        path.extension().is_some_and(|ending| ["jsonl", "trail", "journal"].iter().any(|it| ending == *it))
    };
    let logs: String = files_under(&scratch.store()).iter().filter(is_log).flat_map(fs::read_to_string).collect();
    logs.lines().for_each(|line| assert!(serde_json::from_str::<Value>(line).is_ok(), "{line}"));
    assert!(logs.lines().count() > 5 * SESSIONS);
}
