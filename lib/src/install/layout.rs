//! Where the installer's files and the hosts' settings are.

use std::cell::OnceCell;
use std::env::split_paths;
use std::path::{Path, PathBuf, absolute};
use std::process::Command;

use anyhow::{Context, Result};

use super::conversation::Conversation;
use crate::base::environment::Environment;
use crate::base::host::Host;
use crate::base::platform::Platform;
pub use crate::base::platform::is_executable;

pub const STORE_VARIABLE: &str = "TELLONCE_HOME";
/// The first Claude Code that reads a hook's `args`.
const EXEC_FORM_SINCE: &str = "2.1.139";

pub struct Layout<'a> {
    env: &'a Environment,
    home: PathBuf,
    /// Absolute, because hosts start our commands in other folders.
    pub store: PathBuf,
    pub platform: Platform,
    has_old_claude: OnceCell<bool>,
}

impl<'a> Layout<'a> {
    pub fn new(env: &'a Environment) -> Result<Self> {
        let store = absolute(env.store_root()?)?.components().collect();
        Ok(Self { env, home: env.user_home()?, store, platform: Platform::CURRENT, has_old_claude: OnceCell::new() })
    }

    pub fn bin(&self) -> PathBuf {
        self.store.join("bin")
    }

    pub fn binary(&self, name: &str) -> PathBuf {
        self.bin().join(self.platform.executable(name))
    }

    /// The folder that belongs on PATH. On Windows a link takes an administrator, so it is the binaries' own.
    pub fn links(&self) -> PathBuf {
        if cfg!(windows) { self.bin() } else { self.home.join(".local").join("bin") }
    }

    pub fn marketplace(&self) -> PathBuf {
        self.store.join("marketplace")
    }

    pub fn backups(&self) -> PathBuf {
        self.store.join("backups")
    }

    pub fn config_dir(&self, host: Host) -> PathBuf {
        host.folder_given(self.env, &self.home)
    }

    /// The store, if the user moved it. A host that is started from a desktop or another shell would not pass that on.
    pub fn moved_store(&self) -> Result<Option<&str>> {
        self.env.var(STORE_VARIABLE).map(|_| as_text(&self.store)).transpose()
    }

    pub fn search_path(&self) -> Vec<PathBuf> {
        self.env.var("PATH").map(|path| split_paths(path).collect()).unwrap_or_default()
    }

    pub fn is_on_path(&self, host: Host) -> bool {
        self.platform.find_program(host.name(), self.search_path()).is_some()
    }

    /// On Windows, Claude Code gives a line to Git Bash or to PowerShell, whichever it finds.
    pub fn needs_no_shell(&self, host: Host) -> bool {
        let is_old = || self.claude_version().is_some_and(|version| version < version_numbers(EXEC_FORM_SINCE));
        host == Host::Claude && self.platform == Platform::Windows && !self.has_old_claude.get_or_init(is_old)
    }

    fn claude_version(&self) -> Option<Vec<u32>> {
        let program =
            self.platform.find_program("claude", self.search_path().into_iter().filter(|it| it.is_absolute()))?;
        let said = Conversation::start(Command::new(program).arg("--version")).and_then(Conversation::finish).ok()?;
        Some(version_numbers(said.split_whitespace().next()?)).filter(|numbers| !numbers.is_empty())
    }
}

pub fn version_numbers(version: &str) -> Vec<u32> {
    version.split(['.', '-']).map_while(|it| it.parse().ok()).collect()
}

pub fn executable(name: &str) -> String {
    Platform::CURRENT.executable(name)
}

pub fn as_text(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| {
        format!("{} is not UTF-8, so no settings file can name it; set {STORE_VARIABLE} to another", path.display())
    })
}
