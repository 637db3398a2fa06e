//! Makes the vectors of notes and reminders, and asks the model about a query. Without a sound model it does nothing.

use std::collections::BTreeSet;
use std::fs::File;

use anyhow::Result;

use crate::base::environment::Environment;
use crate::base::{files, sibling};
use crate::commands::Report;
use crate::context::Context;
use crate::install::model;
use crate::knowledge::database;
use crate::knowledge::meaning::table::{MAX_ITEMS, Nearness};
use crate::knowledge::meaning::{Embedder, Model, Vector};
use crate::knowledge::memory::Notebook;
use crate::rulebook::{open, recall};
use crate::store::records::Failure;

/// A command makes up to so many itself, which takes a few seconds. More are left to the background.
const AT_ONCE: usize = 300;
const BATCH: usize = 100;

/// Starts the model when it is first needed.
pub struct Meaning<'a> {
    cx: &'a Context,
    model: Option<Model>,
    embedder: Option<Embedder>,
    query: Option<Vector>,
}

impl<'a> Meaning<'a> {
    pub fn of(cx: &'a Context) -> Self {
        Self { cx, model: Model::find(&cx.env, &cx.store), embedder: None, query: None }
    }

    fn embedder(&mut self) -> Result<Option<&mut Embedder>> {
        if self.embedder.is_none() {
            self.model.take_if(|it| !model::is_sound(it));
            self.embedder = self.model.as_ref().map(Embedder::start).transpose()?;
        }
        Ok(self.embedder.as_mut())
    }

    /// A failure loses nothing: the next hook asks for what is missing, and that job reports it.
    pub fn catch_up(&mut self, notebook: &Notebook) {
        let _ = self.try_catching_up(notebook);
    }

    fn try_catching_up(&mut self, notebook: &Notebook) -> Result<()> {
        let missing =
            if self.model.is_some() && !notebook.is_read_only() { notebook.without_vector()? } else { Vec::new() };
        if missing.len() > AT_ONCE {
            return sibling::start(&["vectors"], &self.cx.project.root);
        }
        self.add(notebook, &missing)
    }

    fn add(&mut self, notebook: &Notebook, ids: &[i64]) -> Result<()> {
        for batch in ids.chunks(BATCH) {
            let is_store_there = database::path(&self.cx.store).exists();
            let Some(embedder) = self.embedder()?.filter(|_| is_store_there) else { break };
            notebook.add_vectors(batch, embedder)?;
        }
        Ok(())
    }

    /// Always for the same `query`. Where the model fails, the words are left.
    pub fn near(&mut self, notebook: &Notebook, query: &str) -> Nearness {
        let mut ask = || -> Result<Option<Nearness>> {
            if self.model.is_none() || query.trim().is_empty() {
                return Ok(None);
            }
            self.catch_up(notebook);
            let vectors = notebook.vectors().load(|_| true)?;
            if self.query.is_none() && !vectors.is_empty() {
                self.query = self.embedder()?.map(|it| it.embed(query)).transpose()?;
            }
            Ok(self.query.map(|query| vectors.near(&query)))
        };
        ask().ok().flatten().unwrap_or_default()
    }

    fn renew_reminders(&mut self, notebook: &Notebook) -> Result<()> {
        let (rules, scope) = (&self.cx.rules, notebook.reminders_vectors());
        let stamp = recall::stamp(rules)?;
        let reminders = rules.active()?.into_iter().filter(|rule| !rule.has_checks() && rule.tier > 0).take(MAX_ITEMS);
        let mut left: BTreeSet<i64> = scope.items()?.collect();
        for rule in reminders {
            let mark = recall::mark(&rule) as i64;
            if !left.remove(&mark) {
                let Some(embedder) = self.embedder()? else { return Ok(()) };
                scope.put(mark, 0, &rule.atomic_id, &embedder.embed(&rule.description)?)?;
            }
        }
        notebook.atomically(|| left.into_iter().try_for_each(|mark| scope.remove(mark)).and(scope.mark_as_of(stamp)))
    }
}

/// `tellonce vectors`, which a hook starts. One runs at a time, and a later hook asks again for what that leaves.
pub fn background(env: &Environment) -> Result<Report> {
    let cx = open::here(env)?;
    // Not made anew if the store has gone meanwhile.
    let path = cx.store.cache().join(format!("vectors-{}.lock", cx.project.key));
    let lock =
        cx.store.root().exists().then(|| files::open_private(&path, File::options().append(true))).transpose()?;
    if lock.as_ref().is_some_and(files::try_lock) {
        crate::base::platform::give_way();
        let mut meaning = Meaning::of(&cx);
        let work = |notebook: &Notebook| {
            meaning.renew_reminders(notebook)?;
            meaning.add(notebook, &notebook.without_vector()?)?;
            // The hooks use it only once it is known to be sound.
            if notebook.vectors().has_any()? || notebook.reminders_vectors().has_any()? {
                meaning.model.take_if(|it| !model::is_sound(it));
            }
            Ok(())
        };
        if let Err(error) = Notebook::with(&cx.store, &cx.project.key, cx.now, work) {
            let (source, message) = ("vectors".to_owned(), format!("{error:#}"));
            cx.store.errors().append(&Failure { timestamp: cx.now, source, message })?;
        }
    }
    Ok(Report::plain(""))
}
