//! Status at a glance.

use std::process::ExitCode;

use anyhow::{Result, ensure};
use pico_args::Arguments;
use tellonce_core::Environment;
use tellonce_core::commands::{Report, Usage, dashboard, finish, operands};

const HELP: &str = "\
Show whether tellonce is on, what it has learned in this project, and what it has stopped.

Usage: dashboard [--json]";

fn main() -> ExitCode {
    let mut args = Arguments::from_env();
    let as_json = args.contains("--json");
    finish("dashboard", run(args), as_json)
}

fn run(mut args: Arguments) -> Result<Report> {
    if args.contains(["-h", "--help"]) {
        return Ok(Report::plain(HELP));
    }
    ensure!(operands(args)?.is_empty(), Usage("it takes no arguments".into()));
    dashboard::dashboard(&Environment::current())
}
