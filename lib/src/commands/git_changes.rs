//! Asks git what a commit or a branch changes.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::action::world::World;
use crate::action::{ChangeKind, Content, FileChange};
use crate::files::decode_text;
use crate::store::disk::Disk;

/// A change, with the file's text before it.
type Changed = (FileChange, Option<String>);

fn git(root: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    let output =
        Command::new("git").current_dir(root).args(arguments).output().context("cannot start git; is it installed?")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "git {} failed: {}", arguments[0], complaint.lines().next().unwrap_or_default());
    Ok(output.stdout)
}

fn git_text(root: &Path, arguments: &[&str]) -> Result<String> {
    Ok(String::from_utf8_lossy(&git(root, arguments)?).into_owned())
}

fn blob(root: &Path, name: &str) -> Option<String> {
    git(root, &["cat-file", "blob", name]).ok().map(|bytes| decode_text(&bytes))
}

pub fn staged(root: &Path) -> Result<Vec<Changed>> {
    git(root, &["rev-parse", "--git-dir"])?;
    changes(root, &["--cached"], "HEAD", |path| blob(root, &format!(":0:{path}")))
}

/// The work tree against the point where it left `reference`, so that what others did since is not counted.
pub fn since(root: &Path, reference: &str) -> Result<Vec<Changed>> {
    let base = fork_point(root, reference)?;
    let read = |path: &str| Disk.read(&root.join(path));
    let mut changed = changes(root, &[&base], &base, read)?;
    let untracked = git_text(root, &["ls-files", "--others", "--exclude-standard", "-z"])?;
    changed.extend(
        untracked.split_terminator('\0').map(|path| (change(root, path, ChangeKind::Create, read(path)), None)),
    );
    Ok(changed)
}

pub fn messages_since(root: &Path, reference: &str) -> Result<Vec<String>> {
    let log = git_text(
        root,
        &["log", "-z", "--no-merges", "--format=%B", &format!("{}..HEAD", fork_point(root, reference)?)],
    )?;
    Ok(log.split_terminator('\0').map(|message| message.trim().to_owned()).collect())
}

fn fork_point(root: &Path, reference: &str) -> Result<String> {
    let commit = git_text(root, &["rev-parse", "--verify", "--end-of-options", &format!("{reference}^{{commit}}")]);
    let commit = commit.with_context(|| format!("{reference:?} is not a commit in this repository"))?;
    Ok(git_text(root, &["merge-base", commit.trim(), "HEAD"]).unwrap_or(commit).trim().to_owned())
}

fn changes(root: &Path, range: &[&str], base: &str, read: impl Fn(&str) -> Option<String>) -> Result<Vec<Changed>> {
    let listing = git_text(
        root,
        &[&["diff", "--name-status", "--find-renames", "--no-relative", "-z"], range, &["--"]].concat(),
    )?;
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
