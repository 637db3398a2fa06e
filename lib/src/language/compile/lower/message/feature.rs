//! Demands on a named feature of a message: its length, its language, emoji, a ticket.

use super::is_understood;
use crate::base::table::Section;
use crate::language::compile::cue::Cue::*;
use crate::language::compile::lower::text::{self, Demand, feature_demand, regex};
use crate::language::compile::lower::{sample, set};
use crate::language::compile::read::{Passage, Sense, Stance, Word};
use crate::language::compile::vocabulary::{self, Kind};
use crate::rules::check::{Feature, Position, TextTest};

/// The feature that a word names, or that it is an instance of: "SHOP-123".
pub(super) fn feature_of(passage: &Passage, word: &Word) -> Option<Section> {
    let bare = word.text.trim_matches(['[', ']', ':', ' ']);
    let is_ticket = bare.split_once('-').is_some_and(|(project, number)| {
        project.len() > 1
            && project.bytes().all(|b| b.is_ascii_uppercase())
            && number.bytes().all(|b| b.is_ascii_digit() || b == b'X')
    });
    if is_ticket {
        let is_named =
            passage.words.iter().any(|other| other.meant(Kind::Feature).is_some_and(|own| own.name == "ticket"));
        return vocabulary::term(Kind::Feature, "ticket").filter(|_| !is_named);
    }
    let is_typed_scope = word.text.split_once('(').is_some_and(|(kind, _)| matches!(kind, "feat" | "fix" | "chore"));
    word.meant(Kind::Feature)
        .or_else(|| vocabulary::term(Kind::Feature, "conventional commit").filter(|_| is_typed_scope))
}

pub(super) fn limit_demand(passage: &Passage, word: &Word, venue: Section) -> Option<Demand> {
    let limit = text::limit(passage, word)?;
    let is_commit = venue.value("message") == Some("commit");
    let is_placed = !text::places(passage, word).is_empty() || matches!(limit.unit, Feature::Word | Feature::Sentence);
    let names =
        |name: &str| passage.clause(word).any(|other| other.term(Kind::Feature).is_some_and(|own| own.name == name));
    let mut demand = limit.demand();
    match limit.unit {
        _ if !is_placed => return None,
        Feature::Line if is_commit && limit.count == 1 => {
            return feature_demand(vocabulary::term(Kind::Feature, "body")?, Stance::Banned);
        }
        Feature::Character if names("body") || (names("lines") && venue.value("at").is_none()) => {
            let test = TextTest { longer_than: Some(limit.count), ..TextTest::default() };
            return Some(Demand::forbid(test, demand.bad));
        }
        // A length for "the commit message" is, by custom, that of its first line.
        Feature::Character if is_commit => demand.tests[0].at = Some(Position::Subject),
        _ => {}
    }
    Some(demand)
}

pub(super) fn named_demand(passage: &Passage, word: &Word, feature: Section, venue: Section) -> Option<Demand> {
    // "The body can be long" asks for no body.
    let is_optional = passage.clause(word).any(|other| vocabulary::is_listed("modals of leave", &other.folded()));
    let is_rule = (passage.is_standing(word) || passage.clause_has(word, Is)) && !is_optional;
    let stance = match word.stance {
        Stance::Banned if word.frame == Some(Without) => Stance::Wanted,
        _ if word.frame == Some(Without) => Stance::Banned,
        Stance::Mentioned if is_rule && !passage.clause_has(word, Because) => Stance::Wanted,
        stance @ (Stance::Banned | Stance::Wanted) => stance,
        _ => return None,
    };
    let is_counted = passage.clause(word).any(|other| other.means(Sense::Number) || other.is_any(&[Over, AtMost]));
    let lists_keys = feature.name == "json"
        && passage.sentence(word).any(|other| vocabulary::is_listed("key nouns", &other.folded()));
    if !(lists_keys || is_understood(passage, word)) || (is_counted && feature.value("unit").is_some()) {
        return None;
    }
    if let Some(code) = feature.value("language") {
        return language_demand(passage, word, feature, code, stance);
    }
    if feature.value("venue") == Some("commit") && venue.value("message") == Some("reply") {
        return None;
    }
    let mut demand = feature_demand(feature, stance)?;
    if let Some(expression) = feature.value("regex").filter(|_| demand.is_required && passage.clause_has(word, Start)) {
        demand.tests = vec![regex(format!(r"\A[\[(]?(?:{expression})"))];
    }
    if demand.tests[0].is == Some(Feature::Json) {
        let is_whole =
            word.verb == Some(Say) || passage.clause(word).any(|other| other.means(Sense::Term(Kind::Venue)));
        return with_keys(passage, word, demand).filter(|_| is_whole);
    }
    Some(demand)
}

fn language_demand(passage: &Passage, word: &Word, feature: Section, code: &str, stance: Stance) -> Option<Demand> {
    let is_language = |other: &&Word| other.meant(Kind::Feature).is_some_and(|own| own.value("language").is_some());
    let wanted: Vec<&Word> = passage.with_stance(Stance::Wanted).filter(is_language).collect();
    if stance == Stance::Banned {
        return feature_demand(feature, stance).filter(|_| wanted.is_empty());
    }
    // Of two languages, the one that is only mentioned is not asked for.
    if wanted
        .iter()
        .any(|other| other.index != word.index && (other.clause == word.clause || word.stance != Stance::Wanted))
    {
        return None;
    }
    let other = vocabulary::term(Kind::Feature, if code == "en" { "chinese" } else { "english" })?;
    let test = TextTest { language: Some(code.to_owned()), ..TextTest::default() };
    Some(Demand { bad: sample(other, "with")?, ..Demand::require(test, sample(feature, "with")?) })
}

/// "One JSON object with the keys status and summary."
fn with_keys(passage: &Passage, word: &Word, demand: Demand) -> Option<Demand> {
    let after: Vec<&Word> = passage.sentence(word).filter(|other| other.index > word.index).collect();
    let is_label = |other: &&Word| vocabulary::is_listed("key nouns", &other.folded());
    let is_key =
        |other: &&&Word| !other.is_break() && !other.is_any(&[And, Or, Article, With, Only]) && !is_label(other);
    let keys: Vec<&str> = after.iter().filter(is_key).map(|key| key.text.as_str()).collect();
    if !demand.is_required || !after.iter().any(is_label) || keys.is_empty() {
        return Some(demand);
    }
    let object: serde_json::Map<_, _> = keys.iter().map(|key| (key.to_string(), "x".into())).collect();
    let test = TextTest { json_keys: set(keys), ..TextTest::default() };
    Some(Demand::require(test, serde_json::to_string(&object).ok()?))
}
