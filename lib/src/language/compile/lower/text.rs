//! What replies, commit messages and file contents have in common: features, limits and where they apply.

use super::{named, sample, set};
use crate::base::table::Section;
use crate::language::compile::cue::Cue::*;
use crate::language::compile::read::{Passage, Sense, Stance, Word};
use crate::language::compile::vocabulary::{self, Kind, listed_under};
use crate::rules::check::{Feature, TextTest};

const PLAIN: &str = "Fix the parser";
/// Larger counts would make examples that nobody wants in a rule file.
const MAX_COUNT: usize = 2000;

/// Something that a text must or must not have, with texts on both sides.
#[derive(Clone)]
pub struct Demand {
    pub tests: Vec<TextTest>,
    pub is_required: bool,
    pub bad: String,
    pub good: String,
}

impl Demand {
    pub fn forbid(test: TextTest, bad: impl Into<String>) -> Demand {
        Demand { tests: vec![test], is_required: false, bad: bad.into(), good: PLAIN.to_owned() }
    }

    pub fn require(test: TextTest, good: impl Into<String>) -> Demand {
        Demand { tests: vec![test], is_required: true, bad: PLAIN.to_owned(), good: good.into() }
    }

    /// The `forbid` and `require` lists of a check.
    pub fn lists(&self) -> (Vec<TextTest>, Vec<TextTest>) {
        if self.is_required { (Vec::new(), self.tests.clone()) } else { (self.tests.clone(), Vec::new()) }
    }
}

pub fn regex(expression: impl Into<String>) -> TextTest {
    TextTest { regex: Some(expression.into()), ..TextTest::default() }
}

pub fn phrase(text: &str) -> TextTest {
    TextTest { text: set([text]), ..TextTest::default() }
}

/// The words that say where a rule about text applies: venues, files, or a verb of speaking.
pub fn places<'a>(passage: &'a Passage, word: &Word) -> Vec<&'a Word> {
    let is_place = |other: &Word| {
        let is_named =
            other.means(Sense::Term(Kind::Venue)) || other.names_files() || (other.is(Say) && other.sense.is_none());
        let is_set_aside =
            other.frame == Some(Except) || other.preposition == Some(Outside) || other.stance == Stance::Allowed;
        let is_part = other.meant(Kind::Venue).is_some_and(|venue| venue.value("part").is_some());
        // "For all the C here: …" and "Python: …" head the rule.
        let is_heading = other.clause + 1 == word.clause
            && other.sentence == word.sentence
            && other.meant(Kind::Files).is_some_and(|kind| kind.value("source").is_some())
            && other.verb.is_none()
            && other.stance != Stance::Banned
            && (other.preposition == Some(For) || passage.clause(other).any(|end| end.text == ":"));
        let is_other_rule = other.clause != word.clause
            && !is_heading
            && (other.names_files() || is_part)
            && other.preposition != Some(In)
            && other.frame.is_none();
        let is_alternative = word.stance == Stance::Banned
            && other.stance == Stance::Wanted
            && ((other.index > word.index && other.clause != word.clause)
                || (other.preposition.is_none()
                    && passage.clause(other).any(|verb| verb.is(Use) && verb.index < other.index)));
        let is_example_or_purpose = other.preposition == Some(Like) || (is_part && other.preposition == Some(For));
        is_named && !is_set_aside && !is_other_rule && !is_alternative && !is_example_or_purpose
    };
    let mut places = passage.nearest(word, is_place);
    if places.iter().any(|place| place.sense.is_some()) {
        places.retain(|place| place.sense.is_some());
    }
    places
}

/// What it means to rule a feature out, or to ask for it.
pub fn feature_demand(feature: Section, stance: Stance) -> Option<Demand> {
    let with = || sample(feature, "with");
    match stance {
        Stance::Banned => {
            let good = sample(feature, "lacks").unwrap_or_else(|| PLAIN.to_owned());
            Some(Demand { tests: feature_tests(feature)?, is_required: false, bad: with()?, good })
        }
        _ if feature.value("demanded").is_some() => {
            Some(Demand { tests: feature_tests(feature)?, is_required: true, bad: PLAIN.to_owned(), good: with()? })
        }
        _ => feature_demand(vocabulary::term(Kind::Feature, feature.value("opposite")?)?, Stance::Banned),
    }
}

fn feature_tests(feature: Section) -> Option<Vec<TextTest>> {
    let base = TextTest { at: feature.value("at").and_then(named), ..TextTest::default() };
    let mut tests: Vec<TextTest> =
        feature.list("is").map(|name| TextTest { is: named(name), ..base.clone() }).collect();
    tests.extend(feature.value("regex").map(|found| TextTest { regex: Some(found.to_owned()), ..base.clone() }));
    tests.extend(feature.value("text").map(|_| TextTest { text: set(feature.list("text")), ..base.clone() }));
    if tests.is_empty() {
        tests.extend(feature.value("language").map(|code| TextTest { language: Some(code.to_owned()), ..base }));
    }
    Some(tests).filter(|tests| !tests.is_empty())
}

/// "Under 60 words", "at least four headings", "one line".
#[derive(Clone, Copy)]
pub struct Limit {
    pub count: usize,
    pub unit: Feature,
    pub is_minimum: bool,
}

/// The limit whose unit this word is.
pub fn limit(passage: &Passage, word: &Word) -> Option<Limit> {
    let term = word.term(Kind::Feature)?;
    let unit = named(term.value("unit")?)?;
    let number = |other: &Word| {
        other.text.parse().ok().or_else(|| listed_under("numbers", &other.folded()).first()?.parse().ok())
    };
    let mut before = passage.clause(word).rev().filter(|other| other.index < word.index);
    let written = before.find(|other| !other.is(Filler) || number(other).is_some()).and_then(number);
    let count: usize = term.value("count").and_then(|count| count.parse().ok()).or(written)?;
    let has = |cue| passage.clause_has(word, cue);
    let is_minimum = has(AtLeast);
    let is_maximum = match word.stance {
        Stance::Banned => has(Over) || has(AtMost),
        Stance::Wanted => !has(Over),
        _ => {
            has(AtMost)
                || (term.value("count").is_some()
                    && word.stance == Stance::Mentioned
                    && word.verb.is_none()
                    && passage.previous(word).is_none())
        }
    };
    let is_understood =
        passage.is_understood(word, |other| other.sense.is_some() || number(other).is_some() || other.text == "long");
    ((is_minimum || is_maximum) && is_understood && (1..=MAX_COUNT).contains(&count)).then_some(Limit {
        count,
        unit,
        is_minimum,
    })
}

impl Limit {
    pub fn demand(self) -> Demand {
        let piece = match self.unit {
            Feature::Character => "x",
            Feature::Line => "x\n",
            Feature::Sentence => "It works. ",
            Feature::Paragraph => "It works.\n\n",
            Feature::Heading => "# Part\n\n",
            Feature::Bullet => "- item\n",
            _ => "so ",
        };
        let text = |count: usize| piece.repeat(count).trim_end().to_owned();
        let test = TextTest { is: Some(self.unit), ..TextTest::default() };
        if self.is_minimum {
            let test = TextTest { min: Some(self.count), ..test };
            Demand { bad: "x".to_owned() + &text(0), ..Demand::require(test, text(self.count)) }
        } else {
            Demand { bad: text(self.count + 1), ..Demand::require(TextTest { max: Some(self.count), ..test }, text(1)) }
        }
    }
}
