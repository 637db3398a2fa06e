//! Shows and switches the mode.

use std::process::ExitCode;

use anyhow::Result;
use pico_args::Arguments;
use tellonce_cli::commands::mode::mode;
use tellonce_cli::commands::{Report, Usage, finish, operands};
use tellonce_cli::{Environment, Switch};

/// In a file of its own, from which the completions and the manual page are made too.
const HELP: &str = include_str!("pt-mode.txt");

fn main() -> ExitCode {
    let mut args = Arguments::from_env();
    let as_json = args.contains("--json");
    finish("pt-mode", run(args), as_json)
}

fn run(mut args: Arguments) -> Result<Report> {
    if args.contains(["-h", "--help"]) {
        return Ok(Report::plain(HELP));
    }
    let for_project = args.contains("--project");
    let switch = Switch::parse(&operands(args)?).map_err(|error| Usage(error.to_string()))?;
    mode(&Environment::current(), switch, for_project)
}
