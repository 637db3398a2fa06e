//! The id of a rule.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

/// `tool-pref-001`, or `team:tool-pref-001`. What a user or an agent typed stays text until a rule is found by it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct RuleId(String);

impl RuleId {
    pub fn new(id: impl Into<String>) -> Self {
        Self(id.into())
    }

    /// `prefix` is such as `tool-pref`.
    pub fn numbered(prefix: &str, number: u64) -> Self {
        Self(format!("{prefix}-{number:03}"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// The prefix and the number of an id that has them.
pub fn parts(id: &str) -> Option<(&str, u64)> {
    let (prefix, number) = id.rsplit_once('-')?;
    Some((prefix, number.parse::<u32>().ok()?.into()))
}

impl Deref for RuleId {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for RuleId {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl PartialEq<str> for RuleId {
    fn eq(&self, text: &str) -> bool {
        self.0 == text
    }
}

impl fmt::Display for RuleId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(&self.0)
    }
}
