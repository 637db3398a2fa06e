//! Changes to a rule that exists.

use anyhow::{Result, ensure};

use super::save::Outcome;
use crate::base::frontmatter::Document;
use crate::context::Context;
use crate::rulebook::{learning, promotion, save};
use crate::rules::check::Fingerprint;
use crate::rules::rule::{Confidence, Enforcement, Resolution, Rule, ShelfKind};
use crate::store::log::Log;
use crate::store::pending::{Question, Queue};
use crate::store::python::fingerprints::{SIDE_FILES, SideFingerprints};
use crate::store::records::strip_excerpts;
use crate::store::rule_file::{self, ARCHIVED};
use crate::store::team::choices::{self, Choices};
use crate::store::transaction::Transaction;
use crate::store::wording::Writer;

/// Changes a rule's file, and keeps all else in it.
pub fn edit(
    cx: &Context,
    transaction: &mut Transaction,
    rule: &Rule,
    change: impl FnOnce(&mut Document),
) -> Result<Rule> {
    let shelf = cx.rules.shelf(rule.shelf);
    let mut document = Document::parse(&text_of(cx, transaction, rule)?);
    let before = document.clone();
    change(&mut document);
    if document != before {
        document.set("updated", &cx.today());
        transaction.write(&shelf.path_of(rule), document.to_string())?;
    }
    Ok(rule_file::read(document, &rule.file, rule.shelf, &SideFingerprints::read(&shelf.folder))?.rule)
}

fn text_of(cx: &Context, transaction: &Transaction, rule: &Rule) -> Result<String> {
    cx.rules.ensure_own(rule)?;
    let path = cx.rules.shelf(rule.shelf).path_of(rule);
    transaction.read(&path)?.ok_or_else(|| anyhow::anyhow!("{} is gone", path.display()))
}

pub(super) fn confirm(cx: &Context, transaction: &mut Transaction, rule: &Rule) -> Result<Rule> {
    let asked = Question::Confirm { rule: rule.atomic_id.clone() };
    Queue::of(&cx.project).close(transaction, |entry| entry.question == asked)?;
    edit(cx, transaction, rule, |document| document.set("confidence", &Confidence::High))
}

/// Moves a rule to another shelf, with its id.
pub fn move_to(cx: &Context, transaction: &mut Transaction, rule: &Rule, shelf: ShelfKind) -> Result<Rule> {
    let mut document = Document::parse(&text_of(cx, transaction, rule)?);
    document.set("scope", &cx.scope(shelf));
    document.set("updated", &cx.today());
    // Its fingerprint may stand in a file beside it, which stays behind.
    let fingerprint = cx.rules.shelf(rule.shelf).load(rule)?.rule.fingerprint;
    if fingerprint != Fingerprint::default() {
        document.set("fingerprint", &fingerprint);
    }
    transaction.remove(&cx.rules.shelf(rule.shelf).path_of(rule))?;
    save::shelve(cx, transaction, shelf, rule.file.rsplit_once('.').map_or(&rule.file, |(stem, _)| stem), document)
}

/// Sets a team rule's level for this user alone.
fn choose(cx: &Context, transaction: &mut Transaction, rule: &Rule, level: Enforcement) -> Result<Rule> {
    Choices::set(transaction, &choices::path(&cx.project), rule, level)?;
    Ok(Rule { enforcement: level, ..rule.clone() })
}

pub fn set_enforcement(cx: &Context, rules: &[Rule], enforcement: Enforcement) -> Result<Vec<Rule>> {
    let mut transaction = cx.begin()?;
    let set = |rule: &Rule| match rule.shelf {
        ShelfKind::Team => choose(cx, &mut transaction, rule, enforcement),
        _ => edit(cx, &mut transaction, rule, |document| {
            document.set("enforcement", &enforcement);
            if enforcement > Enforcement::Warn {
                promotion::accept_here(cx, document, false);
            }
        }),
    };
    let changed = rules.iter().map(set).collect::<Result<_>>()?;
    let ids: Vec<&str> = rules.iter().map(|rule| rule.atomic_id.as_str()).collect();
    transaction.commit(&format!("setting {} to {enforcement}", ids.join(", ")), cx.now)?;
    Ok(changed)
}

pub fn set_fingerprint(cx: &Context, rule: &Rule, fingerprint: &Fingerprint, writer: Writer) -> Result<Outcome> {
    cx.rules.ensure_own(rule)?;
    commit_fingerprint(cx, cx.begin()?, rule, fingerprint, writer)
}

/// Whether a rule's file still says what it did, and has no check. One that is broken is the user's to mend.
pub fn awaits_fingerprint(cx: &Context, rule: &Rule) -> bool {
    let shelf = cx.rules.shelf(rule.shelf);
    let is_hidden = SideFingerprints::read(&shelf.folder).user.contains_key(rule.atomic_id.as_str());
    let is_same = |now: &Rule| {
        (&now.description, &now.condition, now.status) == (&rule.description, &rule.condition, rule.status)
    };
    !is_hidden && shelf.load(rule).is_ok_and(|it| it.problem.is_none() && !it.rule.has_checks() && is_same(&it.rule))
}

