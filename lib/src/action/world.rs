//! The few facts about the disk that a verdict needs, behind a trait so that checks stay pure.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    File,
    Folder,
}

pub trait World {
    fn entry(&self, path: &Path) -> Option<Entry>;
    fn read(&self, path: &Path) -> Option<String>;
    /// The names in a folder.
    fn list(&self, folder: &Path) -> Vec<String>;
    /// The git branch that is checked out at this folder.
    fn branch(&self, folder: &Path) -> Option<String>;
}

/// Where a call takes place.
pub struct Scene<'a> {
    pub world: &'a dyn World,
    /// The root of the current work tree.
    pub root: PathBuf,
    pub cwd: PathBuf,
    pub home: Option<PathBuf>,
}

impl Scene<'_> {
    /// A path inside the project as `a/b.rs`; `None` outside it.
    pub fn relative(&self, path: &Path) -> Option<String> {
        path.strip_prefix(&self.root).ok().map(with_slashes)
    }

    /// A path as the user would name it.
    pub fn show(&self, path: &Path) -> String {
        self.relative(path).filter(|path| !path.is_empty()).unwrap_or_else(|| with_slashes(path))
    }
}

pub fn with_slashes(path: &Path) -> String {
    crate::platform::Platform::CURRENT.with_slashes(&path.to_string_lossy())
}

/// A world of files held in memory, for examples and for commits under review.
#[derive(Clone, Debug, Default)]
pub struct Imagined {
    pub files: BTreeMap<PathBuf, String>,
    pub branch: Option<String>,
}

impl World for Imagined {
    fn entry(&self, path: &Path) -> Option<Entry> {
        let (found, _) = self.files.range(path.to_owned()..).next().filter(|(found, _)| found.starts_with(path))?;
        Some(if found == path { Entry::File } else { Entry::Folder })
    }

    fn read(&self, path: &Path) -> Option<String> {
        self.files.get(path).cloned()
    }

    fn list(&self, folder: &Path) -> Vec<String> {
        let below = self.files.keys().filter_map(|path| path.strip_prefix(folder).ok()?.iter().next());
        let mut names: Vec<String> = below.map(|name| name.to_string_lossy().into_owned()).collect();
        names.dedup();
        names
    }

    fn branch(&self, _folder: &Path) -> Option<String> {
        self.branch.clone()
    }
}
