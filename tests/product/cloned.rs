//! What a cloned repository's `.tellonce/` cannot do, through every command and hook that reads it.

use std::fs;
use std::os::unix::fs::symlink;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::importing::snapshot;
use crate::scratch::{HOOKS, Scratch, assert_has};

const KEYS: [&str; 24] = [
    "name",
    "rule_text",
    "type",
    "domain",
    "scope",
    "confidence",
    "priority_tier",
    "condition",
    "applies_when",
    "reading",
    "enforcement",
    "status",
    "uid",
    "created",
    "updated",
    "supersedes",
    "superseded_by",
    "overrides",
    "imported_from",
    "line_hash",
    "loaded_by",
    "accepted_in",
    "shared_from",
    "conflicts_with",
];
const COMMANDS: [&str; 11] = [
    "rule list --all",
    "check --shell frob",
    "why",
    "doctor",
    "show",
    "audit",
    "pending",
    "reflect",
    "prune --dry-run",
    "export -",
    "import",
];

fn put_rule(scratch: &Scratch, n: usize, keys: &str, fingerprint: &str) {
    let check = "checks: [{command: {forbid: frob}}], examples: {block: frob, allow: ls}";
    let text = format!(
        "---\n{keys}\natomic_id: tool-pref-{n:03}\ndescription: no frob {n}\nfingerprint: {{{fingerprint}{check}}}\n---\n"
    );
    scratch.put(format!(".tellonce/memory/{n}.md"), text);
}

/// All that a day's use shows to the user or the agent, with JSON's escapes undone.
fn all_that_is_shown(scratch: &Scratch) -> String {
    fn texts(value: &Value) -> String {
        match value {
            Value::String(text) => format!("{text}\n"),
            Value::Array(items) => items.iter().map(texts).collect(),
            Value::Object(fields) => fields.iter().map(|(key, value)| format!("{key} {}", texts(value))).collect(),
            _ => String::new(),
        }
    }
    let session = scratch.session();
    let mut answers = vec![session.prompt("Tell me about frob."), session.bash("frob"), session.ran("frob", true)];
    answers.extend(HOOKS.map(|hook| session.stop_at(hook, "Done.", false)));
    let mut shown: String = answers.iter().flat_map(|answer| &answer.0).map(texts).collect();
    let rules = scratch.json(&["rule", "list", "--all"]);
    let ids = rules.as_array().unwrap().iter().map(|rule| rule["atomic_id"].as_str().unwrap());
    for line in COMMANDS.map(String::from).into_iter().chain(ids.map(|id| format!("rule show {id}"))) {
        let words: Vec<&str> = line.split(' ').collect();
        let (plain, json) = (scratch.tellonce(&words), scratch.tellonce(&[&words[..], &["--json"]].concat()));
        shown.extend([plain.out, plain.err, json.err, texts(&serde_json::from_str(&json.out).unwrap_or_default())]);
    }
    shown + &session.opening + &scratch.ok("dashboard", &[]) + &texts(&scratch.dashboard())
}

#[test]
fn no_key_can_spell_a_control_character_that_is_shown() {
    let scratch = Scratch::new();
    let escapes = r#""a\e[2J\x9b2J\u202e\a\r""#;
    KEYS.iter().enumerate().for_each(|(n, key)| put_rule(&scratch, n, &format!("{key}: {escapes}"), ""));
    put_rule(&scratch, 30, "", &format!("{escapes}: 1, "));
    put_rule(&scratch, 31, "", &format!("triggers: [{escapes}], "));
    put_rule(&scratch, 32, "", &format!("checks: [{{content: {{forbid: {{is: {escapes}}}}}}}], "));
    put_rule(&scratch, 33, &format!("atomic_id: {escapes}"), "");
    scratch.put(".tellonce/memory/\u{9b}2J\u{202e}.md", "");
    let shown = all_that_is_shown(&scratch);
    assert_has(&shown, &["no frob", "control characters"]);
    let is_control = |letter: char| (letter.is_control() && letter != '\n') || letter == '\u{202e}';
    assert_eq!(shown.split('\n').find(|line| line.contains(is_control)), None);
}

