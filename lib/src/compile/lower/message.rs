//! Rules for what the agent writes to people: replies, commit messages and pull requests.

use super::text::{self, Demand, feature_demand, phrase, regex};
use super::{Draft, named, sample, set, shell};
use crate::check::{CommitCheck, Example, ExampleStep, Feature, List, Position, ReplyCheck, TextTest};
use crate::compile::cue::Cue::*;
use crate::compile::read::{Passage, Sense, Stance, Word};
use crate::compile::vocabulary::{self, Kind};
use crate::table::Section;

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

/// The feature that a word names, or that it is an instance of: "SHOP-123".
fn feature_of(passage: &Passage, word: &Word) -> Option<Section> {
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

fn venues(passage: &Passage, word: &Word, feature: Option<Section>) -> Vec<Section> {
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
        let has_other_subject = passage.clause(word).any(|other| {
            other.is_unknown() && other.preposition.is_none() || other.is_any(&[Identifier, File, Name, Branch])
        });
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

fn limit_demand(passage: &Passage, word: &Word, venue: Section) -> Option<Demand> {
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

fn named_demand(passage: &Passage, word: &Word, feature: Section, venue: Section) -> Option<Demand> {
    let is_rule = passage.is_standing(word) || passage.clause_has(word, Is);
    let stance = match word.stance {
        Stance::Banned | Stance::Blamed if word.frame == Some(Without) => Stance::Wanted,
        _ if word.frame == Some(Without) => Stance::Banned,
        Stance::Mentioned if is_rule && !passage.clause_has(word, Denial) && !passage.clause_has(word, Because) => {
            Stance::Wanted
        }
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
    if wanted.iter().any(|other| other.clause == word.clause && other.index != word.index) {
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

fn phrase_demand(passage: &Passage, word: &Word) -> Option<Demand> {
    let text = word.text.trim_end_matches(['.', '!', '…', ',', '！', '。']).trim();
    // "Open a reply with" is split by its object.
    let opens = word.verb == Some(Read) && word.preposition == Some(With);
    let has = |cue| passage.clause_has(word, cue) || word.verb == Some(cue) || (cue == Start && opens);
    let is_label = text.ends_with(':');
    if text.is_empty() || text.contains(['<', '{']) || !is_understood(passage, word) {
        return None;
    }
    let names_line = passage.clause(word).any(|other| other.term(Kind::Feature).is_some_and(|own| own.name == "lines"));
    let at = match () {
        _ if has(Start) && (has(End) || names_line) => Some(Position::LineStart),
        _ if has(Start) => Some(Position::Start),
        _ if is_label => Some(Position::LineStart),
        _ if has(End) && word.marked => Some(Position::LastLine),
        _ => None,
    };
    let test = TextTest { at, ..phrase(text) };
    let is_standing = passage.is_standing(word) || has(Start) || has(End);
    let is_placed = !text::places(passage, word).is_empty();
    let is_contrasted = passage.with_stance(Stance::Banned).any(|other| other.means(Sense::Phrase));
    match (word.stance, word.frame) {
        (Stance::Banned, None) => Some(Demand::forbid(widened(text).unwrap_or(test), text)),
        (Stance::Banned, Some(Without)) => Some(Demand::require(test, text)),
        // A sample shows a form, and its own words are not asked for.
        (Stance::Wanted, None) if word.preposition == Some(Like) => {
            let is_tag = text.starts_with('[') && text.ends_with(']') && at == Some(Position::Start) && is_placed;
            is_tag.then(|| Demand::require(regex(r"\A\s*\[[^\]\n]+\]"), text))
        }
        (Stance::Wanted, None) if is_standing && is_placed && !is_contrasted => {
            let choices = passage.clause(word).filter(|other| other.means(Sense::Phrase) && has(Or));
            let texts = set(choices.map(|other| other.text.as_str()).chain([text]));
            Some(Demand::require(TextTest { text: texts, ..test }, text))
        }
        _ => None,
    }
}

/// A better test for the phrases that whole words do not suit.
fn widened(text: &str) -> Option<TextTest> {
    if let Some(kind) = text.strip_suffix(':').filter(|kind| vocabulary::is_listed("commit types", kind)) {
        return Some(regex(format!(r"\A{kind}(?:\([^)]*\))?!?:")));
    }
    // One Chinese character is part of many words.
    let is_one_character = text.chars().count() == 1 && text.starts_with(vocabulary::is_han);
    is_one_character.then(|| regex(format!("(?:^|[^一-龥]|好的){text}(?:[^一-龥]|$)")))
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
