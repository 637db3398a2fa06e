//! One plugin for several hosts, in a local marketplace, switched on by two keys in `settings.json`.
//!
//! Those are the keys that the hosts' own `plugin install` writes. Running that instead would take seconds, allow no
//! dry run, and leave entries behind on removal.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::layout::{Layout, STORE_VARIABLE, as_text};
use super::plan::{Operation, Plan};
use super::settings_file::{SettingsFile, remove_entry, section};
use super::{Registrar, templates};
use crate::base::host::Host;
use crate::base::jsonc::Object;
use crate::hosts::setup::{self, PLUGIN, PLUGINS, PluginPart, Registration};

const MARKETPLACES: &str = "extraKnownMarketplaces";
/// Not plain `tellonce`: that is the Python tool's marketplace, whose entries are not ours to change.
const MARKETPLACE: &str = "tellonce-local";
/// The plugin as a host takes it from the repository. Ours replaces it, or each hook would run twice.
pub const MARKETPLACE_PLUGIN: &str = "tellonce@tellonce-rs";
const PYTHON_PLUGIN: &str = "tellonce@tellonce";

pub struct Plugin<'a> {
    pub layout: &'a Layout<'a>,
    pub host: Host,
    pub part: PluginPart,
}

impl Registrar for Plugin<'_> {
    fn register(&self) -> Result<Plan> {
        let Self { layout, host, .. } = *self;
        let mut plan = Plan::default();
        let source = source(layout)?;
        let file = settings(layout, host)?.legible_to(host);
        let current = Value::Object(file.json()?);
        if self.has_python_tool()? {
            plan.notes.push(format!(
                "The Python tellonce is also registered with {host}. Remove it there, or both will record and remind."
            ));
        }
        if self.part.keeps_records && current[MARKETPLACES][MARKETPLACE]["source"] != source {
            remove_records(layout, host, &mut plan)?;
        }
        let replaces_plugin = current[PLUGINS][MARKETPLACE_PLUGIN] == true;
        plan.notes.extend(replaces_plugin.then(|| replacement_note(host)));
        file.edit_json(&mut plan, |settings| {
            if replaces_plugin {
                section(settings, PLUGINS)?.insert(MARKETPLACE_PLUGIN.into(), false.into());
            }
            match layout.moved_store()? {
                Some(store) if layout.needs_no_shell(host) => {
                    drop(section(settings, "env")?.insert(STORE_VARIABLE.into(), store.into()))
                }
                Some(_) => {}
                None => forget_store(layout, host, settings),
            }
            section(section(settings, MARKETPLACES)?, MARKETPLACE)?.insert("source".into(), source);
            section(settings, PLUGINS)?.insert(PLUGIN.into(), true.into());
            Ok(())
        })?;
        Ok(plan)
    }

    fn unregister(&self) -> Result<Plan> {
        let Self { layout, host, .. } = *self;
        let mut plan = Plan::default();
        settings(layout, host)?.restoring(layout).edit_json(&mut plan, |settings| {
            forget_store(layout, host, settings);
            remove_entry(settings, MARKETPLACES, MARKETPLACE);
            remove_entry(settings, PLUGINS, PLUGIN);
            Ok(())
        })?;
        if self.part.keeps_records {
            remove_records(layout, host, &mut plan)?;
        }
        Ok(plan)
    }

    fn is_registered(&self) -> Result<bool> {
        let Self { layout, host, .. } = *self;
        let settings = Value::Object(settings(layout, host)?.json()?);
        Ok(settings[PLUGINS][PLUGIN] == true
            && settings[MARKETPLACES][MARKETPLACE]["source"] == source(layout)?
            && layout.marketplace().is_dir())
    }

    fn switch(&self) -> Result<Option<bool>> {
        let Self { layout, host, .. } = *self;
        Ok(Value::Object(settings(layout, host)?.json()?)[PLUGINS][PLUGIN].as_bool())
    }

    fn has_marketplace_plugin(&self) -> Result<bool> {
        let Self { layout, host, .. } = *self;
        Ok(Value::Object(settings(layout, host)?.json()?)[PLUGINS][MARKETPLACE_PLUGIN] == true)
    }

    fn has_python_tool(&self) -> Result<bool> {
        let Self { layout, host, .. } = *self;
        let settings = Value::Object(settings(layout, host)?.json()?);
        let events = settings["hooks"].as_object().into_iter().flat_map(Object::values);
        let mut groups = events.filter_map(Value::as_array).flatten();
        Ok(settings[PLUGINS][PYTHON_PLUGIN] == true || groups.any(|group| group["_pt_managed"] == true))
    }

    fn registered_store(&self) -> Option<PathBuf> {
        let Self { layout, host, .. } = *self;
        let settings = Value::Object(settings(layout, host).ok()?.json().ok()?);
        let marketplace = PathBuf::from(settings[MARKETPLACES][MARKETPLACE]["source"]["path"].as_str()?);
        marketplace.parent().map(PathBuf::from)
    }

    fn server_command(&self) -> Result<Option<Vec<String>>> {
        let Self { layout, host, .. } = *self;
        let servers = Value::Object(SettingsFile::read(servers_path(layout, host))?.json()?);
        Ok(templates::command_of(&servers["mcpServers"]["tellonce"]))
    }

    fn settings_file(&self) -> Result<SettingsFile> {
        settings(self.layout, self.host)
    }

    fn hooks_file(&self) -> Result<SettingsFile> {
        SettingsFile::read(hooks_path(self.layout, self.host))
    }
}

