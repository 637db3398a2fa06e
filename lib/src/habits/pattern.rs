//! Signals that say the same thing, and how well they are borne out.

use std::collections::BTreeSet;

use chrono::{DateTime, NaiveDate, Utc};
use serde::{Deserialize, Serialize};

use super::{is_stale, kinship};
use crate::rules::id::RuleId;

/// Other days or other projects that a pattern must be seen in to become an axiom.
const CONTEXTS_FOR_AXIOM: u32 = 3;
/// Sightings arrive in order, so a repeat can only be of one of the latest contexts.
const REMEMBERED_CONTEXTS: usize = 6;

/// One signal, waiting for the next reflection.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    pub timestamp: DateTime<Utc>,
    #[serde(flatten)]
    pub context: Context,
    pub content: String,
    /// Its topic words, so that most comparisons need no reading of the text.
    pub words: Vec<String>,
    /// The rule that it made or reinforced.
    pub rule: Option<RuleId>,
    /// The rules that it speaks against, without being sure enough to replace them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub against: Vec<RuleId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Context {
    /// In the user's time zone.
    pub day: NaiveDate,
    pub project: String,
    pub session: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pattern {
    pub content: String,
    pub words: Vec<String>,
    /// The rule that says it. Without one it is only inferred, and can never block.
    pub rule: Option<RuleId>,
    pub standing: Standing,
    /// One for each context that it was seen in, halved by each contradiction.
    pub strength: u32,
    /// The contexts since it was last contradicted.
    pub unopposed: u32,
    pub last_confirmed: DateTime<Utc>,
    pub projects: BTreeSet<String>,
    pub latest: Vec<Context>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    Axiom,
    Contested,
    Emerging,
    Dormant,
}

impl Context {
    fn is_same(&self, other: &Self) -> bool {
        // A command that is run by hand has no session.
        (!self.session.is_empty() && self.session == other.session)
            || (self.day == other.day && self.project == other.project)
    }
}

impl Pattern {
    pub fn of(sighting: &Sighting) -> Self {
        Self {
            content: sighting.content.clone(),
            words: sighting.words.clone(),
            rule: sighting.rule.clone(),
            standing: Standing::Emerging,
            strength: 1,
            unopposed: 1,
            last_confirmed: sighting.timestamp,
            projects: [sighting.context.project.clone()].into(),
            latest: vec![sighting.context.clone()],
        }
    }

    /// What was seen in one project says nothing about another; what was seen in two does.
    pub fn holds_in(&self, project: &str) -> bool {
        self.projects.len() > 1 || self.projects.contains(project)
    }

    fn shares_words(&self, sighting: &Sighting) -> bool {
        self.words.iter().any(|word| sighting.words.contains(word))
    }

    pub fn is_confirmed_by(&self, sighting: &Sighting) -> bool {
        let is_alike = || self.shares_words(sighting) && kinship::is_alike(&self.content, &sighting.content);
        match (&self.rule, &sighting.rule) {
            (Some(own), Some(other)) => own == other,
            // The rule does not hold where this was said, or the sighting would cite it.
            (Some(_), None) => false,
            // A rule for one project cannot take the place of a habit in several.
            (None, Some(_)) => self.projects.iter().all(|it| *it == sighting.context.project) && is_alike(),
            (None, None) => is_alike(),
        }
    }

    pub fn is_contradicted_by(&self, sighting: &Sighting) -> bool {
        match &self.rule {
            Some(rule) => sighting.against.contains(rule),
            None => {
                self.holds_in(&sighting.context.project)
                    && self.shares_words(sighting)
                    && kinship::is_opposed(&sighting.content, &self.content)
            }
        }
    }

    pub fn confirm(&mut self, sighting: &Sighting) {
        self.last_confirmed = self.last_confirmed.max(sighting.timestamp);
        if sighting.rule.is_some() {
            (self.rule, self.content) = (sighting.rule.clone(), sighting.content.clone());
            self.words = sighting.words.clone();
        }
        if self.latest.iter().any(|context| context.is_same(&sighting.context)) {
            return;
        }
        self.projects.insert(sighting.context.project.clone());
        self.latest.insert(0, sighting.context.clone());
        self.latest.truncate(REMEMBERED_CONTEXTS);
        (self.strength, self.unopposed) = (self.strength.saturating_add(1), self.unopposed.saturating_add(1));
    }

    pub fn contradict(&mut self) {
        if self.unopposed > 0 {
            self.strength = self.strength.div_ceil(2);
        }
        self.unopposed = 0;
        if self.standing != Standing::Emerging {
            self.standing = Standing::Contested;
        }
    }

    /// Where it stands on its own merits, before the cap.
    pub fn standing_at(&self, now: DateTime<Utc>) -> Standing {
        let is_borne_out = self.unopposed >= CONTEXTS_FOR_AXIOM;
        match self.standing {
            Standing::Emerging if !is_borne_out => Standing::Emerging,
            _ if self.rule.is_none() && is_stale(self.last_confirmed, now) => Standing::Dormant,
            _ if is_borne_out => Standing::Axiom,
            _ => Standing::Contested,
        }
    }

    pub fn is_prunable(&self, now: DateTime<Utc>) -> bool {
        self.latest.len() == 1 && is_stale(self.last_confirmed, now)
    }
}
