//! How each host's CLI is asked one question, with its hooks and its tools off.

mod codex;
mod copilot;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::Host;
use crate::base::environment::Environment;
use crate::base::files;
use crate::base::platform::Platform;

/// A command that reads a question on stdin and prints the answer. Keep it until the command has ended.
pub struct OneShot {
    pub command: Command,
    _home: Option<TempDir>,
}

impl Host {
    /// The host's CLI. A relative entry of PATH could name a file of a cloned repository, and is passed over.
    pub(crate) fn program(self, env: &Environment) -> Result<PathBuf> {
        let folders = std::env::split_paths(env.var("PATH").unwrap_or_default()).filter(|folder| folder.is_absolute());
        Platform::CURRENT
            .find_program(self.name(), folders)
            .with_context(|| format!("`{}` is not on the PATH that {self} gives its hooks", self.name()))
    }

    /// It runs in `folder`, an empty one of ours, so that no project's instructions or settings reach it.
    /// `output_of` runs what has to be asked of the CLI beforehand.
    pub(crate) fn one_shot(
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
        let (mut command, mut home) = (cli(), None);
        match self {
            Host::Claude => {
                command.args(["-p", "--safe-mode", "--tools", "", "--no-session-persistence"]);
            }
            Host::Copilot => {
                let bare = home.insert(copilot::bare_home(&std::path::absolute(self.folder(env)?)?)?);
                command.env("COPILOT_HOME", bare.path()).env_remove("COPILOT_ALLOW_ALL");
                command.args(["-s", "--available-tools=none", "--no-custom-instructions"]);
                command.args(["--disable-builtin-mcps", "--no-auto-update", "--no-remote-export"]);
            }
            Host::Codex => {
                command.args(["exec", "--ephemeral", "--skip-git-repo-check", "-s", "read-only"]);
                command.args(["--disable", "hooks", "--disable", "shell_tool"]);
                let features = output_of(cli().args(["features", "list"]))?;
                command.args(codex::needless_features(&features).flat_map(|name| ["--disable", name]));
                command.args(codex::SETTINGS.iter().flat_map(|setting| ["-c", setting]));
                command.args(["-c", &codex::servers_off(&self.folder(env)?)?]);
                if let Some(catalogue) = codex::catalogue_without_tools(&output_of(cli().args(["debug", "models"]))?) {
                    let path = folder.with_file_name("codex-models.json");
                    files::replace_derived(&path, catalogue.to_string().as_bytes())?;
                    command.args(["-c", &format!("model_catalog_json={}", path.display())]);
                }
            }
        }
        command.args(model.iter().flat_map(|model| ["--model", model]));
        command.args((self == Host::Codex).then_some("-"));
        Ok(OneShot { command, _home: home })
    }
}
