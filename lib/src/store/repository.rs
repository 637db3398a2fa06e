//! Reads the few facts that we need from a git repository's files, as starting git would cost a process.

use std::fs;
use std::path::{Path, PathBuf};

use crate::action::absolute;

#[derive(Clone, Debug)]
pub struct Repository {
    pub work_tree: PathBuf,
    git_dir: PathBuf,
    /// Shared by all the work trees.
    pub common_dir: PathBuf,
}

impl Repository {
    pub fn around(folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(Self::at)
    }

    fn at(work_tree: &Path) -> Option<Self> {
        let dot_git = work_tree.join(".git");
        let metadata = fs::metadata(&dot_git).ok()?;
        let git_dir = if metadata.is_file() {
            absolute(work_tree, fs::read_to_string(&dot_git).ok()?.strip_prefix("gitdir:")?.trim())
        } else {
            dot_git
        };
        // A sandbox may leave an empty `.git` behind.
        git_dir.join("HEAD").is_file().then_some(())?;
        let shared = metadata.is_file().then(|| fs::read_to_string(git_dir.join("commondir")).ok()).flatten();
        let common_dir = shared.map_or_else(|| git_dir.clone(), |path| absolute(&git_dir, path.trim()));
        Some(Self { work_tree: work_tree.to_owned(), git_dir, common_dir })
    }

    pub fn branch(&self) -> Option<String> {
        let head = fs::read_to_string(self.git_dir.join("HEAD")).ok()?;
        // A repository in the reftable format keeps this placeholder here.
        head.trim().strip_prefix("ref: refs/heads/").filter(|name| *name != ".invalid").map(str::to_owned)
    }

    /// `origin`, or else the first remote, as `host/owner/name`.
    pub fn remote(&self) -> Option<String> {
        let config = fs::read_to_string(self.common_dir.join("config")).ok()?;
        let mut section = "";
        let mut remotes = Vec::new();
        for line in config.lines().map(str::trim) {
            if line.starts_with('[') {
                section = line;
            } else if let Some((_, url)) =
                line.split_once('=').filter(|(key, _)| key.trim().eq_ignore_ascii_case("url"))
            {
                remotes.extend(section.starts_with("[remote ").then(|| (section, url.trim().trim_matches('"'))));
            }
        }
        let (_, url) = remotes.iter().find(|(section, _)| section.contains("\"origin\"")).or(remotes.first())?;
        Some(if url.starts_with('.') {
            normalised(&absolute(&self.work_tree, url).to_string_lossy())
        } else {
            normalised(url)
        })
    }
}

/// The same for every way to spell a remote, and free of any credential.
fn normalised(url: &str) -> String {
    let (has_scheme, rest) = url.split_once("://").map_or((false, url), |(_, rest)| (true, rest));
    let (authority, path) =
        rest.split_once(if has_scheme || rest.starts_with('/') { '/' } else { ':' }).unwrap_or(("", rest));
    let host = authority.rsplit('@').next().unwrap_or_default().split(':').next().unwrap_or_default();
    format!("{host}/{}", path.trim_matches('/').trim_end_matches(".git").trim_end_matches('/')).to_lowercase()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_spelling_of_a_remote_is_one() {
        let urls = [
            "git@Example.com:acme/shop.git",
            "https://me:pw@example.com/Acme/shop/",
            "ssh://git@example.com:22/acme/shop.git",
            "example.com:/acme/shop",
        ];
        assert_eq!(urls.map(super::normalised), ["example.com/acme/shop"; 4]);
        assert_eq!(["/srv/shop.git", "file:///srv/shop/.git"].map(super::normalised), ["/srv/shop"; 2]);
    }
}
