//! A rule as it travels, and what is remembered of it between two syncs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::frontmatter::Document;
use crate::base::text::{clip, one_line, stable_hash};
use crate::rules::rule::{Rule, ShelfKind, Status};
use crate::store::python::fingerprints::SideFingerprints;
use crate::store::rule_file::{self, ARCHIVED};

/// Stands for the text below the frontmatter, among the keys. No key has a space.
pub const BODY: &str = "the text";

/// By `uid`, which is all that stays the same when a rule is renamed, renumbered or moved.
pub type Entries = BTreeMap<String, Entry>;
pub type Digests = BTreeMap<String, Digest>;

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// `global` or `projects/<name>`: the same on every machine.
    pub place: String,
    pub file: String,
    pub document: Document,
}

/// Enough to tell which parts of a rule have changed. It holds none of the rule's text but its file name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Digest {
    pub place: String,
    pub file: String,
    pub parts: BTreeMap<String, u64>,
}

impl Entry {
    /// `None` if the text is no rule.
    pub fn parse(place: &str, file: &str, text: &str) -> Option<Self> {
        let document = Document::parse(text);
        document.word("atomic_id")?;
        Some(Self { place: place.to_owned(), file: file.to_owned(), document })
    }

    pub fn id(&self) -> String {
        self.document.word("atomic_id").unwrap_or_default().to_lowercase()
    }

    pub fn description(&self) -> String {
        ["description", "rule_text", "name"].iter().find_map(|key| self.document.text(key)).unwrap_or_else(|| self.id())
    }

    pub fn cite(&self) -> String {
        one_line(&format!("{} \"{}\"", self.id(), clip(&self.description(), 80)))
    }

    pub fn path(&self) -> String {
        format!("{}/{}", self.place, self.file)
    }

    pub fn is_archived(&self) -> bool {
        self.file.starts_with(ARCHIVED)
    }

    pub fn is_active(&self) -> bool {
        self.rule().is_some_and(|rule| rule.status == Status::Active)
    }

    pub fn rule(&self) -> Option<Rule> {
        let loaded =
            rule_file::read(self.document.clone(), &self.file, ShelfKind::Project, &SideFingerprints::default());
        loaded.ok().map(|loaded| loaded.rule)
    }

    /// Its `uid`. One that has none, or that of another file, is given one that any machine would give it.
    pub fn identify(&mut self, is_taken: impl Fn(&str) -> bool) -> String {
        if let Some(uid) = self.document.word("uid").filter(|uid| !is_taken(uid)) {
            return uid;
        }
        let seed = format!("{} {} {}", self.place, self.id(), self.description());
        let mut derived = (0..).map(|n| format!("{:012x}", stable_hash(format!("{n} {seed}").as_bytes()) >> 16));
        let uid = derived.find(|uid| !is_taken(uid)).unwrap_or_default();
        self.document.set("uid", &uid);
        uid
    }

    pub fn digest(&self) -> Digest {
        let keys = self.document.keys().map(|key| (key.to_owned(), self.document.lines_of(key)));
        let parts = keys.chain([(BODY.to_owned(), self.document.body.clone())]);
        let parts = parts.map(|(key, text)| (key, stable_hash(text.as_bytes()))).collect();
        Digest { place: self.place.clone(), file: self.file.clone(), parts }
    }
}

pub fn digests(entries: &Entries) -> Digests {
    entries.iter().map(|(uid, entry)| (uid.clone(), entry.digest())).collect()
}
