//! Properties that hold for any text, and for every entry of the data files.

use crate::language::compile::compile;
use crate::language::compile::vocabulary::{Kind, terms};
use crate::rules::check::gate;

const CASES: &str = include_str!("cases.yaml");
const ODDITIES: [&str; 24] = [
    "`", "\"", "'", "“", "(", ")", "[", "]", "{", "}", "*", "**", "\\", "|", "&&", "$(", "--", "-", ".", "...", "\n",
    "\0", "é", "🎉",
];

#[test]
fn any_text_compiles_without_panic_to_something_that_passes_its_examples() {
    let sentences: Vec<&str> = CASES.lines().filter_map(|line| line.strip_prefix("- say: ")).collect();
    let words: Vec<&str> = sentences.iter().flat_map(|sentence| sentence.split(' ')).collect();
    let rounds = std::env::var("TELLONCE_ROUNDS").map_or(600, |rounds| rounds.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..rounds {
        // A real rule that is damaged reaches further into the compiler than noise does.
        let mut text = random.choice(&sentences).unwrap().to_string();
        for _ in 0..random.usize(1..5) {
            let at = text.floor_char_boundary(random.usize(..=text.len()));
            match random.u8(..4) {
                0 => text.insert_str(at, random.choice(ODDITIES).unwrap()),
                1 => text.replace_range(at..text.ceil_char_boundary((at + 4).min(text.len())), ""),
                _ => {
                    text.insert_str(text[..at].rfind(' ').unwrap_or(0), &format!(" {}", random.choice(&words).unwrap()))
                }
            }
        }
        let compiled = std::panic::catch_unwind(|| compile(&text)).unwrap_or_else(|_| panic!("on {text:?}"));
        if let Some(compiled) = compiled {
            assert_eq!(gate::test_examples(&compiled.fingerprint), Ok(()), "{text:?}");
            assert!(!compiled.fingerprint.checks.is_empty(), "{text:?}");
        }
    }
}

#[test]
fn empty_and_huge_texts_stay_reminders() {
    for text in ["", " ", ".", "never", &"(".repeat(1900), &"a, ".repeat(600), &"never use pip. ".repeat(10_000)] {
        assert_eq!(compile(text), None);
    }
}

/// A mistake in a sample or an expression would otherwise only turn the rule into a reminder.
#[test]
fn every_action_and_construct_can_be_forbidden() {
    let first_spelling = |phrase: &str| {
        let slots = phrase.split(' ').filter(|slot| *slot != "~").filter_map(|slot| slot.split('|').next());
        slots.collect::<Vec<_>>().join(" ")
    };
    let is_forbiddable = |kind, section: crate::base::table::Section| match kind {
        Kind::Action => section.value("forbid").and(section.value("say")).is_some(),
        Kind::Construct => section.value("regex").is_some(),
        _ => false,
    };
    let broken = terms().filter(|term| is_forbiddable(term.kind, term.section)).filter(|term| {
        !term.section.list("say").any(|phrase| compile(&format!("No {} here", first_spelling(phrase))).is_some())
    });
    assert_eq!(broken.map(|term| term.section.name).collect::<Vec<_>>(), Vec::<&str>::new());
}
