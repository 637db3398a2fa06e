//! Claude Code and Copilot: one plugin in a local marketplace, switched on by two keys in `settings.json`.
//!
//! Those are the keys that the hosts' own `plugin install` writes. Running that instead would take seconds, allow no
//! dry run, and leave entries behind on removal.

use anyhow::Result;
use serde_json::{Value, json};

use super::layout::{Layout, as_text};
use super::plan::{Operation, Plan};
use super::settings_file::{Object, SettingsFile, remove_entry, section};
use super::templates;
use crate::host::Host;

const MARKETPLACES: &str = "extraKnownMarketplaces";
const PLUGINS: &str = "enabledPlugins";
/// Not plain `tellonce`: that is the Python tool's marketplace, whose entries are not ours to change.
const MARKETPLACE: &str = "tellonce-local";
const PLUGIN: &str = "tellonce@tellonce-local";
/// The plugin as a host takes it from the repository. Ours replaces it, or each hook would run twice.
pub const MARKETPLACE_PLUGIN: &str = "tellonce@tellonce-rs";
const PYTHON_PLUGIN: &str = "tellonce@tellonce";

pub fn write_folder(layout: &Layout) -> Result<Plan> {
    let mut plan = Plan::default();
    let root = layout.marketplace();
    plan.write_if_different(root.join(".claude-plugin/marketplace.json"), templates::MARKETPLACE.into());
    let plugin = root.join("tellonce");
    plan.write_if_different(plugin.join("skills/tellonce/SKILL.md"), templates::SKILL.into());
    for part in templates::PLUGIN_PARTS {
        let name = part.host.name();
        for (path, content) in [
            (part.manifest_path.to_owned(), part.manifest()?),
            (format!("hooks/{name}.json"), templates::hooks(layout, part.host)?),
            (format!("mcp/{name}.json"), part.servers(layout)?),
        ] {
            plan.write_if_different(plugin.join(path), format!("{content:#}\n"));
        }
    }
    Ok(plan)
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
    let file = settings(layout, host)?;
    let current = Value::Object(file.json()?);
    if has_python_tool(&current) {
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
    settings(layout, host)?.edit_json(&mut plan, |settings| {
        remove_entry(settings, MARKETPLACES, MARKETPLACE);
        remove_entry(settings, PLUGINS, PLUGIN);
        Ok(())
    })?;
    if host == Host::Claude {
        remove_claude_records(layout, &mut plan)?;
    }
    Ok(plan)
}

pub fn is_registered(layout: &Layout, host: Host) -> Result<bool> {
    let settings = Value::Object(settings(layout, host)?.json()?);
    Ok(settings[PLUGINS][PLUGIN] == true
        && settings[MARKETPLACES][MARKETPLACE]["source"] == source(layout)?
        && layout.marketplace().is_dir())
}

fn settings(layout: &Layout, host: Host) -> Result<SettingsFile> {
    SettingsFile::read(layout.config_dir(host).join("settings.json"))
}

fn source(layout: &Layout) -> Result<Value> {
    Ok(json!({ "source": "directory", "path": as_text(&layout.marketplace())? }))
}

fn has_python_tool(settings: &Value) -> bool {
    let events = settings["hooks"].as_object().into_iter().flat_map(Object::values);
    let mut groups = events.filter_map(Value::as_array).flatten();
    settings[PLUGINS][PYTHON_PLUGIN] == true || groups.any(|group| group["_pt_managed"] == true)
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
