//! Which messages a rule is about: replies, commits or pull requests, and which part of them.

use crate::base::table::Section;
use crate::language::compile::cue::Cue::*;
use crate::language::compile::lower::text;
use crate::language::compile::read::{Passage, Word};
use crate::language::compile::vocabulary::{self, Kind};

pub(super) fn venues(passage: &Passage, word: &Word, feature: Option<Section>) -> Vec<Section> {
    let venue = |name: &str| vocabulary::term(Kind::Venue, name);
    let mut places = text::places(passage, word);
    // Next to a commit, a bare "summary" is part of its message.
    let is_commit = |place: &Word| place.meant(Kind::Venue).is_some_and(|own| own.has("message", "commit"));
    if places.iter().any(|place| is_commit(place)) {
        places.retain(|place| !matches!(place.folded().as_str(), "summary" | "explanation"));
    }
    let speaks_of_commits = passage.words.iter().any(|other| {
        other.folded().contains("commit") || other.term(Kind::Venue).is_some_and(|own| own.name == "commit")
    });
    // A file has a first line too.
    if !speaks_of_commits && places.iter().any(|place| place.names_files() && place.clause == word.clause) {
        places.retain(|place| place.meant(Kind::Venue).is_none_or(|own| own.name != "subject"));
    }
    let unsaid = if speaks_of_commits || word.folded().contains("-by") { "commit" } else { "reply" };
    let of_place = |place: &&Word| match place.meant(Kind::Venue) {
        None if place.sense.is_none() => venue("reply"),
        Some(own) if own.name == "message" => venue(unsaid),
        own => own,
    };
    let usual = feature.filter(|feature| feature.value("venue").is_some());
    let mut venues: Vec<Section> =
        places.iter().filter_map(of_place).filter(|venue| venue.value("message").is_some()).collect();
    // A trailer is in a commit, whatever else the passage speaks of.
    let is_elsewhere =
        places.iter().any(|place| place.clause == word.clause) || usual.is_none_or(|usual| usual.has("venue", "reply"));
    if places.is_empty() || (venues.is_empty() && !is_elsewhere) {
        let is_shared =
            word.term(Kind::Construct).is_some() || feature.is_some_and(|feature| feature.value("misnamed").is_some());
        let has_other_subject = passage.clause(word).any(|other| other.is_any(&[Identifier, File, Name, Branch]));
        let is_spoken =
            !has_other_subject && (feature.is_some() || matches!(word.verb, Some(Start | End | Use | Write) | None));
        venues = match usual {
            _ if is_shared
                || passage
                    .words
                    .iter()
                    .any(|other| other.is(Branch) && other.sentence <= word.sentence && !speaks_of_commits)
                || (!is_spoken && feature.is_none_or(|feature| feature.value("demanded").is_none())) =>
            {
                Vec::new()
            }
            Some(feature) => feature.list("venue").filter_map(venue).collect(),
            None => venue(unsaid).into_iter().collect(),
        };
    }
    // "The subject line of a commit" is one place.
    let narrow: Vec<Section> = venues.iter().copied().filter(|venue| venue.value("at").is_some()).collect();
    venues.retain(|venue| {
        venue.value("at").is_some() || !narrow.iter().any(|part| part.value("message") == venue.value("message"))
    });
    venues
}
