//! Asks git what a commit or a branch changes.

use std::path::Path;

use anyhow::{Context, Result};

use crate::action::world::World;
use crate::action::{ChangeKind, Content, FileChange};
use crate::base::files::decode_for_search;
use crate::base::git::Git;
use crate::store::disk::Disk;

/// A change, with the file's text before it.
type Changed = (FileChange, Option<String>);

fn blob(root: &Path, name: &str) -> Option<String> {
    Git::as_invoked(root).run(&["cat-file", "blob", name]).ok().map(|bytes| decode_for_search(&bytes))
}

pub fn staged(root: &Path) -> Result<Vec<Changed>> {
    Git::as_invoked(root).run(&["rev-parse", "--git-dir"])?;
    changes(root, &["--cached"], "HEAD", |path| blob(root, &format!(":0:{path}")))
}

/// The work tree against the point where it left `reference`, so that what others did since is not counted.
pub fn since(root: &Path, reference: &str) -> Result<Vec<Changed>> {
    let base = fork_point(root, reference)?;
    let read = |path: &str| Disk.read(&root.join(path));
    let mut changed = changes(root, &[&base], &base, read)?;
    let untracked = Git::as_invoked(root).text(&["ls-files", "--others", "--exclude-standard", "-z"])?;
    changed.extend(
        untracked.split_terminator('\0').map(|path| (change(root, path, ChangeKind::Create, read(path)), None)),
    );
    Ok(changed)
}

pub fn messages_since(root: &Path, reference: &str) -> Result<Vec<String>> {
    let log = Git::as_invoked(root).text(&[
        "log",
        "-z",
        "--no-merges",
        "--no-show-signature",
        "--format=%B",
        &format!("{}..HEAD", fork_point(root, reference)?),
    ])?;
    Ok(log.split_terminator('\0').map(|message| message.trim().to_owned()).collect())
}

fn fork_point(root: &Path, reference: &str) -> Result<String> {
    let commit =
        Git::as_invoked(root).text(&["rev-parse", "--verify", "--end-of-options", &format!("{reference}^{{commit}}")]);
    let commit = commit.with_context(|| format!("{reference:?} is not a commit in this repository"))?;
    Ok(Git::as_invoked(root).text(&["merge-base", &commit, "HEAD"]).unwrap_or(commit))
}

fn changes(root: &Path, range: &[&str], base: &str, read: impl Fn(&str) -> Option<String>) -> Result<Vec<Changed>> {
    let listing = Git::as_invoked(root)
        .text(&[&["diff", "--name-status", "--find-renames", "--no-relative", "-z"], range, &["--"]].concat())?;
    let mut fields = listing.split_terminator('\0');
    let mut changed = Vec::new();
    while let (Some(status), Some(path)) = (fields.next(), fields.next()) {
        let before = || Some(blob(root, &format!("{base}:{path}")).unwrap_or_default());
        let deleted = || (change(root, path, ChangeKind::Delete, None), Some(String::new()));
        match status.chars().next() {
            Some('A') => changed.push((change(root, path, ChangeKind::Create, read(path)), None)),
            Some('D') => changed.push(deleted()),
            Some('R') => {
                let to = fields.next().unwrap_or_default();
                changed.extend([deleted(), (change(root, to, ChangeKind::Create, read(to)), before())]);
            }
            _ => changed.push((change(root, path, ChangeKind::Edit, read(path)), before())),
        }
    }
    Ok(changed)
}

fn change(root: &Path, path: &str, kind: ChangeKind, text: Option<String>) -> FileChange {
    let content = text.filter(|text| !text.contains('\0')).map_or(Content::Unknown, Content::Whole);
    FileChange { path: root.join(path), kind, is_folder: false, content }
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
