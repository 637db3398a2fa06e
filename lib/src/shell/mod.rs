//! Reads a line of shell as it would run, left to right, without running anything.

mod arguments;
mod effects;
mod git;
mod in_place;
mod output;
mod powershell;
mod syntax;
pub mod tools;
mod walk;
mod words;
mod wrappers;

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use arguments::{Arguments, Flag, Operand};
pub use syntax::nesting;

use crate::action::world::Scene;
use crate::action::{Action, Plan, Step};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Posix,
    PowerShell,
}

/// Loops and wrappers multiply steps; past this many, the rest of a line is not read.
const MAX_STEPS: usize = 20_000;
/// Shells within shells, substitutions and wrappers.
const MAX_DEPTH: usize = 24;

pub fn plan(line: &str, dialect: Dialect, scene: &Scene) -> Plan {
    let state = State { folder: Some(scene.cwd.clone()), ..State::default() };
    let mut shell = Shell { scene, plan: Plan::default(), state, branches: BTreeMap::new(), depth: 0, work: 0 };
    match dialect {
        Dialect::Posix => shell.run_script(line, &Input::default()),
        Dialect::PowerShell => shell.run_script(&powershell::to_posix(line), &Input::default()),
    };
    shell.plan
}

struct Shell<'a> {
    scene: &'a Scene<'a>,
    plan: Plan,
    state: State,
    /// The branch at each folder that has been asked about. A checkout outlives a subshell.
    branches: BTreeMap<PathBuf, Option<String>>,
    depth: usize,
    work: usize,
}

/// What a subshell inherits and cannot pass back.
#[derive(Clone, Default)]
struct State {
    /// `None` after a `cd` to somewhere that cannot be known.
    folder: Option<PathBuf>,
    variables: BTreeMap<String, String>,
    exported: Vec<String>,
    via: Vec<Vec<String>>,
    elsewhere: bool,
}

/// A command's standard input.
#[derive(Clone, Default)]
struct Input {
    text: Option<String>,
    fed_by: Vec<Vec<String>>,
}

/// What a command prints, when that can be known.
type Output = Option<String>;

impl Shell<'_> {
    fn record(&mut self, action: Action) {
        let branches = self.branch().into_iter().collect();
        self.record_on(action, branches);
    }

    fn record_on(&mut self, action: Action, branches: Vec<String>) {
        let folder = self.state.folder.clone().unwrap_or_else(|| self.scene.cwd.clone());
        self.plan.steps.push(Step { action, folder, branches, decides_exit: true });
    }

    fn branch(&mut self) -> Option<String> {
        let folder = self.state.folder.clone().filter(|_| !self.state.elsewhere)?;
        let key = self.work_tree(&folder);
        self.branches.entry(key).or_insert_with(|| self.scene.world.branch(&folder)).clone()
    }

    fn set_branch(&mut self, branch: Option<String>) {
        if let Some(folder) = &self.state.folder {
            self.branches.insert(self.work_tree(folder), branch);
        }
    }

    /// The nearest folder with a `.git`, so that a checkout holds in the subfolders too.
    fn work_tree(&self, folder: &Path) -> PathBuf {
        let is_root = |path: &&Path| *path == self.scene.root || self.scene.world.entry(&path.join(".git")).is_some();
        folder.ancestors().find(is_root).unwrap_or(folder).to_owned()
    }

    /// Runs `body` one level down, and forgets what it did to the folder and variables.
    fn in_subshell(&mut self, body: impl FnOnce(&mut Self) -> Output) -> Output {
        if self.depth >= MAX_DEPTH {
            return self.give_up(format!("commands are nested more than {MAX_DEPTH} deep"));
        }
        let saved = self.state.clone();
        self.depth += 1;
        let output = body(self);
        self.depth -= 1;
        self.state = saved;
        output
    }

    fn give_up(&mut self, reason: String) -> Output {
        if !self.plan.unread.contains(&reason) {
            self.plan.unread.push(reason);
        }
        None
    }

    /// The words of the commands recorded since step `start`.
    fn commands_since(&self, start: usize) -> Vec<Vec<String>> {
        let words = |step: &Step| if let Action::Run(run) = &step.action { Some(run.words.clone()) } else { None };
        self.plan.steps[start..].iter().filter_map(words).take(32).collect()
    }
}
