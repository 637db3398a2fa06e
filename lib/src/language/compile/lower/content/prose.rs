//! Prose in files as a subject: emoji in Markdown, long lines, comments in Chinese.

use super::Subject;
use crate::language::compile::cue::Cue::*;
use crate::language::compile::lower::text::{self, Demand, feature_demand};
use crate::language::compile::read::{Passage, Sense, Stance, Word};
use crate::language::compile::vocabulary::{self, Kind};
use crate::rules::check::{Feature, TextTest};

pub(super) fn prose(passage: &Passage, word: &Word, places: &[&Word]) -> Option<Subject> {
    let feature = word.term(Kind::Feature)?;
    let is_anywhere = passage.sentence_has(word, Everywhere) && feature.has("venue", "reply");
    let is_in_message = places.is_empty() && !text::places(passage, word).is_empty();
    if let Some(limit) = text::limit(passage, word) {
        let names_lines =
            passage.clause(word).any(|other| other.term(Kind::Feature).is_some_and(|own| own.name == "lines"));
        let names_files = passage.clause_has(word, File) || places.iter().any(|place| place.names_files());
        let is_about_code = passage.clause_has(word, CodeNoun);
        let demand = match limit.unit {
            _ if is_in_message || is_about_code => return None,
            Feature::Character if names_lines => {
                Demand::forbid(TextTest { longer_than: Some(limit.count), ..TextTest::default() }, limit.demand().bad)
            }
            _ if names_files && (limit.count > 1 || limit.is_minimum) => limit.demand(),
            _ => return None,
        };
        let is_markup = matches!(limit.unit, Feature::Heading | Feature::Bullet | Feature::Word | Feature::Paragraph);
        return Some(Subject {
            usual_files: if is_markup { vec!["markdown"] } else { Vec::new() },
            ..Subject::new(demand, None)
        });
    }
    let is_about_names = passage.clause(word).any(|other| other.is(Name) || other.is(Identifier))
        || passage.previous(word).is_some_and(|lead| lead.means(Sense::Code));
    if (places.is_empty() && !is_anywhere) || is_about_names || feature.value("venue") == Some("commit") {
        return None;
    }
    let demand = match (feature.value("language"), word.stance) {
        // Of the other languages, only Chinese can be told in a line of code.
        (Some("en"), Stance::Wanted) => feature_demand(vocabulary::term(Kind::Feature, "chinese")?, Stance::Banned)?,
        (Some(code), _) if code != "zh" => return None,
        (_, Stance::Banned | Stance::Wanted) => {
            feature_demand(feature, word.stance).filter(|demand| !demand.is_required)?
        }
        _ => return None,
    };
    Some(Subject {
        usual_files: if is_anywhere { vec!["source", "markdown"] } else { Vec::new() },
        ..Subject::new(demand, None)
    })
}
