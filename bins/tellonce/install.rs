//! `tellonce install` and `tellonce uninstall`.

use tellonce_core::commands::setup;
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
  --bin-dir DIR  Where the built binaries are. Default: beside this one.
  --dry-run      Show what would change, and change nothing.
  --json         Print the report as JSON.

The binaries go to ~/.tellonce/bin (TELLONCE_HOME moves that), with links in ~/.local/bin.
A settings file is backed up to ~/.tellonce/backups before it is edited. Running this again is safe.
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
        name: "uninstall",
        help: "\
Remove tellonce from each host, and remove its binaries. Your rules stay.

Usage: tellonce uninstall [--host HOST]... [--dry-run] [--json]

  --host HOST  Only unregister claude, copilot or codex, and keep the binaries; repeatable.
  --dry-run    Show what would change, and change nothing.
  --json       Print the report as JSON.
",
        run: |mut args, env| {
            let (dry_run, hosts) = (args.contains("--dry-run"), args.values_from_str("--host")?);
            exactly(args, []).and_then(|[]| setup::uninstall(env, &hosts, dry_run))
        },
    },
];
