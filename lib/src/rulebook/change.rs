//! Changes to a rule that exists.

use anyhow::{Result, ensure};

use super::Rulebook;
use super::save::Outcome;
use crate::base::frontmatter::Document;
use crate::rules::check::Fingerprint;
use crate::rules::rule::{Confidence, Enforcement, Resolution, Rule, ShelfKind};
use crate::store::log::Log;
use crate::store::pending::{Question, Queue};
use crate::store::records::strip_excerpts;
use crate::store::rule_file::{self, ARCHIVED, SIDE_FILES, SideFingerprints};
use crate::store::transaction::Transaction;

impl Rulebook {
    /// Changes a rule's file, and keeps all else in it.
    pub fn edit(&self, transaction: &mut Transaction, rule: &Rule, change: impl FnOnce(&mut Document)) -> Result<Rule> {
        let shelf = self.shelf(rule.shelf);
        let mut document = Document::parse(&self.text_of(transaction, rule)?);
        let before = document.clone();
        change(&mut document);
        if document != before {
            document.set("updated", &self.today());
            transaction.write(&shelf.path_of(rule), document.to_string())?;
        }
        Ok(rule_file::read(document, &rule.file, rule.shelf, &SideFingerprints::read(&shelf.folder))?.rule)
    }

    fn text_of(&self, transaction: &Transaction, rule: &Rule) -> Result<String> {
        self.ensure_own(rule)?;
        let path = self.shelf(rule.shelf).path_of(rule);
        transaction.read(&path)?.ok_or_else(|| anyhow::anyhow!("{} is gone", path.display()))
    }

    pub(super) fn confirm(&self, transaction: &mut Transaction, rule: &Rule) -> Result<Rule> {
        let asked = Question::Confirm { rule: rule.atomic_id.clone() };
        Queue::of(&self.project).close(transaction, |entry| entry.question == asked)?;
        self.edit(transaction, rule, |document| document.set("confidence", &Confidence::High))
    }

    /// Moves a rule to another shelf, with its id.
    pub fn move_to(&self, transaction: &mut Transaction, rule: &Rule, shelf: ShelfKind) -> Result<Rule> {
        let mut document = Document::parse(&self.text_of(transaction, rule)?);
        document.set("scope", &self.scope(shelf));
        document.set("updated", &self.today());
        // Its fingerprint may stand in a file beside it, which stays behind.
        let fingerprint = self.shelf(rule.shelf).load(rule)?.rule.fingerprint;
        if fingerprint != Fingerprint::default() {
            document.set("fingerprint", &fingerprint);
        }
        transaction.remove(&self.shelf(rule.shelf).path_of(rule))?;
        self.shelve(transaction, shelf, rule.file.rsplit_once('.').map_or(&rule.file, |(stem, _)| stem), document)
    }

    pub fn set_enforcement(&self, rules: &[Rule], enforcement: Enforcement) -> Result<Vec<Rule>> {
        let mut transaction = self.store.begin(&self.shelves)?;
        let set = |rule: &Rule| match rule.shelf {
            ShelfKind::Team => self.choose(&mut transaction, rule, enforcement),
            _ => self.edit(&mut transaction, rule, |document| {
                document.set("enforcement", &enforcement);
                if enforcement > Enforcement::Warn {
                    self.accept_here(document, false);
                }
            }),
        };
        let changed = rules.iter().map(set).collect::<Result<_>>()?;
        let ids: Vec<&str> = rules.iter().map(|rule| rule.atomic_id.as_str()).collect();
        transaction.commit(&format!("setting {} to {enforcement}", ids.join(", ")), self.now)?;
        Ok(changed)
    }

    pub fn set_fingerprint(&self, rule: &Rule, fingerprint: &Fingerprint) -> Result<Outcome> {
        self.ensure_own(rule)?;
        self.commit_fingerprint(self.store.begin(&self.shelves)?, rule, fingerprint)
    }

    /// Whether a rule's file still says what it did, and has no check. One that is broken is the user's to mend.
    pub fn awaits_fingerprint(&self, rule: &Rule) -> bool {
        let shelf = self.shelf(rule.shelf);
        let is_hidden = SideFingerprints::read(&shelf.folder).user.contains_key(&rule.atomic_id);
        let is_same = |now: &Rule| {
            (&now.description, &now.condition, now.status) == (&rule.description, &rule.condition, rule.status)
        };
        !is_hidden
            && shelf.load(rule).is_ok_and(|it| it.problem.is_none() && !it.rule.has_checks() && is_same(&it.rule))
    }

