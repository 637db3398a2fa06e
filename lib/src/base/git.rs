//! Runs the `git` program. A hook cannot afford to start it in the usual case.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail, ensure};

use crate::base::platform;
use crate::base::redact::redact;
use crate::base::text::{clip, one_line};
use crate::base::waiting::Wait;

/// Git sets these for its own hooks, where they would point us at the wrong repository.
const INHERITED: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
];

/// Outside a hook, which has less.
const LOOK_UP_PATIENCE: Duration = Duration::from_secs(5);

pub struct Git {
    folder: PathBuf,
    is_git_dir: bool,
    inherits: bool,
    variables: Vec<(&'static str, &'static str)>,
}

impl Git {
    pub fn in_work_tree(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), is_git_dir: false, inherits: false, variables: Vec::new() }
    }

    /// For a check that git's own hook may have started: `commit -a` stages into an index that only a variable names.
    pub fn as_invoked(folder: &Path) -> Self {
        Self { inherits: true, ..Self::in_work_tree(folder) }
    }

    pub fn of_git_dir(folder: &Path) -> Self {
        Self { is_git_dir: true, ..Self::in_work_tree(folder) }
    }

    /// An empty repository in a folder that exists, with none of the user's template hooks or default formats.
    /// Its messages are in English, to be told apart.
    pub fn create_bare(folder: &Path, hash: &'static str) -> Result<Self> {
        // Not by options, which an older git would refuse.
        let variables = vec![("GIT_DEFAULT_HASH", hash), ("GIT_DEFAULT_REF_FORMAT", "files"), ("LANGUAGE", "en")];
        let git = Self { variables, ..Self::in_work_tree(folder) };
        git.run(&["init", "--quiet", "--bare", "--template=", "."])?;
        Ok(Self { is_git_dir: true, ..git })
    }

    pub fn run(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        self.feed(arguments, b"")
    }

    pub fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(arguments)?).trim_end().to_owned())
    }

    pub fn feed(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let mut child = start(self.command(arguments).stdin(Stdio::piped()))?;
        let mut stdin = child.stdin.take().context("git has no input")?;
        // From another thread, as git answers while it reads. If it stops reading, its exit code says why.
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output()
        })?;
        stdout_of(arguments, output)
    }

    /// An answer that is not waited for long. It is empty if git finds nothing, which it says by exit code 1.
    pub fn look_up(&self, arguments: &[&str]) -> Result<String> {
        let mut command = self.command(arguments);
        platform::in_own_group(&mut command);
        let (mut child, mut wait) = (start(command.stdin(Stdio::null()))?, Wait::new(LOOK_UP_PATIENCE));
        // A long answer would fill the pipe, and git would wait for us.
        let mut stdout = child.stdout.take().context("git has no output")?;
        let answer = std::thread::Builder::new().spawn(move || {
            let mut bytes = Vec::new();
            stdout.read_to_end(&mut bytes).map(|_| bytes)
        })?;
        while child.try_wait()?.is_none() {
            // As for a queue that is moving: a busy machine is slow to start a program.
            if !wait.pause(Some(SystemTime::now())) {
                platform::end_group(&mut child);
                bail!("git {} did not answer in time", arguments[0]);
            }
        }
        let output =
            Output { stdout: answer.join().ok().context("git's answer was lost")??, ..child.wait_with_output()? };
        if output.status.code() == Some(1) && output.stderr.is_empty() {
            return Ok(String::new());
        }
        Ok(String::from_utf8_lossy(&stdout_of(arguments, output)?).into_owned())
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        for name in INHERITED.iter().filter(|_| !self.inherits) {
            command.env_remove(name);
        }
        // No program of the repository's is run: not one named `git`, by a `.` in PATH, nor its monitor.
        if let Some(top) = self.folder.ancestors().last().filter(|top| top.has_root()) {
            command.current_dir(top);
        }
        command.args(["-c", "core.fsmonitor=", "-C"]).arg(&self.folder);
        command.args(self.is_git_dir.then_some("--git-dir=.")).args(arguments).envs(self.variables.iter().copied());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }
}

fn start(command: &mut Command) -> Result<Child> {
    command.spawn().context("cannot start git; is it installed?")
}

fn stdout_of(arguments: &[&str], output: Output) -> Result<Vec<u8>> {
    let complaint = || clip(&one_line(&redact(&String::from_utf8_lossy(&output.stderr))), 600);
    ensure!(output.status.success(), "git {} failed: {}", arguments[0], complaint());
    Ok(output.stdout)
}
