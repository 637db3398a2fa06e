//! Claude Code, which reports a failed command as an event of its own.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::diagnosis::{
    ALLOWED, BLOCKED, DISABLE, Inquiry, Layer, MANAGED_ONLY, Obstacle, deciding, managed_folder, marketplace_barred,
    off, plugin_off, stops,
};
use super::job::{Job, MAX_READ_BYTES};
use super::one_shot::Question;
use super::setup::{Marks, PLUGIN, PLUGINS, PluginPart, Registration, Setup, template};
use super::transcript::{Format, Glance, action_of, text_of};
use super::{Adapter, Event, EventKind, Folder, Host, Likeness, Spec, wire};
use crate::action::shell::Dialect;
use crate::action::{Ending, LastAction};
use crate::base::environment::Environment;
use crate::base::files;
use crate::base::text::is_true;

pub const SPEC: Spec = Spec {
    session_variable: Some("CLAUDE_CODE_SESSION_ID"),
    transcripts: (&["projects"], 2),
    refusal: Some(REFUSAL),
    small_model: Some("haiku"),
    user_instructions: &["CLAUDE.md", "rules"],
    project_instructions: &["CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules"],
    settings_folders: &["claude-code"],
    ..Spec::new(&["claude"], Folder::new(".claude", "CLAUDE_CONFIG_DIR"), "prompt_id")
};

const PART: PluginPart = PluginPart {
    manifest_path: ".claude-plugin/plugin.json",
    manifest: template!(".claude-plugin/plugin.json"),
    keeps_records: true,
};

pub const SETUP: Setup = Setup {
    marks: Marks::All,
    exec_form_since: Some("2.1.139"),
    users_hooks: &["settings.json"],
    projects_hooks: &[".claude/settings.json", ".claude/settings.local.json"],
    loads: |file, root, env| is_drawn_in(file, root, env).then_some(true),
    note_folders,
    diagnose,
    ..Setup::new(Registration::Plugin(PART), template!("claude.json"), template!("mcp/claude.json"))
};

pub struct Claude;

impl Adapter for Claude {
    fn likeness(&self, payload: &Value) -> Likeness {
        Likeness::of(payload.get("prompt_id").is_some() && wire::is_plain(payload), wire::is_plain(payload))
    }

    fn decode(&self, payload: Value) -> Result<Event> {
        let mut event = wire::decode(Host::Claude, &payload)?;
        if let EventKind::AfterTool { succeeded, .. } = &mut event.kind {
            let response = &payload["tool_response"];
            let field = |keys: [&str; 2]| keys.iter().find_map(|key| wire::string(response, key));
            // It takes an exit code of 1 for an answer if the line ends in `grep` or `diff`, whichever command gave it.
            succeeded.get_or_insert(response["interrupted"] != true && response["returnCodeInterpretation"].is_null());
            event.job_id = field(["backgroundTaskId", "taskId"]);
            event.output_file = field(["backgroundOutputPath", "persistedOutputPath"]).map(PathBuf::from);
        }
        Ok(event)
    }

    fn find_ending(&self, job: &Job) -> Option<Ending> {
        let read = |path: &str| files::read_tail(Path::new(path), MAX_READ_BYTES);
        let in_output = || {
            let text = read(job.output_file.as_ref()?.to_str()?);
            let (output, code) = text.trim_end().strip_suffix(']')?.rsplit_once("[exited with code ")?;
            Some(Ending { succeeded: code == "0", output: output.to_owned() })
        };
        let notified = |entry: Value| {
            let places = [&entry["content"], &entry["attachment"]["prompt"], &entry["message"]["content"]];
            let text = places.into_iter().find_map(Value::as_str)?.strip_prefix("<task-notification>")?;
            let part = |tag: &str| Some(text.split_once(&format!("<{tag}>"))?.1.split_once('<')?.0);
            let output = part("output-file").map(read).unwrap_or_default();
            Some(Ending { succeeded: part("status")? == "completed", output })
        };
        // Its ids are unique, and a short command may have ended before the hook ran.
        let whole = Job { from: job.from.saturating_sub(1 << 16), ..job.clone() };
        in_output().or_else(|| whole.entries(&format!("<task-id>{}<", job.id)).find_map(notified))
    }

    fn plugin_prefix(&self) -> Option<&'static str> {
        Some("mcp__plugin_tellonce_tellonce__")
    }

    /// Git Bash.
    fn shell_on_windows(&self) -> Dialect {
        Dialect::Posix
    }
}

/// What the user types into the dialog that refuses a tool call comes back inside that call's result.
const REFUSAL: &str = "The user doesn't want to proceed with this tool use.";
const BEFORE_REASON: &str = "the user said:\n";

/// It files tool results, hook feedback, summaries and subagents' prompts as the user's too.
#[derive(Default)]
pub struct Transcript;

impl Format for Transcript {
    fn glance(&self, line: &str) -> Glance {
        if line.contains("\"tool_result\"") {
            if line.contains(REFUSAL) { Glance::Parse } else { Glance::Skip }
        } else if line.contains("\"tool_use\"") {
            Glance::ToolCall
        } else if line.contains("\"user\"") || line.contains("\"queued_command\"") {
            Glance::Parse
        } else {
            Glance::Skip
        }
    }

    fn folder(&self, entry: &Value) -> Option<String> {
        wire::string(entry, "cwd")
    }

