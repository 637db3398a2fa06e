//! Installing and uninstalling: the binaries, and our entries in each host's settings.
//!
//! Each part is first planned from the files as they are, then applied. A dry run is the plan alone, and a host with
//! a file that we cannot parse is left wholly untouched.

mod backups;
mod binaries;
pub(crate) mod doctor;
mod handlers;
mod hook_command;
mod hooks_file;
mod layout;
pub(crate) mod model;
mod own;
mod plan;
mod plugin;
mod receipt;
mod registrar;
mod settings_file;
mod skill;
mod templates;
mod trusted;

use std::path::PathBuf;

use anyhow::Result;
use layout::Layout;
use plan::Plan;
pub use plan::{Action, Change};
use receipt::Receipt;
use registrar::{Registrar, needs_trust, registrar};
use serde::Serialize;

use crate::base::environment::Environment;
use crate::base::files::private_dir;
use crate::base::host::Host;
use crate::hosts::diagnosis::{Inquiry, Obstacle};
use crate::store::Store;
use crate::store::settings::{Mode, Settings, config_path, set_mode};

pub struct InstallOptions {
    /// `None` keeps the current mode.
    pub mode: Option<Mode>,
    /// Empty means each host on PATH that the user has not left out.
    pub hosts: Vec<Host>,
    /// `None` means beside the running binary.
    pub bin_dir: Option<PathBuf>,
    pub dry_run: bool,
    pub no_model: bool,
}

/// What was done, or in a dry run would be.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub dry_run: bool,
    /// The hosts that are now as asked.
    pub hosts: Vec<Host>,
    pub changes: Vec<Change>,
    pub notes: Vec<String>,
    /// One for each host that is not.
    pub errors: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Registration {
    pub host: Host,
    pub on_path: bool,
    pub registered: bool,
    /// Its settings keep it from running the hooks.
    pub switched_off: bool,
    pub note: Option<String>,
}

pub fn install(env: &Environment, options: &InstallOptions) -> Result<Report> {
    let layout = Layout::new(env)?;
    let mut report = Report { dry_run: options.dry_run, ..Report::default() };
    let mut receipt = Receipt::read(&layout);
    let named = &options.hosts;
    let is_passed_over = |host: Host| {
        !named.is_empty() && layout.is_on_path(host) && !registrar(&layout, host).is_registered().unwrap_or(true)
    };
    let is_left_out = |host: &Host| !named.contains(host) && (receipt.left_out.contains(host) || is_passed_over(*host));
    receipt.left_out = Host::ALL.into_iter().filter(is_left_out).collect();
    let is_off = |host: Host| registrar(&layout, host).switch().is_ok_and(|it| it == Some(false));
    let is_declined = |host: &Host| !named.contains(host) && (receipt.left_out.contains(host) || is_off(*host));
    let found = Host::ALL.into_iter().filter(|host| named.contains(host) || layout.is_on_path(*host));
    let (declined, mut wanted): (Vec<_>, Vec<_>) = found.partition(is_declined);
    wanted.retain(|host| named.is_empty() || named.contains(host));

    let own_files = [binaries::install(&layout, options.bin_dir.as_deref(), receipt)?, plugin::write_folder(&layout)?];
    if !options.dry_run {
        private_dir(&layout.store)?;
    }
    for plan in own_files {
        report.carry_out(plan, &layout)?;
    }
    if let Some(mode) = options.mode {
        let changed = if options.dry_run { Settings::load(env, None).mode != mode } else { set_mode(env, mode)? };
        if changed {
            report.changes.push(Change { action: Action::Write, path: config_path(env)?, backup: None });
        }
        report.notes.push(format!("Mode: {mode}."));
        report.notes.extend((mode == Mode::Full).then(|| crate::judge::disclosure(&Settings::load(env, None))));
    }

    report.notes.extend(declined.iter().copied().map(stays_out));
    if wanted.is_empty() && declined.is_empty() {
        let programs = Host::list(|host| host.spec().programs[0], "and");
        report.notes.push(format!("No host found: none of {programs} is on PATH. Run `tellonce install` once one is."));
    }
    for host in wanted {
        report.carry_out_for(host, registrar(&layout, host).register(), &layout);
        if report.hosts.contains(&host) && !options.dry_run {
            report.notes.extend(why_ignored(&layout, host)?);
            report.notes.extend(untried(host));
        }
    }
    // Last, so that all else is in place if the user breaks it off.
    if !options.no_model {
        model::install(env, &Store::unchecked(env)?, &mut report);
    }
    Ok(report)
}

