//! Asks the model what a prompt means, if there is anything that it could bring up, and has missing vectors made.

use anyhow::Result;

use crate::base::sibling;
use crate::knowledge::meaning::table::{Loaded, Nearness};
use crate::knowledge::meaning::{Embedder, Model, Soundness, Vector};
use crate::knowledge::memory::{self, Notebook};
use crate::knowledge::reader::Reader;
use crate::rulebook::recall;
use crate::runner::Call;

/// Less than for a note: a rule is worded in general, and one too many costs a line.
const NEAR_ENOUGH: f64 = 0.28;
const MAX_REMINDERS: usize = 2;
/// In bytes. Reading the words first would hold up the model's start.
const SURELY_ABOUT_SOMETHING: usize = 40;

/// The model works on it while the hook does the rest.
#[derive(Default)]
pub struct Question {
    embedder: Option<Embedder>,
    answer: Option<Vector>,
    notes: Loaded,
    reminders: Loaded,
    has_model: bool,
}

fn read<T: Default>(call: &Call, reader: &mut Reader, work: impl FnOnce(&Notebook) -> Result<T>) -> T {
    let cx = &call.cx;
    // What is wrong with the database is reported where the notes are read.
    reader.read(&cx.store, |db| work(&Notebook::within(db, &cx.project.key, cx.now))).ok().flatten().unwrap_or_default()
}

fn usable_model(call: &Call) -> Option<(Soundness, Model)> {
    let model = Model::find(&call.cx.env, &call.cx.store).filter(|_| !call.cx.settings.inject_disabled)?;
    Some((model.soundness(), model)).filter(|it| it.0 != Soundness::Damaged)
}

/// For a hook that has saved a note, or has had to leave reminders out.
pub fn request_vectors(call: &Call) {
    if usable_model(call).is_some() {
        call.tolerate(sibling::start(&["vectors"], &call.cx.project.root));
    }
}

pub fn prepare_reminders(call: &Call, reader: &mut Reader) {
    let size: usize = call.cx.rules.shelves.iter().map(|shelf| shelf.size().unwrap_or(0)).sum();
    let is_current = |notebook: &Notebook| {
        Ok(notebook.is_read_only() || notebook.reminders_vectors().is_of(recall::stamp(&call.cx.rules)?)?)
    };
    if size > call.session.shown.len() && usable_model(call).is_some() && !read(call, reader, is_current) {
        request_vectors(call);
    }
}

impl Question {
    pub fn ask(call: &Call, reader: &mut Reader, prompt: &str) -> Self {
        let Some((soundness, model)) = usable_model(call) else { return Self::default() };
        let has_subject = prompt.len() > SURELY_ABOUT_SOMETHING || memory::has_subject(prompt);
        let is_unseen = |mark: i64| has_subject && !call.session.shown.contains(&(mark as u64));
        let (has_notes, reminders) =
            read(call, reader, |it| Ok((it.vectors().has_any()?, it.reminders_vectors().load(is_unseen)?)));
        // "Go on" brings up nothing, so it need not wait for the model.
        let is_needed = has_subject && (has_notes || !reminders.is_empty());
        if is_needed && soundness == Soundness::Unknown {
            request_vectors(call);
        }
        let start = || Embedder::start(&model).and_then(|mut it| it.ask(prompt).map(|()| it));
        let embedder = (is_needed && soundness == Soundness::Sound).then(|| call.tolerate(start())).flatten();
        Self { embedder, reminders, has_model: true, ..Self::default() }
    }

    /// Once the rules are known to be current.
    pub fn load_vectors(&mut self, call: &Call, reader: &mut Reader) {
        if !self.has_model {
            return;
        }
        prepare_reminders(call, reader);
        let due = |notebook: &Notebook| if notebook.is_read_only() { Ok(0) } else { notebook.vectors_due() };
        let (notes, due) = read(call, reader, |it| Ok((it.vectors().load(|_| self.embedder.is_some())?, due(it)?)));
        if notes.count < due {
            request_vectors(call);
        }
        self.notes = notes;
    }

    /// A machine that is too busy for it still has the words.
    fn answer(&mut self) -> Option<Vector> {
        self.answer = self.answer.or_else(|| self.embedder.take()?.answer().ok());
        self.answer
    }

    pub fn near_notes(&mut self) -> Nearness {
        self.answer().map(|vector| self.notes.near(&vector)).unwrap_or_default()
    }

    /// The ids of those that the session has not seen.
    pub fn near_reminders(mut self, call: &Call, reader: &mut Reader) -> Vec<String> {
        let Some(vector) = self.answer() else { return Vec::new() };
        let near = self.reminders.near(&vector).nearest(MAX_REMINDERS).into_iter().filter(|it| it.1 >= NEAR_ENOUGH);
        read(call, reader, |it| near.map(|(mark, _)| it.reminders_vectors().name_of(mark)).collect())
    }
}
