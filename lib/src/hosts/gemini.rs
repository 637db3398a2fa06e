//! Gemini CLI: its own names for events, a flat denial, and an exit code that stands in the output.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::diagnosis::{Inquiry, Obstacle, deciding, layers, managed_folder, off};
use super::job::MAX_READ_BYTES;
use super::one_shot::Question;
use super::rehearsal::Heard;
use super::setup::{Hooks, OwnFiles, Registration, Setup, template};
use super::transcript::{self, Format, Glance, action_of, text_of};
use super::{Adapter, Compaction, Event, EventKind, Folder, Host, Likeness, Outcome, Ruling, Spec, Tool, wire};
use crate::action::{LastAction, ToolCall};
use crate::base::jsonc::Flavour;
use crate::base::text::random_id;
use crate::base::{files, tail};

pub const SPEC: Spec = Spec {
    events: &[
        ("BeforeAgent", "UserPromptSubmit"),
        ("BeforeTool", "PreToolUse"),
        ("AfterTool", "PostToolUse"),
        ("AfterAgent", "Stop"),
    ],
    transcripts: (&["tmp"], 3),
    // `PreCompress` comes before every request.
    compaction: Compaction::Recorded("\"removeIds\":["),
    small_model: Some("flash"),
    user_instructions: &["GEMINI.md"],
    project_instructions: &["GEMINI.md"],
    settings_folders: &["gemini-cli"],
    json: Flavour::Comments,
    ..Spec::new(&["gemini"], Folder { usual: ".gemini", variable: "GEMINI_CLI_HOME", below: ".gemini" }, "timestamp")
};

/// It searches 50, but none that git ignores.
const SEARCHED_FOLDERS: usize = 300;

const FILES: OwnFiles =
    OwnFiles { hooks: Hooks::In("settings.json"), servers: Some(("settings.json", "mcpServers")), has_skills: true };

pub const SETUP: Setup = Setup {
    projects_hooks: &[".gemini/settings.json"],
    diagnose,
    speak: |payload| payload["transcript_path"] = "".into(),
    ..Setup::new(Registration::Own(FILES), template!("gemini.json"), template!("mcp/gemini.json"))
};

pub struct Gemini;

impl Adapter for Gemini {
    fn likeness(&self, payload: &Value) -> Likeness {
        let (event, transcript) = (&payload["hook_event_name"], payload["transcript_path"].as_str());
        let is_own_event = event == "PreCompress" || SPEC.events.iter().any(|(own, _)| event == own);
        let is_own_file = transcript.is_some_and(|it| it.is_empty() || wire::is_in(it, "chats", "session-"));
        let is_timed = payload["timestamp"].is_string();
        Likeness::of(is_timed && (is_own_event || is_own_file), is_timed && event.is_string())
    }

    fn decode(&self, mut payload: Value) -> Result<Event> {
        if let Some(server) = wire::string(&payload["mcp_context"], "server_name") {
            let tool = wire::string(&payload["mcp_context"], "tool_name").unwrap_or_default();
            payload["tool_name"] = format!("mcp__{server}__{tool}").into();
        }
        if let Some(path) = path_meant(&payload) {
            payload["tool_input"]["file_path"] = path.to_string_lossy().into();
        }
        let mut event = wire::decode(Host::Gemini, &payload)?;
        match &mut event.kind {
            EventKind::Prompt(prompt) => *prompt = as_typed(prompt).to_owned(),
            EventKind::Stop { reply, .. } => *reply = wire::string(&payload, "prompt_response"),
            EventKind::AfterTool { tool, succeeded, output } => {
                let response = &payload["tool_response"];
                let result = text_of(&response["llmContent"]).unwrap_or_default();
                let result =
                    result.trim_start_matches("<untrusted_context>\n").trim_end_matches("\n</untrusted_context>");
                let (printed, has_failed) = ending_in(result);
                let is_shell = matches!(tool, Tool::Call(ToolCall::Shell { .. }));
                (*succeeded, *output) =
                    (Some(response["error"].is_null() && !(is_shell && has_failed)), printed.to_owned());
                event.job_id =
                    (is_shell && result.starts_with("Command ") && result.contains(" background")).then(random_id);
            }
            _ => {}
        }
        Ok(event)
    }

