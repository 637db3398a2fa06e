//! Registration in a host's own files: hooks, the MCP server and the skill, each where its `OwnFiles` says.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::layout::{Layout, STORE_VARIABLE, as_text};
use super::plan::{Operation, Plan};
use super::settings_file::{SettingsFile, remove_entry, section};
use super::{Registrar, hooks_file, skill, templates};
use crate::base::host::Host;
use crate::base::jsonc::Object;
use crate::hosts::setup::{Hooks, OwnFiles};

const SERVER: &str = "tellonce";
const SETUP_FILE: &str = "\"SETUP_FILE\"";

#[derive(Clone, Copy)]
pub struct Own<'a> {
    pub layout: &'a Layout<'a>,
    pub host: Host,
    pub files: OwnFiles,
}

impl Own<'_> {
    fn path(&self, name: &str) -> PathBuf {
        self.layout.config_dir(self.host).join(name)
    }

    /// Where the hooks are listed if the host's settings only point at them.
    fn own_list(&self) -> PathBuf {
        self.layout.marketplace().join(format!("tellonce-{}.json", self.host.name()))
    }

    /// The host's JSON files that we edit, each once.
    fn edited(&self) -> Vec<&'static str> {
        let of_hooks = match self.files.hooks {
            Hooks::In(name) | Hooks::Listed { settings: name, .. } => Some(name),
            Hooks::Script { .. } => None,
        };
        let mut names: Vec<&str> = of_hooks.into_iter().chain(self.files.servers.map(|(name, _)| name)).collect();
        names.dedup();
        names
    }

    fn put(&self, name: &str, file: &mut Object) -> Result<()> {
        match self.files.hooks {
            Hooks::In(own) if own == name => {
                let wanted = templates::hooks(self.layout, self.host)?;
                // Such as `version`, for a file that we begin.
                if file.is_empty() {
                    file.extend(wanted.as_object().cloned().into_iter().flatten().filter(|(key, _)| key != "hooks"));
                }
                hooks_file::put(file, &wanted)?;
            }
            Hooks::Listed { settings, key } if settings == name => {
                let (wanted, listed) = (self.layout.with_tilde(&self.own_list())?, section(file, key)?);
                listed.retain(|path, _| *path == wanted || !self.is_own_list(path));
                listed.insert(wanted, true.into());
            }
            _ => {}
        }
        if let Some((_, key)) = self.files.servers.filter(|(own, _)| *own == name) {
            // Key by key, so that what the user added to our entry stays.
            let (wanted, server) = (templates::servers(self.layout, self.host)?, section(section(file, key)?, SERVER)?);
            for (key, value) in wanted["mcpServers"][SERVER].as_object().into_iter().flatten() {
                match key.as_str() {
                    "env" => drop(section(server, key)?.insert(STORE_VARIABLE.into(), value[STORE_VARIABLE].clone())),
                    "command" | "args" => drop(server.insert(key.clone(), value.clone())),
                    _ => drop(server.entry(key).or_insert(value.clone())),
                }
            }
            if self.layout.moved_store()?.is_none() {
                remove_entry(server, "env", STORE_VARIABLE);
            }
        }
        Ok(())
    }

    fn remove(&self, name: &str, file: &mut Object) {
        match self.files.hooks {
            Hooks::In(own) if own == name && hooks_file::are_present(file) => {
                hooks_file::remove(file);
                // Such as `version`, which alone says nothing.
                let template: Value = serde_json::from_str(self.host.setup().hooks).unwrap_or_default();
                if file.iter().all(|(key, value)| template[key] == *value) {
                    file.clear();
                }
            }
            Hooks::Listed { settings, key } if settings == name => {
                self.listed_in(file, key).iter().for_each(|path| remove_entry(file, key, path))
            }
            _ => {}
        }
        if let Some((_, key)) = self.files.servers.filter(|(own, _)| *own == name) {
            remove_entry(file, key, SERVER);
        }
    }

    /// Also that of a store which has moved.
    fn is_own_list(&self, path: &str) -> bool {
        path.ends_with(&format!("/tellonce-{}.json", self.host.name()))
    }

    fn listed_in(&self, file: &Object, key: &str) -> Vec<String> {
        let paths = file.get(key).and_then(Value::as_object).into_iter().flat_map(Object::keys);
        paths.filter(|path| self.is_own_list(path)).cloned().collect()
    }

    fn script(&self, text: &str) -> Result<String> {
        Ok(text.replacen(SETUP_FILE, &json!(as_text(&self.own_list())?).to_string(), 1))
    }
}

