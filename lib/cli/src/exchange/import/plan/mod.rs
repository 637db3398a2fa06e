//! Sets what a source offers against the rules that exist, and writes what is new as one change.

mod fate;
mod write;

use std::path::Path;

use anyhow::Result;
use fate::decide;
use serde::Serialize;
pub use write::renumbering;
use write::{number, write};

use crate::base::environment::Environment;
use crate::base::frontmatter::Document;
use crate::base::text;
use crate::context::Context;
use crate::rulebook::{Draft, open, save};
use crate::rules::id::RuleId;
use crate::rules::origin::Origin;
use crate::rules::rule::{Enforcement, Rule, ShelfKind};
use crate::store::python::fingerprints::SideFingerprints;
use crate::store::rule_file::{self};
use crate::store::transaction::Transaction;

pub const NO_ID_YET: &str = "new";

/// A rule that a source offers.
pub struct Arrival {
    /// Its project, as a position in [`Import::contexts`].
    pub project: usize,
    pub rule: Rule,
    document: Document,
    /// The store that it comes from and its id there, if it has one.
    pub former: Option<(usize, RuleId)>,
    /// How often the user has said it.
    pub times: Option<usize>,
    pub fate: Fate,
    /// The rule that it repeats or contradicts.
    pub other: Option<Rule>,
    /// Its id here. A preview gives out none.
    pub id: Option<RuleId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    New,
    /// A rule says so already, or did until the user dropped it.
    Known,
    /// It contradicts a rule, which stays: an import weakens nothing.
    Conflict,
}

impl Arrival {
    /// `identity` is what tells a second import that this is the same rule, whatever has become of it since.
    pub fn new(project: usize, shelf: ShelfKind, file: &str, mut document: Document, identity: &str) -> Result<Self> {
        document.set("uid", &format!("{:012x}", text::stable_hash(identity.as_bytes()) >> 16));
        let read = |document: &Document| rule_file::read(document.clone(), file, shelf, &SideFingerprints::default());
        let mut rule = read(&document)?.rule;
        if rule.has_checks() && rule.enforcement != Enforcement::Off {
            document.set("enforcement", &Enforcement::Warn);
            document.set("accepted", &false);
            (rule.enforcement, rule.origin) = (Enforcement::Warn, Origin::read(&document));
        }
        Ok(Self { project, rule, document, former: None, times: None, fate: Fate::New, other: None, id: None })
    }

    pub fn said(self, times: usize) -> Self {
        Self { times: Some(times), ..self }
    }

    fn is_seen_from(&self, place: Place) -> bool {
        self.place().is_none() || place.is_none() || self.place() == place
    }

    fn place(&self) -> Place {
        Some(self.project).filter(|_| self.rule.shelf != ShelfKind::Global)
    }
}

/// A project, or `None` for every project.
type Place = Option<usize>;

pub struct Import {
    /// The project of the working folder comes first.
    pub contexts: Vec<Context>,
    pub arrivals: Vec<Arrival>,
    /// What the user should know, a sentence each.
    pub notes: Vec<String>,
    /// Ids that no rule brings, and that must not be given out either.
    pub spent_ids: Vec<String>,
}

impl Import {
    pub fn new(env: &Environment) -> Result<Self> {
        Ok(Self { contexts: vec![open::to_read(env)?], arrivals: Vec::new(), notes: Vec::new(), spent_ids: Vec::new() })
    }

    pub fn here(&self) -> &Context {
        &self.contexts[0]
    }

    /// The project of a session that started in this folder.
    pub fn project_at(&mut self, folder: &Path) -> usize {
        let cx = open::at(&self.here().env, self.here().store.clone(), folder, Some(folder));
        self.contexts.iter().position(|known| known.project.key == cx.project.key).unwrap_or_else(|| {
            self.contexts.push(cx);
            self.contexts.len() - 1
        })
    }

    /// `cite` adds where the draft comes from.
    pub fn arrival_of(&self, project: usize, draft: &Draft, cite: impl FnOnce(&mut Document)) -> Result<Arrival> {
        let mut document = save::document(&self.contexts[project], draft, NO_ID_YET);
        if draft.has_checks() {
            document.set("fingerprint", &draft.fingerprint.illustrated());
        }
        cite(&mut document);
        if draft.has_checks() {
            crate::store::wording::stamp(&mut document, false);
        }
        let file = draft.file_stem() + ".md";
        let identity = format!("{} {}", self.contexts[project].scope(draft.shelf), wording(&draft.statement));
        Arrival::new(project, draft.shelf, &file, document, &identity)
    }

    /// Decides each arrival's fate, and with `apply` writes the new ones. `more` may add to the same change.
    pub fn carry_out(
        &mut self,
        apply: bool,
        source: &str,
        more: impl FnOnce(&[Context], &[Arrival], Option<&mut Transaction>) -> Result<()>,
    ) -> Result<()> {
        for cx in &mut self.contexts {
            if apply {
                open::settle(cx)?;
            }
            cx.rules.revalidate()?;
        }
        let (contexts, arrivals) = (&self.contexts[..], &mut self.arrivals[..]);
        let here = &contexts[0];
        // Decided under the lock, so that two imports at once do not both add a rule.
        let transaction = apply.then(|| here.begin()).transpose()?;
        let repeats = decide(contexts, arrivals)?;
        let Some(mut transaction) = transaction else { return more(contexts, arrivals, None) };
        number(&mut transaction, contexts, arrivals, &self.spent_ids)?;
        for (at, first) in repeats {
            let id = arrivals[first].id.clone();
            arrivals[at].other.iter_mut().zip(&id).for_each(|(other, id)| other.atomic_id = id.clone());
            arrivals[at].id = id.filter(|_| arrivals[at].fate == Fate::Known);
        }
        write(&mut transaction, contexts, arrivals)?;
        more(contexts, arrivals, Some(&mut transaction))?;
        let added = arrivals.iter().filter(|arrival| arrival.fate == Fate::New).count();
        transaction.commit(&format!("importing {} from {source}", text::count(added, "rule")), here.now)?;
        contexts.iter().try_for_each(|cx| cx.rules.revalidate())
    }
}

/// Letter case and spacing aside. Marks stay, as `-f` is not `f`.
fn wording(statement: &str) -> String {
    text::one_line(&statement.to_lowercase().replace('`', "")).trim_end_matches(['.', '。']).to_owned()
}
