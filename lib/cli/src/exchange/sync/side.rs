//! Reads the rules of one side: this machine's store, or the remote's files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::entry::{Digests, Entries, Entry};
use super::manifest::Manifest;
use super::places::{self, Places};
use super::remote::Files;
use crate::base::frontmatter::Document;
use crate::base::redact::redact;
use crate::base::{files, text};
use crate::store::rule_file::{self, MAX_FILE_BYTES, is_rule_file};

#[derive(Default)]
pub struct Side {
    pub rules: Entries,
    /// Each rule's file as it is, by `uid`: a full path here, or one within the remote.
    pub sources: BTreeMap<String, (PathBuf, Document)>,
    /// The files that take no part.
    pub left_out: Vec<LeftOut>,
}

pub struct LeftOut {
    pub place: String,
    pub file: String,
    pub uid: Option<String>,
    pub note: String,
}

pub fn is_rule_path(path: &str) -> bool {
    path.rsplit_once('/').is_some_and(|(place, file)| places::is_place(place) && can_travel(file))
}

/// A name that every system can give a file.
fn can_travel(file: &str) -> bool {
    is_rule_file(file) && !file.contains(['\\', ':', '"', '*', '?', '<', '>', '|']) && text::one_line(file) == file
}

impl Side {
    pub fn of_remote(files: &Files, manifest: &Manifest, base: &Digests) -> Self {
        let (mut side, mut found) = (Self::default(), Vec::new());
        for (path, bytes) in files.iter().filter(|(path, _)| is_rule_path(path)) {
            let (place, file) = path.rsplit_once('/').unwrap_or_default();
            match files::decode_text(bytes).map(|text| Entry::parse(&manifest.current(place), file, &text)) {
                Ok(Some(entry)) => found.push((PathBuf::from(path), entry)),
                Ok(None) => side.leave_out(place, file, None, format!("{path} on the remote has no `atomic_id`")),
                Err(error) => side.leave_out(place, file, None, format!("{path} on the remote: {error:#}")),
            }
        }
        side.with(found, base)
    }

    /// A folder that cannot be listed is an error, or its rules would be taken for deleted.
    pub fn of_store(places: &Places, base: &Digests) -> Result<Self> {
        let (mut side, mut found) = (Self::default(), Vec::new());
        for folder in places.folders() {
            for path in rule_files(&folder.path).with_context(|| format!("cannot read {}", folder.path.display()))? {
                let file = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
                match read(&folder.place, &file, &path) {
                    Ok(entry) => found.push((path, entry)),
                    Err((uid, note)) => side.leave_out(&folder.place, &file, uid, note),
                }
            }
        }
        Ok(side.with(found, base))
    }

    fn leave_out(&mut self, place: &str, file: &str, uid: Option<String>, note: String) {
        self.left_out.push(LeftOut {
            place: place.to_owned(),
            file: file.to_owned(),
            uid,
            note: text::one_line(&note),
        });
    }

    /// Of a file and a copy of it, the one that was synced before keeps the `uid`.
    fn with(mut self, mut found: Vec<(PathBuf, Entry)>, base: &Digests) -> Self {
        let is_known = |entry: &Entry| {
            let known = entry.document.word("uid").and_then(|uid| base.get(&uid));
            known.is_some_and(|known| known.place == entry.place && known.file == entry.file)
        };
        found.sort_by_cached_key(|(path, entry)| (!is_known(entry), path.clone()));
        for (path, mut entry) in found {
            let as_written = entry.document.clone();
            let uid = entry.identify(|uid| self.rules.contains_key(uid));
            self.sources.insert(uid.clone(), (path, as_written));
            self.rules.insert(uid, entry);
        }
        self
    }

    /// The rules whose file is there but takes no part. They are neither changed nor taken for deleted.
    pub fn held_back(&self, base: &Digests) -> BTreeSet<String> {
        let uid = |it: &LeftOut| {
            let known = base.iter().find(|(_, known)| known.place == it.place && known.file == it.file);
            it.uid.clone().or_else(|| known.map(|(uid, _)| uid.clone()))
        };
        self.left_out.iter().filter_map(uid).collect()
    }

    pub fn follow_moves(&mut self, manifest: &Manifest) {
        let places =
            self.rules.values_mut().map(|it| &mut it.place).chain(self.left_out.iter_mut().map(|it| &mut it.place));
        places.for_each(|place| *place = manifest.current(place));
    }
}

fn rule_files(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?.collect::<Result<Vec<_>, _>>()?,
    };
    Ok(entries
        .iter()
        .filter(|it| it.file_name().to_str().is_some_and(rule_file::is_rule_file))
        .map(fs::DirEntry::path)
        .collect())
}

fn read(place: &str, file: &str, path: &Path) -> Result<Entry, (Option<String>, String)> {
    let text = files::read_text(path, MAX_FILE_BYTES).map_err(|error| (None, format!("{error:#}")))?;
    let entry = Entry::parse(place, file, &text).ok_or((None, format!("{} has no `atomic_id`", path.display())))?;
    let fault = match () {
        () if !can_travel(file) => "has a name that some systems cannot hold",
        () if redact(&text) != text => "holds a secret or <private> text",
        () => return Ok(entry),
    };
    Err((entry.document.word("uid"), format!("{} {fault}", path.display())))
}
