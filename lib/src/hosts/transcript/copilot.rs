//! Copilot logs a Stop hook's reason as a message of the user's, with no mark but the hook's own entry before it.

use serde_json::Value;

use super::{Dialect, Glance, action_of};
use crate::action::LastAction;
use crate::hosts::wire;

/// The kind of result that carries what the user typed into the dialog that refuses a call.
pub const REFUSAL: &str = "\"denied-interactively-by-user\"";

#[derive(Default)]
pub struct Copilot {
    /// Why hooks have sent the agent back since the last message.
    reasons: Vec<String>,
}

impl Dialect for Copilot {
    fn glance(&self, line: &str) -> Glance {
        let kinds =
            ["\"user.message\"", "\"session.start\"", "\"session.resume\"", "\"agentStop\"", "\"subagentStop\""];
        if line.contains("\"tool.execution_start\"") {
            Glance::ToolCall
        } else if line.contains(REFUSAL) || kinds.iter().any(|kind| line.contains(kind)) {
            Glance::Parse
        } else {
            Glance::Skip
        }
    }

    fn folder(&self, entry: &Value) -> Option<String> {
        wire::string(&entry["data"]["context"], "cwd")
    }

    fn typed(&mut self, entry: &Value) -> Option<String> {
        let data = &entry["data"];
        if entry["type"] == "permission.completed" && data["result"]["kind"] == REFUSAL.trim_matches('"') {
            let is_the_users = data["decisionSource"].as_str().is_none_or(|source| source == "human_response");
            return wire::string(&data["result"], "feedback").filter(|text| is_the_users && !text.is_empty());
        }
        if entry["type"] == "hook.end" {
            self.reasons.extend(wire::string(&data["output"], "reason").filter(|reason| !reason.trim().is_empty()));
        }
        let text = wire::string(data, "content").filter(|_| entry["type"] == "user.message")?;
        let is_a_hooks = std::mem::take(&mut self.reasons).iter().any(|reason| text.contains(reason.trim()));
        let is_an_agents =
            [&entry["agentId"], &data["agentId"], &data["parentToolCallId"]].iter().any(|id| id.is_string());
        let is_the_hosts = data["source"].as_str().is_some_and(|source| source != "user");
        (!is_a_hooks && !is_an_agents && !is_the_hosts).then_some(text)
    }

    fn is_mid_turn(&self, line: &str) -> bool {
        line.contains(REFUSAL)
    }

    fn action(&self, entry: &Value) -> Option<LastAction> {
        action_of(&entry["data"]["toolName"], &entry["data"]["arguments"])
    }
}
