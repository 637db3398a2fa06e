//! The questions that wait for the user, and their answers.

use anyhow::{Context, Result, bail};

use super::{Draft, Rulebook};
use crate::language::compare::Relation;
use crate::rules::rule::{Rule, ShelfKind};
use crate::store::pending::{Pending, Question, Queue};
use crate::store::transaction::Transaction;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Answer {
    Accept,
    Dismiss,
    Merge,
    Supersede,
    Keep,
}

impl Rulebook {
    /// The open questions, oldest first. One that events have answered is left out.
    pub fn pending(&self) -> Vec<Pending> {
        let is_open = |entry: &Pending| match &entry.question {
            Question::Unsaved { .. } | Question::Unproven { .. } => {
                !entry.content.is_empty() && !self.covers(&entry.content)
            }
            _ => entry.rules().iter().all(|id| self.active_rule(id).is_ok()),
        };
        Queue::of(&self.project).all().into_iter().filter(|entry| !entry.closed && is_open(entry)).collect()
    }

    /// Whether a rule already says this.
    pub fn covers(&self, text: &str) -> bool {
        let related = Draft::from_text(text).and_then(|draft| self.relatives(&draft)).unwrap_or_default();
        related.iter().any(|(relation, _)| matches!(relation, Relation::Covered | Relation::Extends))
    }

    /// Returns the entry's id. The same words are queued once.
    pub fn ask_later(&self, question: Question, content: &str) -> Result<String> {
        let (mut transaction, queue) = (self.store.begin(&self.shelves)?, Queue::of(&self.project));
        if let Some(same) = queue.all().into_iter().find(|entry| !entry.closed && entry.content == content) {
            return Ok(same.queue_entry_id);
        }
        let id = queue.add(&mut transaction, question, content, self.now)?;
        transaction.commit_for_good(self.now).map(|()| id)
    }

    /// Closes the open entries that events have answered.
    pub fn settle_pending(&self, is_answered: impl Fn(&Pending) -> bool) -> Result<()> {
        let queue = Queue::of(&self.project);
        if !queue.all().iter().any(|entry| !entry.closed && is_answered(entry)) {
            return Ok(());
        }
        let mut transaction = self.store.begin(&self.shelves)?;
        queue.close(&mut transaction, is_answered)?;
        transaction.commit_for_good(self.now)
    }

    /// A question, with the commands that answer it.
    pub fn put_question(&self, entry: &Pending) -> String {
        let (id, content) = (&entry.queue_entry_id, crate::base::text::one_line(&entry.content));
        let cite =
            |rule: &String| self.rule(rule).map_or_else(|_| rule.clone(), |rule| super::confirmation::cite(&rule));
        match &entry.question {
            Question::Confirm { rule } => {
                format!("Is {} meant to last? `tellonce pending accept|dismiss {id}`", cite(rule))
            }
            Question::Unsaved { .. } => format!("Save \"{content}\" as a rule? `tellonce pending accept|dismiss {id}`"),
            Question::Unproven { fingerprint, .. } => {
                let check = fingerprint.as_ref().and_then(|source| Draft::admit_fingerprint(source).ok());
                let stops =
                    check.map(|it| format!(" It would block {}.", crate::base::text::one_line(&it.describe_briefly())));
                format!(
                    "The agent proposed \"{content}\", but could not show that you said it.{} `tellonce pending accept|dismiss {id}`",
                    stops.unwrap_or_default()
                )
            }
            Question::Retraction { candidates } => {
                let candidates: Vec<String> = candidates.iter().map(cite).collect();
                format!(
                    "Which rule is withdrawn: {}? `tellonce rule forget ID`, or `tellonce pending dismiss {id}`",
                    candidates.join(" or ")
                )
            }
            Question::Conflict { rule, other } => {
                format!(
                    "Does {} add to {}, replace it, or stand beside it? `tellonce pending merge|supersede|keep {id}`",
                    cite(rule),
                    cite(other)
                )
            }
        }
    }