/// For a fingerprint that took a while to write: `None` if the rule has moved on meanwhile. The rule keeps its triggers.
pub fn set_first_fingerprint(cx: &Context, rule: &Rule, mut fingerprint: Fingerprint) -> Result<Option<Outcome>> {
    let transaction = cx.begin()?;
    if !awaits_fingerprint(cx, rule) {
        return Ok(None);
    }
    let own = cx.rules.shelf(rule.shelf).load(rule)?.rule.fingerprint;
    fingerprint.instead = own.instead.or(fingerprint.instead);
    if !own.triggers.is_empty() {
        fingerprint.triggers = own.triggers;
    }
    commit_fingerprint(cx, transaction, rule, &fingerprint, Writer::Model).map(Some)
}

fn commit_fingerprint(
    cx: &Context,
    mut transaction: Transaction,
    rule: &Rule,
    fingerprint: &Fingerprint,
    writer: Writer,
) -> Result<Outcome> {
    ensure_unhidden(cx, rule)?;
    let mut replay = Default::default();
    let changed = edit(cx, &mut transaction, rule, |document| {
        replay = save::fit_fingerprint(cx, document, fingerprint, false, Some(writer))
    })?;
    transaction.commit(&format!("changing the fingerprint of {}", rule.atomic_id), cx.now)?;
    Ok(Outcome { replay, ..Outcome::new(Resolution::Update, changed) })
}

pub(super) fn ensure_unhidden(cx: &Context, rule: &Rule) -> Result<()> {
    let folder = &cx.rules.shelf(rule.shelf).folder;
    ensure!(
        !SideFingerprints::read(folder).user.contains_key(rule.atomic_id.as_str()),
        "{} has an entry in {}, which would hide this one; change it there",
        rule.atomic_id,
        folder.join(SIDE_FILES[1]).display()
    );
    Ok(())
}

/// A team rule stays in the repository, and is switched off for this user.
pub fn stage_archive(cx: &Context, transaction: &mut Transaction, rule: &Rule) -> Result<()> {
    if rule.shelf == ShelfKind::Team {
        choose(cx, transaction, rule, Enforcement::Off)?;
        return Queue::of(&cx.project).close(transaction, |entry| entry.rules().contains(&&rule.atomic_id));
    }
    let shelf = cx.rules.shelf(rule.shelf);
    let text = text_of(cx, transaction, rule)?;
    let stem = format!("{ARCHIVED}{}", rule.file.rsplit_once('.').map_or(&*rule.file, |(stem, _)| stem));
    transaction.write(&shelf.free_path(&stem, std::path::Path::exists), text)?;
    transaction.remove(&shelf.path_of(rule))?;
    Queue::of(&cx.project).close(transaction, |entry| entry.rules().contains(&&rule.atomic_id))
}

pub fn archive(cx: &Context, rules: &[Rule]) -> Result<()> {
    let mut transaction = cx.begin()?;
    rules.iter().try_for_each(|rule| stage_archive(cx, &mut transaction, rule))?;
    let ids: Vec<&str> = rules.iter().map(|rule| rule.atomic_id.as_str()).collect();
    transaction.commit(&format!("forgetting {}", ids.join(", ")), cx.now)
}

/// Deletes a rule, and its words from the logs, the queue and the undo history.
pub fn delete_for_good(cx: &Context, rule: &Rule) -> Result<()> {
    cx.rules.ensure_own(rule)?;
    // The rule goes last, so that a deletion that was cut short can be run again.
    scrub_logs(cx, &rule.atomic_id, &rule.description)?;
    let mut transaction = cx.begin()?;
    transaction.remove(&cx.rules.shelf(rule.shelf).path_of(rule))?;
    Queue::of(&cx.project).close(&mut transaction, |entry| {
        entry.rules().contains(&&rule.atomic_id) || entry.content == rule.description
    })?;
    transaction.scrub_history(&[&rule.atomic_id, &rule.description])?;
    crate::store::deletions::note_deletion(&cx.store, &mut transaction, rule)?;
    transaction.commit_for_good(cx.now)
}

/// Takes the words out of every line of the logs that is about a rule.
pub fn scrub_logs(cx: &Context, id: &str, description: &str) -> Result<()> {
    learning::scrub_learned(cx, id, description)?;
    cx.store.drop_model_answers();
    // Excerpts are cut short, so its opening words are what can be looked for.
    let opening: String = description.chars().take(60).collect();
    let traces = [id, &opening].map(|text| serde_json::json!(text).to_string().trim_matches('"').to_owned());
    for folder in cx.store.project_folders() {
        for name in ["observations.jsonl", "compliance_log.jsonl", "pending_queue.jsonl"] {
            Log::new(folder.join("obs_log").join(name)).rewrite(|line| {
                let written = line.to_string();
                if traces.iter().any(|trace| written.contains(trace)) {
                    strip_excerpts(line);
                }
                true
            })?;
        }
    }
    cx.store.scrub_copies(id, &traces)
}
