//! A rule that is stated in two projects becomes one global rule. In the others it only reminds, until accepted.

use anyhow::Result;

use super::Draft;
use super::save::Outcome;
use crate::base::frontmatter::Document;
use crate::context::Context;
use crate::habits::kinship;
use crate::language::compare;
use crate::rulebook::{change, save};
use crate::rules::relation::Relation;
use crate::rules::rule::{Confidence, Resolution, Rule, ShelfKind, Status};
use crate::store::shelf::Shelf;
use crate::store::transaction::Transaction;

const ACCEPTED_IN: &str = "accepted_in";

/// The same rule in another project.
struct Twin {
    project: String,
    shelf: Shelf,
    rule: Rule,
}

/// As [`stage`], for a rule that the user has just stated.
pub(super) fn stage_stated(cx: &Context, transaction: &mut Transaction, draft: &Draft) -> Result<Outcome> {
    let is_for_project = draft.shelf == ShelfKind::Project && draft.confidence == Confidence::High;
    let twins = if is_for_project { twins(cx, draft) } else { Vec::new() };
    if twins.is_empty() {
        return save::stage(cx, transaction, draft);
    }
    let related = save::relatives(cx, draft)?;
    let replay = save::replay(cx, &draft.fingerprint);
    let is_too_wide = !draft.is_literal && replay.is_too_wide(&draft.fingerprint, &draft.statement);
    if is_too_wide || related.iter().any(|(_, rule)| rule.shelf != ShelfKind::Project) {
        return save::stage(cx, transaction, draft);
    }
    if related.is_empty() {
        return Ok(Outcome { replay, ..Outcome::new(Resolution::Update, promote(cx, transaction, &twins)?) });
    }
    // It first replaces, confirms or extends what this project has, and may be another rule after that.
    let own = save::stage(cx, transaction, draft)?;
    let is_same = kinship::may_be_promoted(&own.rule) && kinship::is_duplicate(&own.rule, &twins[0].rule);
    if own.question.is_some() || !is_same {
        return Ok(own);
    }
    let rule = promote(cx, transaction, &twins)?;
    change::edit(cx, transaction, &own.rule, |document| document.set("superseded_by", &rule.atomic_id))?;
    let resolution = if own.replaced.is_empty() { Resolution::Update } else { Resolution::Supersede };
    Ok(Outcome { resolution, rule, ..own })
}

/// Oldest first. Another project's damaged files are no reason to fail here.
fn twins(cx: &Context, draft: &Draft) -> Vec<Twin> {
    let keys = compare::keys_of(&draft.statement, &draft.fingerprint);
    let is_same = |old: &Rule| {
        let new = || Rule {
            description: draft.statement.clone(),
            fingerprint: draft.fingerprint.clone(),
            condition: None,
            ..old.clone()
        };
        old.status == Status::Active
            && kinship::may_be_promoted(old)
            // A line of another project's file is not something that the user said.
            && old.cited_line().is_none()
            && !old.awaits_acceptance()
            && compare::relate(&draft.statement, &draft.fingerprint, old) == Relation::Covered
            && kinship::is_duplicate(&new(), old)
    };
    let twin = |folder: std::path::PathBuf| {
        let shelf = Shelf::new(&cx.store, ShelfKind::Project, folder.join("memory"));
        let indexed = crate::context::rarer(&shelf, &keys).ok()?.into_iter().find(is_same)?;
        // That project's index may be behind its files.
        let loaded = shelf.load(&indexed).ok().filter(|loaded| loaded.problem.is_none() && is_same(&loaded.rule))?;
        Some(Twin { project: folder.file_name()?.to_str()?.to_owned(), shelf, rule: loaded.rule })
    };
    let others = cx.store.project_folders().into_iter().filter(|folder| *folder != cx.project.folder);
    let mut twins: Vec<Twin> = others.filter_map(twin).collect();
    twins.sort_by(|a, b| (&a.rule.created, &a.rule.atomic_id).cmp(&(&b.rule.created, &b.rule.atomic_id)));
    twins
}

/// The first twin moves to the global shelf with its id, and takes the place of the others.
fn promote(cx: &Context, transaction: &mut Transaction, twins: &[Twin]) -> Result<Rule> {
    let first = &twins[0];
    for twin in &twins[1..] {
        let mut document = twin.shelf.load(&twin.rule)?.document;
        document.set("superseded_by", &first.rule.atomic_id);
        transaction.write(&twin.shelf.path_of(&twin.rule), document.to_string())?;
    }
    let mut document = first.shelf.load(&first.rule)?.document;
    let projects: Vec<&String> = twins.iter().map(|twin| &twin.project).chain([&cx.project.key]).collect();
    document.set("scope", &cx.scope(ShelfKind::Global));
    document.set(ACCEPTED_IN, &projects);
    document.set("updated", &cx.today());
    // Its fingerprint may stand in a file beside it, which stays behind.
    if first.rule.fingerprint != Default::default() {
        document.set("fingerprint", &first.rule.fingerprint);
    }
    transaction.remove(&first.shelf.path_of(&first.rule))?;
    let stem = first.rule.file.rsplit_once('.').map_or(&*first.rule.file, |(stem, _)| stem);
    save::shelve(cx, transaction, ShelfKind::Global, stem, document)
}

/// Gives a promoted rule its full force in this project, or with `everywhere` in all.
pub(super) fn accept_here(cx: &Context, document: &mut Document, everywhere: bool) {
    let mut projects = document.words(ACCEPTED_IN);
    if projects.is_empty() {
        return;
    }
    projects.retain(|key| *key != cx.project.key);
    projects.push(cx.project.key.clone());
    document.set(ACCEPTED_IN, &if everywhere { Vec::new() } else { projects });
}

/// Follows the project to its new key.
pub(super) fn rekey_acceptances(cx: &Context, old_key: &str) -> Result<()> {
    let mut transaction = cx.begin()?;
    for rule in cx.rules.shelf(ShelfKind::Global).all()? {
        if rule.accepted_in.iter().any(|key| key == old_key) {
            change::edit(cx, &mut transaction, &rule, |document| accept_here(cx, document, false))?;
        }
    }
    transaction.commit_for_good(cx.now)
}