fn untried(host: Host) -> Option<String> {
    (!host.setup().is_tried)
        .then(|| format!("Support for {host} follows its documentation, and has not been run in {host} itself."))
}

fn stays_out(host: Host) -> String {
    format!("{host} stays out, as you chose. `tellonce install --host {}` adds it.", host.name())
}

/// Unregisters `hosts`; with none named, every host, and then the binaries and the choice of hosts go too.
/// Rules and logs always stay.
pub fn uninstall(env: &Environment, hosts: &[Host], dry_run: bool) -> Result<Report> {
    let layout = Layout::new(env)?;
    let mut report = Report { dry_run, ..Report::default() };
    for host in Host::ALL.into_iter().filter(|host| hosts.is_empty() || hosts.contains(host)) {
        report.carry_out_for(host, registrar(&layout, host).unregister(), &layout);
        if registrar(&layout, host).has_marketplace_plugin().unwrap_or(false) {
            let plugin = plugin::MARKETPLACE_PLUGIN;
            report
                .notes
                .push(format!("{host} still has the plugin {plugin}. Remove it with `{} plugin`.", host.name()));
        }
    }
    if !hosts.is_empty() {
        if !dry_run {
            private_dir(&layout.store)?;
        }
        report.notes.extend(hosts.iter().copied().map(stays_out));
        let mut receipt = Receipt::read(&layout);
        receipt.left_out =
            Host::ALL.into_iter().filter(|it| hosts.contains(it) || receipt.left_out.contains(it)).collect();
        report.carry_out(receipt.write(&layout)?, &layout)?;
    }
    // After an error the user needs the binary, to run this again.
    if hosts.is_empty() && report.errors.is_empty() {
        report.carry_out(plugin::remove_folder(&layout), &layout)?;
        report.carry_out(model::uninstall(&Store::unchecked(env)?), &layout)?;
        report.carry_out(binaries::uninstall(&layout), &layout)?;
    }
    if layout.store.exists() {
        report.notes.push(format!("Your rules stay in {}.", layout.store.display()));
    }
    Ok(report)
}

/// The state of each host, from its files alone.
pub fn registrations(env: &Environment) -> Vec<Registration> {
    let layout = Layout::new(env);
    let describe = |host| match &layout {
        Ok(layout) => registration(env, layout, host),
        Err(error) => Registration {
            host,
            on_path: false,
            registered: false,
            switched_off: false,
            note: Some(format!("{error:#}")),
        },
    };
    Host::ALL.map(describe).into()
}

/// A host is set to run binaries that are not all there.
pub(crate) fn lacks_binaries(env: &Environment) -> bool {
    Layout::new(env).is_ok_and(|layout| {
        !binaries::are_installed(&layout)
            && Host::ALL.into_iter().any(|it| registrar(&layout, it).is_registered().unwrap_or(false))
    })
}

/// The hosts that the user did not want it registered with.
pub(crate) fn left_out(env: &Environment) -> Vec<Host> {
    Layout::new(env).map(|layout| Receipt::read(&layout).left_out).unwrap_or_default()
}

fn registration(env: &Environment, layout: &Layout, host: Host) -> Registration {
    let on_path = layout.is_on_path(host);
    let registered = registrar(layout, host).is_registered();
    let why_off = || {
        let stopping = || obstacle(env, layout, host, None).filter(|it| !it.is_foreseen).map(|it| it.message);
        why_ignored(layout, host).ok().flatten().or_else(stopping)
    };
    let why_off = matches!(registered, Ok(true)).then(why_off).flatten();
    let switched_off = why_off.is_some();
    let note = match &registered {
        Err(error) => Some(format!("{error:#}")),
        Ok(false) => on_path.then(|| format!("run `tellonce install --host {}`", host.name())),
        Ok(true) if !binaries::are_installed(layout) => Some("binaries are missing; run `tellonce doctor`".to_owned()),
        Ok(true) if switched_off => why_off,
        Ok(true) if needs_trust(host) => Some(format!("hooks run only once trusted; `tellonce doctor` asks {host}")),
        Ok(true) => None,
    };
    Registration { host, on_path, registered: registered.unwrap_or(false), switched_off, note }
}

