//! The files in `hooks/`, filled in for one installation.

use anyhow::{Context, Result};
use serde_json::{Value, json};
use toml_edit::{Array, InlineTable, Table, value};

use super::binaries::HOOKS;
use super::hook_command::Launch;
use super::layout::{Layout, STORE_VARIABLE, as_text};
use crate::base::host::Host;
use crate::base::platform::Platform;

pub fn servers(layout: &Layout, host: Host) -> Result<Value> {
    let mut servers: Value = serde_json::from_str(host.setup().servers)?;
    let server = &mut servers["mcpServers"]["tellonce"];
    server["command"] = as_text(&layout.binary("tellonce"))?.into();
    if let Some(store) = layout.moved_store()? {
        server["env"] = json!({ STORE_VARIABLE: store });
    }
    Ok(servers)
}

/// The words of a server's entry.
pub fn command_of(server: &Value) -> Option<Vec<String>> {
    let words = [&server["command"]].into_iter().chain(server["args"].as_array().into_iter().flatten());
    words.map(|word| word.as_str().map(str::to_owned)).collect()
}

/// Our server, for a host whose settings are TOML.
pub fn server_table(layout: &Layout, host: Host) -> Result<Table> {
    let template: Value = serde_json::from_str(host.setup().servers)?;
    let mut server = Table::new();
    for (key, entry) in template["mcpServers"]["tellonce"].as_object().into_iter().flatten() {
        server[key] = match entry.as_array() {
            Some(words) => value(Array::from_iter(words.iter().filter_map(Value::as_str))),
            None => value(entry.as_str().context("the server's template may hold only text and lists")?),
        };
    }
    server["command"] = value(as_text(&layout.binary("tellonce"))?);
    if let Some(store) = layout.moved_store()? {
        server["env"] = value(InlineTable::from_iter([(STORE_VARIABLE, store)]));
    }
    Ok(server)
}

/// `{"hooks": {EVENT: [GROUP]}}`, with one group for each event.
pub fn hooks(layout: &Layout, host: Host) -> Result<Value> {
    let mut hooks: Value = serde_json::from_str(host.setup().hooks)?;
    let events = hooks["hooks"].as_object_mut().into_iter().flat_map(|events| events.values_mut());
    for group in events.filter_map(Value::as_array_mut).flatten() {
        // Some hosts list handlers with no group around them.
        let handlers = if group.get("hooks").is_some() {
            group["hooks"].as_array_mut().map_or(&mut [][..], |it| it)
        } else {
            std::slice::from_mut(group)
        };
        for handler in handlers {
            let launch = handler["command"].as_str().unwrap_or_default();
            let binary = HOOKS.iter().find(|name| launch.contains(*name)).context("a hook template names no binary")?;
            let fields = Launch::new(layout, host, binary, layout.moved_store()?)?.fields();
            for (key, field) in fields.as_object().into_iter().flatten() {
                handler[key] = field.clone();
            }
            if let Some((key, value)) = host.setup().on_windows.filter(|_| layout.platform == Platform::Windows) {
                handler[key] = value.into();
            }
        }
    }
    Ok(hooks)
}
