//! Copilot CLI: two spellings of each payload, flat output, and a Stop with no reply in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Once;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use chrono::{DateTime, SecondsFormat};
use serde_json::{Map, Value, json};
use tempfile::TempDir;

use super::diagnosis::{
    ALLOWED, DISABLE, Inquiry, Layer, MANAGED_ONLY, Obstacle, managed_folder, marketplace_barred, plugin_off, stops,
};
use super::job::{Job, MAX_READ_BYTES};
use super::one_shot::Question;
use super::rehearsal::Heard;
use super::setup::{Marks, PLUGIN, PluginPart, Registration, Setup, template};
use super::transcript::{Format, Glance, action_of};
use super::{Adapter, Compaction, Event, EventKind, Folder, Host, Likeness, Outcome, Spec, wire};
use crate::action::{Ending, LastAction};
use crate::base::conversation::Conversation;
use crate::base::jsonc::Flavour;
use crate::base::{files, jsonc, tail};

/// The reply reaches the transcript about 0.1 s after the Stop hooks start.
const REPLY_PATIENCE: Duration = Duration::from_millis(700);
/// What the agent has just been told may take this long to get there.
const WRITE_DELAY: Duration = Duration::from_millis(200);
const POLL: Duration = Duration::from_millis(10);

pub const SPEC: Spec = Spec {
    session_variable: Some("COPILOT_AGENT_SESSION_ID"),
    transcripts: (&["session-state"], 2),
    refusal: Some(REFUSAL),
    user_instructions: &["copilot-instructions.md"],
    project_instructions: &[
        "CLAUDE.md",
        ".claude/rules",
        "AGENTS.md",
        "GEMINI.md",
        ".github/copilot-instructions.md",
        ".github/instructions",
    ],
    settings_folders: &["copilot"],
    json: Flavour::CommentsAndCommas,
    compaction: Compaction::Announced,
    ..Spec::new(&["copilot"], Folder::new(".copilot", "COPILOT_HOME"), "timestamp")
};

const PART: PluginPart = PluginPart {
    manifest_path: ".github/plugin/plugin.json",
    manifest: template!(".github/plugin/plugin.json"),
    keeps_records: false,
};

pub const SETUP: Setup = Setup {
    marks: Marks::Utf8,
    users_hooks: &["settings.json", "hooks"],
    projects_hooks: &[".claude/settings.json", ".claude/settings.local.json", ".github/hooks"],
    diagnose,
    ..Setup::new(Registration::Plugin(PART), template!("copilot.json"), template!("mcp/copilot.json"))
};

pub struct Copilot;

impl Adapter for Copilot {
    fn likeness(&self, payload: &Value) -> Likeness {
        let is_own_file = payload["transcript_path"].as_str().is_some_and(|path| path.ends_with("events.jsonl"));
        let is_timed = payload.get("timestamp").is_some();
        Likeness::of(
            is_timed && (is_own_file || payload["sessionId"].is_string()),
            is_timed && payload["hook_event_name"].is_string(),
        )
    }

    fn decode(&self, payload: Value) -> Result<Event> {
        let payload = in_common_spelling(payload);
        let mut event = wire::decode(Host::Copilot, &payload)?;
        // A subagent has a session id of its own, but shares the user's state.
        event.session = wire::string(&payload, "parent_agent_id").unwrap_or(event.session);
        if let EventKind::AfterTool { succeeded: succeeded @ None, output, .. } = &mut event.kind {
            let result = &payload["tool_result"];
            let field = |keys: [&str; 2]| keys.iter().find_map(|key| wire::string(result, key));
            *output = field(["text_result_for_llm", "textResultForLlm"]).unwrap_or_default();
            let failed = field(["result_type", "resultType"]).is_some_and(|kind| kind != "success");
            let status = status_of(output);
            let exit_code = status.and_then(|status| status.rsplit_once("exit code ")).map(|(_, code)| code);
            *succeeded = Some(!failed && exit_code.is_none_or(|code| code == "0"));
            event.job_id = status.filter(|_| exit_code.is_none() && !failed).and_then(shell_id).map(str::to_owned);
            event.output_file = saved_output(output).map(PathBuf::from);
        }
        Ok(event)
    }

