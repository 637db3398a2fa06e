//! The gate that every fingerprint passes before it may block: its own examples, then a replay.

mod replay;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
pub use replay::Replay;
use serde::Serialize;
use serde_json::json;

use super::history::{Deed, History, Past};
use super::{Example, ExampleStep, Fault, Fingerprint, Kind, Moment};
use crate::action::shell::Dialect;
use crate::action::world::{Imagined, Scene};
use crate::action::{Action, ChangeKind, Exit, Step, ToolCall, ToolUse, absolute};
use crate::base::yaml;

const MAX_SOURCE_BYTES: usize = 256 * 1024;
const ROOT: &str = "/work/project";

/// Reads a fingerprint and tests it. An error gives the line and the reason.
pub fn admit(source: &str) -> Result<Fingerprint> {
    read_and_test(source, false)
}

/// For one that is stored, which a machine too busy to test it must not turn into a reminder.
pub fn readmit(source: &str) -> Result<Fingerprint> {
    read_and_test(source, true)
}

fn read_and_test(source: &str, may_be_untested: bool) -> Result<Fingerprint> {
    if source.len() > MAX_SOURCE_BYTES {
        bail!("a fingerprint may be at most {} KB", MAX_SOURCE_BYTES / 1024);
    }
    let fingerprint: Fingerprint = yaml::parse(source)?;
    match test_examples(&fingerprint) {
        Err(fault) if !(fault.is_untested && may_be_untested) => bail!("{}", fault.locate(source)),
        _ => Ok(fingerprint),
    }
}

impl Fault {
    /// The reason, with the line of `source` that it is about.
    pub fn locate(&self, source: &str) -> String {
        let about = self.about.lines().next().unwrap_or_default();
        let from = if self.reason.starts_with("the example") { source.find("examples").unwrap_or(0) } else { 0 };
        let offset = source[from..].find(about).map_or(from, |at| from + at);
        format!("{} at line {}", self.reason, source[..offset].matches('\n').count() + 1)
    }
}

pub fn test_examples(fingerprint: &Fingerprint) -> Result<(), Fault> {
    fingerprint.checks.iter().try_for_each(|check| check.validate())?;
    let examples = &fingerprint.examples;
    if !fingerprint.checks.is_empty() && (examples.block.is_empty() || examples.allow.is_empty()) {
        return Err(Fault::new("examples", "`examples` needs at least one entry under `block` and one under `allow`"));
    }
    let failed = try_examples(fingerprint).find(|trial| !trial.passed() || trial.unread.is_some());
    failed.map_or(Ok(()), |trial| {
        if let Some(reason) = &trial.unread {
            return Err(Fault::untested(&format!("in an example, {reason}")));
        }
        let outcome = match &trial.blocked {
            Some(how) => format!("must be allowed, but is blocked, as {how}; narrow the check or add an `except`"),
            None if is_mistaken_for_shell(fingerprint, trial.example) => "must be blocked, but a plain string is read as a line of shell; use `write: {path, content}`, `tool: {name, input}`, `commit:` or `reply:`".to_owned(),
            None => "must be blocked, but no check matches it; widen the check or correct the example".to_owned(),
        };
        let about = match trial.example.0.first() {
            Some(ExampleStep::Shell(text) | ExampleStep::Commit(text) | ExampleStep::Reply(text)) => text,
            Some(ExampleStep::Write { content: text, .. } | ExampleStep::Edit { new: text, .. }) => text,
            Some(ExampleStep::Read(text) | ExampleStep::Tool { name: text, .. }) => text,
            None => "examples",
        };
        Err(Fault::new(about, format!("the example {} {outcome}", trial.example)))
    })
}

fn is_mistaken_for_shell(fingerprint: &Fingerprint, example: &Example) -> bool {
    let is_on_text = |kind: &Kind| {
        matches!(kind, Kind::Content(_) | Kind::Syntax(_) | Kind::Commit(_) | Kind::Reply(_) | Kind::Tool(_))
    };
    matches!(example.0[..], [ExampleStep::Shell(_)]) && fingerprint.checks.iter().all(|check| is_on_text(&check.kind))
}

#[derive(Debug, Serialize)]
pub struct Trial<'a> {
    pub example: &'a Example,
    pub must_block: bool,
    pub blocked: Option<String>,
    #[serde(skip)]
    unread: Option<String>,
}

impl Trial<'_> {
    pub fn passed(&self) -> bool {
        self.must_block == self.blocked.is_some()
    }
}

