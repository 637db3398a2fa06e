//! Codex, which cannot ask, and keeps a command's exit code in its transcript.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use toml_edit::{DocumentMut, InlineTable};

use super::one_shot::Question;
use super::setup::{Registration, Setup, template};
use super::transcript::{self, Format, Glance, text_of};
use super::{Adapter, Event, EventKind, Folder, Host, Job, Likeness, Spec, Tool, wire};
use crate::action::{Ending, LastAction, ToolCall};
use crate::base::files;

pub const SPEC: Spec = Spec {
    session_variable: Some("CODEX_SESSION_ID"),
    transcripts: (&["sessions", "archived_sessions"], 4),
    user_instructions: &["AGENTS.md"],
    project_instructions: &["AGENTS.md", "AGENTS.override.md"],
    ..Spec::new(&["codex"], Folder::new(".codex", "CODEX_HOME"), "turn_id")
};

/// Not a plugin, whose hooks it would ask the user to trust again at each upgrade.
pub const SETUP: Setup = Setup {
    projects_hooks: &[".codex/hooks.json"],
    loads: |file, root, _| {
        (files::is_within(file, &root.join("AGENTS.md")) && root.join("AGENTS.override.md").exists()).then_some(false)
    },
    ..Setup::new(Registration::Trusted, template!("codex.json"), template!("mcp/codex.json"))
};

pub struct Codex;

impl Adapter for Codex {
    fn likeness(&self, payload: &Value) -> Likeness {
        let transcript = payload["transcript_path"].as_str().and_then(|path| path.rsplit(['/', '\\']).next());
        let is_own = payload.get("turn_id").is_some() || transcript.is_some_and(|name| name.starts_with("rollout-"));
        Likeness::of(is_own, wire::is_plain(payload))
    }

    fn decode(&self, payload: Value) -> Result<Event> {
        let mut event = wire::decode(Host::Codex, &payload)?;
        // A patch that fails fires no event.
        if let EventKind::AfterTool { tool: Tool::Call(ToolCall::Files(_)), succeeded, .. } = &mut event.kind {
            succeeded.get_or_insert(true);
        }
        Ok(event)
    }

    fn can_ask(&self) -> bool {
        false
    }

    fn find_ending(&self, job: &Job) -> Option<Ending> {
        job.entries(&job.id).find_map(|entry| {
            let item = Some(&entry["payload"]["item"]).filter(|item| item["id"] == job.id.as_str())?;
            let output = wire::string(item, "aggregated_output").unwrap_or_default();
            Some(Ending { succeeded: item["exit_code"].as_i64()? == 0, output })
        })
    }

    /// Not one that outlasts its call, unless the agent waits for it with `write_stdin`.
    fn reports_every_command(&self) -> bool {
        false
    }
}

/// It has an event for what the user typed. Its messages with the role `user` also hold the host's own text.
#[derive(Default)]
pub struct Transcript {
    /// The "user" of this session is another agent.
    is_subagent: bool,
}

impl Format for Transcript {
    fn glance(&self, line: &str) -> Glance {
        let has_any = |kinds: &[&str]| kinds.iter().any(|kind| line.contains(kind));
        if self.is_subagent {
            Glance::Skip
        } else if has_any(&["\"UserMessage\"", "\"user_message\"", "\"session_meta\""]) {
            Glance::Parse
        } else if has_any(&["\"CommandExecution\"", "\"FileChange\"", "\"function_call\""]) {
            Glance::ToolCall
        } else {
            Glance::Skip
        }
    }

    fn folder(&self, entry: &Value) -> Option<String> {
        wire::string(&entry["payload"], "cwd")
    }

    fn typed(&mut self, entry: &Value) -> Option<String> {
        let payload = &entry["payload"];
        match entry["type"].as_str()? {
            "session_meta" => {
                self.is_subagent = !payload["source"]["subagent"].is_null()
                    || payload["thread_source"].as_str().is_some_and(|source| source != "user");
                None
            }
            "event_msg" if payload["type"] == "user_message" => text_of(&payload["message"]),
            "event_msg" if payload["type"] == "item_completed" && payload["item"]["type"] == "UserMessage" => {
                text_of(&payload["item"]["content"])
            }
            _ => None,
        }
    }

    fn action(&self, entry: &Value) -> Option<LastAction> {
        let payload = &entry["payload"];
        if let Some(changes) = payload["item"]["changes"].as_object() {
            return changes.keys().next_back().cloned().map(LastAction::Changed);
        }
        let arguments = payload["arguments"].as_str().and_then(transcript::parse).unwrap_or_default();
        let command = [&payload["item"]["command"], &arguments["cmd"], &arguments["command"]];
        // As a list it is `bash -lc LINE`.
        let line = command.iter().find_map(|command| command.as_str().or_else(|| command.as_array()?.last()?.as_str()));
        line.map(|line| LastAction::Ran(line.to_owned()))
    }
}

/// No one switch takes its tools away: they come with its features, with the model's entry in its catalogue, with a few
/// settings, and from MCP servers.
pub fn prepare(question: &mut Question) -> Result<()> {
    let command = &mut question.command;
    command.args(["exec", "--ephemeral", "--skip-git-repo-check", "-s", "read-only"]);
    command.args(["--disable", "hooks", "--disable", "shell_tool"]);
    let features = (question.output_of)(&["features", "list"])?;
    command.args(needless_features(&features).flat_map(|name| ["--disable", name]));
    command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
    command.args(["-c", &servers_off(&Host::Codex.folder(question.env)?)?]);
    if let Some(catalogue) = catalogue_without_tools(&(question.output_of)(&["debug", "models"])?) {
        let path = question.folder.with_file_name("codex-models.json");
        files::replace_derived(&path, catalogue.to_string().as_bytes())?;
        command.args(["-c", &format!("model_catalog_json={}", path.display())]);
    }
    question.last_argument = Some("-");
    Ok(())
}

const SETTINGS: [&str; 4] = [
    "web_search=disabled",
    "notify=[]",
    "tools.update_plan.enabled=false",
    "tools.experimental_request_user_input.enabled=false",
];
/// In the names of the features on which reaching the model may depend.
const WAYS_TO_THE_MODEL: [&str; 4] = ["auth", "identity", "api_key", "proxy"];

/// Those that are on in the output of `codex features list`. Codex refuses a name that its release does not know.
fn needless_features(listing: &str) -> impl Iterator<Item = &str> {
    let names = listing.lines().filter_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [name, stage, .., "true"] if stage != "removed" => Some(name),
        _ => None,
    });
    names.filter(|name| !WAYS_TO_THE_MODEL.iter().any(|part| name.contains(part)))
}

/// From the output of `codex debug models`.
fn catalogue_without_tools(listing: &str) -> Option<Value> {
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
fn servers_off(home: &Path) -> Result<String> {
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
