//! The data files in `lib/data/compile`, and the longest match of their phrases against a text.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::cue::{Cue, Cues};
use crate::base::table::{Section, Table, items};
use crate::base::text::is_han;

const GRAMMAR: Table = Table(include_str!("../../../data/compile/grammar.txt"));
const NAMES: Table = Table(include_str!("../../../data/compile/names.txt"));
const TERMS: [(Kind, Table); 5] = [
    (Kind::Action, Table(include_str!("../../../data/compile/actions.txt"))),
    (Kind::Construct, Table(include_str!("../../../data/compile/constructs.txt"))),
    (Kind::Files, Table(include_str!("../../../data/compile/files.txt"))),
    (Kind::Feature, Table(include_str!("../../../data/compile/features.txt"))),
    (Kind::Venue, Table(include_str!("../../../data/compile/venues.txt"))),
];
/// How many units a `~` in a phrase may stand for.
const LONGEST_GAP: usize = 4;

/// The data file that a term comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Action,
    Construct,
    Files,
    Feature,
    Venue,
}

/// Something with a name in everyday speech, and the section that says what it means.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    pub kind: Kind,
    pub section: Section,
}

#[derive(Clone, Copy)]
enum Meaning {
    Cue(Cue),
    Term(Term),
}

/// The smallest thing that a phrase matches: a word, a part of a hyphenated word, or a Chinese character.
pub struct Unit {
    /// As written but folded, then without each inflection that it may have.
    pub forms: Vec<String>,
    /// The last unit of its token. A match cannot end elsewhere.
    pub ends_token: bool,
    pub is_break: bool,
}

/// Every reading of the longest phrase at one place.
#[derive(Default)]
pub struct Match {
    pub units: usize,
    pub cues: Cues,
    pub terms: Vec<Term>,
}

/// Phrases by their first unit.
static PHRASES: LazyLock<HashMap<&str, Vec<(&str, Meaning)>>> = LazyLock::new(|| {
    let mut index: HashMap<_, Vec<_>> = HashMap::with_capacity(4096);
    for (phrase, meaning) in phrases() {
        for choice in phrase.split(' ').next().unwrap_or(phrase).split('|') {
            index.entry(pieces(choice).next().unwrap_or(choice)).or_default().push((phrase, meaning));
        }
    }
    index
});

static NAME_SECTIONS: LazyLock<HashMap<&str, Section>> =
    LazyLock::new(|| NAMES.sections().map(|section| (section.name, section)).collect());

/// For each section of `names.txt` and each item in it, the keys that list the item.
static NAME_KEYS: LazyLock<HashMap<(&str, &str), Vec<&str>>> = LazyLock::new(|| {
    let mut index: HashMap<_, Vec<_>> = HashMap::with_capacity(4096);
    for section in NAMES.sections() {
        for (key, value) in section.entries() {
            items(value).for_each(|item| index.entry((section.name, item)).or_default().push(key));
        }
    }
    index
});

fn phrases() -> impl Iterator<Item = (&'static str, Meaning)> {
    let lines = GRAMMAR.sections().flat_map(Section::entries);
    let cues = lines.flat_map(|(keys, value)| {
        let cues = keys.split(" + ").filter_map(Cue::named);
        cues.flat_map(move |cue| items(value).map(move |phrase| (phrase, Meaning::Cue(cue))))
    });
    cues.chain(terms().flat_map(|term| term.section.list("say").map(move |phrase| (phrase, Meaning::Term(term)))))
}

pub fn terms() -> impl Iterator<Item = Term> {
    TERMS.into_iter().flat_map(|(kind, table)| table.sections().map(move |section| Term { kind, section }))
}

pub fn term(kind: Kind, name: &str) -> Option<Section> {
    TERMS.iter().find(|entry| entry.0 == kind)?.1.section(name)
}

/// A section of `names.txt`.
pub fn names(section: &str) -> Section {
    NAME_SECTIONS.get(section).copied().unwrap_or_default()
}