    /// `id` is the entry's, or that of the rule that it asks about. Returns what was done.
    pub fn answer(&self, id: &str, answer: Answer) -> Result<String> {
        let mut transaction = self.store.begin(&self.shelves)?;
        let is_meant =
            |entry: &Pending| entry.queue_entry_id == id || entry.rules().first().is_some_and(|rule| *rule == id);
        let entry = self.pending().into_iter().find(is_meant);
        let promoted = self.active_rule(id).ok().filter(|rule| self.awaits_acceptance(rule));
        if let (None, Answer::Accept, Some(rule)) = (&entry, answer, promoted) {
            let rule = self.edit(&mut transaction, &rule, |document| self.accept_here(document, false))?;
            transaction.commit(&format!("accepting {} in {}", rule.atomic_id, self.project.name), self.now)?;
            return Ok(format!("accepted {} in this project. {}", super::cite(&rule), self.effect(&rule)));
        }
        let entry =
            entry.with_context(|| format!("nothing is pending under {id:?}; `tellonce pending` lists what is"))?;
        let done = self.carry_out(&mut transaction, &entry, answer)?;
        Queue::of(&self.project).close(&mut transaction, |other| other.queue_entry_id == entry.queue_entry_id)?;
        transaction.commit(&format!("answering {}", entry.queue_entry_id), self.now)?;
        Ok(done)
    }

    fn carry_out(&self, transaction: &mut Transaction, entry: &Pending, answer: Answer) -> Result<String> {
        let rules: Vec<Rule> = entry.rules().iter().map(|id| self.active_rule(id)).collect::<Result<_>>()?;
        let cite = super::confirmation::cite;
        Ok(match (&entry.question, answer, &rules[..]) {
            (Question::Confirm { .. }, Answer::Accept, [rule])
            | (Question::Conflict { .. }, Answer::Keep, [rule, _]) => {
                if rules
                    .get(1)
                    .is_some_and(|other| crate::language::compare::contradict(&rule.fingerprint, &other.fingerprint))
                {
                    bail!("their checks contradict each other, so both cannot stand; supersede or dismiss");
                }
                let rule = self.confirm(transaction, rule)?;
                format!("confirmed {}. {}", cite(&rule), self.effect(&rule))
            }
            (Question::Confirm { .. } | Question::Conflict { .. }, Answer::Dismiss, [rule, ..]) => {
                self.stage_archive(transaction, rule)?;
                format!("forgot {}.", cite(rule))
            }
            (Question::Unsaved { .. } | Question::Unproven { .. }, Answer::Accept, _) => {
                let mut draft = Draft::from_text(&entry.content)?;
                if let Question::Unproven { fingerprint, everywhere } = &entry.question {
                    draft.shelf = if *everywhere { ShelfKind::Global } else { ShelfKind::Project };
                    let written = fingerprint.as_deref().map(Draft::admit_fingerprint).transpose()?;
                    written.into_iter().for_each(|fingerprint| draft.set_fingerprint(fingerprint));
                }
                let outcome = self.stage(transaction, &draft)?;
                format!("saved {}. {}", cite(&outcome.rule), self.effect(&outcome.rule))
            }
            (_, Answer::Dismiss, _) => format!("dismissed {}.", entry.queue_entry_id),
            (Question::Conflict { .. }, Answer::Supersede, [rule, other]) => {
                let key = if other.shelf < rule.shelf { "overrides" } else { "supersedes" };
                self.confirm(transaction, rule)?;
                self.edit(transaction, rule, |document| document.set(key, &[&other.atomic_id]))?;
                if other.shelf >= rule.shelf {
                    self.edit(transaction, other, |document| document.set("superseded_by", &rule.atomic_id))?;
                }
                format!("{} replaces {}.", cite(rule), cite(other))
            }
            (Question::Conflict { .. }, Answer::Merge, [rule, other]) => {
                let fingerprint = self.shelf(rule.shelf).load(rule)?.rule.fingerprint;
                let can_merge = !crate::language::compare::contradict(&fingerprint, &other.fingerprint);
                let draft = Draft { fingerprint, ..Draft::from_text(&rule.description)? };
                let merged = if can_merge { self.extend(transaction, &draft, other)? } else { None };
                let merged = merged.context("the two do not fit in one rule; supersede, keep or dismiss")?;
                self.edit(transaction, rule, |document| document.set("superseded_by", &other.atomic_id))?;
                format!("merged into {}.", cite(&merged.rule))
            }
            _ => bail!("that is no answer to this question. {}", self.put_question(entry)),
        })
    }
}
