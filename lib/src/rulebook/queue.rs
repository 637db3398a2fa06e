//! The questions that wait for the user, and their answers.

use anyhow::{Context, Result, bail};

use super::{Draft, Rulebook};
use crate::resolve::Relation;
use crate::rule::Rule;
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
            Question::Unsaved { .. } => !entry.content.is_empty() && !self.covers(&entry.content),
            _ => entry.rules().iter().all(|id| self.active_rule(id).is_ok()),
        };
        Queue::of(&self.project).all().into_iter().filter(|entry| !entry.closed && is_open(entry)).collect()
    }

    /// Whether a rule already says this.
    pub fn covers(&self, text: &str) -> bool {
        let related = Draft::from_text(text).and_then(|draft| self.relatives(&draft)).unwrap_or_default();
        related.iter().any(|(relation, _)| matches!(relation, Relation::Covered | Relation::Extends))
    }

    pub fn ask_later(&self, question: Question, content: &str) -> Result<String> {
        let mut transaction = self.store.begin(&self.shelves)?;
        let id = Queue::of(&self.project).add(&mut transaction, question, content, self.now)?;
        transaction.commit_for_good(self.now)?;
        Ok(id)
    }

    /// A question, with the commands that answer it.
    pub fn put_question(&self, entry: &Pending) -> String {
        let (id, content) = (&entry.queue_entry_id, crate::text::one_line(&entry.content));
        let cite =
            |rule: &String| self.rule(rule).map_or_else(|_| rule.clone(), |rule| super::confirmation::cite(&rule));
        match &entry.question {
            Question::Confirm { rule } => {
                format!("Is {} meant to last? `tellonce pending accept|dismiss {id}`", cite(rule))
            }
            Question::Unsaved { .. } => format!("Save \"{content}\" as a rule? `tellonce pending accept|dismiss {id}`"),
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
                if rules.get(1).is_some_and(|other| crate::resolve::contradict(&rule.fingerprint, &other.fingerprint)) {
                    bail!("their checks contradict each other, so both cannot stand; supersede or dismiss");
                }
                let rule = self.confirm(transaction, rule)?;
                format!("confirmed {}. {}", cite(&rule), self.effect(&rule))
            }
            (Question::Confirm { .. } | Question::Conflict { .. }, Answer::Dismiss, [rule, ..]) => {
                self.stage_archive(transaction, rule)?;
                format!("forgot {}.", cite(rule))
            }
            (Question::Unsaved { .. }, Answer::Accept, _) => {
                let outcome = self.stage(transaction, &Draft::from_text(&entry.content)?)?;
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
                let can_merge = !crate::resolve::contradict(&fingerprint, &other.fingerprint);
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
