//! An agent's calls to our tools, as a host makes them: past the hook, to the MCP server, and past the hook again.

use serde_json::{Value, json};
use tellonce_core::hosts::TO_PASS_ON;

use crate::scratch::{Answer, Scratch, Session, binary, run};

/// What became of a call. A question counts as answered with yes.
#[derive(Debug)]
pub struct Called {
    pub verdict: String,
    /// What the agent reads.
    pub reply: Result<String, String>,
    /// What the user reads.
    pub notice: String,
}

impl Called {
    /// The user's line, of a call that worked with no question.
    #[track_caller]
    pub fn unasked(self) -> String {
        assert!(self.verdict == "allow" && self.reply.is_ok(), "{self:?}");
        self.notice
    }

    /// The user's line, of a call that worked after a question.
    #[track_caller]
    pub fn asked(self) -> String {
        assert!(self.verdict == "ask" && self.reply.is_ok(), "{self:?}");
        self.notice
    }
}

/// A check of one kind, with an example each way.
pub fn check(kind: &str, fields: Value, block: impl Into<Value>, allow: impl Into<Value>) -> Value {
    json!({"checks": [{kind: fields}], "examples": {"block": [block.into()], "allow": [allow.into()]}})
}

pub fn ban(command: &str) -> Value {
    check("command", json!({"forbid": command}), command, "true")
}

impl Scratch {
    /// The result of one request to a new MCP server.
    pub fn request(&self, method: &str, params: Value) -> Value {
        self.request_in(&self.project, method, params)
    }

    fn request_in(&self, folder: &std::path::Path, method: &str, params: Value) -> Value {
        let client =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
        let messages = [
            json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": client}),
            json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
            json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}),
        ];
        let input = messages.map(|message| format!("{message}\n")).concat();
        let ran = run(self.command(&binary("tellonce")).arg("mcp").current_dir(folder), input.as_bytes());
        serde_json::from_str::<Value>(ran.out.lines().nth(1).unwrap()).unwrap()["result"].take()
    }

    /// With no hook before it.
    pub fn call(&self, tool: &str, arguments: Value) -> Result<String, String> {
        reply(&self.request("tools/call", json!({"name": tool, "arguments": arguments})))
    }
}

fn reply(result: &Value) -> Result<String, String> {
    let text = result["content"][0]["text"].as_str().unwrap_or("no such tool").to_owned();
    if result["isError"] == false { Ok(text) } else { Err(text) }
}

impl Session<'_> {
    fn name_of(&self, tool: &str) -> String {
        match self.host {
            "claude" => format!("mcp__plugin_tellonce_tellonce__{tool}"),
            "copilot" => format!("tellonce-{tool}"),
            _ => format!("mcp__tellonce__{tool}"),
        }
    }

    /// The hook's answer alone.
    pub fn tries(&self, tool: &str, input: Value) -> Answer {
        self.tool(&self.name_of(tool), input)
    }

    pub fn calls(&self, tool: &str, input: Value) -> Called {
        let before = self.tries(tool, input.clone());
        if before.verdict() == "deny" {
            return Called { verdict: before.verdict(), reply: Err(before.reason()), notice: String::new() };
        }
        let result = self.scratch.request_in(&self.cwd, "tools/call", json!({"name": tool, "arguments": input}));
        let after =
            self.hook("observe-tool", "PostToolUse", json!({"tool_name": self.name_of(tool), "tool_input": input}));
        // Cursor shows the user nothing, so there the model is asked to.
        let passed_on = after.context().lines().find_map(|it| it.strip_prefix(TO_PASS_ON).map(str::to_owned));
        let notice = passed_on.unwrap_or(after.notice());
        Called { verdict: before.verdict(), reply: reply(&result), notice }
    }

    /// The user says it, and the agent saves it with these further fields.
    pub fn hears(&self, message: &str, mut fields: Value) -> Called {
        self.prompt(message);
        fields["quote"] = message.into();
        self.calls("save_rule", fields)
    }

    /// The user drops it beside a task, and the agent is not sure that it lasts.
    pub fn hears_in_passing(&self, wish: &str) -> Called {
        self.prompt(&format!("Fix the login page. {wish}."));
        self.calls("save_rule", json!({"quote": wish, "text": wish, "unsure": true}))
    }

    pub fn verdicts<const N: usize>(&self, lines: [&str; N]) -> [String; N] {
        // A clean step between them, or a streak of blocks would become a question.
        lines.map(|line| (self.bash(line).verdict(), self.bash("true")).0)
    }
}
