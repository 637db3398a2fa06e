use std::path::{Path, PathBuf};

use serde_json::json;

use super::*;
use crate::action::{Content, FileRequest, ToolCall};

impl Event {
    fn has_succeeded(&self) -> bool {
        matches!(self.progress(None), Some(Progress::Ended(ending)) if ending.succeeded)
    }
}

fn payloads() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/hosts/payloads")
}

fn real(name: &str) -> Event {
    decode(&std::fs::read_to_string(payloads().join(name)).unwrap(), name.split('/').next().unwrap().parse().ok())
        .unwrap()
}

#[test]
fn every_real_payload_decodes_to_what_its_name_says() {
    let files = Host::ALL.iter().flat_map(|host| walkdir::WalkDir::new(payloads().join(host.name())));
    let files = files.map(|entry| entry.unwrap().into_path());
    let files: Vec<PathBuf> = files.filter(|path| path.extension().is_some_and(|ending| ending == "json")).collect();
    assert!(files.len() > 70);
    for path in files {
        let name = path.strip_prefix(payloads()).unwrap().to_str().unwrap();
        let event = real(name);
        let is_known = |tool: &Tool| matches!(tool, Tool::Ours { .. }) == name.contains("mcp") && *tool != Tool::Other;
        let expected: &[&str] = match &event.kind {
            EventKind::SessionStart(_) => &["/sessionstart"],
            EventKind::SubagentStart => &["/subagentstart"],
            EventKind::BeforeCompaction => &["/precompact"],
            EventKind::Prompt(_) => &["/userpromptsubmit"],
            EventKind::BeforeTool(tool) if is_known(tool) => &["/pretooluse"],
            EventKind::AfterTool { tool, .. } if is_known(tool) => &["/posttooluse"],
            EventKind::Stop { sent_back, .. } if *sent_back == name.contains("after-block") => &["/stop", "/agentstop"],
            EventKind::SessionEnd => &["/sessionend"],
            _ => &["/subagentstop", "/userprompttransformed"],
        };
        assert!(expected.iter().any(|start| name.to_lowercase().contains(start)), "{name}: {event:?}");
        assert!(name.starts_with(event.host.name()) && event.session != "unknown" && event.cwd.is_some(), "{name}");
    }
}

#[test]
fn every_host_conforms() {
    use rehearsal::{Cue, hear, payload};
    for host in Host::ALL {
        let play = |cue| decode(&payload(host, "one", Path::new("/shop"), cue).to_string(), None).unwrap();
        let (start, prompt, call) = (play(Cue::SessionStart), play(Cue::Prompt("Hi")), play(Cue::Shell("ls")));
        assert!([&start, &prompt, &call].iter().all(|it| it.host == host && it.session == "one"), "{host}");
        assert!(prompt.identity.is_some(), "{host} cannot tell a prompt that is delivered twice");
        assert_eq!(
            (&start.kind, &prompt.kind),
            (&EventKind::SessionStart(Start::Fresh), &EventKind::Prompt("Hi".into()))
        );
        assert_eq!(call.kind, EventKind::BeforeTool(Tool::Call(ToolCall::bash("ls"))), "{host}");

        let heard = |event, outcome| hear(host, &host.adapter().encode(event, &outcome)).unwrap();
        let told = heard(&prompt, Outcome { ruling: None, context: vec!["c".into()], notices: vec!["n".into()] });
        assert_eq!([told.context.unwrap(), told.notice.unwrap()], ["<tellonce>\nc\n</tellonce>", "n"], "{host}");
        let denied = heard(&call, Outcome { ruling: Some(Ruling::Deny("no".into())), ..Outcome::default() });
        assert_eq!(denied.denial.as_deref(), Some("no"), "{host}");

        let Spec { folder: (folder, variable), session_variable, .. } = *host.spec();
        let env = Environment::with(&[(variable, "/moved"), (session_variable, "one")]);
        assert_eq!(
            (host.folder_given(&env, Path::new("/me")), calling_session(&env)),
            ("/moved".into(), Some((host, "one")))
        );
        assert_eq!(host.folder_given(&Environment::with(&[]), Path::new("/me")), Path::new("/me").join(folder));
        assert_eq!((host.name().parse::<Host>().unwrap(), json!(host)), (host, json!(host.name())));
    }
}

