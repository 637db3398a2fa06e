//! The files that a command creates, edits or deletes.

use std::path::{Path, PathBuf};

use super::{Arguments, Input, NEARBY_STEPS, Shell, in_place};
use crate::action::world::{Entry, with_slashes};
use crate::action::{Action, ChangeKind, Content, FileChange, FileRequest, MAX_PATH_BYTES, UNKNOWN, absolute, patch};
use crate::base::platform::Platform;
use crate::base::wildcard;

/// Reading a name from the disk and matching it, as bytes of the line's budget.
const MATCHING_COST: usize = 100;

impl Shell<'_> {
    pub(super) fn change_files(&mut self, arguments: &Arguments, input: &Input) {
        let operands = arguments.operands_from(0);
        if arguments.is_dry_run() || arguments.has("--help") {
            return;
        }
        if arguments.program == "rm" && operands.iter().any(|path| path.starts_with(UNKNOWN)) {
            self.delete_found(&input.fed_by);
        }
        if let ("rsync", [from, to], true) =
            (arguments.program, &operands[..], arguments.has("--delete") && !arguments.has("--exclude"))
        {
            self.delete_unmatched(from, to);
        }
        match (arguments.program, &operands[..]) {
            ("rm" | "rmdir" | "unlink" | "shred", paths) if !arguments.has("-r") => {
                for path in paths.iter().flat_map(|path| self.matching(path)).collect::<Vec<_>>() {
                    // A folder with something in it stays.
                    if self.scene.world.is_link(&path) || self.has_emptied(&path) {
                        self.change(path, ChangeKind::Delete, Content::Unknown);
                    }
                }
            }
            ("rm" | "trash" | "trash-put" | "rimraf" | "del-cli", paths) => {
                paths.iter().for_each(|path| self.delete(path))
            }
            ("git", ["rm", paths @ ..]) if !arguments.has("--cached") => {
                paths.iter().for_each(|path| self.delete(path))
            }
            ("mv", paths) | ("git", ["mv", paths @ ..]) => self.transfer(paths, arguments, true),
            ("cp" | "ln" | "install" | "rsync", paths) => self.transfer(paths, arguments, false),
            ("mkdir", paths) => paths.iter().for_each(|path| self.create(path, true)),
            ("touch", paths) => paths.iter().for_each(|path| self.create(path, false)),
            ("truncate", paths) => paths.iter().for_each(|path| self.write(path, Content::Unknown)),
            ("tee" | "sponge", paths) => {
                let wrap = if arguments.has("-a") { Content::Appended } else { Content::Whole };
                for path in paths {
                    let text = input.text.as_ref().filter(|text| self.spend(text.len()).is_some());
                    self.write(path, text.cloned().map_or(Content::Unknown, wrap));
                }
            }
            ("dd", settings) => {
                settings
                    .iter()
                    .filter_map(|word| word.strip_prefix("of="))
                    .for_each(|to| self.write(to, Content::Unknown));
            }
            ("curl" | "wget", _) => {
                let targets = arguments.values_of(if arguments.program == "curl" { "-o" } else { "-O" });
                targets.into_iter().filter(|to| *to != "-").for_each(|to| self.write(to, Content::Unknown));
            }
            ("sed" | "perl" | "ruby", _) if arguments.has("-i") => {
                let (paths, content) = in_place::read(arguments);
                for path in paths.into_iter().flat_map(|path| self.matching(path)).collect::<Vec<_>>() {
                    if self.is_exhausted() {
                        break;
                    }
                    // The file's lines are no longer those on the disk.
                    let is_stale = matches!(content, Content::Without(_)) && self.last_change_of(&path).is_some();
                    self.change(path, ChangeKind::Edit, if is_stale { Content::Unknown } else { content.clone() });
                }
            }
            ("yq", [.., _, path]) if arguments.has("-i") || arguments.has("--inplace") => {
                self.write(path, Content::Unknown)
            }
            ("awk", ["inplace", _, paths @ ..]) => paths.iter().for_each(|path| self.write(path, Content::Unknown)),
            ("apply_patch" | "applypatch", rest) => {
                let text = rest.first().copied().or(input.text.as_deref());
                self.apply(&patch::parse(text.unwrap_or_default()));
            }
            ("patch", rest) | ("git", ["apply", rest @ ..]) if !arguments.has("--check") && !arguments.has("-R") => {
                let text = input.text.clone().or_else(|| self.read_file(rest.last()?));
                self.apply(&patch::parse_unified(&text.unwrap_or_default()));
            }
            _ => {}
        }
    }

    /// Where a path leads, unless that depends on something unknown.
    pub(super) fn locate(&self, path: &str) -> Option<PathBuf> {
        let is_a_file = (1..=MAX_PATH_BYTES).contains(&path.len()) && !path.starts_with("/dev/");
        if self.state.elsewhere || !is_a_file || path.starts_with(UNKNOWN) || self.is_exhausted() {
            return None;
        }
        let folder = if Path::new(path).has_root() { Path::new("") } else { self.state.folder.as_deref()? };
        Some(absolute(folder, &*Platform::CURRENT.native_path(path)))
            .filter(|path| path.as_os_str().len() <= MAX_PATH_BYTES)
    }

    /// As [`Self::locate`], with wildcards matched against the disk.
    fn matching(&mut self, path: &str) -> Vec<PathBuf> {
        let Some(path) = self.locate(path) else { return Vec::new() };
        if !path.to_string_lossy().contains(['*', '?']) {
            return vec![path];
        }
        let mut found = vec![PathBuf::new()];
        for part in path.components() {
            let pattern = part.as_os_str().to_string_lossy();
            let fits = |name: &String| wildcard::matches_in_shell(&pattern, name);
            for folder in std::mem::take(&mut found) {
                let names = pattern.contains(['*', '?']).then(|| self.scene.world.list(&folder));
                if self.spend(names.as_ref().map_or(1, Vec::len) * (MATCHING_COST + path.as_os_str().len())).is_none() {
                    return Vec::new();
                }
                match names {
                    Some(names) => found.extend(names.into_iter().filter(fits).map(|name| folder.join(name))),
                    None => found.push(folder.join(part)),
                }
            }
        }
        found.retain(|path| self.scene.world.entry(path).is_some());
        if found.is_empty() { vec![path] } else { found }
    }

    pub(super) fn write(&mut self, path: &str, content: Content) {
        if let Some(path) = self.locate(path) {
            self.put(path, content);
        }
    }

    fn put(&mut self, path: PathBuf, content: Content) {
        // A file that the line builds piece by piece is judged once, whole.
        if let Content::Appended(more) = &content
            && let Some(at) = self.last_change_of(&path)
            && let Action::Change(FileChange { content: Content::Whole(text), .. }) = &mut self.plan.steps[at].action
        {
            return text.push_str(more);
        }
        let kind = if self.scene.world.entry(&path).is_some() { ChangeKind::Edit } else { ChangeKind::Create };
        self.change(path, kind, content);
    }

    fn create(&mut self, path: &str, is_folder: bool) {
        if let Some(path) = self.locate(path).filter(|path| self.entry(path).is_none()) {
            // An empty file is filled later, so it is not yet held to what a file must contain.
            let change = FileChange { path, kind: ChangeKind::Create, is_folder, content: Content::Unknown };
            self.record(Action::Change(change));
        }
    }

    pub(super) fn delete(&mut self, path: &str) {
        self.matching(path).into_iter().for_each(|path| self.change(path, ChangeKind::Delete, Content::Unknown));
    }

    /// What is in the folder `to` and not in `from`.
    fn delete_unmatched(&mut self, from: &str, to: &str) {
        let is_local = from.ends_with('/') && [from, to].iter().all(|it| !Platform::CURRENT.is_remote(it));
        let Some((from, to)) = self.locate(from).zip(self.locate(to)).filter(|_| is_local) else { return };
        let world = self.scene.world;
        if world.entry(&from).is_none() {
            return;
        }
        for name in world.list(&to).into_iter().filter(|name| world.entry(&from.join(name)).is_none()) {
            self.change(to.join(name), ChangeKind::Delete, Content::Unknown);
        }
    }

    fn has_emptied(&self, folder: &Path) -> bool {
        self.scene.world.list(folder).iter().all(|name| self.entry(&folder.join(name)).is_none())
    }

    fn transfer(&mut self, paths: &[&str], arguments: &Arguments, moves: bool) {
        let (target, sources) = match (arguments.values_of("-t").first(), paths.split_last()) {
            (Some(folder), _) => (*folder, paths),
            (None, Some((last, sources))) => (*last, sources),
            (None, None) => return,
        };
        let destination = self.locate(target).filter(|_| !Platform::CURRENT.is_remote(target));
        let is_folder = destination.as_deref().is_some_and(|path| self.entry(path) == Some(Entry::Folder));
        let into_folder = !arguments.has("-T")
            && (is_folder || arguments.has("-t") || sources.len() > 1 || target.ends_with(['/', '.']));
        for source in sources {
            let mut found = self.matching(source);
            let is_known = !found.is_empty();
            found.extend((!is_known).then(|| PathBuf::from(source)));
            for from in found {
                let content = self.written_in_this_line(&with_slashes(&from)).map_or(Content::Unknown, Content::Whole);
                if matches!(&content, Content::Whole(text) if self.spend(text.len()).is_none()) {
                    return;
                }
                let is_folder = self.entry(&from) == Some(Entry::Folder);
                let name = from.file_name().filter(|_| into_folder).map(PathBuf::from);
                if moves && is_known {
                    self.change(from, ChangeKind::Delete, Content::Unknown);
                }
                match destination.as_ref().map(|to| absolute(to, name.unwrap_or_default())) {
                    Some(path) if is_folder => self.create(&with_slashes(&path), true),
                    Some(path) => self.put(path, content),
                    None => {}
                }
            }
        }
    }

    fn apply(&mut self, requests: &[FileRequest]) {
        let Some(folder) = self.locate(".") else { return };
        for change in requests.iter().flat_map(|request| request.changes(&folder, self.scene)) {
            self.record(Action::Change(change));
        }
    }

    fn change(&mut self, path: PathBuf, kind: ChangeKind, content: Content) {
        let is_folder = self.entry(&path) == Some(Entry::Folder) && !self.scene.world.is_link(&path);
        self.record(Action::Change(FileChange { path, kind, is_folder, content }));
    }

    fn last_change_of(&self, path: &Path) -> Option<usize> {
        let mut steps = self.plan.steps.iter().enumerate().rev().take(NEARBY_STEPS);
        steps.find(|(_, step)| matches!(&step.action, Action::Change(change) if change.path.as_os_str() == path.as_os_str())).map(|(at, _)| at)
    }

    fn change_in_this_line(&self, path: &Path) -> Option<&FileChange> {
        match &self.plan.steps[self.last_change_of(path)?].action {
            Action::Change(change) => Some(change),
            _ => None,
        }
    }

    fn entry(&self, path: &Path) -> Option<Entry> {
        match self.change_in_this_line(path) {
            Some(change) if change.kind == ChangeKind::Delete => None,
            Some(change) => Some(if change.is_folder { Entry::Folder } else { Entry::File }),
            None => self.scene.world.entry(path),
        }
    }

    pub(super) fn written_in_this_line(&self, path: &str) -> Option<String> {
        match &self.change_in_this_line(&self.locate(path)?)?.content {
            Content::Whole(text) => Some(text.clone()),
            _ => None,
        }
    }

    pub(super) fn read_file(&mut self, path: &str) -> Option<String> {
        let located = self.locate(path)?;
        let text = match self.change_in_this_line(&located) {
            Some(_) => self.written_in_this_line(path),
            None => self.scene.world.read(&located),
        }?;
        self.spend(text.len()).map(|()| text)
    }
}
