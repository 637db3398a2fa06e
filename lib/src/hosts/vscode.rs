//! VS Code's local agent, from its documentation and source: Claude Code's dialect, with every answer nested.

use anyhow::Result;
use serde_json::{Value, json};

use super::copilot;
pub use super::copilot::Transcript;
pub use super::one_shot::impossible as prepare;
use super::setup::{Hooks, Marks, OwnFiles, Registration, Setup, template};
use super::{Adapter, Compaction, Event, EventKind, Folder, Host, Likeness, Outcome, Ruling, Spec, Tool, wire};
use crate::action::ToolCall;
use crate::base::jsonc::Flavour;
use crate::base::text::random_id;

const FOLDER: Folder = if cfg!(windows) {
    Folder { usual: "AppData/Roaming/Code/User", variable: "APPDATA", below: "Code/User" }
} else if cfg!(target_os = "macos") {
    Folder { usual: "Library/Application Support/Code/User", variable: "", below: "" }
} else {
    Folder { usual: ".config/Code/User", variable: "XDG_CONFIG_HOME", below: "Code/User" }
};

pub const SPEC: Spec = Spec {
    compaction: Compaction::Announced,
    is_editor: true,
    project_instructions: &["AGENTS.md", "CLAUDE.md", ".github/copilot-instructions.md", ".github/instructions"],
    settings_folders: &[".vscode"],
    json: Flavour::CommentsAndCommas,
    ..Spec::new(&["code"], FOLDER, "timestamp")
};

/// Not in `~/.copilot/hooks`, which Copilot CLI would run too.
const FILES: OwnFiles = OwnFiles {
    hooks: Hooks::Listed { settings: "settings.json", key: "chat.hookFilesLocations" },
    servers: Some(("mcp.json", "servers")),
    has_skills: false,
};

pub const SETUP: Setup = Setup {
    is_tried: false,
    marks: Marks::Utf8,
    projects_hooks: &[".github/hooks"],
    speak: |payload| payload["transcript_path"] = "/transcripts/none.jsonl".into(),
    ..Setup::new(Registration::Own(FILES), template!("vscode.json"), template!("mcp/vscode.json"))
};

pub struct VsCode;

impl Adapter for VsCode {
    fn likeness(&self, payload: &Value) -> Likeness {
        let is_timed = payload["timestamp"].is_string() && payload["hook_event_name"].is_string();
        Likeness::of(
            is_timed && payload["transcript_path"].as_str().is_some_and(|it| wire::is_in(it, "transcripts", "")),
            is_timed,
        )
    }

    fn decode(&self, mut payload: Value) -> Result<Event> {
        if let Some(name) =
            payload["tool_name"].as_str().filter(|it| !it.contains("__")).and_then(|it| it.strip_prefix("mcp_"))
        {
            payload["tool_name"] = format!("mcp__{}", name.replacen('_', "__", 1)).into();
        }
        if payload["tool_name"] == "create_and_run_task" {
            let task = &payload["tool_input"]["task"];
            let words = [&task["command"]].into_iter().chain(task["args"].as_array().into_iter().flatten());
            let line = words.filter_map(Value::as_str).collect::<Vec<_>>().join(" ");
            (payload["tool_name"], payload["tool_input"]) =
                ("run_in_terminal".into(), json!({"command": line, "isBackground": true}));
        }
        let mut event = wire::decode(Host::VsCode, &payload)?;
        if let EventKind::AfterTool { tool: Tool::Call(ToolCall::Shell { .. }), succeeded, output } = &mut event.kind {
            let code =
                output.trim_end().lines().next_back().and_then(|last| last.strip_prefix("Command exited with code "));
            *succeeded = Some(code.is_none_or(|code| code == "0"));
            let input = &payload["tool_input"];
            event.job_id = (input["isBackground"] == true || input["mode"] == "async").then(random_id);
        }
        Ok(event)
    }

    fn encode(&self, event: &Event, outcome: &Outcome) -> String {
        let mut output = wire::output(&event.name, outcome);
        if let Some(Ruling::SendBack(reason)) = &outcome.ruling {
            output["hookSpecificOutput"] = json!({"hookEventName": event.name, "decision": "block", "reason": reason});
        }
        wire::line(&output)
    }

    fn plugin_prefix(&self) -> Option<&'static str> {
        Some("mcp__tellonce__")
    }

    fn may_be_shadowed(&self, event: &Event) -> bool {
        copilot::names_our_server(event, &[".vscode/mcp.json", ".mcp.json"])
    }

    fn final_reply(&self, event: &Event, _given: Option<&str>) -> Option<String> {
        copilot::reply_in_transcript(event)
    }
}
