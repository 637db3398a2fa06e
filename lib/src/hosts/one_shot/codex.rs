//! Takes Codex's tools away. It has no one switch for that: they come with its features, with the model's entry in its
//! catalogue, with a few settings, and from MCP servers.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use toml_edit::{DocumentMut, InlineTable};

use crate::base::files;

pub const SETTINGS: [&str; 4] = [
    "web_search=disabled",
    "notify=[]",
    "tools.update_plan.enabled=false",
    "tools.experimental_request_user_input.enabled=false",
];
/// In the names of the features on which reaching the model may depend.
const WAYS_TO_THE_MODEL: [&str; 4] = ["auth", "identity", "api_key", "proxy"];

/// Those that are on in the output of `codex features list`. Codex refuses a name that its release does not know.
pub fn needless_features(listing: &str) -> impl Iterator<Item = &str> {
    let names = listing.lines().filter_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [name, stage, .., "true"] if stage != "removed" => Some(name),
        _ => None,
    });
    names.filter(|name| !WAYS_TO_THE_MODEL.iter().any(|part| name.contains(part)))
}

/// From the output of `codex debug models`.
pub fn catalogue_without_tools(listing: &str) -> Option<Value> {
    let mut catalogue: Value = serde_json::from_str(listing).ok()?;
    for model in catalogue.get_mut("models")?.as_array_mut()?.iter_mut().filter_map(Value::as_object_mut) {
        for key in ["tool_mode", "multi_agent_version", "apply_patch_tool_type"] {
            model.insert(key.into(), Value::Null);
        }
        model.insert("experimental_supported_tools".into(), json!([]));
        model.insert("supports_search_tool".into(), false.into());
    }
    Some(catalogue)
}

/// The setting that switches each MCP server off. `codex mcp list` would call the remote ones.
pub fn servers_off(home: &Path) -> Result<String> {
    let mut servers = InlineTable::new();
    for path in [&home.join("config.toml"), Path::new("/etc/codex/config.toml")] {
        let text = files::read_text_if_present(path)?.unwrap_or_default();
        // Without the parser's message, which quotes the file.
        let config =
            text.parse::<DocumentMut>().ok().with_context(|| format!("{} cannot be parsed", path.display()))?;
        for (name, _) in config.get("mcp_servers").and_then(|it| it.as_table_like()).iter().flat_map(|it| it.iter()) {
            servers.insert(name, InlineTable::from_iter([("enabled", false)]).into());
        }
    }
    Ok(format!("mcp_servers={servers}"))
}
