//! Graphs of small trees on disk.

mod entries;
mod imports;
mod incremental;

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use rusqlite::Connection;

use super::update::{self, Work};
use super::{Entry, Graph, WorkTree};

struct Sample {
    _folder: tempfile::TempDir,
    tree: WorkTree,
    db: Connection,
}

impl Sample {
    fn new(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("shop");
        fs::create_dir(&root).unwrap();
        let sample =
            Self { _folder: folder, tree: WorkTree::at(&root, "shop"), db: Connection::open_in_memory().unwrap() };
        files.iter().for_each(|(path, text)| sample.put(path, text));
        sample
    }

    fn put(&self, path: &str, content: impl AsRef<[u8]>) {
        write(&self.tree.root.join(path), content.as_ref());
    }

    fn update(&self) -> Work {
        update::update(&self.db, &self.tree, UNIX_EPOCH.into()).unwrap()
    }

    fn graph(&self) -> Graph<'_> {
        self.update();
        Graph::of(&self.db, &self.tree).unwrap().unwrap()
    }

    fn entry(&self, path: &str) -> Entry {
        self.graph().entry(path).unwrap().unwrap()
    }
}

/// Dated back, each write differently, so that no update has to wait for the clock.
fn write(path: &Path, content: &[u8]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
    let time = UNIX_EPOCH + Duration::from_secs(fastrand::u64(1 << 29..1 << 30));
    File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
}
