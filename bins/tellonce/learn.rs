//! `tellonce show`, `reflect`, `audit`, `prune` and `reset`.

use anyhow::Result;
use pico_args::Arguments;
use tellonce_core::Environment;
use tellonce_core::commands::reset::{self, Part};
use tellonce_core::commands::{Report, audit, learn, show};

use crate::Command;
use crate::input::{self, exactly};

pub const COMMANDS: &[Command] = &[
    Command {
        name: "show",
        help: "\
Show what has been learned about you and this project.

Usage: tellonce show [--corrections | --graph]

The profile, patterns, anti-patterns, recent corrections, the project and its notes, on one screen.

  --corrections  Only the last 10 corrections, with date and scope.
  --graph        The project graph: files tracked, the share with tests, the most imported untested files.",
        run: show,
    },
    Command {
        name: "reflect",
        help: "\
Group the signals that have gathered into patterns, now.

Usage: tellonce reflect

A pattern seen on 3 days or in 3 projects, with no contradiction, becomes an axiom. One that was only
inferred never blocks, and goes dormant after 30 days. This runs by itself at session start after 15 signals.",
        run: |args, env| exactly(args, []).and_then(|[]| learn::reflect(env)),
    },
    Command {
        name: "audit",
        help: "\
Check every rule file, and report on the store's health.

Usage: tellonce audit [--apply]

Reads this project's rules and the global ones afresh. Reports missing fields, old types, missing or
duplicate ids, wrong file names, a missing Why or How, unclear scope and likely duplicates, by domain.

  --apply  Mend what needs no guess, as one change that `tellonce undo` reverses.",
        run: |mut args, env| {
            let apply = args.contains("--apply");
            exactly(args, []).and_then(|[]| audit::audit(env, apply))
        },
    },
    Command {
        name: "prune",
        help: "\
Archive old corrections and patterns that never came back.

Usage: tellonce prune [--dry-run]

Archives each project's corrections past the latest 50, and patterns that were seen once, over 30 days
ago. Rules and anti-patterns always stay. This also runs by itself once a day.

  --dry-run  Only say what would go.",
        run: |mut args, env| {
            let dry_run = args.contains("--dry-run");
            exactly(args, []).and_then(|[]| learn::prune(env, dry_run))
        },
    },
    Command {
        name: "reset",
        help: "\
Start afresh, in part or in whole.

Usage: tellonce reset [--global] [--project] [--corrections] [--graph] [--yes]

  --global       Your global rules, and the patterns and axioms.
  --project      This project's rules, corrections, notes, sessions and logs.
  --corrections  The corrections and anti-patterns of every project. Their rules stay.
  --graph        This project's graph. It needs no backup, as the next session builds it again.
  --yes          Do not ask.

With no part named, it resets everything but your settings. It asks first, and leaves a backup in
~/.tellonce/backups.",
        run: reset,
    },
];

fn show(mut args: Arguments, env: &Environment) -> Result<Report> {
    let corrections = args.contains("--corrections");
    let graph = !corrections && args.contains("--graph");
    let [] = exactly(args, [])?;
    if graph {
        return tellonce_core::commands::graph::show(env);
    }
    if corrections { show::show_corrections(env) } else { show::show(env) }
}

fn reset(mut args: Arguments, env: &Environment) -> Result<Report> {
    let flags = [
        ("--global", Part::Global),
        ("--project", Part::Project),
        ("--corrections", Part::Corrections),
        ("--graph", Part::Graph),
    ];
    let mut parts: Vec<Part> =
        flags.into_iter().filter(|(flag, _)| args.contains(*flag)).map(|(_, part)| part).collect();
    let yes = args.contains(["-y", "--yes"]);
    let [] = exactly(args, [])?;
    parts.extend(parts.is_empty().then_some(Part::Everything));
    reset::reset(env, &parts, |question| Ok(yes || input::confirm(question)?))
}
