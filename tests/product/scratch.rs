//! A throw-away user with one git project, and sessions that talk to the hooks as a host does.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tellonce_core::hosts::rehearsal::in_dialect;

pub const HOOKS: [&str; 9] = [
    "session-start-inject",
    "observe-prompt",
    "deterministic-block",
    "observe-tool",
    "check-observation-log",
    "verify-compliance",
    "shadow-judge",
    "pending-promote",
    "record-session",
];

/// Those whose ways of reporting a command's end, and whose CLIs, the tests can play.
pub const FIRST_HOSTS: [&str; 3] = ["claude", "copilot", "codex"];

pub fn brief() -> String {
    include_str!("../../lib/data/agent/brief.txt").trim().replace('\n', " ")
}

pub fn binary(name: &str) -> PathBuf {
    Path::new(env!("CARGO_BIN_EXE_tellonce")).with_file_name(name)
}

pub struct Scratch {
    folder: tempfile::TempDir,
    pub home: PathBuf,
    pub project: PathBuf,
    pub variables: Vec<(&'static str, String)>,
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Scratch {
    /// In enforce mode.
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let scratch = Self { home: root.join("a home"), project: root.join("shop"), folder, variables: Vec::new() };
        fs::create_dir(&scratch.home).unwrap();
        scratch.repository("shop");
        scratch.ok("pt-mode", &["enforce"]);
        scratch
    }

    /// With rules that the user stated in an earlier session.
    pub fn told(messages: &[&str]) -> Self {
        let scratch = Self::new();
        let session = scratch.session();
        messages.iter().for_each(|message| assert!(session.prompt(message).notice().contains("saved"), "{message}"));
        scratch
    }

    pub fn beside(&self, path: &str) -> PathBuf {
        self.project.parent().unwrap().join(path)
    }

    pub fn repository(&self, path: &str) -> PathBuf {
        let root = self.beside(path);
        fs::create_dir_all(&root).unwrap();
        self.git_in(&root, &["init", "-q", "-b", "work"]);
        root
    }

    pub fn git(&self, arguments: &[&str]) {
        self.git_in(&self.project, arguments);
    }

    pub fn git_in(&self, folder: &Path, arguments: &[&str]) {
        let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
        let ran = run(self.command(Path::new("git")).current_dir(folder).args(identity).args(arguments), b"");
        assert_eq!(ran.code, 0, "{ran:?}");
    }

    /// `path` is relative to the project, or absolute.
    pub fn put(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn store(&self) -> PathBuf {
        self.home.join(".tellonce")
    }

    /// One of the places that `tellonce paths` names.
    pub fn place(&self, name: &str) -> PathBuf {
        self.json(&["paths"])[name].as_str().unwrap().into()
    }

    pub fn log(&self, name: &str) -> Vec<Value> {
        let text = fs::read_to_string(self.place("obs_log").join(name)).unwrap_or_default();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The files of the user's that hold this text.
    pub fn files_holding(&self, text: &str) -> Vec<String> {
        let found = run(Command::new("grep").args(["-rliF", "--", text]).arg(&self.home), b"");
        found.out.lines().map(str::to_owned).collect()
    }

    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("PATH", "/usr/local/bin:/usr/bin:/bin")
            .env("HOME", &self.home)
            .env("TMPDIR", self.folder.path())
            // A debug build on a busy machine can miss the real one.
            .env("TELLONCE_DEADLINE_MS", "60000");
        command.envs(self.variables.iter().cloned()).current_dir(&self.project);
        command
    }

    pub fn run(&self, name: &str, arguments: &[&str], input: &str) -> Ran {
        run(self.command(&binary(name)).args(arguments), input.as_bytes())
    }

    pub fn tellonce(&self, arguments: &[&str]) -> Ran {
        self.run("tellonce", arguments, "")
    }

    pub fn ok(&self, name: &str, arguments: &[&str]) -> String {
        let ran = self.run(name, arguments, "");
        assert_eq!(ran.code, 0, "{name} {arguments:?}: {ran:?}");
        ran.out
    }

    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.ok("tellonce", &[arguments, &["--json"]].concat())).unwrap()
    }

