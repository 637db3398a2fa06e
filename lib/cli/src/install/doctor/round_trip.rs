//! Plays a host's part against the commands that it has registered, in a scratch store.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use crate::action::shell::Dialect;
use crate::base::conversation::Conversation;
use crate::base::environment::Environment;
use crate::base::files;
use crate::base::host::Host;
use crate::base::platform::{Platform, real_path};
use crate::hosts::rehearsal::{self, ALTERNATIVE, CORRECTION, Cue, Heard, VIOLATION};
use crate::install::handlers;
use crate::install::hook_command::Launch;
use crate::install::layout::{Layout, STORE_VARIABLE, as_text};
use crate::install::registrar::registrar;
use crate::store::log::Log;
use crate::store::records::Failure;

/// What a shell needs in order to start. The user's own settings stay out, so that only the wiring is tried.
const KEPT_VARIABLES: [&str; 5] = ["PATH", "PATHEXT", "SYSTEMROOT", "TEMP", "TMPDIR"];

struct Hook {
    event: String,
    /// Its matcher leaves out the shell, the one tool that is played.
    is_for_other_tools: bool,
    binary: &'static str,
    launch: Launch,
}

struct Trial<'a> {
    env: &'a Environment,
    host: Host,
    home: PathBuf,
    store: PathBuf,
    project: PathBuf,
    hooks: Vec<Hook>,
}

/// Says what was seen to work.
pub fn run(env: &Environment, layout: &Layout, host: Host) -> Result<String> {
    let scratch = tempfile::Builder::new().prefix("tellonce-doctor-").tempdir().context("no scratch folder")?;
    let home = real_path(scratch.path())?;
    let (store, project) = (home.join(".tellonce"), home.join("shop"));
    files::private_dir(&project.join("api"))?;
    files::replace(&store.join("config.json"), br#"{"mode": "enforce"}"#)?;
    let trial = Trial { env, host, hooks: registered_hooks(layout, host, &store)?, home, store, project };
    trial.start_each()?;
    trial.tell_once()?;
    trial.ask_server(layout).context("the MCP server does not work")?;
    Ok(format!("a rule was saved, recalled and enforced; {} hooks and the MCP server answered", trial.hooks.len()))
}

/// A command that we did not write is not run: there is no telling which store it would change.
fn registered_hooks(layout: &Layout, host: Host, scratch: &Path) -> Result<Vec<Hook>> {
    let adopt = |handler: handlers::Handler| {
        let (binary, _) = handlers::our_binary(&handler.command).context("a hook names no binary")?;
        let moved = layout.moved_store()?;
        let is_ours = handlers::line(&Launch::new(layout, host, binary, moved)?.fields()) == Some(handler.command);
        ensure!(is_ours, "the command for {binary} is not ours, so it was not run");
        let launch = Launch::new(layout, host, binary, moved.and(Some(as_text(scratch)?)))?;
        let is_for_other_tools = handler.matcher.is_some_and(|it| it.contains("mcp__") && !it.contains("Bash"));
        Ok(Hook { event: handler.event, is_for_other_tools, binary, launch })
    };
    handlers::ours_in(&registrar(layout, host).hooks_file()?.json()?).into_iter().map(adopt).collect()
}

impl Trial<'_> {
    /// A hook that is well and one that is dead are equally silent. Only a live one complains of bad input.
    fn start_each(&self) -> Result<()> {
        let mut started = BTreeSet::new();
        for hook in self.hooks.iter().filter(|hook| started.insert(hook.binary)) {
            self.fire(hook, "not an event")?;
            ensure!(self.take_error().is_some(), "{} did not run", hook.binary);
        }
        Ok(())
    }

    fn tell_once(&self) -> Result<()> {
        ensure!(self.play("first", Cue::Prompt(CORRECTION))?.notice.is_some(), "a correction was not saved");
        let context = self.play("second", Cue::SessionStart)?.context.unwrap_or_default();
        ensure!(context.contains(CORRECTION), "a new session was not given the rule");
        ensure!(self.play("second", Cue::Shell(VIOLATION))?.denial.is_some(), "`{VIOLATION}` was not denied");
        ensure!(self.play("second", Cue::Shell(ALTERNATIVE))?.denial.is_none(), "`{ALTERNATIVE}` was denied");
        Ok(())
    }

    fn play(&self, session: &str, cue: Cue) -> Result<Heard> {
        let payload = rehearsal::payload(self.host, session, &self.project, cue);
        let hooks = self.hooks.iter().filter(|hook| hook.event == cue.event(self.host) && !hook.is_for_other_tools);
        let output: String = hooks.map(|hook| self.fire(hook, &payload.to_string())).collect::<Result<_>>()?;
        if let Some(failure) = self.take_error() {
            bail!("{} said: {}", failure.source, failure.message);
        }
        rehearsal::hear(self.host, &output).with_context(|| format!("at {}", cue.event(self.host)))
    }

    fn fire(&self, hook: &Hook, input: &str) -> Result<String> {
        let mut conversation = match &hook.launch {
            Launch::Direct { program, arguments } => {
                Conversation::start(self.command(program.as_ref()).args(arguments))
            }
            Launch::Line(line) => Conversation::start(self.shell().arg(line)),
        }?;
        conversation.say(input);
        conversation.finish().context(hook.binary)
    }

    fn shell(&self) -> Command {
        let (names, flags): (&[&str], &[&str]) = match self.host.shell(Platform::CURRENT) {
            // Git for Windows has only its `cmd` folder on PATH, which is beside `bin`.
            Dialect::Posix if cfg!(windows) => (&["../bin/sh", "sh"], &["-c"]),
            Dialect::Posix => (&["/bin/sh"], &["-c"]),
            Dialect::PowerShell => (&["pwsh", "powershell"], &["-NoProfile", "-Command"]),
        };
        let folders = || std::env::split_paths(self.env.var("PATH").unwrap_or("/")).filter(|it| it.is_absolute());
        let found = names.iter().find_map(|name| Platform::CURRENT.find_program(name, folders()));
        let mut shell = self.command(&found.unwrap_or_else(|| names[0].into()));
        shell.args(flags);
        shell
    }

    fn ask_server(&self, layout: &Layout) -> Result<()> {
        let registered = registrar(layout, self.host).server_command()?.context("it is not registered")?;
        let program = layout.binary("tellonce");
        ensure!(registered == [as_text(&program)?, "mcp"], "its command is not ours, so it was not run");
        let mut server = Conversation::start(self.command(&program).args(&registered[1..]))?;
        let client = json!({"name": "tellonce-doctor", "version": env!("CARGO_PKG_VERSION")});
        server.ask("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}))?;
        server.say(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        let rules = server.ask("tools/call", json!({"name": "list_rules", "arguments": {}}))?;
        ensure!(rules.to_string().contains(CORRECTION), "it does not list the rule that the hooks saved");
        Ok(())
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(KEPT_VARIABLES.iter().filter_map(|name| Some((name, self.env.var(name)?))));
        command.envs(Platform::CURRENT.home_variables().map(|name| (name, &self.home)));
        command.env(STORE_VARIABLE, &self.store).current_dir(&self.project);
        command
    }

    fn take_error(&self) -> Option<Failure> {
        let log = Log::new(self.store.join("errors.jsonl"));
        let first = log.all().next();
        let _ = fs::remove_file(log.path());
        first
    }
}
