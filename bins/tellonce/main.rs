//! The `tellonce` command. Its parser, help, completions and manual page all come from [`Cli`].

mod check;
mod companions;
mod import;
mod input;
mod install;
mod learn;
mod line;
mod manual;
mod memory;
mod rule;
mod travel;

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::{FromArgMatches, Parser, Subcommand};
use line::Line;
use tellonce_cli::Environment;
use tellonce_cli::commands::{Report, Usage, finish, graph, judge, matching, mcp, reading, status};

/// Tell your coding agent once.
#[derive(Parser)]
#[command(name = "tellonce", version, disable_help_subcommand = true, max_term_width = 100)]
struct Cli {
    /// Print the result as JSON.
    #[arg(long, global = true, display_order = 100)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Install(install::Command),
    #[command(flatten)]
    Rules(rule::Command),
    Import(import::Import),
    #[command(flatten)]
    Check(check::Command),
    #[command(flatten)]
    Travel(travel::Command),
    #[command(flatten)]
    Learn(learn::Command),
    #[command(subcommand)]
    Memory(memory::Memory),
    #[command(flatten)]
    Manual(manual::Command),
    /// Serve the agent's tools over MCP, on stdin and stdout.
    ///
    /// A host starts it; `tellonce install` registers it.
    #[command(hide = true)]
    Mcp,
    /// Ask the host's model about a finished turn, in full mode.
    ///
    /// The shadow-judge hook starts it in the background, with the turn on stdin. It scores the rules that have no
    /// check, and asks for a check for those that can have one. `dashboard` shows what came of it.
    #[command(hide = true)]
    Judge,
    /// Turn log lines that are over 30 days old into counts.
    ///
    /// A hook starts it in the background once a day.
    #[command(hide = true)]
    Upkeep,
}

fn main() -> ExitCode {
    tellonce_core::base::panics::report_with(
        |message| {
            let _ = writeln!(std::io::stderr(), "tellonce: {message}");
        },
        2,
    );
    if let Some(code) = companions::run().or_else(for_a_hook) {
        return code;
    }
    let mut definition = manual::definition();
    let line = Line::read(&definition, std::env::args_os().skip(1));
    let parsed = definition.try_get_matches_from_mut(line.arguments()).and_then(|it| Cli::from_arg_matches(&it));
    match parsed {
        Ok(cli) => finish(&line.name(), run(cli.command, &Environment::current()), cli.json),
        Err(help) if !help.use_stderr() => finish(&line.name(), Ok(Report::plain(&help.to_string())), false),
        Err(error) => finish(&line.name(), Err(Usage(line.complaint(error)).into()), false),
    }
}

/// What a hook may start at every turn. Building the parser would be a large part of it.
fn for_a_hook() -> Option<ExitCode> {
    let work = match &std::env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [command, flag] if command == "graph" && flag == "--background" => graph::background,
        [command] if command == "vectors" => tellonce_cli::commands::memory::meaning::background,
        [command] if command == "read" => reading::read,
        [command, life] if command == "match" => {
            let life = Duration::from_millis(life.to_str()?.parse().ok()?);
            return Some(finish("tellonce", matching::serve(life), false));
        }
        _ => return None,
    };
    Some(finish("tellonce", work(&Environment::current()), false))
}

fn run(command: Command, env: &Environment) -> Result<Report> {
    match command {
        Command::Install(command) => command.run(env),
        Command::Rules(command) => command.run(env),
        Command::Import(command) => command.run(env),
        Command::Check(command) => command.run(env),
        Command::Travel(command) => command.run(env),
        Command::Learn(command) => command.run(env),
        Command::Memory(command) => command.run(env),
        Command::Manual(command) => command.run(),
        Command::Mcp => mcp::serve(env).map(|()| Report::plain("")),
        Command::Judge => judge::judge(env),
        Command::Upkeep => status::upkeep(env),
    }
}
