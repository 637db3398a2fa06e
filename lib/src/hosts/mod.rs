//! Each host's wire format, transcript and CLI, in a file of its own. Nothing outside this folder knows its field names.

mod claude;
mod codex;
mod copilot;
mod cursor;
pub mod diagnosis;
mod event;
mod gemini;
mod job;
mod json;
mod one_shot;
mod opencode;
mod qwen;
pub mod rehearsal;
pub mod setup;
mod spec;
pub mod status_line;
mod todo;
pub mod transcript;
mod vscode;
mod wire;

#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
pub use claude::dashed;
pub use event::{Event, EventKind, Outcome, Progress, Ruling, Start, Tool};
pub use job::Job;
use serde_json::Value;
pub use spec::{Compaction, Folder, Spec};
pub use todo::{Todo, TodoChange};

use crate::action::Ending;
use crate::action::shell::Dialect;
use crate::base::environment::Environment;
use crate::base::host::{Host, with_hosts};
use crate::base::platform::Platform;

/// Opens a line for the user, on a host where only the model can be told.
pub const TO_PASS_ON: &str = "Tell the user: ";

/// How much a payload looks like a host's.
#[derive(Clone, Copy, PartialEq)]
pub enum Likeness {
    None,
    /// It could have sent it, and so could another.
    Possible,
    Certain,
}

impl Likeness {
    fn of(is_certain: bool, is_possible: bool) -> Self {
        match is_certain {
            true => Self::Certain,
            false if is_possible => Self::Possible,
            false => Self::None,
        }
    }
}

/// A host that we do not know, by whatever tells it from others.
#[derive(Debug)]
pub struct Stranger(pub String);

impl std::fmt::Display for Stranger {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "an agent that tellonce does not know ({}) runs its hooks, so no rule is enforced there", self.0)
    }
}

impl std::error::Error for Stranger {}

/// What differs between hosts. The defaults are the dialect that Claude Code began and Codex shares.
pub trait Adapter {
    /// No payload may be certain for two hosts.
    fn likeness(&self, payload: &Value) -> Likeness;

    fn decode(&self, payload: Value) -> Result<Event>;

    fn encode(&self, event: &Event, outcome: &Outcome) -> String {
        wire::line(&wire::output(&event.name, outcome))
    }

    /// What the host would make of one line of [`Self::encode`].
    fn hear(&self, line: &Value) -> rehearsal::Heard {
        wire::hear(line)
    }

    /// If not, it is held back for the next event.
    fn takes_context_before_a_tool(&self) -> bool {
        true
    }

    /// If not, the model is asked to pass them on.
    fn shows_notices(&self) -> bool {
        true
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
    fn find_transcript(&self, _env: &Environment, _session: &str) -> Option<PathBuf> {
        None
    }

    /// The shell behind its hooks, and behind the tool that it calls `Bash`.
    fn shell_on_windows(&self) -> Dialect {
        Dialect::PowerShell
    }

    /// Of a Stop, whose payload has `given` it.
    fn final_reply(&self, _event: &Event, given: Option<&str>) -> Option<String> {
        given.map(str::to_owned)
    }

    /// Whether a prompt is only the reason for which some hook refused the last Stop.
    fn is_stop_reason(&self, _prompt: &str, _transcript: &Path) -> bool {
        false
    }

    /// Of a command that outlived its call. Without one it never counts as passed.
    fn find_ending(&self, _job: &Job) -> Option<Ending> {
        None
    }

    /// Whether a hook is told, at the end of each shell call, that the command has ended or goes on.
    fn reports_every_command(&self) -> bool {
        true
    }
}

/// Reads a hook's input. The payload outranks `--host`, as several hosts also run Claude Code's hooks.
pub fn decode(input: &str, named: Option<Host>) -> Result<Event> {
    let payload = json::parse(input)?;
    let keys = payload.as_object().context("the input is not a JSON object")?.keys();
    let likeness = Host::ALL.map(|host| host.adapter().likeness(&payload));
    let first = |wanted| named.into_iter().chain(Host::ALL).find(|host| likeness[*host as usize] == wanted);
    let possible = first(Likeness::Possible).map(|it| named.filter(|named| *named != Host::Claude).unwrap_or(it));
    let names_event = |key: &&String| ["event", "hook", "action"].iter().any(|word| key.to_lowercase().contains(word));
    let host = match (first(Likeness::Certain).or(possible), keys.into_iter().find(names_event)) {
        (Some(host), _) => host,
        (None, Some(key)) if payload[key].is_string() => return Err(Stranger(format!("it sends `{key:.40}`")).into()),
        _ => named.unwrap_or(Host::Claude),
    };
    let event = host.adapter().decode(payload)?;
    Ok(Event { is_certain: likeness[host as usize] == Likeness::Certain, ..event })
}

/// The host and session that started this process, when it is an agent's shell or MCP server.
pub fn calling_session(env: &Environment) -> Option<(Host, &str)> {
    Host::ALL.into_iter().find_map(|host| Some((host, env.var(host.spec().session_variable?)?)))
}

/// The places of instruction files below a project's root, each once.
pub fn project_instructions() -> Vec<&'static str> {
    let of_hosts = Host::ALL.into_iter().flat_map(|host| host.spec().project_instructions);
    let mut seen = std::collections::BTreeSet::new();
    of_hosts.copied().filter(|place| seen.insert(*place)).collect()
}

/// What each host's file must have. They are not one trait, so that a binary links only the parts that it calls.
macro_rules! parts {
    ($($host:ident: $file:ident, $title:literal;)*) => {
        impl Host {
            pub fn spec(self) -> &'static Spec {
                match self { $(Host::$host => &$file::SPEC,)* }
            }

            pub fn adapter(self) -> &'static dyn Adapter {
                match self { $(Host::$host => &$file::$host,)* }
            }

            pub fn setup(self) -> &'static setup::Setup {
                match self { $(Host::$host => &$file::SETUP,)* }
            }

            fn transcript_format(self) -> Box<dyn transcript::Format> {
                match self { $(Host::$host => Box::<$file::Transcript>::default(),)* }
            }

            fn prepare(self, question: &mut one_shot::Question) -> Result<()> {
                match self { $(Host::$host => $file::prepare(question),)* }
            }
        }
    };
}
with_hosts!(parts);

impl Host {
    pub fn shell(self, platform: Platform) -> Dialect {
        if platform == Platform::Windows { self.adapter().shell_on_windows() } else { Dialect::Posix }
    }
}