    fn typed(&mut self, entry: &Value) -> Option<String> {
        let (attachment, content) = (&entry["attachment"], &entry["message"]["content"]);
        let is_marked = |it: &Value| {
            ["isMeta", "isSidechain", "isCompactSummary", "hookText"].iter().any(|mark| it[mark] == true)
                || it["origin"]["kind"].as_str().is_some_and(|kind| kind != "human")
        };
        match entry["type"].as_str()? {
            _ if is_marked(entry) || is_marked(attachment) => None,
            "user" if content[0]["type"] == "tool_result" => {
                let result = content[0]["content"].as_str().filter(|_| content[0]["is_error"] == true)?;
                let reason = result.strip_prefix(REFUSAL)?.split_once(BEFORE_REASON)?.1;
                reason.split("\n\nNote: ").next().map(str::to_owned)
            }
            "user" => text_of(content),
            // Typed while the agent was at work.
            "attachment" if attachment["type"] == "queued_command" && attachment["commandMode"] == "prompt" => {
                text_of(&attachment["prompt"])
            }
            _ => None,
        }
    }

    fn is_mid_turn(&self, line: &str) -> bool {
        line.contains("\"tool_result\"") || line.contains("\"queued_command\"")
    }

    fn action(&self, entry: &Value) -> Option<LastAction> {
        entry["message"]["content"].as_array()?.iter().rev().find_map(|part| action_of(&part["name"], &part["input"]))
    }
}

pub fn prepare(question: &mut Question) -> Result<()> {
    question.command.args(["-p", "--safe-mode", "--tools", "", "--no-session-persistence"]);
    Ok(())
}

/// It follows `@path` in its own files, reads `AGENTS.md` when it has none, and loads its notes' index.
fn is_drawn_in(path: &Path, root: &Path, env: &Environment) -> bool {
    let own: Vec<PathBuf> =
        SPEC.project_instructions.iter().map(|name| root.join(name)).filter(|it| it.is_file()).collect();
    let refers_to_it = |file: &PathBuf| {
        let text = files::read_text(file, 1 << 20).unwrap_or_default();
        let references = text.split_whitespace().filter_map(|word| word.strip_prefix('@'));
        let mut targets = references.map(|name| file.with_file_name(name.trim_end_matches(['.', ','])));
        targets.any(|target| target.is_file() && files::is_within(path, &target))
    };
    (own.is_empty() && files::is_within(path, &root.join("AGENTS.md")))
        || own.iter().any(refers_to_it)
        || note_folders(root, env).iter().any(|folder| files::is_within(path, &folder.join("MEMORY.md")))
}

fn note_folders(root: &Path, env: &Environment) -> Vec<PathBuf> {
    let projects = Host::Claude.folder(env).map(|folder| files::children(&folder.join("projects")));
    let names = [root, env.working_dir()].map(|folder| dashed(&folder.to_string_lossy()));
    let is_own = |folder: &PathBuf| folder.file_name().is_some_and(|it| names.contains(&dashed(&it.to_string_lossy())));
    projects.unwrap_or_default().into_iter().filter(is_own).map(|folder| folder.join("memory")).collect()
}

/// A name with a dash for all but letters and digits, as Claude Code names a project's folder after its path.
pub fn dashed(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric(), "-")
}

fn diagnose(inquiry: &Inquiry) -> Option<Obstacle> {
    let read = |path: PathBuf| {
        let text = files::read_text(&path, 4 << 20).ok()?;
        Some(Layer { settings: serde_json::from_str(&text).ok()?, path })
    };
    let folder = managed_folder(inquiry.env, "ClaudeCode", "claude-code");
    let drop_ins = files::json_in(&folder.join("managed-settings.d")).into_iter().rev();
    let managed: Vec<_> = drop_ins.chain([folder.join("managed-settings.json")]).filter_map(read).collect();
    let local = [inquiry.project, inquiry.env.working_dir()].map(|it| read(it.join(".claude/settings.local.json")));
    let project = read(inquiry.env.working_dir().join(".claude/settings.json"));
    let user = read(inquiry.folder.join("settings.json"));
    let all = || managed.iter().chain(local.iter().flatten()).chain(&project).chain(&user);

    // A plugin that the administrator switches on counts as managed.
    let is_managed = deciding(&managed, &[PLUGINS, PLUGIN], true).is_some();
    let no_hooks = if is_managed {
        stops(&managed, DISABLE)
    } else {
        // The project's shared file can switch hooks off, but not on again.
        let heeded =
            all().filter(|it| it.settings[DISABLE] == true || project.as_ref().is_none_or(|own| own.path != it.path));
        stops(heeded, DISABLE).or_else(|| stops(&managed, MANAGED_ONLY))
    };
    let by_variable = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"].into_iter().find_map(|name| {
        let set = managed.iter().chain(&user).find_map(|it| Some((it.settings["env"][name].as_str()?, &it.path)));
        let place = set.map_or("this shell".to_owned(), |(_, path)| path.display().to_string());
        set.map(|(value, _)| value).or(inquiry.env.var(name)).is_some_and(is_true).then(|| off(name, &place))
    });
    no_hooks
        .or_else(|| plugin_off(all()))
        .or(by_variable)
        .or_else(|| marketplace_barred(inquiry, &managed, &[ALLOWED, BLOCKED]))
}
