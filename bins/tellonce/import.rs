//! `tellonce import`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use tellonce_cli::commands::Report;
use tellonce_cli::commands::import::{self, Filter};
use tellonce_cli::{Environment, Host};

use crate::input;

/// Turn CLAUDE.md, AGENTS.md or past sessions into rules and checks.
///
/// The files are never changed, and a second import adds only what is new. Each check cites its file and line, and
/// only warns until `tellonce import accept`. A host that loads a file itself is not given its text again.
#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Import {
    /// A Markdown or text file, or a folder of them. Default: each host's instruction files in the project,
    /// such as CLAUDE.md and AGENTS.md, and Claude Code's memory notes on it.
    file: Vec<PathBuf>,
    /// Write the rules. Without it this is a preview.
    #[arg(long)]
    apply: bool,
    /// Leave out the lines that could only be reminders.
    #[arg(long)]
    checks_only: bool,
    /// Have a model write the checks, which finds many more. It sends the files, with secrets redacted, through a
    /// host's own CLI on your account, and goes on where an earlier run stopped.
    #[arg(long)]
    model: bool,
    /// Whose model to ask. Default: the first on PATH.
    #[arg(long, requires = "model", value_parser = input::host(), ignore_case = true)]
    host: Option<Host>,
    #[command(subcommand)]
    other: Option<Other>,
}

#[derive(Subcommand)]
enum Other {
    /// Bring in the Python tool's rules, fingerprints, logs, queue and settings.
    ///
    /// It looks where tellonce 1.x kept things for Claude Code, Copilot CLI and Codex, and follows PT_MEMORY_DIR,
    /// PT_OBS_LOG_DIR, PT_STATE_DIR and ~/.tellonce.config.json. Rules keep their ids. Nothing of the Python tool's is
    /// changed.
    Tellonce {
        /// Write them. Without it this is a preview.
        #[arg(long)]
        apply: bool,
        /// Only what it kept for this project. Default: every project that can be found.
        #[arg(long)]
        here: bool,
    },
    /// Find the corrections that you made in past sessions, most repeated first.
    ///
    /// Only your own words are read. What you later reversed or withdrew is left out. The transcripts are never
    /// changed.
    History {
        /// Save them as rules, each in the project where you said it. Without it this is a preview.
        #[arg(long)]
        apply: bool,
        /// Have a model read the messages that may hold a rule. Each is sent, with secrets redacted, through the CLI
        /// of the host that you typed it into. Without it, the likeliest go to `tellonce pending`.
        #[arg(long)]
        model: bool,
        /// Only the sessions of this project.
        #[arg(long)]
        here: bool,
        /// Only what you said at least N times.
        #[arg(long, value_name = "N", default_value = "1")]
        min_times: usize,
        /// Repeatable. Default: every host.
        #[arg(long, value_parser = input::host(), ignore_case = true)]
        host: Vec<Host>,
    },
    /// Let imported checks block. Until then they only warn.
    ///
    /// To leave one out, first run `tellonce rule set ID off`. `tellonce undo` takes the acceptance back.
    Accept {
        /// Accept only these rules. Default: every imported check that waits and holds in this project.
        id: Vec<String>,
        /// Those of your other projects too.
        #[arg(long)]
        all: bool,
        /// Show what waits in this project and what it would block, and accept nothing.
        #[arg(long)]
        dry_run: bool,
    },
}

impl Import {
    pub fn run(self, env: &Environment) -> Result<Report> {
        match self.other {
            None if self.model => import::files_by_model(env, &self.file, self.host, self.apply),
            None => import::files(env, &self.file, self.checks_only, self.apply),
            Some(Other::Tellonce { apply, here }) => import::python_tool(env, here, apply),
            Some(Other::History { apply, model, here, min_times, host }) => {
                import::history(env, &Filter { hosts: host, only_here: here, min_times, asks_model: model }, apply)
            }
            Some(Other::Accept { dry_run: true, .. }) => import::waiting(env),
            Some(Other::Accept { id, all, .. }) => import::accept(env, &id, all),
        }
    }
}
