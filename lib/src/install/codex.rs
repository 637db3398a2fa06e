//! Codex: hooks in `hooks.json`, the MCP server in `config.toml`, and a skill folder.
//!
//! Not a plugin, because Codex asks the user to trust a plugin's hooks again at each upgrade.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use toml_edit::{DocumentMut, Item, Table, TableLike, value};

use super::codex_records::Move;
use super::layout::{Layout, STORE_VARIABLE};
use super::plan::{Operation, Plan};
use super::plugin::{MARKETPLACE_PLUGIN, replacement_note};
use super::settings_file::SettingsFile;
use super::{codex_hooks, codex_records, handlers, templates};
use crate::base::host::Host;
use crate::base::jsonc::Object;
use crate::base::platform::real_path;

const SERVERS: &str = "mcp_servers";
const SERVER: &str = "tellonce";
/// Tells our skill from another of the same name.
const SKILL_MARK: &str = "Written by `tellonce install`";

pub fn register(layout: &Layout) -> Result<Plan> {
    let mut plan = Plan::default();
    let wanted = templates::hooks(layout, Host::Codex)?;
    let moves = edit_hooks(hooks(layout)?.legible_to(Host::Codex), &mut plan, |file| codex_hooks::put(file, &wanted))?;
    if !plan.steps.is_empty() {
        plan.notes.push(
            "Codex runs no hook until you trust it. At its next start it shows \"Hooks need review\": approve \
             tellonce's there, or with /hooks. Until then `codex exec` skips them without a word."
                .into(),
        );
    }
    let server = templates::codex_server(layout)?;
    let file = config(layout)?;
    let replaces_plugin = has_marketplace_plugin(layout)?;
    plan.notes.extend(replaces_plugin.then(|| replacement_note(Host::Codex)));
    file.edit_toml(&mut plan, |config| {
        if replaces_plugin {
            config["plugins"][MARKETPLACE_PLUGIN]["enabled"] = value(false);
        }
        move_records(layout, config, &moves);
        put_server(config, &server)
    })?;

    let skill = skill_path(layout);
    if skill.symlink_metadata().is_err() || is_our_skill(&skill) {
        plan.write_if_different(skill, templates::SKILL.into());
    } else {
        plan.notes.push(format!("{} is not ours and was left alone, so Codex lacks our skill.", skill.display()));
    }
    Ok(plan)
}

pub fn unregister(layout: &Layout) -> Result<Plan> {
    let mut plan = Plan::default();
    let moves = edit_hooks(hooks(layout)?.restoring(layout), &mut plan, |file| {
        codex_hooks::remove(file);
        Ok(())
    })?;
    let mut keeps_trust = true;
    config(layout)?.restoring(layout).edit_toml(&mut plan, |config| {
        keeps_trust = move_records(layout, config, &moves);
        remove_server(config)
    })?;
    if !keeps_trust {
        plan.notes.push("Hooks that came after tellonce's move up, so Codex will ask you to trust them again.".into());
    }
    if is_our_skill(&skill_path(layout)) {
        plan.add(skill_path(layout), Operation::Remove { with_folder: true });
    }
    Ok(plan)
}

/// Returns how that moves other tools' hooks.
fn edit_hooks(file: SettingsFile, plan: &mut Plan, edit: impl FnOnce(&mut Object) -> Result<()>) -> Result<Vec<Move>> {
    let mut moves = Vec::new();
    file.edit_json(plan, |file| {
        let before = file.clone();
        edit(file).map(|()| moves = codex_records::moves(&before, file))
    })?;
    Ok(moves)
}

fn move_records(layout: &Layout, config: &mut DocumentMut, moves: &[Move]) -> bool {
    let own = real_path(&layout.config_dir(Host::Codex)).ok();
    codex_records::follow(config, |folder| real_path(folder.as_ref()).ok() == own, moves)
}

pub fn is_registered(layout: &Layout) -> Result<bool> {
    Ok(codex_hooks::are_present(&hooks(layout)?.json()?))
}

