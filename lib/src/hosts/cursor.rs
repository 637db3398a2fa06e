//! Cursor, from its documentation and public reports. It also runs Claude Code's plugins, with these payloads.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::job::MAX_READ_BYTES;
pub use super::one_shot::impossible as prepare;
use super::rehearsal::Heard;
use super::setup::{Hooks, OwnFiles, Registration, Setup, template};
use super::transcript::{self, Format, Glance, action_of, text_of};
use super::{Adapter, Compaction, Event, EventKind, Folder, Host, Likeness, Outcome, Ruling, Spec, wire};
use crate::action::{LastAction, path_in};
use crate::base::{platform, tail};

pub const SPEC: Spec = Spec {
    session_variable: Some("CURSOR_CONVERSATION_ID"),
    events: &[
        ("sessionStart", "SessionStart"),
        ("preCompact", "PreCompact"),
        ("beforeSubmitPrompt", "UserPromptSubmit"),
        ("preToolUse", "PreToolUse"),
        ("postToolUse", "PostToolUse"),
        ("postToolUseFailure", "PostToolUseFailure"),
        ("stop", "Stop"),
        ("sessionEnd", "SessionEnd"),
    ],
    compaction: Compaction::Announced,
    is_editor: true,
    project_instructions: &["AGENTS.md", "CLAUDE.md", ".cursorrules", ".cursor/rules"],
    ..Spec::new(&["cursor-agent", "cursor"], Folder::new(".cursor", ""), "generation_id")
};

const FILES: OwnFiles =
    OwnFiles { hooks: Hooks::In("hooks.json"), servers: Some(("mcp.json", "mcpServers")), has_skills: true };

pub const SETUP: Setup = Setup {
    is_tried: false,
    projects_hooks: &[".cursor/hooks.json"],
    speak: |payload| {
        (payload["cursor_version"], payload["workspace_roots"]) = ("1".into(), json!([payload["cwd"].take()]))
    },
    ..Setup::new(Registration::Own(FILES), template!("cursor.json"), template!("mcp/cursor.json"))
};

/// It does not say which server a tool is of. `show` could be anyone's, and needs no hook.
const OUR_TOOLS: [&str; 14] = [
    "save_rule",
    "change_rule",
    "waive_rule",
    "forget_rule",
    "list_rules",
    "manage_rules",
    "answer_pending",
    "set_enforcement",
    "set_mode",
    "save_note",
    "retire_note",
    "read_notes",
    "manage_notes",
    "set_fingerprint",
];

pub struct Cursor;

impl Adapter for Cursor {
    fn likeness(&self, payload: &Value) -> Likeness {
        Likeness::of(
            payload["cursor_version"].is_string(),
            payload["conversation_id"].is_string() && payload["workspace_roots"].is_array(),
        )
    }

    fn decode(&self, mut payload: Value) -> Result<Event> {
        if let Some(input) = payload["tool_input"].as_str().and_then(transcript::parse) {
            payload["tool_input"] = input;
        }
        payload["cwd"] = folder(&payload).map(str::to_owned).into();
        if let Some(id) = wire::string(&payload, "conversation_id") {
            payload["session_id"] = id.into();
        }
        if let Some(tool) = payload["tool_name"].as_str().and_then(|name| name.strip_prefix("MCP:")) {
            payload["tool_name"] =
                format!("mcp__{}__{tool}", if OUR_TOOLS.contains(&tool) { "tellonce" } else { "server" }).into();
        }
        let result = payload["tool_output"].as_str().and_then(transcript::parse).unwrap_or_default();
        (payload["tool_response"], payload["error"]) = (result["output"].clone(), payload["error_message"].take());
        // After the user has broken a turn off, too, nothing may start it again.
        payload["stop_hook_active"] = (payload["loop_count"].as_u64() > Some(0)
            || payload["status"].as_str().is_some_and(|it| it != "completed"))
        .into();
        let mut event = wire::decode(Host::Cursor, &payload)?;
        match &mut event.kind {
            EventKind::AfterTool { .. } if payload["failure_type"] == "permission_denied" => {
                event.kind = EventKind::Other
            }
            EventKind::AfterTool { succeeded, .. } => {
                *succeeded = succeeded.or(Some(result["exitCode"].as_i64().is_none_or(|it| it == 0)))
            }
            _ => {}
        }
        Ok(event)
    }

    /// Never nothing, which some of its releases take for a denial.
    fn encode(&self, _event: &Event, outcome: &Outcome) -> String {
        let mut output = match &outcome.ruling {
            // Reports differ on which of the two reaches the model.
            Some(Ruling::Deny(it) | Ruling::Ask(it)) => {
                json!({"permission": "deny", "user_message": it, "agent_message": it})
            }
            Some(Ruling::SendBack(reason)) => json!({"followup_message": reason}),
            _ => json!({}),
        };
        wire::context(outcome).into_iter().for_each(|context| output["additional_context"] = context.into());
        format!("{output}\n")
    }

    fn hear(&self, line: &Value) -> Heard {
        let context = wire::string(line, "additional_context");
        let notice = context
            .as_ref()
            .and_then(|it| it.lines().find_map(|line| line.strip_prefix(super::TO_PASS_ON)))
            .map(Into::into);
        Heard { context, notice, denial: wire::string(line, "user_message") }
    }

    fn can_ask(&self) -> bool {
        false
    }

    fn takes_context_before_a_tool(&self) -> bool {
        false
    }

    fn shows_notices(&self) -> bool {
        false
    }

    fn final_reply(&self, event: &Event, _given: Option<&str>) -> Option<String> {
        let mut lines = tail::lines(event.transcript.as_ref()?, MAX_READ_BYTES >> 4);
        let last = lines.find_map(|line| transcript::parse(&line).filter(|entry| entry["role"].is_string()))?;
        text_of(&last["message"]["content"]).filter(|_| last["role"] == "assistant")
    }
}

/// Of a workspace's folders, the one that holds the call's file.
fn folder(payload: &Value) -> Option<&str> {
    // On Windows a root reads `/C:/shop`.
    fn plain(root: &str) -> &str {
        root.strip_prefix('/').filter(|it| platform::drive(it).is_some()).unwrap_or(root)
    }
    let mut roots = payload["workspace_roots"].as_array().into_iter().flatten().filter_map(Value::as_str).map(plain);
    let file = path_in(&payload["tool_input"]).unwrap_or_default();
    let around = roots.clone().filter(|root| Path::new(&file).starts_with(root)).max_by_key(|root| root.len());
    around.or(payload["cwd"].as_str().filter(|it| !it.is_empty()).map(plain)).or(roots.next())
}

/// It names no folder, so it proves quotes and is no history to import.
#[derive(Default)]
pub struct Transcript;

impl Format for Transcript {
    fn glance(&self, line: &str) -> Glance {
        match line.contains("\"tool_use\"") {
            true => Glance::ToolCall,
            false if line.contains("user_query") => Glance::Parse,
            false => Glance::Skip,
        }
    }

    fn folder(&self, _entry: &Value) -> Option<String> {
        None
    }

    fn typed(&mut self, entry: &Value) -> Option<String> {
        let text = text_of(&entry["message"]["content"]).filter(|_| entry["role"] == "user")?;
        Some(text.rsplit_once("<user_query>")?.1.split("</user_query>").next()?.trim().to_owned())
    }

    fn action(&self, entry: &Value) -> Option<LastAction> {
        entry["message"]["content"].as_array()?.iter().rev().find_map(|part| action_of(&part["name"], &part["input"]))
    }
}
