//! The real file system, as checks see it.

use std::fs;
use std::path::Path;

use super::repository::Repository;
use crate::action::world::{Entry, World};
use crate::base::files;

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
}