pub fn has_marketplace_plugin(layout: &Layout) -> Result<bool> {
    let config = config(layout)?.toml()?;
    let plugin = config.get("plugins").and_then(|plugins| plugins.get(MARKETPLACE_PLUGIN)?.as_table_like());
    Ok(plugin.is_some_and(|plugin| plugin.get("enabled").and_then(Item::as_bool) != Some(false)))
}

pub fn server_command(layout: &Layout) -> Result<Option<Vec<String>>> {
    let config = config(layout)?.toml()?;
    Ok(config.get(SERVERS).and_then(|servers| servers.get(SERVER)).and_then(|server| {
        let words = [server.get("command")?.as_value()?].into_iter().chain(server.get("args")?.as_array()?);
        words.map(|word| word.as_str().map(str::to_owned)).collect()
    }))
}

/// The store whose binaries the hooks run.
pub fn registered_store(layout: &Layout) -> Option<PathBuf> {
    let (_, binary) = handlers::our_binary(&handlers::ours_in(&hooks(layout).ok()?.json().ok()?).first()?.command)?;
    binary.ancestors().nth(2).map(PathBuf::from)
}

pub fn hooks(layout: &Layout) -> Result<SettingsFile> {
    SettingsFile::read(layout.config_dir(Host::Codex).join("hooks.json"))
}

pub fn config(layout: &Layout) -> Result<SettingsFile> {
    SettingsFile::read(layout.config_dir(Host::Codex).join("config.toml"))
}

fn skill_path(layout: &Layout) -> PathBuf {
    layout.config_dir(Host::Codex).join("skills/tellonce/SKILL.md")
}

fn is_our_skill(path: &Path) -> bool {
    fs::read_to_string(path).is_ok_and(|text| text.contains(SKILL_MARK))
}

/// Key by key, so that what the user added to our entry, such as an approval mode, stays.
fn put_server(config: &mut DocumentMut, wanted: &Table) -> Result<()> {
    let server = subtable(subtable(config.as_table_mut(), SERVERS)?, SERVER)?;
    if !wanted.contains_key("env")
        && let Some(variables) = server.get_mut("env").and_then(Item::as_table_like_mut)
    {
        variables.remove(STORE_VARIABLE);
    }
    put_keys(server, wanted)
}

/// To the parser, comments above our header are ours. They may well be lines of the table before, so they stay.
fn remove_server(config: &mut DocumentMut) -> Result<()> {
    const STAND_IN: &str = "tellonce-header-to-be-removed";
    let Some(servers) = config.get_mut(SERVERS).and_then(Item::as_table_like_mut) else { return Ok(()) };
    if let Some(Item::Table(mut server)) = servers.remove(SERVER)
        && server.decor().prefix().and_then(|above| above.as_str()).is_some_and(|above| above.contains('#'))
    {
        server.clear();
        servers.insert(STAND_IN, Item::Table(server));
        *config = config
            .to_string()
            .split_inclusive('\n')
            .filter(|line| !line.contains(STAND_IN))
            .collect::<String>()
            .parse()?;
    }
    Ok(())
}

fn put_keys(table: &mut dyn TableLike, wanted: &dyn TableLike) -> Result<()> {
    let spelling = |item: &Item| item.as_value().map(|value| value.clone().decorated("", "").to_string());
    for (key, item) in wanted.iter() {
        if let Some(nested) = item.as_table_like() {
            put_keys(subtable(table, key)?, nested)?;
        } else if table.get(key).and_then(spelling) != spelling(item) {
            table.insert(key, item.clone());
        }
    }
    Ok(())
}

/// The table under `key`, added if it is missing. A new one gets a header only once it has keys of its own.
fn subtable<'a>(parent: &'a mut dyn TableLike, key: &str) -> Result<&'a mut dyn TableLike> {
    if !parent.contains_key(key) {
        let mut table = Table::new();
        table.set_implicit(true);
        parent.insert(key, Item::Table(table));
    }
    parent.get_mut(key).and_then(Item::as_table_like_mut).with_context(|| format!("`{key}` is not a table"))
}
