//! What an agent is about to do, in one form whatever the host or tool: the input of every check.

mod carried;
pub mod patch;
mod reads;
mod revision;
pub mod shell;
mod tool_use;
pub mod world;

use std::path::{Component, Path, PathBuf};

pub use revision::Revision;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use shell::Dialect;
pub use tool_use::{ToolUse, path_in};
use world::{Entry, Scene};

/// Stands in a word for a part that only running the command would tell.
pub const UNKNOWN: char = '\u{fffc}';
/// Stands for an unquoted expansion, which may become any number of words.
pub const UNKNOWN_WORDS: &str = "\u{fffc}\u{fffc}";
/// Loops and wrappers multiply steps; past this many, the rest of a call is not read.
pub const MAX_STEPS: usize = 20_000;
/// Each costs a listing of every folder above it.
const MAX_RESPELT: usize = 200;
/// No system opens a longer path.
pub const MAX_PATH_BYTES: usize = 4096;

#[derive(Clone, Debug, PartialEq)]
pub enum ToolCall {
    Shell {
        line: String,
        dialect: Dialect,
    },
    Files(Vec<FileRequest>),
    /// Paths as a tool that reads or searches is given them.
    Read(Vec<String>),
}

/// A change as a file tool states it. Paths may be relative.
#[derive(Clone, Debug, PartialEq)]
pub enum FileRequest {
    Put { path: String, content: Content },
    Delete { path: String },
    Move { from: String, to: String, content: Content },
}

/// What the agent tried just before the user spoke.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum LastAction {
    /// A shell line.
    Ran(String),
    /// A path relative to the project.
    Changed(String),
}

impl LastAction {
    pub fn describe(&self) -> String {
        match self {
            LastAction::Ran(line) => format!("ran {}", crate::base::text::clip(line, 120)),
            LastAction::Changed(path) => format!("changed {}", crate::base::text::clip(path, 120)),
        }
    }
}

/// One thing that happens, and where.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub action: Action,
    pub folder: PathBuf,
    /// The branches that it acts on: the current one, or a push's targets. Empty when not known.
    pub branches: Vec<String>,
    pub exit: Exit,
}

/// What the line around a command tells of whether it succeeded.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Exit {
    /// Its place in the order of reading.
    pub number: usize,
    /// From the step with this number on, the line runs and ends alike whether or not this one failed.
    pub masked_from: Option<usize>,
    /// A line of output that shows its success, if it comes as many times as the line could print it.
    pub witness: Option<(String, usize)>,
}

impl Exit {
    /// Whether a later step of the line runs only if this one has succeeded.
    pub fn guards(&self, later: &Exit) -> bool {
        self.masked_from.is_none_or(|from| later.number < from)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Run(Invocation),
    Change(FileChange),
    /// By a tool or a redirection. What a program reads follows from its `Run`.
    Read(PathBuf),
    /// The call itself, beside whatever it does.
    Use(ToolUse),
    Message(Message),
    Reply(String),
}

/// One simple command. A wrapper such as `sudo` is an invocation, and so is what it runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Invocation {
    pub words: Vec<String>,
    /// `NAME=value` for each variable that the line sets for it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub variables: Vec<String>,
    /// The words of each wrapper around it, outermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub via: Vec<Vec<String>>,
    /// The commands whose output it takes in.
    #[serde(skip)]
    pub fed_by: Vec<Vec<String>>,
    /// The text that it takes in, as far as the line tells.
    #[serde(skip)]
    pub input: String,
    /// Runs in a container or on another machine.
    #[serde(skip)]
    pub elsewhere: bool,
    /// The aliases and scripts that lead to it, outermost first and without their arguments.
    #[serde(skip)]
    pub through: Vec<String>,
    /// It stands in a script of the project's, so the agent has not chosen it.
    #[serde(skip)]
    pub is_projects: bool,
}

impl Invocation {
    pub fn text(&self) -> String {
        as_line(&self.words).replace(UNKNOWN_WORDS, "…").replace(UNKNOWN, "…")
    }

    /// As a phrase for the agent, with the chain that leads to it.
    pub fn told(&self) -> String {
        let chain: String = self.through.iter().map(|name| format!("`{name}`, which runs ")).collect();
        format!("it runs {chain}`{}`", self.text())
    }
}

/// For showing, not for running. A value with blanks gets its quotes back, or only its first word would be redacted.
pub fn as_line(words: &[String]) -> String {
    let quoted = |word: &String| {
        let Some(blank) = word.find(char::is_whitespace) else { return word.clone() };
        let name =
            word[..blank].split_once('=').map(|(name, _)| name.len() + 1).filter(|end| !word[..*end].contains(':'));
        let is_short_flag = word.starts_with('-') && word[1..].starts_with(|c: char| c.is_ascii_alphabetic());
        let (name, value) = word.split_at(name.unwrap_or(if is_short_flag { 2 } else { 0 }));
        if value.contains('\'') { format!("{name}\"{value}\"") } else { format!("{name}'{value}'") }
    };
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}

