//! Retiring a note: on request, or because the reply of the agent that found it takes it back in so many words.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

use super::cues::{self, Cues};
use super::note::{Kind, Note, Origin, Status};
use super::search::Filter;
use super::{Notebook, prose, terms};
use crate::base::text::clip;

/// The share of a note's words that a reply has if it repeats the note.
const REPEATED: f64 = 0.9;
/// The share of a clause's words that a note has if the clause is about it.
const SAME_SUBJECT: f64 = 0.75;
const MAX_SENTENCES: usize = 6;

/// The turn whose reply may take something back.
pub struct Turn<'a> {
    pub session: &'a str,
    pub reply: &'a str,
    pub lesson: Option<&'a Note>,
    /// The notes that were saved in it, and in the turn before.
    pub own: &'a [i64],
    pub just_before: &'a [i64],
}

impl Note {
    /// The line for the user.
    pub fn retirement(&self) -> String {
        format!(
            "tellonce: retired note {0} \"{1}\". If it still holds: `tellonce memory restore {0}`",
            self.id,
            clip(&self.gist(80), 80)
        )
    }
}

impl Notebook<'_> {
    /// It stays, out of sight, and `restore` brings it back.
    pub fn retire(&self, id: i64) -> Result<Note> {
        self.atomically(|| {
            let note = self.get(id)?;
            ensure!(note.status == Status::Active, "note {id} is {} already", note.status.word());
            let note = Note { status: Status::Retired, ..note };
            self.put(&note).map(|_| note)
        })
    }

    /// Only a hook's notes and those that this session's agent wrote. The others are for an explicit call.
    pub fn withdrawn_in(&self, turn: &Turn) -> Result<Vec<Note>> {
        let is_own = |note: &Note| note.session.as_deref() == Some(turn.session);
        let sentences = prose::sentences(turn.reply);
        let plain = sentences
            .iter()
            .map(|it| (it, Cues::of(&it.text)))
            .filter(|(it, cues)| !it.is_question() && !cues.has("doubt hedge"));
        let mut found = Vec::new();
        for (sentence, cues) in plain.filter(|(_, cues)| cues.has("recant deny decision swap")).take(MAX_SENTENCES) {
            let hits = self.search(&sentence.text, &Filter::default(), 5)?.into_iter().map(|hit| hit.note);
            let similar: Vec<Note> = hits.filter(|note| !turn.own.contains(&note.id)).collect();
            found.extend(
                similar.iter().filter(|old| old.origin == Origin::Auto && turns_down(&sentence.text, old)).cloned(),
            );
            if !cues.has("recant deny") {
                continue;
            }
            let clause = sentence.text.split([';', ',', ':', '—', '，']).find(|it| Cues::of(it).has("recant deny"));
            let subject = terms::subject(&cues::without("recant deny cause decision", clause.unwrap_or_default()));
            let least_words = |note: &Note| if is_own(note) && note.origin == Origin::Auto { 1 } else { 2 };
            let is_named = |note: &Note| {
                subject.len() >= least_words(note) && is_about(&subject, note) && !denies_too(note, &subject)
            };
            // "I was wrong" alone can only be about what was said last.
            let last = turn.just_before.last().filter(|_| subject.is_empty() && cues.has("recant"));
            let note = similar.into_iter().find(is_named).or(last.map(|id| self.find(*id)).transpose()?.flatten());
            // It may have been wrong about a detail, unless it gives another cause or choice.
            found.extend(note.filter(|note| (cues.has("deny") || turn.replaces(note)) && !turn.repeats(note)));
        }
        let is_a_finding = |note: &Note| !matches!(note.kind, Kind::Insight | Kind::Convention);
        found.retain(|note| note.origin == Origin::Auto || (is_own(note) && is_a_finding(note)));
        found.retain(|note| note.status == Status::Active && note.project == self.project);
        found.sort_by_key(|note| note.id);
        found.dedup_by_key(|note| note.id);
        Ok(found)
    }
}

impl Turn<'_> {
    fn replaces(&self, note: &Note) -> bool {
        let is_decision = note.kind == Kind::Decision;
        Cues::of(self.reply).has(if is_decision { "decision swap" } else { "cause" })
            || self.lesson.is_some_and(|new| (new.kind == Kind::Decision) == is_decision)
    }

    fn repeats(&self, note: &Note) -> bool {
        terms::share(&terms::subject(&note.content), &terms::subject(self.reply)) >= REPEATED
    }
}

fn is_about(subject: &BTreeSet<String>, note: &Note) -> bool {
    terms::share(subject, &terms::subject(&note.content)) >= SAME_SUBJECT
}

/// A note may itself tell what the cause was not.
fn denies_too(note: &Note, subject: &BTreeSet<String>) -> bool {
    let agrees =
        |it: &prose::Sentence| Cues::of(&it.text).has("recant deny") && !terms::subject(&it.text).is_disjoint(subject);
    prose::sentences(&note.content).iter().any(agrees)
}

/// The sentence puts another technology in the place of the one that the note chose, for the same purpose.
fn turns_down(sentence: &str, old: &Note) -> bool {
    let named = cues::technologies(sentence);
    let old_choice = cues::chosen_technology(&old.content).filter(|_| old.kind == Kind::Decision);
    let is_swap = old_choice.is_some_and(|it| named.contains(&(it.clone(), true)) && !named.contains(&(it, false)))
        && named.iter().any(|(_, is_turned_down)| !is_turned_down);
    let names: Vec<&str> = named.iter().map(|(name, _)| name.as_str()).collect();
    let statement = [" because ", " since ", " as ", " so "]
        .iter()
        .fold(sentence, |it, reason| it.split(reason).next().unwrap_or(it));
    let purpose =
        &terms::subject(&cues::without("decision override swap", statement)) - &terms::subject(&names.join(" "));
    is_swap && is_about(&purpose, old)
}
