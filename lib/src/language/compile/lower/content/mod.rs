//! What must not be written into files, and what new files must hold.

mod code;
mod prose;
mod scope;

use code::{code, construct, imports, required_text};
use prose::prose;
use scope::draft;

use super::Draft;
use super::files::Selection;
use super::text::{self, Demand};
use crate::language::compile::cue::Cue::*;
use crate::language::compile::read::{Passage, Sense, Stance, Word};
use crate::language::compile::vocabulary::Kind;
use crate::rules::check::{Region, TextTest};

/// A demand on the text of files, before the user's own scope is applied.
struct Subject {
    demand: Demand,
    /// Kinds of file from `files.txt`, for when the user names none.
    usual_files: Vec<&'static str>,
    usual_exceptions: Vec<&'static str>,
    region: Option<Region>,
}

impl Subject {
    fn new(demand: Demand, region: Option<Region>) -> Subject {
        Subject { demand, usual_files: Vec::new(), usual_exceptions: Vec::new(), region }
    }
}

pub fn drafts(passage: &Passage, spoken_for: &[usize]) -> Vec<Draft> {
    let mut drafts = Vec::new();
    for word in passage.words.iter().filter(|word| word.sense.is_some() && word.frame.is_none()) {
        let places = text::places(passage, word);
        let is_part = |place: &&Word| place.meant(Kind::Venue).is_some_and(|venue| venue.value("part").is_some());
        let in_files: Vec<&Word> =
            places.iter().copied().filter(|place| place.names_files() || is_part(place)).collect();
        let is_for_message = in_files.is_empty() && places.iter().any(|place| place.clause == word.clause);
        if !is_for_message && !spoken_for.contains(&word.index) {
            let subjects = subjects(passage, word, &in_files);
            drafts.extend(subjects.into_iter().filter_map(|subject| draft(passage, word, subject, &in_files)));
        }
    }
    drafts
}

fn subjects(passage: &Passage, word: &Word, places: &[&Word]) -> Vec<Subject> {
    let is_banned = word.stance == Stance::Banned || is_confined(passage, word);
    let is_written = !matches!(word.verb, Some(Delete | Edit | Say | Name));
    let is_object = !matches!(word.preposition, Some(In | For | To | On)) || word.verb == Some(Import);
    let is_contrasted = passage
        .with_stance(Stance::Wanted)
        .any(|other| matches!(other.sense, Some(Sense::Name | Sense::Library | Sense::Code)));
    let languages = Selection::of(places.iter().copied()).languages;
    match word.sense {
        Some(Sense::Term(Kind::Feature)) => prose(passage, word, places).into_iter().collect(),
        _ if !is_written || !is_object => Vec::new(),
        Some(Sense::Term(Kind::Construct)) => construct(passage, word, places).into_iter().collect(),
        Some(Sense::Library) if is_banned => imports(&word.text, &languages),
        Some(Sense::Name)
            if is_banned && word.verb != Some(Run) && (is_contrasted || word.marked || !places.is_empty()) =>
        {
            let mut subjects = imports(&word.text, &languages);
            // "Never use setwd, we have here::here()" is about a function.
            let is_called = passage.words.iter().any(|other| {
                other.means(Sense::Code)
                    && other.text.ends_with("()")
                    && (other.stance == Stance::Wanted || other.text.starts_with(&word.text))
            });
            subjects.extend(code(passage, word).filter(|_| word.marked || !places.is_empty() || is_called));
            subjects
        }
        // `${}` is everyday syntax in most languages, so the rule must say where.
        Some(Sense::Code) if word.text.ends_with("{}") && !word.marked && places.is_empty() => Vec::new(),
        Some(Sense::Code) if is_banned => code(passage, word).into_iter().collect(),
        Some(Sense::Phrase)
            if is_banned && places.iter().any(|place| place.preposition.is_some() || place.index < word.index) =>
        {
            let test = TextTest { ignore_case: Some(true), ..text::phrase(&word.text) };
            vec![Subject::new(Demand::forbid(test, &word.text), None)]
        }
        Some(Sense::Code | Sense::Phrase) if word.stance == Stance::Wanted => {
            required_text(passage, word, places).into_iter().collect()
        }
        _ => Vec::new(),
    }
}

/// "Read process.env only in config.ts" forbids it everywhere else.
fn is_confined(passage: &Passage, word: &Word) -> bool {
    let is_place = |other: &Word| other.names_files() && other.preposition == Some(In);
    let is_permitted = matches!(word.stance, Stance::Wanted | Stance::Allowed) && passage.clause_has(word, Only);
    let is_alternative = passage.with_stance(Stance::Banned).any(|other| !other.names_files());
    // In "only use dayjs in src/" it is the choice of library that is confined.
    let only_precedes_place =
        passage.clause(word).any(|other| other.is(Only) && (other.index > word.index || !word.means(Sense::Library)));
    is_permitted && only_precedes_place && !is_alternative && passage.clause(word).any(is_place)
}
