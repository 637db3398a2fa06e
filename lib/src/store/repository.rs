//! The few facts that we need of a git repository. The usual layout is read from its files, as starting git would
//! cost a process; of any other, git is asked.

mod answers;
mod remote;

use std::fs;
use std::path::{Path, PathBuf};

pub use answers::unanswered;
use anyhow::Result;

use crate::action::absolute;
use crate::base::environment::Environment;
use crate::base::platform::real_path;

#[derive(Clone, Debug)]
pub struct Repository {
    /// Of a bare repository, its own folder.
    pub work_tree: PathBuf,
    git_dir: PathBuf,
    /// Shared by all the work trees.
    pub common_dir: PathBuf,
}

impl Repository {
    pub fn around(folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(Self::at).or_else(|| folder.ancestors().find_map(Self::bare))
    }

    pub fn at(work_tree: &Path) -> Option<Self> {
        let dot_git = work_tree.join(".git");
        let is_link = fs::metadata(&dot_git).ok()?.is_file();
        let git_dir =
            if is_link { follow(work_tree, read_line(&dot_git)?.strip_prefix("gitdir:")?.trim()) } else { dot_git };
        // A sandbox may leave an empty `.git` behind.
        git_dir.join("HEAD").symlink_metadata().ok()?;
        let shared = is_link.then(|| read_line(&git_dir.join("commondir"))).flatten();
        let common_dir = shared.map_or_else(|| git_dir.clone(), |path| follow(&git_dir, &path));
        Some(Self { work_tree: work_tree.to_owned(), git_dir, common_dir })
    }

    pub fn bare(folder: &Path) -> Option<Self> {
        let is_one = folder.join("HEAD").is_file() && ["objects", "refs"].iter().all(|it| folder.join(it).is_dir());
        is_one.then(|| Self { work_tree: folder.to_owned(), git_dir: folder.to_owned(), common_dir: folder.to_owned() })
    }

    /// Whether `git worktree add` made it.
    pub fn is_linked(&self) -> bool {
        self.git_dir != self.common_dir
    }

    /// The main work tree, so that `git init` in a folder keeps its path. Else the git folder.
    pub fn main_path(&self) -> &Path {
        self.common_dir.parent().filter(|_| self.common_dir.ends_with(".git")).unwrap_or(&self.common_dir)
    }

    /// The branch that is checked out or being rebased. If git had to be asked and failed, [`unanswered`] says why.
    pub fn branch(&self) -> Option<String> {
        let rebased = || ["rebase-merge", "rebase-apply"].iter().find_map(|it| self.read(&format!("{it}/head-name")));
        let name = self.head().ok()?.or_else(rebased)?;
        name.strip_prefix("refs/heads/").map(str::to_owned)
    }

    /// The one that was checked out before this one.
    pub fn previous_branch(&self) -> Option<String> {
        let log = self.git_dir.join("logs/HEAD");
        let left = |line: String| Some(line.split_once("\tcheckout: moving from ")?.1.split(' ').next()?.to_owned());
        if log.is_file() {
            return crate::base::tail::lines(&log, 1 << 18).find_map(left);
        }
        let question = answers::Question {
            about: "previous branch",
            git_dir: &self.git_dir,
            arguments: &["rev-parse", "--quiet", "--verify", "--abbrev-ref", "@{-1}"],
            consequence: "rules about a branch are not checked after `git checkout -`",
        };
        ask_for_name(&question, Some(self.table_list()?)).ok()?
    }

    /// The full name that `HEAD` stands for, unless it is detached.
    fn head(&self) -> Result<Option<String>> {
        let head = self.read("HEAD").unwrap_or_default();
        let is_hash = !head.is_empty() && head.bytes().all(|byte| byte.is_ascii_hexdigit());
        match head.strip_prefix("ref: ") {
            // Any other format of references keeps this placeholder here.
            Some(name) if name != "refs/heads/.invalid" => Ok(Some(name.to_owned())),
            None if is_hash && !self.git_dir.join("HEAD").is_symlink() => Ok(None),
            _ => self.ask_for_head(),
        }
    }

    fn ask_for_head(&self) -> Result<Option<String>> {
        let question = answers::Question {
            about: "branch",
            git_dir: &self.git_dir,
            arguments: &["symbolic-ref", "--quiet", "HEAD"],
            consequence: "rules about a branch are not checked there",
        };
        ask_for_name(&question, self.table_list())
    }

    /// Every change to a reftable writes a table under a new name. Of other formats nothing is known.
    fn table_list(&self) -> Option<PathBuf> {
        Some(self.git_dir.join("reftable/tables.list")).filter(|it| it.is_file())
    }

    /// What a copy of the repository has too, and no other: when it was made, and its beginning.
    pub fn traces(&self) -> Vec<String> {
        let made = fs::metadata(self.common_dir.join("description")).and_then(|it| it.modified()).ok();
        let made = made.and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
        // Archives round times to seconds, which many repositories may share.
        let made = made.filter(|age| age.subsec_nanos() > 0).map(|age| age.as_nanos().to_string());
        made.into_iter().chain(self.beginning()).collect()
    }

    /// A hash of the first line in its log of `HEAD`: its first commit or its cloning, with the time.
    pub fn beginning(&self) -> Option<String> {
        let line = read_line(&self.common_dir.join("logs/HEAD")).filter(|line| !line.is_empty())?;
        Some(format!("{:016x}", crate::base::text::stable_hash(line.as_bytes())))
    }

    fn read(&self, name: &str) -> Option<String> {
        read_line(&self.git_dir.join(name))
    }
}

/// A file's first line.
fn read_line(path: &Path) -> Option<String> {
    use std::io::{BufRead, BufReader, Read};
    let mut line = Vec::new();
    BufReader::new(fs::File::open(path).ok()?.take(8192)).read_until(b'\n', &mut line).ok()?;
    Some(String::from_utf8_lossy(&line).trim().to_owned())
}

/// As the system does, since `..` after a symbolic link does not lead back.
fn follow(from: &Path, path: &str) -> PathBuf {
    let as_written = absolute(from, path);
    if as_written.is_dir() { as_written } else { real_path(&from.join(path)).unwrap_or(as_written) }
}

fn ask_for_name(question: &answers::Question, table_list: Option<PathBuf>) -> Result<Option<String>> {
    let name_in = |answer: &str| Some(answer.trim().to_owned()).filter(|it| !it.is_empty());
    question.ask(&Environment::current(), table_list.into_iter().collect(), |answer, _| name_in(answer))
}
