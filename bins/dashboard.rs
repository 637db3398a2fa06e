//! Status at a glance.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use pico_args::Arguments;
use tellonce_cli::Environment;
use tellonce_cli::commands::{Report, Usage, dashboard, finish, operands};

/// In a file of its own, from which the completions and the manual page are made too.
const HELP: &str = include_str!("dashboard.txt");

fn main() -> ExitCode {
    let mut args = Arguments::from_env();
    let as_json = args.contains("--json");
    finish("dashboard", run(args, as_json), as_json)
}

fn run(mut args: Arguments, as_json: bool) -> Result<Report> {
    if args.contains(["-h", "--help"]) {
        return Ok(Report::plain(HELP));
    }
    let (all, line) = (args.contains("--all"), args.contains("--line"));
    let file: Option<PathBuf> = args.opt_value_from_str("--html")?;
    ensure!(operands(args)?.is_empty(), Usage("it takes no arguments".into()));
    let env = Environment::current();
    match (all, line, file) {
        (_, false, None) if as_json => dashboard::dashboard(&env),
        (_, false, None) => dashboard::print(&env, all),
        (false, true, None) => Ok(dashboard::line(&env)),
        (false, false, Some(file)) => dashboard::page(&env, &file),
        _ => bail!(Usage("give only one of --all, --line and --html".into())),
    }
}
