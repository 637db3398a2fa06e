//! Runs the `git` program, for commands only: a hook cannot afford to start it.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::redact::redact;
use crate::text::{clip, one_line};

/// Git sets these for its own hooks, where they would point us at the wrong repository.
const INHERITED: [&str; 6] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
];

pub struct Git {
    folder: PathBuf,
    is_bare: bool,
    inherits: bool,
}

impl Git {
    pub fn in_work_tree(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), is_bare: false, inherits: false }
    }

    /// For a check that git's own hook may have started: `commit -a` stages into an index that only a variable names.
    pub fn as_invoked(folder: &Path) -> Self {
        Self { inherits: true, ..Self::in_work_tree(folder) }
    }

    /// An empty repository in a folder that exists, with none of the user's template hooks.
    pub fn create_bare(folder: &Path) -> Result<Self> {
        Self::in_work_tree(folder).run(&["init", "--quiet", "--bare", "--template=", "."])?;
        Ok(Self { is_bare: true, ..Self::in_work_tree(folder) })
    }

    pub fn run(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        self.feed(arguments, b"")
    }

    pub fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(arguments)?).trim_end().to_owned())
    }

    pub fn feed(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let mut command = Command::new("git");
        for name in INHERITED.iter().filter(|_| !self.inherits) {
            command.env_remove(name);
        }
        command.arg("-C").arg(&self.folder).args(self.is_bare.then_some("--git-dir=.")).args(arguments);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().context("cannot start git; is it installed?")?;
        let mut stdin = child.stdin.take().context("git has no input")?;
        // From another thread, as git answers while it reads. If it stops reading, its exit code says why.
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output()
        })?;
        let complaint = || clip(&one_line(&redact(&String::from_utf8_lossy(&output.stderr))), 600);
        ensure!(output.status.success(), "git {} failed: {}", arguments[0], complaint());
        Ok(output.stdout)
    }
}