#[test]
fn a_new_file_is_the_same_change_from_every_tool() {
    for name in [
        "claude/PreToolUse-write",
        "copilot/PreToolUse-write",
        "copilot/PreToolUse-apply_patch-add",
        "codex/PreToolUse-apply_patch-add",
    ] {
        let EventKind::BeforeTool(Tool::Call(ToolCall::Files(requests))) = real(&format!("{name}.json")).kind else {
            panic!("{name}")
        };
        assert!(
            matches!(&requests[..], [FileRequest::Put { path, content: Content::Whole(text) }] if path.ends_with("a.py") && text == "x = 1\n")
        );
    }
}

#[test]
fn a_failed_command_is_known_on_every_host() {
    let failed = [
        "claude/PostToolUseFailure-shell",
        "copilot/PostToolUse-shell-nonzero",
        "copilot/camel/postToolUse-shell-nonzero",
    ];
    assert_eq!(failed.map(|name| real(&format!("{name}.json")).has_succeeded()), [false; 3]);
    for host in Host::ALL {
        assert!(real(&format!("{}/PostToolUse-shell.json", host.name())).has_succeeded(), "{host}");
    }
    let mut codex = real("codex/PostToolUse-shell-nonzero.json");
    codex.transcript = Some(payloads().join("codex/transcript.jsonl"));
    codex.call_id = Some("call_52f7a942b0de49f6".into());
    assert!(!codex.has_succeeded());
}

#[test]
fn copilots_reply_comes_from_this_turn_of_the_transcript() {
    let mut stop = real("copilot/Stop.json");
    stop.transcript = Some(payloads().join("copilot/transcript.jsonl"));
    assert_eq!(stop.reply().as_deref(), Some("Understood."));
    stop.timestamp = Some("2027-01-01T00:00:00.000Z".into());
    assert_eq!(stop.reply(), None);
}

#[test]
fn the_payload_outranks_the_flag_and_a_subagent_shares_the_session() {
    let text = std::fs::read_to_string(payloads().join("copilot/PreToolUse-shell-in-subagent.json")).unwrap();
    let event = decode(&text, Some(Host::Claude)).unwrap();
    assert_eq!((event.host, event.session), (Host::Copilot, real("copilot/SubagentStart.json").session));
}

#[test]
fn each_host_gets_its_own_shape_and_silence_is_empty() {
    let outcome = Outcome { ruling: None, context: vec!["c".into()], notices: vec!["n".into()] };
    let lines = |host: Host, outcome: &Outcome| {
        let output = host.adapter().encode(&real(&format!("{}/UserPromptSubmit.json", host.name())), outcome);
        output.lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<Value>>()
    };
    let context = "<tellonce>\nc\n</tellonce>";
    let nested = [
        json!({"hookSpecificOutput": {"hookEventName": "UserPromptSubmit", "additionalContext": context}, "systemMessage": "n"}),
    ];
    assert_eq!(lines(Host::Claude, &outcome), nested);
    assert_eq!(lines(Host::Codex, &outcome), nested);
    assert_eq!(
        lines(Host::Copilot, &outcome),
        [json!({"type": "progress", "message": "n"}), json!({"additionalContext": context})]
    );
    assert!(Host::ALL.iter().all(|host| lines(*host, &Outcome::default()).is_empty()));
}

#[test]
fn half_an_emoji_does_not_cost_the_event() {
    let input = r#"{"hook_event_name": "UserPromptSubmit", "prompt": "\ud83d \ud83d\ude00 \\ud83d"}"#;
    assert_eq!(decode(input, None).unwrap().kind, EventKind::Prompt("\u{fffd} 😀 \\ud83d".into()));
}

#[test]
fn the_bash_tool_is_powershell_on_windows_except_on_claude() {
    let dialects = |cwd: &str| {
        let call =
            json!({"hook_event_name": "PreToolUse", "cwd": cwd, "tool_name": "Bash", "tool_input": {"command": "ls"}});
        [Host::Claude, Host::Copilot, Host::Codex].map(|host| {
            match decode(&call.to_string(), Some(host)).unwrap().kind {
                EventKind::BeforeTool(Tool::Call(ToolCall::Shell { dialect, .. })) => dialect,
                other => panic!("{other:?}"),
            }
        })
    };
    assert_eq!(dialects(r"C:\shop"), [Dialect::Posix, Dialect::PowerShell, Dialect::PowerShell]);
    assert_eq!(dialects("/shop"), [Dialect::Posix; 3]);
}
