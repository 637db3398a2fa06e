//! `tellonce import`.

use std::path::PathBuf;

use anyhow::ensure;
use tellonce_core::commands::import::{self, Filter};
use tellonce_core::commands::{Usage, operands};

use crate::Command;
use crate::input::exactly;

pub const COMMANDS: &[Command] = &[
    Command {
        name: "import",
        help: "\
Turn CLAUDE.md, AGENTS.md and other instruction files into rules and checks.

Usage: tellonce import [FILE]... [--apply] [--checks-only] [--model [--host HOST]] [--json]
       tellonce import tellonce | history | accept

  FILE           A Markdown or text file, or a folder of them. Default: the project's CLAUDE.md, AGENTS.md,
                 Copilot instructions and Cursor rules, and Claude Code's memory notes on it.
  --apply        Write the rules. Without it this is a preview.
  --checks-only  Leave out the lines that could only be reminders.
  --model        Have a model write the checks, which finds many more. It sends the files, with secrets redacted,
                 through a host's own CLI on your account, and goes on where an earlier run stopped.
  --host HOST    claude, copilot or codex. Default: the first of these on PATH.
  --json         Print the report as JSON.

The files are never changed, and a second import adds only what is new. Each check cites its file and line, and
only warns until `tellonce import accept`. A host that loads a file itself is not given its text again.
",
        run: |mut args, env| {
            let (apply, checks_only) = (args.contains("--apply"), args.contains("--checks-only"));
            let (asks_model, host) = (args.contains("--model"), args.opt_value_from_str("--host")?);
            ensure!(asks_model || host.is_none(), Usage("--host says which model to ask, so it needs --model".into()));
            let paths: Vec<PathBuf> = operands(args)?.into_iter().map(PathBuf::from).collect();
            match asks_model {
                true => import::files_by_model(env, &paths, host, apply),
                false => import::files(env, &paths, checks_only, apply),
            }
        },
    },
    Command {
        name: "import tellonce",
        help: "\
Bring in the Python tool's rules, fingerprints, logs, queue and settings.

Usage: tellonce import tellonce [--apply] [--here] [--json]

  --apply  Write them. Without it this is a preview.
  --here   Only what it kept for this project. Default: every project that can be found.
  --json   Print the report as JSON.

It looks where tellonce 1.x kept things for Claude Code, Copilot CLI and Codex, and follows PT_MEMORY_DIR,
PT_OBS_LOG_DIR, PT_STATE_DIR and ~/.tellonce.config.json. Rules keep their ids. Nothing of the Python tool's is changed.
",
        run: |mut args, env| {
            let (apply, only_here) = (args.contains("--apply"), args.contains("--here"));
            exactly(args, []).and_then(|[]| import::python_tool(env, only_here, apply))
        },
    },
    Command {
        name: "import history",
        help: "\
Find the corrections that you made in past sessions, most repeated first.

Usage: tellonce import history [--apply] [--model] [--here] [--min-times N] [--host HOST]... [--json]

  --apply        Save them as rules, each in the project where you said it. Without it this is a preview.
  --model        Have a model read the messages that may hold a rule. Each is sent, with secrets redacted, through
                 the CLI of the host that you typed it into. Without it, the likeliest go to `tellonce pending`.
  --here         Only the sessions of this project.
  --min-times N  Only what you said at least N times. Default: 1.
  --host HOST    claude, copilot or codex; repeatable. Default: all three.
  --json         Print the report as JSON.

Only your own words are read. What you later reversed or withdrew is left out. The transcripts are never changed.
",
        run: |mut args, env| {
            let apply = args.contains("--apply");
            let filter = Filter {
                asks_model: args.contains("--model"),
                only_here: args.contains("--here"),
                min_times: args.opt_value_from_str("--min-times")?.unwrap_or(1),
                hosts: args.values_from_str("--host")?,
            };
            exactly(args, []).and_then(|[]| import::history(env, &filter, apply))
        },
    },
    Command {
        name: "import accept",
        help: "\
Let imported checks block. Until then they only warn.

Usage: tellonce import accept [ID]... [--all] [--dry-run] [--json]

  ID         Accept only these rules. Default: every imported check that waits and holds in this project.
  --all      Those of your other projects too.
  --dry-run  Show what waits in this project and what it would block, and accept nothing.
  --json     Print the ids as JSON.

To leave one out, first run `tellonce rule set ID off`. `tellonce undo` takes the acceptance back.
",
        run: |mut args, env| {
            let (everywhere, dry_run) = (args.contains("--all"), args.contains("--dry-run"));
            let ids = operands(args)?;
            if dry_run { import::waiting(env) } else { import::accept(env, &ids, everywhere) }
        },
    },
];
