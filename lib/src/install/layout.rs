//! Where the installer's files and the hosts' settings are.

use std::env::split_paths;
use std::path::{Path, PathBuf, absolute};

use anyhow::{Context, Result};

use crate::environment::Environment;
use crate::host::Host;
use crate::platform::Platform;
pub use crate::platform::is_executable;

pub const STORE_VARIABLE: &str = "TELLONCE_HOME";

pub struct Layout<'a> {
    env: &'a Environment,
    home: PathBuf,
    /// Absolute, because hosts start our commands in other folders.
    pub store: PathBuf,
}

impl<'a> Layout<'a> {
    pub fn new(env: &'a Environment) -> Result<Self> {
        let store = absolute(env.store_root()?)?.components().collect();
        Ok(Self { env, home: env.user_home()?, store })
    }

    pub fn bin(&self) -> PathBuf {
        self.store.join("bin")
    }

    pub fn binary(&self, name: &str) -> PathBuf {
        self.bin().join(executable(name))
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
        Platform::CURRENT.find_program(host.name(), self.search_path()).is_some()
    }
}

pub fn executable(name: &str) -> String {
    Platform::CURRENT.executable(name)
}

pub fn as_text(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| {
        format!("{} is not UTF-8, so no settings file can name it; set {STORE_VARIABLE} to another", path.display())
    })
}
