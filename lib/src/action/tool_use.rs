//! A call of any tool by its name and input, and what the tools that we know would do with it.

use anyhow::{Context, Result};
use serde_json::Value;

use super::shell::Dialect;
use super::{Cell, Content, FileRequest, Replacement, ToolCall, patch};
use crate::base::wildcard;

/// The hosts' names for one tool.
const SAME_TOOLS: [&[&str]; 7] = [
    &["read", "view"],
    &["write", "create"],
    &["grep", "rg"],
    &["bash", "powershell"],
    &["webfetch", "web_fetch"],
    &["websearch", "web_search"],
    &["agent", "task", "spawn_agent"],
];
/// The input of a file-system server's tools. Anything more, such as `repo`, may put the file on another machine.
const FILE_SERVER_KEYS: [&str; 9] =
    ["path", "paths", "head", "tail", "content", "edits", "dryRun", "source", "destination"];

#[derive(Clone, Debug, PartialEq)]
pub struct ToolUse {
    pub name: String,
    pub input: Value,
}

impl ToolUse {
    /// Whether a glob names it, with or without its server and however a host joins the two.
    pub fn is_named(&self, glob: &str) -> bool {
        let fold = |name: &str| name.to_lowercase().replace("__", "_").replace('-', "_");
        let (glob, name) = (fold(glob), fold(&self.name));
        let joint = if self.name.contains("__") { "__" } else { "-" };
        // A server's name may hold the joint too, so the tool's own name can start after any of them.
        let mut endings = self.name.match_indices(joint).map(|(at, _)| fold(&self.name[at + joint.len()..]));
        if let Some(with_server) = glob.strip_prefix("mcp_") {
            let whole = name.strip_prefix("mcp_").unwrap_or(&name);
            // Claude Code puts `plugin_NAME_` before a plugin's server.
            let in_plugin = || whole.starts_with("plugin_") && wildcard::matches(&format!("*_{with_server}"), whole);
            return self.name.contains(joint) && (wildcard::matches(with_server, whole) || in_plugin());
        }
        let others = SAME_TOOLS.into_iter().filter(|names| names.contains(&name.as_str())).flatten();
        others.copied().chain([name.as_str()]).any(|name| wildcard::matches(&glob, name))
            || endings.any(|ending| wildcard::matches(&glob, &ending))
    }

    /// `None` for a tool that touches no file and runs no command, as far as we know. `shell` is the host's.
    pub fn call(&self, shell: Dialect) -> Result<Option<ToolCall>> {
        let input = &self.input;
        let field = |keys: &[&str]| keys.iter().find_map(|key| text(&input[key]));
        let needed =
            |keys: &[&str]| field(keys).with_context(|| format!("the {} call has no `{}`", self.name, keys[0]));
        let put = |content| {
            let path = needed(&["file_path", "path", "notebook_path"])?;
            anyhow::Ok(ToolCall::Files(vec![FileRequest::Put { path, content }]))
        };
        let command = text(input).or_else(|| field(&["command", "input", "patch"]));
        Ok(Some(match (self.name.to_lowercase().as_str(), command) {
            ("bash" | "edit" | "apply_patch", Some(text)) if patch::is_patch(&text) => {
                ToolCall::Files(patch::parse(&text))
            }
            ("bash", _) | ("monitor", Some(_)) => ToolCall::Shell { line: needed(&["command"])?, dialect: shell },
            ("powershell", _) => ToolCall::Shell { line: needed(&["command"])?, dialect: Dialect::PowerShell },
            ("write" | "create", _) => put(Content::Whole(needed(&["content", "file_text"])?))?,
            ("edit", _) => put(Content::Replaced(vec![replacement(input)]))?,
            ("multiedit", _) => put(replacements(input))?,
            ("notebookedit", _) if input["edit_mode"] == "delete" => put(Content::Unknown)?,
            ("notebookedit", _) => put(Content::Cell(Cell {
                replaces: field(&["cell_id"]).filter(|_| input["edit_mode"] != "insert"),
                source: field(&["new_source"]).unwrap_or_default(),
                is_markdown: field(&["cell_type"]).map(|kind| kind == "markdown"),
            }))?,
            ("read" | "view" | "view_image", _) => ToolCall::Read(self.paths()),
            ("grep" | "rg", _) => ToolCall::Read(self.searched()),
            _ => return Ok(self.on_a_file_server()),
        }))
    }

    fn paths(&self) -> Vec<String> {
        let given = ["file_path", "path", "paths"].into_iter().map(|key| &self.input[key]);
        given.flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice)).filter_map(text).collect()
    }

    /// Where a search looks, and the files that it singles out there.
    fn searched(&self) -> Vec<String> {
        let places = Some(self.paths()).filter(|paths| !paths.is_empty()).unwrap_or_else(|| vec![".".to_owned()]);
        let glob = self.input["glob"].as_str().filter(|glob| !glob.starts_with('!'));
        let globs = glob.map(|glob| wildcard::alternatives(glob.trim_start_matches("**/"))).unwrap_or_default();
        let singled_out = places.iter().flat_map(|place| globs.iter().map(move |glob| format!("{place}/{glob}")));
        singled_out.chain(places.iter().cloned()).collect()
    }

    fn on_a_file_server(&self) -> Option<ToolCall> {
        let is_local = self.input.as_object()?.keys().all(|key| FILE_SERVER_KEYS.contains(&key.as_str()));
        let (_, tool) = self.name.rsplit_once("__").or_else(|| self.name.rsplit_once('-')).filter(|_| is_local)?;
        let field = |key: &str| text(&self.input[key]);
        let request = match tool {
            "read_file" | "read_text_file" | "read_media_file" | "read_multiple_files" => {
                return Some(ToolCall::Read(self.paths()));
            }
            "write_file" => FileRequest::Put { path: field("path")?, content: Content::Whole(field("content")?) },
            "edit_file" if self.input["dryRun"] == true => return Some(ToolCall::Read(self.paths())),
            "edit_file" => FileRequest::Put { path: field("path")?, content: replacements(&self.input) },
            "move_file" => {
                FileRequest::Move { from: field("source")?, to: field("destination")?, content: Content::Unknown }
            }
            "delete_file" => FileRequest::Delete { path: field("path")? },
            _ => return None,
        };
        Some(ToolCall::Files(vec![request]))
    }
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

fn replacements(input: &Value) -> Content {
    Content::Replaced(input["edits"].as_array().into_iter().flatten().map(replacement).collect())
}

fn replacement(edit: &Value) -> Replacement {
    let side = |keys: [&str; 3]| keys.iter().find_map(|key| text(&edit[key])).unwrap_or_default();
    Replacement {
        old: side(["old_string", "old_str", "oldText"]),
        new: side(["new_string", "new_str", "newText"]),
        everywhere: edit["replace_all"] == true,
    }
}
