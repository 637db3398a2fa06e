//! Claude Code files tool results, hook feedback, summaries and subagents' prompts as the user's too.

use serde_json::Value;

use super::{Dialect, Glance, action_of, text_of};
use crate::action::LastAction;
use crate::hosts::wire;

/// What the user types into the dialog that refuses a tool call comes back inside that call's result.
pub const REFUSAL: &str = "The user doesn't want to proceed with this tool use.";
const BEFORE_REASON: &str = "the user said:\n";

pub struct Claude;

impl Dialect for Claude {
    fn glance(&self, line: &str) -> Glance {
        if line.contains("\"tool_result\"") {
            if line.contains(REFUSAL) { Glance::Parse } else { Glance::Skip }
        } else if line.contains("\"tool_use\"") {
            Glance::ToolCall
        } else if line.contains("\"user\"") || line.contains("\"queued_command\"") {
            Glance::Parse
        } else {
            Glance::Skip
        }
    }

    fn folder(&self, entry: &Value) -> Option<String> {
        wire::string(entry, "cwd")
    }

    fn typed(&mut self, entry: &Value) -> Option<String> {
        let (attachment, content) = (&entry["attachment"], &entry["message"]["content"]);
        let is_marked = |it: &Value| {
            ["isMeta", "isSidechain", "isCompactSummary", "hookText"].iter().any(|mark| it[mark] == true)
                || it["origin"]["kind"].as_str().is_some_and(|kind| kind != "human")
        };
        match entry["type"].as_str()? {
            _ if is_marked(entry) || is_marked(attachment) => None,
            "user" if content[0]["type"] == "tool_result" => {
                let result = content[0]["content"].as_str().filter(|_| content[0]["is_error"] == true)?;
                let reason = result.strip_prefix(REFUSAL)?.split_once(BEFORE_REASON)?.1;
                reason.split("\n\nNote: ").next().map(str::to_owned)
            }
            "user" => text_of(content),
            // Typed while the agent was at work.
            "attachment" if attachment["type"] == "queued_command" && attachment["commandMode"] == "prompt" => {
                text_of(&attachment["prompt"])
            }
            _ => None,
        }
    }

    fn is_mid_turn(&self, line: &str) -> bool {
        line.contains("\"tool_result\"") || line.contains("\"queued_command\"")
    }

    fn action(&self, entry: &Value) -> Option<LastAction> {
        entry["message"]["content"].as_array()?.iter().rev().find_map(|part| action_of(&part["name"], &part["input"]))
    }
}
