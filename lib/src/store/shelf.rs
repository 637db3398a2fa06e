//! One folder of rule files, read through its index.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};
use std::fs::{self};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::index::{Builder, Entry, Index, Record};
use super::indexer::{self, Indexer};
use super::listing::{self, Listed, Listing};
use super::project::Project;
use super::rule_file::{self, Loaded};
use super::team_shelf::TeamShelf;
use super::{Store, memory_md};
use crate::base::{files, text};
use crate::rules::key::Key;
use crate::rules::rule::{Rule, ShelfKind};
use crate::store::python::fingerprints::SideFingerprints;
use crate::store::team;

pub const SKIPPED: &str = "The file is skipped";
/// Reading thousands of files can outlast a hook. The work is kept this often, or every later hook would start anew.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

pub struct Shelf {
    pub kind: ShelfKind,
    pub folder: PathBuf,
    store: Store,
    index_path: PathBuf,
    index: RefCell<Option<Index>>,
    pub(super) team: Option<TeamShelf>,
}

impl Shelf {
    pub fn new(store: &Store, kind: ShelfKind, folder: PathBuf) -> Self {
        let index_path = store.cache().join("index").join(format!("{:016x}", text::hash(&(kind, &folder))));
        Self { kind, folder, store: store.clone(), index_path, index: RefCell::default(), team: None }
    }

    pub fn of_team(store: &Store, project: &Project) -> Self {
        let folder = team::folder::of(&project.root);
        Self { team: Some(TeamShelf::new(store, project)), ..Self::new(store, ShelfKind::Team, folder) }
    }

    /// Changes whenever a file does. 0 for an empty shelf.
    pub fn stamp(&self) -> Result<u64> {
        self.ask(|index| Ok(index.stamp))
    }

