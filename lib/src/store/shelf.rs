//! One folder of rule files, read through its index.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, UNIX_EPOCH};

use anyhow::Result;
use chrono::Datelike;

use super::index::{Builder, Entry, Index, Record};
use super::project::Project;
use super::rule_file::{self, Loaded, SideFingerprints};
use super::team_shelf::TeamShelf;
use super::{Store, WordKeys, memory_md};
use crate::base::{files, text};
use crate::rules::check::Kind;
use crate::rules::key::Key;
use crate::rules::relation;
use crate::rules::rule::{Enforcement, Rule, ShelfKind, Status, TEAM_PREFIX};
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
    team: Option<TeamShelf>,
}

/// The files of a shelf, by their stamps.
pub(super) type Listing = HashMap<u64, (String, u64), fnv::FnvBuildHasher>;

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

    fn has_words(&self) -> bool {
        self.store.word_keys.is_some()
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
        // Whoever has the lock may be changing the files, and an index of the old ones would hide their rule.
        let lock = self.store.lock_if_free();
        self.rebuild(&self.listing(), None, lock.has_lock())?;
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
        self.rebuild(&listing, self.open(&self.index_path).filter(Index::is_sound), save)?;
        if save && self.team.is_none() && self.folder.is_dir() {
            // Derived, like the index: failing to write it must not stop the rules from being read.
            let _ = memory_md::write(self);
        }
        Ok(())
    }

    fn use_index_if_current(&self, listing: &Listing) -> bool {
        let stamp = listing.keys().fold(0, |sum: u64, stamp| sum.wrapping_add(*stamp));
        let index = self.open(&self.index_path);
        let is_current = match &index {
            Some(index) => index.stamp == stamp && index.is_sound(),
            None => listing.is_empty() && !self.index_path.exists(),
        };
        self.index.replace(index.filter(|_| is_current));
        is_current
    }

    fn listing(&self) -> Listing {
        if let Some(team) = &self.team {
            return team.listing(&self.folder);
        }
        let side = rule_file::SIDE_FILES.map(|name| fs::metadata(self.folder.join(name)).ok().as_ref().map(version));
        let stamped = |entry: fs::DirEntry| {
            let name = entry.file_name().into_string().ok();
            let name =
                name.filter(|name| rule_file::is_rule_file(name) || rule_file::SIDE_FILES.contains(&name.as_str()))?;
            let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
            let version = version(&if is_link { fs::metadata(entry.path()) } else { entry.metadata() }.ok()?);
            // Mixed once more, as the stamps are summed.
            Some((text::hash(&text::hash(&(&name, version, side))), (name, version.0)))
        };
        fs::read_dir(&self.folder).into_iter().flatten().flatten().filter_map(stamped).collect()
    }

    fn rebuild(&self, listing: &Listing, old: Option<Index>, save: bool) -> Result<()> {
        let (unfinished, mut last_kept) = (self.index_path.with_extension("unfinished"), Instant::now());
        let old = self.open(&unfinished).filter(Index::is_sound).or(old);
        let reused = old.and_then(|old| Builder::reusing(&old, |stamp| listing.contains_key(&stamp)).ok());
        let mut builder = reused.unwrap_or_default();
        let known: BTreeSet<u64> = builder.stamps().collect();
        let side = if self.team.is_some() { Default::default() } else { SideFingerprints::read(&self.folder) };
        for (stamp, (name, modified)) in listing.iter().filter(|(stamp, _)| !known.contains(stamp)) {
            // What is left out keeps the index from being current, so the next prompt goes on from here.
            if self.team.as_ref().is_some_and(TeamShelf::is_out_of_time) {
                break;
            }
            let record = self.read_record(name, &side);
            let mut keys = record.rule.as_ref().map(|rule| keys_of(rule, self.store.word_keys)).unwrap_or_default();
            let record = Record { rule: record.rule.map(fit_for_index), ..record };
            let rule = record.rule.as_ref();
            keys.extend(record.problem.as_ref().map(|_| Key::Problem));
            let tier = rule.filter(|rule| rule.status == Status::Active).map_or(0, |rule| rule.tier);
            builder.add(*stamp, tier, rule.map_or(0, |rule| recency(rule, *modified)), &keys, &record)?;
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

    fn read_record(&self, name: &str, side: &SideFingerprints) -> Record {
        let path = self.folder.join(name);
        let parts = |loaded: Result<Loaded>| match loaded {
            Ok(loaded) => (Some(loaded.rule), loaded.problem.map(|problem| format!("{}: {problem}", path.display()))),
            Err(error) => (None, Some(format!("{error:#}. {SKIPPED}"))),
        };
        let (rule, problem) = match &self.team {
            Some(team) if name.is_empty() => (None, team.problem(&self.folder)),
            Some(team) => parts(team.load(&path)),
            None if rule_file::is_rule_file(name) => parts(rule_file::load(&path, self.kind, side)),
            None => (None, side.problems.iter().find(|problem| problem.contains(name)).cloned()),
        };
        let fit_to_show = |problem: String| text::clip(&text::one_line(&crate::base::redact::redact(&problem)), 600);
        Record { rule, problem: problem.map(fit_to_show) }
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

fn fit_for_index(mut rule: Rule) -> Rule {
    rule.fingerprint.examples = Default::default();
    if let Cow::Owned(safe) = rule.fingerprint.redacted() {
        (rule.fingerprint, rule.is_redacted) = (safe, true);
    }
    rule
}

fn keys_of(rule: &Rule, word_keys: Option<WordKeys>) -> Vec<Key> {
    let file = if rule.shelf == ShelfKind::Team { format!("{TEAM_PREFIX}{}", rule.file) } else { rule.file.clone() };
    let names = [&*rule.atomic_id, &file].into_iter().chain(rule.uid.as_deref());
    let mut keys: Vec<Key> = names.map(|name| Key::Name(name.to_lowercase())).collect();
    if rule.status == Status::Active {
        let checks = &rule.fingerprint.checks;
        let in_force = checks.iter().filter(|_| rule.enforcement != Enforcement::Off);
        keys.extend(in_force.flat_map(|check| check.kind.judge().subjects()).map(Key::Watches));
        keys.extend(relation::keys_about(&rule.fingerprint));
        keys.push(Key::Wording(rule.description.clone()));
        keys.extend(rule.overrides.iter().cloned().map(Key::Overrides));
        keys.extend(rule.folder().map(|folder| Key::Folder(folder.to_owned())));
        keys.extend(rule.cited_line().map(|_| Key::CitesAFile));
        keys.extend(checks.iter().any(|check| matches!(check.kind, Kind::Order(_))).then_some(Key::HasOrderCheck));
        keys.extend(rule.is_reworded.then_some(Key::Reworded));
        keys.extend(word_keys.into_iter().flat_map(|of| of(rule)));
    }
    keys
}

/// The day that it was created, and within a day when its file was written. The newest rule is always shown,
/// which a team rule cannot claim by its date.
fn recency(rule: &Rule, modified_micros: u64) -> u64 {
    let day = rule.created.filter(|_| rule.shelf != ShelfKind::Team);
    let days_since_2020 = day.map_or(0, |day| (day.num_days_from_ce() - 737_425).clamp(0, (1 << 15) - 1) as u64);
    days_since_2020 << 49 | (modified_micros / 16) & ((1 << 49) - 1)
}

/// When a file was written, in microseconds, and what else shows that it is not the same file.
pub(super) fn version(metadata: &Metadata) -> (u64, u64, (u64, i64)) {
    let modified = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    #[cfg(unix)]
    let identity = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ino(), metadata.ctime() ^ metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let identity = (0, 0);
    (modified.map_or(0, |age| age.as_micros() as u64), metadata.len(), identity)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::environment::Environment;

    #[test]
    fn only_the_holder_of_the_lock_writes_the_index() {
        let folder = tempfile::tempdir().unwrap();
        let env = Environment::with(&[("TELLONCE_HOME", folder.path().to_str().unwrap())]);
        let shelf = || Shelf::new(&Store::open(&env).unwrap(), ShelfKind::Global, folder.path().join("memory"));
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
}
