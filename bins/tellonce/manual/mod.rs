//! `tellonce completions` and `tellonce man`. Both are made from the commands' help, so neither can drift from it.

mod completions;
mod help;
mod man;

use tellonce_core::commands::mcp::FINGERPRINT_HELP;
use tellonce_core::commands::{Report, Usage};

use crate::Command;
use crate::input::exactly;
use help::Help;

pub const COMMANDS: &[Command] = &[
    Command {
        name: "completions",
        help: "\
Print a script that completes tellonce, pt-mode and dashboard in your shell.

Usage: tellonce completions SHELL

  bash        Add to ~/.bashrc: eval \"$(tellonce completions bash)\"
  zsh         Add to ~/.zshrc, after compinit: eval \"$(tellonce completions zsh)\"
  fish        Add to config.fish: tellonce completions fish | source
  powershell  Add to $PROFILE: tellonce completions powershell | Out-String | Invoke-Expression",
        run: |args, _| {
            let [shell] = exactly(args, ["SHELL"])?;
            let unknown = || Usage(format!("`{shell}` is not a shell; use bash, zsh, fish or powershell"));
            Ok(Report::plain(&completions::script(&shell, &every_help()).ok_or_else(unknown)?))
        },
    },
    Command {
        name: "man",
        help: "Print the manual page, in roff.\n\nUsage: tellonce man\n\nTo read it: tellonce man | man -l -",
        run: |args, _| exactly(args, []).map(|[]| Report::plain(&man::page(&every_help()))),
    },
];

fn every_help() -> Vec<Help> {
    let read =
        |it: &Command| Help::read(format!("tellonce {}", it.name), &it.help.replace("{fingerprint}", FINGERPRINT_HELP));
    let others = [("pt-mode", include_str!("../../pt-mode.txt")), ("dashboard", include_str!("../../dashboard.txt"))];
    crate::commands().map(read).chain(others.map(|(name, help)| Help::read(name.to_owned(), help))).collect()
}
