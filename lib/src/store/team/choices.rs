//! The levels that the user has set team rules to for themselves. They are kept in the store, not the repository.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::base::files;
use crate::rules::rule::{Enforcement, Rule, TEAM_PREFIX};
use crate::store::project::Project;
use crate::store::transaction::Transaction;

/// The tier of a rule that the agent is not shown.
const UNSHOWN: u8 = 0;

#[derive(Default)]
pub struct Choices(BTreeMap<String, Enforcement>);

pub fn path(project: &Project) -> PathBuf {
    project.folder.join("team_levels.json")
}

/// A name that only this rule has: two branches may have given out one id.
pub fn name(rule: &Rule) -> String {
    rule.uid.clone().unwrap_or_else(|| format!("{TEAM_PREFIX}{}", rule.file))
}

/// Whether the user has switched a team rule off, which also keeps it from the agent.
pub fn is_muted(rule: &Rule) -> bool {
    rule.tier == UNSHOWN
}

impl Choices {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(files::read_text_if_present(path)?, path)
    }

    fn parse(text: Option<String>, path: &Path) -> Result<Self> {
        let levels = text.map(|text| serde_json::from_str(&text)).transpose();
        let damaged = || format!("{} is damaged; delete it to go back to the team's own levels", path.display());
        Ok(Self(levels.with_context(damaged)?.unwrap_or_default()))
    }

    pub fn has(&self, rule: &Rule) -> bool {
        self.0.contains_key(&name(rule))
    }

    pub fn apply(&self, rule: &mut Rule) {
        if let Some(&level) = self.0.get(&name(rule)) {
            rule.enforcement = level;
            rule.tier = if level == Enforcement::Off { UNSHOWN } else { rule.tier };
        }
    }

    pub fn set(transaction: &mut Transaction, path: &Path, rule: &Rule, level: Enforcement) -> Result<()> {
        let mut choices = Self::parse(transaction.read(path)?, path)?;
        choices.0.insert(name(rule), level);
        transaction.write(path, serde_json::to_string_pretty(&choices.0)? + "\n")
    }
}
