//! `tellonce demo`: the whole loop, through the real hook binaries, in a throw-away store.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::json;

use super::Report;
use crate::base::files;
use crate::base::host::Host;
use crate::base::platform::Platform;
use crate::hosts::rehearsal::{self, ALTERNATIVE, CORRECTION, Cue, VIOLATION};

pub fn demo() -> Result<Report> {
    let binaries = std::env::current_exe().and_then(std::fs::canonicalize).context("cannot find the running binary")?;
    let scratch = tempfile::tempdir().context("cannot make a scratch folder")?;
    let project = scratch.path().join("shop");
    files::private_dir(&project.join("api"))?;
    files::replace(&scratch.path().join(".tellonce/config.json"), br#"{"mode": "enforce"}"#)?;
    let play = |binary: &str, host: Host, session: &str, cue: Cue| {
        rehearsal::play(hook(&binaries, binary, host, scratch.path()), host, session, &project, cue)
    };

    let told = play("observe-prompt", Host::Claude, "first", Cue::Prompt(CORRECTION))?
        .notice
        .context("the correction was not recorded")?;
    let mut text = format!(
        "A throw-away store, in enforce mode. No model is called and no command is run.\n\nYou tell Claude Code: {CORRECTION}\n  {told}\n"
    );
    let mut sessions = Vec::new();
    for host in Host::ALL {
        let context = play("session-start-inject", host, host.name(), Cue::SessionStart)?.context.unwrap_or_default();
        let reminder = context
            .lines()
            .find(|line| line.contains(CORRECTION))
            .with_context(|| format!("{host} was not reminded of the rule"))?;
        let verdict = |line| anyhow::Ok(play("deterministic-block", host, host.name(), Cue::Shell(line))?.denial);
        let denial = verdict(VIOLATION)?.with_context(|| format!("{host} would have run `{VIOLATION}`"))?;
        anyhow::ensure!(verdict(ALTERNATIVE)?.is_none(), "{host} would not have run `{ALTERNATIVE}`");
        let reason =
            if sessions.is_empty() { format!("\n      {}", denial.replace('\n', "\n      ")) } else { String::new() };
        let doubt = if host.setup().is_tried { "" } else { ", as its documentation has it" };
        text += &format!(
            "\nA new session in {host}{doubt}\n  is reminded: {reminder}\n  $ {VIOLATION}\n    denied{reason}\n  $ {ALTERNATIVE}\n    goes through\n"
        );
        sessions.push(
            json!({"host": host, "reminder": reminder, "denied": VIOLATION, "reason": denial, "allowed": ALTERNATIVE}),
        );
    }
    Ok(Report::new(text, json!({"said": CORRECTION, "confirmation_text": told, "sessions": sessions})))
}

fn hook(beside: &Path, binary: &str, host: Host, home: &Path) -> Command {
    let mut command = Command::new(beside.with_file_name(Platform::CURRENT.executable(binary)));
    command.args(["--host", host.name()]).env_clear().env("HOME", home);
    command
}
