//! Which rule holds where two are about the same thing. Team rules add to the user's own, and never take from them.

use anyhow::Result;

use super::RuleSet;
use super::rule_set::MAX_CANDIDATES;
use crate::rules::check::{Check, Kind, Moment};
use crate::rules::key::Key;
use crate::rules::relation::{self, Relation};
use crate::rules::rule::{Enforcement, Rule, ShelfKind};
use crate::store::team::choices;

impl RuleSet {
    /// On the same subject the project's rule beats the global one, and the user's own makes the team's needless.
    pub fn is_overruled(&self, rule: &Rule) -> Result<bool> {
        let project = self.shelf(ShelfKind::Project);
        match rule.shelf {
            ShelfKind::Project => return Ok(false),
            ShelfKind::Team => return self.is_idle(rule),
            ShelfKind::Global => {}
        }
        let contradicts = |other: &Rule| {
            other.enforcement > Enforcement::Warn && relation::contradict(&other.fingerprint, &rule.fingerprint)
        };
        let mut keys = relation::keys_about(&rule.fingerprint);
        keys.retain(|key| project.count(key).is_ok_and(|count| count <= MAX_CANDIDATES));
        Ok(project.count(&Key::Overrides(rule.atomic_id.clone()))? > 0 || project.find(&keys)?.iter().any(contradicts))
    }

    /// A rule as it holds for this user: a team rule that contradicts one of their checks only reminds, and so
    /// does a promoted rule in a project where it is not accepted.
    pub fn as_held(&self, mut rule: Rule) -> Rule {
        if self.awaits_acceptance(&rule) {
            rule.enforcement = rule.enforcement.min(Enforcement::Warn);
        }
        if let Some(own) = self.contradicted_by(&rule) {
            rule.fingerprint.checks = Default::default();
            rule.condition = Some(format!("the user's own rule {} allows it", own.atomic_id));
        }
        rule
    }

    /// Whether a rule was promoted from other projects, and the user has not said that it holds in this one.
    pub fn awaits_acceptance(&self, rule: &Rule) -> bool {
        !rule.accepted_in.is_empty() && !rule.accepted_in.contains(&self.project_key)
    }

    /// The user's own rule that goes against a team rule.
    pub fn contradicted_by(&self, rule: &Rule) -> Option<Rule> {
        if rule.shelf != ShelfKind::Team || !rule.has_checks() {
            return None;
        }
        let keys = relation::keys_about(&rule.fingerprint);
        let mut own = self.own_shelves().flat_map(|shelf| shelf.find(&keys).unwrap_or_default());
        own.find(|own| {
            own.enforcement != Enforcement::Off
                && relation::contradict(&own.fingerprint, &rule.fingerprint)
                && !self.is_overruled(own).unwrap_or(false)
        })
    }

    /// Whether the user has switched a team rule off, or has a rule that does all it does, as after sharing one.
    pub fn is_idle(&self, rule: &Rule) -> Result<bool> {
        let does_as_much = |own: &Rule| {
            let is_same = own.description == rule.description && own.fingerprint.checks == rule.fingerprint.checks;
            let covers = rule.has_checks()
                && own.has_checks()
                && relation::by_checks(&rule.description, &rule.fingerprint, own) == Relation::Covered;
            (is_same || covers)
                && (own.enforcement >= rule.enforcement || !rule.has_checks())
                && !self.is_overruled(own).unwrap_or(true)
        };
        let keys = [relation::keys_about(&rule.fingerprint), vec![Key::Wording(rule.description.clone())]].concat();
        Ok(choices::is_muted(rule) || self.own_candidates(&keys)?.iter().any(does_as_much))
    }

    /// Beside "in legacy/ use npm, not pnpm", the ban on npm does not hold there, or both would be forbidden.
    pub fn gives_way(&self, check: &Check, moment: &Moment) -> bool {
        let keys: Vec<Key> = check.kind.judge().subjects().into_iter().map(Key::About).collect();
        let asks_for_it = |other: &Check| relation::asks_in_place(other, check) && other.when.holds(moment);
        let has_such_check = |rule: &Rule| rule.fingerprint.checks.iter().any(asks_for_it);
        matches!(&check.kind, Kind::Command(command) if !command.prefer.is_empty())
            && self.own_candidates(&keys).unwrap_or_default().iter().any(has_such_check)
    }
}