    fn encode(&self, event: &Event, outcome: &Outcome) -> String {
        let mut output = wire::output(&event.name, &Outcome { ruling: None, ..outcome.clone() });
        if let Some(Ruling::Deny(reason) | Ruling::Ask(reason) | Ruling::SendBack(reason)) = &outcome.ruling {
            (output["decision"], output["reason"]) = ("deny".into(), reason.as_str().into());
        }
        wire::line(&output)
    }

    fn hear(&self, line: &Value) -> Heard {
        Heard { denial: wire::string(line, "reason"), ..wire::hear(line) }
    }

    /// It hangs at a hook's `ask`.
    fn can_ask(&self) -> bool {
        false
    }

    fn takes_context_before_a_tool(&self) -> bool {
        false
    }

    /// What it gives is all that the model has said in the turn.
    fn final_reply(&self, event: &Event, given: Option<&str>) -> Option<String> {
        let lines = event.transcript.iter().flat_map(|path| tail::lines(path, MAX_READ_BYTES >> 4));
        let last = lines
            .filter(|line| line.starts_with("{\"id\""))
            .find_map(|line| text_of(&transcript::parse(&line)?["content"]));
        last.filter(|last| given.is_some_and(|all| all.trim_end().ends_with(last.trim()))).or(given.map(str::to_owned))
    }
}

/// Its file tools mend a path that names nothing: they drop an `@`, and an edit looks for a file whose path ends so.
fn path_meant(payload: &Value) -> Option<PathBuf> {
    let (root, input) = (Path::new(payload["cwd"].as_str()?), &payload["tool_input"]);
    let given = input["file_path"].as_str().filter(|it| payload["mcp_context"].is_null() && !root.join(it).exists())?;
    let is_named_so = || given.split(['/', '\\']).next().is_some_and(|first| root.join(first).exists());
    let path =
        given.strip_prefix('@').filter(|_| !is_named_so()).map_or(given, |it| it.trim_start_matches(['/', '\\']));
    let is_edit = payload["tool_name"] == "replace" && input["old_string"] != "";
    let mut folders = VecDeque::from([root.to_owned()]);
    for _ in (0..SEARCHED_FOLDERS).filter(|_| is_edit) {
        let Some(folder) = folders.pop_front() else { break };
        if folder.join(path).is_file() {
            return Some(folder.join(path));
        }
        folders.extend(
            files::children(&folder)
                .into_iter()
                .filter(|it| !it.ends_with(".git") && !it.ends_with("node_modules") && it.is_dir()),
        );
    }
    Some(path.into())
}

/// Without the hooks' context around it, and the files that it names with `@`.
pub(super) fn as_typed(mut prompt: &str) -> &str {
    while let Some((_, rest)) = prompt.strip_prefix("<hook_context>").and_then(|it| it.split_once("</hook_context>")) {
        prompt = rest.trim_start();
    }
    let ends =
        ["<hook_context>", "--- Content from referenced files ---"].into_iter().filter_map(|mark| prompt.find(mark));
    prompt[..ends.min().unwrap_or(prompt.len())].trim_end()
}

/// Only a command or a change is worth remembering.
pub(super) fn glance_at_call(line: &str) -> Glance {
    let is_one = |tool: &&str| line.contains(&format!("\"name\":\"{tool}\""));
    if ["run_shell_command", "write_file", "replace", "edit"].iter().any(is_one) {
        Glance::ToolCall
    } else {
        Glance::Skip
    }
}

/// What a command printed, and whether the lines after that tell of a failure.
fn ending_in(result: &str) -> (&str, bool) {
    let Some(mut printed) = result.strip_prefix("Output: ") else { return (result, true) };
    let mut has_failed = false;
    for (opening, tells_of_failure) in
        [("Process Group PGID: ", false), ("Background PIDs: ", false), ("Signal: ", true), ("Exit Code: ", true)]
    {
        if let Some((before, _)) = printed.rsplit_once('\n').filter(|(_, last)| last.starts_with(opening)) {
            (printed, has_failed) = (before, has_failed || tells_of_failure);
        }
    }
    (printed, has_failed)
}

