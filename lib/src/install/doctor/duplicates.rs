//! Other places from which a host would run our hooks, or the Python tool's, a second time.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Mend, Problem};
use crate::base::environment::Environment;
use crate::base::host::Host;
use crate::base::jsonc::Object;
use crate::base::platform::real_path;
use crate::install::layout::Layout;
use crate::install::plan::Plan;
use crate::install::settings_file::SettingsFile;
use crate::install::{self, codex, codex_hooks, handlers, plugin};
use crate::store::repository::Repository;

const TWICE: &str = "registered-twice";

pub fn find(env: &Environment, layout: &Layout, host: Host) -> Result<Vec<Problem>> {
    let mut problems = Vec::new();
    if install::has_marketplace_plugin(layout, host)? {
        let message = format!("Hooks are registered twice: the plugin {} is on too.", plugin::MARKETPLACE_PLUGIN);
        problems.push(Problem::mendable(TWICE, message, Mend::Register(host)));
    }
    let (config, project) = (layout.config_dir(host), project_root(env));
    let claude_files = ["settings.json", "settings.local.json"].map(|name| project.join(".claude").join(name));
    let (users, projects) = match host {
        Host::Claude => (vec![config.join("settings.json")], claude_files.to_vec()),
        Host::Copilot => (
            [vec![config.join("settings.json")], json_files(&config.join("hooks"))].concat(),
            [claude_files.to_vec(), json_files(&project.join(".github/hooks"))].concat(),
        ),
        Host::Codex => (Vec::new(), vec![project.join(".codex/hooks.json")]),
    };
    let twice_in = |path: &Path| format!("Hooks are registered twice: {} has ours too.", path.display());
    for path in users.into_iter().filter(|path| has_ours(path)) {
        problems.push(Problem::mendable(TWICE, twice_in(&path), Mend::Unhook(path)));
    }
    // In the home folder, the project's files are the user's.
    let user_folders = Host::ALL.map(|host| real_path(&layout.config_dir(host)).ok());
    let is_projects = |path: &&PathBuf| !user_folders.contains(&path.parent().and_then(|it| real_path(it).ok()));
    for path in projects.iter().filter(|path| has_ours(path)).filter(is_projects) {
        let remedy = "Take them out of that file. It is the project's, so `--fix` leaves it alone.";
        problems.push(Problem::new(TWICE, twice_in(path), remedy));
    }
    if host == Host::Codex {
        let mut seen = BTreeSet::new();
        let ours = handlers::ours_in(&codex::hooks(layout)?.json()?);
        if !ours.iter().all(|it| seen.insert((&it.event, handlers::our_binary(&it.command).map(|(name, _)| name)))) {
            let message = format!("Hooks are registered twice in {}.", config.join("hooks.json").display());
            problems.push(Problem::mendable(TWICE, message, Mend::Register(host)));
        }
    } else if plugin::has_python_tool(layout, host)? {
        let message = "The Python tellonce is registered too, so both record and remind.";
        let remedy = format!("Bring its rules over with `tellonce import tellonce`, then remove it from {host}.");
        problems.push(Problem::new("python-tool", message, remedy).only_a_warning());
    }
    Ok(problems)
}

pub fn unhook(path: PathBuf) -> Result<Plan> {
    let mut plan = Plan::default();
    SettingsFile::read(path)?.edit_json(&mut plan, |file| {
        codex_hooks::remove(file);
        Ok(())
    })?;
    Ok(plan)
}

pub fn project_root(env: &Environment) -> &Path {
    let here = env.working_dir();
    here.ancestors().find(|folder| Repository::at(folder).is_some()).unwrap_or(here)
}

/// A project's file may be anything, such as a link to a device. One that is no JSON sets nothing.
fn read_warily(path: &Path) -> Option<Object> {
    path.metadata().ok().filter(|it| it.is_file() && it.len() < 4 << 20)?;
    SettingsFile::read(path.into()).ok()?.json().ok()
}

fn has_ours(path: &Path) -> bool {
    read_warily(path).is_some_and(|file| !handlers::ours_in(&file).is_empty())
}

pub fn json_files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| path.extension().is_some_and(|it| it == "json")).collect::<BTreeSet<_>>().into_iter().collect()
}