    /// For a fingerprint that took a while to write: `None` if the rule has moved on meanwhile. The rule keeps its triggers.
    pub fn set_first_fingerprint(&self, rule: &Rule, mut fingerprint: Fingerprint) -> Result<Option<Outcome>> {
        let transaction = self.store.begin(&self.shelves)?;
        if !self.awaits_fingerprint(rule) {
            return Ok(None);
        }
        let own = self.shelf(rule.shelf).load(rule)?.rule.fingerprint;
        fingerprint.instead = own.instead.or(fingerprint.instead);
        if !own.triggers.is_empty() {
            fingerprint.triggers = own.triggers;
        }
        self.commit_fingerprint(transaction, rule, &fingerprint).map(Some)
    }

    fn commit_fingerprint(
        &self,
        mut transaction: Transaction,
        rule: &Rule,
        fingerprint: &Fingerprint,
    ) -> Result<Outcome> {
        self.ensure_unhidden(rule)?;
        let mut replay = Default::default();
        let changed =
            self.edit(&mut transaction, rule, |document| replay = self.fit_fingerprint(document, fingerprint, false))?;
        transaction.commit(&format!("changing the fingerprint of {}", rule.atomic_id), self.now)?;
        Ok(Outcome { replay, ..Outcome::new(Resolution::Update, changed) })
    }

    pub(super) fn ensure_unhidden(&self, rule: &Rule) -> Result<()> {
        let folder = &self.shelf(rule.shelf).folder;
        ensure!(
            !SideFingerprints::read(folder).user.contains_key(&rule.atomic_id),
            "{} has an entry in {}, which would hide this one; change it there",
            rule.atomic_id,
            folder.join(SIDE_FILES[1]).display()
        );
        Ok(())
    }

    /// A team rule stays in the repository, and is switched off for this user.
    pub fn stage_archive(&self, transaction: &mut Transaction, rule: &Rule) -> Result<()> {
        if rule.shelf == ShelfKind::Team {
            self.choose(transaction, rule, Enforcement::Off)?;
            return Queue::of(&self.project).close(transaction, |entry| entry.rules().contains(&&rule.atomic_id));
        }
        let shelf = self.shelf(rule.shelf);
        let text = self.text_of(transaction, rule)?;
        let stem = format!("{ARCHIVED}{}", rule.file.rsplit_once('.').map_or(&*rule.file, |(stem, _)| stem));
        transaction.write(&shelf.free_path(&stem, std::path::Path::exists), text)?;
        transaction.remove(&shelf.path_of(rule))?;
        Queue::of(&self.project).close(transaction, |entry| entry.rules().contains(&&rule.atomic_id))
    }

    pub fn archive(&self, rules: &[Rule]) -> Result<()> {
        let mut transaction = self.store.begin(&self.shelves)?;
        rules.iter().try_for_each(|rule| self.stage_archive(&mut transaction, rule))?;
        let ids: Vec<&str> = rules.iter().map(|rule| rule.atomic_id.as_str()).collect();
        transaction.commit(&format!("forgetting {}", ids.join(", ")), self.now)
    }

    /// Deletes a rule, and its words from the logs, the queue and the undo history.
    pub fn delete_for_good(&self, rule: &Rule) -> Result<()> {
        self.ensure_own(rule)?;
        // The rule goes last, so that a deletion that was cut short can be run again.
        self.scrub_logs(&rule.atomic_id, &rule.description)?;
        let mut transaction = self.store.begin(&self.shelves)?;
        transaction.remove(&self.shelf(rule.shelf).path_of(rule))?;
        Queue::of(&self.project).close(&mut transaction, |entry| {
            entry.rules().contains(&&rule.atomic_id) || entry.content == rule.description
        })?;
        transaction.scrub_history(&[&rule.atomic_id, &rule.description])?;
        crate::store::deletions::note_deletion(&self.store, &mut transaction, rule)?;
        transaction.commit_for_good(self.now)
    }

    /// Takes the words out of every line of the logs that is about a rule.
    pub fn scrub_logs(&self, id: &str, description: &str) -> Result<()> {
        self.scrub_learned(id, description)?;
        self.store.drop_model_answers();
        // Excerpts are cut short, so its opening words are what can be looked for.
        let opening: String = description.chars().take(60).collect();
        let traces = [id, &opening].map(|text| serde_json::json!(text).to_string().trim_matches('"').to_owned());
        for folder in self.store.project_folders() {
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
        self.store.scrub_copies(id, &traces)
    }
}
