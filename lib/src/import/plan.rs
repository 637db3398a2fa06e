//! Sets what a source offers against the rules that exist, and writes what is new as one change.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::origin::Origin;
use super::pool::Pool;
use crate::environment::Environment;
use crate::host::Host;
use crate::resolve::Relation;
use crate::rule::{Enforcement, Rule, ShelfKind, Status, id_prefix};
use crate::rulebook::{Draft, Rulebook};
use crate::store::rule_file::{self, SideFingerprints};
use crate::store::shelf::Shelf;
use crate::store::transaction::Transaction;
use crate::store::{Document, Store};
use crate::text;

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

/// Where a rule in the pool holds, and the arrival that it is, if it is one.
type Tag = (Place, Option<usize>);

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
        let file = format!("{}_{}.md", draft.kind.code(), text::slug(&draft.statement, 40));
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

/// Returns the arrivals that repeat or contradict an earlier one, each with that one.
fn decide(books: &[Rulebook], arrivals: &mut [Arrival]) -> Result<Vec<(usize, usize)>> {
    let mut pool = Pool::<Tag>::default();
    books[0].shelf(ShelfKind::Global).all()?.into_iter().for_each(|rule| pool.add(rule, (None, None)));
    for (at, book) in books.iter().enumerate() {
        let own = book.all()?.into_iter().filter(|rule| rule.shelf != ShelfKind::Global);
        own.for_each(|rule| pool.add(rule, (Some(at), None)));
    }
    let mut ids: Vec<(String, Place)> = pool.rules().map(|(rule, tag)| (rule.atomic_id.clone(), tag.0)).collect();
    ids.extend(ids_elsewhere(&books[0].store, books)?.into_iter().map(|id| (id, Some(usize::MAX))));
    let mut repeats = Vec::new();
    for (at, arrival) in arrivals.iter_mut().enumerate() {
        let Some((fate, other, (_, earlier))) = match_in(&pool, arrival) else {
            let is_free = |id: &String| !ids.iter().any(|(taken, place)| taken == id && arrival.is_seen_from(*place));
            arrival.id = arrival.former.as_ref().map(|(_, id)| id.clone()).filter(is_free);
            ids.extend(arrival.id.clone().map(|id| (id, arrival.place())));
            pool.add(arrival.rule.clone(), (arrival.place(), Some(at)));
            continue;
        };
        arrival.id = Some(other.atomic_id.clone()).filter(|_| fate == Fate::Known && earlier.is_none());
        (arrival.fate, arrival.other) = (fate, Some(other.clone()));
        repeats.extend(earlier.map(|earlier| (at, earlier)));
    }
    Ok(repeats)
}

/// The ids of the projects that this import does not touch, which a global rule must not take either.
fn ids_elsewhere(store: &Store, books: &[Rulebook]) -> Result<Vec<String>> {
    let mut ids = Vec::new();
    for folder in store.project_folders() {
        if books.iter().all(|book| book.project.folder != folder) {
            let rules = Shelf::new(store, ShelfKind::Project, folder.join("memory")).all()?;
            ids.extend(rules.into_iter().map(|rule| rule.atomic_id));
        }
    }
    Ok(ids)
}

fn match_in<'p>(pool: &'p Pool<Tag>, arrival: &Arrival) -> Option<(Fate, &'p Rule, &'p Tag)> {
    let new = &arrival.rule;
    if let Some((old, tag)) = pool.rules().find(|(old, tag)| old.uid == new.uid && arrival.is_seen_from(tag.0)) {
        return Some((Fate::Known, old, tag));
    }
    if new.status != Status::Active {
        return None;
    }
    let relatives = pool.relatives(new, |(place, _)| place.is_none() || *place == arrival.place());
    let repeats = |(relation, old, (_, earlier)): &&(Relation, &Rule, &Tag)| match &arrival.former {
        // A rule that has an id keeps it, unless another has its very words.
        Some(_) => old.status == Status::Active && wording(&old.description) == wording(&new.description),
        // Within one source, a line that says more than a check is worth its words.
        None if earlier.is_some() && new.cited_line().is_some() && !new.has_checks() => {
            wording(&old.description) == wording(&new.description)
        }
        None => *relation == Relation::Covered,
    };
    let contradicts = |(relation, old, (place, earlier)): &&(Relation, &Rule, &Tag)| {
        // Words alone are weak evidence that a source contradicts itself; and a project may differ from the rest.
        let is_sure = earlier.is_none() || (old.has_checks() && new.has_checks());
        let is_the_users = old.status == Status::Active && old.shelf != ShelfKind::Team;
        *relation == Relation::Opposes && is_the_users && is_sure && *place == arrival.place()
    };
    let known = relatives.iter().filter(repeats).min_by_key(|(_, old, _)| old.status != Status::Active);
    let found =
        known.map(|it| (Fate::Known, it)).or_else(|| Some((Fate::Conflict, relatives.iter().find(contradicts)?)));
    found.map(|(fate, (_, old, tag))| (fate, *old, *tag))
}

