//! How each host's CLI is asked one question, with its hooks and its tools off.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::Host;
use crate::environment::Environment;
use crate::files;
use crate::platform::Platform;

/// A command that reads a question on stdin and prints the answer. Keep it until the command has ended.
pub struct OneShot {
    pub command: Command,
    _session: Option<CopilotSession>,
}

/// Copilot cannot be told to keep no session, and `copilot --continue` would resume the judge's. So each question
/// is asked in a folder of its own, by whose name the session is found and deleted afterwards.
struct CopilotSession {
    folder: TempDir,
    records: PathBuf,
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
    pub(crate) fn one_shot(self, env: &Environment, model: Option<&str>, folder: &Path) -> Result<OneShot> {
        files::private_dir(folder)?;
        let mut command = Command::new(self.program(env)?);
        // Should a host ever run its hooks all the same, ours stand down.
        command.current_dir(folder).env("PT_CHILD_SESSION", "1");
        let mut session = None;
        match self {
            Host::Claude => {
                command.args(["-p", "--safe-mode", "--tools", "", "--no-session-persistence"]);
            }
            Host::Copilot => {
                let own = session.insert(CopilotSession::new(env, folder)?).folder.path();
                // It has no flag for this, but follows the settings of a folder that it is told to trust.
                files::replace_derived(&own.join(".github/copilot/settings.json"), br#"{"disableAllHooks": true}"#)?;
                command.args(["-s", "--available-tools=none", "--no-custom-instructions", "--trust-folder"]);
                command.args(["--disable-builtin-mcps", "--no-auto-update", "--no-remote-export"]).current_dir(own);
            }
            Host::Codex => {
                command.args(["exec", "--ephemeral", "--skip-git-repo-check", "-s", "read-only"]);
                command.args(["--disable", "hooks", "--disable", "shell_tool"]);
                // Our own tools change rules, and with the hooks off nothing would question that.
                command.args(["-c", "mcp_servers.tellonce={command='tellonce',enabled=false}"]);
            }
        }
        command.args(model.iter().flat_map(|model| ["--model", model]));
        command.args((self == Host::Codex).then_some("-"));
        Ok(OneShot { command, _session: session })
    }
}

impl CopilotSession {
    fn new(env: &Environment, parent: &Path) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("tellonce-judge-").rand_bytes(16).tempdir_in(parent);
        let folder = folder.with_context(|| format!("cannot write in {}", parent.display()))?;
        Ok(Self { folder, records: Host::Copilot.folder(env)?.join("session-state") })
    }
}

impl Drop for CopilotSession {
    fn drop(&mut self) {
        let Some(name) = self.folder.path().file_name().and_then(|name| name.to_str()) else { return };
        let is_ours = |record: &PathBuf| {
            let workspace = files::read_text(&record.join("workspace.yaml"), 1 << 20).unwrap_or_default();
            workspace.lines().any(|line| line.starts_with("cwd:") && line.contains(name))
        };
        for record in fs::read_dir(&self.records).into_iter().flatten().flatten().map(|it| it.path()).filter(is_ours) {
            let _ = fs::remove_dir_all(record);
        }
    }
}
