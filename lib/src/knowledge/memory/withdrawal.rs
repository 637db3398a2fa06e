//! Retiring a note: on request, or because the reply of the agent that found it takes it back in so many words.

use anyhow::{Result, ensure};

use super::cues::{self, Cues};
use super::note::{Kind, Note, Origin, Status};
use super::search::Filter;
use super::{Notebook, prose, terms};
use crate::base::text::clip;

/// The share of a note's words that a reply has if it repeats the note.
const REPEATED: f64 = 0.9;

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
        let similar = |text: &str| -> Result<Vec<Note>> {
            Ok(self.search(text, &Filter::default(), 5)?.into_iter().map(|hit| hit.note).collect())
        };
        let (sentences, mut found) = (prose::sentences(turn.reply), Vec::new());
        let retractions = sentences.iter().map(|it| (it, Cues::of(&it.text)));
        for (sentence, cues) in
            retractions.filter(|(it, cues)| cues.has("recant deny") && !cues.has("doubt") && !it.is_question()).take(4)
        {
            let subject = terms::subject(&cues::without("recant deny cause", &sentence.text));
            let shared = |text: &str| terms::subject(text).intersection(&subject).count();
            // A note may itself tell what the cause was not.
            let agrees = |it: &prose::Sentence| Cues::of(&it.text).has("recant deny") && shared(&it.text) > 0;
            let is_named = |note: &Note| {
                shared(&note.content) >= if is_own(note) && note.origin == Origin::Auto { 1 } else { 2 }
                    && !prose::sentences(&note.content).iter().any(agrees)
            };
            let named =
                similar(&sentence.text)?.into_iter().find(|note| is_named(note) && !turn.own.contains(&note.id));
            // "I was wrong", with another cause or choice, can only be about what was said last.
            let is_replaced = |note: &Note| {
                let is_decision = note.kind == Kind::Decision;
                Cues::of(turn.reply).has(if is_decision { "decision override" } else { "cause" })
                    || turn.lesson.is_some_and(|new| (new.kind == Kind::Decision) == is_decision)
            };
            let last = turn.just_before.last().filter(|_| cues.has("recant")).map(|id| self.find(*id)).transpose()?;
            found.extend(named.or(last.flatten().filter(is_replaced)));
        }
        if let Some(new) = turn.lesson.filter(|it| it.kind == Kind::Decision) {
            found.extend(
                similar(&new.content)?.into_iter().filter(|old| old.origin == Origin::Auto && turns_down(new, old)),
            );
        }
        // It may only be saying the same again.
        let said = terms::subject(turn.reply);
        found.retain(|note| {
            turn.lesson.is_some_and(|new| turns_down(new, note))
                || terms::share(&terms::subject(&note.content), &said) < REPEATED
        });
        let is_a_finding = |note: &Note| !matches!(note.kind, Kind::Insight | Kind::Convention);
        found.retain(|note| note.origin == Origin::Auto || (is_own(note) && is_a_finding(note)));
        found.retain(|note| {
            note.status == Status::Active && note.project == self.project && !turn.own.contains(&note.id)
        });
        found.sort_by_key(|note| note.id);
        found.dedup_by_key(|note| note.id);
        Ok(found)
    }
}

/// The new decision names what the old one chose as the thing that it replaces, and for the same purpose.
fn turns_down(new: &Note, old: &Note) -> bool {
    let Some(old_choice) = cues::chosen_technology(&old.content).filter(|_| old.kind == Kind::Decision) else {
        return false;
    };
    let purpose = |note: &Note| {
        let names: Vec<String> = cues::technologies(&note.content).into_iter().map(|(name, _)| name).collect();
        &terms::subject(&cues::without("decision override", &note.content)) - &terms::subject(&names.join(" "))
    };
    cues::technologies(&new.content).contains(&(old_choice, true)) && !purpose(new).is_disjoint(&purpose(old))
}
