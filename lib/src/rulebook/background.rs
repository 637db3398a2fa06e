//! What is known of the user besides their rules: the profile, inferred habits and the latest corrections.

use anyhow::Result;

use super::Rulebook;
use crate::habits::correction::{self, Correction};
use crate::habits::pattern::{Pattern, Standing};
use crate::habits::profile::{self, Entry, Origin};
use crate::habits::{is_stale, kinship};
use crate::language::compare;
use crate::rulebook::recall::Background;
use crate::rules::rule::{Confidence, Rule};
use crate::store::learned;

const LATEST_CORRECTIONS: usize = 10;
/// Room for the ten latest corrections at their longest, and for the waivers of a busy month.
const TAIL_BYTES: u64 = 12 << 10;
/// A shelf with more rules about the profile than this is not searched for them at session start.
const MAX_PROFILE_RULES: usize = 100;

impl Rulebook {
    /// The profile as the lockfiles, the waivers and these rules give it.
    pub fn profile<'a>(&self, rules: impl IntoIterator<Item = &'a Rule>) -> Vec<Entry> {
        let mut entries = profile::of_files(|name| self.project.root.join(name).exists());
        for rule in rules {
            let is_settled = rule.confidence == Confidence::High && !self.awaits_acceptance(rule);
            entries.extend(profile::of_rule(rule, is_settled));
        }
        let waivers = learned::waivers(&self.project.folder).latest(TAIL_BYTES);
        let mut waived = correction::habitually_waived(&waivers, self.now);
        waived.retain(|(id, _)| self.active_rule(id).is_ok());
        let named: Vec<String> = waived.iter().map(|(id, sessions)| format!("{id} in {sessions} sessions")).collect();
        entries.extend((!named.is_empty()).then(|| Entry {
            group: profile::AUTONOMY,
            key: "skips their own process",
            value: format!("waived {} within 30 days; it holds until they change it", named.join(", ")),
            source: "waivers".to_owned(),
            origin: Origin::Waivers,
        }));
        profile::settle(entries)
    }

    /// What to add to the rules that a session is shown. `has_hidden` says that there are others.
    pub fn background(&self, shown: &[Rule], has_hidden: bool) -> Result<Background> {
        let is_shown = |id: &String| shown.iter().any(|rule| rule.atomic_id == *id);
        let mut hidden = Vec::new();
        let key = profile::INDEX_KEY.to_owned();
        for shelf in self.own_shelves().filter(|_| has_hidden) {
            if shelf.count(&key)? <= MAX_PROFILE_RULES {
                hidden.extend(shelf.find([&key])?);
            }
        }
        hidden.retain(|rule| !is_shown(&rule.atomic_id) && !self.is_overruled(rule).unwrap_or(false));
        // The host may load such a rule by itself.
        hidden.retain(|rule| !rule.cites_a_file());
        // A shown rule matters only where it outranks a hidden one or a lockfile.
        let outranks = |rule: &&Rule| !hidden.is_empty() || profile::preferred_tool(rule).is_some();
        let mut profile = self.profile(hidden.iter().chain(shown.iter().filter(outranks)));
        profile.retain(|entry| !is_shown(&entry.source));

        let habits = self.habits();
        let mut corrections = learned::corrections(&self.project.folder).latest(TAIL_BYTES);
        corrections.reverse();
        corrections.truncate(LATEST_CORRECTIONS);
        corrections.retain(|correction| match &correction.rule {
            Some(id) => {
                has_hidden
                    && !is_shown(id)
                    && !profile.iter().any(|entry| entry.source == *id)
                    && self.still_holds(correction)
            }
            None => {
                (correction.is_anti_pattern() || !is_stale(correction.timestamp, self.now))
                    && !habits.iter().any(|habit| kinship::is_alike(&habit.content, &correction.content))
                    && !self
                        .has_rule_on(&correction.content, &crate::language::notice::topic_words(&correction.content))
            }
        });
        Ok(Background { profile, habits, corrections })
    }

    /// The active axioms that no rule says or gainsays here, strongest first.
    fn habits(&self) -> Vec<Pattern> {
        let mut habits = self.store.axioms().all();
        habits.retain(|axiom| {
            axiom.rule.is_none()
                && axiom.holds_in(&self.project.key)
                && axiom.standing_at(self.now) == Standing::Axiom
                && !self.has_rule_on(&axiom.content, &axiom.words)
        });
        habits.sort_by_key(|habit| std::cmp::Reverse(habit.strength));
        habits
    }

    fn has_rule_on(&self, content: &str, words: &[String]) -> bool {
        let settles = |rule: &Rule| {
            kinship::is_alike(content, &rule.description) || kinship::is_opposed(content, &rule.description)
        };
        self.candidates(&compare::word_keys(words)).is_ok_and(|rules| rules.iter().any(settles))
    }

    /// False once a correction's rule has gone, or has been overruled in this project.
    pub fn still_holds(&self, correction: &Correction) -> bool {
        let holds = |rule: Rule| !self.is_overruled(&rule).unwrap_or(false);
        correction.rule.as_ref().is_none_or(|id| self.active_rule(id).is_ok_and(holds))
    }
}
