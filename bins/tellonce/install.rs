//! `tellonce install` and `tellonce uninstall`.

use std::io::{Write, stdout};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use pico_args::Arguments;
use tellonce_core::Environment;
use tellonce_core::install::{self, InstallOptions, Report};

pub const INSTALL_HELP: &str = "\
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
";

pub const UNINSTALL_HELP: &str = "\
Remove tellonce from each host, and remove its binaries. Your rules stay.

Usage: tellonce uninstall [--host HOST]... [--dry-run] [--json]

  --host HOST  Only unregister claude, copilot or codex, and keep the binaries; repeatable.
  --dry-run    Show what would change, and change nothing.
  --json       Print the report as JSON.
";

pub fn install(mut args: Arguments) -> Result<()> {
    if args.contains(["-h", "--help"]) {
        return Ok(write!(stdout().lock(), "{INSTALL_HELP}")?);
    }
    let json = args.contains("--json");
    let options = InstallOptions {
        dry_run: args.contains("--dry-run"),
        mode: args.opt_value_from_str("--mode")?,
        hosts: args.values_from_str("--host")?,
        bin_dir: args.opt_value_from_str::<_, PathBuf>("--bin-dir")?,
    };
    reject_leftovers(args, "install")?;
    print(&install::install(&Environment::current(), &options)?, json, "Registered with")
}

pub fn uninstall(mut args: Arguments) -> Result<()> {
    if args.contains(["-h", "--help"]) {
        return Ok(write!(stdout().lock(), "{UNINSTALL_HELP}")?);
    }
    let json = args.contains("--json");
    let dry_run = args.contains("--dry-run");
    let hosts = args.values_from_str("--host")?;
    reject_leftovers(args, "uninstall")?;
    print(&install::uninstall(&Environment::current(), &hosts, dry_run)?, json, "No longer registered with")
}

fn reject_leftovers(args: Arguments, command: &str) -> Result<()> {
    if let Some(argument) = args.finish().first() {
        bail!("unexpected argument `{}`; see `tellonce {command} --help`", argument.display());
    }
    Ok(())
}

fn print(report: &Report, json: bool, hosts_heading: &str) -> Result<()> {
    let mut out = stdout().lock();
    if json {
        writeln!(out, "{}", report.to_json()?)?;
    } else {
        print_text(&mut out, report, hosts_heading)?;
    }
    ensure!(report.errors.is_empty(), "{}", report.errors.join("\n"));
    Ok(())
}

fn print_text(out: &mut impl Write, report: &Report, hosts_heading: &str) -> Result<()> {
    if report.dry_run {
        writeln!(out, "Dry run. A real one would do and say this:")?;
    }
    for change in &report.changes {
        writeln!(out, "  {:<6} {}", change.action.verb(), change.path.display())?;
        if let Some(backup) = &change.backup {
            writeln!(out, "         backup: {}", backup.display())?;
        }
    }
    if report.changes.is_empty() && report.errors.is_empty() {
        writeln!(out, "No files to change.")?;
    }
    if !report.hosts.is_empty() {
        let names: Vec<_> = report.hosts.iter().map(ToString::to_string).collect();
        writeln!(out, "{hosts_heading} {}. Open sessions need a restart.", names.join(", "))?;
    }
    for note in &report.notes {
        writeln!(out, "{note}")?;
    }
    Ok(())
}