    fn encode(&self, event: &Event, outcome: &Outcome) -> String {
        let mut output = wire::ruling(&event.name, outcome);
        // The camelCase spelling reads a decision only at the top level.
        if let Some(nested) = output.get("hookSpecificOutput").cloned() {
            output["permissionDecision"] = nested["permissionDecision"].clone();
            output["permissionDecisionReason"] = nested["permissionDecisionReason"].clone();
        }
        if let Some(context) = wire::context(outcome) {
            output["additionalContext"] = context.into();
        }
        let notices = outcome.notices.iter().map(|notice| wire::line(&json!({"type": "progress", "message": notice})));
        notices.chain([wire::line(&output)]).collect()
    }

    fn hear(&self, line: &Value) -> Heard {
        let [context, notice] = ["additionalContext", "message"].map(|key| wire::string(line, key));
        Heard { context, notice, ..wire::hear(line) }
    }

    fn find_ending(&self, job: &Job) -> Option<Ending> {
        let ending = |entry: Value| {
            let (kind, result) = (&entry["data"]["kind"], entry["data"]["result"]["content"].as_str());
            if entry["type"] == "system.notification" && kind["shellId"] == job.id.as_str() {
                return Some(Ending { succeeded: kind["exitCode"].as_i64()? == 0, output: String::new() });
            }
            let result = result.filter(|_| entry["type"] == "tool.execution_complete")?;
            let status = status_of(result).filter(|status| shell_id(status) == Some(&job.id))?;
            let saved = saved_output(result).map(|path| files::read_tail(Path::new(path), MAX_READ_BYTES));
            let succeeded = status.rsplit_once("exit code ")?.1 == "0";
            Some(Ending { succeeded, output: saved.unwrap_or_else(|| result.to_owned()) })
        };
        let find = || job.entries("shellId").filter_map(ending).collect::<Vec<Ending>>();
        let mut endings = find();
        if endings.is_empty() {
            static WAITED: Once = Once::new();
            WAITED.call_once(|| std::thread::sleep(WRITE_DELAY));
            endings = find();
        }
        // The id may be given again. The host reads the output just after its notice.
        let first = endings.pop()?;
        endings.pop().filter(|next| first.output.is_empty() && next.succeeded == first.succeeded).or(Some(first))
    }

    fn plugin_prefix(&self) -> Option<&'static str> {
        Some("tellonce-")
    }

    fn may_be_shadowed(&self, event: &Event) -> bool {
        names_our_server(event, &[".mcp.json", ".github/mcp.json"])
    }

    fn find_transcript(&self, env: &crate::base::environment::Environment, session: &str) -> Option<PathBuf> {
        Some(Host::Copilot.folder(env).ok()?.join("session-state").join(session).join("events.jsonl"))
    }

    fn is_stop_reason(&self, prompt: &str, transcript: &Path) -> bool {
        let started = Instant::now();
        loop {
            let entries = tail::lines(transcript, 1 << 16).filter(|line| line.contains("agentStop"));
            let mut entries = entries.filter_map(|line| serde_json::from_str::<Value>(&line).ok());
            match entries.find(|entry| entry["data"]["hookType"] == "agentStop") {
                // The Stop hooks' result has yet to be written.
                Some(entry) if entry["type"] == "hook.start" && started.elapsed() < REPLY_PATIENCE / 2 => {
                    std::thread::sleep(POLL)
                }
                entry => {
                    return entry.is_some_and(|entry| {
                        entry["data"]["output"]["reason"].as_str().is_some_and(|reason| reason.trim() == prompt.trim())
                    });
                }
            }
        }
    }

    fn final_reply(&self, event: &Event, given: Option<&str>) -> Option<String> {
        given.map(str::to_owned).or_else(|| reply_in_transcript(event))
    }
}