    /// The active rules that have any of these keys.
    pub fn find<'k>(&self, keys: impl IntoIterator<Item = &'k Key> + Clone) -> Result<Vec<Rule>> {
        Ok(self.records(keys)?.into_iter().filter_map(|record| record.rule).collect())
    }

    /// The rules with an id, a `uid` or a file name, whatever their status.
    pub fn with_id(&self, id: &str) -> Result<Vec<Rule>> {
        self.find([&Key::Name(id.to_lowercase())])
    }

    /// What is wrong with the files that could not be read in full.
    pub fn problems(&self) -> Result<Vec<String>> {
        Ok(self.records([&Key::Problem])?.into_iter().filter_map(|record| record.problem).collect())
    }

    pub fn count(&self, key: &Key) -> Result<usize> {
        self.ask(|index| Ok(index.find(key)?.len()))
    }

    fn records<'k>(&self, keys: impl IntoIterator<Item = &'k Key> + Clone) -> Result<Vec<Record>> {
        self.ask(|index| {
            let mut positions = BTreeSet::new();
            keys.clone().into_iter().try_for_each(|key| index.find(key).map(|found| positions.extend(found)))?;
            positions.into_iter().map(|position| index.record_at(position)).collect()
        })
    }

    /// How many files it has, whatever their status.
    pub fn size(&self) -> Result<usize> {
        self.ask(|index| Ok(index.entries as usize))
    }

    pub fn entries(&self) -> Result<Vec<Entry>> {
        self.ask(Index::entries)
    }

    pub fn rule_of(&self, entry: &Entry) -> Result<Option<Rule>> {
        Ok(self.ask(|index| index.record(entry))?.rule)
    }

    /// Every rule, whatever its status, oldest first.
    pub fn all(&self) -> Result<Vec<Rule>> {
        self.ask(|index| {
            let mut entries = index.entries()?;
            entries.sort_by_key(|entry| entry.recency);
            entries.iter().filter_map(|entry| index.record(entry).map(|record| record.rule).transpose()).collect()
        })
    }

    /// A rule afresh from its file, with its examples and its document.
    pub fn load(&self, rule: &Rule) -> Result<Loaded> {
        match &self.team {
            Some(team) => team.load(&self.path_of(rule)),
            None => rule_file::load(&self.path_of(rule), self.kind, &SideFingerprints::read(&self.folder)),
        }
    }

    fn indexer(&self) -> Result<Indexer> {
        self.store.indexer.with_context(|| format!("{} has no index until the next prompt", self.folder.display()))
    }

    fn listing(&self) -> Listing {
        self.team.as_ref().map_or_else(|| listing::of(&self.folder), |team| team.listing(&self.folder))
    }

    fn has_words(&self) -> bool {
        self.store.indexer.is_some_and(|it| it.word_keys.is_some())
    }

    /// An index that a verdict has built is of no use to those who search by word.
    fn open(&self, path: &Path) -> Option<Index> {
        Index::open(path).filter(|index| index.has_words || !self.has_words())
    }

    /// Trusts the index as it is, and builds it anew only if it is missing or damaged.
    fn ask<T: Default>(&self, question: impl Fn(&Index) -> Result<T>) -> Result<T> {
        if self.index.borrow().is_none() {
            self.index.replace(self.open(&self.index_path));
        }
        if let Some(answer) = self.index.borrow().as_ref().and_then(|index| question(index).ok()) {
            return Ok(answer);
        }
        if !self.folder.is_dir() {
            // So that the disk is not asked again at every question.
            self.index.replace(Index::from_bytes(Builder::default().finish(self.has_words())).ok());
            return Ok(T::default());
        }
        let indexer = self.indexer()?;
        // Whoever has the lock may be changing the files, and an index of the old ones would hide their rule.
        let lock = self.store.lock_if_free();
        (indexer.rebuild)(self, &self.listing(), None, lock.has_lock())?;
        self.index.borrow().as_ref().map_or(Ok(T::default()), question)
    }

    /// Catches up with changes that were made by hand. It looks at every file's size and time.
    pub fn revalidate(&self) -> Result<()> {
        if self.use_index_if_current(&self.listing()) {
            return Ok(());
        }
        let lock = self.store.lock();
        self.catch_up(lock.is_ok())
    }

    /// As [`Self::revalidate`]. Only the holder of the store's lock may `save` the result.
    pub(super) fn catch_up(&self, save: bool) -> Result<()> {
        let listing = self.listing();
        if self.use_index_if_current(&listing) {
            return Ok(());
        }
        (self.indexer()?.rebuild)(self, &listing, self.open(&self.index_path).filter(Index::is_sound), save)?;
        if save && self.team.is_none() && self.folder.is_dir() {
            // Derived, like the index: failing to write it must not stop the rules from being read.
            let _ = memory_md::write(self);
        }
        Ok(())
    }

    fn use_index_if_current(&self, listing: &Listing) -> bool {
        let stamp = listing.iter().fold(0, |sum: u64, file| sum.wrapping_add(file.stamp));
        let index = self.open(&self.index_path);
        let is_current = match &index {
            Some(index) => index.stamp == stamp && index.is_sound(),
            None => listing.is_empty() && !self.index_path.exists(),
        };
        self.index.replace(index.filter(|_| is_current));
        is_current
    }

    pub(super) fn rebuild(&self, listing: &Listing, old: Option<Index>, save: bool) -> Result<()> {
        let (unfinished, mut last_kept) = (self.index_path.with_extension("unfinished"), Instant::now());
        let old = self.open(&unfinished).filter(Index::is_sound).or(old);
        let listed: HashSet<u64> = listing.iter().map(|file| file.stamp).collect();
        let reused = old.and_then(|old| Builder::reusing(&old, |stamp| listed.contains(&stamp)).ok());
        let mut builder = reused.unwrap_or_default();
        let known: HashSet<u64> = builder.stamps().collect();
        let side = if self.team.is_some() { Default::default() } else { SideFingerprints::read(&self.folder) };
        let mut new: Vec<&Listed> = listing.iter().filter(|file| !known.contains(&file.stamp)).collect();
        // Threads list in any order.
        new.sort_unstable_by_key(|file| &file.name);
        for Listed { stamp, name, modified } in new {
            // What is left out keeps the index from being current, so the next prompt goes on from here.
            if self.team.as_ref().is_some_and(TeamShelf::is_out_of_time) {
                break;
            }
            let words = self.indexer()?.word_keys;
            indexer::add(&mut builder, indexer::read_record(self, name, &side), *stamp, *modified, words)?;
            if save && last_kept.elapsed() > PROGRESS_INTERVAL {
                let _ = files::replace_derived(&unfinished, &builder.clone().finish(self.has_words()));
                last_kept = Instant::now();
            }
        }
        let bytes = builder.finish(self.has_words());
        let is_saved = save && replace_or_remove(&self.index_path, &bytes).is_ok();
        if is_saved {
            let _ = fs::remove_file(unfinished);
        }
        let saved = is_saved.then(|| self.open(&self.index_path)).flatten();
        self.index.replace(Some(saved.map_or_else(|| Index::from_bytes(bytes), Ok)?));
        Ok(())
    }

    pub fn path_of(&self, rule: &Rule) -> PathBuf {
        self.folder.join(&rule.file)
    }

    /// A path on this shelf that no file has, archived or not.
    pub fn free_path(&self, stem: &str, is_taken: impl Fn(&Path) -> bool) -> PathBuf {
        let is_free = |name: &String| {
            ["", rule_file::ARCHIVED].iter().all(|prefix| !is_taken(&self.folder.join(format!("{prefix}{name}"))))
        };
        let mut names = (1..).map(|n| if n == 1 { format!("{stem}.md") } else { format!("{stem}_{n}.md") });
        self.folder.join(names.find(is_free).unwrap_or_default())
    }

    pub fn holds(&self, path: &Path) -> bool {
        path.parent() == Some(&self.folder)
    }
}

