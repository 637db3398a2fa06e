//! Hooks in `hooks.json`, which the user must trust; the MCP server in `config.toml`; and a skill folder.

pub mod records;

use std::path::PathBuf;

use anyhow::{Context, Result};
use records::Move;
use toml_edit::{DocumentMut, Item, Table, TableLike, value};

use super::layout::{Layout, STORE_VARIABLE};
use super::plan::Plan;
use super::plugin::{MARKETPLACE_PLUGIN, replacement_note};
use super::settings_file::SettingsFile;
use super::{Registrar, handlers, hooks_file, skill, templates};
use crate::base::host::Host;
use crate::base::jsonc::Object;
use crate::base::platform::real_path;

const SERVERS: &str = "mcp_servers";
const SERVER: &str = "tellonce";

pub struct Trusted<'a> {
    pub layout: &'a Layout<'a>,
    pub host: Host,
}

impl Registrar for Trusted<'_> {
    fn register(&self) -> Result<Plan> {
        let Self { layout, host } = *self;
        let mut plan = Plan::default();
        let wanted = templates::hooks(layout, host)?;
        let moves =
            edit_hooks(hooks(layout, host)?.legible_to(host), &mut plan, |file| hooks_file::put(file, &wanted))?;
        if !plan.steps.is_empty() {
            plan.notes.push(format!(
                "{host} runs no hook until you trust it. At its next start it shows \"Hooks need review\": approve \
             tellonce's there, or with /hooks. Until then `{} exec` skips them without a word.",
                host.name()
            ));
        }
        let server = templates::server_table(layout, host)?;
        let file = config(layout, host)?;
        let replaces_plugin = self.has_marketplace_plugin()?;
        plan.notes.extend(replaces_plugin.then(|| replacement_note(host)));
        file.edit_toml(&mut plan, |config| {
            if replaces_plugin {
                config["plugins"][MARKETPLACE_PLUGIN]["enabled"] = value(false);
            }
            move_records(layout, host, config, &moves);
            put_server(config, &server)
        })?;

        skill::put(layout, host, &mut plan);
        Ok(plan)
    }

    fn unregister(&self) -> Result<Plan> {
        let Self { layout, host } = *self;
        let mut plan = Plan::default();
        let moves = edit_hooks(hooks(layout, host)?.restoring(layout), &mut plan, |file| {
            hooks_file::remove(file);
            Ok(())
        })?;
        let mut keeps_trust = true;
        config(layout, host)?.restoring(layout).edit_toml(&mut plan, |config| {
            keeps_trust = move_records(layout, host, config, &moves);
            remove_server(config)
        })?;
        if !keeps_trust {
            plan.notes
                .push(format!("Hooks that came after tellonce's move up, so {host} will ask you to trust them again."));
        }
        skill::remove(layout, host, &mut plan);
        Ok(plan)
    }

    fn is_registered(&self) -> Result<bool> {
        let Self { layout, host } = *self;
        Ok(hooks_file::are_present(&hooks(layout, host)?.json()?))
    }

    fn has_marketplace_plugin(&self) -> Result<bool> {
        let Self { layout, host } = *self;
        let config = config(layout, host)?.toml()?;
        let plugin = config.get("plugins").and_then(|plugins| plugins.get(MARKETPLACE_PLUGIN)?.as_table_like());
        Ok(plugin.is_some_and(|plugin| plugin.get("enabled").and_then(Item::as_bool) != Some(false)))
    }

    fn registered_store(&self) -> Option<PathBuf> {
        let Self { layout, host } = *self;
        let (_, binary) =
            handlers::our_binary(&handlers::ours_in(&hooks(layout, host).ok()?.json().ok()?).first()?.command)?;
        binary.ancestors().nth(2).map(PathBuf::from)
    }

    fn server_command(&self) -> Result<Option<Vec<String>>> {
        let Self { layout, host } = *self;
        let config = config(layout, host)?.toml()?;
        Ok(config.get(SERVERS).and_then(|servers| servers.get(SERVER)).and_then(|server| {
            let words = [server.get("command")?.as_value()?].into_iter().chain(server.get("args")?.as_array()?);
            words.map(|word| word.as_str().map(str::to_owned)).collect()
        }))
    }

    fn settings_file(&self) -> Result<SettingsFile> {
        self.hooks_file()
    }

    fn hooks_file(&self) -> Result<SettingsFile> {
        hooks(self.layout, self.host)
    }
}

/// Returns how that moves other tools' hooks.
fn edit_hooks(file: SettingsFile, plan: &mut Plan, edit: impl FnOnce(&mut Object) -> Result<()>) -> Result<Vec<Move>> {
    let mut moves = Vec::new();
    file.edit_json(plan, |file| {
        let before = file.clone();
        edit(file).map(|()| moves = records::moves(&before, file))
    })?;
    Ok(moves)
}

fn move_records(layout: &Layout, host: Host, config: &mut DocumentMut, moves: &[Move]) -> bool {
    let own = real_path(&layout.config_dir(host)).ok();
    records::follow(config, |folder| real_path(folder.as_ref()).ok() == own, moves)
}

pub fn hooks(layout: &Layout, host: Host) -> Result<SettingsFile> {
    SettingsFile::read(layout.config_dir(host).join("hooks.json"))
}

pub fn config(layout: &Layout, host: Host) -> Result<SettingsFile> {
    SettingsFile::read(layout.config_dir(host).join("config.toml"))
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
