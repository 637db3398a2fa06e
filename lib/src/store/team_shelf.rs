//! What a shelf does differently when its folder is in a repository.

use std::cell::OnceCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::Store;
use super::listing::{Listed, Listing, version};
use super::project::Project;
use super::rule_file::Loaded;
use crate::base::text::hash;
use crate::store::team::choices::{self, Choices};
use crate::store::team::{folder, reading, within};

/// What a hook gives one file, and after how long it starts on no other.
const TIME_IN_A_HOOK: Duration = Duration::from_secs(1);
const TIME_BY_HAND: Duration = Duration::from_secs(10);

pub(super) struct TeamShelf {
    store: Store,
    choices: PathBuf,
    began_reading: OnceCell<Instant>,
}

impl TeamShelf {
    pub fn new(store: &Store, project: &Project) -> Self {
        Self { store: store.clone(), choices: choices::path(project), began_reading: OnceCell::new() }
    }

    /// An empty name stands for a [`Self::problem`]. The user's choices are part of every stamp.
    pub fn listing(&self, folder: &Path) -> Listing {
        let (entries, problem) = folder::entries(folder, self.store.root());
        if entries.is_empty() && problem.is_none() {
            return Listing::default();
        }
        let choices = fs::metadata(&self.choices).map_or(0, |it| version(&it));
        let stamped =
            |it: fs::DirEntry| Some(Listed::of(it.file_name().into_string().ok()?, &it.metadata().ok()?, choices));
        let problem = problem.or_else(|| self.damaged_choices());
        let problem = problem.map(|problem| Listed { stamp: hash(&problem), name: String::new(), modified: 0 });
        entries.into_iter().filter_map(stamped).chain(problem).collect()
    }

    /// What is wrong with the folder as a whole.
    pub fn problem(&self, folder: &Path) -> Option<String> {
        folder::entries(folder, self.store.root()).1.or_else(|| self.damaged_choices())
    }

    fn damaged_choices(&self) -> Option<String> {
        Choices::read(&self.choices).err().map(|error| error.to_string())
    }

    pub fn is_out_of_time(&self) -> bool {
        self.store.is_impatient() && self.began_reading.get_or_init(Instant::now).elapsed() > TIME_IN_A_HOOK
    }

    pub fn load(&self, path: &Path) -> Result<Loaded> {
        let limit = if self.store.is_impatient() { TIME_IN_A_HOOK } else { TIME_BY_HAND };
        let file = path.to_owned();
        let too_slow = || format!("{}: its check takes too long to test; make it simpler", path.display());
        let mut loaded = within(limit, move || reading::load(&file)).with_context(too_slow)??;
        Choices::read(&self.choices).unwrap_or_default().apply(&mut loaded.rule);
        Ok(loaded)
    }
}
