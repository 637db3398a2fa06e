//! Which files a shelf has, and whether any has changed. Every prompt asks, so this is most of its time on a large shelf.

use std::fs::{self, DirEntry, Metadata};
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::UNIX_EPOCH;

use super::rule_file::is_rule_file;
use crate::base::text;
use crate::store::python::fingerprints::SIDE_FILES;

/// A folder that has more files is looked over by several threads.
const BATCH: usize = 256;
const MAX_THREADS: usize = 4;

pub(super) struct Listed {
    /// Changes whenever the file does.
    pub stamp: u64,
    pub name: String,
    /// In microseconds.
    pub modified: u64,
}

pub(super) type Listing = Vec<Listed>;

impl Listed {
    /// `others` stands for the other files that bear on this one.
    pub fn of(name: String, metadata: &Metadata, others: u64) -> Self {
        let (modified, version) = (modified(metadata), version(metadata));
        Self { stamp: mix([text::stable_hash(name.as_bytes()), version, others]), name, modified }
    }
}

pub(super) fn of(folder: &Path) -> Listing {
    let side = mix(SIDE_FILES.map(|name| fs::metadata(folder.join(name)).map_or(0, |it| version(&it))));
    let listed = |entry: DirEntry| {
        let name =
            entry.file_name().into_string().ok().filter(|it| is_rule_file(it) || SIDE_FILES.contains(&it.as_str()))?;
        let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
        Some(Listed::of(name, &if is_link { fs::metadata(entry.path()) } else { entry.metadata() }.ok()?, side))
    };
    let entries = Mutex::new(fs::read_dir(folder).into_iter().flatten().flatten().fuse());
    let batch = || Vec::from_iter(entries.lock().unwrap_or_else(PoisonError::into_inner).by_ref().take(BATCH));
    let rest = || {
        std::iter::repeat_with(batch).take_while(|it| !it.is_empty()).flatten().filter_map(listed).collect::<Listing>()
    };
    let first = batch();
    let threads = if first.len() < BATCH { 1 } else { std::thread::available_parallelism().map_or(1, usize::from) };
    std::thread::scope(|scope| {
        let start = |_| std::thread::Builder::new().spawn_scoped(scope, rest).ok();
        let helpers: Vec<_> = (1..threads.min(MAX_THREADS)).filter_map(start).collect();
        let mut all: Listing = first.into_iter().filter_map(listed).collect();
        all.extend(rest());
        all.extend(helpers.into_iter().flat_map(|helper| helper.join().expect("a listing does not panic")));
        all
    })
}

fn modified(metadata: &Metadata) -> u64 {
    let age = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    age.map_or(0, |age| age.as_micros() as u64)
}

/// When a file was written, and what else shows that it is not the same file.
pub(super) fn version(metadata: &Metadata) -> u64 {
    #[cfg(unix)]
    let identity = {
        use std::os::unix::fs::MetadataExt;
        mix([metadata.ino(), metadata.ctime() as u64, metadata.ctime_nsec() as u64])
    };
    #[cfg(not(unix))]
    let identity = 0;
    mix([modified(metadata), metadata.len(), identity])
}

/// Stamps are summed, so each bit of a number must reach all the others.
fn mix<const N: usize>(numbers: [u64; N]) -> u64 {
    let scramble = |number: u64| (number ^ (number >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    numbers.into_iter().fold(1, |sum, number| scramble(scramble(sum ^ number)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_of_any_size_is_listed_whole_and_an_edit_changes_one_stamp() {
        let folder = tempfile::tempdir().unwrap();
        let stamps = || of(folder.path()).into_iter().map(|it| it.stamp).collect::<std::collections::BTreeSet<_>>();
        let mut written = 0;
        for count in [1, BATCH - 1, BATCH, BATCH + 1, 5 * BATCH] {
            (written..count).for_each(|n| fs::write(folder.path().join(format!("{n}.md")), "").unwrap());
            written = count;
            let before = stamps();
            fs::write(folder.path().join(format!("{}.md", count - 1)), "edited").unwrap();
            assert_eq!((before.len(), stamps().difference(&before).count()), (count, 1));
        }
    }
}
