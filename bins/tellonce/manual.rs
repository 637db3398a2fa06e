//! The layout of the help, and `tellonce completions` and `man`.

use anyhow::Result;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, CommandFactory, Subcommand};
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};
use tellonce_cli::commands::Report;

use crate::companions;

/// What a person wants to do, the commands that are shown with their summary, and those that are only named.
const GROUPS: [(&str, &[&str], &[&str]); 5] = [
    ("Set up", &["install", "doctor"], &["demo", "paths", "completions", "man", "uninstall"]),
    ("Keep rules", &["rule", "import", "pending", "undo"], &["redo", "audit"]),
    ("Understand a verdict", &["why", "check"], &["scan"]),
    ("Take rules elsewhere", &["sync", "export"], &["init"]),
    ("See what is remembered", &["show", "memory", "graph"], &["reflect", "prune", "reset"]),
];

#[derive(Subcommand)]
pub enum Command {
    /// Print a script that completes tellonce, pt-mode and dashboard in your shell.
    ///
    /// bash        Add to ~/.bashrc: eval "$(tellonce completions bash)"
    /// zsh         Add to ~/.zshrc, after compinit: eval "$(tellonce completions zsh)"
    /// fish        Add to config.fish: tellonce completions fish | source
    /// powershell  Add to $PROFILE: tellonce completions powershell | Out-String | Invoke-Expression
    #[command(verbatim_doc_comment)]
    Completions {
        #[arg(value_parser = shell())]
        shell: Shell,
    },
    /// Print the manual page, in roff.
    ///
    /// To read it: tellonce man | man -l -
    Man,
}

fn shell() -> impl TypedValueParser<Value = Shell> {
    let names = ["bash".into(), "zsh".into(), "fish".into(), PossibleValue::new("powershell").alias("pwsh")];
    PossibleValuesParser::new(names).map(|name| name.parse().unwrap_or(Shell::PowerShell))
}

impl Command {
    pub fn run(self) -> Result<Report> {
        let text = match self {
            Self::Completions { shell } => completions(shell)?,
            Self::Man => page()?,
        };
        Ok(Report::plain(&text))
    }
}

pub fn definition() -> clap::Command {
    let cli = crate::Cli::command().mut_subcommands(compact);
    let mut overview = "{about}.\nUsage: tellonce COMMAND [--json]\n\n".to_owned();
    for (wish, main, others) in GROUPS {
        overview += &format!("{wish} (also: {})\n", others.join(", "));
        for command in main.iter().filter_map(|name| cli.find_subcommand(name)) {
            overview += &format!("  {:<8} {}\n", command.get_name(), command.get_about().unwrap_or_default());
        }
    }
    overview += "\n`pt-mode` switches the mode, and `dashboard` shows the status.\n\
        `tellonce COMMAND --help` says more, and `tellonce --version` the version.";
    cli.help_template(overview)
}

/// Moves the later paragraphs below the options. With a long description, clap spreads each option over three lines.
fn compact(command: clap::Command) -> clap::Command {
    let long = command.get_long_about().map(ToString::to_string).unwrap_or_default();
    let command = command.long_about(None).mut_subcommands(compact);
    match long.split_once("\n\n") {
        Some((_, details)) => command.after_help(details.to_owned()),
        None => command,
    }
}

