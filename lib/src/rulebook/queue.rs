//! The questions that wait for the user, and their answers.

use anyhow::{Context as _, Result, bail};

use super::Draft;
use crate::context::Context;
use crate::rulebook::{change, confirmation, promotion, save};
use crate::rules::id::RuleId;
use crate::rules::relation;
use crate::rules::relation::Relation;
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

/// The open questions, oldest first. One that events have answered is left out.
pub fn pending(cx: &Context) -> Vec<Pending> {
    let is_open = |entry: &Pending| match &entry.question {
        Question::Unsaved { .. } | Question::Unproven { .. } => {
            !entry.content.is_empty() && !covers(cx, &entry.content)
        }
        _ => entry.rules().iter().all(|id| cx.rules.active_by_id(id).is_ok()),
    };
    Queue::of(&cx.project).all().into_iter().filter(|entry| !entry.closed && is_open(entry)).collect()
}

/// Whether a rule already says this.
pub fn covers(cx: &Context, text: &str) -> bool {
    let related = Draft::from_text(text).and_then(|draft| save::relatives(cx, &draft)).unwrap_or_default();
    related.iter().any(|(relation, _)| matches!(relation, Relation::Covered | Relation::Extends))
}

/// Returns the entry's id. The same words are queued once.
pub fn ask_later(cx: &Context, question: Question, content: &str) -> Result<String> {
    let (mut transaction, queue) = (cx.begin()?, Queue::of(&cx.project));
    if let Some(same) = queue.all().into_iter().find(|entry| !entry.closed && entry.content == content) {
        return Ok(same.queue_entry_id);
    }
    let id = queue.add(&mut transaction, question, content, cx.now)?;
    transaction.commit_for_good(cx.now).map(|()| id)
}

/// Closes the open entries that events have answered.
pub fn settle_pending(cx: &Context, is_answered: impl Fn(&Pending) -> bool) -> Result<()> {
    let queue = Queue::of(&cx.project);
    if !queue.all().iter().any(|entry| !entry.closed && is_answered(entry)) {
        return Ok(());
    }
    let mut transaction = cx.begin()?;
    queue.close(&mut transaction, is_answered)?;
    transaction.commit_for_good(cx.now)
}

/// A question, with the commands that answer it.
pub fn put_question(cx: &Context, entry: &Pending) -> String {
    let (id, content) = (&entry.queue_entry_id, crate::base::text::one_line(&entry.content));
    let cite =
        |rule: &RuleId| cx.rules.by_id(rule).map_or_else(|_| rule.to_string(), |rule| super::confirmation::cite(&rule));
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
pub fn answer(cx: &Context, id: &str, answer: Answer) -> Result<String> {
    let mut transaction = cx.begin()?;
    let is_meant =
        |entry: &Pending| entry.queue_entry_id == id || entry.rules().first().is_some_and(|rule| *rule == id);
    let entry = pending(cx).into_iter().find(is_meant);
    let promoted = cx.rules.active_by_id(id).ok().filter(|rule| cx.rules.awaits_acceptance(rule));
    if let (None, Answer::Accept, Some(rule)) = (&entry, answer, promoted) {
        let rule = change::edit(cx, &mut transaction, &rule, |document| promotion::accept_here(cx, document, false))?;
        transaction.commit(&format!("accepting {} in {}", rule.atomic_id, cx.project.name), cx.now)?;
        return Ok(format!("accepted {} in this project. {}", super::cite(&rule), confirmation::effect(cx, &rule)));
    }
    let entry = entry.with_context(|| format!("nothing is pending under {id:?}; `tellonce pending` lists what is"))?;
    let done = carry_out(cx, &mut transaction, &entry, answer)?;
    Queue::of(&cx.project).close(&mut transaction, |other| other.queue_entry_id == entry.queue_entry_id)?;
    transaction.commit(&format!("answering {}", entry.queue_entry_id), cx.now)?;
    Ok(done)
}

fn carry_out(cx: &Context, transaction: &mut Transaction, entry: &Pending, answer: Answer) -> Result<String> {
    let rules: Vec<Rule> = entry.rules().iter().map(|id| cx.rules.active_by_id(id)).collect::<Result<_>>()?;
    let cite = super::confirmation::cite;
    Ok(match (&entry.question, answer, &rules[..]) {
        (Question::Confirm { .. }, Answer::Accept, [rule]) | (Question::Conflict { .. }, Answer::Keep, [rule, _]) => {
            if rules.get(1).is_some_and(|other| relation::contradict(&rule.fingerprint, &other.fingerprint)) {
                bail!("their checks contradict each other, so both cannot stand; supersede or dismiss");
            }
            let rule = change::confirm(cx, transaction, rule)?;
            format!("confirmed {}. {}", cite(&rule), confirmation::effect(cx, &rule))
        }
        (Question::Confirm { .. } | Question::Conflict { .. }, Answer::Dismiss, [rule, ..]) => {
            change::stage_archive(cx, transaction, rule)?;
            format!("forgot {}.", cite(rule))
        }
        (Question::Unsaved { .. } | Question::Unproven { .. }, Answer::Accept, _) => {
            let mut draft = Draft::from_text(&entry.content)?;
            if let Question::Unproven { fingerprint, everywhere } = &entry.question {
                draft.shelf = if *everywhere { ShelfKind::Global } else { ShelfKind::Project };
                let written = fingerprint.as_deref().map(Draft::admit_fingerprint).transpose()?;
                written
                    .into_iter()
                    .for_each(|fingerprint| draft.set_fingerprint(fingerprint, crate::store::wording::Writer::Agent));
            }
            let outcome = save::stage(cx, transaction, &draft)?;
            format!("saved {}. {}", cite(&outcome.rule), confirmation::effect(cx, &outcome.rule))
        }
        (_, Answer::Dismiss, _) => format!("dismissed {}.", entry.queue_entry_id),
        (Question::Conflict { .. }, Answer::Supersede, [rule, other]) => {
            let key = if other.shelf < rule.shelf { "overrides" } else { "supersedes" };
            change::confirm(cx, transaction, rule)?;
            change::edit(cx, transaction, rule, |document| document.set(key, &[&other.atomic_id]))?;
            if other.shelf >= rule.shelf {
                change::edit(cx, transaction, other, |document| document.set("superseded_by", &rule.atomic_id))?;
            }
            format!("{} replaces {}.", cite(rule), cite(other))
        }
        (Question::Conflict { .. }, Answer::Merge, [rule, other]) => {
            let fingerprint = cx.rules.shelf(rule.shelf).load(rule)?.rule.fingerprint;
            let can_merge = !relation::contradict(&fingerprint, &other.fingerprint);
            let draft = Draft { fingerprint, ..Draft::from_text(&rule.description)? };
            let merged = if can_merge { save::extend(cx, transaction, &draft, other)? } else { None };
            let merged = merged.context("the two do not fit in one rule; supersede, keep or dismiss")?;
            change::edit(cx, transaction, rule, |document| document.set("superseded_by", &other.atomic_id))?;
            format!("merged into {}.", cite(&merged.rule))
        }
        _ => bail!("that is no answer to this question. {}", put_question(cx, entry)),
    })
}
