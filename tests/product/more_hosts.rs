//! Payloads as the hosts send them, or as their documentation has them, through the built hooks.

use std::fs;

use serde_json::json;

use crate::scratch::{Answer, Scratch, assert_has};

fn fixture(scratch: &Scratch, name: &str, changes: &[(&str, &str)]) -> String {
    let text = fs::read_to_string(format!("{}/tests/hosts/payloads/{name}.json", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let text = text.replace("/home/user/project", scratch.project.to_str().unwrap());
    changes.iter().fold(text, |text, (old, new)| text.replace(old, new))
}

fn send(scratch: &Scratch, hook: &str, named: &str, payload: &str) -> Answer {
    let ran = scratch.run(hook, &["--host", named], payload);
    assert_eq!(ran.code, 0, "{ran:?}");
    Answer(ran.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect())
}

#[test]
fn the_editors_enforce_also_through_claude_codes_plugin() {
    for (host, start, tool) in [("cursor", "sessionStart", "preToolUse"), ("vscode", "SessionStart", "PreToolUse")] {
        for named in [host, "claude"] {
            let scratch = Scratch::told(&["use uv, not pip", "Never read .env"]);
            let run = |hook, name: &str, changes: &[(&str, &str)]| {
                send(&scratch, hook, named, &fixture(&scratch, &format!("{host}/{name}"), changes))
            };
            assert_has(&run("session-start-inject", start, &[]).context(), &["use uv, not pip"]);
            let verdicts = [
                ("shell", [("echo hi", "pip install httpx"), ("call_1", "a")]),
                ("shell", [("echo hi", "uv sync"), ("call_1", "b")]),
                ("read", [("a.py", ".env"), ("call_1", "c")]),
                ("read", [("a.py", "b.py"), ("call_1", "d")]),
            ]
            .map(|(kind, changes)| run("deterministic-block", &format!("{tool}-{kind}"), &changes).verdict());
            assert_eq!(verdicts, ["deny", "", "deny", ""], "{host} as {named}");
            assert!(scratch.log("compliance_log.jsonl").iter().all(|line| line["host"] == host));
        }
    }
}

#[test]
fn cursor_knows_each_of_our_tools_that_writes() {
    let scratch = Scratch::new();
    let listed = scratch.request("tools/list", json!({}));
    let tools = listed["tools"].as_array().unwrap();
    assert!(tools.len() > 3);
    for name in tools.iter().map(|tool| tool["name"].as_str().unwrap()).filter(|name| *name != "show") {
        let payload =
            json!({"cursor_version": "1", "hook_event_name": "preToolUse", "tool_name": format!("MCP:{name}")});
        let event = tellonce_core::hosts::decode(&payload.to_string(), None).unwrap();
        use tellonce_core::hosts::{EventKind, Tool};
        assert!(matches!(event.kind, EventKind::BeforeTool(Tool::Ours { .. })), "{name}");
    }
}

#[test]
fn an_unknown_host_is_named_once_and_never_stopped() {
    let scratch = Scratch::told(&["use uv, not pip"]);
    let payload =
        json!({"agent_action_name": "pre_run_command", "tool_info": {"command_line": "pip list"}}).to_string();
    let [first, second] = [(); 2].map(|()| send(&scratch, "deterministic-block", "claude", &payload));
    assert_has(&first.notice(), &["does not know", "no rule is enforced there"]);
    assert!(first.verdict().is_empty() && second.is_silent());
}

#[test]
fn a_call_is_judged_by_the_file_and_folder_that_the_host_will_use() {
    let scratch = Scratch::told(&["Never edit files in migrations/.", "Never read .env", "use uv, not pip"]);
    scratch.put("migrations/old/1.sql", "old");
    scratch.put(".env", "");
    let (folder, write) = (scratch.project.join("migrations"), "echo a > 2.sql");
    let calls = [
        ("gemini", "replace", json!({"file_path": "1.sql", "old_string": "old", "new_string": "new"}), "deny"),
        ("gemini", "write_file", json!({"file_path": "1.sql", "content": "new"}), ""),
        ("gemini", "write_file", json!({"file_path": "@migrations/3.sql", "content": "new"}), "deny"),
        ("gemini", "read_file", json!({"file_path": "@.env"}), "deny"),
        ("qwen", "monitor", json!({"command": write, "directory": folder}), "deny"),
        ("cursor", "Shell", json!({"command": write, "working_directory": folder}), "deny"),
        ("vscode", "create_and_run_task", json!({"task": {"command": "pip", "args": ["install", "x"]}}), "deny"),
    ];
    for (host, tool, input, verdict) in calls {
        assert_eq!(scratch.session_in(host, &scratch.project).tool(tool, input.clone()).verdict(), verdict, "{input}");
    }
    let roots = format!("\"workspace_roots\": [{},", json!(scratch.repository("other")));
    let payload = fixture(&scratch, "cursor/preToolUse-read", &[("a.py", ".env"), ("\"workspace_roots\": [", &roots)]);
    assert_eq!(send(&scratch, "deterministic-block", "cursor", &payload).verdict(), "deny");
}

#[test]
fn an_order_that_is_addressed_to_tellonce_is_the_users() {
    assert_eq!(Scratch::told(&["tellonce: never run `make deploy`"]).session().bash("make deploy").verdict(), "deny");
}

#[test]
fn the_dashboard_does_not_tick_a_host_whose_settings_stop_the_hooks() {
    let scratch = Scratch::new();
    scratch.ok("tellonce", &["install", "--no-model", "--host=claude", "--host=gemini", "--host=qwen"]);
    assert_has(&scratch.ok("dashboard", &[]), &["✓ Claude Code", "✓ Gemini CLI", "✓ Qwen Code"]);
    scratch.put(".claude/settings.json", r#"{"disableAllHooks": true}"#);
    scratch.put(".gemini/settings.json", r#"{"hooksConfig": {"enabled": false}}"#);
    let shown = scratch.ok("dashboard", &[]);
    assert_has(&shown, &["✗ Claude Code", "✗ Gemini CLI", "✓ Qwen Code", "disableAllHooks", "tellonce doctor"]);
}
