//! Copies of the user's files from before each edit. They are in the private store, as settings can hold keys.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::base::files::private_dir;
use crate::base::text::hash;

/// Copies the file, which is about to get the content `edited`.
pub fn make(backups: &Path, path: &Path, edited: &[u8]) -> Result<PathBuf> {
    private_dir(backups)?;
    let prefix = format!("{}-{}-", chrono::Utc::now().format("%Y%m%dT%H%M%SZ"), name(path.parent().unwrap_or(path)));
    let mut file = tempfile::Builder::new().prefix(&prefix).suffix(&ending(path, edited)).tempfile_in(backups)?;
    file.write_all(&fs::read(path)?)?;
    file.as_file().sync_all()?;
    Ok(file.keep()?.1)
}

/// What the file held before our last edit, if nobody has touched it since.
pub fn before_edit(backups: &Path, path: &Path, content: &[u8]) -> Option<Vec<u8>> {
    let ending = ending(path, content);
    let copies = fs::read_dir(backups).ok()?.flatten().filter(|it| it.file_name().to_string_lossy().ends_with(&ending));
    fs::read(copies.max_by_key(|it| it.metadata().and_then(|it| it.modified()).ok())?.path()).ok()
}

fn ending(path: &Path, edited: &[u8]) -> String {
    format!("-{:016x}-{}", hash(&(path, edited)), name(path))
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().trim_start_matches('.').to_owned()
}
