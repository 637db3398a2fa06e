//! Reading and writing files safely. The only module that names `fs2`.

use std::fs::{self, File, OpenOptions};
use std::io::{ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail, ensure};
use tempfile::NamedTempFile;

use crate::base::waiting::Wait;

/// How the name of a file begins until it is complete. Only a crash leaves one behind.
pub const DRAFT_PREFIX: &str = ".draft-";

/// Creates a folder, and its missing parents, that only this user can open.
pub fn private_dir(path: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).with_context(|| format!("cannot create {}", path.display()))
}

/// Replaces a file by rename, after a sync, so that a crash leaves the old content or the new.
/// A symbolic link stays a link, and an existing file keeps its permissions.
pub fn replace(path: &Path, content: &[u8]) -> Result<()> {
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    write_beside_and_rename(&target, content, true).with_context(|| format!("cannot write {}", path.display()))
}

/// As [`replace`], without the sync: for files that can be made again.
pub fn replace_derived(path: &Path, content: &[u8]) -> Result<()> {
    write_beside_and_rename(path, content, false).with_context(|| format!("cannot write {}", path.display()))
}

/// A new file that is deleted unless it is given its name.
pub fn draft_in(folder: &Path) -> Result<NamedTempFile> {
    private_dir(folder)?;
    Ok(tempfile::Builder::new().prefix(DRAFT_PREFIX).tempfile_in(folder)?)
}

fn write_beside_and_rename(path: &Path, content: &[u8], durable: bool) -> Result<()> {
    let mut draft = draft_in(path.parent().context("the path has no folder")?)?;
    draft.write_all(content)?;
    if durable {
        if let Ok(existing) = fs::metadata(path) {
            draft.as_file().set_permissions(existing.permissions())?;
        }
        draft.as_file().sync_data()?;
    }
    // Not `persist`, which on Windows cannot replace a file that someone has open.
    let (_, written) = draft.keep()?;
    Ok(fs::rename(&written, path).inspect_err(|_| drop(fs::remove_file(&written)))?)
}

/// A file's bytes, or `None` if there is no such file.
pub fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
    }
}

/// What a folder holds, by name; nothing if it cannot be read.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()).collect();
    paths.sort();
    paths
}

pub fn json_in(folder: &Path) -> Vec<PathBuf> {
    children(folder).into_iter().filter(|path| path.extension().is_some_and(|it| it == "json")).collect()
}

/// Through links too, as `CLAUDE.md` is often one to `AGENTS.md`.
pub fn is_within(path: &Path, place: &Path) -> bool {
    let real = path.canonicalize().ok().zip(place.canonicalize().ok());
    path.starts_with(place) || real.is_some_and(|(path, place)| path.starts_with(place))
}

pub fn remove_if_present(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => {
            Err(error).with_context(|| format!("cannot delete {}", path.display()))
        }
        _ => Ok(()),
    }
}

/// The text of a regular file of at most `limit` bytes.
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    decode_text(&read_regular(path, limit)?).with_context(|| format!("cannot read {}", path.display()))
}

/// As [`read_text`], for a file of any size that may be missing.
pub fn read_text_if_present(path: &Path) -> Result<Option<String>> {
    let text = read_if_present(path)?.map(|bytes| decode_text(&bytes)).transpose();
    text.with_context(|| format!("cannot read {}", path.display()))
}

/// Never opens a pipe or a device, which could block.
pub fn read_regular(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let metadata = fs::metadata(path).with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(metadata.is_file(), "{} is not a regular file", path.display());
    ensure!(metadata.len() <= limit, "{} is larger than the limit of {} KB", path.display(), limit / 1024);
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// UTF-8, or UTF-16 with its byte order mark.
pub fn decode_text(bytes: &[u8]) -> Result<String> {
    let (text, has_errors) = decode(bytes);
    let fault = text.find('\0').map(|at| (at, "has a NUL"));
    let fault = fault.or_else(|| has_errors.then(|| (text.find('\u{fffd}').unwrap_or(0), "is in another encoding")));
    let Some((at, fault)) = fault else { return Ok(text) };
    let line = text[..at].matches('\n').count() + 1;
    bail!("it is not UTF-8 or UTF-16 text, as line {line} {fault}; save it as UTF-8")
}

/// For text that is only searched and never written back, as a project's source is: a stray byte must not hide the
/// rest from a check.
pub fn decode_for_search(bytes: &[u8]) -> String {
    decode(bytes).0
}

fn decode(bytes: &[u8]) -> (String, bool) {
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(bytes);
    (text.into_owned(), has_errors)
}

/// The whole lines within the last `limit` bytes of a file; nothing if it cannot be read.
pub fn read_tail(path: &Path, limit: u64) -> String {
    let read = || -> std::io::Result<String> {
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Ok(String::new());
        }
        // One byte more shows whether the window opens on the start of a line.
        let start = metadata.len().saturating_sub(limit.saturating_add(1));
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(start))?;
        let mut bytes = Vec::with_capacity((metadata.len() - start) as usize);
        file.read_to_end(&mut bytes)?;
        let cut = if start == 0 { 0 } else { bytes.iter().position(|&b| b == b'\n').map_or(bytes.len(), |at| at + 1) };
        Ok(decode_for_search(&bytes[cut..]))
    };
    read().unwrap_or_default()
}

