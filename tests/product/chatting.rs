//! What a user asks for in chat: the skill, the tools that it names, and the guard.

use serde_json::{Value, json};

use crate::scratch::{Scratch, assert_has};

const SKILL: &str = include_str!("../../hooks/skills/tellonce/SKILL.md");
const UV: &str = "use uv, not pip";
const ID: &str = "tool-pref-001";
const FINGERPRINT: &str = "{checks: [{command: {forbid: pip}}], examples: {block: pip list, allow: ls}}";

/// The result of one request to a new MCP server.
fn request(scratch: &Scratch, method: &str, params: Value) -> Value {
    let client =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    let messages = [
        json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": client}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}),
    ];
    let ran = scratch.run("tellonce", &["mcp"], &messages.map(|message| format!("{message}\n")).concat());
    serde_json::from_str::<Value>(ran.out.lines().nth(1).unwrap()).unwrap()["result"].take()
}

fn call(scratch: &Scratch, name: &str, arguments: Value) -> Result<String, String> {
    let result = request(scratch, "tools/call", json!({"name": name, "arguments": arguments}));
    let text = result["content"][0]["text"].as_str().unwrap_or("no such tool").to_owned();
    if result["isError"] == false { Ok(text) } else { Err(text) }
}

/// Something for every command to act on: a rule that waits for a yes, and that has been broken.
fn furnished() -> Scratch {
    let scratch = Scratch::new();
    scratch.ok("tellonce", &["rule", "add", "--unsure", UV]);
    scratch.session().bash("pip install httpx");
    scratch
}

fn code_spans() -> impl Iterator<Item = &'static str> {
    SKILL.split('`').skip(1).step_by(2)
}

#[test]
fn every_command_that_the_skill_names_works() {
    let is_command = |span: &&str| span.starts_with("tellonce ") || span.starts_with("pt-mode") || *span == "dashboard";
    let commands: Vec<&str> = code_spans().filter(is_command).filter(|span| *span != "tellonce install").collect();
    assert!(commands.len() > 15);
    for command in commands {
        let words: Vec<&str> = command.split(' ').map(|word| if word == "ID" { ID } else { word }).collect();
        let ran = furnished().run(words[0], &words[1..], FINGERPRINT);
        assert!(ran.code == 0 && !ran.out.is_empty(), "{command}: {ran:?}");
    }
}

#[test]
fn every_tool_call_that_the_skill_spells_out_works_and_no_other_tool_is_paid_for() {
    let calls: Vec<(&str, &str)> = code_spans().filter_map(|span| span.strip_suffix('}')?.split_once(" {")).collect();
    for (tool, fields) in &calls {
        let field = |field: &'static str| match field.split_once(": ") {
            Some((name, value)) => (name, value.trim_matches('"')),
            None if field == "id" => (field, ID),
            None if field == "fingerprint" => (field, FINGERPRINT),
            None => (field, "never run tar"),
        };
        let arguments: Value = fields.split(", ").filter(|field| !field.is_empty()).map(field).collect();
        assert!(call(&furnished(), tool, arguments).is_ok_and(|text| !text.is_empty()), "{tool} {fields}");
    }
    let offered = request(&Scratch::new(), "tools/list", json!({}))["tools"].take();
    let names = offered.as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap());
    assert_eq!(names.filter(|name| !calls.iter().any(|(tool, _)| tool == name)).collect::<Vec<_>>(), ["manage_notes"]);
    assert!(["\"null\"", "$schema"].iter().all(|noise| !offered.to_string().contains(noise)), "{offered}");
}

#[test]
fn the_tools_explain_switch_and_undo() {
    let scratch = Scratch::told(&[UV]);
    scratch.session().bash("pip install httpx");
    assert_has(&call(&scratch, "show", json!({"what": "why"})).unwrap(), &["denied", "pip install httpx", UV]);
    assert_has(&call(&scratch, "show", json!({"what": "rule"})).unwrap_err(), &["needs `id`"]);
    call(&scratch, "forget_rule", json!({"id": ID})).unwrap();
    call(&scratch, "manage_rules", json!({"command": "undo"})).unwrap();
    assert_eq!(scratch.ids(), [ID]);

    assert_has(&call(&scratch, "set_mode", json!({"mode": "full"})).unwrap_err(), &["pt-mode full"]);
    call(&scratch, "set_mode", json!({"mode": "observe", "only_this_project": true})).unwrap();
    assert_has(&scratch.ok("pt-mode", &[]), &["observe", "for the project"]);
}

