//! Where the installer's files and the hosts' settings are.

use std::cell::OnceCell;
use std::env::split_paths;
use std::path::{Path, PathBuf, absolute};
use std::process::Command;

use anyhow::{Context, Result};

use crate::base::conversation::Conversation;
use crate::base::environment::Environment;
use crate::base::host::Host;
use crate::base::platform::Platform;
pub use crate::base::platform::is_executable;

pub const STORE_VARIABLE: &str = "TELLONCE_HOME";

pub struct Layout<'a> {
    env: &'a Environment,
    home: PathBuf,
    /// Absolute, because hosts start our commands in other folders.
    pub store: PathBuf,
    pub platform: Platform,
    /// By host, as it takes a start of its CLI to tell.
    is_too_old: [OnceCell<bool>; Host::ALL.len()],
}

impl<'a> Layout<'a> {
    pub fn new(env: &'a Environment) -> Result<Self> {
        let store = absolute(env.store_root()?)?.components().collect();
        Ok(Self { env, home: env.user_home()?, store, platform: Platform::CURRENT, is_too_old: Default::default() })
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

    /// An editor is often not on PATH, so its folder counts too.
    pub fn is_on_path(&self, host: Host) -> bool {
        host.spec().programs.iter().any(|name| self.platform.find_program(name, self.search_path()).is_some())
            || (host.spec().is_editor && self.config_dir(host).is_dir())
    }

    /// With `~` for the home folder.
    pub fn with_tilde(&self, path: &Path) -> Result<String> {
        let short = path.strip_prefix(&self.home).map_or(path.to_owned(), |rest| Path::new("~").join(rest));
        Ok(self.platform.with_slashes(as_text(&short)?))
    }

    /// On Windows, a host may give a line to Git Bash or to PowerShell, whichever it finds.
    pub fn needs_no_shell(&self, host: Host) -> bool {
        let Some(since) = host.setup().exec_form_since.filter(|_| self.platform == Platform::Windows) else {
            return false;
        };
        let is_old = || self.version_of(host).is_some_and(|version| version < version_numbers(since));
        !self.is_too_old[host as usize].get_or_init(is_old)
    }

    fn version_of(&self, host: Host) -> Option<Vec<u32>> {
        let folders = self.search_path().into_iter().filter(|it| it.is_absolute());
        let program = self.platform.find_program(host.name(), folders)?;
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
