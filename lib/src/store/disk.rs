//! The real file system, as checks see it.

use std::fs;
use std::path::Path;

use super::repository::Repository;
use crate::action::world::{Entry, World};
use crate::base::files;
use crate::base::git::Git;

/// An edit of a larger file is judged by its own text alone.
const MAX_READ_BYTES: u64 = 2 << 20;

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
        let through_links = || Repository::around(&crate::base::platform::real_path(folder).ok()?);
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

    fn is_link(&self, path: &Path) -> bool {
        path.is_symlink()
    }
}
