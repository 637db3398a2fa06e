//! Plays a host's part, so that the real hook binaries can be tried with no host.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::Host;
use crate::base::text::random_id;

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
    /// As this host calls it.
    pub fn event(self, host: Host) -> &'static str {
        own_name(host, self.common_name())
    }

    fn common_name(self) -> &'static str {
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
    payload["hook_event_name"] = cue.common_name().into();
    (payload["session_id"], payload["cwd"]) = (session.into(), project.to_string_lossy().into());
    in_dialect(host, payload)
}

/// A payload of Claude Code's as this host would send it, at a moment of its own. How a command ended is not carried over.
pub fn in_dialect(host: Host, mut payload: Value) -> Value {
    payload["hook_event_name"] = own_name(host, payload["hook_event_name"].as_str().unwrap_or_default()).into();
    payload[host.spec().moment_key] = format!("{}{}", chrono::Utc::now().to_rfc3339(), random_id()).into();
    (host.setup().speak)(&mut payload);
    payload
}

fn own_name(host: Host, common: &str) -> &str {
    host.spec().events.iter().find(|(_, it)| *it == common).map_or(common, |(own, _)| own)
}

pub fn hear(host: Host, output: &str) -> Result<Heard> {
    let mut heard = Heard::default();
    for line in output.lines() {
        let line: Value = serde_json::from_str(line).context("a hook printed something other than JSON")?;
        let Heard { context, notice, denial } = host.adapter().hear(&line);
        heard = Heard {
            context: heard.context.or(context),
            notice: heard.notice.or(notice),
            denial: heard.denial.or(denial),
        };
    }
    Ok(heard)
}
