//! How each host's CLI is asked one question, with its hooks and its tools off.

use std::any::Any;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use super::Host;
use crate::base::environment::Environment;
use crate::base::files;
use crate::base::platform::Platform;
use crate::base::text::listed;

/// A command that reads a question on stdin and prints the answer. Keep it until the command has ended.
pub struct OneShot {
    pub command: Command,
    _leftovers: Option<Box<dyn Any>>,
}

/// A call of the CLI while its host's file prepares it.
pub struct Question<'a> {
    pub env: &'a Environment,
    pub folder: &'a Path,
    /// Runs the CLI with these arguments, for what has to be known beforehand.
    pub output_of: &'a dyn Fn(&[&str]) -> Result<String>,
    pub command: Command,
    pub last_argument: Option<&'static str>,
    /// Cleans up when it is dropped.
    pub leftovers: Option<Box<dyn Any>>,
}

/// For an editor.
pub fn impossible(_question: &mut Question) -> Result<()> {
    bail!("it has no CLI that can be asked with its tools off")
}

impl Host {
    /// Those that can be asked, as "a, b or c".
    pub fn command_lines() -> String {
        listed(Self::ALL.iter().filter(|it| !it.spec().is_editor).map(|it| format!("`{}`", it.name())), "or")
    }

    /// The host's CLI. A relative entry of PATH could name a file of a cloned repository, and is passed over.
    pub fn program(self, env: &Environment) -> Result<PathBuf> {
        ensure!(!self.spec().is_editor, "{self} has no CLI that can be asked with its tools off");
        let folders = std::env::split_paths(env.var("PATH").unwrap_or_default()).filter(|folder| folder.is_absolute());
        Platform::CURRENT
            .find_program(self.name(), folders)
            .with_context(|| format!("`{}` is not on the PATH that {self} gives its hooks", self.name()))
    }

    /// It runs in `folder`, an empty one of ours, so that no project's instructions or settings reach it.
    /// `output_of` runs what has to be asked of the CLI beforehand.
    pub fn one_shot(
        self,
        env: &Environment,
        model: Option<&str>,
        folder: &Path,
        output_of: impl Fn(&mut Command) -> Result<String>,
    ) -> Result<OneShot> {
        files::private_dir(folder)?;
        let program = self.program(env)?;
        let cli = || {
            let mut command = Command::new(&program);
            // Should a host ever run its hooks all the same, ours stand down.
            command.current_dir(folder).env("PT_CHILD_SESSION", "1");
            command
        };
        let output_of = &|arguments: &[&str]| output_of(cli().args(arguments));
        let mut question = Question { env, folder, output_of, command: cli(), last_argument: None, leftovers: None };
        self.prepare(&mut question)?;
        let Question { mut command, last_argument, leftovers, .. } = question;
        command.args(model.iter().flat_map(|model| ["--model", model])).args(last_argument);
        Ok(OneShot { command, _leftovers: leftovers })
    }
}
