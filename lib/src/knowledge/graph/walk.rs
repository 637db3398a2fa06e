//! Lists a work tree's source files and manifests, without what is ignored or installed.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Result, ensure};

use super::kind::{self, Kind};
use super::{WorkTree, paths};
use crate::store::repository::Repository;

/// Without git, nothing says that a folder is one project, so a larger one is left alone.
const MAX_ENTRIES_WITHOUT_GIT: usize = 30_000;
const MAX_ENTRIES: usize = 1_000_000;
const GLANCE_ENTRIES: usize = 200;
const NEVER_SOURCE: [&str; 5] = [".git", "node_modules", "bower_components", "__pycache__", "site-packages"];

/// What the file system says of a file. Any write changes it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stamp {
    pub hash: i64,
    pub modified: SystemTime,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let modified = metadata.modified().unwrap_or(UNIX_EPOCH);
        // A rename, `cp -p` and `tar` keep the modification time.
        #[cfg(unix)]
        let identity = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let identity = metadata.created().ok();
        Self { hash: crate::base::text::hash(&(metadata.len(), modified, identity)).cast_signed(), modified }
    }

    /// A second write within one tick of the file system's clock would leave the stamp as it is. So a file is
    /// read only once the tick of its stamp is over.
    pub fn wait_until_settled(self) {
        let has_whole_seconds = self.modified.duration_since(UNIX_EPOCH).is_ok_and(|age| age.subsec_nanos() == 0);
        let tick = Duration::from_millis(if has_whole_seconds { 2000 } else { 16 });
        if let Ok(age) = self.modified.elapsed() {
            std::thread::sleep(tick.saturating_sub(age));
        }
    }
}

#[derive(Debug, Default)]
pub struct Listing {
    pub sources: BTreeMap<String, Stamp>,
    pub manifests: BTreeMap<String, Stamp>,
}

#[derive(Debug)]
pub struct TooLarge(String);

impl std::fmt::Display for TooLarge {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for TooLarge {}

pub fn list(tree: &WorkTree) -> Result<Listing> {
    let root = &tree.root;
    ensure!(root.is_dir(), "{} is not a folder", root.display());
    let mut walk = ignore::WalkBuilder::new(root);
    walk.parents(false).require_git(tree.has_git).hidden(!tree.has_git).current_dir(root);
    walk.filter_entry(|entry| !(entry.file_type().is_some_and(|kind| kind.is_dir()) && is_foreign(entry.path())));
    let limit = if tree.has_git { MAX_ENTRIES } else { MAX_ENTRIES_WITHOUT_GIT };
    let remedy = if tree.has_git { "list what is not source in .ignore" } else { "work in one project's folder" };
    let mut listing = Listing::default();
    for (seen, entry) in walk.build().flatten().enumerate() {
        ensure!(
            seen < limit,
            TooLarge(format!("{} has no graph, as it holds over {limit} files; {remedy}", root.display()))
        );
        let name = entry.file_name().to_str().unwrap_or_default();
        let list = match Kind::of(name) {
            Some(_) => &mut listing.sources,
            None if kind::is_manifest(name) => &mut listing.manifests,
            None => continue,
        };
        // Links are not followed: they may lead out of the project, or to a pipe.
        let metadata = entry.metadata().ok().filter(Metadata::is_file);
        list.extend(paths::relative(root, entry.path()).zip(metadata.as_ref().map(Stamp::of)));
    }
    Ok(listing)
}

/// False only if a look at the first few files shows that there is no source file at all.
pub fn may_hold_source(root: &Path) -> bool {
    let entries = walkdir::WalkDir::new(root).into_iter();
    let entries = entries.filter_entry(|entry| !NEVER_SOURCE.iter().any(|name| entry.file_name() == *name));
    let is_source = |entry: walkdir::DirEntry| entry.file_name().to_str().and_then(Kind::of).is_some();
    entries.flatten().enumerate().any(|(seen, entry)| seen >= GLANCE_ENTRIES || is_source(entry))
}

/// Installed packages, build caches and other work trees, which not every project has told git to ignore.
fn is_foreign(folder: &Path) -> bool {
    let name = folder.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let holds = |file: &str| folder.join(file).is_file();
    let is_work_tree = || holds(".git") && Repository::at(folder).is_none_or(|repository| repository.is_linked());
    NEVER_SOURCE.contains(&name)
        || holds("pyvenv.cfg")
        || holds("CACHEDIR.TAG")
        || (name == "vendor" && holds("modules.txt"))
        || (holds(".git") && is_work_tree())
}
