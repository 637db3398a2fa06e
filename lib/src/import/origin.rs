//! What a rule remembers of where it was imported from.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::host::Host;
use crate::redact::redact;
use crate::rule::{Enforcement, Rule};
use crate::rulebook::Rulebook;
use crate::store::Document;
use crate::{files, text};

pub const MAX_SOURCE_BYTES: u64 = 1 << 20;
/// The index key of the rules that are a line of a file, which a host may load by itself.
pub const CITES_A_FILE: &str = "cites a file";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// `CLAUDE.md:12`, the Python tool's file, or `history`.
    pub source: String,
    /// Of the cited line, to tell whether the file still has it.
    pub line_hash: Option<String>,
    /// The hosts that put the cited file into the model's context.
    pub loaded_by: Vec<Host>,
    pub is_accepted: bool,
}

impl Origin {
    pub fn read(document: &Document) -> Option<Self> {
        Some(Self {
            source: text::clip(&text::one_line(&redact(&document.text("imported_from")?)), 300),
            line_hash: document.word("line_hash"),
            loaded_by: document.words("loaded_by").iter().filter_map(|name| name.parse().ok()).collect(),
            is_accepted: !document.word("accepted").is_some_and(|word| word.eq_ignore_ascii_case("false")),
        })
    }

    /// The file whose line it cites.
    pub fn file(&self) -> Option<&str> {
        self.line_hash.as_ref().and(self.source.rsplit_once(':')).map(|(file, _)| file)
    }
}

impl Rule {
    /// Its check came with an import, and only warns so far.
    pub fn awaits_acceptance(&self) -> bool {
        self.enforcement == Enforcement::Warn && self.origin.as_ref().is_some_and(|origin| !origin.is_accepted)
    }

    /// `CLAUDE.md:12`, for a rule that is a line of a file.
    pub fn cited_line(&self) -> Option<&str> {
        self.origin.as_ref().filter(|origin| origin.line_hash.is_some()).map(|origin| origin.source.as_str())
    }
}

pub fn accept(document: &mut Document) {
    document.set("enforcement", &Enforcement::Block);
    document.set("accepted", &true);
}

pub fn line_hash(line: &str) -> String {
    format!("{:08x}", text::stable_hash(line.trim().as_bytes()) >> 32)
}

/// The files that rules cite, as they are now. Each is read once.
pub struct CitedFiles<'a> {
    book: &'a Rulebook,
    hashes: RefCell<HashMap<String, HashSet<String>>>,
}

impl<'a> CitedFiles<'a> {
    pub fn of(book: &'a Rulebook) -> Self {
        Self { book, hashes: RefCell::default() }
    }

    /// Whether the host already shows the model this rule. Once its line has left the file, it does not.
    pub fn are_loaded_with(&self, rule: &Rule, host: Host) -> bool {
        rule.origin.as_ref().is_some_and(|origin| origin.loaded_by.contains(&host) && self.still_hold(origin))
    }

    pub fn still_hold(&self, origin: &Origin) -> bool {
        let (Some(file), Some(hash)) = (origin.file(), &origin.line_hash) else { return false };
        let read = || {
            let in_home = file.strip_prefix("~/").zip(self.book.env.user_home().ok());
            let path = in_home.map_or_else(|| self.book.project.root.join(file), |(rest, home)| home.join(rest));
            let text = files::read_text(&path, MAX_SOURCE_BYTES).unwrap_or_default();
            text.split(['\n', '\r']).map(line_hash).collect()
        };
        self.hashes.borrow_mut().entry(file.to_owned()).or_insert_with(read).contains(hash)
    }
}