/// Whether one of these files of the project may have a server with our name.
pub(super) fn names_our_server(event: &Event, files: &[&str]) -> bool {
    // With an escape in it, a name could be spelt in any way.
    let names_us = |text: String| text.to_lowercase().contains("\"tellonce\"") || text.contains("\\u");
    let folders = event.cwd.iter().flat_map(|cwd| cwd.ancestors());
    let mut configs = folders.flat_map(|folder| files.iter().map(|name| folder.join(name)));
    configs.any(|path| path.exists() && files::read_text(&path, 1 << 20).map_or(true, names_us))
}

pub(super) fn reply_in_transcript(event: &Event) -> Option<String> {
    let (transcript, started) = (event.transcript.as_ref()?, Instant::now());
    loop {
        let reply = final_reply(tail::lines(transcript, 1 << 18), event.timestamp.as_deref().unwrap_or_default());
        if reply.is_some() || started.elapsed() > REPLY_PATIENCE {
            return reply;
        }
        std::thread::sleep(POLL);
    }
}

/// The remark in angle brackets that ends a shell call's result.
fn status_of(result: &str) -> Option<&str> {
    let last = result.trim_end().strip_suffix('>')?.rsplit('\n').next()?;
    ["<command ", "<shellId: ", "<exited "].iter().find_map(|opening| last.rfind(opening)).map(|at| &last[at..])
}

fn shell_id(status: &str) -> Option<&str> {
    status.split_once("shellId: ")?.1.split(' ').next()
}

fn saved_output(result: &str) -> Option<&str> {
    Some(result.lines().next()?.strip_prefix("Output too large")?.split_once("Saved to: ")?.1)
}

/// The last message, if it ends the turn that stopped at `stopped_at` and not an earlier one.
fn final_reply(last_first: impl Iterator<Item = String>, stopped_at: &str) -> Option<String> {
    let matters =
        |line: &String| ["assistant.message", "user.message", "agentStop"].iter().any(|kind| line.contains(kind));
    for entry in last_first.filter(matters).filter_map(|line| serde_json::from_str::<Value>(&line).ok()) {
        let data = &entry["data"];
        match entry["type"].as_str() {
            Some("assistant.message") => {
                return wire::string(data, "content")
                    .filter(|_| data["toolRequests"].as_array().is_none_or(Vec::is_empty));
            }
            Some("hook.end") if data["hookType"] == "agentStop" && entry["timestamp"].as_str() < Some(stopped_at) => {
                break;
            }
            Some("user.message") => break,
            _ => {}
        }
    }
    None
}

/// The camelCase payloads have other keys, a numeric time, and no event name.
fn in_common_spelling(payload: Value) -> Value {
    let Value::Object(fields) = payload else { return payload };
    let rename = |(key, value): (String, Value)| match key.as_str() {
        "sessionId" => ("session_id".to_owned(), value),
        "transcriptPath" => ("transcript_path".to_owned(), value),
        "toolName" => ("tool_name".to_owned(), value),
        "toolResult" => ("tool_result".to_owned(), value),
        "stopHookActive" => ("stop_hook_active".to_owned(), value),
        "workingDirectory" => ("cwd".to_owned(), value),
        "toolArgs" => {
            ("tool_input".to_owned(), value.as_str().and_then(|json| serde_json::from_str(json).ok()).unwrap_or(value))
        }
        "timestamp" => {
            let time = value.as_i64().and_then(DateTime::from_timestamp_millis);
            (key, time.map_or(value, |time| time.to_rfc3339_opts(SecondsFormat::Millis, true).into()))
        }
        _ => (key, value),
    };
    let mut fields: Map<String, Value> = fields.into_iter().map(rename).collect();
    let telling_keys = [
        ("tool_result", "PostToolUse"),
        ("error", "PostToolUseFailure"),
        ("tool_name", "PreToolUse"),
        ("transformedPrompt", "UserPromptTransformed"),
        ("prompt", "UserPromptSubmit"),
        ("stopReason", "Stop"),
        ("agentName", "SubagentStart"),
        ("source", "SessionStart"),
        ("trigger", "PreCompact"),
        ("reason", "SessionEnd"),
    ];
    if let Some((_, name)) = telling_keys.into_iter().find(|(key, _)| fields.contains_key(*key)) {
        fields.entry("hook_event_name").or_insert(name.into());
    }
    fields.into()
}

