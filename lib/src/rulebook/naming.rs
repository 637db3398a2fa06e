//! The one rule that a few words name beyond doubt.

use anyhow::Result;

use super::Rulebook;
use crate::check::Fingerprint;
use crate::rule::Rule;
use crate::{compile, notice, resolve};

/// The check that would forbid what these words name: "pip", "use pip", "force pushing".
pub fn ban_on(named: &str) -> Option<Fingerprint> {
    let bans = [format!("never {named}"), format!("never use {named}"), format!("不要{named}")];
    bans.iter().find_map(|ban| compile::compile(ban)).map(|compiled| compiled.fingerprint)
}

impl Rulebook {
    /// The only rule that bans all of it.
    pub fn banning(&self, named: &Fingerprint) -> Result<Option<Rule>> {
        let mut rules = self.candidates(&resolve::keys_of_subjects(named))?;
        rules
            .retain(|rule| resolve::bans_all_of(&rule.fingerprint, named) && !self.is_overruled(rule).unwrap_or(false));
        Ok(rules.pop().filter(|_| rules.is_empty()))
    }

    /// The rule with this id, or the only one that bans this and nothing more.
    pub fn named_exactly(&self, named: &str) -> Result<Option<Rule>> {
        let id = named.trim_matches('`').to_lowercase();
        if notice::is_rule_id(&id) {
            return Ok(self.active_rule(&id).ok());
        }
        let Some(ban) = ban_on(named) else { return Ok(None) };
        Ok(self.banning(&ban)?.filter(|rule| !resolve::bans_more_than(rule, &ban)))
    }
}
