//! Claude Code, which reports a failed command as an event of its own.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::job::{Job, MAX_READ_BYTES};
use super::one_shot::Question;
use super::transcript::{Format, Glance, action_of, text_of};
use super::{Adapter, Event, EventKind, Host, Spec, wire};
use crate::action::shell::Dialect;
use crate::action::{Ending, LastAction};
use crate::base::files;
use crate::base::text::random_id;

pub const SPEC: Spec = Spec {
    folder: (".claude", "CLAUDE_CONFIG_DIR"),
    session_variable: "CLAUDE_CODE_SESSION_ID",
    transcripts: (&["projects"], 2),
    refusal: Some(REFUSAL),
    own_key: ("prompt_id", random_id),
    small_model: Some("haiku"),
    user_instructions: &["CLAUDE.md", "rules"],
    reads_comments: false,
};

pub struct Claude;

impl Adapter for Claude {
    fn recognises(&self, payload: &Value) -> bool {
        payload.get("prompt_id").is_some()
    }

    fn decode(&self, payload: Value) -> Result<Event> {
        let mut event = wire::decode(Host::Claude, &payload)?;
        if let EventKind::AfterTool { succeeded, .. } = &mut event.kind {
            let response = &payload["tool_response"];
            let field = |keys: [&str; 2]| keys.iter().find_map(|key| wire::string(response, key));
            // It takes an exit code of 1 for an answer if the line ends in `grep` or `diff`, whichever command gave it.
            succeeded.get_or_insert(response["interrupted"] != true && response["returnCodeInterpretation"].is_null());
            event.job_id = field(["backgroundTaskId", "taskId"]);
            event.output_file = field(["backgroundOutputPath", "persistedOutputPath"]).map(PathBuf::from);
        }
        Ok(event)
    }

    fn find_ending(&self, job: &Job) -> Option<Ending> {
        let read = |path: &str| files::read_tail(Path::new(path), MAX_READ_BYTES);
        let in_output = || {
            let text = read(job.output_file.as_ref()?.to_str()?);
            let (output, code) = text.trim_end().strip_suffix(']')?.rsplit_once("[exited with code ")?;
            Some(Ending { succeeded: code == "0", output: output.to_owned() })
        };
        let notified = |entry: Value| {
            let places = [&entry["content"], &entry["attachment"]["prompt"], &entry["message"]["content"]];
            let text = places.into_iter().find_map(Value::as_str)?.strip_prefix("<task-notification>")?;
            let part = |tag: &str| Some(text.split_once(&format!("<{tag}>"))?.1.split_once('<')?.0);
            let output = part("output-file").map(read).unwrap_or_default();
            Some(Ending { succeeded: part("status")? == "completed", output })
        };
        // Its ids are unique, and a short command may have ended before the hook ran.
        let whole = Job { from: job.from.saturating_sub(1 << 16), ..job.clone() };
        in_output().or_else(|| whole.entries(&format!("<task-id>{}<", job.id)).find_map(notified))
    }

    fn plugin_prefix(&self) -> Option<&'static str> {
        Some("mcp__plugin_tellonce_tellonce__")
    }

    /// Git Bash.
    fn shell_on_windows(&self) -> Dialect {
        Dialect::Posix
    }
}

/// What the user types into the dialog that refuses a tool call comes back inside that call's result.
const REFUSAL: &str = "The user doesn't want to proceed with this tool use.";
const BEFORE_REASON: &str = "the user said:\n";

/// It files tool results, hook feedback, summaries and subagents' prompts as the user's too.
#[derive(Default)]
pub struct Transcript;

impl Format for Transcript {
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

pub fn prepare(question: &mut Question) -> Result<()> {
    question.command.args(["-p", "--safe-mode", "--tools", "", "--no-session-persistence"]);
    Ok(())
}
