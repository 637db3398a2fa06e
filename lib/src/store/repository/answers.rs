//! Asks git about a repository, and keeps the answer until one of the files that it came from changes.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::base::environment::Environment;
use crate::base::git::Git;
use crate::base::{files, text};
use crate::store::Store;

/// For the whole process, as a check that asks for a branch has no way to report a failure.
static UNANSWERED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// What git could not tell since this was last called, and what follows from that.
pub fn unanswered() -> BTreeSet<String> {
    std::mem::take(&mut UNANSWERED.lock().unwrap_or_else(PoisonError::into_inner))
}

pub struct Question<'a> {
    pub about: &'a str,
    pub git_dir: &'a Path,
    pub arguments: &'a [&'a str],
    /// Of having no answer.
    pub consequence: &'a str,
}

#[derive(Serialize, Deserialize)]
struct Kept<T> {
    answer: T,
    sources: BTreeSet<PathBuf>,
    stamp: u64,
}

impl Question<'_> {
    /// `read` makes the answer of git's output, and may add to its `sources`. With none, git is asked every time.
    pub fn ask<T: Serialize + DeserializeOwned>(
        &self,
        env: &Environment,
        mut sources: BTreeSet<PathBuf>,
        read: impl FnOnce(&str, &mut BTreeSet<PathBuf>) -> T,
    ) -> Result<T> {
        let store = Store::unchecked(env).ok().filter(|store| store.root().is_dir() && !sources.is_empty());
        let name = format!("{:016x}.json", text::hash(&(self.about, self.git_dir, &sources)));
        let path = store.map(|store| store.cache().join("git").join(name));
        let kept = path.as_ref().and_then(|path| serde_json::from_slice::<Kept<T>>(&fs::read(path).ok()?).ok());
        // Before git is asked, so that a change in between is noticed. So is a source that only the answer names.
        let stamp = stamp(kept.as_ref().map_or(&sources, |kept| &kept.sources));
        if let Some(kept) = kept.filter(|kept| kept.stamp == stamp) {
            return Ok(kept.answer);
        }
        let output = Git::of_git_dir(self.git_dir).look_up(self.arguments).inspect_err(|error| self.report(error))?;
        let kept = Kept { answer: read(&output, &mut sources), sources, stamp };
        if let Some((path, json)) = path.zip(serde_json::to_vec(&kept).ok()) {
            // Without it git is only asked again.
            let _ = files::replace_derived(&path, &json);
        }
        Ok(kept.answer)
    }

    fn report(&self, error: &anyhow::Error) {
        let Self { about, git_dir, consequence, .. } = self;
        let message = format!("git cannot tell the {about} of {}, so {consequence}: {error:#}", git_dir.display());
        UNANSWERED.lock().unwrap_or_else(PoisonError::into_inner).insert(message);
    }
}

fn stamp(sources: &BTreeSet<PathBuf>) -> u64 {
    let content = |path: &Path| files::read_regular(path, 4 << 20).ok();
    text::hash(&sources.iter().map(|path| (path, content(path))).collect::<Vec<_>>())
}
