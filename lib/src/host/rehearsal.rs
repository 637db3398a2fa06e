//! Plays a host's part, so that the real hook binaries can be tried with no host.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{Host, wire};
use crate::store::records::random_id;

#[derive(Clone, Copy, Debug)]
pub enum Cue<'a> {
    SessionStart,
    Prompt(&'a str),
    Shell(&'a str),
}

/// What the host would make of a hook's output.
#[derive(Debug, Default)]
pub struct Heard {
    pub context: Option<String>,
    pub notice: Option<String>,
    pub denial: Option<String>,
}

pub fn play(mut hook: Command, host: Host, session: &str, project: &Path, cue: Cue) -> Result<Heard> {
    let mut payload = match cue {
        Cue::SessionStart => json!({"hook_event_name": "SessionStart", "source": "startup"}),
        Cue::Prompt(prompt) => json!({"hook_event_name": "UserPromptSubmit", "prompt": prompt}),
        Cue::Shell(line) => {
            json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": line}})
        }
    };
    (payload["session_id"], payload["cwd"]) = (session.into(), json!(project));
    let (key, value) = match host {
        Host::Claude => ("prompt_id", random_id()),
        Host::Copilot => ("timestamp", chrono::Utc::now().to_rfc3339()),
        Host::Codex => ("turn_id", random_id()),
    };
    payload[key] = value.into();
    let name = hook.get_program().display().to_string();
    let mut child =
        hook.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().with_context(|| format!("cannot start {name}"))?;
    child.stdin.take().context("no stdin")?.write_all(payload.to_string().as_bytes())?;
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "{name} failed with {}", output.status);
    let mut heard = Heard::default();
    for line in String::from_utf8_lossy(&output.stdout).lines() {
        let line: Value =
            serde_json::from_str(line).with_context(|| format!("{name} printed something other than JSON"))?;
        let nested = &line["hookSpecificOutput"];
        let (context_in, notice_key) =
            if host == Host::Copilot { (&line, "message") } else { (nested, "systemMessage") };
        heard.context = heard.context.or(wire::string(context_in, "additionalContext"));
        heard.notice = heard.notice.or(wire::string(&line, notice_key));
        heard.denial = heard.denial.or(wire::string(nested, "permissionDecisionReason"));
    }
    Ok(heard)
}
