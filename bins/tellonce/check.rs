//! `tellonce check` and `scan`.

use anyhow::{Result, ensure};
use pico_args::Arguments;
use tellonce_core::Environment;
use tellonce_core::commands::check::{self, Subject};
use tellonce_core::commands::{Report, Usage, operands, status};

use crate::{Command, input};

pub const COMMANDS: &[Command] = &[
    Command {
        name: "scan",
        help: "\
Show what the hook would do with a message by itself. Writes nothing.

Usage: tellonce scan TEXT [--after COMMAND]

  TEXT             The message, or `-` to read it from stdin.
  --after COMMAND  What the agent has just run. After a command, a rebuke such as \"no, pnpm\" is a cue.",
        run: |mut args, _| {
            let after: Option<String> = args.opt_value_from_str("--after")?;
            status::scan(&input::text(args, "TEXT")?, after.as_deref())
        },
    },
    Command {
        name: "check",
        help: "\
Give the hook's verdict on a command, a reply, files or a commit.

Usage: tellonce check [OPTION]... [FILE]...

  --shell COMMAND       A line of shell. It is not run.
  --powershell COMMAND  The same, in PowerShell.
  --reply TEXT          A final reply.
  FILE                  A file, as if the agent were creating it.
  --staged              What `git commit` would commit.
  --diff REF            The changes and commit messages since this branch left REF, committed or not.
  --commit-msg FILE     A commit message, as git's commit-msg hook gets it.

Exits with 0 when clean or only warned, 1 on a violation, and 2 on a wrong call. The mode does not matter.
Order checks need a session's history, so they pass here.",
        run,
    },
];

fn run(mut args: Arguments, env: &Environment) -> Result<Report> {
    let mut subjects: Vec<Subject> = args.values_from_str("--shell")?.into_iter().map(Subject::Shell).collect();
    subjects.extend(args.values_from_str("--powershell")?.into_iter().map(Subject::PowerShell));
    subjects.extend(args.values_from_str("--reply")?.into_iter().map(Subject::Reply));
    subjects.extend(args.values_from_str("--diff")?.into_iter().map(Subject::Diff));
    subjects.extend(args.values_from_str("--commit-msg")?.into_iter().map(Subject::CommitMessage));
    subjects.extend(args.contains("--staged").then_some(Subject::Staged));
    subjects.extend(operands(args)?.into_iter().map(|path| Subject::File(path.into())));
    ensure!(!subjects.is_empty(), Usage("say what to check, such as --staged or --shell COMMAND".into()));
    check::check(env, &subjects)
}
