//! Reads a line of shell as it would run, left to right, without running anything.

mod arguments;
mod budget;
mod effects;
mod exits;
mod find;
mod git;
mod in_place;
mod output;
mod pieces;
mod powershell;
mod scripts;
mod syntax;
mod tokens;
pub mod tools;
mod walk;
mod words;
mod wrappers;

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub use arguments::{Arguments, Flag, Operand};
use budget::Budget;

use crate::action::world::Scene;
use crate::action::{Action, Exit, MAX_STEPS, Plan, Step};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Posix,
    PowerShell,
}

/// How far back a step looks at the others, or a line of many writes would cost their square.
const NEARBY_STEPS: usize = 500;
/// Shells within shells, substitutions and wrappers.
const MAX_DEPTH: usize = 24;
/// Blocks of all those shells together, which is what the stack has to hold.
const MAX_LEVELS: usize = 64;

pub fn plan(line: &str, dialect: Dialect, scene: &Scene) -> Plan {
    let state = State { folder: Some(scene.cwd.clone()), ..State::default() };
    let mut shell = Shell {
        scene,
        plan: Plan::default(),
        state,
        branches: BTreeMap::new(),
        left_branches: BTreeMap::new(),
        work_tree: None,
        depth: 0,
        levels: 0,
        work: 0,
        budget: Budget::default(),
        echoed: BTreeMap::new(),
        first_of_pipe: 0..0,
    };
    match dialect {
        Dialect::Posix => shell.run_script(line, &Input::default()),
        Dialect::PowerShell => shell.run_powershell(line, &Input::default()),
    };
    shell.count_witnesses();
    shell.plan
}

struct Shell<'a> {
    scene: &'a Scene<'a>,
    plan: Plan,
    state: State,
    /// The branch at each folder that has been asked about. A checkout outlives a subshell.
    branches: BTreeMap<PathBuf, Option<String>>,
    /// The branch that the line has left in each.
    left_branches: BTreeMap<PathBuf, Option<String>>,
    /// The last folder that was asked about, and its work tree.
    work_tree: Option<(PathBuf, PathBuf)>,
    depth: usize,
    levels: usize,
    work: usize,
    budget: Budget,
    /// How often the line may print each text, if all succeeds.
    echoed: BTreeMap<String, usize>,
    /// The numbers of the steps in the first command of the latest pipe.
    first_of_pipe: std::ops::Range<usize>,
}