/// On a full disk the old one goes, as tool calls would trust it.
fn replace_or_remove(index: &Path, bytes: &[u8]) -> Result<()> {
    files::replace_derived(index, bytes).inspect_err(|_| drop(fs::remove_file(index)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::environment::Environment;

    #[test]
    fn only_the_holder_of_the_lock_writes_the_index() {
        let folder = tempfile::tempdir().unwrap();
        let env = Environment::with(&[("TELLONCE_HOME", folder.path().to_str().unwrap())]);
        let shelf = || {
            Shelf::new(
                &Store::open(&env).unwrap().indexing(Some(Indexer::OF_CHECKS)),
                ShelfKind::Global,
                folder.path().join("memory"),
            )
        };
        let rule = |n: u8| format!("---\natomic_id: tool-pref-00{n}\ndescription: Be brief\n---\n");
        let writer = [shelf()];
        files::replace(&writer[0].folder.join("a.md"), rule(1).as_bytes()).unwrap();
        let mut transaction = writer[0].store.begin(&writer).unwrap();
        for left_behind in [None, Some(b"damaged".to_vec())] {
            let path = &writer[0].index_path;
            left_behind.as_ref().map_or_else(|| fs::remove_file(path), |bytes| fs::write(path, bytes)).unwrap();
            assert_eq!(shelf().size().unwrap(), 1);
            assert_eq!(fs::read(path).ok(), left_behind);
        }
        transaction.write(&writer[0].folder.join("b.md"), rule(2)).unwrap();
        transaction.commit("a rule", chrono::Utc::now()).unwrap();
        assert_eq!(shelf().size().unwrap(), 2);

        fs::remove_file(&writer[0].index_path).unwrap();
        assert_eq!((shelf().size().unwrap(), writer[0].index_path.exists()), (2, true));
    }

    #[test]
    fn an_index_without_words_serves_only_those_who_need_none() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&Environment::with(&[("TELLONCE_HOME", folder.path().to_str().unwrap())])).unwrap();
        let shelf =
            |indexer| Shelf::new(&store.clone().indexing(indexer), ShelfKind::Global, folder.path().join("memory"));
        let (of_checks, of_words) = (Some(Indexer::OF_CHECKS), Some(Indexer::with_words(|_| vec![Key::FillsProfile])));
        let file = folder.path().join("memory/a.md");
        files::replace(&file, b"---\natomic_id: tool-pref-001\ndescription: Be brief\n---\n").unwrap();
        assert!(shelf(None).size().unwrap_err().to_string().contains("has no index"));
        let counts = [of_checks, None, of_words, of_checks].map(|it| shelf(it).count(&Key::FillsProfile).unwrap());
        assert_eq!(counts, [0, 0, 1, 1]);

        fs::remove_file(&shelf(None).index_path).unwrap();
        assert_eq!(shelf(of_checks).size().unwrap(), 1);
        fs::remove_file(file).unwrap();
        shelf(of_words).revalidate().unwrap();
        assert_eq!(shelf(of_checks).size().unwrap(), 0);
    }
}
