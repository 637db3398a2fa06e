//! Qwen Code: Claude Code's events with Gemini CLI's tools, and a prompt event after every tool.

use anyhow::Result;
use serde_json::Value;

use super::diagnosis::{DISABLE, Inquiry, Obstacle, layers, managed_folder, stops};
use super::gemini::{as_typed, glance_at_call};
use super::one_shot::Question;
use super::setup::{Hooks, OwnFiles, Registration, Setup, template};
use super::transcript::{Format, Glance, action_of, text_of};
use super::{Adapter, Event, EventKind, Folder, Host, Likeness, Spec, Start, Tool, wire};
use crate::action::{LastAction, ToolCall};
use crate::base::jsonc::Flavour;

pub const SPEC: Spec = Spec {
    session_variable: Some("QWEN_CODE_SESSION_ID"),
    transcripts: (&["projects"], 3),
    user_instructions: &["QWEN.md"],
    project_instructions: &["QWEN.md", ".qwen/QWEN.local.md", "AGENTS.md"],
    settings_folders: &["qwen-code"],
    json: Flavour::Comments,
    ..Spec::new(&["qwen"], Folder::new(".qwen", "QWEN_HOME"), "timestamp")
};

const FILES: OwnFiles =
    OwnFiles { hooks: Hooks::In("settings.json"), servers: Some(("settings.json", "mcpServers")), has_skills: true };

pub const SETUP: Setup = Setup {
    // Or it takes `cmd`.
    on_windows: Some(("shell", "powershell")),
    projects_hooks: &[".qwen/settings.json"],
    diagnose,
    speak: |payload| {
        (payload["permission_mode"], payload["submitted_prompt"]) = ("default".into(), payload["prompt"].clone())
    },
    ..Setup::new(Registration::Own(FILES), template!("qwen.json"), template!("mcp/qwen.json"))
};

pub struct Qwen;

impl Adapter for Qwen {
    fn likeness(&self, payload: &Value) -> Likeness {
        let is_timed = payload["timestamp"].is_string() && payload["hook_event_name"].is_string();
        Likeness::of(is_timed && payload["permission_mode"].is_string(), is_timed)
    }

    fn decode(&self, payload: Value) -> Result<Event> {
        let mut event = wire::decode(Host::Qwen, &payload)?;
        match &mut event.kind {
            // What a session starts with goes into the system prompt, which is made anew.
            EventKind::SessionStart(start @ Start::Resumed) => *start = Start::Emptied,
            // Its `prompt` may be a tool's result, a hook's reason or a scheduled task.
            EventKind::Prompt(_) => {
                event.kind = wire::string(&payload, "submitted_prompt").map_or(EventKind::Other, EventKind::Prompt)
            }
            EventKind::AfterTool { tool, succeeded, output } => {
                let result = text_of(&payload["tool_response"]["llmContent"]).unwrap_or_else(|| output.clone());
                let ending = result.split_once("\nOutput: ").and_then(|(_, rest)| rest.rsplit_once("\nError: "));
                let has_failed = ending.is_some_and(|(_, status)| !status.contains("\nExit Code: 0\n"));
                // In the background, or cut short.
                let is_open =
                    matches!(tool, Tool::Call(ToolCall::Shell { .. })) && ending.is_none() && succeeded.is_none();
                event.job_id = event.call_id.clone().filter(|_| is_open);
                succeeded.get_or_insert(!has_failed);
                *output = ending.map_or(&*result, |(printed, _)| printed).to_owned();
            }
            _ => {}
        }
        Ok(event)
    }

    fn takes_context_before_a_tool(&self) -> bool {
        false
    }
}

#[derive(Default)]
pub struct Transcript;

impl Format for Transcript {
    fn glance(&self, line: &str) -> Glance {
        if line.contains("\"real_user\"") {
            Glance::Parse
        } else if line.contains("\"assistant\"") && line.contains("\"functionCall\"") {
            glance_at_call(line)
        } else {
            Glance::Skip
        }
    }

    fn folder(&self, entry: &Value) -> Option<String> {
        wire::string(entry, "cwd")
    }

    fn typed(&mut self, entry: &Value) -> Option<String> {
        let text = text_of(&entry["message"]["parts"]).filter(|_| entry["provenance"] == "real_user")?;
        Some(as_typed(text.split("<qwen:").next()?).to_owned())
    }

    fn action(&self, entry: &Value) -> Option<LastAction> {
        let calls = entry["message"]["parts"].as_array()?.iter().rev().map(|part| &part["functionCall"]);
        calls.into_iter().find_map(|call| action_of(&call["name"], &call["args"]))
    }
}

/// No switch takes all its tools away, but this budget ends the run before it calls one.
pub fn prepare(question: &mut Question) -> Result<()> {
    question.command.args(["--safe-mode", "--chat-recording=false", "--max-tool-calls=0", "--approval-mode=plan"]);
    Ok(())
}

fn diagnose(inquiry: &Inquiry) -> Option<Obstacle> {
    stops(&layers(inquiry, &managed_folder(inquiry.env, "QwenCode", "qwen-code"), ".qwen"), DISABLE)
}
