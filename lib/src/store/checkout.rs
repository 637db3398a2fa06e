//! The records in `checkouts/`: what was last true of each checkout, by which it is known again after its remote has
//! changed or its folder has moved.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Store;
use super::project::{forwarded, key_of};
use super::repository::Repository;
use crate::base::environment::Environment;
use crate::base::files;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Checkout {
    pub path: PathBuf,
    pub remote: Option<String>,
    /// When its git folder was made, to tell it from a later clone at the same path. 0 if the disk does not say.
    pub born: Option<u64>,
    pub key: String,
    /// The identities on the disk that a rename keeps: its git folder's, and without a remote its own folder's.
    #[serde(default)]
    inodes: Vec<String>,
    /// What a move to another disk keeps, but a copy has too.
    #[serde(default)]
    traces: Vec<String>,
}

impl Checkout {
    /// Only what every hook needs, and no key yet.
    pub(super) fn of(root: &Path, repository: Option<&Repository>, remote: Option<String>) -> Self {
        let path = repository.map_or(root, Repository::main_path);
        let path = crate::base::platform::real_path(path).unwrap_or_else(|_| path.to_owned());
        Self { path, remote, born: repository.map(born), ..Self::default() }
    }

    pub(super) fn under(self, key: String) -> Self {
        Self { key, ..self }
    }

    /// With all that it can be known again by.
    fn described(&self) -> Self {
        let repository = self.repository();
        let folders = [repository.as_ref().map(|it| &it.common_dir), self.remote.is_none().then_some(&self.path)];
        let inodes = folders.into_iter().flatten().filter_map(|folder| inode(&fs::metadata(folder).ok()?)).collect();
        Self { inodes, traces: repository.map(|it| it.traces()).unwrap_or_default(), ..self.clone() }
    }

    /// Every checkout that has been opened on this machine, under the key that its project has now.
    pub fn all(store: &Store) -> Vec<Self> {
        let records = walkdir::WalkDir::new(store.root().join("checkouts")).max_depth(1).sort_by_file_name();
        let records = records.into_iter().flatten().filter(|it| it.path().extension().is_some_and(|it| it == "json"));
        let checkouts = records.filter_map(|record| Self::read(record.path()));
        checkouts.map(|checkout| Self { key: forwarded(store, &checkout.key), ..checkout }).collect()
    }

    /// The record of whatever was last at this one's path.
    pub(super) fn recorded(&self, store: &Store) -> Option<Self> {
        Self::read(&self.record(store))
    }

    /// The record that stands for this one, if it has another path or another git folder than it had.
    pub(super) fn earlier<'a>(&self, all: &'a [Self]) -> Option<&'a Self> {
        let now = self.described();
        let shares = |ours: &[String], theirs: &[String]| ours.iter().any(|it| theirs.contains(it));
        let is_undescribed = |it: &Self| it.inodes.is_empty() && it.traces.is_empty();
        let was_renamed = |it: &&Self| {
            shares(&now.inodes, &it.inodes)
                || (is_undescribed(it) && it.born > Some(0) && it.born == now.born && !it.is_present())
        };
        let was_replaced = |it: &&Self| {
            let nothing_tells = !it.is_repository() || (it.remote.is_none() && is_undescribed(it));
            it.path == now.path && (nothing_tells || (it.remote.is_some() && it.remote == now.remote))
        };
        // While the project has a checkout, this is a copy.
        let was_carried = |it: &&Self| {
            shares(&now.traces, &it.traces) && !all.iter().any(|other| other.key == it.key && other.is_present())
        };
        of_one_project(all.iter().filter(was_renamed))
            .or_else(|| of_one_project(all.iter().filter(was_replaced)))
            .or_else(|| of_one_project(all.iter().filter(was_carried)))
    }

    pub(super) fn shares_a_folder(&self, recorded: &Self) -> bool {
        self.described().inodes.iter().any(|it| recorded.inodes.contains(it))
    }

    /// Writes the record, in the place of the `earlier` one.
    pub(super) fn write(&self, store: &Store, earlier: Option<&Self>) -> Result<()> {
        let (now, recorded) = (self.described(), self.recorded(store));
        if recorded.as_ref() == Some(&now) {
            return Ok(());
        }
        // What was here before may turn up elsewhere, and has no remote to be found by.
        let is_displaced = |it: &Self| it.remote.is_none() && it.born != now.born && !it.is(earlier.unwrap_or(&now));
        if let Some(displaced) = recorded.filter(is_displaced) {
            files::replace(&displaced.record_aside(store), &serde_json::to_vec(&displaced)?)?;
        }
        files::replace(&now.record(store), &serde_json::to_vec(&now)?)?;
        let _ = fs::remove_file(now.record_aside(store));
        // If this one was known only by its traces, the original may still turn up.
        let is_spent = |it: &&Self| !it.is(&now) && it.born == now.born;
        if let Some(earlier) = earlier.filter(is_spent) {
            let records = [earlier.record(store), earlier.record_aside(store)];
            let mut own = records.iter().filter(|record| Self::read(record).is_some_and(|it| it.is(earlier)));
            own.try_for_each(fs::remove_file).ok();
        }
        Ok(())
    }

    pub fn is_repository(&self) -> bool {
        self.born.is_some()
    }

    /// Whether it is still at its path.
    pub fn is_present(&self) -> bool {
        if self.is_repository() { self.repository().is_some() } else { self.path.is_dir() }
    }

    /// Its remote as it is now, which may have changed since it was last opened.
    pub(super) fn remote_now(&self, env: &Environment) -> Option<String> {
        self.repository()?.remote(env).map_or_else(|_| self.remote.clone(), |remote| remote.map(|it| it.name))
    }

    /// Whether it is certain that neither is a copy of the other's folder.
    pub(super) fn is_cloned_apart(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|it| it.repository()?.beginning());
        ours.zip(theirs).is_some_and(|(ours, theirs)| ours != theirs)
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        self.path == other.path && self.born == other.born
    }

    fn repository(&self) -> Option<Repository> {
        let found = Repository::at(&self.path).or_else(|| Repository::bare(&self.path));
        found.filter(|repository| Some(born(repository)) == self.born)
    }

    fn record(&self, store: &Store) -> PathBuf {
        store.root().join("checkouts").join(key_of(&self.path.to_string_lossy(), 0) + ".json")
    }

    fn record_aside(&self, store: &Store) -> PathBuf {
        self.record(store).with_extension(format!("{}.json", self.born.unwrap_or_default()))
    }

    fn read(record: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(record).ok()?).ok()
    }
}

/// The first, unless they belong to several projects: then nothing is certain.
fn of_one_project<'a>(mut checkouts: impl Iterator<Item = &'a Checkout>) -> Option<&'a Checkout> {
    checkouts.next().filter(|first| checkouts.all(|other| other.key == first.key))
}

fn born(repository: &Repository) -> u64 {
    fs::metadata(&repository.common_dir).ok().and_then(|metadata| birth(&metadata)).unwrap_or(0)
}

fn birth(metadata: &Metadata) -> Option<u64> {
    Some(metadata.created().ok()?.duration_since(UNIX_EPOCH).ok()?.as_micros() as u64).filter(|micros| *micros > 0)
}

/// With its time of birth, as the number of a deleted folder is soon given out again.
fn inode(metadata: &Metadata) -> Option<String> {
    #[cfg(unix)]
    let number = std::os::unix::fs::MetadataExt::ino(metadata);
    #[cfg(not(unix))]
    let number = 0;
    Some(format!("{number}@{}", birth(metadata)?))
}
