//! An agent's change to a rule's words or check, and the withdrawal of one that was made in this turn.

use anyhow::{Result, bail};

use super::save::Outcome;
use super::{Draft, Rulebook, cite};
use crate::base::frontmatter::Document;
use crate::base::text;
use crate::language::compare;
use crate::rules::check::Fingerprint;
use crate::rules::rule::{Resolution, Rule, ShelfKind, Status};
use crate::store::transaction::Transaction;

/// Everything in it is redacted.
pub struct Amendment {
    /// The user's words that ask for it.
    pub quote: String,
    pub text: Option<String>,
    /// One with no checks leaves a reminder.
    pub fingerprint: Option<Fingerprint>,
    /// A global rule is weakened in every project, and not only in this one.
    pub everywhere: bool,
}

impl Amendment {
    /// Unless it is certain that the rule loses nothing. Of a reminder's new words that cannot be known.
    pub fn may_weaken(&self, rule: &Rule) -> bool {
        let is_reworded = self.text.as_ref().is_some_and(|text| *text != rule.description);
        match &self.fingerprint {
            Some(new) if rule.has_checks() => !compare::keeps(new, &rule.fingerprint),
            _ => is_reworded && !rule.has_checks(),
        }
    }

    /// Whether it leaves a global rule whole in the other projects.
    pub fn is_local(&self, rule: &Rule) -> bool {
        rule.shelf == ShelfKind::Global && !self.everywhere && self.may_weaken(rule)
    }
}

impl Rulebook {
    pub fn amend(&self, rule: &Rule, amendment: &Amendment, is_new: bool) -> Result<Outcome> {
        self.ensure_own(rule)?;
        let mut transaction = self.store.begin(&self.shelves)?;
        let statement = amendment.text.as_ref().unwrap_or(&rule.description);
        let fingerprint = match &amendment.fingerprint {
            Some(new) => {
                self.ensure_unhidden(rule).and_then(|()| self.ensure_unopposed(rule, new)).map(|()| new.clone())?
            }
            None => self.shelf(rule.shelf).load(rule)?.rule.fingerprint,
        };
        if is_new && amendment.fingerprint.is_some() {
            self.stage_restoration(&mut transaction, rule, &fingerprint)?;
        }
        let outcome = if amendment.is_local(rule) && !is_new {
            let own = Draft {
                passage: amendment.quote.clone(),
                kind: rule.kind,
                domain: rule.domain,
                confidence: rule.confidence,
                shelf: ShelfKind::Project,
                fingerprint,
                is_literal: true,
                ..Draft::from_text(statement)?
            };
            let made = self.create(&mut transaction, &own, vec![rule.clone()])?;
            let keep_level = |document: &mut Document| document.set("enforcement", &rule.enforcement);
            Outcome { rule: self.edit(&mut transaction, &made.rule, keep_level)?, ..made }
        } else {
            let mut replay = Default::default();
            let mut changed = self.edit(&mut transaction, rule, |document| {
                document.set("name", &text::clip(statement, 60));
                document.set("description", statement);
                if amendment.fingerprint.is_some() {
                    document.set("fingerprint", &fingerprint);
                }
                replay = self.fit_fingerprint(document, &fingerprint, amendment.fingerprint.is_none());
                if !amendment.quote.is_empty() {
                    self.note_addition(document, &amendment.quote);
                }
            })?;
            if amendment.everywhere && changed.shelf == ShelfKind::Project {
                changed = self.move_to(&mut transaction, &changed, ShelfKind::Global)?;
            }
            Outcome { replay, ..Outcome::new(Resolution::Update, changed) }
        };
        transaction.commit(&format!("changing {}", cite(rule)), self.now)?;
        Ok(outcome)
    }

    /// Two rules never combine to forbid both alternatives.
    fn ensure_unopposed(&self, rule: &Rule, new: &Fingerprint) -> Result<()> {
        let opposes = |other: &Rule| {
            other.atomic_id != rule.atomic_id
                && compare::contradict(new, &other.fingerprint)
                && !compare::contradict(&rule.fingerprint, &other.fingerprint)
        };
        match self.own_candidates(&compare::keys_of_subjects(new))?.into_iter().find(opposes) {
            Some(other) => bail!("that check contradicts {}; change or forget that rule first", cite(&other)),
            None => Ok(()),
        }
    }

    /// Archives a rule that should not have been made, and brings back those that it replaced.
    pub fn withdraw(&self, rule: &Rule) -> Result<()> {
        let mut transaction = self.store.begin(&self.shelves)?;
        self.stage_restoration(&mut transaction, rule, &Fingerprint::default())?;
        self.stage_archive(&mut transaction, rule)?;
        transaction.commit(&format!("forgetting {}", rule.atomic_id), self.now)
    }

    /// Brings back the rules that `rule` superseded, unless its new check goes against them too.
    pub(super) fn stage_restoration(
        &self,
        transaction: &mut Transaction,
        rule: &Rule,
        new: &Fingerprint,
    ) -> Result<()> {
        for id in self.shelf(rule.shelf).load(rule)?.document.words("supersedes") {
            let old = self.rule(&id).ok().filter(|old| old.status == Status::Superseded);
            if let Some(old) = old.filter(|old| !compare::contradict(new, &old.fingerprint)) {
                self.edit(transaction, &old, |document| document.copy_key("superseded_by", &Document::default()))?;
            }
        }
        Ok(())
    }
}
