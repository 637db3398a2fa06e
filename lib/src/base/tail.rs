//! Reads a growing file from its end, and no further back than the reader goes.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

/// What is sought is nearly always in the last lines, and fresh memory costs more than a second read.
const FIRST_READ: u64 = 4 << 10;

/// The whole lines within the last `limit` bytes of a file, the last first; none if it cannot be read.
pub fn lines(path: &Path, limit: u64) -> impl Iterator<Item = String> + use<> {
    // A pipe or a device could block.
    let length = fs::metadata(path).ok().filter(fs::Metadata::is_file).map_or(0, |metadata| metadata.len());
    // One byte more shows whether the window opens on the start of a line.
    let floor = length.saturating_sub(limit.saturating_add(1));
    let file = (length > 0).then(|| File::open(path).ok()).flatten();
    Backwards { file, floor, position: length, unread: Vec::new() }.filter(|line| !line.is_empty())
}

struct Backwards {
    file: Option<File>,
    floor: u64,
    /// Where `unread` begins in the file.
    position: u64,
    unread: Vec<u8>,
}

impl Backwards {
    /// At least doubles what is held, so that a long line costs time in step with its length.
    fn read_more(&mut self) -> Option<()> {
        let length = FIRST_READ.max(self.unread.len() as u64).min(self.position - self.floor);
        self.position -= length;
        self.unread.splice(..0, std::iter::repeat_n(0, length as usize));
        let file = self.file.as_mut()?;
        file.seek(SeekFrom::Start(self.position)).ok()?;
        file.read_exact(&mut self.unread[..length as usize]).ok()
    }
}

impl Iterator for Backwards {
    type Item = String;

    fn next(&mut self) -> Option<String> {
        while self.file.is_some() {
            if let Some(at) = memchr::memrchr(b'\n', &self.unread) {
                let line = text(&self.unread[at + 1..]);
                self.unread.truncate(at);
                return Some(line);
            }
            if self.position == self.floor {
                self.file = None;
                return (self.floor == 0).then(|| text(&self.unread));
            }
            if self.read_more().is_none() {
                self.file = None;
            }
        }
        None
    }
}

fn text(line: &[u8]) -> String {
    let line = line.strip_suffix(b"\r").unwrap_or(line);
    // The strict reading is several times as fast.
    str::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line).into_owned(), str::to_owned)
}

#[cfg(test)]
mod tests {
    use crate::base::files;

    #[test]
    fn it_finds_the_lines_that_reading_forwards_does() {
        let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(3));
        let path = folder.path().join("log");
        for _ in 0..200 {
            let longest = [3, 300, 9000][random.usize(..3)];
            let lines: Vec<String> =
                (0..random.usize(..12)).map(|n| format!("é{n}").repeat(random.usize(..longest))).collect();
            let text = lines.join(if random.bool() { "\n" } else { "\r\n" });
            std::fs::write(&path, &text).unwrap();
            let limit = if random.bool() { u64::MAX } else { random.u64(..=text.len() as u64) };
            let forwards = files::read_tail(&path, limit);
            let expected: Vec<&str> = forwards.lines().rev().filter(|line| !line.is_empty()).collect();
            assert_eq!(super::lines(&path, limit).collect::<Vec<_>>(), expected);
        }
        assert_eq!(super::lines(folder.path(), 100).count(), 0);
    }
}
