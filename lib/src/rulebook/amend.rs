//! An agent's change to a rule's words or check, and the withdrawal of one that was made in this turn.

use anyhow::{Result, bail};

use super::save::Outcome;
use super::{Draft, cite};
use crate::base::frontmatter::Document;
use crate::base::text;
use crate::context::Context;
use crate::rulebook::{change, save};
use crate::rules::check::Fingerprint;
use crate::rules::relation;
use crate::rules::rule::{Resolution, Rule, ShelfKind, Status};
use crate::store::transaction::Transaction;
use crate::store::wording::Writer;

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
            Some(new) if rule.has_checks() => !relation::keeps(new, &rule.fingerprint),
            _ => is_reworded && !rule.has_checks(),
        }
    }

    /// Whether it leaves a global rule whole in the other projects.
    pub fn is_local(&self, rule: &Rule) -> bool {
        rule.shelf == ShelfKind::Global && !self.everywhere && self.may_weaken(rule)
    }
}

pub fn amend(cx: &Context, rule: &Rule, amendment: &Amendment, is_new: bool) -> Result<Outcome> {
    cx.rules.ensure_own(rule)?;
    let mut transaction = cx.begin()?;
    let statement = amendment.text.as_ref().unwrap_or(&rule.description);
    let fingerprint = match &amendment.fingerprint {
        Some(new) => {
            change::ensure_unhidden(cx, rule).and_then(|()| ensure_unopposed(cx, rule, new)).map(|()| new.clone())?
        }
        None => cx.rules.shelf(rule.shelf).load(rule)?.rule.fingerprint,
    };
    if is_new && amendment.fingerprint.is_some() {
        stage_restoration(cx, &mut transaction, rule, &fingerprint)?;
    }
    let writer = amendment.fingerprint.as_ref().map(|_| Writer::Agent);
    let outcome = if amendment.is_local(rule) && !is_new {
        let own = Draft {
            passage: amendment.quote.clone(),
            kind: rule.kind,
            domain: rule.domain,
            confidence: rule.confidence,
            shelf: ShelfKind::Project,
            fingerprint,
            writer: Writer::Agent,
            is_literal: true,
            ..Draft::from_text(statement)?
        };
        let made = save::create(cx, &mut transaction, &own, vec![rule.clone()])?;
        let keep_level = |document: &mut Document| document.set("enforcement", &rule.enforcement);
        Outcome { rule: change::edit(cx, &mut transaction, &made.rule, keep_level)?, ..made }
    } else {
        let mut replay = Default::default();
        let mut changed = change::edit(cx, &mut transaction, rule, |document| {
            document.set("name", &text::clip(statement, 60));
            document.set("description", statement);
            if amendment.fingerprint.is_some() {
                document.set("fingerprint", &fingerprint);
            }
            replay = save::fit_fingerprint(cx, document, &fingerprint, writer.is_none(), writer);
            if !amendment.quote.is_empty() {
                save::note_addition(cx, document, &amendment.quote);
            }
        })?;
        if amendment.everywhere && changed.shelf == ShelfKind::Project {
            changed = change::move_to(cx, &mut transaction, &changed, ShelfKind::Global)?;
        }
        Outcome { replay, ..Outcome::new(Resolution::Update, changed) }
    };
    transaction.commit(&format!("changing {}", cite(rule)), cx.now)?;
    Ok(outcome)
}

/// Two rules never combine to forbid both alternatives.
fn ensure_unopposed(cx: &Context, rule: &Rule, new: &Fingerprint) -> Result<()> {
    let opposes = |other: &Rule| {
        other.atomic_id != rule.atomic_id
            && relation::contradict(new, &other.fingerprint)
            && !relation::contradict(&rule.fingerprint, &other.fingerprint)
    };
    match cx.rules.own_candidates(&relation::keys_about(new))?.into_iter().find(opposes) {
        Some(other) => bail!("that check contradicts {}; change or forget that rule first", cite(&other)),
        None => Ok(()),
    }
}

/// Archives a rule that should not have been made, and brings back those that it replaced.
pub fn withdraw(cx: &Context, rule: &Rule) -> Result<()> {
    let mut transaction = cx.begin()?;
    stage_restoration(cx, &mut transaction, rule, &Fingerprint::default())?;
    change::stage_archive(cx, &mut transaction, rule)?;
    transaction.commit(&format!("forgetting {}", rule.atomic_id), cx.now)
}

/// Brings back the rules that `rule` superseded, unless its new check goes against them too.
pub(super) fn stage_restoration(
    cx: &Context,
    transaction: &mut Transaction,
    rule: &Rule,
    new: &Fingerprint,
) -> Result<()> {
    for id in cx.rules.shelf(rule.shelf).load(rule)?.document.words("supersedes") {
        let old = cx.rules.by_id(&id).ok().filter(|old| old.status == Status::Superseded);
        if let Some(old) = old.filter(|old| !relation::contradict(new, &old.fingerprint)) {
            change::edit(cx, transaction, &old, |document| document.copy_key("superseded_by", &Document::default()))?;
        }
    }
    Ok(())
}
