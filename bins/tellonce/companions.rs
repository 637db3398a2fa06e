//! `pt-mode` and `dashboard`, whose own binaries only hand over to this one.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use pico_args::Arguments;
use tellonce_cli::commands::mode::mode;
use tellonce_cli::commands::{Report, Usage, dashboard, finish};
use tellonce_cli::{Environment, Switch};
use tellonce_core::base::sibling::ON_BEHALF_OF;

/// Each with its help, from which the completions and the manual page are made too.
pub const ALL: [(&str, &str); 2] =
    [("pt-mode", include_str!("pt-mode.txt")), ("dashboard", include_str!("dashboard.txt"))];

/// `None` if `tellonce` was started for itself.
pub fn run() -> Option<ExitCode> {
    let mut words = std::env::args_os().skip(1);
    let first = words.next()?;
    let (name, help) =
        ALL.into_iter().find(|(name, _)| first.to_str().and_then(|it| it.strip_prefix(ON_BEHALF_OF)) == Some(name))?;
    let mut args = Arguments::from_vec(words.collect());
    let as_json = args.contains("--json");
    let result = match name {
        _ if args.contains(["-h", "--help"]) => Ok(Report::plain(help)),
        "pt-mode" => switch(args),
        _ => show(args, as_json),
    };
    let as_usage =
        |error: anyhow::Error| if error.is::<pico_args::Error>() { Usage(error.to_string()).into() } else { error };
    Some(finish(name, result.map_err(as_usage), as_json))
}

fn switch(mut args: Arguments) -> Result<Report> {
    let for_project = args.contains("--project");
    let switch = Switch::parse(&operands(args)?).map_err(|error| Usage(error.to_string()))?;
    mode(&Environment::current(), switch, for_project)
}

fn show(mut args: Arguments, as_json: bool) -> Result<Report> {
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

/// The arguments that are left once the flags have been taken. After `--`, a word may start with a dash.
fn operands(args: Arguments) -> Result<Vec<String>> {
    let words: Vec<String> = args.finish().iter().map(|word| word.to_string_lossy().into_owned()).collect();
    let (before, after) = words.split_at(words.iter().position(|word| word == "--").unwrap_or(words.len()));
    // Text such as "- never run pip" is no flag.
    if let Some(flag) =
        before.iter().find(|word| word.len() > 1 && word.starts_with('-') && !word.contains(char::is_whitespace))
    {
        bail!(Usage(format!("unknown option `{flag}`")));
    }
    Ok(before.iter().chain(after.iter().skip(1)).cloned().collect())
}