fn completions(shell: Shell) -> Result<String> {
    // Built anew, as clap_complete would offer hidden commands.
    let cli = definition();
    let shown = clap::Command::new("tellonce")
        .version(env!("CARGO_PKG_VERSION"))
        .disable_help_subcommand(true)
        .args(cli.get_arguments())
        .subcommands(cli.get_subcommands().filter(|it| !it.is_hide_set()));
    let mut bytes = Vec::new();
    for mut command in companions::ALL.map(companion).into_iter().chain([shown]) {
        let name = command.get_name().to_owned();
        clap_complete::generate(shell, &mut command, name, &mut bytes);
    }
    // Each of the three is written to be a file of its own.
    let script = String::from_utf8(bytes)?;
    Ok(match shell {
        Shell::Zsh => {
            let script = script.replace("    _tellonce \"$@\"", "    \"_$service\" \"$@\"");
            // With two colons, no flag is offered after an operand.
            format!("#compdef tellonce pt-mode dashboard\n{}", script.replace("'*::", "'*:"))
        }
        // `using` must open a file, and does not outlast one that is loaded from a profile.
        Shell::PowerShell => script
            .replace("using namespace System.Management.Automation.Language\n", "")
            .replace("using namespace System.Management.Automation\n", "")
            .replace("[CompletionResult", "[System.Management.Automation.CompletionResult")
            .replace("[StringConstant", "[System.Management.Automation.Language.StringConstant"),
        _ => script,
    })
}

/// Reads the rows of a help text: a word or a flag, two spaces or more, and what it means.
fn companion((name, help): (&'static str, &'static str)) -> clap::Command {
    let flag = |long| Arg::new(long).long(long).action(ArgAction::SetTrue).global(true);
    let mut command = clap::Command::new(name).disable_help_subcommand(true).arg(flag("json").help("Print JSON"));
    for (term, meaning) in help.lines().filter_map(|line| line.strip_prefix("  ")?.split_once("  ")) {
        let meaning = meaning.trim().split(". ").next().unwrap_or_default();
        command = match term.strip_prefix("--").map(|long| (long, long.split_once(' '))) {
            Some((_, Some((long, _)))) => command.arg(flag(long).action(ArgAction::Set).help(meaning)),
            Some((long, None)) => command.arg(flag(long).help(meaning)),
            None if term.is_empty() => command,
            None => command.subcommand(clap::Command::new(term).about(meaning)),
        };
    }
    command
}

/// One page for all the commands, where clap_mangen by itself writes one for each.
fn page() -> Result<String> {
    let mut cli = definition().mut_arg("json", |json| json.hide(true)).disable_help_flag(true);
    cli.build();
    let mut sections = cli.get_subcommands().map(section).collect::<Result<String>>()?;
    sections.extend(companions::ALL.map(|(name, help)| format!(".SS {name}\n{}", verbatim(help))));
    let page = include_str!("tellonce.1").replace("{version}", env!("CARGO_PKG_VERSION"));
    // Without `preconv`, groff reads Latin-1.
    let escaped = |it: char| if it.is_ascii() { it.to_string() } else { format!(r"\[u{:04X}]", u32::from(it)) };
    Ok(page.replace("{commands}\n", &sections).chars().map(escaped).collect())
}

fn section(command: &clap::Command) -> Result<String> {
    let (man, mut bytes) = (Man::new(command.clone()), Vec::new());
    man.render_synopsis_section(&mut bytes)?;
    man.render_description_section(&mut bytes)?;
    man.render_options_section(&mut bytes)?;
    let mut text = format!(".SS {}\n", command.get_bin_name().unwrap_or_default());
    for line in String::from_utf8(bytes)?.lines().filter(|line| !line.contains(".ds Aq")) {
        text += match line {
            _ if line.starts_with(".SH") => ".PP",
            // No empty lines in a list of values.
            ".RS 14" => ".RS\n.PD 0",
            ".RE" => ".PD\n.RE",
            _ => line,
        };
        text.push('\n');
    }
    text.extend(command.get_after_help().map(ToString::to_string).map(|details| match details.contains('\n') {
        true => verbatim(&details),
        false => Roff::new().control("PP", []).text([roman(details)]).to_roff(),
    }));
    Ok(text + &command.get_subcommands().map(section).collect::<Result<String>>()?)
}

fn verbatim(text: &str) -> String {
    Roff::new().control("PP", []).control("EX", []).text([roman(text.trim_end())]).control("EE", []).to_roff()
}
