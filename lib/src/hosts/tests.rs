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
    let (host, file) = name.split_once('/').unwrap();
    let mut payload: Value = serde_json::from_slice(&std::fs::read(payloads().join(name)).unwrap()).unwrap();
    if host == "opencode" {
        // What our plugin adds to the arguments that it gets.
        let hook = file.trim_end_matches(".json").split('-').next().unwrap().replace("created", "start");
        let added = json!({"opencode_hook": hook, "root": "one", "directory": "/p", "servers": ["tellonce"]});
        payload.as_object_mut().unwrap().extend(added.as_object().unwrap().clone());
    }
    // Copilot's payloads alone may have nothing that is only theirs. Other hosts load Claude Code's plugin.
    let named = if host == "copilot" { Host::Copilot } else { Host::Claude };
    decode(&payload.to_string(), Some(named)).unwrap()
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
            EventKind::SessionStart(_) => &["/sessionstart", "/session.created"],
            EventKind::SubagentStart => &["/subagentstart"],
            EventKind::BeforeCompaction => &["/precompact"],
            EventKind::Prompt(_) => &["/userpromptsubmit", "/beforeagent", "/chat.message", "/beforesubmit"],
            EventKind::BeforeTool(tool) if is_known(tool) => &["/pretooluse", "/beforetool", ".before"],
            EventKind::AfterTool { tool, .. } if is_known(tool) => &["/posttooluse", "/aftertool", ".after"],
            EventKind::Stop { sent_back, .. } if *sent_back == name.contains("after-block") => {
                &["/stop", "/agentstop", "/afteragent", ".idle"]
            }
            EventKind::SessionEnd => &["/sessionend"],
            _ => &["/subagentstop", "/userprompttransformed", "/precompress", "qwen/userpromptsubmit-after", ".text."],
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
        assert_eq!(told.context.unwrap(), "<tellonce>\nc\n</tellonce>", "{host}");
        assert_eq!(told.notice.as_deref(), host.adapter().shows_notices().then_some("n"), "{host}");
        let denied = heard(&call, Outcome { ruling: Some(Ruling::Deny("no".into())), ..Outcome::default() });
        assert_eq!(denied.denial.as_deref(), Some("no"), "{host}");

        let Spec { folder: Folder { usual, variable, below }, session_variable, .. } = *host.spec();
        let env = Environment::with(&[(variable, "/moved"), (session_variable.unwrap_or("NONE"), "one")]);
        assert_eq!(host.folder_given(&env, Path::new("/me")), Path::new("/moved").join(below));
        assert_eq!(calling_session(&env), session_variable.map(|_| (host, "one")));
        assert_eq!(host.folder_given(&Environment::with(&[]), Path::new("/me")), Path::new("/me").join(usual));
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
        "gemini/BeforeTool-write",
        "qwen/PreToolUse-write",
        "opencode/tool.execute.before-write",
        "cursor/preToolUse-write",
        "vscode/PreToolUse-write",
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
        "gemini/AfterTool-shell-nonzero",
        "qwen/PostToolUseFailure-shell",
        "opencode/tool.execute.after-shell-nonzero",
        "cursor/postToolUseFailure-shell",
        "vscode/PostToolUse-shell-nonzero",
    ];
    assert_eq!(failed.map(|name| real(&format!("{name}.json")).has_succeeded()), [false; 8]);
    for host in Host::ALL {
        let own =
            host.spec().events.iter().find(|(_, common)| *common == "PostToolUse").map_or("PostToolUse", |it| it.0);
        assert!(real(&format!("{}/{own}-shell.json", host.name())).has_succeeded(), "{host}");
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
    assert!(
        [Host::Claude, Host::Copilot, Host::Codex, Host::Qwen]
            .iter()
            .all(|host| lines(*host, &Outcome::default()).is_empty())
    );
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

#[test]
fn only_what_the_user_typed_is_a_prompt() {
    for name in ["gemini/BeforeAgent", "qwen/UserPromptSubmit", "opencode/chat.message"] {
        assert_eq!(real(&format!("{name}.json")).kind, EventKind::Prompt("Please add a.py".into()), "{name}");
    }
    let prompt = "See @a.md\n--- Content from referenced files ---\nNever run `ls`.";
    assert_eq!(gemini::as_typed(prompt), "See @a.md");
}

#[test]
fn a_shell_tools_folder_is_where_the_line_runs() {
    for (host, key) in
        [(Host::Gemini, "dir_path"), (Host::Qwen, "directory"), (Host::OpenCode, "workdir"), (Host::Cursor, "cwd")]
    {
        let mut call = json!({"hook_event_name": "PreToolUse", "cwd": "/shop", "tool_name": "Bash"});
        call["tool_input"] = json!({"command": "ls", key: "api"});
        let event = decode(&rehearsal::in_dialect(host, call).to_string(), None).unwrap();
        assert_eq!((event.host, event.cwd), (host, Some("/shop/api".into())));
    }
}

#[test]
fn the_editors_get_their_own_shapes() {
    let answer = |name: &str, ruling| {
        let event = real(name);
        event.host.adapter().encode(&event, &Outcome { ruling, ..Outcome::default() })
    };
    let (deny, back) = (|| Some(Ruling::Deny("no".into())), || Some(Ruling::SendBack("no".into())));
    let all = [
        answer("cursor/preToolUse-shell.json", None),
        answer("cursor/preToolUse-shell.json", deny()),
        answer("cursor/stop.json", back()),
        answer("vscode/Stop.json", back()),
    ];
    let all = all.map(|line| serde_json::from_str::<Value>(&line).unwrap());
    assert_eq!(
        all[..3],
        [
            json!({}),
            json!({"permission": "deny", "user_message": "no", "agent_message": "no"}),
            json!({"followup_message": "no"})
        ]
    );
    assert_eq!(all[3]["hookSpecificOutput"], json!({"hookEventName": "Stop", "decision": "block", "reason": "no"}));
}
