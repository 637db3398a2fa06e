//! OpenCode, whose events come through `hooks/opencode.js`, and whose history is a database.

use std::path::PathBuf;

use anyhow::{Context, Result};
use chrono::DateTime;
use rusqlite::{Connection, OpenFlags};
use serde_json::{Value, json};

use super::one_shot::Question;
use super::rehearsal::Heard;
use super::setup::{Hooks, OwnFiles, Registration, Setup, template};
pub use super::transcript::Absent as Transcript;
use super::transcript::{Said, action_of, from_folder};
use super::{Adapter, Compaction, Event, EventKind, Folder, Host, Likeness, Outcome, Ruling, Spec, Tool, wire};
use crate::action::ToolCall;
use crate::base::environment::Environment;
use crate::base::jsonc::Flavour;
use crate::base::{files, jsonc};

pub const SPEC: Spec = Spec {
    events: &[
        ("session.start", "SessionStart"),
        ("session.compacted", "PreCompact"),
        ("chat.message", "UserPromptSubmit"),
        ("tool.execute.before", "PreToolUse"),
        ("tool.execute.after", "PostToolUse"),
        ("session.idle", "Stop"),
    ],
    compaction: Compaction::Announced,
    user_instructions: &["AGENTS.md"],
    project_instructions: &["AGENTS.md"],
    settings_folders: &["opencode/plugins"],
    json: Flavour::CommentsAndCommas,
    ..Spec::new(
        &["opencode"],
        Folder { usual: ".config/opencode", variable: "XDG_CONFIG_HOME", below: "opencode" },
        "message_id",
    )
};

const FILES: OwnFiles = OwnFiles {
    hooks: Hooks::Script { path: "plugins/tellonce.js", text: template!("opencode.js") },
    servers: None,
    has_skills: true,
};

pub const SETUP: Setup = Setup {
    loads: |file, root, _| {
        (files::is_within(file, &root.join("CLAUDE.md")) && !root.join("AGENTS.md").exists()).then_some(true)
    },
    history: Some(history),
    speak,
    ..Setup::new(Registration::Own(FILES), template!("opencode.json"), template!("mcp/opencode.json"))
};

pub struct OpenCode;

impl Adapter for OpenCode {
    fn likeness(&self, payload: &Value) -> Likeness {
        Likeness::of(payload["opencode_hook"].is_string(), false)
    }

    fn decode(&self, payload: Value) -> Result<Event> {
        let (input, output, session) = (&payload["input"], &payload["output"], &payload["session"]);
        let parts = output["parts"].as_array().into_iter().flatten().filter(|part| part["synthetic"] != true);
        let prompt: Vec<&str> = parts.filter_map(|part| part["text"].as_str()).collect();
        let is_subagent = session["parent"].is_string();
        let starts_subagent = is_subagent && payload["opencode_hook"] == "session.start";
        let mut event = wire::decode(
            Host::OpenCode,
            &json!({
                "hook_event_name": if starts_subagent { Some("SubagentStart") } else { payload["opencode_hook"].as_str() },
                "session_id": payload["root"],
                "agent_id": session["id"].as_str().filter(|_| is_subagent),
                "cwd": payload["directory"],
                "source": if session["isNew"] == true { "startup" } else { "resume" },
                "message_id": output["message"]["id"],
                "prompt": prompt.join("\n"),
                "tool_name": input["tool"].as_str().map(|name| with_server(name, &payload["servers"])),
                "tool_input": input.get("args").unwrap_or(&output["args"]),
                "tool_use_id": input["callID"],
                "tool_response": output["output"],
                "last_assistant_message": session["reply"],
                // After the user has broken a turn off, too, nothing may start it again.
                "stop_hook_active": session["wasSentBack"] == true || session["hasFailed"] == true,
            }),
        )?;
        match &mut event.kind {
            EventKind::Prompt(text) if text.is_empty() || session["isCommand"] == true => event.kind = EventKind::Other,
            EventKind::BeforeCompaction if is_subagent => event.kind = EventKind::Other,
            EventKind::AfterTool { tool: Tool::Call(ToolCall::Shell { .. }), succeeded, .. } => {
                *succeeded = Some(output["metadata"]["exit"] == 0)
            }
            EventKind::AfterTool { succeeded, .. } => *succeeded = Some(output["isError"] != true),
            _ => {}
        }
        Ok(event)
    }

    fn encode(&self, _event: &Event, outcome: &Outcome) -> String {
        let ruling = match &outcome.ruling {
            Some(Ruling::Deny(reason) | Ruling::Ask(reason)) => Some(("denial", reason.clone())),
            Some(Ruling::SendBack(reason)) => Some(("sendBack", reason.clone())),
            _ => None,
        };
        let notice = (!outcome.notices.is_empty()).then(|| ("notice", outcome.notices.join("\n")));
        wire::line(&[ruling, notice, wire::context(outcome).map(|it| ("context", it))].into_iter().flatten().collect())
    }