    pub fn dashboard(&self) -> Value {
        serde_json::from_str(&self.ok("dashboard", &["--json"])).unwrap()
    }

    pub fn rules(&self) -> Vec<Value> {
        self.json(&["rule", "list"]).as_array().unwrap().clone()
    }

    pub fn ids(&self) -> Vec<String> {
        self.rules().iter().map(|rule| rule["atomic_id"].as_str().unwrap().to_owned()).collect()
    }

    /// A Claude Code session in the project, already started.
    pub fn session(&self) -> Session<'_> {
        self.session_in("claude", &self.project)
    }

    pub fn session_in(&self, host: &'static str, cwd: &Path) -> Session<'_> {
        let mut session = Session { scratch: self, host, id: unique(), cwd: cwd.to_owned(), opening: String::new() };
        session.opening = session.start("startup").beside_brief();
        session
    }
}

fn unique() -> String {
    format!("{:016x}", fastrand::u64(..))
}

/// In the order of their paths.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()).collect();
    paths.sort();
    paths.into_iter().flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

pub fn copy_tree(from: &Path, to: &Path) {
    for path in files_under(from) {
        let target = to.join(path.strip_prefix(from).unwrap());
        fs::create_dir_all(target.parent().unwrap()).unwrap();
        fs::copy(path, target).unwrap();
    }
}

#[cfg(target_os = "linux")]
pub fn write_program(path: &Path, script: &str) {
    use std::os::unix::fs::PermissionsExt;
    // By another process: a file that a thread of this one has open for writing cannot be run.
    run(Command::new("tee").arg(path), script.as_bytes());
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

pub fn run(command: &mut Command, input: &[u8]) -> Ran {
    // What a pipe holds goes in first, as on a busy machine this thread may not run again before a hook gives up.
    let ((stdin, mut writer), (head, rest)) = (std::io::pipe().unwrap(), input.split_at(input.len().min(4096)));
    writer.write_all(head).unwrap();
    let child = command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // Closes this end of it, since a command may end without reading its input.
    command.stdin(Stdio::null());
    let _ = writer.write_all(rest);
    drop(writer);
    let output = child.wait_with_output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ran { code: output.status.code().unwrap_or(-1), out: text(&output.stdout), err: text(&output.stderr) }
}

pub struct Session<'a> {
    pub scratch: &'a Scratch,
    pub host: &'static str,
    pub id: String,
    pub cwd: PathBuf,
    /// What the model was given at the start, beside the standing brief.
    pub opening: String,
}

