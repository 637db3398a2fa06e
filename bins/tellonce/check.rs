//! `tellonce why`, `check` and `scan`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Subcommand;
use tellonce_cli::Environment;
use tellonce_cli::commands::check::{self, Format, Subject};
use tellonce_cli::commands::{Report, Usage, from_word, status};

use crate::input;

#[derive(Subcommand)]
pub enum Command {
    /// Explain the last verdict in this project.
    ///
    /// Says which rule was broken, how, what came of it, and how to allow it.
    Why,
    /// Give the hook's verdict on a command, a reply, files or a commit.
    ///
    /// Exits with 0 when clean or only warned, 1 on a violation, and 2 on a wrong call. The mode does not matter.
    /// Order checks need a session's history, so they pass here.
    Check {
        /// A file, as if the agent were creating it.
        file: Vec<PathBuf>,
        /// A line of shell. It is not run.
        #[arg(long, value_name = "COMMAND")]
        shell: Vec<String>,
        /// The same, in PowerShell.
        #[arg(long, value_name = "COMMAND")]
        powershell: Vec<String>,
        /// A final reply.
        #[arg(long, value_name = "TEXT")]
        reply: Vec<String>,
        /// What `git commit` would commit.
        #[arg(long)]
        staged: bool,
        /// The changes and commit messages since this branch left REF, committed or not. REF's team rules hold too.
        #[arg(long, value_name = "REF")]
        diff: Vec<String>,
        /// Every file that git does not ignore, for what it holds and what it is called.
        #[arg(long)]
        all: bool,
        /// How to print the result: `github` for annotations in a workflow, `sarif` for code scanning.
        #[arg(long, default_value = "text", value_parser = ["text", "github", "sarif"], conflicts_with = "json")]
        format: String,
        /// A commit message, as git's commit-msg hook gets it.
        #[arg(long, value_name = "FILE")]
        commit_msg: Vec<PathBuf>,
    },
    /// Show what the hook would do with a message by itself. Writes nothing.
    Scan {
        /// The message, or `-` to read it from stdin.
        #[arg(required = true)]
        text: Vec<String>,
        /// What the agent has just run. After a command, a rebuke such as "no, pnpm" is a cue.
        #[arg(long, value_name = "COMMAND")]
        after: Option<String>,
    },
}

impl Command {
    pub fn run(self, env: &Environment) -> Result<Report> {
        match self {
            Self::Why => status::why(env),
            Self::Scan { text, after } => status::scan(&input::text(&text)?, after.as_deref()),
            Self::Check { file, shell, powershell, reply, staged, diff, all, format, commit_msg } => {
                let mut subjects: Vec<Subject> = shell.into_iter().map(Subject::Shell).collect();
                subjects.extend(powershell.into_iter().map(Subject::PowerShell));
                subjects.extend(reply.into_iter().map(Subject::Reply));
                subjects.extend(diff.into_iter().map(Subject::Diff));
                subjects.extend(commit_msg.into_iter().map(Subject::CommitMessage));
                subjects.extend(staged.then_some(Subject::Staged));
                subjects.extend(all.then_some(Subject::All));
                subjects.extend(file.into_iter().map(Subject::File));
                ensure!(!subjects.is_empty(), Usage("say what to check, such as --staged or --shell COMMAND".into()));
                check::check(env, &subjects, from_word(&format).unwrap_or(Format::Text))
            }
        }
    }
}
