//! The commands that take rules to teammates, to other machines and to agents without hooks.

use anyhow::Result;
use clap::{Subcommand, ValueHint};
use tellonce_cli::Environment;
use tellonce_cli::commands::{Report, export, sync, team};

#[derive(Subcommand)]
pub enum Command {
    /// Keep your rules in step across your machines, through a git remote.
    ///
    /// Your global and project rules travel, on the branch tellonce-rules. Logs, settings and notes stay here. When two
    /// machines changed a rule in different ways, both sides are kept. Exits with 1 if the remote cannot be read or
    /// written.
    Sync {
        /// A private git repository: a URL or a path. It is remembered, so give it once on each machine.
        remote: Option<String>,
        /// Sync the current project under this name. For a project that has neither the same remote nor the same first
        /// commit on each machine; give it once on each.
        #[arg(long = "as")]
        name: Option<String>,
    },
    /// Write the rules into AGENTS.md, for agents that have no hooks.
    ///
    /// They go between `<!-- tellonce:begin -->` and `<!-- tellonce:end -->`, which are added at the end if the file
    /// lacks them. The rest of the file stays as it is. Run it again after the rules change.
    Export {
        /// Another file than the project's AGENTS.md, or `-` for stdout.
        #[arg(value_hint = ValueHint::FilePath)]
        file: Option<String>,
        /// Only the rules of this scope. Repeatable.
        #[arg(long, value_parser = crate::rule::SCOPES, ignore_case = true)]
        scope: Vec<String>,
    },
    /// Create this project's .tellonce/ folder, for team rules.
    ///
    /// Writes a README and a .gitignore there, and changes no file that exists. Your own rules do not need it.
    Init,
}

impl Command {
    pub fn run(self, env: &Environment) -> Result<Report> {
        match self {
            Self::Sync { remote, name } => sync::sync(env, remote.as_deref(), name.as_deref()),
            Self::Export { file, scope } => export::export(env, file.as_deref(), &scope),
            Self::Init => team::init(env),
        }
    }
}
