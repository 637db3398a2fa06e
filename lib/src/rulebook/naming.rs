//! The one rule that a few words name beyond doubt.

use anyhow::Result;

use super::Rulebook;
use crate::language::{compare, compile, notice};
use crate::rules::check::Fingerprint;
use crate::rules::rule::Rule;

/// The checks that would forbid what these words may name: "pip", "use pip", "force pushing".
pub fn bans_on(named: &str) -> impl Iterator<Item = Fingerprint> + use<> {
    let wordings = ["never X", "never use X", "never run `X`", "不要X"].map(|form| form.replace('X', named));
    wordings.into_iter().filter_map(|words| compile::compile(&words)).map(|compiled| compiled.fingerprint)
}

impl Rulebook {
    /// The only rule that bans all that these words name, and their own check.
    pub fn banning(&self, named: &str) -> Result<Option<(Rule, Fingerprint)>> {
        for ban in bans_on(named) {
            let mut rules = self.candidates(&compare::keys_of_subjects(&ban))?;
            rules.retain(|it| compare::bans_all_of(&it.fingerprint, &ban) && !self.is_overruled(it).unwrap_or(false));
            if let Some(rule) = rules.pop() {
                // The compiler passes over words such as "I" and "my branch", which here may narrow the request.
                let own = format!("{} {}", rule.description, rule.fingerprint.describe());
                let is_exact = rules.is_empty() && notice::adds_nothing(named, &own);
                return Ok(is_exact.then_some((rule, ban)));
            }
        }
        Ok(None)
    }

    /// The rule with this id, or the only one that bans this and nothing more.
    pub fn named_exactly(&self, named: &str) -> Result<Option<Rule>> {
        let id = named.trim_matches('`').to_lowercase();
        if notice::is_rule_id(&id) {
            return Ok(self.active_rule(&id).ok());
        }
        Ok(self.banning(named)?.filter(|(rule, ban)| !compare::bans_more_than(rule, ban)).map(|(rule, _)| rule))
    }
}