impl Session<'_> {
    /// A new event each time, as its ids differ.
    pub fn payload(&self, event: &str, mut fields: Value) -> Value {
        let marker = match self.host {
            "claude" => "prompt_id",
            "codex" => "turn_id",
            _ => "timestamp",
        };
        let common = [
            ("hook_event_name", event),
            ("session_id", &self.id),
            ("cwd", self.cwd.to_str().unwrap()),
            (marker, &unique()),
            ("tool_use_id", &unique()),
        ];
        common.into_iter().for_each(|(key, value)| fields[key] = value.into());
        if FIRST_HOSTS.contains(&self.host) { fields } else { in_dialect(self.host.parse().unwrap(), fields) }
    }

    pub fn send(&self, hook: &str, payload: &Value) -> Answer {
        let ran = self.scratch.run(hook, &["--host", self.host], &payload.to_string());
        assert_eq!(ran.code, 0, "{ran:?}");
        Answer(ran.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect())
    }

    pub fn hook(&self, hook: &str, event: &str, fields: Value) -> Answer {
        self.send(hook, &self.payload(event, fields))
    }

    pub fn start(&self, source: &str) -> Answer {
        self.hook("session-start-inject", "SessionStart", json!({"source": source}))
    }

    pub fn prompt(&self, text: &str) -> Answer {
        self.hook("observe-prompt", "UserPromptSubmit", json!({"prompt": text}))
    }

    pub fn tool(&self, name: &str, input: Value) -> Answer {
        self.hook("deterministic-block", "PreToolUse", json!({"tool_name": name, "tool_input": input}))
    }

    pub fn bash(&self, line: &str) -> Answer {
        self.tool("Bash", json!({"command": line}))
    }

    /// Reports that a line has run. Nothing is really run.
    pub fn ran(&self, line: &str, succeeded: bool) -> Answer {
        let event = if succeeded { "PostToolUse" } else { "PostToolUseFailure" };
        self.hook("observe-tool", event, json!({"tool_name": "Bash", "tool_input": {"command": line}}))
    }

    pub fn printed(&self, line: &str, succeeded: bool, output: &str) -> Answer {
        let (event, key) = if succeeded { ("PostToolUse", "tool_response") } else { ("PostToolUseFailure", "error") };
        self.hook("observe-tool", event, json!({"tool_name": "Bash", "tool_input": {"command": line}, key: output}))
    }

    pub fn wrote(&self, path: impl AsRef<Path>, content: &str) -> Answer {
        let path = self.cwd.join(path);
        self.scratch.put(&path, content);
        self.hook(
            "observe-tool",
            "PostToolUse",
            json!({"tool_name": "Write", "tool_input": {"file_path": path, "content": content}}),
        )
    }

    pub fn stop_at(&self, hook: &str, reply: &str, sent_back: bool) -> Answer {
        self.hook(hook, "Stop", json!({"last_assistant_message": reply, "stop_hook_active": sent_back}))
    }

    pub fn stop(&self, reply: &str) -> Answer {
        self.stop_at("deterministic-block", reply, false)
    }
}

/// The lines that a hook printed.
#[derive(Debug, PartialEq)]
pub struct Answer(pub Vec<Value>);

impl Answer {
    fn field(&self, keys: &[&str]) -> String {
        let objects = self.0.iter().flat_map(|line| [&line["hookSpecificOutput"], line]);
        objects
            .flat_map(|object| keys.iter().filter_map(|key| object[key].as_str()))
            .next()
            .unwrap_or_default()
            .to_owned()
    }

    /// `deny`, `ask`, `block`, or empty.
    pub fn verdict(&self) -> String {
        let by_script =
            [("denial", "deny"), ("sendBack", "block")].into_iter().find(|(key, _)| !self.field(&[key]).is_empty());
        by_script.map_or_else(
            || self.field(&["permissionDecision", "decision", "permission"]),
            |(_, verdict)| verdict.into(),
        )
    }

    pub fn reason(&self) -> String {
        self.field(&["permissionDecisionReason", "reason", "denial", "user_message"])
    }

    pub fn context(&self) -> String {
        self.field(&["additionalContext", "additional_context", "context"])
    }

    pub fn beside_brief(&self) -> String {
        let rest = self.context().replacen(&format!("{}\n", brief()), "", 1).replacen(">\n\n", ">\n", 1);
        if rest == "<tellonce>\n</tellonce>" { String::new() } else { rest }
    }

    pub fn notice(&self) -> String {
        self.field(&["systemMessage", "message", "notice"])
    }

    pub fn is_silent(&self) -> bool {
        self.0.iter().all(|line| *line == json!({}))
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "{part:?} is not in:\n{text}"));
}

/// Without what differs from run to run, for a snapshot.
pub fn steady(text: &str) -> String {
    let temporary = std::env::temp_dir().canonicalize().unwrap().join(".tmp");
    let folder = regex::escape(temporary.to_str().unwrap()) + r"\w{6}";
    let filters = [(&*folder, "[tmp]"), (r"\b\d{4}-\d\d-\d\d\b", "[date]"), (r"-[0-9a-f]{16}\b", "-[key]")];
    let filter =
        |text: String, (pattern, mark)| regex::Regex::new(pattern).unwrap().replace_all(&text, mark).into_owned();
    filters.into_iter().fold(text.to_owned(), filter)
}
