//! Shows and switches the mode.

use std::process::ExitCode;

use anyhow::Result;
use pico_args::Arguments;
use tellonce_core::commands::mode::mode;
use tellonce_core::commands::{Report, Usage, finish, operands};
use tellonce_core::{Environment, Switch};

const HELP: &str = "\
Show or switch what tellonce does when a rule is broken.

Usage: pt-mode [MODE] [--project] [--json]
       pt-mode block|shadow on|off

  status     Show the mode and where it is set. The same as no argument.
  observe    Record and remind, and log what would have been blocked. The default.
  enforce    Also stop a violation before the tool runs.
  full       Also have your agent's own model review each turn, redacted, against the rules that
             have no check, and write checks for those that can have one. It uses your account.
  off        Make every hook do nothing.
  --project  Switch only this project. `pt-mode --project default` follows your own mode again.

`block` and `shadow` switch blocking and the judge one at a time; both on is full. With only
`shadow` on, just the rules in PT_SHADOW_RULE_IDS are judged.

A switch holds at once, in open sessions too. A set PT_ENFORCE or PT_SHADOW overrides it.";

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
