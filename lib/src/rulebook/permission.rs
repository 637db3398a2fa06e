//! The rules that a permission is about. One that lasts and names a place becomes part of its rule.

use anyhow::Result;

use super::save::Outcome;
use super::{Draft, Rulebook};
use crate::compile::{self, Permission, Stance, Subject};
use crate::resolve::{self, Resolution};
use crate::rule::{Enforcement, Rule};
use crate::store::rule_file::MAX_DESCRIPTION;
use crate::store::transaction::Transaction;
use crate::{check, notice};

impl Rulebook {
    /// As [`Self::matching`], for a waiver or a retraction: it goes by what the rules stop as well as by their words.
    pub fn lifted_by(&self, text: &str) -> Result<Vec<Rule>> {
        let permission = compile::permission(text);
        let mut rules = self.matching(text)?;
        rules.retain(|rule| text.contains(&rule.atomic_id) || !resolve::allows_something_else(rule, &permission));
        if rules.is_empty() {
            // "Always use pnpm" forbids npm without naming it.
            let is_asked = |it: &&Subject| matches!(it.stance, Stance::Allowed | Stance::Wanted);
            let stops = |rule: &Rule| {
                permission.subjects.iter().filter(is_asked).any(|it| resolve::is_done_by(&rule.fingerprint, it))
            };
            rules = self.candidates(&keys_of_programs(&permission))?.into_iter().filter(stops).collect();
        }
        Ok(rules)
    }

    /// Whether `text` names something that the rule is against, as "use pip" does beside "use uv, not pip".
    pub fn bans(&self, rule: &Rule, text: &str) -> bool {
        let (words, stance) = (notice::topic_words(text), notice::stance(&rule.description));
        let is_named = |side: &[String]| side.iter().any(|word| words.contains(word));
        let is_stopped =
            || compile::permission(text).subjects.iter().any(|it| resolve::is_done_by(&rule.fingerprint, it));
        is_named(&stance.unwanted) || !is_named(&stance.wanted) && is_stopped()
    }

    /// The user's own rules that a draft makes an exception to. `just_stated` are the ids of those that
    /// "except in legacy/" would mean.
    pub fn excepted(&self, draft: &Draft, just_stated: &[String]) -> Result<(Permission, Vec<Rule>)> {
        let is_plain = notice::is_exception(&draft.passage);
        let mut permission =
            if is_plain || !draft.has_checks() { compile::permission(&draft.passage) } else { Default::default() };
        if permission.place.is_none() {
            return Ok((permission, Vec::new()));
        }
        let mut rules: Vec<Rule> = if permission.subjects.is_empty() {
            just_stated.iter().filter_map(|id| self.active_rule(id).ok()).filter(Rule::has_checks).collect()
        } else {
            permission.subjects.retain(|subject| is_plain || subject.stance != Stance::Banned);
            let keys = [resolve::keys_of(&draft.passage, &Default::default()), keys_of_programs(&permission)].concat();
            self.own_candidates(&keys)?.into_iter().filter(|rule| resolve::is_permitted(rule, &permission)).collect()
        };
        // "Use pip in legacy/" is an exception too, but only if it leaves no doubt about what is left of the rule.
        let is_narrowed = |rule: &Rule| {
            let narrowed =
                self.shelf(rule.shelf).load(rule).ok().and_then(|it| resolve::narrowed(&it.rule, &permission));
            narrowed.is_some_and(|narrowed| narrowed.checks != rule.fingerprint.checks)
                || resolve::is_part_of(&draft.statement, &rule.description)
        };
        rules.retain(|rule| (is_plain || is_narrowed(rule)) && !self.is_overruled(rule).unwrap_or(false));
        Ok((permission, rules))
    }

    /// One outcome for each rule that the draft makes an exception to, and none if it is no exception.
    pub fn save_exception(&self, draft: &Draft, just_stated: &[String]) -> Result<Vec<Outcome>> {
        if self.excepted(draft, just_stated)?.1.is_empty() {
            return Ok(Vec::new());
        }
        let mut transaction = self.store.begin(&self.shelves)?;
        let (permission, rules) = self.excepted(draft, just_stated)?;
        let staged = rules.iter().map(|old| self.stage_exception(&mut transaction, draft, &permission, old));
        let outcomes = staged.collect::<Result<Vec<_>>>()?;
        let ids: Vec<&str> = outcomes.iter().map(|outcome| outcome.rule.atomic_id.as_str()).collect();
        transaction.commit(&format!("the exception \"{}\" to {}", draft.statement, ids.join(", ")), self.now)?;
        Ok(outcomes)
    }

    fn stage_exception(
        &self,
        transaction: &mut Transaction,
        draft: &Draft,
        permission: &Permission,
        old: &Rule,
    ) -> Result<Outcome> {
        if resolve::is_part_of(&draft.statement, &old.description) {
            return Ok(Outcome::new(Resolution::Noop, old.clone()));
        }
        let whole = self.shelf(old.shelf).load(old)?.rule;
        let narrowed = resolve::narrowed(&whole, permission);
        // A check that cannot see the exception would deny what the user has just allowed.
        let enforcement = if narrowed.is_some() { old.enforcement } else { old.enforcement.min(Enforcement::Ask) };
        let fingerprint = narrowed.unwrap_or(whole.fingerprint);
        let joined = format!("{}; {}", old.description.trim_end_matches(['.', '。']), draft.statement);
        let statement = if joined.chars().count() <= MAX_DESCRIPTION { joined } else { old.description.clone() };
        // Said in one project, it leaves a global rule whole in the others.
        let (mut outcome, enforcement) = if old.shelf < draft.shelf {
            let (kind, domain, confidence, passage) = (old.kind, old.domain, old.confidence, statement.clone());
            let own =
                Draft { statement, passage, kind, domain, confidence, fingerprint, is_literal: true, ..draft.clone() };
            (self.create(transaction, &own, vec![old.clone()])?, enforcement.min(self.as_held(old.clone()).enforcement))
        } else {
            let rule = self.edit(transaction, old, |document| {
                document.set("description", &statement);
                self.fit_fingerprint(document, &fingerprint, true);
                self.note_addition(document, draft);
            })?;
            (Outcome::new(Resolution::Update, rule), enforcement)
        };
        if outcome.rule.enforcement != enforcement {
            outcome.rule = self.edit(transaction, &outcome.rule, |it| it.set("enforcement", &enforcement))?;
        }
        Ok(outcome)
    }
}

fn keys_of_programs(permission: &Permission) -> Vec<String> {
    check::keys_of_patterns(&permission.subjects.iter().filter_map(|subject| subject.line.clone()).collect::<Vec<_>>())
}
