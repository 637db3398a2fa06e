//! Other places from which a host would run our hooks, or the Python tool's, a second time.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Mend, Problem};
use crate::base::environment::Environment;
use crate::base::files;
use crate::base::host::Host;
use crate::base::jsonc::Object;
use crate::base::platform::real_path;
use crate::install::layout::Layout;
use crate::install::plan::Plan;
use crate::install::registrar::{needs_trust, registrar};
use crate::install::settings_file::SettingsFile;
use crate::install::{handlers, hooks_file, plugin};
use crate::store::repository::Repository;

const TWICE: &str = "registered-twice";

pub fn find(env: &Environment, layout: &Layout, host: Host) -> Result<Vec<Problem>> {
    let mut problems = Vec::new();
    if registrar(layout, host).has_marketplace_plugin()? {
        let message = format!("Hooks are registered twice: the plugin {} is on too.", plugin::MARKETPLACE_PLUGIN);
        problems.push(Problem::mendable(TWICE, message, Mend::Register(host)));
    }
    let (config, project) = (layout.config_dir(host), project_root(env));
    let within = |folder: &Path, names: &[&str]| -> Vec<PathBuf> {
        let places = names.iter().map(|name| folder.join(name));
        places.flat_map(|place| if place.is_dir() { files::json_in(&place) } else { vec![place] }).collect()
    };
    let (users, projects) = (within(&config, host.setup().users_hooks), within(project, host.setup().projects_hooks));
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
    if needs_trust(host) {
        let mut seen = BTreeSet::new();
        let ours = handlers::ours_in(&registrar(layout, host).hooks_file()?.json()?);
        if !ours
            .iter()
            .all(|it| seen.insert((&it.event, &it.matcher, handlers::our_binary(&it.command).map(|(name, _)| name))))
        {
            let message = format!("Hooks are registered twice in {}.", config.join("hooks.json").display());
            problems.push(Problem::mendable(TWICE, message, Mend::Register(host)));
        }
    } else if registrar(layout, host).has_python_tool()? {
        let message = "The Python tellonce is registered too, so both record and remind.";
        let remedy = format!("Bring its rules over with `tellonce import tellonce`, then remove it from {host}.");
        problems.push(Problem::new("python-tool", message, remedy).only_a_warning());
    }
    Ok(problems)
}

pub fn unhook(path: PathBuf) -> Result<Plan> {
    let mut plan = Plan::default();
    SettingsFile::read(path)?.edit_json(&mut plan, |file| {
        hooks_file::remove(file);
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