#[derive(Clone, Debug, PartialEq)]
pub struct FileChange {
    /// Absolute, with no `.` or `..`.
    pub path: PathBuf,
    pub kind: ChangeKind,
    pub is_folder: bool,
    pub content: Content,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Create,
    Edit,
    Delete,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    Whole(String),
    Appended(String),
    Replaced(Vec<Replacement>),
    Without(Lines),
    Cell(Cell),
    Unknown,
}

/// Some of a file's lines.
#[derive(Clone, Debug, PartialEq)]
pub enum Lines {
    /// The first and the last, from 1.
    Numbered(usize, usize),
    Holding(String),
}

/// A notebook's cell, as it is to be.
#[derive(Clone, Debug, PartialEq)]
pub struct Cell {
    /// The id of the cell that it takes the place of.
    pub replaces: Option<String>,
    pub source: String,
    pub is_markdown: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Replacement {
    pub old: String,
    pub new: String,
    pub everywhere: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    pub of: MessageKind,
    pub text: String,
    /// False when part of it is not known, so that nothing can be called missing.
    pub complete: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum MessageKind {
    Commit,
    Pr,
    Issue,
    Comment,
    /// The name of a new one.
    Branch,
}

/// The steps of a call in the order they would run, and why any part of it could not be read.
#[derive(Debug, Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    pub unread: Vec<String>,
}

impl ToolCall {
    pub fn bash(line: &str) -> Self {
        ToolCall::Shell { line: line.to_owned(), dialect: Dialect::Posix }
    }

    pub fn plan(&self, scene: &Scene) -> Plan {
        let mut plan = self.plan_as_spelt(scene);
        for step in plan.steps.iter_mut().filter(|_| scene.world.ignores_case()).take(MAX_RESPELT) {
            if let Action::Change(change) = &mut step.action {
                change.path = scene.spelling_on_disk(&change.path);
            }
        }
        plan
    }

    fn plan_as_spelt(&self, scene: &Scene) -> Plan {
        match self {
            ToolCall::Shell { line, dialect } => shell::plan(line, *dialect, scene),
            ToolCall::Read(paths) => {
                let located = |path: &String| match path.strip_prefix("~/").zip(scene.home.as_ref()) {
                    Some((rest, home)) => reads::locate(home, rest),
                    None => reads::locate(&scene.cwd, path),
                };
                let steps = paths.iter().filter_map(located).map(|path| Step::new(Action::Read(path), scene));
                Plan { steps: steps.take(MAX_STEPS).collect(), unread: Vec::new() }
            }
            ToolCall::Files(requests) => {
                let changes = requests.iter().flat_map(|request| request.changes(&scene.cwd, scene));
                let mut steps = changes.map(|change| Step::new(Action::Change(change), scene));
                Plan {
                    steps: steps.by_ref().take(MAX_STEPS).collect(),
                    unread: steps
                        .next()
                        .map(|_| format!("it changes more than {MAX_STEPS} files"))
                        .into_iter()
                        .collect(),
                }
            }
        }
    }
}

impl Action {
    /// Where a changed file lies, which may be a submodule or a work tree on another branch.
    pub fn changed_folder(&self) -> Option<&Path> {
        if let Action::Change(change) = self { change.path.parent() } else { None }
    }
}

impl Step {
    pub fn new(action: Action, scene: &Scene) -> Self {
        let branches = scene.world.branch(action.changed_folder().unwrap_or(&scene.cwd)).into_iter().collect();
        Self { action, folder: scene.cwd.clone(), branches, exit: Exit::default() }
    }
}

impl FileRequest {
    pub fn changes(&self, folder: &Path, scene: &Scene) -> Vec<FileChange> {
        let change = |path: &str, kind: Option<ChangeKind>, content: &Content| {
            let path = absolute(folder, path);
            let entry = scene.world.entry(&path);
            let exists = entry.is_some() || matches!(content, Content::Replaced(_));
            let kind = kind.unwrap_or(if exists { ChangeKind::Edit } else { ChangeKind::Create });
            FileChange { path, kind, is_folder: entry == Some(Entry::Folder), content: content.clone() }
        };
        let delete = |path| change(path, Some(ChangeKind::Delete), &Content::Unknown);
        let mut changes = match self {
            FileRequest::Put { path, content } => vec![change(path, None, content)],
            FileRequest::Delete { path } => vec![delete(path)],
            FileRequest::Move { from, to, content } => {
                vec![delete(from), change(to, Some(ChangeKind::Create), content)]
            }
        };
        changes.retain(|change| change.path.as_os_str().len() <= MAX_PATH_BYTES);
        changes
    }
}

/// Joins and tidies a path by its text alone, as the file may not exist yet.
pub fn absolute(folder: &Path, path: impl AsRef<Path>) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in folder.join(path).components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(tidy.pop()),
            other => tidy.push(other),
        }
    }
    tidy
}

/// How a line ended.
#[derive(Clone, Debug, PartialEq)]
pub struct Ending {
    pub succeeded: bool,
    pub output: String,
}
