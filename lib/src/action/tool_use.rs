//! A call of any tool by its name and input, and what the tools that we know would do with it.

use anyhow::{Context, Result};
use serde_json::Value;

use super::shell::Dialect;
use super::{Cell, Content, FileRequest, Replacement, ToolCall, patch};
use crate::base::wildcard;

/// The hosts' names for one tool, the usual one first.
const SAME_TOOLS: [&[&str]; 10] = [
    &["read", "view", "read_file", "read_many_files"],
    &["write", "create", "write_file", "create_file"],
    &["edit", "replace", "strreplace", "replace_string_in_file", "insert_edit_into_file"],
    &["multiedit", "multi_replace_string_in_file"],
    &["notebookedit", "notebook_edit", "edit_notebook_file"],
    &["grep", "rg", "grep_search"],
    &["bash", "powershell", "shell", "run_shell_command", "run_in_terminal"],
    &["webfetch", "web_fetch", "fetch_webpage"],
    &["websearch", "web_search", "google_web_search"],
    &["agent", "task", "spawn_agent", "invoke_agent", "runsubagent"],
];
const PATH_KEYS: [&str; 4] = ["file_path", "filePath", "path", "notebook_path"];
/// The input of a file-system server's tools. Anything more, such as `repo`, may put the file on another machine.
const FILE_SERVER_KEYS: [&str; 9] =
    ["path", "paths", "head", "tail", "content", "edits", "dryRun", "source", "destination"];

#[derive(Clone, Debug, PartialEq)]
pub struct ToolUse {
    pub name: String,
    pub input: Value,
}

impl ToolUse {
    /// Of a name in lower case.
    pub fn usual_name(name: &str) -> &str {
        SAME_TOOLS.into_iter().find(|names| names.contains(&name)).map_or(name, |names| names[0])
    }

    /// Where a shell tool is told to run.
    pub fn folder(&self) -> Option<&str> {
        let given = ["dir_path", "directory", "workdir", "working_directory", "cwd"]
            .into_iter()
            .find_map(|key| self.input[key].as_str());
        given.filter(|folder| {
            !folder.is_empty() && ["bash", "monitor"].contains(&Self::usual_name(&self.name.to_lowercase()))
        })
    }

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
            let path = needed(&PATH_KEYS)?;
            anyhow::Ok(ToolCall::Files(vec![FileRequest::Put { path, content }]))
        };
        let command = text(input).or_else(|| field(&["command", "input", "patch", "patchText"]));
        let name = self.name.to_lowercase();
        let dialect = if name == "powershell" { Dialect::PowerShell } else { shell };
        let mode = field(&["edit_mode", "editType"]).unwrap_or_default();
        Ok(Some(match (Self::usual_name(&name), command) {
            ("bash" | "edit" | "apply_patch", Some(text)) if patch::is_patch(&text) => {
                ToolCall::Files(patch::parse(&text))
            }
            ("bash", _) | ("monitor", Some(_)) => ToolCall::Shell { line: needed(&["command"])?, dialect },
            ("write", _) if input["old_string"].is_null() => {
                put(Content::Whole(needed(&["content", "file_text", "contents"])?))?
            }
            ("write" | "edit", _) => put(Content::Replaced(vec![replacement(input)]))?,
            ("multiedit", _) if let Some(edits) = input["replacements"].as_array() => {
                let request = |edit| {
                    Some(FileRequest::Put { path: path_in(edit)?, content: Content::Replaced(vec![replacement(edit)]) })
                };
                ToolCall::Files(edits.iter().filter_map(request).collect())
            }
            ("multiedit", _) => put(replacements(input))?,
            ("delete", _) => ToolCall::Files(vec![FileRequest::Delete { path: needed(&PATH_KEYS)? }]),
            ("notebookedit", _) if mode == "delete" => put(Content::Unknown)?,
            ("notebookedit", _) => put(Content::Cell(Cell {
                replaces: field(&["cell_id", "cellId"]).filter(|_| mode != "insert"),
                source: field(&["new_source", "newCode"]).unwrap_or_default(),
                is_markdown: field(&["cell_type", "language"]).map(|kind| kind == "markdown"),
            }))?,
            ("read" | "view_image" | "zoom_image", _) => ToolCall::Read(self.paths()),
            ("grep", _) => ToolCall::Read(self.searched()),
            _ => return Ok(self.on_a_file_server()),
        }))
    }

    fn paths(&self) -> Vec<String> {
        // A search's `include` is a filter, and that of a tool that reads many files names them.
        let many = if self.name == "read_many_files" { "include" } else { "paths" };
        let given = PATH_KEYS.into_iter().chain([many, "dir_path"]).map(|key| &self.input[key]);
        given.flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice)).filter_map(text).collect()
    }

    /// Where a search looks, and the files that it singles out there.
    fn searched(&self) -> Vec<String> {
        let places = Some(self.paths()).filter(|paths| !paths.is_empty()).unwrap_or_else(|| vec![".".to_owned()]);
        let glob = ["glob", "include", "include_pattern", "includePattern"]
            .into_iter()
            .find_map(|key| self.input[key].as_str());
        let glob = glob.filter(|glob| !glob.starts_with('!'));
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

/// The file that a tool's input names, in any host's spelling.
pub fn path_in(input: &Value) -> Option<String> {
    PATH_KEYS.into_iter().find_map(|key| text(&input[key]))
}

fn replacements(input: &Value) -> Content {
    Content::Replaced(input["edits"].as_array().into_iter().flatten().map(replacement).collect())
}

fn replacement(edit: &Value) -> Replacement {
    let side = |keys: &[&str]| keys.iter().find_map(|key| text(&edit[key])).unwrap_or_default();
    Replacement {
        old: side(&["old_string", "old_str", "oldText", "oldString"]),
        new: side(&["new_string", "new_str", "newText", "newString", "code"]),
        everywhere: ["replace_all", "replaceAll", "allow_multiple"].into_iter().any(|key| edit[key] == true),
    }
}