/// The kind of result that carries what the user typed into the dialog that refuses a call.
const REFUSAL: &str = "\"denied-interactively-by-user\"";

/// It logs a Stop hook's reason as a message of the user's, with no mark but the hook's own entry before it.
#[derive(Default)]
pub struct Transcript {
    /// Why hooks have sent the agent back since the last message.
    reasons: Vec<String>,
}

impl Format for Transcript {
    fn glance(&self, line: &str) -> Glance {
        let kinds =
            ["\"user.message\"", "\"session.start\"", "\"session.resume\"", "\"agentStop\"", "\"subagentStop\""];
        if line.contains("\"tool.execution_start\"") {
            Glance::ToolCall
        } else if line.contains(REFUSAL) || kinds.iter().any(|kind| line.contains(kind)) {
            Glance::Parse
        } else {
            Glance::Skip
        }
    }

    fn folder(&self, entry: &Value) -> Option<String> {
        wire::string(&entry["data"]["context"], "cwd")
    }

    fn typed(&mut self, entry: &Value) -> Option<String> {
        let data = &entry["data"];
        if entry["type"] == "permission.completed" && data["result"]["kind"] == REFUSAL.trim_matches('"') {
            let is_the_users = data["decisionSource"].as_str().is_none_or(|source| source == "human_response");
            return wire::string(&data["result"], "feedback").filter(|text| is_the_users && !text.is_empty());
        }
        if entry["type"] == "hook.end" {
            self.reasons.extend(wire::string(&data["output"], "reason").filter(|reason| !reason.trim().is_empty()));
        }
        let text = wire::string(data, "content").filter(|_| entry["type"] == "user.message")?;
        let is_a_hooks = std::mem::take(&mut self.reasons).iter().any(|reason| text.contains(reason.trim()));
        let is_an_agents =
            [&entry["agentId"], &data["agentId"], &data["parentToolCallId"]].iter().any(|id| id.is_string());
        let is_the_hosts = data["source"].as_str().is_some_and(|source| source != "user");
        (!is_a_hooks && !is_an_agents && !is_the_hosts).then_some(text)
    }

    fn is_mid_turn(&self, line: &str) -> bool {
        line.contains(REFUSAL)
    }

    fn action(&self, entry: &Value) -> Option<LastAction> {
        action_of(&entry["data"]["toolName"], &entry["data"]["arguments"])
    }
}

/// No flag keeps it from starting the user's MCP servers, or from saving and indexing the session. So it gets a home
/// for one question, with the user's login and choice of model, and nothing that would run.
pub fn prepare(question: &mut Question) -> Result<()> {
    let (home, command) =
        (bare_home(&std::path::absolute(Host::Copilot.folder(question.env)?)?)?, &mut question.command);
    command.env("COPILOT_HOME", home.path()).env_remove("COPILOT_ALLOW_ALL");
    command.args(["-s", "--available-tools=none", "--no-custom-instructions"]);
    command.args(["--disable-builtin-mcps", "--no-auto-update", "--no-remote-export"]);
    question.leftovers = Some(Box::new(home));
    Ok(())
}

const PREFIX: &str = "tellonce-judge-";
const COPIED: [&str; 3] = ["config.json", "settings.json", "providers.json"];
/// What would start a program, or let the folders around ours do so.
const LEFT_OUT: [&str; 5] = ["hooks", "installedPlugins", "enabledPlugins", "extraKnownMarketplaces", "trustedFolders"];

