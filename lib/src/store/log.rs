//! JSON Lines logs: appended under a lock, and rotated into numbered segments.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::{files, tail};

const SEGMENT_BYTES: u64 = 1 << 20;
const RECHECKED_BYTES: u64 = 256 << 10;

#[derive(Clone, Debug)]
pub struct Log {
    path: PathBuf,
}

impl Log {
    pub fn new(path: PathBuf) -> Self {
        Self { path }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn append(&self, record: &impl Serialize) -> Result<()> {
        // One write to a file opened for appending is whole by itself, so a stuck lock only delays rotation.
        let lock = self.lock(Duration::from_millis(100));
        let line = serde_json::to_string(record)? + "\n";
        let length = files::append_lines(&self.path, &line)?;
        // The holder may have been rewriting the file, and have replaced it before the line went in.
        if lock.is_err() && !self.latest_lines(RECHECKED_BYTES + line.len() as u64).any(|it| it == line.trim_end()) {
            files::append_lines(&self.path, &line)?;
        }
        if length > SEGMENT_BYTES && lock.is_ok() {
            let number = self.rotated().last().map_or(1, |number| number + 1);
            fs::rename(&self.path, self.segment(number))
                .with_context(|| format!("cannot rotate {}", self.path.display()))?;
        }
        Ok(())
    }

    fn lock(&self, patience: Duration) -> Result<File> {
        files::open_locked(&self.path.with_extension("jsonl.lock"), patience)
    }

    fn segment(&self, number: u64) -> PathBuf {
        self.path.with_extension(format!("{number:06}.jsonl"))
    }

    /// The numbers of the segments, in order.
    fn rotated(&self) -> Vec<u64> {
        let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
        let number = |entry: fs::DirEntry| {
            entry.file_name().to_str()?.strip_prefix(&*stem)?.strip_prefix('.')?.strip_suffix(".jsonl")?.parse().ok()
        };
        let entries = self.path.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
        let mut numbers: Vec<u64> = entries.filter_map(number).collect();
        numbers.sort_unstable();
        numbers
    }

    /// Oldest first.
    pub fn segments(&self) -> Vec<PathBuf> {
        self.rotated().into_iter().map(|number| self.segment(number)).chain([self.path.clone()]).collect()
    }

    /// The records within about the last `bytes` whose line holds `mention`, oldest first.
    pub fn recent<T: DeserializeOwned>(&self, bytes: u64, mention: &str) -> Vec<T> {
        let mention = memchr::memmem::Finder::new(mention);
        let lines = self.latest_lines(bytes).filter(|line| mention.find(line.as_bytes()).is_some());
        let mut records: Vec<T> = lines.filter_map(|line| serde_json::from_str(&line).ok()).collect();
        records.reverse();
        records
    }

    /// The records within about the last `bytes`, the latest first, and read only as they are asked for.
    pub fn latest<T: DeserializeOwned>(&self, bytes: u64) -> impl Iterator<Item = T> {
        self.latest_lines(bytes).filter_map(|line| serde_json::from_str(&line).ok())
    }

    fn latest_lines(&self, bytes: u64) -> impl Iterator<Item = String> {
        let missing = bytes.saturating_sub(fs::metadata(&self.path).map_or(0, |metadata| metadata.len()));
        let previous = std::iter::once_with(move || (missing > 0).then(|| self.rotated().pop())?).flatten();
        tail::lines(&self.path, bytes)
            .chain(previous.flat_map(move |number| tail::lines(&self.segment(number), missing)))
    }

    /// Every record, oldest first, one line in memory at a time. A damaged line costs only itself.
    pub fn all<T: DeserializeOwned>(&self) -> impl Iterator<Item = T> + use<T> {
        let files = self.segments().into_iter().filter_map(|path| File::open(path).ok());
        let lines = files.flat_map(|file| BufReader::new(file).split(b'\n').map_while(Result::ok));
        lines.filter_map(|line| serde_json::from_slice(&line).ok())
    }

    /// Deletes all but so many of the latest full segments.
    pub fn keep_latest(&self, segments: usize) -> Result<()> {
        self.rotated()
            .iter()
            .rev()
            .skip(segments)
            .try_for_each(|number| files::remove_if_present(&self.segment(*number)))
    }

    /// Lets `change` edit each record, or drop it by returning false. Lines that are not JSON stay as they are.
    pub fn rewrite(&self, change: impl Fn(&mut serde_json::Value) -> bool) -> Result<()> {
        let line = |line: &str| match serde_json::from_str(line) {
            Ok(mut record) => change(&mut record).then(|| format!("{record}\n")),
            Err(_) => Some(format!("{line}\n")),
        };
        self.segments()
            .iter()
            .try_for_each(|path| self.rewrite_segment(path, |text| text.lines().filter_map(line).collect()))
    }

    /// `change` is given whole lines.
    pub fn rewrite_segment(&self, path: &Path, change: impl Fn(&str) -> String) -> Result<()> {
        if !path.is_file() {
            return Ok(());
        }
        let _lock = self.lock(Duration::from_secs(5))?;
        let Ok(mut old) = File::open(path) else { return Ok(()) };
        let mut read_on = || -> Result<String> {
            let mut bytes = Vec::new();
            old.read_to_end(&mut bytes).with_context(|| format!("cannot read {}", path.display()))?;
            Ok(files::decode_for_search(&bytes))
        };
        let before = read_on()?;
        let after = change(&before);
        if after == before {
            return Ok(());
        }
        if after.is_empty() && path != self.path {
            files::remove_if_present(path)
        } else {
            files::replace(path, after.as_bytes())
        }?;
        // From hooks that could not wait for the lock.
        let late = change(&read_on()?);
        if late.is_empty() { Ok(()) } else { files::append_lines(path, &late).map(drop) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writers_at_once_lose_nothing_across_rotations() {
        let folder = tempfile::tempdir().unwrap();
        let log = &Log::new(folder.path().join("a.jsonl"));
        std::thread::scope(|scope| {
            for writer in 0..4 {
                let mut random = fastrand::Rng::with_seed(writer);
                scope.spawn(move || {
                    (0..50).for_each(|n| log.append(&(writer * 50 + n, "x".repeat(random.usize(..30_000)))).unwrap())
                });
            }
        });
        let mut numbers: Vec<u64> = log.all::<(u64, String)>().map(|record| record.0).collect();
        numbers.sort();
        assert_eq!(numbers, (0..200).collect::<Vec<_>>());
        assert!(log.segments().len() > 2);
    }

    #[test]
    fn a_line_that_could_not_wait_for_a_rewrite_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let log = Log::new(folder.path().join("a.jsonl"));
        [1, 2].iter().for_each(|number| log.append(number).unwrap());
        log.rewrite(|number| *number != 1 || log.append(&3).is_err()).unwrap();
        assert_eq!(log.all::<u8>().collect::<Vec<_>>(), [2, 3]);
    }

    #[test]
    fn a_torn_line_costs_only_itself() {
        let folder = tempfile::tempdir().unwrap();
        let log = Log::new(folder.path().join("a.jsonl"));
        fs::write(log.path(), "[1]\n[2").unwrap();
        log.append(&[3]).unwrap();
        assert_eq!(log.recent::<[u8; 1]>(100, ""), [[1], [3]]);
    }
}