pub fn write_folder(layout: &Layout) -> Result<Plan> {
    write_parts(layout, &Host::ALL)
}

/// The files that `hosts` read.
pub fn write_parts(layout: &Layout, hosts: &[Host]) -> Result<Plan> {
    let mut plan = Plan::default();
    let root = layout.marketplace();
    plan.write_if_different(root.join(".claude-plugin/marketplace.json"), setup::MARKETPLACE.into());
    let plugin = folder(layout);
    plan.write_if_different(plugin.join("skills/tellonce/SKILL.md"), setup::SKILL.into());
    for &host in hosts {
        let Registration::Plugin(part) = host.setup().registration else { continue };
        let mut manifest: Value = serde_json::from_str(part.manifest)?;
        manifest["hooks"] = format!("./hooks/{}.json", host.name()).into();
        for (path, content) in [
            (plugin.join(part.manifest_path), manifest),
            (hooks_path(layout, host), templates::hooks(layout, host)?),
            (servers_path(layout, host), templates::servers(layout, host)?),
        ] {
            plan.write_if_different(path, format!("{content:#}\n"));
        }
    }
    Ok(plan)
}

fn folder(layout: &Layout) -> PathBuf {
    layout.marketplace().join("tellonce")
}

fn hooks_path(layout: &Layout, host: Host) -> PathBuf {
    folder(layout).join("hooks").join(format!("{}.json", host.name()))
}

fn servers_path(layout: &Layout, host: Host) -> PathBuf {
    folder(layout).join("mcp").join(format!("{}.json", host.name()))
}

pub fn remove_folder(layout: &Layout) -> Plan {
    let mut plan = Plan::default();
    if layout.marketplace().exists() {
        plan.add(layout.marketplace(), Operation::RemoveTree);
    }
    plan
}

pub fn replacement_note(host: Host) -> String {
    format!("The plugin {MARKETPLACE_PLUGIN} is switched off in {host}, as this registration does all that it did.")
}

/// The variable that hooks with no shell get from the host's settings.
fn forget_store(layout: &Layout, host: Host, settings: &mut Object) {
    let named = settings.get("env").and_then(|variables| variables[STORE_VARIABLE].as_str()).map(PathBuf::from);
    let is_ours = named.is_some() && named == super::registrar(layout, host).registered_store();
    if is_ours && layout.needs_no_shell(host) {
        remove_entry(settings, "env", STORE_VARIABLE);
    }
}

fn settings_path(layout: &Layout, host: Host) -> PathBuf {
    layout.config_dir(host).join("settings.json")
}

fn settings(layout: &Layout, host: Host) -> Result<SettingsFile> {
    SettingsFile::read(settings_path(layout, host))
}

fn source(layout: &Layout) -> Result<Value> {
    Ok(json!({ "source": "directory", "path": as_text(&layout.marketplace())? }))
}

fn remove_records(layout: &Layout, host: Host, plan: &mut Plan) -> Result<()> {
    let records = layout.config_dir(host).join("plugins");
    SettingsFile::read(records.join("known_marketplaces.json"))?.edit_json(plan, |marketplaces| {
        marketplaces.shift_remove(MARKETPLACE);
        Ok(())
    })?;
    SettingsFile::read(records.join("installed_plugins.json"))?.edit_json(plan, |installed| {
        if let Some(Value::Object(plugins)) = installed.get_mut("plugins") {
            plugins.shift_remove(PLUGIN);
        }
        Ok(())
    })
}