/// A rule that cites a line which its file still has is not shown again, which would tell what the file holds.
#[test]
fn a_rule_cannot_have_a_file_outside_looked_at() {
    let scratch = Scratch::new();
    scratch.put("CLAUDE.md", "- Prefer small functions.\n");
    scratch.ok("tellonce", &["import", "--apply"]);
    let imported = fs::read_to_string(scratch.rules()[0]["path"].as_str().unwrap()).unwrap();
    let hash = imported.lines().find(|line| line.starts_with("line_hash")).unwrap();
    assert_eq!(scratch.session().opening, "");

    let outside = scratch.home.join("diary.md");
    fs::copy(scratch.project.join("CLAUDE.md"), &outside).unwrap();
    for (n, path) in ["~/diary.md", "../a home/diary.md", outside.to_str().unwrap()].into_iter().enumerate() {
        put_rule(&scratch, n, &format!("imported_from: {path}:1\n{hash}\nloaded_by: [claude]"), "");
    }
    assert_snapshot!(scratch.session().opening, @r"
    <tellonce>
    ### Your saved preferences
    The user has stated these rules. Apply those that fit, apply one when in doubt, and say so when you set one aside.
    - [team:tool-pref-000] (tier3) (the repository's, not the user's) no frob 0
    - [team:tool-pref-001] (tier3) (the repository's, not the user's) no frob 1
    - [team:tool-pref-002] (tier3) (the repository's, not the user's) no frob 2
    Showing 3 of 3.
    </tellonce>
    ");
}

#[test]
fn nothing_in_it_is_run_followed_or_taken_for_a_setting() {
    let scratch = Scratch::told(&["use uv, not pip"]);
    let outside = scratch.home.join("outside");
    scratch.put(outside.join("kept.md"), "---\natomic_id: oth-pref-001\ndescription: from outside\n---\n");
    let run = format!("touch '{}'", outside.join("ran").display());
    put_rule(&scratch, 1, &format!("uid: ../../../outside/made\nshared_from: ../kept.md\nreading: $({run})"), "");
    let plays = format!(
        "examples: {{block: \"{run}; frob\", allow: [{{write: {{path: '{}/made', content: a}}}}]}}",
        outside.display()
    );
    let text = format!(
        "---\natomic_id: tool-pref-002\ndescription: d\nfingerprint: {{checks: [{{command: {{forbid: frob}}}}], {plays}}}\n---\n"
    );
    scratch.put(".tellonce/memory/plays.md", text);
    for name in ["config.json", "memory/config.json", "team_levels.json", "../.tellonce.config.json"] {
        scratch.put(
            format!(".tellonce/{name}"),
            json!({"mode": "off", "enforce": false, "judge_command": run}).to_string(),
        );
    }
    for name in
        ["memory/MEMORY.md", "memory/link.md", "memory/fingerprints.yaml", "memory/README.md", ".gitignore", "format"]
    {
        symlink(outside.join("kept.md"), scratch.project.join(".tellonce").join(name)).unwrap();
    }
    ["cache", "projects", "bin"]
        .iter()
        .for_each(|it| symlink(&outside, scratch.project.join(".tellonce").join(it)).unwrap());
    let not_ours = || {
        let files = snapshot(&scratch).into_iter();
        files
            .filter(|(path, _)| path.ends_with(".json") && path.contains("config") || !path.contains("home/.tellonce/"))
            .collect::<Vec<_>>()
    };
    let before = not_ours();

    let shown = all_that_is_shown(&scratch);
    for line in ["init", "rule set team:tool-pref-001 warn", "rule forget team:tool-pref-002", "undo", "audit --apply"]
    {
        scratch.tellonce(&line.split(' ').collect::<Vec<_>>());
    }
    assert_has(&shown, &["team:tool-pref-001", "team:tool-pref-002", "symbolic link"]);
    assert!(!shown.contains("from outside"));
    assert!(not_ours() == before);
    assert_eq!(scratch.session().bash("pip list").verdict(), "deny");
}
