//! The few facts about the disk that a verdict needs, behind a trait so that checks stay pure.

use std::borrow::Cow;
use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};

const MAX_WALKED: usize = 20_000;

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
    /// The one that `git checkout -` would go to.
    fn previous_branch(&self, _folder: &Path) -> Option<String> {
        None
    }
    /// What `git ls-files --others` lists in a folder with these further arguments. A folder ends in `/`.
    fn untracked(&self, _folder: &Path, _arguments: &[&str]) -> Vec<String> {
        Vec::new()
    }
    fn git_setting(&self, _folder: &Path, _key: &str) -> Option<String> {
        None
    }
    /// The files that a git command lists, of those that `among` names if it names any.
    fn git_files(&self, _folder: &Path, _command: &[&str], _among: &[&str]) -> Vec<PathBuf> {
        Vec::new()
    }
    /// The work tree that holds a path, if it is another one of the repository at `root`.
    fn twin_tree(&self, _root: &Path, _path: &Path) -> Option<PathBuf> {
        None
    }
    fn is_link(&self, _path: &Path) -> bool {
        false
    }
    /// Whether `Secrets/` may be a way to write `secrets/`.
    fn ignores_case(&self) -> bool {
        cfg!(any(windows, target_os = "macos"))
    }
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

    /// The root that a path is read against: that of another work tree of this repository, if it lies in one.
    pub fn root_for(&self, path: &Path) -> Cow<'_, Path> {
        let twin = (!path.starts_with(&self.root)).then(|| self.world.twin_tree(&self.root, path)).flatten();
        twin.map_or(Cow::Borrowed(&self.root), Cow::Owned)
    }

    /// Each part that exists below the project's root, in the letter case that it has there.
    pub fn spelling_on_disk(&self, path: &Path) -> PathBuf {
        let Ok(relative) = path.strip_prefix(&self.root) else { return path.to_owned() };
        relative.iter().fold(self.root.clone(), |folder, part| {
            let (given, lower) = (folder.join(part), part.to_string_lossy().to_lowercase());
            let names = if self.world.entry(&given).is_some() { self.world.list(&folder) } else { Vec::new() };
            let other = names.iter().find(|name| name.to_lowercase() == lower);
            other.filter(|_| !names.iter().any(|name| **name == *part)).map_or(given, |name| folder.join(name))
        })
    }

    /// The files in a folder and below it, the shallowest first, as far as so many entries lead.
    pub fn files_below(&self, folder: &Path, is_entered: impl Fn(&Path) -> bool) -> impl Iterator<Item = PathBuf> {
        let inside = move |folder: &Path| self.world.list(folder).iter().map(|name| folder.join(name)).collect();
        let mut waiting: VecDeque<PathBuf> = inside(folder);
        let next = move || {
            let path = waiting.pop_front()?;
            let is_folder = self.world.entry(&path) == Some(Entry::Folder);
            if is_folder && waiting.len() < MAX_WALKED && is_entered(&path) {
                waiting.append(&mut inside(&path));
            }
            Some((!is_folder).then_some(path))
        };
        std::iter::from_fn(next).take(MAX_WALKED).flatten()
    }

    /// A path as the user would name it.
    pub fn show(&self, path: &Path) -> String {
        self.relative(path).filter(|path| !path.is_empty()).unwrap_or_else(|| with_slashes(path))
    }
}

/// Whether a folder has a name that is given to installed or built files, which are nobody's work.
pub fn is_generated(folder: &Path) -> bool {
    const NAMES: &str = "node_modules bower_components .venv venv site-packages __pycache__ .tox .nox .mypy_cache \
        .pytest_cache .ruff_cache .cache target dist build coverage .next .nuxt .turbo .gradle .terraform .git";
    folder.file_name().is_some_and(|name| NAMES.split(' ').any(|usual| name == usual))
}

pub fn with_slashes(path: &Path) -> String {
    crate::base::platform::Platform::CURRENT.with_slashes(&path.to_string_lossy())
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

    /// Whatever is asked, as all its files are new.
    fn git_files(&self, folder: &Path, _command: &[&str], among: &[&str]) -> Vec<PathBuf> {
        let named: Vec<PathBuf> = among.iter().map(|path| super::absolute(folder, path)).collect();
        let is_named = |path: &&PathBuf| among.is_empty() || named.iter().any(|top| path.starts_with(top));
        let absent = named.iter().filter(|path| self.entry(path).is_none() && *path != folder);
        self.files.keys().filter(is_named).chain(absent).cloned().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::action::{Action, ToolCall};

    /// Finds its lower-case files under any spelling.
    struct Folding(Imagined);

    impl World for Folding {
        fn entry(&self, path: &Path) -> Option<Entry> {
            self.0.entry(Path::new(&path.to_string_lossy().to_lowercase()))
        }

        fn read(&self, _: &Path) -> Option<String> {
            None
        }

        fn list(&self, folder: &Path) -> Vec<String> {
            self.0.list(folder)
        }

        fn branch(&self, _: &Path) -> Option<String> {
            None
        }

        fn ignores_case(&self) -> bool {
            true
        }
    }

    #[test]
    fn a_disk_that_ignores_case_gives_a_change_the_spelling_of_what_is_there() {
        let world = Folding(Imagined { files: [("/shop/secrets/a".into(), String::new())].into(), branch: None });
        let scene = Scene { world: &world, root: "/shop".into(), cwd: "/shop".into(), home: None };
        let step = ToolCall::bash("touch Secrets/New.md").plan(&scene).steps.pop().unwrap();
        assert!(matches!(step.action, Action::Change(change) if change.path == Path::new("/shop/secrets/New.md")));
    }
}
