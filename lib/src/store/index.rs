//! The compiled index of one shelf. A tool call reads a few hundred bytes of it, however many rules there are.
//!
//! A header, a table of entries, a sorted table of (key, entry), where in that table each bucket of keys starts, then
//! each entry's rule as JSON. All numbers are little-endian `u64`.

use std::fs::File;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::base::text::{hash, stable_hash};
use crate::rules::key::Key;
use crate::rules::rule::Rule;

const HEADER_BYTES: u64 = 5 * 8;
const ENTRY_BYTES: u64 = 6 * 8;
const KEY_BYTES: u64 = 2 * 8;
const KEYS_PER_BUCKET: u64 = 16;
/// Raised whenever the layout changes, or a rule gets other keys.
const REVISION: u64 = 9;

/// One file of the shelf.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry {
    /// Changes whenever the file does.
    pub stamp: u64,
    /// 1 to 3 for a rule that is shown to the agent, else 0.
    pub tier: u8,
    /// Later rules are greater.
    pub recency: u64,
    offset: u64,
    length: u64,
    checksum: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    pub rule: Option<Rule>,
    pub problem: Option<String>,
}

enum Source {
    File(File),
    Memory(Vec<u8>),
}

impl Source {
    fn read(&self, offset: u64, length: u64) -> Result<Vec<u8>> {
        let mut bytes = vec![0; length as usize];
        match self {
            #[cfg(unix)]
            Source::File(file) => std::os::unix::fs::FileExt::read_exact_at(file, &mut bytes, offset)?,
            #[cfg(not(unix))]
            Source::File(file) => {
                let mut file: &File = file;
                std::io::Seek::seek(&mut file, std::io::SeekFrom::Start(offset))?;
                std::io::Read::read_exact(&mut file, &mut bytes)?;
            }
            Source::Memory(all) => {
                std::io::Read::read_exact(&mut all.get(offset as usize..).unwrap_or_default(), &mut bytes)?
            }
        }
        Ok(bytes)
    }
}

pub struct Index {
    source: Source,
    length: u64,
    /// The sum of the entries' stamps.
    pub stamp: u64,
    pub entries: u64,
    /// Whether it has the keys that take a sentence reader.
    pub has_words: bool,
    keys: u64,
    checksum: u64,
}

/// An index is of no use to another build, whose vocabulary may give other keys.
fn magic(has_words: bool) -> u64 {
    hash(&(
        "tellonce index",
        REVISION,
        has_words,
        env!("CARGO_PKG_VERSION"),
        crate::action::shell::tools::VOCABULARY_BYTES,
    ))
}

