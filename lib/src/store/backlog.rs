//! Work that is written down before any lock is waited for, and struck off when it is done. What a held lock, a
//! timeout or a crash leaves here is taken up by a later hook.
//!
//! An item is a file named `PLACE-RANDOM.TRIES`, locked by the process that is working on it.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::project::Project;
use crate::base::files;
use crate::base::text::random_id;

/// An item that brings a hook down must not do so for ever.
const MAX_TRIES: u8 = 3;
/// The rest is left to the next hook.
const MAX_AT_ONCE: usize = 32;

pub struct Backlog {
    folder: PathBuf,
}

/// This process's own until it is dropped.
pub struct Item {
    pub text: String,
    /// How often work on it has begun. After the first time, some of it may be done.
    pub tries: u8,
    stem: String,
    _lock: File,
}

impl Item {
    pub fn is_hopeless(&self) -> bool {
        self.tries >= MAX_TRIES
    }
}

impl Backlog {
    /// What the user said.
    pub fn of_signals(project: &Project) -> Self {
        Self::of(project, "signals")
    }

    /// What a turn taught.
    pub fn of_notes(project: &Project) -> Self {
        Self::of(project, "notes")
    }

    /// Earlier keys of the project, under which something may still be kept.
    pub fn of_old_keys(project: &Project) -> Self {
        Self::of(project, "keys")
    }

    fn of(project: &Project, kind: &str) -> Self {
        Self { folder: project.folder.join("backlog").join(kind) }
    }

    fn path(&self, stem: &str, tries: u8) -> PathBuf {
        self.folder.join(format!("{stem}.{tries}"))
    }

    /// The place, stem and tries of each item, oldest first. By place and not by time, as a clock may jump.
    fn listing(&self) -> Vec<(u64, String, u8)> {
        let parts = |entry: fs::DirEntry| {
            let name = entry.file_name().into_string().ok()?;
            let (stem, tries) = name.split_once('.')?;
            Some((stem.split_once('-')?.0.parse().ok()?, stem.to_owned(), tries.parse().ok()?))
        };
        let mut listing: Vec<_> =
            fs::read_dir(&self.folder).into_iter().flatten().flatten().filter_map(parts).collect();
        listing.sort();
        listing
    }

    pub fn add(&self, text: String) -> Result<Item> {
        let place = self.listing().last().map_or(1, |(place, ..)| place.saturating_add(1));
        let stem = format!("{place}-{}", random_id());
        let write = || -> Result<File> {
            let mut draft = files::draft_in(&self.folder)?;
            files::try_lock(draft.as_file());
            draft.write_all(text.as_bytes())?;
            Ok(draft.persist(self.path(&stem, 0))?)
        };
        let _lock = write().with_context(|| format!("cannot write in {}", self.folder.display()))?;
        Ok(Item { text, tries: 0, stem, _lock })
    }

    /// The items that nobody is working on, oldest first.
    pub fn abandoned(&self) -> Vec<Item> {
        let take = |(_, stem, tries): (u64, String, u8)| {
            let path = self.path(&stem, tries);
            // Its owner may have struck it off between the opening and the lock.
            let mut file = File::open(&path).ok().filter(|file| files::try_lock(file) && path.exists())?;
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes).ok()?;
            Some(Item { text: files::decode_for_search(&bytes), tries, stem, _lock: file })
        };
        self.listing().into_iter().filter_map(take).take(MAX_AT_ONCE).collect()
    }

    /// To be called once the lock that the work needs is held.
    pub fn begin(&self, item: &mut Item) -> Result<()> {
        let (path, tries) = (self.path(&item.stem, item.tries), item.tries.saturating_add(1));
        fs::rename(&path, self.path(&item.stem, tries)).with_context(|| format!("cannot rename {}", path.display()))?;
        item.tries = tries;
        Ok(())
    }

    pub fn strike_off(&self, item: Item) -> Result<()> {
        let path = self.path(&item.stem, item.tries);
        fs::remove_file(&path).with_context(|| format!("cannot delete {}", path.display()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_was_let_go_of_and_not_struck_off_is_taken_up_in_order() {
        let folder = tempfile::tempdir().unwrap();
        let backlog = Backlog { folder: folder.path().join("items") };
        let mut random = fastrand::Rng::with_seed(3);
        let (mut in_hand, mut expected) = (Vec::new(), Vec::new());
        for number in 0..30 {
            let mut item = backlog.add(number.to_string()).unwrap();
            let tries = random.u8(..3);
            (0..tries).for_each(|_| backlog.begin(&mut item).unwrap());
            match random.u8(..3) {
                0 => backlog.strike_off(item).unwrap(),
                1 => in_hand.push(item),
                _ => {
                    // Not left to the closing: a child that another test has just forked shares the lock.
                    item._lock.unlock().unwrap();
                    expected.push((item.text, tries));
                }
            }
        }
        let taken = backlog.abandoned();
        assert!(backlog.abandoned().is_empty() && !in_hand.is_empty());
        assert_eq!(taken.into_iter().map(|item| (item.text, item.tries)).collect::<Vec<_>>(), expected);
    }
}
