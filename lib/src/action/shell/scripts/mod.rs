//! What a project's own scripts and targets would run. They are read, and never run.
//!
//! Of a script only the commands count, and only those that it is sure to reach. What it writes or reads is its job.

mod course;
mod just;
mod make;
mod package;

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use brush_parser::ast::CompoundCommand;

use super::exits::Options;
use super::{Arguments, Input, Output, Shell, tools};
use crate::action::world::is_generated;

const MAX_SCRIPT_BYTES: usize = 128 << 10;
const SHELLS: [&str; 5] = ["sh", "bash", "zsh", "dash", "ksh"];
/// A variable that nothing sets, for a value that only the tool itself could work out.
const UNKNOWN_VALUE: &str = "${__}";

/// The script that is being read.
#[derive(Clone, Default)]
pub struct Script {
    /// `$0` and on. `None` once something may have shifted them.
    pub parameters: Option<Vec<String>>,
    given: Rc<[String]>,
    caller: Option<Rc<Script>>,
    functions: Rc<BTreeMap<String, Rc<CompoundCommand>>>,
    has_returned: bool,
    has_exited: bool,
}

/// A script or target, as pieces of shell that each run on their own once those before have succeeded.
struct Task {
    /// As a denial shows it.
    name: String,
    pieces: Vec<String>,
}

