//! What a user asks for in chat: the skill, the tools that it names, and the guard.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::scratch::{Scratch, assert_has, steady};

const SKILL: &str = include_str!("../../hooks/skills/tellonce/SKILL.md");
const UV: &str = "use uv, not pip";
const ID: &str = "tool-pref-001";
const FINGERPRINT: &str = "{checks: [{command: {forbid: pip}}], examples: {block: pip list, allow: ls}}";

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
    assert!(commands.len() > 5);
    for command in commands {
        let words: Vec<&str> = command.split(' ').map(|word| if word == "ID" { ID } else { word }).collect();
        let ran = furnished().run(words[0], &words[1..], FINGERPRINT);
        assert!(ran.code == 0 && !ran.out.is_empty(), "{command}: {ran:?}");
    }
}

#[test]
fn every_tool_call_that_the_skill_spells_out_works() {
    let calls: Vec<(&str, &str)> = code_spans().filter_map(|span| span.strip_suffix('}')?.split_once(" {")).collect();
    assert!(calls.len() > 10);
    for (tool, fields) in &calls {
        let field = |field: &'static str| match field.split_once(": ") {
            Some((name, value)) => (name, value.trim_matches('"')),
            None if field == "id" => (field, ID),
            None if field == "fingerprint" => (field, FINGERPRINT),
            None => (field, "about pip and tar"),
        };
        let mut arguments: Value = fields.split(", ").filter(|field| !field.is_empty()).map(field).collect();
        let scratch = furnished();
        if *tool == "retire_note" {
            arguments["id"] = scratch.note("Labels expire", &[]).into();
        }
        let session = scratch.session();
        session.prompt("Something about pip and tar.");
        let called = session.calls(tool, arguments);
        assert!(called.reply.as_ref().is_ok_and(|text| !text.is_empty()), "{tool} {fields}: {called:?}");
    }
}

