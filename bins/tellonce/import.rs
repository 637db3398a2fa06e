//! `tellonce import`.

use std::path::PathBuf;

use tellonce_core::commands::import::{self, Filter};
use tellonce_core::commands::operands;

use crate::Command;
use crate::input::exactly;

pub const COMMANDS: &[Command] = &[
    Command {
        name: "import",
        help: "\
Turn CLAUDE.md, AGENTS.md and other instruction files into rules and checks.

Usage: tellonce import [FILE]... [--apply] [--checks-only] [--json]
       tellonce import tellonce | history | accept

  FILE           A Markdown or text file, or a folder of them. Default: the project's CLAUDE.md, AGENTS.md,
                 Copilot instructions and Cursor rules, and Claude Code's memory notes on it.
  --apply        Write the rules. Without it this is a preview.
  --checks-only  Leave out the lines that could only be reminders.
  --json         Print the report as JSON.

The files are never changed, and a second import adds only what is new. Each check cites its file and line, and
only warns until `tellonce import accept`. A host that loads a file itself is not given its text again.
",
        run: |mut args, env| {
            let (apply, checks_only) = (args.contains("--apply"), args.contains("--checks-only"));
            let paths: Vec<PathBuf> = operands(args)?.into_iter().map(PathBuf::from).collect();
            import::files(env, &paths, checks_only, apply)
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

Usage: tellonce import history [--apply] [--here] [--min-times N] [--host HOST]... [--json]

  --apply        Save them as rules, each in the project where you said it. Without it this is a preview.
  --here         Only the sessions of this project.
  --min-times N  Only what you said at least N times. Default: 1, or 2 for what may have been a one-off.
  --host HOST    claude, copilot or codex; repeatable. Default: all three.
  --json         Print the report as JSON.

Only your own words are read. What you later reversed or withdrew is left out. The transcripts are never changed.
",
        run: |mut args, env| {
            let apply = args.contains("--apply");
            let filter = Filter {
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

Usage: tellonce import accept [ID]... [--json]

  ID      Accept only these rules. Default: every imported check that waits, in every project.
  --json  Print the ids as JSON.

To leave one out, first run `tellonce rule set ID off`. `tellonce undo` takes the acceptance back.
",
        run: |args, env| import::accept(env, &operands(args)?),
    },
];
