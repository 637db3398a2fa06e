//! A note, and the words for its type, importance and state.

use std::collections::BTreeMap;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::base::redact::redact;
use crate::base::text::{self, clip, one_line};

const MAX_TEXT_BYTES: usize = 64 << 10;

/// An enum that is stored, typed and shown as a word.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident, $what:literal, { $($(#[$mark:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
        pub enum $name { $($(#[$mark])* $variant,)+ }

        impl $name {
            pub const WORDS: &[&str] = &[$($word),+];

            pub fn word(self) -> &'static str {
                Self::WORDS[self as usize]
            }
        }

        impl FromStr for $name {
            type Err = anyhow::Error;

            fn from_str(word: &str) -> Result<Self> {
                let plain = word.trim().to_lowercase().replace(['-', ' '], "_");
                let found = [$(Self::$variant),+].into_iter().find(|it| it.word() == plain);
                found.with_context(|| format!("{:?} is not {}; use {}", clip(word, 40), $what, Self::WORDS.join(", ")))
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.word())
            }
        }
    };
}

words!(Kind, "a type of note", {
    Decision = "architectural_decision",
    Bugfix = "bugfix_pattern",
    Refactor = "refactor_technique",
    Performance = "performance_insight",
    Security = "security_fix",
    Api = "api_pattern",
    Convention = "convention",
    Workaround = "workaround",
    Boundary = "context_boundary",
    #[default]
    Insight = "general_insight",
});

words!(Importance, "an importance", {
    Critical = "critical",
    High = "high",
    #[default]
    Medium = "medium",
    Low = "low",
});

words!(Status, "a status", {
    #[default]
    Active = "active",
    Superseded = "superseded",
    Archived = "archived",
    Retired = "retired",
});

words!(
    /// Only what a hook saved is ever pruned unasked.
    Origin, "an origin", {
    #[default]
    Hand = "hand",
    Import = "import",
    Auto = "auto",
});

/// It serialises as a record of the exchange file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Note {
    pub id: i64,
    pub topic_key: Option<String>,
    #[serde(rename = "type")]
    pub kind: Kind,
    pub content: String,
    pub project_path: Option<String>,
    pub change_name: Option<String>,
    #[serde(rename = "sessionId")]
    pub session: Option<String>,
    pub confidence: f64,
    pub importance: Importance,
    pub tags: Vec<String>,
    #[serde(rename = "relatedTo")]
    pub related: Vec<i64>,
    pub shareable: bool,
    pub author: Option<String>,
    pub code_snippet: Option<String>,
    #[serde(rename = "errorMessage")]
    pub error: Option<String>,
    pub solution: Option<String>,
    #[serde(rename = "createdAt")]
    pub created: DateTime<Utc>,
    #[serde(rename = "updatedAt")]
    pub updated: DateTime<Utc>,
    pub rationale: Option<String>,
    /// Files, folders or globs, from the project's root.
    pub affects: Vec<String>,
    pub project: String,
    pub status: Status,
    pub superseded_by: Option<i64>,
    pub origin: Origin,
    pub uses: u32,
    /// What was checked out when it was saved.
    pub commit: Option<String>,
    /// The files that it is about, each with a sample of its lines.
    #[serde(default, rename = "files")]
    pub samples: BTreeMap<String, String>,
}

impl Note {
    pub fn new(content: &str, now: DateTime<Utc>) -> Self {
        let now = DateTime::from_timestamp(now.timestamp(), 0).unwrap_or(now);
        Self {
            content: content.to_owned(),
            confidence: 1.0,
            shareable: true,
            created: now,
            updated: now,
            ..Self::default()
        }
    }

    /// As it may be stored: checked, tidy, and without secrets in any field.
    pub fn cleaned(mut self) -> Result<Self> {
        let clean = |text: &str| {
            ensure!(text.len() <= MAX_TEXT_BYTES, "a text is over {} KB; shorten it", MAX_TEXT_BYTES >> 10);
            Ok(redact(&text.replace('\0', "")).trim().to_owned())
        };
        self.content = clean(&self.content)?;
        ensure!(!self.content.is_empty(), "the note's content is empty");
        ensure!((0.0..=1.0).contains(&self.confidence), "the confidence is {}, not from 0 to 1", self.confidence);
        let texts = [&mut self.rationale, &mut self.error, &mut self.solution, &mut self.code_snippet];
        let names = [
            &mut self.topic_key,
            &mut self.change_name,
            &mut self.author,
            &mut self.session,
            &mut self.project_path,
            &mut self.commit,
        ];
        for field in texts.into_iter().chain(names) {
            *field = field.as_deref().map(clean).transpose()?.filter(|text| !text.is_empty());
        }
        for list in [&mut self.tags, &mut self.affects] {
            // As one text, since a private passage may have been split at its commas.
            let all = clean(&list.join("\n"))?;
            list.clear();
            for item in all.lines().map(one_line) {
                list.extend((!item.is_empty() && !list.contains(&item)).then_some(item));
            }
        }
        self.samples.retain(|path, sample| redact(path) == *path && sample.bytes().all(|it| it.is_ascii_hexdigit()));
        Ok(self)
    }

    /// The same for two notes that say the same, whatever their case and spacing.
    pub fn fingerprint(&self) -> i64 {
        let parts = [Some(&self.content), self.error.as_ref(), self.solution.as_ref()];
        let parts = parts.map(|part| one_line(&part.map(|text| text.to_lowercase()).unwrap_or_default()));
        text::stable_hash(parts.join("\n").as_bytes()) as i64
    }

    /// What marks it as known to a session. A subagent has a context of its own.
    pub fn mark(&self, subagent: Option<&str>) -> String {
        format!("note {} {} {}", self.id, self.fingerprint(), subagent.unwrap_or_default())
    }

    pub fn searchable_text(&self) -> String {
        let optional =
            [&self.rationale, &self.error, &self.solution, &self.topic_key, &self.change_name, &self.code_snippet];
        let parts = [&self.content].into_iter().chain(optional.into_iter().flatten()).chain(&self.tags);
        parts.chain(&self.affects).map(String::as_str).collect::<Vec<_>>().join("\n")
    }

    /// The content with its reason and solution, on one line of at most about `limit` characters.
    pub fn gist(&self, limit: usize) -> String {
        let mut gist = clip(&one_line(&self.content), limit);
        for (label, text) in [("Why", &self.rationale), ("Fix", &self.solution)] {
            let text = text.as_ref().filter(|text| !gist.contains(&one_line(text)));
            gist.extend(text.map(|text| format!(" {label}: {}", clip(&one_line(text), limit / 2))));
        }
        gist
    }
}
