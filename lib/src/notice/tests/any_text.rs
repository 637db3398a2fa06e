//! Whatever the text, the reader neither panics nor stalls.

use crate::notice::language::{CUES, SUBJECTS};
use crate::notice::{LastAction, as_rule, read, stance, topic_words};
use crate::table::{Section, items};

#[rustfmt::skip]
const MARKS: &[&str] = &[
    " ", " ", " ", " ", " ", " ", " ", " ", ", ", ", ", ". ", ": ", "? ", "!",
    "\n", "\n\n", "\n- ", "\r\n", "`", "```", "\"", "'", "’", "“", "(", ")", "。",
    "，", "—", "<", "<tellonce>", "</tellonce>", "/", "&&", "|", ">", "=", "é", "İ", "🙂", "\u{0}", "",
];

#[test]
fn random_phrases_and_punctuation_never_panic() {
    let lines = CUES.sections().chain(SUBJECTS.sections()).flat_map(Section::entries);
    let lines: Vec<Vec<&str>> =
        lines.map(|(_, value)| items(value).filter(|item| !item.contains('{')).collect()).collect();
    let mut random = fastrand::Rng::with_seed(7);
    let mut text = |longest: usize| {
        let mut text = String::new();
        for _ in 0..random.usize(..longest) {
            let line = &lines[random.usize(..lines.len())];
            text.push_str(random.choice(line).unwrap_or(&""));
            text.push_str(MARKS[random.usize(..MARKS.len())]);
        }
        text
    };
    for _ in 0..1500 {
        let (message, last) = (text(12), LastAction::Ran(text(5)));
        for signal in read(&message, Some(&last)).signals {
            assert!(!signal.statement.contains('\n') && !signal.passage.is_empty(), "{message:?}");
        }
        assert_eq!(as_rule(&message).passage, message.trim());
        let stance = stance(&message);
        assert!(stance.wanted.is_sorted() && stance.unwanted.is_sorted());
        assert!(topic_words(&message).iter().all(|word| !word.is_empty()));
    }
}

#[test]
fn a_rule_after_a_megabyte_of_paste_is_found() {
    for unit in ["some words of a log\n", "never ", "\"<a '", "不", "and don't use x, "] {
        let block = unit.repeat(11_000 / unit.len()) + "\n";
        let message = format!("{}\n\nFrom now on use uv, not pip.", block.repeat(100));
        let reading = read(&message, None);
        assert!(unit.contains('"') || reading.signals.iter().any(|s| s.statement == "use uv, not pip"), "{unit:?}");
    }
}
