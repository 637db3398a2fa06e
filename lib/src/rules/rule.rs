//! A rule, as the deciding code sees it.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result};
use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use crate::rules::check::Fingerprint;
use crate::rules::id::RuleId;

/// What saving a statement did to the rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Resolution {
    New,
    Noop,
    Update,
    Supersede,
}

/// Opens every name of a team rule, so that none can be taken for one of the user's.
pub const TEAM_PREFIX: &str = "team:";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    pub atomic_id: RuleId,
    pub uid: Option<String>,
    pub description: String,
    #[serde(rename = "type")]
    pub kind: RuleType,
    pub domain: Domain,
    pub shelf: ShelfKind,
    /// The file's name, in the shelf's folder.
    pub file: String,
    pub condition: Option<String>,
    /// A concrete reading of a rule that is too vague to act on.
    pub reading: Option<String>,
    pub confidence: Confidence,
    pub tier: u8,
    pub enforcement: Enforcement,
    pub created: Option<NaiveDate>,
    pub updated: Option<NaiveDate>,
    pub status: Status,
    /// Global rules that do not hold in this rule's project.
    pub overrides: Vec<RuleId>,
    /// For a rule that was promoted, the keys of the projects where it has its full force. Empty for any other.
    #[serde(default)]
    pub accepted_in: Vec<String>,
    /// Has checks only if they passed the gate. Its examples stay in the file.
    pub fingerprint: Fingerprint,
    /// From the index, where its check is redacted. Only its file has the whole.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_redacted: bool,
    /// Its words were edited by hand, and its check has not followed yet.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_reworded: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<crate::rules::origin::Origin>,
}

/// Whose rules a folder holds. The one that wins comes later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ShelfKind {
    /// In the repository. Only `rule share` writes there, and its rules never change one of the user's own.
    Team,
    Global,
    Project,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Active,
    Superseded,
    Archived,
}

/// In the order of `MEMORY.md`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RuleType {
    Preference,
    Pitfall,
    Friction,
    User,
    Project,
    Reference,
    /// Only in files from older tools.
    Feedback,
}

/// Mildest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Enforcement {
    Off,
    Warn,
    Ask,
    Block,
}

/// A rule's date as it is shown, which is as nothing if its file has none.
pub fn date(day: Option<NaiveDate>) -> String {
    day.map(|day| day.to_string()).unwrap_or_default()
}

impl Rule {
    pub fn has_checks(&self) -> bool {
        !self.fingerprint.checks.is_empty()
    }

    /// It is a line of a file such as `CLAUDE.md`, and not something that the user said.
    pub fn cites_a_file(&self) -> bool {
        self.origin.as_ref().is_some_and(|origin| origin.file().is_some())
    }
}

impl RuleType {
    pub fn code(self) -> &'static str {
        match self {
            RuleType::Preference | RuleType::Feedback => "pref",
            RuleType::Pitfall => "pit",
            RuleType::Friction => "fric",
            RuleType::User => "usr",
            RuleType::Project => "proj",
            RuleType::Reference => "ref",
        }
    }
}

/// Weakest first. Only a rule of high confidence blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    Low,
    Medium,
    High,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Domain {
    Formatting,
    Language,
    Workflow,
    Coding,
    Tools,
    Experiment,
    Writing,
    Communication,
    Other,
}

/// Each domain with its code in an id, in the order of `MEMORY.md`.
pub const DOMAINS: [(Domain, &str); 9] = [
    (Domain::Formatting, "fmt"),
    (Domain::Language, "lang"),
    (Domain::Workflow, "wf"),
    (Domain::Coding, "code"),
    (Domain::Tools, "tool"),
    (Domain::Experiment, "exp"),
    (Domain::Writing, "wrt"),
    (Domain::Communication, "comm"),
    (Domain::Other, "oth"),
];

/// An id without its number: `tool-pref`.
pub fn id_prefix(domain: Domain, kind: RuleType) -> String {
    let code = DOMAINS.iter().find(|(listed, _)| *listed == domain).map_or("oth", |(_, code)| code);
    format!("{code}-{}", kind.code())
}

/// The lower-case word that one of our enums is written as.
pub fn word(value: &impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().to_owned()
}

/// Reads one of our enums from its word, in any letter case.
pub fn from_word<T: serde::de::DeserializeOwned>(word: &str) -> Option<T> {
    serde_json::from_value(word.trim().to_lowercase().into()).ok()
}

impl FromStr for Enforcement {
    type Err = anyhow::Error;

    fn from_str(word: &str) -> Result<Self> {
        from_word(word).with_context(|| format!("{word:?} is not an enforcement; use block, ask, warn or off"))
    }
}

impl fmt::Display for Enforcement {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&word(self))
    }
}
