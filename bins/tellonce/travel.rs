//! The commands that take rules to teammates, to other machines and to agents without hooks.

use anyhow::{Result, bail};
use pico_args::Arguments;
use tellonce_core::commands::{Usage, export, operands, sync, team};

use crate::Command;
use crate::input::exactly;

pub const COMMANDS: &[Command] = &[
    Command {
        name: "init",
        help: "\
Create this project's .tellonce/ folder, for team rules.

Usage: tellonce init

Writes a README and a .gitignore there, and changes no file that exists. Your own rules do not need it.",
        run: |args, env| exactly(args, []).and_then(|[]| team::init(env)),
    },
    Command {
        name: "rule share",
        help: "\
Copy one of your rules into the repository, for the team.

Usage: tellonce rule share ID

Commit the file that it writes in .tellonce/memory/. Teammates' hooks and `tellonce check` then follow it, as
team:ID. You keep your own rule; after changing that, share it again to update the team's copy.",
        run: |args, env| exactly(args, ["ID"]).and_then(|[id]| team::share(env, &[id])),
    },
    Command {
        name: "sync",
        help: "\
Keep your rules in step across your machines, through a git remote.

Usage: tellonce sync [REMOTE] [--as NAME]

  REMOTE     A private git repository: a URL or a path. It is remembered, so give it once on each machine.
  --as NAME  Sync the current project under this name. For a project that has neither the same remote nor the
             same first commit on each machine; give it once on each.

Your global and project rules travel, on the branch tellonce-rules. Logs, settings and notes stay here. When two
machines changed a rule in different ways, both sides are kept. Exits with 1 if the remote cannot be read or written.",
        run: |mut args, env| {
            let name: Option<String> = args.opt_value_from_str("--as")?;
            sync::sync(env, at_most_one(args)?.as_deref(), name.as_deref())
        },
    },
    Command {
        name: "export",
        help: "\
Write the rules into AGENTS.md, for agents that have no hooks.

Usage: tellonce export [FILE] [--scope SCOPE]...

  FILE           Another file than the project's AGENTS.md, or `-` for stdout.
  --scope SCOPE  Only the rules of this scope: team, project or global. Repeatable.

They go between <!-- tellonce:begin --> and <!-- tellonce:end -->, which are added at the end if the file lacks
them. The rest of the file stays as it is. Run it again after the rules change.",
        run: |mut args, env| {
            let scopes: Vec<String> = args.values_from_str("--scope")?;
            export::export(env, at_most_one(args)?.as_deref(), &scopes)
        },
    },
];

fn at_most_one(args: Arguments) -> Result<Option<String>> {
    match &operands(args)?[..] {
        [_, extra, ..] => bail!(Usage(format!("unexpected argument `{extra}`"))),
        given => Ok(given.first().cloned()),
    }
}