impl Shell<'_> {
    pub(super) fn run_projects_script(&mut self, words: &[String], arguments: &Arguments) -> Option<()> {
        type Reader = fn(&str, &[String], &Arguments) -> Option<Vec<Task>>;
        let (names, goes_up, read): (&[&str], bool, Reader) = match arguments.program {
            _ if self.state.elsewhere => return None,
            "npm" | "pnpm" | "yarn" | "bun" if arguments.operand(0) != Some("run") => return None,
            "npm" | "pnpm" | "yarn" | "bun" | "run-s" | "run-p" | "npm-run-all" => {
                (&["package.json"], true, package::tasks)
            }
            "just" => (&["justfile", "Justfile", ".justfile"], true, just::tasks),
            "make" => return self.run_make(arguments),
            _ => return self.run_file(words, arguments),
        };
        let (folder, text) = self.find_file(arguments, names, goes_up)?;
        self.run_tasks(&folder, &read(&text, words, arguments)?)
    }

    fn run_make(&mut self, arguments: &Arguments) -> Option<()> {
        let (_, text) = self.find_file(arguments, &["GNUmakefile", "makefile", "Makefile"], false)?;
        let folder = self.state.folder.clone()?;
        let tasks = make::tasks(&text, arguments, &self.state.exported, &|target| {
            self.scene.world.entry(&folder.join(target)).is_some()
        });
        self.run_tasks(&folder, &tasks)
    }

    /// Its folder and its text. `None` too if the command would run nothing of it.
    fn find_file(&mut self, arguments: &Arguments, usual: &[&str], goes_up: bool) -> Option<(PathBuf, String)> {
        let is_idle =
            tools::section(arguments.program).unwrap_or_default().list("unread_with").any(|it| arguments.has(it));
        let here = self.state.folder.clone().filter(|_| !is_idle)?;
        let path = match arguments.values_listed("tasks").pop() {
            Some(named) => self.locate(named)?,
            None => {
                let folders =
                    here.ancestors().take_while(|it| *it == here || (goes_up && it.starts_with(&self.scene.root)));
                let mut paths = folders.flat_map(|folder| usual.iter().map(|name| folder.join(name)));
                paths.find(|path| self.scene.world.entry(path).is_some())?
            }
        };
        let text = self.scene.world.read(&path)?;
        Some((path.parent()?.to_owned(), self.within_limit(&path, text)?))
    }

    fn within_limit(&mut self, path: &Path, text: String) -> Option<String> {
        if text.len() > MAX_SCRIPT_BYTES {
            return self.give_up(format!("{} is over {} KB", self.scene.show(path), MAX_SCRIPT_BYTES >> 10));
        }
        self.spend(text.len()).map(|()| text.replace("\r\n", "\n"))
    }

    fn run_tasks(&mut self, folder: &Path, tasks: &[Task]) -> Option<()> {
        for (name, piece) in tasks.iter().flat_map(|task| task.pieces.iter().map(move |piece| (&task.name, piece))) {
            self.enter(name, piece, vec!["sh".to_owned()], |shell| {
                shell.state.folder = Some(folder.to_owned());
                shell.state.options = Options::default();
            });
        }
        None
    }

    /// `./x.sh`, `bash x.sh` and `source x.sh`.
    fn run_file(&mut self, words: &[String], arguments: &Arguments) -> Option<()> {
        let is_sourced = matches!(arguments.program, "source" | ".");
        let words = &words[usize::from(is_sourced)..];
        let name = words.first()?;
        let is_given_to_shell = self.state.via.iter().nth_back(1).is_some_and(|outer| is_shell(&outer[0]));
        let is_named_so = [".sh", ".bash", ".zsh"].iter().any(|ending| name.ends_with(ending));
        let may_be_one =
            if is_sourced { is_named_so } else { name.contains('/') || (is_given_to_shell && is_named_so) };
        // A launcher such as `gradlew` is known by its words.
        let path = (may_be_one && tools::section(arguments.program).is_none()).then(|| self.locate(name))??;
        if let Some(text) = self.written_in_this_line(name) {
            // The agent's own words, then, and not the project's.
            let start = self.plan.steps.len();
            let is_shell = is_named_so || first_line_names_shell(&text).is_some();
            is_shell.then(|| self.run_script(&text, &Input::default()));
            self.mask_since(start);
            return None;
        }
        let relative = path.strip_prefix(&self.scene.root).ok()?;
        let is_own = !relative.ancestors().skip(1).any(is_generated) && (is_named_so || path.extension().is_none());
        let text = is_own.then(|| self.scene.world.read(&path))??;
        let flags = match first_line_names_shell(&text) {
            Some(flags) => flags,
            None if is_named_so && !text.starts_with("#!") => Vec::new(),
            None => return None,
        };
        let text = self.within_limit(&path, text)?.replace("${BASH_SOURCE[0]}", "${0}");
        self.enter(&self.scene.show(&path), &text, words.to_vec(), |shell| {
            if !is_given_to_shell && !is_sourced {
                shell.state.options = Options::default().with(&flags);
            }
        });
        None
    }

    /// A script that only passes its arguments on, as in `exec "$@"`, runs its caller's choice and not its own.
    pub(super) fn as_its_callers(&mut self, words: &[String], assignments: &[String], input: &Input) -> Option<Output> {
        let script = self.state.script.take_if(|script| script.given.ends_with(words))?;
        self.state.script = script.caller.as_deref().cloned();
        let output = self.invoke(words, assignments, input);
        self.state.script = Some(script);
        Some(output)
    }

    pub(super) fn enter(&mut self, name: &str, text: &str, parameters: Vec<String>, prepare: impl FnOnce(&mut Self)) {
        if self.state.through.iter().any(|outer| outer == name) {
            return;
        }
        self.in_subshell(|shell| {
            shell.state.through.push(name.to_owned());
            let (given, caller) = (parameters[1..].into(), shell.state.script.take().map(Rc::new));
            shell.state.script = Some(Script { parameters: Some(parameters), given, caller, ..Script::default() });
            shell.state.variables = Rc::default();
            shell.state.exported.clone().iter().for_each(|assignment| shell.assign(assignment));
            prepare(shell);
            shell.run_script(text, &Input::default())
        });
    }
}

fn is_shell(word: &str) -> bool {
    SHELLS.contains(&tools::program(word))
}

/// The flags that a `#!` line gives its shell.
fn first_line_names_shell(text: &str) -> Option<Vec<String>> {
    let mut words = text.strip_prefix("#!")?.lines().next()?.split_whitespace();
    words.find(|word| is_shell(word)).map(|_| words.map(str::to_owned).collect())
}

/// Lines that end in a backslash, joined with the next.
fn joined_lines(text: &str) -> Vec<String> {
    text.replace("\\\n", " ").lines().map(str::to_owned).collect()
}

/// A line of a recipe without the marks before it. With `-`, it may fail.
fn without_marks(line: &str) -> String {
    let command = line.trim_start_matches(['@', '-', '+', ' ', '\t']);
    let may_fail = line[..line.len() - command.len()].contains('-');
    if may_fail { format!("{command}\ntrue") } else { command.to_owned() }
}