pub fn try_examples(fingerprint: &Fingerprint) -> impl Iterator<Item = Trial<'_>> {
    let examples = &fingerprint.examples;
    let all = examples
        .block
        .iter()
        .map(|example| (example, true))
        .chain(examples.allow.iter().map(|example| (example, false)));
    // One with a made-up key passed when it was saved, and has lost the key since.
    let all =
        all.filter(|(example, must_block)| !(*must_block && example.to_string().contains(crate::base::redact::MARK)));
    all.map(|(example, must_block)| {
        let at_its_end = || must_block.then(|| at_end_of_turn(fingerprint, example))?;
        let mut unread = Vec::new();
        let blocked = play_noting(fingerprint, &[], &example.0, &mut unread).or_else(at_its_end);
        Trial { example, must_block, blocked, unread: unread.pop() }
    })
}

/// An example of a step that is left undone need not spell out that the turn then ends.
fn at_end_of_turn(fingerprint: &Fingerprint, example: &Example) -> Option<String> {
    let steps = [&example.0[..], &[ExampleStep::Reply(String::new())]].concat();
    play(&fingerprint.only(|kind| matches!(kind, Kind::Order(_))), &[], &steps)
}

/// Plays steps in an imagined project that holds `files` (path, content), and returns the first violation.
pub fn play(fingerprint: &Fingerprint, files: &[(String, String)], steps: &[ExampleStep]) -> Option<String> {
    play_noting(fingerprint, files, steps, &mut Vec::new())
}

fn play_noting(
    fingerprint: &Fingerprint,
    files: &[(String, String)],
    steps: &[ExampleStep],
    unread: &mut Vec<String>,
) -> Option<String> {
    let located = |path: &str| absolute(Path::new(ROOT), path);
    let mut world =
        Imagined { files: files.iter().map(|(path, text)| (located(path), text.clone())).collect(), branch: None };
    let mut past = Past { deeds: vec![Deed::Turn], is_whole: true };
    for example in steps {
        if let ExampleStep::Edit { path, old, .. } = example {
            world.files.entry(located(path)).or_insert_with(|| old.clone());
        }
        let scene = Scene { world: &world, root: ROOT.into(), cwd: ROOT.into(), home: Some("/home/user".into()) };
        let steps = steps_of(example, &scene);
        let so_far = past.clone();
        let history = History::from(move || so_far.clone());
        let moments = Moment::all(&steps, &scene, &history);
        if let Some(violation) = fingerprint.violation(&moments) {
            return Some(violation);
        }
        unread.extend(Moment::unread(&moments));
        past.deeds.extend(steps.iter().filter_map(Deed::of));
        past.deeds.extend(steps.iter().flat_map(|step| step.paths_read(&scene)).map(Deed::Read));
        if let ExampleStep::Shell(line) = example
            && line.contains("git ")
        {
            // A step after the line is on the branch that the line leaves.
            let next = ToolCall::bash(&format!("{line}\ntrue")).plan(&scene).steps.pop();
            world.branch = next.and_then(|mut step| step.branches.pop());
        }
        steps.iter().for_each(|step| carry_out(step, &mut world));
    }
    None
}

fn steps_of(example: &ExampleStep, scene: &Scene) -> Vec<Step> {
    let (name, input) = match example {
        ExampleStep::Shell(line) => ("Bash", json!({"command": line.replace('\u{a0}', " ")})),
        ExampleStep::Commit(message) => {
            ("Bash", json!({"command": format!("git commit -m '{}'", message.replace('\'', r"'\''"))}))
        }
        ExampleStep::Write { path, content } => ("Write", json!({"file_path": path, "content": content})),
        ExampleStep::Edit { path, old, new } => {
            ("Edit", json!({"file_path": path, "old_string": old, "new_string": new}))
        }
        ExampleStep::Read(path) => ("Read", json!({"file_path": path})),
        ExampleStep::Tool { name, input } => (name.as_str(), input.clone()),
        ExampleStep::Reply(text) => return vec![Step::new(Action::Reply(text.clone()), scene)],
    };
    let tool = ToolUse { name: name.to_owned(), input };
    let done = tool.call(Dialect::Posix).ok().flatten().map(|call| call.plan(scene).steps).unwrap_or_default();
    // In an example every command succeeds.
    let done = done.into_iter().map(|step| Step { exit: Exit::default(), ..step });
    done.chain([Step::new(Action::Use(tool), scene)]).collect()
}

fn carry_out(step: &Step, world: &mut Imagined) {
    match &step.action {
        Action::Change(change) if change.kind == ChangeKind::Delete => {
            world.files.retain(|path, _| !path.starts_with(&change.path))
        }
        Action::Change(change) => {
            let text = change.revision(world).map(|revision| revision.after).unwrap_or_default();
            let path: PathBuf = if change.is_folder { change.path.join(".keep") } else { change.path.clone() };
            world.files.insert(path, text);
        }
        _ => {}
    }
}