/// Opens a file that only this user can read, creating it and its folder if need be.
pub fn open_private(path: &Path, options: &mut OpenOptions) -> Result<File> {
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
    options.create(true);
    let opened = match (options.open(path), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == ErrorKind::NotFound => {
            private_dir(folder)?;
            options.open(path)
        }
        (opened, _) => opened,
    };
    opened.with_context(|| format!("cannot open {}", path.display()))
}

/// Opens a file for reading and writing, with an exclusive lock that lasts until it is closed.
///
/// A hook must not hang, so this gives up on a holder that has kept the lock for longer than `patience`.
/// A queue that is moving, as the file's time shows, is waited for longer.
pub fn open_locked(path: &Path, patience: Duration) -> Result<File> {
    let file = open_private(path, OpenOptions::new().read(true).write(true).truncate(false))?;
    let mut wait = Wait::new(patience);
    while let Err(error) = fs2::FileExt::try_lock_exclusive(&file) {
        if error.raw_os_error() != fs2::lock_contended_error().raw_os_error() {
            return Err(error).with_context(|| format!("cannot lock {}", path.display()));
        }
        if !wait.pause(file.metadata().and_then(|metadata| metadata.modified()).ok()) {
            bail!("another process holds {}; try again", path.display());
        }
    }
    // Only a hint to those who wait, so a failure does not matter.
    let _ = file.set_modified(SystemTime::now());
    Ok(file)
}

/// Reads a file that others change under [`open_locked`]. On Windows their lock shuts readers out too.
pub fn read_despite_lock(path: &Path, patience: Duration) -> std::io::Result<Vec<u8>> {
    let is_locked = |error: &std::io::Error| error.raw_os_error() == fs2::lock_contended_error().raw_os_error();
    let mut wait = None;
    loop {
        match fs::read(path) {
            Err(error) if is_locked(&error) && wait.get_or_insert_with(|| Wait::new(patience)).pause(None) => {}
            read => return read,
        }
    }
}

/// Takes the lock of an open file, unless another process has it.
pub fn try_lock(file: &File) -> bool {
    fs2::FileExt::try_lock_exclusive(file).is_ok()
}

/// Adds lines to a file in one write. A last line that a crash left open is closed first.
pub fn append_lines(path: &Path, lines: &str) -> Result<u64> {
    let mut file = open_private(path, OpenOptions::new().read(true).append(true))?;
    let mut append = || -> std::io::Result<u64> {
        let (mut length, mut is_open) = end_of(&mut file)?;
        // Another process's line shows page by page, so it may only be half way.
        for _ in 0..20 {
            if !is_open {
                break;
            }
            std::thread::sleep(Duration::from_millis(2));
            (length, is_open) = end_of(&mut file)?;
        }
        let text = if is_open { format!("\n{lines}") } else { lines.to_owned() };
        file.write_all(text.as_bytes())?;
        Ok(length + text.len() as u64)
    };
    append().with_context(|| format!("cannot write {}", path.display()))
}

/// Its length, and whether its last line is open.
fn end_of(file: &mut File) -> std::io::Result<(u64, bool)> {
    let (length, mut last) = (file.metadata()?.len(), [b'\n']);
    if length > 0 {
        file.seek(SeekFrom::Start(length - 1))?;
        file.read_exact(&mut last)?;
    }
    Ok((length, last != [b'\n']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_common_encoding_reads_the_same() {
        let text = "name: 规则";
        let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        let marked = [[&[0xff, 0xfe], &little[..]].concat(), [&[0xfe, 0xff], &big[..]].concat()];
        for bytes in marked.into_iter().chain([text.into(), format!("\u{feff}{text}").into_bytes()]) {
            assert_eq!(decode_text(&bytes).unwrap(), text);
        }
        for (bytes, cause) in [(&little[..], "line 1 has a NUL"), (b"a\ncaf\xe9", "line 2 is in another encoding")] {
            assert!(decode_text(bytes).unwrap_err().to_string().contains(cause));
        }
    }

    #[test]
    fn a_tail_holds_whole_lines_only() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        replace(&path, b"first\nsecond\nthird\n").unwrap();
        assert_eq!(read_tail(&path, 13), "second\nthird\n");
        assert_eq!(read_tail(&path, 12), "third\n");
        assert_eq!(read_tail(&path, u64::MAX), "first\nsecond\nthird\n");
    }

    #[test]
    fn a_held_lock_is_given_up_on() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("lock");
        let held = open_locked(&path, Duration::ZERO).unwrap();
        assert!(open_locked(&path, Duration::from_millis(5)).unwrap_err().to_string().contains("another process"));
        drop(held);
        assert!(open_locked(&path, Duration::from_secs(5)).is_ok());
    }
}
