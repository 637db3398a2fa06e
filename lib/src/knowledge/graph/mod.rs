//! The project graph: what each source file exports and imports, and which test covers it. `docs/memory.md` is its manual.
//!
//! Hooks read it and ask for updates. Only the `tellonce` command calls [`update`], which keeps the grammars out of them.

mod kind;
mod languages;
mod layout;
mod paths;
mod query;
pub mod schedule;
mod tables;
#[cfg(test)]
mod tests;
pub mod update;
mod walk;

use std::path::{Path, PathBuf};

pub use kind::{Kind, Role, is_manifest};
pub use query::{Entry, Graph, Summary, neighbours};
use serde::{Deserialize, Serialize};

use crate::store::project::Project;

/// One checkout of a project. Each has a graph of its own, as they may be on different branches.
#[derive(Clone, Debug)]
pub struct WorkTree {
    pub root: PathBuf,
    project: String,
    has_git: bool,
}

impl WorkTree {
    /// `None` for the home folder and those above it, which are not projects.
    pub fn of(project: &Project, home: Option<&Path>) -> Option<Self> {
        let tree = Self::at(&project.root, &project.key);
        let holds_home = home.is_some_and(|home| real(home).starts_with(&tree.root));
        (tree.root.parent().is_some() && !holds_home).then_some(tree)
    }

    fn at(root: &Path, project: &str) -> Self {
        Self { root: real(root), project: project.to_owned(), has_git: root.join(".git").exists() }
    }

    /// A file's name in the graph, if it lies in this work tree. It need not exist.
    pub fn name_of(&self, path: &Path) -> Option<String> {
        paths::relative(&self.root, &real(path))
    }

    fn key(&self) -> String {
        self.root.to_string_lossy().into_owned()
    }
}

/// With links resolved as far as the path exists.
fn real(path: &Path) -> PathBuf {
    let resolved = |start: &Path| {
        let rest = path.strip_prefix(start).ok()?;
        Some(crate::base::platform::real_path(start).ok()?.components().chain(rest.components()).collect())
    };
    path.ancestors().find_map(resolved).unwrap_or_else(|| path.to_owned())
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Export {
    pub name: String,
    pub is_function: bool,
}

/// Why a source file was not read. Other files can still import it.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Skip {
    Binary,
    Huge,
    Unparsable,
    Unreadable,
}

impl Skip {
    fn word(self) -> &'static str {
        match self {
            Skip::Binary => "binary",
            Skip::Huge => "huge",
            Skip::Unparsable => "unparsable",
            Skip::Unreadable => "unreadable",
        }
    }
}
