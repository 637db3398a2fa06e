//! The real file system, as checks see it.

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};

use super::repository::Repository;
use crate::action::world::{Entry, World};
use crate::base::files;
use crate::base::git::Git;
use crate::base::platform::real_path;

/// An edit of a larger file is judged by its own text alone.
const MAX_READ_BYTES: u64 = 2 << 20;

thread_local! {
    /// Every glob of every rule asks about the same path.
    static LAST_TWIN: RefCell<([PathBuf; 2], Option<PathBuf>)> = RefCell::default();
}

pub struct Disk;

impl World for Disk {
    fn entry(&self, path: &Path) -> Option<Entry> {
        fs::metadata(path).ok().map(|metadata| if metadata.is_dir() { Entry::Folder } else { Entry::File })
    }

    fn read(&self, path: &Path) -> Option<String> {
        files::read_regular(path, MAX_READ_BYTES).ok().map(|bytes| files::decode_for_search(&bytes))
    }

    fn list(&self, folder: &Path) -> Vec<String> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().into_string().ok()).take(2000).collect()
    }

    fn branch(&self, folder: &Path) -> Option<String> {
        let through_links = || Repository::around(&real_path(folder).ok()?);
        Repository::around(folder).or_else(through_links)?.branch()
    }

    fn previous_branch(&self, folder: &Path) -> Option<String> {
        Repository::around(folder)?.previous_branch()
    }

    fn untracked(&self, folder: &Path, arguments: &[&str]) -> Vec<String> {
        let listed =
            Git::in_work_tree(folder).look_up(&[&["ls-files", "-z", "--others", "--directory"], arguments].concat());
        listed.unwrap_or_default().split_terminator('\0').map(str::to_owned).collect()
    }

    fn git_setting(&self, folder: &Path, key: &str) -> Option<String> {
        let value = Git::in_work_tree(folder).look_up(&["config", "--get", key]).ok()?;
        Some(value.trim().to_owned()).filter(|value| !value.is_empty())
    }

    fn git_files(&self, folder: &Path, command: &[&str], among: &[&str]) -> Vec<PathBuf> {
        let Some(repository) = Repository::around(folder) else { return Vec::new() };
        let listed = Git::in_work_tree(folder).look_up(&[command, &["-z", "--"], among].concat()).unwrap_or_default();
        listed.split('\0').filter(|name| !name.is_empty()).map(|name| repository.work_tree.join(name)).collect()
    }

    fn twin_tree(&self, root: &Path, path: &Path) -> Option<PathBuf> {
        let find = || {
            let (theirs, ours) = (path.ancestors().find_map(Repository::at)?, Repository::at(root)?);
            (real_path(&theirs.common_dir).ok()? == real_path(&ours.common_dir).ok()?).then_some(theirs.work_tree)
        };
        LAST_TWIN.with_borrow_mut(|(asked, twin)| {
            if *asked != [root, path] {
                (*asked, *twin) = ([root.to_owned(), path.to_owned()], find());
            }
            twin.clone()
        })
    }

    fn is_link(&self, path: &Path) -> bool {
        path.is_symlink()
    }
}