fn number_of(key: &Key) -> u64 {
    // FNV leaves the high bits, which choose the bucket, poorly mixed.
    hash(&key).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

fn buckets(keys: u64) -> u64 {
    keys / KEYS_PER_BUCKET + 1
}

/// Buckets are in the order of their keys.
fn bucket_of(key: u64, keys: u64) -> u64 {
    ((u128::from(key) * u128::from(buckets(keys))) >> 64) as u64
}

fn numbers(bytes: &[u8]) -> Vec<u64> {
    bytes.as_chunks().0.iter().map(|chunk| u64::from_le_bytes(*chunk)).collect()
}

fn checksum(so_far: u64, numbers: impl IntoIterator<Item = u64>) -> u64 {
    numbers.into_iter().fold(so_far, |sum, number| (sum ^ number).wrapping_mul(0x100_0000_01b3).rotate_left(23))
}

fn entry([stamp, tier, recency, offset, length, checksum]: [u64; 6]) -> Entry {
    Entry { stamp, tier: tier as u8, recency, offset, length, checksum }
}

impl Index {
    pub fn open(path: &Path) -> Option<Self> {
        let file = File::open(path).ok()?;
        Self::from_source(file.metadata().ok()?.len(), Source::File(file)).ok()
    }

    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        Self::from_source(bytes.len() as u64, Source::Memory(bytes))
    }

    fn from_source(length: u64, source: Source) -> Result<Self> {
        let header = source.read(0, HEADER_BYTES)?;
        let [found, stamp, entries, keys, checksum] = numbers(&header)[..] else {
            unreachable!("the header has five numbers")
        };
        let has_words = found == magic(true);
        let index = Self { source, length, has_words, stamp, entries, keys, checksum };
        ensure!(
            found == magic(has_words) && entries < length && keys < length && index.records_start() <= length,
            "not an index"
        );
        Ok(index)
    }

    fn keys_start(&self) -> u64 {
        HEADER_BYTES + self.entries * ENTRY_BYTES
    }

    fn buckets_start(&self) -> u64 {
        self.keys_start() + self.keys * KEY_BYTES
    }

    fn records_start(&self) -> u64 {
        self.buckets_start() + (buckets(self.keys) + 1) * 8
    }

    fn read(&self, offset: u64, length: u64) -> Result<Vec<u8>> {
        ensure!(offset.saturating_add(length) <= self.length, "the index is damaged");
        self.source.read(offset, length)
    }

    /// Reads all the tables, so it is for when the shelf is looked over, not for each tool call.
    pub fn is_sound(&self) -> bool {
        let mut pieces = self.pieces(HEADER_BYTES..self.records_start());
        pieces.try_fold(1, |sum, piece| Some(checksum(sum, piece.ok()?))) == Some(self.checksum)
    }

    /// The numbers of a table, without holding all of it.
    fn pieces(&self, range: Range<u64>) -> impl Iterator<Item = Result<Vec<u64>>> {
        const PIECE_BYTES: u64 = 1024 * KEY_BYTES;
        let starts = range.clone().step_by(PIECE_BYTES as usize);
        starts.map(move |start| Ok(numbers(&self.read(start, PIECE_BYTES.min(range.end - start))?)))
    }

    pub fn entries(&self) -> Result<Vec<Entry>> {
        Ok(numbers(&self.read(HEADER_BYTES, self.entries * ENTRY_BYTES)?)
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(entry)
            .collect())
    }

    /// The positions of the entries that have a key.
    pub fn find(&self, key: &Key) -> Result<Vec<u64>> {
        let wanted = number_of(key);
        let bounds = numbers(&self.read(self.buckets_start() + bucket_of(wanted, self.keys) * 8, 16)?);
        let (start, end) = (bounds[0], bounds[1]);
        ensure!(start <= end && end <= self.keys, "the index is damaged");
        let pairs = numbers(&self.read(self.keys_start() + start * KEY_BYTES, (end - start) * KEY_BYTES)?);
        let pairs: &[[u64; 2]] = pairs.as_chunks().0;
        let belongs = |[key, _]: &[u64; 2]| bucket_of(*key, self.keys) == bucket_of(wanted, self.keys);
        ensure!(pairs.iter().all(belongs), "the index is damaged");
        Ok(pairs.iter().filter(|[key, _]| *key == wanted).map(|[_, position]| *position).collect())
    }

    pub fn record_at(&self, position: u64) -> Result<Record> {
        ensure!(position < self.entries, "the index is damaged");
        let fields = numbers(&self.read(HEADER_BYTES + position * ENTRY_BYTES, ENTRY_BYTES)?);
        self.record(&entry(*fields.first_chunk().context("the index is damaged")?))
    }

    pub fn record(&self, entry: &Entry) -> Result<Record> {
        Ok(serde_json::from_slice(&self.record_bytes(entry)?)?)
    }

    fn record_bytes(&self, entry: &Entry) -> Result<Vec<u8>> {
        let bytes = self.read(self.records_start().saturating_add(entry.offset), entry.length)?;
        ensure!(stable_hash(&bytes) == entry.checksum, "the index is damaged");
        Ok(bytes)
    }
}

#[derive(Clone, Default)]
pub struct Builder {
    entries: Vec<Entry>,
    keys: Vec<[u64; 2]>,
    records: Vec<u8>,
}

impl Builder {
    /// Starts from the entries of an older index whose stamps `is_current` accepts.
    pub fn reusing(old: &Index, is_current: impl Fn(u64) -> bool) -> Result<Self> {
        let mut builder = Self::default();
        let mut new_positions = Vec::new();
        for entry in old.entries()? {
            let bytes = is_current(entry.stamp).then(|| old.record_bytes(&entry).ok()).flatten();
            new_positions.push(bytes.map(|bytes| builder.push(entry, &bytes)));
        }
        let moved = |&[key, position]: &[u64; 2]| Some([key, (*new_positions.get(position as usize)?)?]);
        for piece in old.pieces(old.keys_start()..old.buckets_start()) {
            builder.keys.extend(piece?.as_chunks().0.iter().filter_map(moved));
        }
        Ok(builder)
    }

