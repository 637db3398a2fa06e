//! Which host it is. All that it does in its own way is in `hosts/`.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::text;

/// The one list of hosts: a variant, its file in `hosts/`, which is also its name on a command line, and the name that people know.
macro_rules! with_hosts {
    ($declare:ident) => {
        $declare! {
            Claude: claude, "Claude Code";
            Copilot: copilot, "Copilot CLI";
            Codex: codex, "Codex";
            Gemini: gemini, "Gemini CLI";
            Qwen: qwen, "Qwen Code";
            OpenCode: opencode, "OpenCode";
            Cursor: cursor, "Cursor";
            VsCode: vscode, "VS Code";
        }
    };
}
pub(crate) use with_hosts;

macro_rules! names {
    ($($host:ident: $name:ident, $title:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(rename_all = "lowercase")]
        pub enum Host {
            $($host,)*
        }

        impl Host {
            pub const ALL: [Host; [$($title),*].len()] = [$(Host::$host),*];

            /// The value of `--host`.
            pub fn name(self) -> &'static str {
                [$(stringify!($name)),*][self as usize]
            }
        }

        impl fmt::Display for Host {
            fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str([$($title),*][*self as usize])
            }
        }
    };
}
with_hosts!(names);

impl Host {
    /// "a, b or c".
    pub fn list<T: ToString>(show: impl Fn(Host) -> T, last_word: &str) -> String {
        text::listed(Host::ALL.map(show), last_word)
    }
}

impl FromStr for Host {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Host::ALL.into_iter().find(|host| host.name().eq_ignore_ascii_case(name));
        found.with_context(|| format!("{name:?} is not a host; use {}", Host::list(Host::name, "or")))
    }
}
