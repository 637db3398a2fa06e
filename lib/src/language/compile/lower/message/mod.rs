//! Rules for what the agent writes to people: replies, commit messages and pull requests.

mod feature;
mod venue;
mod wording;

use feature::{feature_of, limit_demand, named_demand};
use venue::venues;
use wording::phrase_demand;

use super::text::{Demand, phrase};
use super::{Draft, named, shell};
use crate::base::table::Section;
use crate::language::compile::cue::Cue::*;
use crate::language::compile::read::{Passage, Sense, Word};
use crate::language::compile::vocabulary::Kind;
use crate::rules::check::{CommitCheck, Example, ExampleStep, Feature, List, ReplyCheck, TextTest};

pub fn drafts(passage: &Passage) -> Vec<Draft> {
    let mut drafts = Vec::new();
    for word in passage.words.iter().filter(|word| word.frame.is_none() || word.frame == Some(Without)) {
        let feature = feature_of(passage, word);
        if (feature.is_none() && !word.means(Sense::Phrase))
            || (is_part_of_text(word)
                && passage
                    .clause(word)
                    .any(|other| other.index < word.index && other.means(Sense::Term(Kind::Feature))))
        {
            continue;
        }
        if is_only_sometimes(passage, word) {
            continue;
        }
        let condition: Vec<&Word> =
            passage.sentence(word).filter(|other| other.frame == Some(If) && other.means(Sense::Phrase)).collect();
        for venue in venues(passage, word, feature) {
            let demand = match feature {
                Some(feature) => {
                    limit_demand(passage, word, venue).or_else(|| named_demand(passage, word, feature, venue))
                }
                None => phrase_demand(passage, word),
            };
            drafts.extend(demand.and_then(|demand| draft(venue, demand, &condition)));
        }
    }
    drafts
}

/// "If you had to skip a part, end with …" and "big commits get a body" are not about every message.
fn is_only_sometimes(passage: &Passage, word: &Word) -> bool {
    let condition: Vec<&Word> = passage.sentence(word).filter(|other| other.frame == Some(If)).collect();
    let is_any_message = condition.iter().any(|other| other.sense.is_some() || other.is_any(&[Say, Write]))
        && !condition.iter().any(|other| other.folded() == "i");
    !condition.is_empty() && !is_any_message
}

/// "In headings" narrows a rule, while "in English" and "in lowercase" are the rule.
fn is_part_of_text(word: &Word) -> bool {
    word.preposition == Some(In)
        && word.meant(Kind::Feature).is_some_and(|feature| {
            feature.value("is").is_some()
                && feature.value("language").is_none()
                && feature.value("demanded").is_none()
                && feature.name != "markdown"
                && feature.name != "bold"
        })
}

fn is_understood(passage: &Passage, word: &Word) -> bool {
    passage.is_understood(word, |other| {
        let is_text =
            matches!(other.sense, Some(Sense::Phrase | Sense::Term(Kind::Venue | Kind::Feature | Kind::Files)));
        let is_vehicle =
            other.term(Kind::Venue).is_some() || other.term(Kind::Action).is_some_and(|action| action.name == "finish");
        let is_excuse = (other.frame == Some(Except) || is_part_of_text(other)) && other.term(Kind::Venue).is_none();
        (is_text || is_vehicle) && !is_excuse
    })
}

fn draft(venue: Section, mut demand: Demand, condition: &[&Word]) -> Option<Draft> {
    let kind = venue.value("message")?;
    for test in &mut demand.tests {
        let is_whole = test.is == Some(Feature::ConventionalCommit);
        test.at = test.at.or(venue.value("at").and_then(named).filter(|_| !is_whole));
    }
    let (forbid, require) = demand.lists();
    let (forbid, require) = (List(forbid), List(require));
    let cause = condition.first().map_or(String::new(), |word| format!("\n{}", word.text));
    let condition: List<TextTest> = condition.iter().map(|word| phrase(&word.text)).collect();
    let example = |text: &str| -> Example {
        let text = format!("{text}{cause}");
        match kind {
            "reply" => ExampleStep::Reply(text).into(),
            "commit" => ExampleStep::Commit(text).into(),
            _ => {
                let (title, body) = text.split_once('\n').unwrap_or((&text, ""));
                shell(&shlex::try_join(["gh", "pr", "create", "--title", title, "--body", body]).unwrap_or_default())
            }
        }
    };
    let (bad, good) = (example(&demand.bad), example(&demand.good));
    Some(match kind {
        "reply" => Draft::new(ReplyCheck { forbid, require, condition, ..ReplyCheck::default() }, bad, good),
        _ => {
            let of = List(named(kind).into_iter().filter(|_| kind != "commit").collect());
            Draft::new(CommitCheck { of, forbid, require, condition, ..CommitCheck::default() }, bad, good)
        }
    })
}
