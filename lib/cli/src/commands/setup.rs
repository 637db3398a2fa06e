//! `tellonce install` and `uninstall`, as the user reads them.

use anyhow::Result;

use super::Report;
use crate::base::environment::Environment;
use crate::base::host::Host;
use crate::install::{self, InstallOptions};

pub fn install(env: &Environment, options: &InstallOptions) -> Result<Report> {
    let mut done = install::install(env, options)?;
    done.notes.extend((!done.hosts.is_empty()).then(|| {
        "Your agent may use tellonce's own tools with no dialog to read, to save a rule or a note, and to waive a rule \
        at your word. Weakening a rule asks you first, and no other call is approved for you."
            .to_owned()
    }));
    if !options.dry_run {
        // If it fails, the next session tries again and says why.
        let _ = crate::store::Store::open(env).and_then(|store| crate::upkeep::upgrade::clean(&store, env.now()));
    }
    done.notes.extend(crate::exchange::import::offers(env));
    present(&done, "Registered with")
}

pub fn uninstall(env: &Environment, hosts: &[Host], dry_run: bool) -> Result<Report> {
    present(&install::uninstall(env, hosts, dry_run)?, "Nothing of ours is left in")
}

pub(super) fn change_lines(done: &install::Report) -> Vec<String> {
    let mut lines = Vec::new();
    for change in &done.changes {
        lines.push(format!("  {:<6} {}", change.action.verb(), change.path.display()));
        lines.extend(change.backup.iter().map(|backup| format!("         backup: {}", backup.display())));
    }
    lines
}

fn present(done: &install::Report, hosts_heading: &str) -> Result<Report> {
    let mut lines: Vec<String> =
        done.dry_run.then(|| "Dry run. A real one would do and say this:".to_owned()).into_iter().collect();
    lines.extend(change_lines(done));
    lines.extend((done.changes.is_empty() && done.errors.is_empty()).then(|| "No files to change.".to_owned()));
    let hosts: Vec<String> = done.hosts.iter().map(ToString::to_string).collect();
    lines.extend(
        (!hosts.is_empty()).then(|| format!("{hosts_heading} {}. Open sessions need a restart.", hosts.join(", "))),
    );
    lines.extend(done.notes.iter().cloned());
    let failure = (!done.errors.is_empty()).then(|| done.errors.join("\n"));
    Ok(Report { failure, ..Report::new(lines.join("\n"), serde_json::to_value(done)?) })
}
