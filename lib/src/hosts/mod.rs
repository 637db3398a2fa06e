//! Each host's wire format, transcript and CLI, in a file of its own. Nothing outside this folder knows its field names.

mod claude;
mod codex;
mod copilot;
pub mod diagnosis;
mod event;
mod job;
mod json;
mod one_shot;
pub mod rehearsal;
pub mod setup;
pub mod status_line;
mod todo;
pub mod transcript;
mod wire;

#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use anyhow::Result;
pub use claude::dashed;
pub use event::{Event, EventKind, Outcome, Progress, Ruling, Start, Tool};
pub use job::Job;
use serde_json::Value;
pub use todo::{Todo, TodoChange};

use crate::action::Ending;
use crate::action::shell::Dialect;
use crate::base::environment::Environment;
use crate::base::host::{Host, with_hosts};
use crate::base::platform::Platform;

/// The facts about a host.
pub struct Spec {
    /// Its own folder below the home folder, and the variable that moves that.
    folder: (&'static str, &'static str),
    /// Set for its agent's shell and MCP servers.
    session_variable: &'static str,
    /// The folders of its transcripts within its own, and how deep they lie there.
    transcripts: (&'static [&'static str], usize),
    /// What its transcript has where the user refused a call in a dialog.
    refusal: Option<&'static str>,
    /// A key that only its payloads have, and what makes a value for it.
    own_key: (&'static str, fn() -> String),
    /// For the judge, if its default model would be a waste.
    pub small_model: Option<&'static str>,
    /// Its own instruction files for all projects, within its folder.
    pub user_instructions: &'static [&'static str],
    /// The files and folders below a project's root that it loads when a session starts.
    pub project_instructions: &'static [&'static str],
    /// The names of the other folders in which it looks for settings.
    settings_folders: &'static [&'static str],
    /// In the JSON of its settings.
    pub reads_comments: bool,
}

/// What differs between hosts. The defaults are the dialect that Claude Code began and Codex shares.
pub trait Adapter {
    /// Whether only this host could have sent the payload.
    fn recognises(&self, payload: &Value) -> bool;

    fn decode(&self, payload: Value) -> Result<Event>;

    fn encode(&self, event: &Event, outcome: &Outcome) -> String {
        wire::encode(&event.name, outcome)
    }

    /// What the host would make of one line of [`Self::encode`]: the context, and the notice.
    fn hear(&self, line: &Value) -> [Option<String>; 2] {
        [wire::string(&line["hookSpecificOutput"], "additionalContext"), wire::string(line, "systemMessage")]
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
pub fn decode(input: &str, named: Option<Host>) -> Result<Event> {
    let payload = json::parse(input)?;
    anyhow::ensure!(payload.is_object(), "the input is not a JSON object");
    let recognised = Host::ALL.into_iter().find(|host| host.adapter().recognises(&payload));
    recognised.or(named).unwrap_or(Host::Claude).adapter().decode(payload)
}

/// The host and session that started this process, when it is an agent's shell or MCP server.
pub fn calling_session(env: &Environment) -> Option<(Host, &str)> {
    Host::ALL.into_iter().find_map(|host| Some((host, env.var(host.spec().session_variable)?)))
}

/// The places of instruction files below a project's root, each once.
pub fn project_instructions() -> Vec<&'static str> {
    let of_hosts = Host::ALL.into_iter().flat_map(|host| host.spec().project_instructions);
    let mut seen = std::collections::BTreeSet::new();
    of_hosts.copied().chain([".cursorrules", ".cursor/rules"]).filter(|place| seen.insert(*place)).collect()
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
    /// Where it keeps its settings and sessions.
    pub fn folder(self, env: &Environment) -> Result<PathBuf> {
        Ok(self.folder_given(env, &env.user_home()?))
    }

    pub fn folder_given(self, env: &Environment, home: &Path) -> PathBuf {
        let (default, variable) = self.spec().folder;
        env.var(variable).map_or_else(|| home.join(default), PathBuf::from)
    }

    /// Whether it may take settings from this folder, as the user's, a project's or an administrator's.
    pub fn has_settings_in(self, folder: &Path, env: &Environment) -> bool {
        let mut names = self.spec().settings_folders.iter().chain([&self.spec().folder.0]);
        names.any(|name| folder.ends_with(name)) || self.folder(env).is_ok_and(|own| own == folder)
    }

    pub fn shell(self, platform: Platform) -> Dialect {
        if platform == Platform::Windows { self.adapter().shell_on_windows() } else { Dialect::Posix }
    }
}
