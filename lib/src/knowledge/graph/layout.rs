//! All that resolving an import may depend on, besides the importing file. While it stays the same, so do the
//! edges of every file that has not changed.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use super::paths;
use super::walk::{Listing, Stamp};
use crate::base::{files, text};

const MAX_MANIFEST_BYTES: u64 = 1 << 20;

pub struct Layout<'a> {
    root: &'a Path,
    listing: &'a Listing,
    /// What each file declares about the place of others, which in Rust is its `mod` items.
    declarations: &'a HashMap<String, String>,
    /// Files that were asked for and are not in the listing, such as the base of a tsconfig.
    extras: RefCell<BTreeMap<String, Option<i64>>>,
}

impl<'a> Layout<'a> {
    /// `extras` are those that an earlier layout was asked for.
    pub fn new(
        root: &'a Path,
        listing: &'a Listing,
        declarations: &'a HashMap<String, String>,
        extras: &[String],
    ) -> Self {
        let layout = Self { root, listing, declarations, extras: RefCell::default() };
        for path in extras {
            layout.stamp(path);
        }
        layout
    }

    /// The name of the work tree's own folder.
    pub fn name(&self) -> &str {
        self.root.file_name().and_then(|name| name.to_str()).unwrap_or_default()
    }

    pub fn has(&self, source: &str) -> bool {
        self.listing.sources.contains_key(source)
    }

    pub fn sources(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.listing.sources.keys().map(String::as_str)
    }

    /// The source files in a folder and below it.
    pub fn sources_below(&self, folder: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let from_there = self.listing.sources.range(prefix.clone()..).map(|(path, _)| path.as_str());
        from_there.take_while(move |path| path.starts_with(&prefix))
    }

    pub fn declarations(&self, source: &str) -> Option<&'a str> {
        self.declarations.get(source).map(String::as_str)
    }

    /// The folders that hold a manifest of this name.
    pub fn folders_with(&self, manifest: &'static str) -> impl Iterator<Item = &'a str> + use<'a> {
        let named = self.listing.manifests.keys().filter(move |path| paths::name(path) == manifest);
        named.map(|path| paths::folder(path))
    }

    pub fn has_manifest(&self, path: &str) -> bool {
        self.listing.manifests.contains_key(path)
    }

    pub fn read(&self, path: &str) -> Option<String> {
        self.stamp(path)?.wait_until_settled();
        files::read_regular(&self.root.join(path), MAX_MANIFEST_BYTES)
            .ok()
            .map(|bytes| files::decode_for_search(&bytes))
    }

    /// Notes that the edges depend on this file, or on its absence.
    pub fn stamp(&self, path: &str) -> Option<Stamp> {
        self.listing.manifests.get(path).copied().or_else(|| {
            let metadata = std::fs::metadata(self.root.join(path)).ok().filter(std::fs::Metadata::is_file);
            let stamp = metadata.as_ref().map(Stamp::of);
            self.extras.borrow_mut().entry(path.to_owned()).or_insert(stamp.map(|stamp| stamp.hash));
            stamp
        })
    }

    pub fn extras(&self) -> Vec<String> {
        self.extras.borrow().keys().cloned().collect()
    }

    pub fn fingerprint(&self) -> i64 {
        let sources: Vec<_> = self.sources().map(|path| (path, self.declarations(path))).collect();
        let manifests: Vec<_> = self.listing.manifests.iter().map(|(path, stamp)| (path, stamp.hash)).collect();
        text::hash(&(sources, manifests, &*self.extras.borrow())).cast_signed()
    }
}
