//! The remote, through a bare repository that lasts for one sync. With no work tree and nothing kept, there is no
//! lock, half-done merge or line-ending setting of git's to go wrong.

use std::collections::BTreeMap;
use std::io::{BufRead, Read, Write};
use std::path::Path;

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};

use crate::base::files;
use crate::base::git::Git;

/// A branch of its own, so that any repository will do, such as one of dotfiles.
pub const BRANCH: &str = "tellonce-rules";
const FETCHED: &str = "refs/fetched/tellonce-rules";

/// Overrides what users set for their own work, and would stop a sync or garble it.
const SETTINGS: &str = "[core]\nhooksPath = no-hooks\nignoreCase = false\n[submodule]\nrecurse = false\n\
    [push]\ngpgSign = false\nfollowTags = false\nnegotiate = false\npushOption =\nrecurseSubmodules = no\n\
    [fetch]\nrecurseSubmodules = no\npruneTags = false\n";

/// Their bytes, by path.
pub type Files = BTreeMap<String, Vec<u8>>;

pub struct Remote {
    url: String,
    git: Git,
    folder: tempfile::TempDir,
    is_sha256: bool,
    /// The branch's commit when it was last fetched, if there is such a branch.
    pub tip: Option<String>,
}

impl Remote {
    /// Only one sync runs at a time, so whatever is in `scratch` was left by one that was killed. The hash of a
    /// `known_commit` is tried first.
    pub fn new(url: &str, scratch: &Path, known_commit: Option<&str>) -> Result<Self> {
        let _ = std::fs::remove_dir_all(scratch);
        files::private_dir(scratch)?;
        Self::create(url, scratch, known_commit.is_some_and(|commit| commit.len() == 64))
    }

    fn create(url: &str, scratch: &Path, is_sha256: bool) -> Result<Self> {
        let folder = tempfile::tempdir_in(scratch)?;
        let git = Git::create_bare(folder.path(), if is_sha256 { "sha256" } else { "sha1" })?;
        files::append_lines(&folder.path().join("config"), SETTINGS)?;
        Ok(Self { url: url.to_owned(), git, folder, is_sha256, tip: None })
    }

    /// Starts afresh with the other hash, if git's complaint is that the remote has that. An empty remote shows its
    /// own only to a push.
    pub fn adapt_to(&mut self, error: &anyhow::Error) -> Result<bool> {
        // The last is how an older git trips over an empty remote's shorter hash.
        let complaints = ["mismatched algorithms", "hash algorithm", "object format", "unexpected capabilities^{}"];
        let is_mismatch = complaints.iter().any(|words| error.to_string().contains(words));
        if let Some(scratch) = self.folder.path().parent().filter(|_| is_mismatch) {
            *self = Self::create(&self.url, scratch, !self.is_sha256)?;
        }
        Ok(is_mismatch)
    }

    pub fn fetch(&mut self) -> Result<()> {
        match self.fetch_branch() {
            Err(error) if self.adapt_to(&error)? => self.fetch_branch(),
            fetched => fetched,
        }
    }

    fn fetch_branch(&mut self) -> Result<()> {
        // As a pattern, which is no error on a remote that lacks the branch.
        let branches = format!("+refs/heads/{BRANCH}*:{FETCHED}*");
        self.git.run(&["fetch", "--quiet", "--prune", "--no-tags", "--no-auto-gc", "--", &self.url, &branches])?;
        self.tip =
            Some(self.git.text(&["for-each-ref", "--format=%(objectname)", FETCHED])?).filter(|tip| !tip.is_empty());
        Ok(())
    }

    /// Whether the branch's history has a commit.
    pub fn has(&self, commit: &str) -> bool {
        self.tip.as_ref().is_some_and(|tip| self.git.run(&["merge-base", "--is-ancestor", commit, tip]).is_ok())
    }

    /// The regular files of a commit that `is_wanted` accepts.
    pub fn files(&self, commit: Option<&str>, is_wanted: impl Fn(&str) -> bool) -> Result<Files> {
        let Some(commit) = commit else { return Ok(BTreeMap::new()) };
        let listing = self.git.text(&["ls-tree", "-r", "-z", commit])?;
        let blobs = listing.split('\0').filter(|line| line.starts_with("100")).filter_map(|line| {
            let (facts, path) = line.split_once('\t')?;
            Some((path, facts.rsplit(' ').next()?)).filter(|_| is_wanted(path))
        });
        let (paths, names): (Vec<&str>, Vec<&str>) = blobs.unzip();
        let request: String = names.iter().flat_map(|name| [name, "\n"]).collect();
        let answer = self.git.feed(&["cat-file", "--batch=%(objectsize)"], request.as_bytes())?;
        let mut rest = answer.as_slice();
        let read = |path: &&str| {
            let mut size = String::new();
            rest.read_line(&mut size)?;
            let mut bytes =
                vec![0; size.trim().parse::<usize>().with_context(|| format!("git cannot read {path}"))? + 1];
            rest.read_exact(&mut bytes)?;
            bytes.pop();
            Ok(((*path).to_owned(), bytes))
        };
        paths.iter().map(read).collect()
    }

    /// Makes a commit on top of the tip. A path with no text is deleted. It names neither the user nor the machine.
    pub fn commit(&self, changes: &BTreeMap<String, Option<String>>, now: DateTime<Utc>) -> Result<String> {
        let mut stream = Vec::new();
        writeln!(stream, "commit refs/made\ncommitter tellonce <> {} +0000\ndata 11\nSync rules", now.timestamp())?;
        self.tip.iter().try_for_each(|tip| writeln!(stream, "from {tip}"))?;
        for (path, text) in changes {
            // A path starts with a word of ours and has no line break, so it needs no quotes.
            match text {
                Some(text) => writeln!(stream, "M 100644 inline {path}\ndata {}\n{text}", text.len())?,
                None => writeln!(stream, "D {path}")?,
            }
        }
        let _ = self.git.run(&["update-ref", "-d", "refs/made"]);
        self.git.feed(&["fast-import", "--quiet"], &stream)?;
        self.git.text(&["rev-parse", "refs/made"])
    }

    /// Never by force, so it fails if another machine has pushed since the fetch.
    pub fn push(&self, commit: &str) -> Result<()> {
        self.git.run(&["push", "--quiet", "--", &self.url, &format!("{commit}:refs/heads/{BRANCH}")]).map(drop)
    }
}
