//! What a rule remembers of where it was imported from.

use serde::{Deserialize, Serialize};

use crate::base::frontmatter::Document;
use crate::base::host::Host;
use crate::base::redact::redact;
use crate::base::text;
use crate::rules::rule::{Enforcement, Rule};

/// Opens the condition of a rule whose file is for only a part of the project.
pub const WORKING_ON: &str = "working on ";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// `CLAUDE.md:12`, the Python tool's file, or `history`.
    pub source: String,
    /// Of the cited line, to tell whether the file still has it.
    pub line_hash: Option<String>,
    /// The hosts that put the cited file into the model's context.
    pub loaded_by: Vec<Host>,
    pub is_accepted: bool,
    /// A model wrote the rule from that line, and not the importer.
    #[serde(default)]
    pub is_by_model: bool,
}

impl Origin {
    pub fn read(document: &Document) -> Option<Self> {
        Some(Self {
            source: text::clip(&text::one_line(&redact(&document.text("imported_from")?)), 300),
            line_hash: document.word("line_hash"),
            loaded_by: document.words("loaded_by").iter().filter_map(|name| name.parse().ok()).collect(),
            is_accepted: !document.word("accepted").is_some_and(|word| word.eq_ignore_ascii_case("false")),
            is_by_model: document.word("read_by").is_some(),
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

    /// The subfolder whose own instruction file it is a line of.
    pub fn folder(&self) -> Option<&str> {
        let (folder, _) = self.origin.as_ref()?.file()?.rsplit_once('/')?;
        (self.condition.as_ref()?.strip_prefix(WORKING_ON)?.strip_suffix('/')? == folder).then_some(folder)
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