    pub fn stamps(&self) -> impl Iterator<Item = u64> {
        self.entries.iter().map(|entry| entry.stamp)
    }

    pub fn add(&mut self, stamp: u64, tier: u8, recency: u64, keys: &[Key], record: &Record) -> Result<()> {
        let bytes = serde_json::to_vec(record)?;
        let position =
            self.push(Entry { stamp, tier, recency, offset: 0, length: 0, checksum: stable_hash(&bytes) }, &bytes);
        self.keys.extend(keys.iter().map(|key| [number_of(key), position]));
        Ok(())
    }

    fn push(&mut self, entry: Entry, bytes: &[u8]) -> u64 {
        self.entries.push(Entry { offset: self.records.len() as u64, length: bytes.len() as u64, ..entry });
        self.records.extend(bytes);
        self.entries.len() as u64 - 1
    }

    pub fn finish(mut self, has_words: bool) -> Vec<u8> {
        self.keys.sort_unstable();
        self.keys.dedup();
        let fields = |it: &Entry| [it.stamp, it.tier.into(), it.recency, it.offset, it.length, it.checksum];
        let keys = self.keys.len() as u64;
        let start_of = |bucket| self.keys.partition_point(|[key, _]| bucket_of(*key, keys) < bucket) as u64;
        let tables = self.entries.iter().flat_map(fields).chain(self.keys.iter().flatten().copied());
        let tables = tables.chain((0..=buckets(keys)).map(start_of));
        let stamp = self.stamps().fold(0, u64::wrapping_add);
        let header = [magic(has_words), stamp, self.entries.len() as u64, keys, checksum(1, tables.clone())];
        // In place, as a second copy of a large shelf would be most of a hook's memory.
        let head = header.into_iter().chain(tables);
        self.records.splice(0..0, std::iter::repeat_n(0, head.clone().count() * 8));
        self.records.as_chunks_mut().0.iter_mut().zip(head).for_each(|(bytes, number)| *bytes = number.to_le_bytes());
        self.records
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn built(random: &mut fastrand::Rng, count: u64) -> (Vec<u8>, Vec<Vec<Key>>) {
        let keys: Vec<Vec<Key>> =
            (0..count).map(|_| vec![Key::Problem, Key::Word(random.u8(..40).to_string())]).collect();
        let mut builder = Builder::default();
        for (n, keys) in keys.iter().enumerate() {
            builder.add(n as u64, 1, 0, keys, &Record { rule: None, problem: Some(n.to_string()) }).unwrap();
        }
        (builder.finish(true), keys)
    }

    #[test]
    fn a_key_finds_exactly_its_entries_also_after_some_are_dropped() {
        let mut random = fastrand::Rng::with_seed(6);
        for count in [0, 1, 128, 129, 700] {
            let (bytes, keys) = built(&mut random, count);
            let kept = |stamp: u64| !stamp.is_multiple_of(7);
            let index =
                Index::from_bytes(Builder::reusing(&Index::from_bytes(bytes).unwrap(), kept).unwrap().finish(true))
                    .unwrap();
            for key in (0..41).map(|n| Key::Word(n.to_string())).chain([Key::Problem]) {
                let found: Vec<String> = index
                    .find(&key)
                    .unwrap()
                    .into_iter()
                    .map(|at| index.record_at(at).unwrap().problem.unwrap())
                    .collect();
                let expected = (0..count).filter(|n| kept(*n) && keys[*n as usize].contains(&key));
                assert_eq!(found, expected.map(|n| n.to_string()).collect::<Vec<_>>());
            }
        }
    }

    #[test]
    fn any_damage_past_the_stamp_is_noticed() {
        let mut random = fastrand::Rng::with_seed(7);
        let (bytes, _) = built(&mut random, 20);
        for _ in 0..500 {
            let mut damaged = bytes.clone();
            damaged[random.usize(16..bytes.len())] ^= random.u8(1..);
            let reads = |index: Index| {
                index.is_sound() && index.entries().unwrap().iter().all(|entry| index.record(entry).is_ok())
            };
            assert!(!Index::from_bytes(damaged).is_ok_and(reads));
        }
    }
}
