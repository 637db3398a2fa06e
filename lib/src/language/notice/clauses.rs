//! Cuts a line at its punctuation, and before the words that open a new clause.

use std::ops::Range;

const OPENERS: [&str; 11] = [
    "so ",
    "because ",
    "since ",
    "but never ",
    "and never ",
    "and always ",
    "and don't ",
    "and dont ",
    "(",
    "porque ",
    "but always ",
];

#[derive(Clone, Debug)]
pub struct Clause {
    /// With its closing marks.
    pub at: Range<usize>,
    pub sentence: usize,
}

pub fn clauses(line: &str) -> Vec<Clause> {
    let (mut found, mut start, mut sentence, mut closer) = (Vec::new(), 0, 0, None);
    for (at, letter) in line.char_indices() {
        if closer.is_some() {
            closer.take_if(|closer| *closer == letter);
            continue;
        }
        let (before, end) = (&line[..at], at + letter.len_utf8());
        let rest = &line[end..];
        closer = "`\"“「".chars().zip("`\"”」".chars()).find(|it| it.0 == letter && rest.contains(it.1)).map(|it| it.1);
        let is_spaced = rest.starts_with(' ');
        // `git add .`, "e.g.", `./...`
        let is_literal = before.ends_with([' ', '/']) || ["e.g", "i.e", "/.."].iter().any(|it| before.ends_with(it));
        // `try! in Swift` goes on.
        let is_stop = ".?".contains(letter) || (letter == '!' && rest.trim_start().starts_with(char::is_uppercase));
        let ends_sentence = "。！？".contains(letter) || (is_stop && is_spaced && !is_literal);
        let opens = |word: &&str| rest.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word));
        let ends_clause = "，；：—".contains(letter)
            || (",;:".contains(letter) && is_spaced)
            || (letter == '!' && is_spaced && !before.trim_end_matches('!').ends_with(' '))
            || (letter == '…' && !rest.starts_with('…'))
            || (letter == '-' && before.ends_with(' ') && is_spaced)
            || (letter == ' ' && OPENERS.iter().any(opens));
        if ends_sentence || ends_clause {
            found.push(Clause { at: start..end, sentence });
            (start, sentence) = (end, sentence + usize::from(ends_sentence));
        }
    }
    found.push(Clause { at: start..line.len(), sentence });
    found.retain(|clause| !line[clause.at.clone()].trim().is_empty());
    found
}
