//! Shows and switches the mode.

use std::process::ExitCode;

use anyhow::{Result, bail};
use pico_args::Arguments;
use tellonce_core::Environment;
use tellonce_core::commands::mode::{Switch, mode};
use tellonce_core::commands::{Report, Usage, finish, operands};

const HELP: &str = "\
Show or switch what tellonce does when a rule is broken.

Usage: pt-mode [MODE] [--project] [--json]

  status     Show the mode and where it is set. The same as no argument.
  observe    Record and remind, and log what would have been blocked. The default.
  enforce    Also stop a violation before the tool runs.
  full       As enforce.
  off        Make every hook do nothing.
  --project  Switch only this project. `pt-mode --project default` follows your own mode again.

A switch holds at once, in open sessions too. A set PT_ENFORCE overrides it.";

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
    let words: Vec<String> = operands(args)?.iter().map(|word| word.to_lowercase()).collect();
    let switch = match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] | ["status"] => None,
        ["default"] if for_project => Some(Switch::Project(None)),
        [name] => {
            let mode = name.parse().map_err(|error| Usage(format!("{error}")))?;
            Some(if for_project { Switch::Project(Some(mode)) } else { Switch::User(mode) })
        }
        _ => bail!(Usage("give one mode".into())),
    };
    mode(&Environment::current(), switch)
}