#[test]
fn a_long_list_of_rules_is_cut_and_can_be_narrowed() {
    let scratch = Scratch::told(&[UV]);
    let folder = scratch.place("project_memory");
    for n in 0..150 {
        scratch.put(folder.join(format!("{n}.md")), format!("---\natomic_id: r-{n}\ndescription: habit {n}\n---\n"));
    }
    let list = |arguments| call(&scratch, "list_rules", arguments).unwrap();
    assert_has(&list(json!({})), &["And 51 more"]);
    let narrowed = list(json!({"about": "PIP"}));
    assert!(narrowed.contains(ID) && narrowed.lines().count() == 2, "{narrowed}");
    assert_has(&list(json!({"about": "cargo"})), &["No rule has"]);
}

#[test]
fn the_guard_asks_about_a_switch_or_an_undo_unless_the_user_wanted_it() {
    let scratch = Scratch::told(&[UV]);
    for (wish, tool, input) in [
        ("switch to observe mode", "set_mode", json!({"mode": "observe"})),
        ("turn tellonce off here", "set_mode", json!({"mode": "off", "only_this_project": true})),
    ] {
        let (session, tool) = (scratch.session(), format!("mcp__tellonce__{tool}"));
        assert_eq!(session.tool(&tool, input.clone()).verdict(), "ask", "{input}");
        session.prompt(wish);
        assert!(session.tool(&tool, input).is_silent(), "{wish}");
    }
    let session = scratch.session();
    assert_eq!(session.tool("tellonce-manage_rules", json!({"command": "undo"})).verdict(), "ask");
    assert!(session.tool("tellonce-manage_rules", json!({"command": "mend"})).is_silent());
    assert!(session.tool("tellonce-set_mode", json!({"mode": "enforce"})).is_silent());
}

#[test]
fn a_request_that_only_points_gets_past_the_guard_and_one_about_the_work_does_not() {
    let scratch = Scratch::told(&[UV]);
    let verdict = |message: &str| {
        let session = scratch.session();
        session.prompt(message);
        session.bash("pt-mode observe").verdict()
    };
    for message in [
        "Forget the second one.",
        "can you drop 2 and 3?",
        "dismiss p1",
        "it replaces the old one",
        "observe mode, please",
        "turn off blocking",
        "删掉第二条",
        "quita la segunda",
        "/tellonce:tellonce switch to observe",
        "$tellonce use observe mode",
    ] {
        assert_eq!(verdict(message), "", "{message}");
    }
    for message in [
        "delete it",
        "remove the second test",
        "don't forget the second one",
        "what is observe mode?",
        "删掉第二个文件",
        "/tellonce list my rules",
        "/review switch to observe",
    ] {
        assert_eq!(verdict(message), "ask", "{message}");
    }
}

#[test]
fn a_yes_to_the_agents_proposal_is_not_asked_for_twice() {
    let scratch = Scratch::told(&[UV]);
    let proposal = "tool-pref-001 has not come up in 90 days.\n\nShall I forget it?";
    for (reply, answer, verdict) in [
        (proposal, "yes", ""),
        (proposal, "no", "ask"),
        ("I kept to tool-pref-001. Shall I commit?", "yes", "ask"),
        ("Shall I delete the old branch?", "yes", "ask"),
    ] {
        let session = scratch.session();
        session.prompt("Tidy up my rules.");
        session.stop_at("verify-compliance", reply, false);
        session.prompt(answer);
        assert_eq!(session.tool("tellonce-forget_rule", json!({"id": ID})).verdict(), verdict, "{reply} {answer}");
    }
}