/// It files its own opening, tools' results, hooks' reasons and summaries as the user's too.
#[derive(Default)]
pub struct Transcript {
    /// After a summary it writes the latest messages a second time.
    is_repeating: bool,
    is_subagent: bool,
}

impl Format for Transcript {
    fn glance(&self, line: &str) -> Glance {
        if line.starts_with("{\"$patch\"") {
            if self.is_repeating { Glance::Parse } else { Glance::Skip }
        } else if line.contains("\"toolCalls\"") {
            glance_at_call(line)
        } else if line.contains("\"projectHash\"")
            || (line.contains("\"type\":\"user\"") && !line.contains("\"functionResponse\""))
        {
            Glance::Parse
        } else {
            Glance::Skip
        }
    }

    fn folder(&self, entry: &Value) -> Option<String> {
        let opening = entry["content"][0]["text"].as_str()?.strip_prefix("<session_context>")?;
        Some(opening.split_once("**Workspace Directories:**\n  - ")?.1.lines().next()?.to_owned())
    }

    fn typed(&mut self, entry: &Value) -> Option<String> {
        self.is_subagent |= entry["kind"] == "subagent";
        self.is_repeating &= entry["$patch"].is_null();
        let text = text_of(&entry["content"]).filter(|_| entry["type"] == "user")?;
        self.is_repeating |= text.contains("<state_snapshot>");
        let is_the_hosts = ["<session_context>", "tellonce:"].iter().any(|opening| text.starts_with(opening));
        Some(as_typed(&text).to_owned())
            .filter(|it| !(it.is_empty() || is_the_hosts || self.is_repeating || self.is_subagent))
    }

    fn action(&self, entry: &Value) -> Option<LastAction> {
        entry["toolCalls"].as_array()?.iter().rev().find_map(|call| action_of(&call["name"], &call["args"]))
    }
}

/// Hooks and tools are switched off by the settings of the folder that it runs in.
pub fn prepare(question: &mut Question) -> Result<()> {
    let (folder, session) = (question.folder.with_file_name("gemini"), random_id());
    let settings = json!({
        "hooksConfig": {"enabled": false}, "tools": {"core": []}, "skills": {"enabled": false},
        "experimental": {"enableAgents": false}, "context": {"fileName": "no-instructions"},
    });
    files::replace_derived(&folder.join(".gemini/settings.json"), settings.to_string().as_bytes())?;
    let policy = folder.join(".gemini/no-tools.toml");
    files::replace_derived(&policy, b"[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 999\n")?;
    question.command.current_dir(&folder).env("GEMINI_CLI_TRUST_WORKSPACE", "true").arg("--policy").arg(policy);
    question.command.args(["--extensions=none", "--allowed-mcp-server-names=none", "--session-id", &session]);
    question.leftovers = Some(Box::new(Record { projects: Host::Gemini.folder(question.env)?.join("tmp"), session }));
    Ok(())
}

/// It records every session, and our question would pass for the user's words.
struct Record {
    projects: PathBuf,
    session: String,
}

impl Drop for Record {
    fn drop(&mut self) {
        let ending = format!("-{:.8}.jsonl", self.session);
        let chats =
            files::children(&self.projects).into_iter().flat_map(|project| files::children(&project.join("chats")));
        chats.filter(|chat| chat.to_string_lossy().ends_with(&ending)).for_each(|chat| drop(fs::remove_file(chat)));
    }
}

fn diagnose(inquiry: &Inquiry) -> Option<Obstacle> {
    let all = layers(inquiry, &managed_folder(inquiry.env, "GeminiCli", "gemini-cli"), ".gemini");
    let place = |path: &Path| path.display().to_string();
    let by_name = all.iter().find(|it| it.settings["hooksConfig"]["disabled"].to_string().contains("tellonce"));
    let all_off =
        deciding(&all, &["hooksConfig", "enabled"], false).map(|path| off("hooksConfig.enabled: false", &place(path)));
    all_off.or_else(|| by_name.map(|layer| off("hooksConfig.disabled", &place(&layer.path))))
}