fn number(transaction: &mut Transaction, books: &[Rulebook], arrivals: &mut [Arrival], spent: &[String]) -> Result<()> {
    transaction.reserve_ids(arrivals.iter().filter_map(|arrival| arrival.id.as_ref()).chain(spent))?;
    for arrival in arrivals.iter_mut().filter(|arrival| arrival.fate == Fate::New && arrival.id.is_none()) {
        let prefix = id_prefix(arrival.rule.domain, arrival.rule.kind);
        arrival.id = Some(transaction.next_id(&prefix, &books[arrival.book].shelves)?);
    }
    Ok(())
}

/// What the ids of one of the Python tool's stores are here. Of two rules with one id, the first has it.
pub fn renumbering(arrivals: &[Arrival], store: usize) -> HashMap<String, String> {
    let pair = |arrival: &Arrival| {
        let (_, former) = arrival.former.as_ref().filter(|(from, _)| *from == store)?;
        Some((former.clone(), arrival.id.clone()?))
    };
    arrivals.iter().rev().filter_map(pair).collect()
}

fn write(transaction: &mut Transaction, books: &[Rulebook], arrivals: &[Arrival]) -> Result<()> {
    let mut renumberings = HashMap::new();
    for arrival in arrivals.iter().filter(|arrival| arrival.fate == Fate::New) {
        let mut document = arrival.document.clone();
        document.set("atomic_id", &arrival.id);
        if let Some((store, former)) = &arrival.former {
            let ids = renumberings.entry(*store).or_insert_with(|| renumbering(arrivals, *store));
            follow_ids(&mut document, ids);
            if arrival.id.as_ref() != Some(former) {
                document.set("former_id", former);
            }
        }
        let stem = arrival.rule.file.rsplit_once('.').map_or(&*arrival.rule.file, |(stem, _)| stem);
        books[arrival.book].shelve(transaction, arrival.rule.shelf, stem, document)?;
    }
    for arrival in arrivals.iter().filter(|arrival| arrival.fate == Fate::Known) {
        refresh_citation(transaction, books, arrival, arrivals)?;
    }
    Ok(())
}

fn follow_ids(document: &mut Document, ids: &HashMap<String, String>) {
    for key in ["supersedes", "superseded_by"] {
        let before = document.words(key);
        let after: Vec<String> = before.iter().map(|id| ids.get(&id.to_lowercase()).unwrap_or(id).clone()).collect();
        match &after[..] {
            _ if after == before => {}
            [only] if key == "superseded_by" => document.set(key, only),
            _ => document.set(key, &after),
        }
    }
}

/// A line may have moved in its file, or stand in a second file that other hosts load.
fn refresh_citation(transaction: &mut Transaction, books: &[Rulebook], known: &Arrival, all: &[Arrival]) -> Result<()> {
    let Some(old) = known.other.as_ref().filter(|old| old.uid == known.rule.uid && old.status == Status::Active) else {
        return Ok(());
    };
    let (Some(before), Some(now)) = (&old.origin, &known.rule.origin) else { return Ok(()) };
    let is_on_a_shelf = !all.iter().any(|it| it.fate == Fate::New && it.rule.uid == old.uid);
    if before.file().is_none() || before == now || !is_on_a_shelf || old.shelf != known.rule.shelf {
        return Ok(());
    }
    let loads = |host: &Host| before.loaded_by.contains(host) || now.loaded_by.contains(host);
    let hosts: Vec<Host> = Host::ALL.into_iter().filter(loads).collect();
    let change = |document: &mut Document| {
        if before.file() == now.file() {
            document.set("imported_from", &now.source);
            document.set("line_hash", &now.line_hash);
        }
        if hosts != before.loaded_by {
            document.set("loaded_by", &hosts);
        }
    };
    books[known.book].edit(transaction, old, change).map(drop)
}
