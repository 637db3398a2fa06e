//! Claude Code and Copilot: one plugin in a local marketplace, switched on by two keys in `settings.json`.
//!
//! Those are the keys that the hosts' own `plugin install` writes. Running that instead would take seconds, allow no
//! dry run, and leave entries behind on removal.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::layout::{Layout, STORE_VARIABLE, as_text};
use super::plan::{Operation, Plan};
use super::settings_file::{SettingsFile, remove_entry, section};
use super::templates;
use crate::base::host::Host;
use crate::base::jsonc::Object;

const MARKETPLACES: &str = "extraKnownMarketplaces";
pub const PLUGINS: &str = "enabledPlugins";
/// Not plain `tellonce`: that is the Python tool's marketplace, whose entries are not ours to change.
const MARKETPLACE: &str = "tellonce-local";
pub const PLUGIN: &str = "tellonce@tellonce-local";
/// The plugin as a host takes it from the repository. Ours replaces it, or each hook would run twice.
pub const MARKETPLACE_PLUGIN: &str = "tellonce@tellonce-rs";
const PYTHON_PLUGIN: &str = "tellonce@tellonce";

pub fn write_folder(layout: &Layout) -> Result<Plan> {
    write_parts(layout, &Host::ALL)
}

/// The files that `hosts` read.
pub fn write_parts(layout: &Layout, hosts: &[Host]) -> Result<Plan> {
    let mut plan = Plan::default();
    let root = layout.marketplace();
    plan.write_if_different(root.join(".claude-plugin/marketplace.json"), templates::MARKETPLACE.into());
    let plugin = folder(layout);
    plan.write_if_different(plugin.join("skills/tellonce/SKILL.md"), templates::SKILL.into());
    for part in templates::PLUGIN_PARTS.iter().filter(|part| hosts.contains(&part.host)) {
        for (path, content) in [
            (plugin.join(part.manifest_path), part.manifest()?),
            (hooks_path(layout, part.host), templates::hooks(layout, part.host)?),
            (servers_path(layout, part.host), part.servers(layout)?),
        ] {
            plan.write_if_different(path, format!("{content:#}\n"));
        }
    }
    Ok(plan)
}

fn folder(layout: &Layout) -> PathBuf {
    layout.marketplace().join("tellonce")
}

pub fn hooks_path(layout: &Layout, host: Host) -> PathBuf {
    folder(layout).join("hooks").join(format!("{}.json", host.name()))
}

fn servers_path(layout: &Layout, host: Host) -> PathBuf {
    folder(layout).join("mcp").join(format!("{}.json", host.name()))
}

pub fn server_command(layout: &Layout, host: Host) -> Result<Option<Vec<String>>> {
    let servers = Value::Object(SettingsFile::read(servers_path(layout, host))?.json()?);
    let server = &servers["mcpServers"]["tellonce"];
    let words = [&server["command"]].into_iter().chain(server["args"].as_array().into_iter().flatten());
    Ok(words.map(|word| word.as_str().map(str::to_owned)).collect())
}

pub fn remove_folder(layout: &Layout) -> Plan {
    let mut plan = Plan::default();
    if layout.marketplace().exists() {
        plan.add(layout.marketplace(), Operation::RemoveTree);
    }
    plan
}

pub fn register(layout: &Layout, host: Host) -> Result<Plan> {
    let mut plan = Plan::default();
    let source = source(layout)?;
    let file = settings(layout, host)?.legible_to(host);
    let current = Value::Object(file.json()?);
    if has_python_tool(layout, host)? {
        plan.notes.push(format!(
            "The Python tellonce is also registered with {host}. Remove it there, or both will record and remind."
        ));
    }
    if host == Host::Claude && current[MARKETPLACES][MARKETPLACE]["source"] != source {
        remove_claude_records(layout, &mut plan)?;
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

pub fn replacement_note(host: Host) -> String {
    format!("The plugin {MARKETPLACE_PLUGIN} is switched off in {host}, as this registration does all that it did.")
}

pub fn unregister(layout: &Layout, host: Host) -> Result<Plan> {
    let mut plan = Plan::default();
    settings(layout, host)?.restoring(layout).edit_json(&mut plan, |settings| {
        forget_store(layout, host, settings);
        remove_entry(settings, MARKETPLACES, MARKETPLACE);
        remove_entry(settings, PLUGINS, PLUGIN);
        Ok(())
    })?;
    if host == Host::Claude {
        remove_claude_records(layout, &mut plan)?;
    }
    Ok(plan)
}

/// The variable that hooks with no shell get from the host's settings.
fn forget_store(layout: &Layout, host: Host, settings: &mut Object) {
    let named = settings.get("env").and_then(|variables| variables[STORE_VARIABLE].as_str()).map(PathBuf::from);
    let is_ours = named.is_some() && named == registered_store(layout, host);
    if is_ours && layout.needs_no_shell(host) {
        remove_entry(settings, "env", STORE_VARIABLE);
    }
}

pub fn is_registered(layout: &Layout, host: Host) -> Result<bool> {
    let settings = Value::Object(settings(layout, host)?.json()?);
    Ok(settings[PLUGINS][PLUGIN] == true
        && settings[MARKETPLACES][MARKETPLACE]["source"] == source(layout)?
        && layout.marketplace().is_dir())
}

/// Whether our plugin is on, if the settings speak of it.
pub fn switch(layout: &Layout, host: Host) -> Result<Option<bool>> {
    Ok(Value::Object(settings(layout, host)?.json()?)[PLUGINS][PLUGIN].as_bool())
}

pub fn has_marketplace_plugin(layout: &Layout, host: Host) -> Result<bool> {
    Ok(Value::Object(settings(layout, host)?.json()?)[PLUGINS][MARKETPLACE_PLUGIN] == true)
}

/// The store whose plugin the host loads.
pub fn registered_store(layout: &Layout, host: Host) -> Option<PathBuf> {
    let settings = Value::Object(settings(layout, host).ok()?.json().ok()?);
    let marketplace = PathBuf::from(settings[MARKETPLACES][MARKETPLACE]["source"]["path"].as_str()?);
    marketplace.parent().map(PathBuf::from)
}

pub fn settings_path(layout: &Layout, host: Host) -> PathBuf {
    layout.config_dir(host).join("settings.json")
}

pub fn settings(layout: &Layout, host: Host) -> Result<SettingsFile> {
    SettingsFile::read(settings_path(layout, host))
}

fn source(layout: &Layout) -> Result<Value> {
    Ok(json!({ "source": "directory", "path": as_text(&layout.marketplace())? }))
}

pub fn has_python_tool(layout: &Layout, host: Host) -> Result<bool> {
    let settings = Value::Object(settings(layout, host)?.json()?);
    let events = settings["hooks"].as_object().into_iter().flat_map(Object::values);
    let mut groups = events.filter_map(Value::as_array).flatten();
    Ok(settings[PLUGINS][PYTHON_PLUGIN] == true || groups.any(|group| group["_pt_managed"] == true))
}

/// At its next start Claude copies our entries into records of its own, which would go on naming a removed folder.
fn remove_claude_records(layout: &Layout, plan: &mut Plan) -> Result<()> {
    let records = layout.config_dir(Host::Claude).join("plugins");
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
