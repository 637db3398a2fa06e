//! The files that a `git add`, `commit` or `push` takes along.

use std::path::{Path, PathBuf};

use super::shell::Arguments;
use super::world::Scene;
use super::{Action, ChangeKind, Step, UNKNOWN, absolute};

/// Each costs a run of git.
const MAX_COMMANDS: usize = 4;
/// To delete a file from the repository is not to put it there.
const CHANGED: [&str; 4] = ["--name-only", "--no-renames", "--no-relative", "--diff-filter=d"];

impl Step {
    /// `earlier` are the steps of its line that will have run by then.
    pub fn carried(&self, earlier: &[Step], scene: &Scene) -> Vec<PathBuf> {
        // What the line unstages first may be the very file.
        let unstages = |it: Arguments| matches!(it.operand(0), Some("reset" | "restore" | "rm" | "stash"));
        let Some(own) = self.as_git().filter(|_| !earlier.iter().filter_map(Step::as_git).any(unstages)) else {
            return Vec::new();
        };
        let feeding: &[&str] = match own.operand(0) {
            Some("commit") => &["add"],
            Some("push") if earlier.iter().filter_map(Step::as_git).any(|it| it.operand(0) == Some("commit")) => {
                &["add", "commit"]
            }
            _ => &[],
        };
        let feeds = |(_, step): &(usize, &Step)| {
            step.as_git().and_then(|it| it.operand(0)).is_some_and(|it| feeding.contains(&it))
        };
        let before = earlier.iter().enumerate().filter(feeds).take(MAX_COMMANDS);
        let files = before.flat_map(|(at, step)| step.takes(&earlier[..at], scene)).chain(self.takes(earlier, scene));
        files.filter(|file| !earlier.iter().any(|step| step.may_drop(file))).collect()
    }

    fn as_git(&self) -> Option<Arguments<'_>> {
        let Action::Run(run) = &self.action else { return None };
        Some(Arguments::parse(&run.words)).filter(|it| it.program == "git" && !run.elsewhere)
    }

    fn takes(&self, earlier: &[Step], scene: &Scene) -> Vec<PathBuf> {
        let Some(git) = self.as_git().filter(|it| it.operands.iter().all(|it| !it.text.contains(UNKNOWN))) else {
            return Vec::new();
        };
        let ask = |parts: &[&[&str]], among: &[&str]| scene.world.git_files(&self.folder, &parts.concat(), among);
        let paths = git.operands_from(1);
        let written =
            |path: &PathBuf| paths.is_empty() || paths.iter().any(|top| path.starts_with(absolute(&self.folder, top)));
        // Git cannot know yet what the line is about to edit.
        let edited = earlier.iter().filter_map(|step| match &step.action {
            Action::Change(change) if change.kind == ChangeKind::Edit => Some(change.path.clone()).filter(written),
            _ => None,
        });
        let unstaged = || ask(&[&["diff"], &CHANGED], &paths).into_iter().chain(edited).collect::<Vec<_>>();
        match git.operand(0) {
            Some("add") if git.has("-u") => unstaged(),
            Some("add") if git.has("-A") || !paths.is_empty() => {
                let ignored: &[&str] = if git.has("-f") { &[] } else { &["--exclude-standard"] };
                let among = if paths.is_empty() { &[":/"][..] } else { &paths };
                let named = paths.iter().map(|path| absolute(&self.folder, path));
                let unborn =
                    named.filter(|path| scene.world.entry(path).is_none() && earlier.iter().any(|it| it.creates(path)));
                [unstaged(), ask(&[&["ls-files", "--full-name", "--others"], ignored], among), unborn.collect()]
                    .concat()
            }
            Some("commit") if git.has("-a") || !paths.is_empty() => {
                [unstaged(), ask(&[&["diff", "--cached"], &CHANGED], &paths)].concat()
            }
            Some("commit") => ask(&[&["diff", "--cached"], &CHANGED], &[]),
            Some("push") if !git.has("-d") => self.pushes(&paths, scene),
            _ => Vec::new(),
        }
    }

    fn pushes(&self, operands: &[&str], scene: &Scene) -> Vec<PathBuf> {
        let (remote, refspecs) = operands.split_first().unwrap_or((&"origin", &[]));
        let source = refspecs.first().and_then(|it| it.trim_start_matches('+').split(':').next()).unwrap_or("HEAD");
        if source.is_empty() || source.starts_with('-') {
            return Vec::new();
        }
        let ask = |command: &[&str]| scene.world.git_files(&self.folder, command, &[]);
        // A commit that the remote has on another branch is still new to the one that is pushed to.
        let target = self.branches.first().map(|branch| format!("refs/remotes/{remote}/{branch}"));
        let known = target.filter(|it| !ask(&["log", "-1", "--no-show-signature", "--format=%h", it]).is_empty());
        let range = [source, "--not", known.as_deref().unwrap_or("--remotes")];
        ask(&[&["log", "--format=", "--no-show-signature"][..], &CHANGED, &range].concat())
    }

    /// By deleting it, or by having git ignore it.
    fn may_drop(&self, file: &Path) -> bool {
        let Action::Change(change) = &self.action else { return false };
        change.path.ends_with(".gitignore") || (change.kind == ChangeKind::Delete && file.starts_with(&change.path))
    }

    fn creates(&self, path: &PathBuf) -> bool {
        matches!(&self.action, Action::Change(change) if change.kind == ChangeKind::Create && change.path == *path)
    }
}
