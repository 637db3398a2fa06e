//! The `tellonce` command: finds the subcommand, and prints its help or its result.

mod check;
mod graph;
mod import;
mod input;
mod install;
mod learn;
mod manual;
mod memory;
mod rule;
mod status;
mod travel;

use std::process::ExitCode;

use anyhow::{Result, anyhow};
use pico_args::Arguments;
use tellonce_core::Environment;
use tellonce_core::commands::{Report, Usage, finish};

/// A subcommand. The first line of its help is its summary.
pub struct Command {
    name: &'static str,
    help: &'static str,
    run: fn(Arguments, &Environment) -> Result<Report>,
}

/// In the order of the help.
fn commands() -> impl Iterator<Item = &'static Command> {
    [
        rule::COMMANDS,
        import::COMMANDS,
        travel::COMMANDS,
        check::COMMANDS,
        learn::COMMANDS,
        memory::COMMANDS,
        graph::COMMANDS,
        status::COMMANDS,
        install::COMMANDS,
        manual::COMMANDS,
    ]
    .into_iter()
    .flatten()
}

fn main() -> ExitCode {
    let mut words: Vec<_> = std::env::args_os().skip(1).collect();
    let flags_end = words.iter().position(|word| word == "--").unwrap_or(words.len());
    let [as_json, wants_help, wants_version] = [&["--json"][..], &["-h", "--help"], &["-V", "--version"]]
        .map(|spellings| words[..flags_end].iter().any(|word| spellings.iter().any(|flag| word == flag)));
    let text = words.split_off(flags_end);
    words.retain(|word| word != "--json");
    words.extend(text);
    let wants_help = wants_help || words.first().is_none_or(|word| word == "help");
    words.drain(..usize::from(words.first().is_some_and(|word| word == "help")));

    let is_named = |command: &&Command| {
        command.name.split(' ').enumerate().all(|(at, part)| words.get(at).is_some_and(|word| word == part))
    };
    let Some(command) = commands().filter(is_named).max_by_key(|command| command.name.len()) else {
        let given: Vec<_> =
            words.iter().map(|word| word.to_string_lossy()).take_while(|word| !word.starts_with('-')).take(2).collect();
        return finish("tellonce", without_command(&given.join(" "), wants_help, wants_version), false);
    };
    let result = if wants_help {
        Ok(Report::plain(&command.help.replace("{fingerprint}", tellonce_core::commands::mcp::FINGERPRINT_HELP)))
    } else {
        (command.run)(Arguments::from_vec(words.split_off(command.name.split(' ').count())), &Environment::current())
    };
    finish(&format!("tellonce {}", command.name), result, as_json)
}

/// The overview, or that of a group such as `rule`.
fn without_command(given: &str, wants_help: bool, wants_version: bool) -> Result<Report> {
    let in_group = |command: &&Command| {
        given.is_empty() || command.name.strip_prefix(given).is_some_and(|rest| rest.starts_with(' '))
    };
    let summary =
        |command: &Command| format!("  {:<19} {}\n", command.name, command.help.lines().next().unwrap_or_default());
    let listed: String = commands().filter(in_group).map(summary).collect();
    match given {
        "" if wants_version => Ok(Report::plain(concat!("tellonce ", env!("CARGO_PKG_VERSION")))),
        "" if !wants_help => Err(anyhow!(Usage("give a command first".into()))),
        _ if listed.is_empty() => Err(anyhow!(Usage(format!("there is no command `{given}`{}", suggestion(given))))),
        _ => Ok(Report::plain(&format!(
            "Tell your coding agent once.\n\nUsage: tellonce COMMAND [--json]\n\n{listed}\n\
             `tellonce COMMAND --help` says more. `pt-mode` switches the mode, and `dashboard` shows the status."
        ))),
    }
}

/// For the names that people try first.
fn suggestion(given: &str) -> String {
    let meant = match given.split(' ').next().unwrap_or_default() {
        "rules" | "list" | "ls" => "tellonce rule list",
        "status" | "dashboard" => "dashboard",
        "mode" | "observe" | "enforce" | "on" | "off" => "pt-mode",
        "notes" | "search" => "tellonce memory search",
        "forget" => "tellonce rule forget",
        _ => return String::new(),
    };
    format!("; try `{meant}`")
}