/// Why the host skips the file that registers us, if it does.
fn why_ignored(layout: &Layout, host: Host) -> Result<Option<String>> {
    Ok(registrar(layout, host).settings_file()?.why_ignored_by(host))
}

/// A setting by which the host leaves our hooks out.
fn obstacle(env: &Environment, layout: &Layout, host: Host, hooks: Option<usize>) -> Option<Obstacle> {
    (host.setup().diagnose)(&Inquiry {
        env,
        folder: layout.config_dir(host),
        project: doctor::project_root(env),
        marketplace: layout.marketplace(),
        hooks,
    })
}

impl Report {
    fn carry_out(&mut self, plan: Plan, layout: &Layout) -> Result<()> {
        for step in plan.steps {
            let backup = if self.dry_run { None } else { step.apply(&layout.backups())? };
            self.changes.push(step.into_change(backup));
        }
        self.notes.extend(plan.notes);
        Ok(())
    }

    /// One host's trouble does not hold up the others.
    fn carry_out_for(&mut self, host: Host, plan: Result<Plan>, layout: &Layout) {
        match plan.and_then(|plan| self.carry_out(plan, layout)) {
            Ok(()) => self.hosts.push(host),
            Err(error) => self.errors.push(format!("{host}: {error:#}")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::files::replace;

    #[test]
    fn registrations_follow_the_files() {
        let home = tempfile::tempdir().unwrap();
        let env = Environment::with(&[("HOME", home.path().to_str().unwrap())]);
        let layout = Layout::new(&env).unwrap();
        for plan in [plugin::write_folder(&layout), registrar(&layout, Host::Claude).register()] {
            Report::default().carry_out(plan.unwrap(), &layout).unwrap();
        }
        replace(&home.path().join(".codex/hooks.json"), b"{").unwrap();

        let all = registrations(&env);
        let [claude, copilot, codex] = [Host::Claude, Host::Copilot, Host::Codex].map(|host| &all[host as usize]);
        assert_eq!([claude.registered, copilot.registered, codex.registered], [true, false, false]);
        assert!(claude.note.as_ref().unwrap().contains("binaries are missing"));
        assert_eq!(copilot.note, None);
        assert!(codex.note.as_ref().unwrap().contains("hooks.json cannot be parsed"));
    }

    #[cfg(unix)]
    #[test]
    fn on_windows_claude_starts_the_hooks_with_no_shell_if_it_can() {
        for (says, is_direct) in [("2.1.139 (Claude Code)", true), ("3.0.0", true), ("", true), ("2.1.99", false)] {
            let home = tempfile::tempdir().unwrap();
            let (folder, store) = (home.path().to_str().unwrap(), home.path().join("my store"));
            let claude = home.path().join("claude.exe");
            replace(&claude, format!("#!/bin/sh\necho '{says}'").as_bytes()).unwrap();
            std::fs::set_permissions(claude, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
            let env =
                Environment::with(&[("HOME", folder), ("PATH", folder), ("TELLONCE_HOME", store.to_str().unwrap())]);
            let mut layout = Layout::new(&env).unwrap();
            layout.platform = crate::base::platform::Platform::Windows;
            for plan in [plugin::write_folder(&layout), registrar(&layout, Host::Claude).register()] {
                Report::default().carry_out(plan.unwrap(), &layout).unwrap();
            }

            let hooks = registrar(&layout, Host::Claude).hooks_file().unwrap().json().unwrap();
            let handler = &hooks["hooks"]["PreToolUse"][0]["hooks"][0];
            let program = store.join("bin/deterministic-block.exe");
            let direct =
                serde_json::json!({"type": "command", "command": program, "args": ["--host", "claude"], "timeout": 5});
            assert_eq!((*handler == direct, handler["args"].is_array()), (is_direct, is_direct), "{handler}");
            assert!(handlers::is_ours(handler));
            let settings = registrar(&layout, Host::Claude).settings_file().unwrap().json().unwrap();
            assert_eq!(settings.get("env").is_some_and(|it| it["TELLONCE_HOME"].as_str() == store.to_str()), is_direct);
            for host in [Host::Copilot, Host::Codex] {
                assert!(!templates::hooks(&layout, host).unwrap().to_string().contains("args"));
            }
            Report::default().carry_out(registrar(&layout, Host::Claude).unregister().unwrap(), &layout).unwrap();
            assert!(!home.path().join(".claude/settings.json").exists());
        }
    }
}
