//! `tellonce install`, `doctor` and `uninstall`.

use tellonce_core::commands::{doctor, setup};
use tellonce_core::install::InstallOptions;

use crate::Command;
use crate::input::exactly;

pub const COMMANDS: &[Command] = &[
    Command {
        name: "install",
        help: "\
Install the binaries, and register the hooks, the skill and the MCP server with each host.

Usage: tellonce install [--mode MODE] [--host HOST]... [--bin-dir DIR] [--dry-run] [--json]

  --mode MODE    observe (record and remind), enforce (also block) or full.
                 Without it the mode stays as it is: observe, on a first install.
  --host HOST    claude, copilot or codex; repeatable. Default: each one on PATH.
                 A host that you leave out, or uninstall, stays out until you name it.
  --bin-dir DIR  Where the built binaries are. Default: beside this one.
  --dry-run      Show what would change, and change nothing.
  --json         Print the report as JSON.

The binaries go to ~/.tellonce/bin (TELLONCE_HOME moves that), with links in ~/.local/bin.
A settings file is backed up to ~/.tellonce/backups before it is edited. Running this again is safe.
`tellonce doctor` then shows that it works.
",
        run: |mut args, env| {
            let options = InstallOptions {
                dry_run: args.contains("--dry-run"),
                mode: args.opt_value_from_str("--mode")?,
                hosts: args.values_from_str("--host")?,
                bin_dir: args.opt_value_from_str("--bin-dir")?,
            };
            exactly(args, []).and_then(|[]| setup::install(env, &options))
        },
    },
    Command {
        name: "doctor",
        help: "\
Show that each host is wired, and name each problem with its remedy.

Usage: tellonce doctor [--fix] [--json]

  --fix   Mend missing and outdated binaries, links and registrations, and hooks that are registered twice.
          It grants no trust, and edits no rule, no setting of tellonce's and no file of a project.
  --json  Print the report as JSON.

It plays a correction and a violation through each host's registered commands, in a scratch store, and asks Codex
whether it trusts the hooks. It also reads your settings, this project's and the global rule files, and the week's
hook errors. Exits with 1 on a problem, and with 0 if there are only warnings.
",
        run: |mut args, env| {
            let fix = args.contains("--fix");
            exactly(args, []).and_then(|[]| doctor::doctor(env, fix))
        },
    },
    Command {
        name: "uninstall",
        help: "\
Remove tellonce from each host, and remove its binaries. Your rules stay.

Usage: tellonce uninstall [--host HOST]... [--dry-run] [--json]

  --host HOST  Only unregister claude, copilot or codex, and keep the binaries; repeatable.
               It stays out until `tellonce install --host HOST`.
  --dry-run    Show what would change, and change nothing.
  --json       Print the report as JSON.
",
        run: |mut args, env| {
            let (dry_run, hosts) = (args.contains("--dry-run"), args.values_from_str("--host")?);
            exactly(args, []).and_then(|[]| setup::uninstall(env, &hosts, dry_run))
        },
    },
];