/// The keys under which a section of `names.txt` lists this item.
pub fn listed_under(section: &str, item: &str) -> Vec<&'static str> {
    let index: &HashMap<(&str, &str), Vec<&'static str>> = &NAME_KEYS;
    index.get(&(section, item)).cloned().unwrap_or_default()
}

pub fn is_listed(section: &str, item: &str) -> bool {
    !listed_under(section, item).is_empty()
}

pub fn longest_match(units: &[Unit]) -> Match {
    let mut best = Match::default();
    let mut is_gapped = false;
    let forms = units.first().into_iter().flat_map(|unit| &unit.forms);
    for &(phrase, meaning) in forms.filter_map(|form| PHRASES.get(form.as_str())).flatten() {
        let inflects = match meaning {
            Meaning::Cue(cue) => inflects(cue),
            Meaning::Term(_) => true,
        };
        let Some(length) = match_slots(phrase, units, inflects) else { continue };
        if length < best.units || !units[length - 1].ends_token {
            continue;
        }
        if length > best.units {
            (best, is_gapped) = (Match { units: length, ..Match::default() }, false);
        }
        match meaning {
            Meaning::Cue(cue) => best.cues.add(cue),
            // A phrase that spells out every word is more exact than one with a gap.
            Meaning::Term(term) if !phrase.contains('~') && is_gapped => {
                best.terms.insert(0, term);
                is_gapped = false;
            }
            Meaning::Term(term) => {
                is_gapped |= best.terms.is_empty() && phrase.contains('~');
                best.terms.push(term);
            }
        }
    }
    best
}

/// Function words match only as listed, or "noted" would be a form of "not".
fn inflects(cue: Cue) -> bool {
    use Cue::*;
    super::cue::VERBS.contains(&cue)
        || matches!(cue, Filler | Common | Consent | Forget | Folder | File | Branch | CodeNoun | PhraseNoun | Replace)
}

/// How many units the slots of a phrase cover. Articles between two slots are passed over.
fn match_slots(slots: &str, units: &[Unit], inflects: bool) -> Option<usize> {
    let (slot, rest) = slots.split_once(' ').unwrap_or((slots, ""));
    if slot == "~" {
        let room = units.iter().take(LONGEST_GAP).take_while(|unit| !unit.is_break).count();
        return (0..=room).find_map(|gap| Some(gap + match_slots(rest, &units[gap..], inflects)?));
    }
    let lengths = slot.split('|').filter_map(|choice| match_choice(choice, units, inflects));
    let totals = lengths.filter_map(|length| {
        if rest.is_empty() {
            return Some(length);
        }
        let articles = units[length..].iter().take_while(|unit| is_listed("articles", &unit.forms[0])).count();
        (length..=length + articles).find_map(|next| Some(next + match_slots(rest, &units[next..], inflects)?))
    });
    totals.max()
}

fn match_choice(choice: &str, units: &[Unit], inflects: bool) -> Option<usize> {
    let mut length = 0;
    for piece in pieces(choice) {
        let forms = &units.get(length)?.forms;
        forms.iter().take(if inflects { forms.len() } else { 1 }).find(|form| *form == piece)?;
        length += 1;
    }
    (length > 0).then_some(length)
}

/// The units of one choice: its Chinese characters, or the words that its hyphens join.
fn pieces(choice: &str) -> impl Iterator<Item = &str> {
    let joins_words = choice.chars().all(|c| c.is_alphanumeric() || c == '-') && !choice.starts_with('-');
    choice.split(move |c| joins_words && c == '-').flat_map(|part| part.split_inclusive(is_han))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_of_the_grammar_names_a_cue() {
        for (keys, _) in GRAMMAR.sections().flat_map(Section::entries) {
            assert!(keys.split(" + ").all(|key| Cue::named(key).is_some()), "{keys}");
        }
    }

    #[test]
    fn phrases_are_written_as_the_reader_folds_them() {
        for (phrase, _) in phrases() {
            assert_eq!(crate::language::lex::fold(phrase), phrase);
        }
    }
}
