//! Everything on disk under `~/.tellonce`. `docs/store.md` describes the files.

pub mod backlog;
pub mod calls;
pub mod checkout;
mod copies;
pub mod deletions;
pub mod disk;
pub mod history;
mod ids;
pub mod index;
pub mod indexer;
mod listing;
pub mod lock;
pub mod log;
pub mod memory_md;
pub mod pending;
pub mod project;
pub mod python;
pub mod records;
pub mod repository;
pub mod rule_file;
pub mod session;
pub mod settings;
pub mod shelf;
mod standing;
pub mod team;
mod team_shelf;
pub mod trail;
pub mod transaction;
pub mod wording;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use indexer::Indexer;
use log::Log;

use crate::base::environment::Environment;
use crate::base::files;

/// Raised, with a migration, whenever an older release could misread what is stored.
pub const FORMAT_VERSION: u32 = 1;
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
    patience: Duration,
    held: lock::Held,
    indexer: Option<Indexer>,
}

impl Store {
    /// Writes nothing: the folders appear when there is something to put in them.
    pub fn open(env: &Environment) -> Result<Self> {
        let store = Self::unchecked(env)?;
        if let Some(version) = store.format_version()? {
            ensure!(
                version <= FORMAT_VERSION,
                "{} was written by a newer tellonce (format {version}; this one knows {FORMAT_VERSION}). \
                 Nothing was changed. Upgrade tellonce",
                store.root.display()
            );
        }
        Ok(store)
    }

    /// For reporting that the store could not be opened.
    pub fn unchecked(env: &Environment) -> Result<Self> {
        Ok(Self::at(env.store_root()?))
    }

    fn at(root: PathBuf) -> Self {
        Self { root, patience: PATIENCE, held: Default::default(), indexer: None }
    }

    /// Without one, a shelf is read only through an index that is there already.
    pub fn indexing(self, indexer: Option<Indexer>) -> Self {
        Self { indexer, ..self }
    }

    /// For a hook, which may not keep the user waiting.
    pub fn impatient(self) -> Self {
        Self { patience: Duration::from_millis(500), ..self }
    }

    pub fn is_impatient(&self) -> bool {
        self.patience < PATIENCE
    }

    /// For a user with no home, as in CI. It lies below a file, so it reads as empty and cannot be written.
    pub fn nowhere() -> Result<Self> {
        Ok(Self::at(std::env::current_exe()?.join("no-store")))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn cache(&self) -> PathBuf {
        self.root.join("cache")
    }

    /// What a model said of the files of an import, until that is applied.
    pub fn model_answers(&self) -> PathBuf {
        self.cache().join("answers")
    }

    pub fn drop_model_answers(&self) {
        let _ = std::fs::remove_dir_all(self.model_answers());
    }

    pub fn judge_messages(&self) -> PathBuf {
        self.cache().join("judge/messages")
    }

    /// For when the judge is switched off: no Stop may come to collect them.
    pub fn drop_judge_messages(&self) {
        let _ = std::fs::remove_dir_all(self.judge_messages());
    }

    pub fn errors(&self) -> Log {
        Log::new(self.root.join("errors.jsonl"))
    }

    /// Exists once the store holds nothing that only the first release kept.
    pub fn cleaned_mark(&self) -> PathBuf {
        self.root.join("cleaned")
    }

    fn format_path(&self) -> PathBuf {
        self.root.join("format")
    }

    fn format_version(&self) -> Result<Option<u32>> {
        let path = self.format_path();
        let version = files::read_text_if_present(&path)?.map(|text| text.trim().parse()).transpose();
        version.with_context(|| format!("{} must hold a number; write {FORMAT_VERSION} in it", path.display()))
    }

    /// Marks a new store with its format, and closes it to other users.
    pub fn establish(&self) -> Result<()> {
        if self.format_path().exists() {
            return Ok(());
        }
        files::replace_derived(&self.cleaned_mark(), b"")?;
        files::replace(&self.format_path(), format!("{FORMAT_VERSION}\n").as_bytes())?;
        #[cfg(unix)]
        std::fs::set_permissions(&self.root, std::os::unix::fs::PermissionsExt::from_mode(0o700))
            .with_context(|| format!("cannot make {} private", self.root.display()))?;
        Ok(())
    }

    /// Whether a store that exists takes a write. When it does not, `errors.jsonl` cannot say so.
    pub fn try_writing(&self) -> Result<()> {
        let write = || Ok(std::io::Write::write_all(files::draft_in(&self.root)?.as_file_mut(), b"?")?);
        let written: Result<()> = if self.root.is_dir() { write() } else { Ok(()) };
        written.map_err(|error| anyhow!("Nothing can be saved in {}: {}", self.root.display(), error.root_cause()))
    }

    /// The folder of every project that has one.
    pub fn project_folders(&self) -> Vec<PathBuf> {
        let entries = walkdir::WalkDir::new(self.root.join("projects")).min_depth(1).max_depth(1).sort_by_file_name();
        entries.into_iter().flatten().map(walkdir::DirEntry::into_path).filter(|path| path.is_dir()).collect()
    }
}
