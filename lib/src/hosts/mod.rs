//! The hosts' wire formats. Nothing outside this folder knows a host's field names.

mod claude;
mod codex;
mod copilot;
mod event;
mod job;
mod json;
mod one_shot;
pub mod rehearsal;
pub(crate) mod status_line;
mod todo;
pub(crate) mod transcript;
mod wire;

#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

pub use event::{Event, EventKind, Outcome, Progress, Ruling, Start, Tool};
pub use job::Job;
pub use todo::{Todo, TodoChange};

use crate::action::Ending;
use crate::action::shell::Dialect;
use crate::base::host::Host;
use crate::base::platform::Platform;

/// What differs between hosts. The defaults are the dialect that Claude Code began and Codex shares.
pub(crate) trait Adapter {
    /// Whether only this host could have sent the payload.
    fn recognises(&self, payload: &Value) -> bool;

    fn decode(&self, payload: Value) -> Result<Event>;

    fn encode(&self, event: &Event, outcome: &Outcome) -> String {
        wire::encode(&event.name, outcome)
    }

    /// Whether the host can put a question about a tool call to the user.
    fn can_ask(&self) -> bool {
        true
    }

    /// What it puts before the names of our plugin's tools, if a hook's `allow` spares them its dialog.
    fn plugin_prefix(&self) -> Option<&'static str> {
        None
    }

    /// Whether the project may have put a server of its own under that name.
    fn may_be_shadowed(&self, _event: &Event) -> bool {
        false
    }

    /// A session's transcript, where the payload does not name it.
    fn find_transcript(&self, _env: &crate::base::environment::Environment, _session: &str) -> Option<PathBuf> {
        None
    }

    /// Whether the host starts the session's hooks again after it has compacted the context.
    fn restarts_after_compaction(&self) -> bool {
        true
    }

    /// The shell behind its hooks, and behind the tool that it calls `Bash`.
    fn shell_on_windows(&self) -> Dialect {
        Dialect::PowerShell
    }

    /// The final reply of a Stop whose payload lacks it.
    fn find_reply(&self, _event: &Event) -> Option<String> {
        None
    }

    /// Whether a prompt is only the reason for which some hook refused the last Stop.
    fn is_stop_reason(&self, _prompt: &str, _transcript: &Path) -> bool {
        false
    }

    fn find_ending(&self, job: &Job) -> Option<Ending>;

    /// Whether a hook is told, at the end of each shell call, that the command has ended or goes on.
    fn reports_every_command(&self) -> bool {
        true
    }
}

/// Reads a hook's input. The payload outranks `--host`, as Copilot also runs a project's Claude hooks.
pub(crate) fn decode(input: &str, named: Option<Host>) -> Result<Event> {
    let payload = json::parse(input)?;
    anyhow::ensure!(payload.is_object(), "the input is not a JSON object");
    let recognised = Host::ALL.into_iter().find(|host| host.adapter().recognises(&payload));
    recognised.or(named).unwrap_or(Host::Claude).adapter().decode(payload)
}

/// The host and session that started this process, when it is an agent's shell or MCP server.
pub(crate) fn calling_session(env: &crate::base::environment::Environment) -> Option<(Host, &str)> {
    let variable = |host| match host {
        Host::Claude => "CLAUDE_CODE_SESSION_ID",
        Host::Copilot => "COPILOT_AGENT_SESSION_ID",
        Host::Codex => "CODEX_SESSION_ID",
    };
    Host::ALL.into_iter().find_map(|host| Some((host, env.var(variable(host))?)))
}

impl Host {
    pub(crate) fn adapter(self) -> &'static dyn Adapter {
        match self {
            Host::Claude => &claude::Claude,
            Host::Copilot => &copilot::Copilot,
            Host::Codex => &codex::Codex,
        }
    }

    /// Where it keeps its settings and sessions.
    pub(crate) fn folder(self, env: &crate::base::environment::Environment) -> Result<PathBuf> {
        Ok(self.folder_given(env, &env.user_home()?))
    }

    pub(crate) fn folder_given(self, env: &crate::base::environment::Environment, home: &Path) -> PathBuf {
        let (variable, default) = match self {
            Host::Claude => ("CLAUDE_CONFIG_DIR", ".claude"),
            Host::Copilot => ("COPILOT_HOME", ".copilot"),
            Host::Codex => ("CODEX_HOME", ".codex"),
        };
        env.var(variable).map_or_else(|| home.join(default), PathBuf::from)
    }

    pub(crate) fn shell(self, platform: Platform) -> Dialect {
        if platform == Platform::Windows { self.adapter().shell_on_windows() } else { Dialect::Posix }
    }
}
