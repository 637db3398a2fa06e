//! A rule that is stated in two projects becomes one global rule. In the others it only reminds, until accepted.

use anyhow::Result;

use super::save::Outcome;
use super::{Draft, Rulebook};
use crate::base::frontmatter::Document;
use crate::habits::kinship;
use crate::language::compare::{self, Relation};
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

impl Rulebook {
    /// As [`Self::stage`], for a rule that the user has just stated.
    pub(super) fn stage_stated(&self, transaction: &mut Transaction, draft: &Draft) -> Result<Outcome> {
        let is_for_project = draft.shelf == ShelfKind::Project && draft.confidence == Confidence::High;
        let twins = if is_for_project { self.twins(draft) } else { Vec::new() };
        if twins.is_empty() {
            return self.stage(transaction, draft);
        }
        let related = self.relatives(draft)?;
        let replay = self.replay(&draft.fingerprint);
        let is_too_wide = !draft.is_literal && replay.is_too_wide(&draft.fingerprint, &draft.statement);
        if is_too_wide || related.iter().any(|(_, rule)| rule.shelf != ShelfKind::Project) {
            return self.stage(transaction, draft);
        }
        if related.is_empty() {
            return Ok(Outcome { replay, ..Outcome::new(Resolution::Update, self.promote(transaction, &twins)?) });
        }
        // It first replaces, confirms or extends what this project has, and may be another rule after that.
        let own = self.stage(transaction, draft)?;
        let is_same = kinship::may_be_promoted(&own.rule) && kinship::is_duplicate(&own.rule, &twins[0].rule);
        if own.question.is_some() || !is_same {
            return Ok(own);
        }
        let rule = self.promote(transaction, &twins)?;
        self.edit(transaction, &own.rule, |document| document.set("superseded_by", &rule.atomic_id))?;
        let resolution = if own.replaced.is_empty() { Resolution::Update } else { Resolution::Supersede };
        Ok(Outcome { resolution, rule, ..own })
    }

    /// Oldest first. Another project's damaged files are no reason to fail here.
    fn twins(&self, draft: &Draft) -> Vec<Twin> {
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
            let shelf = Shelf::new(&self.store, ShelfKind::Project, folder.join("memory"));
            let indexed = super::rarer(&shelf, &keys).ok()?.into_iter().find(is_same)?;
            // That project's index may be behind its files.
            let loaded =
                shelf.load(&indexed).ok().filter(|loaded| loaded.problem.is_none() && is_same(&loaded.rule))?;
            Some(Twin { project: folder.file_name()?.to_str()?.to_owned(), shelf, rule: loaded.rule })
        };
        let others = self.store.project_folders().into_iter().filter(|folder| *folder != self.project.folder);
        let mut twins: Vec<Twin> = others.filter_map(twin).collect();
        twins.sort_by(|a, b| (&a.rule.created, &a.rule.atomic_id).cmp(&(&b.rule.created, &b.rule.atomic_id)));
        twins
    }

    /// The first twin moves to the global shelf with its id, and takes the place of the others.
    fn promote(&self, transaction: &mut Transaction, twins: &[Twin]) -> Result<Rule> {
        let first = &twins[0];
        for twin in &twins[1..] {
            let mut document = twin.shelf.load(&twin.rule)?.document;
            document.set("superseded_by", &first.rule.atomic_id);
            transaction.write(&twin.shelf.path_of(&twin.rule), document.to_string())?;
        }
        let mut document = first.shelf.load(&first.rule)?.document;
        let projects: Vec<&String> = twins.iter().map(|twin| &twin.project).chain([&self.project.key]).collect();
        document.set("scope", &self.scope(ShelfKind::Global));
        document.set(ACCEPTED_IN, &projects);
        document.set("updated", &self.today());
        // Its fingerprint may stand in a file beside it, which stays behind.
        if first.rule.fingerprint != Default::default() {
            document.set("fingerprint", &first.rule.fingerprint);
        }
        transaction.remove(&first.shelf.path_of(&first.rule))?;
        let stem = first.rule.file.rsplit_once('.').map_or(&*first.rule.file, |(stem, _)| stem);
        self.shelve(transaction, ShelfKind::Global, stem, document)
    }

    /// Whether a rule was promoted from other projects, and the user has not said that it holds in this one.
    pub fn awaits_acceptance(&self, rule: &Rule) -> bool {
        !rule.accepted_in.is_empty() && !rule.accepted_in.contains(&self.project.key)
    }

    /// Gives a promoted rule its full force in this project, or with `everywhere` in all.
    pub(super) fn accept_here(&self, document: &mut Document, everywhere: bool) {
        let mut projects = document.words(ACCEPTED_IN);
        if projects.is_empty() {
            return;
        }
        projects.retain(|key| *key != self.project.key);
        projects.push(self.project.key.clone());
        document.set(ACCEPTED_IN, &if everywhere { Vec::new() } else { projects });
    }

    /// Follows the project to its new key.
    pub(super) fn rekey_acceptances(&self, old_key: &str) -> Result<()> {
        let mut transaction = self.store.begin(&self.shelves)?;
        for rule in self.shelf(ShelfKind::Global).all()? {
            if rule.accepted_in.iter().any(|key| key == old_key) {
                self.edit(&mut transaction, &rule, |document| self.accept_here(document, false))?;
            }
        }
        transaction.commit_for_good(self.now)
    }
}
