//! Whether a host's files hold our registration, as this release writes it and switched on.

use std::path::PathBuf;

use anyhow::Result;

use super::{Found, Mend, Problem, duplicates, round_trip, trust};
use crate::base::environment::Environment;
use crate::base::host::Host;
use crate::base::platform::real_path;
use crate::hosts::setup::Registration;
use crate::install::layout::{Layout, STORE_VARIABLE};
use crate::install::registrar::{needs_trust, registrar};
use crate::install::{self, Receipt, handlers, plugin};

pub fn examine(env: &Environment, layout: &Layout, host: Host) -> Found {
    let mut found = Found::default();
    if let Err(error) = look(env, layout, host, &mut found) {
        let remedy = "Mend that file by hand; copies from before our edits are in the store's backups folder.";
        found.problems.push(Problem::new("unreadable-host-settings", format!("{error:#}."), remedy));
        found.detail = Some("not tried".to_owned());
    }
    found
}

fn look(env: &Environment, layout: &Layout, host: Host, found: &mut Found) -> Result<()> {
    if !registrar(layout, host).is_registered()? {
        let is_wanted = layout.is_on_path(host) && !Receipt::read(layout).left_out.contains(&host);
        if is_wanted || (registrar(layout, host).switch()? == Some(true)) {
            // What would stop an install is the cause.
            registrar(layout, host).register()?;
            found.detail = Some("not registered".to_owned());
            found.problems.push(not_registered(layout, host)?);
        }
        return Ok(());
    }
    found.problems.extend(duplicates::find(env, layout, host)?);
    let mut stale = registrar(layout, host).register()?;
    if matches!(host.setup().registration, Registration::Plugin(_)) {
        stale.steps.extend(plugin::write_parts(layout, &[host])?.steps);
    }
    let registering = Mend::Register(host);
    if !stale.steps.is_empty() && !found.problems.iter().any(|it| it.mend.as_ref() == Some(&registering)) {
        let paths: Vec<_> = stale.steps.into_iter().map(|it| it.into_change(None).path.display().to_string()).collect();
        let message = format!("The registration is not as this release writes it, in {}.", paths.join(", "));
        found.problems.push(Problem::mendable("outdated-registration", message, registering));
    }
    found.problems.extend(match install::why_ignored(layout, host)? {
        Some(message) => Some(Problem::new("unreadable-host-settings", message, "Make it plain JSON, in UTF-8.")),
        None if needs_trust(host) => trust::examine(env, layout, host)?,
        None => switched_off(env, layout, host),
    });
    let advice = "Try it: state a rule, ask for what it forbids, and look at `tellonce why`.";
    found.problems.extend(install::untried(host).map(|it| Problem::new("not-run", it, advice).only_a_warning()));
    found.detail = Some(match round_trip::run(env, layout, host) {
        Ok(seen) => seen,
        Err(error) => {
            let remedy =
                "Mend the problems above, if there are any. Otherwise install again, and report it if it stays.";
            found.problems.push(Problem::new("round-trip", format!("The round trip failed: {error:#}."), remedy));
            "the round trip failed".to_owned()
        }
    });
    Ok(())
}

fn switched_off(env: &Environment, layout: &Layout, host: Host) -> Option<Problem> {
    let listed = registrar(layout, host).hooks_file().and_then(|file| file.json());
    let obstacle = install::obstacle(env, layout, host, listed.ok().map(|file| handlers::ours_in(&file).len()))?;
    let problem = Problem::new("switched-off", obstacle.message, obstacle.remedy);
    Some(if obstacle.is_foreseen { problem.only_a_warning() } else { problem })
}

fn not_registered(layout: &Layout, host: Host) -> Result<Problem> {
    let install = format!("tellonce install --host {}", host.name());
    Ok(if registrar(layout, host).has_marketplace_plugin()? {
        let message = "It has the marketplace's plugin alone, whose hooks cannot be tried from here.";
        Problem::mendable("plugin-only", message, Mend::Register(host)).only_a_warning()
    } else if registrar(layout, host).switch()? == Some(false) {
        let remedy =
            format!("Run `{install}` to switch it on, or `tellonce uninstall --host {}` to leave it out.", host.name());
        Problem::new("switched-off", "The plugin is switched off in its settings.", remedy)
    } else {
        Problem::mendable("not-registered", "tellonce is not registered with it.", Mend::Register(host))
    })
}

/// A host that runs the binaries of another store, as when the variable that moved it is not set in this shell.
pub fn other_store(layout: &Layout) -> Option<Problem> {
    let own = real_path(&layout.store).ok();
    // A registration by hand may name a folder that is no store, such as Cargo's.
    let is_other = |store: &PathBuf| store.join("marketplace").is_dir() && real_path(store).ok() != own;
    Host::ALL.into_iter().find_map(|host| {
        let store = registrar(layout, host).registered_store().filter(is_other)?;
        let (theirs, ours) = (store.display(), layout.store.display());
        let message = format!("{host} uses the store in {theirs}, and this shell the one in {ours}.");
        let remedy =
            format!("Set {STORE_VARIABLE} to {theirs}; or, to move the hosts to {ours}, run `tellonce install`.");
        Some(Problem::new("other-store", message, remedy))
    })
}
