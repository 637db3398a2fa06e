//! The team's folder: what in it is looked at, and how it is written. No link is ever followed.

use std::fs::{self, DirEntry};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::store::python::fingerprints::SIDE_FILES;
use crate::store::rule_file::is_rule_file;

pub const TOP: &str = ".tellonce";
pub const RULES: &str = ".tellonce/memory";
pub const MAX_FILES: usize = 200;
const MAX_ENTRIES: usize = 5000;

pub fn of(project_root: &Path) -> PathBuf {
    project_root.join(RULES)
}

/// Whether a path has the shape of a team's file, in any repository.
pub fn is_team_file(path: &Path) -> bool {
    path.parent().is_some_and(|folder| folder.ends_with(RULES))
}

/// Fails if the path, or a folder above it up to `.tellonce`, is a symbolic link.
pub fn refuse_links(path: &Path) -> Result<()> {
    let depth = path.ancestors().position(|it| it.ends_with(TOP)).unwrap_or(0);
    match path.ancestors().take(depth + 1).find(|it| it.is_symlink()) {
        Some(link) => bail!("{} is a symbolic link, which is not followed in a repository", link.display()),
        None => Ok(()),
    }
}

/// The files to read, and why there are others that are not.
pub fn entries(folder: &Path, store_root: &Path) -> (Vec<DirEntry>, Option<String>) {
    let Ok(entries) = fs::read_dir(folder) else { return Default::default() };
    if is_the_store(folder, store_root) {
        return Default::default();
    }
    if let Err(error) = refuse_links(folder) {
        return (Vec::new(), Some(format!("{error}. No team rule is read")));
    }
    let mut entries: Vec<DirEntry> = entries.take(MAX_ENTRIES).flatten().collect();
    entries.retain(|it| it.file_name().to_str().is_some_and(|name| is_rule_file(name) || SIDE_FILES.contains(&name)));
    entries.sort_by_cached_key(DirEntry::file_name);
    let too_many = (entries.len() > MAX_FILES)
        .then(|| format!("{} has over {MAX_FILES} rule files. Only {MAX_FILES} are read", folder.display()));
    entries.truncate(MAX_FILES);
    (entries, too_many)
}

/// In the home folder, `.tellonce/memory` holds the user's global rules.
pub fn is_the_store(folder: &Path, store_root: &Path) -> bool {
    let real = |path: &Path| fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    folder.parent().is_some_and(|top| real(top) == real(store_root))
}

/// Replaces a file by rename. Unlike those of the store, it gets the permissions of any new file.
pub fn write(path: &Path, content: &[u8]) -> Result<()> {
    refuse_links(path)?;
    let write = || -> Result<()> {
        let folder = path.parent().context("the path has no folder")?;
        fs::create_dir_all(folder)?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let mut draft = builder.prefix(".draft-").tempfile_in(folder)?;
        draft.write_all(content)?;
        draft.as_file().sync_data()?;
        Ok(draft.persist(path).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
