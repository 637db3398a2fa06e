//! Codex has an event for what the user typed. Its messages with the role `user` also hold the host's own text.

use serde_json::Value;

use super::{Dialect, Glance, text_of};
use crate::action::LastAction;
use crate::hosts::wire;

#[derive(Default)]
pub struct Codex {
    /// The "user" of this session is another agent.
    is_subagent: bool,
}

impl Dialect for Codex {
    fn glance(&self, line: &str) -> Glance {
        let has_any = |kinds: &[&str]| kinds.iter().any(|kind| line.contains(kind));
        if self.is_subagent {
            Glance::Skip
        } else if has_any(&["\"UserMessage\"", "\"user_message\"", "\"session_meta\""]) {
            Glance::Parse
        } else if has_any(&["\"CommandExecution\"", "\"FileChange\"", "\"function_call\""]) {
            Glance::ToolCall
        } else {
            Glance::Skip
        }
    }

    fn folder(&self, entry: &Value) -> Option<String> {
        wire::string(&entry["payload"], "cwd")
    }

    fn typed(&mut self, entry: &Value) -> Option<String> {
        let payload = &entry["payload"];
        match entry["type"].as_str()? {
            "session_meta" => {
                self.is_subagent = !payload["source"]["subagent"].is_null()
                    || payload["thread_source"].as_str().is_some_and(|source| source != "user");
                None
            }
            "event_msg" if payload["type"] == "user_message" => text_of(&payload["message"]),
            "event_msg" if payload["type"] == "item_completed" && payload["item"]["type"] == "UserMessage" => {
                text_of(&payload["item"]["content"])
            }
            _ => None,
        }
    }

    fn action(&self, entry: &Value) -> Option<LastAction> {
        let payload = &entry["payload"];
        if let Some(changes) = payload["item"]["changes"].as_object() {
            return changes.keys().next_back().cloned().map(LastAction::Changed);
        }
        let arguments = payload["arguments"].as_str().and_then(super::parse).unwrap_or_default();
        let command = [&payload["item"]["command"], &arguments["cmd"], &arguments["command"]];
        // As a list it is `bash -lc LINE`.
        let line = command.iter().find_map(|command| command.as_str().or_else(|| command.as_array()?.last()?.as_str()));
        line.map(|line| LastAction::Ran(line.to_owned()))
    }
}