impl Registrar for Own<'_> {
    fn register(&self) -> Result<Plan> {
        let (Self { layout, host, files }, mut plan) = (*self, Plan::default());
        if !matches!(files.hooks, Hooks::In(_)) {
            let mut list = templates::hooks(layout, host)?;
            if files.servers.is_none() {
                let mut servers = templates::servers(layout, host)?["mcpServers"].take();
                (list["env"], list["mcpServers"]) = (servers[SERVER]["env"].take(), servers);
            }
            plan.write_if_different(self.own_list(), format!("{list:#}\n"));
        }
        if let Hooks::Script { path, text } = files.hooks {
            let path = self.path(path);
            ensure!(
                skill::may_write(&path),
                "{} is not ours and was left alone. Move it and run this again",
                path.display()
            );
            plan.write_if_different(path, self.script(text)?);
        }
        for name in self.edited() {
            SettingsFile::read(self.path(name))?.legible_to(host).edit_json(&mut plan, |file| self.put(name, file))?;
        }
        if files.has_skills {
            skill::put(layout, host, &mut plan);
        }
        Ok(plan)
    }

    fn unregister(&self) -> Result<Plan> {
        let mut plan = Plan::default();
        for name in self.edited() {
            let file = SettingsFile::read(self.path(name));
            // An editor that never had us may have settings that only it can read.
            if file.as_ref().is_ok_and(|it| !it.mentions(SERVER)) {
                continue;
            }
            file?.restoring(self.layout).edit_json(&mut plan, |file| {
                self.remove(name, file);
                Ok(())
            })?;
        }
        if let Hooks::Script { path, .. } = self.files.hooks
            && skill::is_ours(&self.path(path))
        {
            plan.add(self.path(path), Operation::Remove { with_folder: true });
        }
        if self.own_list().exists() {
            plan.add(self.own_list(), Operation::Remove { with_folder: false });
        }
        skill::remove(self.layout, self.host, &mut plan);
        Ok(plan)
    }

    fn is_registered(&self) -> Result<bool> {
        let is_pointed_at = match self.files.hooks {
            Hooks::In(_) => true,
            Hooks::Listed { key, .. } => {
                Value::Object(self.settings_file()?.json()?)[key][self.layout.with_tilde(&self.own_list())?] == true
            }
            Hooks::Script { path, .. } => skill::is_ours(&self.path(path)),
        };
        Ok(is_pointed_at && hooks_file::are_present(&self.hooks_file()?.json()?))
    }

    fn settings_file(&self) -> Result<SettingsFile> {
        SettingsFile::read(self.edited().first().map_or_else(|| self.own_list(), |name| self.path(name)))
    }

    fn hooks_file(&self) -> Result<SettingsFile> {
        SettingsFile::read(if let Hooks::In(name) = self.files.hooks { self.path(name) } else { self.own_list() })
    }

    fn server_command(&self) -> Result<Option<Vec<String>>> {
        let (path, key) =
            self.files.servers.map_or((self.own_list(), "mcpServers"), |(name, key)| (self.path(name), key));
        Ok(templates::command_of(&Value::Object(SettingsFile::read(path)?.json()?)[key][SERVER]))
    }

    fn registered_store(&self) -> Option<PathBuf> {
        let Hooks::Script { path, .. } = self.files.hooks else {
            return PathBuf::from(self.server_command().ok()??.first()?).ancestors().nth(2).map(PathBuf::from);
        };
        let script = fs::read_to_string(self.path(path)).ok()?;
        let list = script.lines().find_map(|line| line.strip_prefix("const SETUP_FILE = ")?.strip_suffix(';'))?;
        serde_json::from_str::<PathBuf>(list).ok()?.ancestors().nth(2).map(PathBuf::from)
    }

    fn has_marketplace_plugin(&self) -> Result<bool> {
        Ok(false)
    }
}
