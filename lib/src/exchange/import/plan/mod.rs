//! Sets what a source offers against the rules that exist, and writes what is new as one change.

mod fate;
mod write;

use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use crate::base::environment::Environment;
use crate::base::frontmatter::Document;
use crate::base::text;
use crate::rulebook::{Draft, Rulebook};
use crate::rules::origin::Origin;
use crate::rules::rule::{Enforcement, Rule, ShelfKind};
use crate::store::rule_file::{self, SideFingerprints};
use crate::store::transaction::Transaction;
use fate::decide;
pub use write::renumbering;
use write::{number, write};

pub const NO_ID_YET: &str = "new";

/// A rule that a source offers.
pub struct Arrival {
    /// Its project, as a position in [`Import::books`].
    pub book: usize,
    pub rule: Rule,
    document: Document,
    /// The store that it comes from and its id there, if it has one.
    pub former: Option<(usize, String)>,
    /// How often the user has said it.
    pub times: Option<usize>,
    pub fate: Fate,
    /// The rule that it repeats or contradicts.
    pub other: Option<Rule>,
    /// Its id here. A preview gives out none.
    pub id: Option<String>,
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
    pub fn new(book: usize, shelf: ShelfKind, file: &str, mut document: Document, identity: &str) -> Result<Self> {
        document.set("uid", &format!("{:012x}", text::stable_hash(identity.as_bytes()) >> 16));
        let read = |document: &Document| rule_file::read(document.clone(), file, shelf, &SideFingerprints::default());
        let mut rule = read(&document)?.rule;
        if rule.has_checks() && rule.enforcement != Enforcement::Off {
            document.set("enforcement", &Enforcement::Warn);
            document.set("accepted", &false);
            (rule.enforcement, rule.origin) = (Enforcement::Warn, Origin::read(&document));
        }
        Ok(Self { book, rule, document, former: None, times: None, fate: Fate::New, other: None, id: None })
    }

    pub fn said(self, times: usize) -> Self {
        Self { times: Some(times), ..self }
    }

    fn is_seen_from(&self, place: Place) -> bool {
        self.place().is_none() || place.is_none() || self.place() == place
    }

    fn place(&self) -> Place {
        Some(self.book).filter(|_| self.rule.shelf != ShelfKind::Global)
    }
}

/// A project, or `None` for every project.
type Place = Option<usize>;

pub struct Import {
    /// The project of the working folder comes first.
    pub books: Vec<Rulebook>,
    pub arrivals: Vec<Arrival>,
    /// What the user should know, a sentence each.
    pub notes: Vec<String>,
    /// Ids that no rule brings, and that must not be given out either.
    pub spent_ids: Vec<String>,
}

impl Import {
    pub fn new(env: &Environment) -> Result<Self> {
        Ok(Self { books: vec![Rulebook::open(env)?], arrivals: Vec::new(), notes: Vec::new(), spent_ids: Vec::new() })
    }

    pub fn here(&self) -> &Rulebook {
        &self.books[0]
    }

    /// The project of a session that started in this folder.
    pub fn book_at(&mut self, folder: &Path) -> usize {
        let book = Rulebook::at(&self.here().env, self.here().store.clone(), folder, Some(folder));
        self.books.iter().position(|known| known.project.key == book.project.key).unwrap_or_else(|| {
            self.books.push(book);
            self.books.len() - 1
        })
    }

    /// `cite` adds where the draft comes from.
    pub fn arrival_of(&self, book: usize, draft: &Draft, cite: impl FnOnce(&mut Document)) -> Result<Arrival> {
        let mut document = self.books[book].document(draft, NO_ID_YET);
        if draft.has_checks() {
            document.set("fingerprint", &draft.fingerprint.illustrated());
        }
        cite(&mut document);
        if draft.has_checks() {
            crate::store::wording::stamp(&mut document, false);
        }
        let file = draft.file_stem() + ".md";
        let identity = format!("{} {}", self.books[book].scope(draft.shelf), wording(&draft.statement));
        Arrival::new(book, draft.shelf, &file, document, &identity)
    }

    /// Decides each arrival's fate, and with `apply` writes the new ones. `more` may add to the same change.
    pub fn carry_out(
        &mut self,
        apply: bool,
        source: &str,
        more: impl FnOnce(&[Rulebook], &[Arrival], Option<&mut Transaction>) -> Result<()>,
    ) -> Result<()> {
        for book in &mut self.books {
            if apply {
                book.settle()?;
            }
            book.revalidate()?;
        }
        let (books, arrivals) = (&self.books[..], &mut self.arrivals[..]);
        let here = &books[0];
        // Decided under the lock, so that two imports at once do not both add a rule.
        let transaction = apply.then(|| here.store.begin(&here.shelves)).transpose()?;
        let repeats = decide(books, arrivals)?;
        let Some(mut transaction) = transaction else { return more(books, arrivals, None) };
        number(&mut transaction, books, arrivals, &self.spent_ids)?;
        for (at, first) in repeats {
            let id = arrivals[first].id.clone();
            arrivals[at].other.iter_mut().zip(&id).for_each(|(other, id)| other.atomic_id = id.clone());
            arrivals[at].id = id.filter(|_| arrivals[at].fate == Fate::Known);
        }
        write(&mut transaction, books, arrivals)?;
        more(books, arrivals, Some(&mut transaction))?;
        let added = arrivals.iter().filter(|arrival| arrival.fate == Fate::New).count();
        transaction.commit(&format!("importing {} from {source}", text::count(added, "rule")), here.now)?;
        books.iter().try_for_each(Rulebook::revalidate)
    }
}

/// Letter case and spacing aside. Marks stay, as `-f` is not `f`.
fn wording(statement: &str) -> String {
    text::one_line(&statement.to_lowercase().replace('`', "")).trim_end_matches(['.', '。']).to_owned()
}
