//! Plays a host's part, so that the real hook binaries can be tried with no host.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{Host, wire};

/// The story that is played.
pub const CORRECTION: &str = "use uv, not pip";
pub const VIOLATION: &str = "cd api && python -m pip install httpx";
pub const ALTERNATIVE: &str = "uv pip install httpx";

#[derive(Clone, Copy, Debug)]
pub enum Cue<'a> {
    SessionStart,
    Prompt(&'a str),
    Shell(&'a str),
}

impl Cue<'_> {
    pub fn event(self) -> &'static str {
        match self {
            Cue::SessionStart => "SessionStart",
            Cue::Prompt(_) => "UserPromptSubmit",
            Cue::Shell(_) => "PreToolUse",
        }
    }
}

/// What the host would make of a hook's output.
#[derive(Debug, Default)]
pub struct Heard {
    pub context: Option<String>,
    pub notice: Option<String>,
    pub denial: Option<String>,
}

pub fn play(mut hook: Command, host: Host, session: &str, project: &Path, cue: Cue) -> Result<Heard> {
    let name = hook.get_program().display().to_string();
    let mut child =
        hook.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().with_context(|| format!("cannot start {name}"))?;
    child.stdin.take().context("no stdin")?.write_all(payload(host, session, project, cue).to_string().as_bytes())?;
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "{name} failed with {}", output.status);
    hear(host, &String::from_utf8_lossy(&output.stdout)).context(name)
}

pub fn payload(host: Host, session: &str, project: &Path, cue: Cue) -> Value {
    let mut payload = match cue {
        Cue::SessionStart => json!({"source": "startup"}),
        Cue::Prompt(prompt) => json!({"prompt": prompt}),
        Cue::Shell(line) => json!({"tool_name": "Bash", "tool_input": {"command": line}}),
    };
    payload["hook_event_name"] = cue.event().into();
    (payload["session_id"], payload["cwd"]) = (session.into(), project.to_string_lossy().into());
    let (key, value) = host.spec().own_key;
    payload[key] = value().into();
    payload
}

pub fn hear(host: Host, output: &str) -> Result<Heard> {
    let mut heard = Heard::default();
    for line in output.lines() {
        let line: Value = serde_json::from_str(line).context("a hook printed something other than JSON")?;
        let [context, notice] = host.adapter().hear(&line);
        (heard.context, heard.notice) = (heard.context.or(context), heard.notice.or(notice));
        heard.denial = heard.denial.or(wire::string(&line["hookSpecificOutput"], "permissionDecisionReason"));
    }
    Ok(heard)
}
