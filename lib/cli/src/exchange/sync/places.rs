//! Which folder on this machine holds the rules of which place on the remote.
//!
//! A project with a remote has one key everywhere. Without one its key comes from its path, so it goes by its first
//! commit, or by a name that the user gives it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::manifest::Manifest;
use crate::base::git::Git;
use crate::base::text;
use crate::store::checkout::Checkout;
use crate::store::{Store, project};

const GLOBAL: &str = "global";
const PROJECTS: &str = "projects/";
/// No key starts so, as a key has only one dash.
const BY_NAME: &str = "projects/by-name-";
const BY_COMMIT: &str = "projects/by-commit-";

/// Also keeps a path from the remote from leading out of the store.
pub fn is_project(place: &str) -> bool {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '-' || c == '_');
    place.strip_prefix(PROJECTS).is_some_and(is_name)
}

pub fn is_place(place: &str) -> bool {
    place == GLOBAL || is_project(place)
}

/// Whether a checkout finds the place's rules only through a sync, as the place is not named by its key.
pub fn needs_a_sync_to_meet(place: &str) -> bool {
    [BY_NAME, BY_COMMIT].iter().any(|prefix| place.starts_with(prefix))
}

pub fn named(name: &str) -> String {
    format!("{BY_NAME}{}", text::slug(name, 48))
}

/// Two projects on one machine that share a first commit, as from a template, stay apart: it names the older.
pub fn name_by_first_commit(store: &Store, names: &mut BTreeMap<String, String>) {
    let mut checkouts = Checkout::all(store);
    checkouts.sort_by_key(|checkout| checkout.born);
    for checkout in checkouts.iter().filter(|it| it.remote.is_none() && it.is_repository() && it.is_present()) {
        if !names.contains_key(&checkout.key) {
            let first =
                Git::in_work_tree(&checkout.path).text(&["rev-list", "--max-parents=0", "--first-parent", "HEAD"]);
            let place = first.ok().and_then(|commit| Some(format!("{BY_COMMIT}{}", commit.get(..16)?)));
            let place = place.filter(|place| !names.values().any(|taken| taken == place));
            names.extend(place.map(|place| (checkout.key.clone(), place)));
        }
    }
}

pub struct Places {
    store_root: PathBuf,
    /// Each folder of rules, those of projects that have been opened on this machine first.
    folders: Vec<Folder>,
}

pub struct Folder {
    pub path: PathBuf,
    pub place: String,
    /// If not, it only keeps another machine's rules until the project is opened here.
    is_in_use: bool,
}

impl Places {
    pub fn read(store: &Store, names: &BTreeMap<String, String>, manifest: &mut Manifest) -> Self {
        let in_use: BTreeSet<String> = Checkout::all(store).into_iter().map(|checkout| checkout.key).collect();
        let stored = store.project_folders().into_iter().filter_map(|it| Some(it.file_name()?.to_str()?.to_owned()));
        let place_of = |key: &String| names.get(key).cloned().unwrap_or_else(|| format!("{PROJECTS}{key}"));
        let mut folders = vec![Folder { path: store.root().join("memory"), place: GLOBAL.into(), is_in_use: true }];
        for key in stored.chain(in_use.iter().cloned()).collect::<BTreeSet<_>>() {
            let current = project::forwarded(store, &key);
            if current != key {
                manifest.record_move(&place_of(&key), &place_of(&current));
            } else if is_project(&place_of(&key)) {
                let path = store.root().join(PROJECTS).join(&key).join("memory");
                folders.push(Folder { path, place: place_of(&key), is_in_use: in_use.contains(&key) });
            }
        }
        folders.sort_by_key(|folder| !folder.is_in_use);
        let mut places = Self { store_root: store.root().to_owned(), folders };
        places.follow_moves(manifest);
        places
    }

    pub fn follow_moves(&mut self, manifest: &Manifest) {
        self.folders.iter_mut().for_each(|folder| folder.place = manifest.current(&folder.place));
    }

    pub fn folders(&self) -> &[Folder] {
        &self.folders
    }

    pub fn is_in_use(&self, place: &str) -> bool {
        self.folders.iter().any(|folder| folder.is_in_use && folder.place == place)
    }

    /// Where a rule of a place goes, which is where it is now if that will do.
    pub fn folder_for(&self, place: &str, now: Option<&Path>) -> PathBuf {
        let mut fitting = self.folders.iter().filter(|folder| folder.place == place);
        let found = fitting.clone().find(|it| it.is_in_use && Some(&*it.path) == now).or_else(|| fitting.next());
        found.map_or_else(|| self.store_root.join(place).join("memory"), |folder| folder.path.clone())
    }
}
