//! Which host it is. All that it does in its own way is in `hosts/`.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Host {
    Claude,
    Copilot,
    Codex,
}

impl Host {
    pub const ALL: [Host; 3] = [Host::Claude, Host::Copilot, Host::Codex];

    /// The value of `--host`, which is also the host's command.
    pub fn name(self) -> &'static str {
        match self {
            Host::Claude => "claude",
            Host::Copilot => "copilot",
            Host::Codex => "codex",
        }
    }
}

impl FromStr for Host {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Host::ALL.into_iter().find(|host| host.name().eq_ignore_ascii_case(name));
        found.with_context(|| format!("{name:?} is not a host; use claude, copilot or codex"))
    }
}

impl fmt::Display for Host {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Host::Claude => "Claude Code",
            Host::Copilot => "Copilot CLI",
            Host::Codex => "Codex",
        })
    }
}