/// Within the user's own, so that a token in `config.json` stays in that folder.
fn bare_home(users: &Path) -> Result<TempDir> {
    files::private_dir(users)?;
    remove_abandoned(users);
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let home = builder.prefix(PREFIX).tempdir_in(users);
    let home = home.with_context(|| format!("cannot write in {}", users.display()))?;
    for name in COPIED {
        let path = users.join(name);
        let Some(text) = files::read_text_if_present(&path)? else { continue };
        let mut settings = jsonc::parse(&text).with_context(|| format!("{} cannot be parsed", path.display()))?;
        settings.retain(|key, _| !LEFT_OUT.contains(&key.as_str()));
        files::replace_derived(&home.path().join(name), &serde_json::to_vec(&settings)?)?;
    }
    Ok(home)
}

/// Those of calls that were killed.
fn remove_abandoned(users: &Path) {
    for entry in fs::read_dir(users).into_iter().flatten().flatten() {
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if entry.file_name().to_string_lossy().starts_with(PREFIX) && age() > Some(Duration::from_hours(6)) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

/// The user's own `disableAllHooks`, and the administrator's, do not reach a plugin.
fn diagnose(inquiry: &Inquiry) -> Option<Obstacle> {
    let read = |path: PathBuf| {
        Some(Layer { settings: serde_json::from_slice(&files::read_regular(&path, 4 << 20).ok()?).ok()?, path })
    };
    let managed = read(managed_folder(inquiry.env, "GitHubCopilot", "github-copilot").join("managed-settings.json"));
    let folders = [".github/copilot", ".claude"].map(|name| inquiry.project.join(name));
    let files = folders.iter().flat_map(|it| [it.join("settings.local.json"), it.join("settings.json")]);
    let project: Vec<_> = files.filter_map(read).collect();
    let by_project = stops(&project, DISABLE).or_else(|| plugin_off(managed.iter().chain(&project)));
    let (now, once_trusted) = if trusts(inquiry) { (by_project, None) } else { (None, by_project) };
    let foreseen = once_trusted.map(|obstacle| {
        let message = format!("Hooks run only until you trust this folder. From then on, {}", obstacle.message);
        Obstacle { message, is_foreseen: true, ..obstacle }
    });
    stops(&managed, MANAGED_ONLY)
        .or_else(|| plugin_off(&managed))
        .or_else(|| marketplace_barred(inquiry, managed.as_slice(), &[ALLOWED]))
        .or(now)
        .or_else(|| unheeded(inquiry, inquiry.hooks?).ok().flatten())
        .or(foreseen)
}

fn trusts(inquiry: &Inquiry) -> bool {
    let config = files::read_text(&inquiry.folder.join("config.json"), 4 << 20).and_then(|text| jsonc::parse(&text));
    let config = Value::Object(config.unwrap_or_default());
    let mut folders = config["trustedFolders"].as_array().into_iter().flatten().filter_map(Value::as_str);
    inquiry.env.var("COPILOT_ALLOW_ALL") == Some("true")
        || folders.any(|folder| inquiry.env.working_dir().starts_with(folder))
}

/// What only Copilot can tell: which hooks its `disabledHooks` means, and whether it accepts its settings.
fn unheeded(inquiry: &Inquiry, ours: usize) -> Result<Option<Obstacle>> {
    let mut command = Command::new(Host::Copilot.program(inquiry.env)?);
    let mut server = Conversation::start(command.args(["--server", "--stdio", "--no-auto-update"]))?.with_headers();
    let answer =
        server.ask("hooks.discover", json!({"projectPaths": [inquiry.env.working_dir().to_string_lossy()]}))?;
    let listed = answer["hooks"].as_array().context("its answer lists no hooks")?;
    let running = listed.iter().filter(|hook| hook["source"] == PLUGIN && hook["enabled"] == true).count();
    Ok((running < ours).then(|| {
        let message = format!("{} of our {ours} hooks are switched off, or not loaded.", ours - running);
        let path = inquiry.folder.join("settings.json");
        let remedy = format!("Look in {} for `disabledHooks`, or a value that Copilot rejects.", path.display());
        Obstacle { message, remedy, is_foreseen: false }
    }))
}
