//! Mends slips of the hand in the words that a rule's meaning hangs on. "Don't push untill the tests pass" read with an
//! unknown word in it would say something else.

const STRUCTURE: [&str; 12] = [
    "after", "always", "because", "before", "commit", "except", "instead", "never", "should", "unless", "until",
    "without",
];

/// The word that was meant, or `word` itself.
pub fn respelt(word: &str) -> &str {
    match word {
        "u" => "you",
        "ur" => "your",
        "w/o" => "without",
        _ => STRUCTURE.into_iter().find(|meant| is_slip(word, meant)).unwrap_or(word),
    }
}

/// A letter dropped, doubled or swapped with its neighbour. A foreign letter makes another word: "newer", "alter".
fn is_slip(word: &str, meant: &str) -> bool {
    word.get(..1) == meant.get(..1)
        && word.len().abs_diff(meant.len()) <= 1
        && word.chars().all(|letter| meant.contains(letter))
        && strsim::osa_distance(word, meant) == 1
}

#[cfg(test)]
mod tests {
    use super::respelt;

    #[test]
    fn slips_are_mended_and_other_words_are_not() {
        let slips = ["untill", "insted", "alwyas", "befor", "comit", "nevr"];
        assert_eq!(slips.map(respelt), ["until", "instead", "always", "before", "commit", "never"]);
        for word in ["newer", "alter", "ever", "commits", "expect", "excerpt", "unit", "nerve", "über", ""] {
            assert_eq!(respelt(word), word);
        }
    }
}
