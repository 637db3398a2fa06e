//! Asks git what a commit or a branch changes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::action::world::World;
use crate::action::{ChangeKind, Content, FileChange};
use crate::base::files::decode_for_search;
use crate::base::git::Git;
use crate::store::disk::Disk;
use crate::store::rule_file::is_rule_file;
use crate::store::team::folder;

/// A change, with the file's text before it.
pub type Changed = (FileChange, Option<String>);

fn blob(root: &Path, name: &str) -> Option<String> {
    Git::as_invoked(root).run(&["cat-file", "blob", name]).ok().map(|bytes| decode_for_search(&bytes))
}

pub fn staged(root: &Path) -> Result<Vec<Changed>> {
    Git::as_invoked(root).run(&["rev-parse", "--git-dir"])?;
    changes(root, &["--cached"], "HEAD", |path| blob(root, &format!(":0:{path}")))
}

/// What a branch is compared with.
pub struct Base<'a> {
    root: &'a Path,
    tip: String,
    /// Where the branch left it, so that what others did since is not counted.
    fork: String,
}

impl<'a> Base<'a> {
    pub fn named(root: &'a Path, reference: &str) -> Result<Self> {
        let git = Git::as_invoked(root);
        let tip = git.text(&["rev-parse", "--verify", "--end-of-options", &format!("{reference}^{{commit}}")]);
        let tip = tip.with_context(|| format!("{reference:?} is not a commit in this repository"))?;
        Ok(Self { root, fork: git.text(&["merge-base", &tip, "HEAD"]).unwrap_or_else(|_| tip.clone()), tip })
    }

    /// Those of the work tree, committed or not.
    pub fn changes(&self) -> Result<Vec<Changed>> {
        let mut changed = changes(self.root, &[&self.fork], &self.fork, |path| Disk.read(&self.root.join(path)))?;
        let untracked = listed(self.root, &["--others"])?.into_iter();
        changed.extend(untracked.map(|path| (change(path.clone(), ChangeKind::Create, Disk.read(&path)), None)));
        Ok(changed)
    }

    /// Each commit of the branch, with its message.
    pub fn messages(&self) -> Result<Vec<(String, String)>> {
        let log = self.log(&["-z", "--no-merges", "--format=%H %B"], None)?;
        let commits = log.split_terminator('\0').filter_map(|commit| commit.split_once(' '));
        Ok(commits.map(|(hash, message)| (hash.to_owned(), message.trim().to_owned())).collect())
    }

    pub fn last_commit_of(&self, path: &Path) -> Option<String> {
        self.log(&["-1", "--format=%H"], path.to_str()).ok().filter(|hash| !hash.is_empty())
    }

    fn log(&self, options: &[&str], path: Option<&str>) -> Result<String> {
        let range = format!("{}..HEAD", self.fork);
        let opening = ["--literal-pathspecs", "log", "--no-show-signature", &range];
        Git::as_invoked(self.root).text(&[&opening, options, &["--"], path.as_slice()].concat())
    }

    /// The name and text of each team rule that it has now.
    pub fn team_files(&self) -> Result<Vec<(String, String)>> {
        let place = format!("{}/", folder::RULES);
        let listing = Git::as_invoked(self.root).text(&["ls-tree", "-z", &self.tip, "--", &place])?;
        let file = |entry: &str| {
            let (about, path) = entry.split_once('\t').filter(|(about, _)| about.starts_with("100"))?;
            let name = path.strip_prefix(&place).filter(|name| is_rule_file(name))?;
            Some((name.to_owned(), blob(self.root, about.rsplit(' ').next()?)?))
        };
        Ok(listing.split_terminator('\0').filter_map(file).take(folder::MAX_FILES).collect())
    }
}

pub fn all_files(root: &Path) -> Result<Vec<PathBuf>> {
    listed(root, &["--cached", "--others"])
}

fn listed(root: &Path, kinds: &[&str]) -> Result<Vec<PathBuf>> {
    let names = Git::as_invoked(root).text(&[&["ls-files", "--exclude-standard", "-z"], kinds].concat())?;
    Ok(names.split_terminator('\0').map(|name| root.join(name)).collect())
}

/// The commit of each line that is committed.
pub fn blame(root: &Path, path: &Path) -> Vec<Option<String>> {
    let blame = Git::as_invoked(root).text(&["blame", "-s", "-l", "--root", "--", &path.to_string_lossy()]);
    let commit = |line: &str| {
        Some(line.split(' ').next()?.trim_start_matches('^').to_owned()).filter(|hash| hash.contains(|it| it != '0'))
    };
    blame.unwrap_or_default().split('\n').map(commit).collect()
}

fn changes(root: &Path, range: &[&str], base: &str, read: impl Fn(&str) -> Option<String>) -> Result<Vec<Changed>> {
    let listing = Git::as_invoked(root)
        .text(&[&["diff", "--name-status", "--find-renames", "--no-relative", "-z"], range, &["--"]].concat())?;
    let mut fields = listing.split_terminator('\0');
    let mut changed = Vec::new();
    while let (Some(status), Some(path)) = (fields.next(), fields.next()) {
        let before = || Some(blob(root, &format!("{base}:{path}")).unwrap_or_default());
        let deleted = || (change(root.join(path), ChangeKind::Delete, None), Some(String::new()));
        match status.chars().next() {
            Some('A') => changed.push((change(root.join(path), ChangeKind::Create, read(path)), None)),
            Some('D') => changed.push(deleted()),
            Some('R') => {
                let to = fields.next().unwrap_or_default();
                changed.extend([deleted(), (change(root.join(to), ChangeKind::Create, read(to)), before())]);
            }
            _ => changed.push((change(root.join(path), ChangeKind::Edit, read(path)), before())),
        }
    }
    Ok(changed)
}

pub fn change(path: PathBuf, kind: ChangeKind, text: Option<String>) -> FileChange {
    let content = text.filter(|text| !text.contains('\0')).map_or(Content::Unknown, Content::Whole);
    FileChange { path, kind, is_folder: false, content }
}

/// A message file as git will store it: without its comments, and the diff that `commit -v` adds.
pub fn without_comments(message: &str) -> String {
    let lines = message.lines().take_while(|line| !(line.starts_with('#') && line.contains("- >8 -")));
    lines
        .filter(|line| !line.starts_with("# ") && !line.starts_with("#\t") && *line != "#")
        .collect::<Vec<_>>()
        .join("\n")
        .trim()
        .to_owned()
}