    fn hear(&self, line: &Value) -> Heard {
        let [context, notice, denial] = ["context", "notice", "denial"].map(|key| wire::string(line, key));
        Heard { context, notice, denial }
    }

    fn can_ask(&self) -> bool {
        false
    }

    fn takes_context_before_a_tool(&self) -> bool {
        false
    }
}

/// It joins a server's name and its tool's with `_`, which either may hold.
fn with_server(tool: &str, servers: &Value) -> String {
    let spelt = |name: &str| name.replace(|it: char| !it.is_ascii_alphanumeric() && it != '-', "_");
    let names = servers.as_array().into_iter().flatten().filter_map(Value::as_str).map(spelt);
    let split = names.filter_map(|server| Some((tool.strip_prefix(&server)?.strip_prefix('_')?, server)));
    split
        .max_by_key(|(_, server)| server.len())
        .map_or(tool.to_owned(), |(own, server)| format!("mcp__{server}__{own}"))
}

fn speak(payload: &mut Value) {
    let it = payload.take();
    *payload = json!({
        "opencode_hook": it["hook_event_name"], "directory": it["cwd"], "root": it["session_id"], "servers": ["tellonce"],
        "session": {"id": it["session_id"], "isNew": it["source"] == "startup", "reply": it["last_assistant_message"], "wasSentBack": it["stop_hook_active"]},
        "input": {"tool": it["tool_name"], "callID": it["tool_use_id"], "args": it["tool_input"]},
        "output": {"message": {"id": it["message_id"]}, "parts": [{"text": it["prompt"]}]},
    });
}

/// The user's texts and the agent's calls, in the sessions that no agent started.
const PARTS: &str = "SELECT session.id, session.directory, message.time_created, part.data FROM part
    JOIN message ON message.id = part.message_id JOIN session ON session.id = part.session_id
    WHERE session.parent_id IS NULL AND json_valid(part.data) AND json_valid(message.data)
    AND part.data ->> 'type' = iif(message.data ->> 'role' = 'user', 'text', 'tool')
    ORDER BY session.id, message.time_created, part.id";

fn history(env: &Environment, take: &mut dyn FnMut(Said)) -> Result<usize> {
    let data = env.var("XDG_DATA_HOME").map_or(env.user_home()?.join(".local/share"), PathBuf::from);
    let path = data.join("opencode").join(env.var("OPENCODE_DB").unwrap_or("opencode.db"));
    let mut read = || {
        let database = Connection::open_with_flags(&path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        let mut statement = database.prepare(PARTS)?;
        let (mut rows, mut sessions, mut current, mut after) = (statement.query([])?, 0, String::new(), None);
        while let Some(row) = rows.next()? {
            let (session, folder, time, part): (String, String, i64, String) = row.try_into()?;
            if session != current {
                (current, after, sessions) = (session, None, sessions + 1);
            }
            let (part, folder): (Value, PathBuf) = (serde_json::from_str(&part)?, folder.into());
            match wire::string(&part, "text") {
                Some(_) if part["synthetic"] == true => {}
                Some(text) => take(Said {
                    text,
                    time: DateTime::from_timestamp_millis(time),
                    folder: Some(folder),
                    after: after.take(),
                }),
                None => {
                    after = action_of(&part["tool"], &part["state"]["input"]).map(|it| from_folder(it, Some(&folder)))
                }
            }
        }
        anyhow::Ok(sessions)
    };
    if path.is_file() { read().with_context(|| path.display().to_string()) } else { Ok(0) }
}

/// With no plugin, no tool, no MCP server and no record.
pub fn prepare(question: &mut Question) -> Result<()> {
    let users = Value::Object(
        jsonc::parse(&(question.output_of)(&["debug", "config", "--pure"])?).context("its settings cannot be read")?,
    );
    let mut settings = Value::Object(jsonc::parse(question.env.var("OPENCODE_CONFIG_CONTENT").unwrap_or_default())?);
    let servers = users["mcp"].as_object().into_iter().flat_map(|servers| servers.keys());
    settings["mcp"] = servers.map(|name| (name, json!({"enabled": false}))).collect();
    settings["share"] = "disabled".into();
    settings["agent"] = json!({"tellonce": {"mode": "primary", "permission": {"*": "deny"}}});
    question.command.env("OPENCODE_CONFIG_CONTENT", settings.to_string()).env("OPENCODE_DB", ":memory:");
    // It goes by this variable, and not by where it is started.
    question.command.env("PWD", question.folder).args(["run", "--pure", "--agent=tellonce", "--title=tellonce"]);
    Ok(())
}