#[test]
fn the_tools_explain_switch_and_undo() {
    let scratch = Scratch::told(&[UV]);
    scratch.session().bash("pip install httpx");
    assert_has(&scratch.call("show", json!({"what": "why"})).unwrap(), &["denied", "pip install httpx", UV]);
    assert_snapshot!(scratch.call("show", json!({"what": "rule"})).unwrap_err(), @"tellonce: a rule needs `id`. Nothing was changed.");
    scratch.call("forget_rule", json!({"id": ID})).unwrap();
    scratch.call("manage_rules", json!({"command": "undo"})).unwrap();
    assert_eq!(scratch.ids(), [ID]);

    assert_snapshot!(scratch.call("set_mode", json!({"mode": "full"})).unwrap_err(), @"tellonce: `full` sends turns to a model on the user's account, so run `pt-mode full`. Nothing was changed.");
    scratch.call("set_mode", json!({"mode": "observe", "only_this_project": true})).unwrap();
    assert_snapshot!(scratch.ok("pt-mode", &[]), @r"
    mode: observe (records and reminds, and never blocks)
    set for the project shop; `pt-mode --project default` follows your own mode again
    ");
}

#[test]
fn a_long_list_of_rules_is_cut_and_can_be_narrowed() {
    let scratch = Scratch::told(&[UV]);
    let folder = scratch.place("project_memory");
    for n in 0..150 {
        scratch.put(folder.join(format!("{n}.md")), format!("---\natomic_id: r-{n}\ndescription: habit {n}\n---\n"));
    }
    let list = |arguments| scratch.call("list_rules", arguments).unwrap();
    assert_has(&list(json!({})), &["And 51 more"]);
    let narrowed = list(json!({"about": "PIP"}));
    assert!(narrowed.contains(ID) && narrowed.lines().count() == 2, "{narrowed}");
    assert_snapshot!(list(json!({"about": "cargo"})), @r"
    ID             SCOPE    EFFECT  RULE
    No rule has that word.
    ");
}

#[test]
fn the_guard_asks_about_a_switch_or_an_undo() {
    let scratch = Scratch::told(&[UV]);
    let session = scratch.session();
    session.prompt("switch to observe mode, and undo the last change");
    for (tool, input, verdict) in [
        ("set_mode", json!({"mode": "observe"}), "ask"),
        ("set_mode", json!({"mode": "off", "only_this_project": true}), "ask"),
        ("manage_rules", json!({"command": "undo"}), "ask"),
        ("manage_rules", json!({"command": "mend"}), ""),
        ("set_mode", json!({"mode": "enforce"}), ""),
    ] {
        assert_eq!(session.tries(tool, input.clone()).verdict(), verdict, "{input}");
    }
}

#[test]
fn where_no_dialog_was_shown_a_yes_in_chat_answers_that_question_and_no_other() {
    let scratch = Scratch::told(&[UV, "Never run `tar`."]);
    let session = scratch.session_in("codex", &scratch.project);
    let forget = |id: &str| session.calls("forget_rule", json!({"id": id})).reply;
    assert_snapshot!(forget(ID).unwrap_err(), @r#"
    tellonce: allow this? It would forget tool-pref-001 "use uv, not pip".
    If no dialog put this to the user, ask them in chat: their "yes" allows it for that turn.
    "#);
    session.prompt("yes");
    assert!(forget("tool-pref-002").is_err() && forget(ID).is_ok());
    assert_eq!(scratch.ids(), ["tool-pref-002"]);
}

#[test]
fn tidying_up_drops_nothing_unasked_and_adds_the_missing_checks() {
    const REQUEST: &str = "Tidy up my rules.";
    let scratch = Scratch::new();
    for text in ["The button never turns blue", "Make it look like the mock-up", "Die Datenbank bleibt unangetastet"] {
        scratch.ok("tellonce", &["rule", "add", text]);
    }
    let session = scratch.session();
    assert_snapshot!(session.prompt(REQUEST).context(), @r"
    <tellonce>
    If they mean tellonce's rules, call its show with what: review.
    </tellonce>
    ");
    let listed = session.calls("show", json!({"what": "review"})).reply.unwrap();
    assert_snapshot!(steady(&listed), @r#"
    Review these rules with the user. Some were saved from a message by a program, with no reader.
    1. Find those that are no rule: a one-off instruction, a task's constraint, a bug report, a requirement for the software, a fragment of a paste, a duplicate. List them for the user with a reason each. Then call forget_rule once, with all their ids; the user is asked before anything goes.
    2. Where a rule has no check and a program could spot a violation, write one with change_rule, quoting the user's request.
    3. Where a check blocks more or less than its rule says, or the words do not stand alone, mend it with change_rule.
    Leave the rest as it is.

    - oth-pref-001 (project, [date]) "The button never turns blue" | no check
    - oth-pref-002 (project, [date]) "Make it look like the mock-up" | no check
    - oth-pref-003 (project, [date]) "Die Datenbank bleibt unangetastet" | no check
    "#);

    let mend = json!({"id": "oth-pref-003", "quote": REQUEST, "fingerprint": crate::agent::ban("dropdb")});
    assert_snapshot!(session.calls("change_rule", mend).unasked(), @r#"tellonce: updated oth-pref-003 "Die Datenbank bleibt unangetastet" (UPDATE). Blocks `dropdb`. Undo: `tellonce undo`"#);
    let both = json!({"id": "oth-pref-001, oth-pref-002"});
    let question = session.tries("forget_rule", both.clone());
    assert_eq!((question.verdict().as_str(), scratch.rules().len()), ("ask", 3));
    assert_snapshot!(question.reason(), @r#"
    tellonce: allow this? It would forget oth-pref-001 "The button never turns blue"; oth-pref-002 "Make it look like the mock-up".
    If no dialog put this to the user, ask them in chat: their "yes" allows it for that turn.
    "#);
    session.calls("forget_rule", both).asked();
    assert_eq!(scratch.ids(), ["oth-pref-003"]);
    scratch.ok("tellonce", &["undo"]);
    assert_eq!(scratch.rules().len(), 3);
}