/// What a subshell inherits and cannot pass back.
#[derive(Clone, Default)]
struct State {
    /// `None` after a `cd` to somewhere that cannot be known.
    folder: Option<PathBuf>,
    /// Shared until it is changed, as every command gets a copy of the state.
    variables: Rc<BTreeMap<String, Rc<str>>>,
    exported: Vec<String>,
    via: Vec<Vec<String>>,
    elsewhere: bool,
    options: exits::Options,
    /// The aliases and scripts that have led here.
    through: Vec<String>,
    script: Option<scripts::Script>,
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
        let folder = action.changed_folder().map(Path::to_owned).or_else(|| self.state.folder.clone());
        let branches = self.branch_at(folder).into_iter().collect();
        self.record_on(action, branches);
    }

    fn record_on(&mut self, action: Action, branches: Vec<String>) {
        if self.state.script.is_some() && !matches!(action, Action::Run(_)) {
            return;
        }
        let folder = self.state.folder.clone().unwrap_or_else(|| self.scene.cwd.clone());
        let step = Step { action, folder, branches, exit: Exit { number: self.plan.steps.len(), ..Exit::default() } };
        if self.plan.steps.len() >= MAX_STEPS {
            self.work = MAX_STEPS + 1;
            self.give_up(format!("the line has more than {MAX_STEPS} commands and changes"));
        } else if self.spend(budget::of_step(&step)).is_some() {
            self.plan.steps.push(step);
        }
    }

    /// Accounts for text that is made or read again. `None` once there has been too much.
    fn spend(&mut self, bytes: usize) -> Option<()> {
        let was_spent = self.budget.is_spent();
        let is_left = self.budget.spend(bytes);
        if !is_left && !was_spent {
            self.give_up(format!("it expands to more than {} MB", budget::MAX_BYTES >> 20));
        }
        is_left.then_some(())
    }

    fn is_exhausted(&self) -> bool {
        self.work > MAX_STEPS || self.budget.is_spent()
    }

    /// `None` for a value that is not known. A secret counts as that: once expanded, nothing would show what it is.
    fn set_variable(&mut self, name: &str, value: Option<&str>) {
        if Rc::strong_count(&self.state.variables) > 1
            && self.spend(budget::of_words(self.state.variables.keys())).is_none()
        {
            return;
        }
        let variables = Rc::make_mut(&mut self.state.variables);
        match value.filter(|_| !crate::base::redact::names_a_secret(name)) {
            Some(value) => variables.insert(name.to_owned(), value.into()),
            None => variables.remove(name),
        };
    }

    fn branch(&mut self) -> Option<String> {
        self.branch_at(self.state.folder.clone())
    }

    fn branch_at(&mut self, folder: Option<PathBuf>) -> Option<String> {
        let folder = folder.filter(|_| !self.state.elsewhere)?;
        let key = self.work_tree(&folder);
        self.branches.entry(key).or_insert_with(|| self.scene.world.branch(&folder)).clone()
    }

    fn set_branch(&mut self, branch: Option<String>) {
        if let Some(folder) = self.state.folder.clone() {
            let (key, left) = (self.work_tree(&folder), self.branch());
            self.left_branches.insert(key.clone(), left);
            self.branches.insert(key, branch);
        }
    }

    fn previous_branch(&mut self) -> Option<String> {
        let folder = self.state.folder.clone()?;
        let key = self.work_tree(&folder);
        self.left_branches.get(&key).cloned().unwrap_or_else(|| self.scene.world.previous_branch(&folder))
    }

    /// The nearest folder with a `.git`, so that a checkout holds in the subfolders too.
    fn work_tree(&mut self, folder: &Path) -> PathBuf {
        if let Some((_, tree)) = self.work_tree.as_ref().filter(|(last, _)| last == folder) {
            return tree.clone();
        }
        let is_root = |path: &&Path| {
            *path == self.scene.root
                || self.branches.contains_key(*path)
                || self.scene.world.entry(&path.join(".git")).is_some()
        };
        let tree = folder.ancestors().find(is_root).unwrap_or(folder).to_owned();
        self.spend(folder.ancestors().map(|path| path.as_os_str().len()).sum());
        self.work_tree = Some((folder.to_owned(), tree.clone()));
        tree
    }

    /// Runs `body` one level down, and forgets what it did to the folder and variables.
    fn in_subshell(&mut self, body: impl FnOnce(&mut Self) -> Output) -> Output {
        if self.depth >= MAX_DEPTH {
            return self.give_up(format!("commands are nested more than {MAX_DEPTH} deep"));
        }
        self.spend(budget::of_words(self.state.via.iter().flatten().chain(&self.state.exported)))?;
        let saved = self.state.clone();
        self.depth += 1;
        let output = body(self);
        self.depth -= 1;
        self.state = saved;
        output
    }

    fn give_up(&mut self, reason: String) -> Output {
        let reason = self.state.through.last().map_or(reason.clone(), |script| format!("{reason}, in `{script}`"));
        if !self.plan.unread.contains(&reason) {
            self.plan.unread.push(reason);
        }
        None
    }

    /// The words of the commands recorded since step `start`.
    fn commands_since(&mut self, start: usize) -> Vec<Vec<String>> {
        let words = |step: &Step| if let Action::Run(run) = &step.action { Some(run.words.clone()) } else { None };
        let commands: Vec<_> = self.plan.steps[start..].iter().filter_map(words).take(32).collect();
        self.spend(budget::of_words(commands.iter().flatten()));
        commands
    }
}
