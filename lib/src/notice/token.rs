//! Splits a line into words, keeping code and quotations whole, and notes where clauses and sentences end.

use super::cue::{self, Cues};
use crate::spelling::respelt;
pub use crate::text::is_ideograph;

/// A quotation mark with no partner within this many bytes is a stray one. The bound keeps the scan linear.
const LONGEST_QUOTE: usize = 600;
const QUOTES: [(char, char); 7] =
    [('`', '`'), ('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’'), ('「', '」'), ('«', '»')];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Word,
    /// One character of a script that is written without spaces.
    Ideograph,
    /// A flag, a path, an identifier or anything in backticks.
    Code,
    /// A whole quotation. Its words are someone else's, so they carry no cues.
    Quoted,
}

/// What follows a token, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    None,
    Clause,
    Colon,
    Sentence,
    Question,
}

#[derive(Clone, Debug)]
pub struct Token<'a> {
    /// Without the punctuation or quotation marks around it.
    pub text: &'a str,
    /// Byte offsets in the line, with that punctuation.
    pub start: usize,
    pub end: usize,
    pub shape: Shape,
    pub gap: Gap,
    /// The cues of the phrases that start at this token.
    pub opens: Cues,
    /// The cues of the phrases that cover it.
    pub within: Cues,
    /// The field of a developer's work that it names, such as `tools/js-packages`.
    pub subject: Option<&'static str>,
}

impl Token<'_> {
    /// Whether it helps to say what a rule is about.
    pub fn is_topic(&self) -> bool {
        self.subject.is_some() || !self.within.has(cue::NOT_TOPIC)
    }

    /// Whether it belongs to the way work is done, as opposed to what is being built.
    pub fn is_craft(&self) -> bool {
        self.subject.is_some() || self.shape == Shape::Code
    }

    /// Whether it is a noun such as "file", which says little once it has an article.
    pub fn is_thing(&self) -> bool {
        self.subject.is_some_and(|subject| subject.ends_with("/things"))
    }

    /// Whether it names a quality to aim for, such as "concise".
    pub fn is_virtue(&self) -> bool {
        self.subject.is_some_and(|subject| subject.starts_with("vague/") || subject.ends_with("/virtues"))
    }

    /// Whether it names a way of writing something: "uppercase", "English", "small".
    pub fn is_style(&self) -> bool {
        let is_style = |subject: &str| subject.starts_with("formatting/") || subject.starts_with("language/");
        self.subject.is_some_and(is_style) || self.is_virtue()
    }

    /// The `tools` of `tools/js-packages`.
    pub fn domain(&self) -> Option<&'static str> {
        self.subject?.split('/').next()
    }

    /// Whether it is a flag or a piece of code, as opposed to the name of a file or of one thing in a program.
    pub fn is_construct(&self) -> bool {
        self.shape == Shape::Code && (self.text.starts_with('-') || !self.text.contains(['.', '/', '_']))
    }

    pub fn is_number(&self) -> bool {
        self.text.starts_with(|c: char| c.is_ascii_digit())
    }

    pub fn is_tool(&self) -> bool {
        self.subject.is_some_and(|subject| subject.starts_with("tools/"))
    }
}

/// The cues of all the phrases that start in `tokens`.
pub fn cues_of(tokens: &[Token]) -> Cues {
    tokens.iter().fold(Cues::NONE, |cues, token| cues | token.opens)
}

/// Roughly how many words `tokens` amount to; an ideograph is half a word.
pub fn word_count(tokens: &[Token]) -> usize {
    tokens.iter().map(|token| if token.shape == Shape::Ideograph { 1 } else { 2 }).sum::<usize>().div_ceil(2)
}

pub fn tokenize(line: &str) -> Vec<Token<'_>> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut at = 0;
    while let Some(first) = line[at..].chars().next() {
        let rest = &line[at..];
        let (length, word, gap) = if first.is_whitespace() {
            at += first.len_utf8();
            continue;
        } else if let Some(gap) = wide_punctuation(first) {
            (first.len_utf8(), None, gap)
        } else if is_ideograph(first) {
            (first.len_utf8(), Some((&rest[..first.len_utf8()], Shape::Ideograph)), Gap::None)
        } else if let Some((length, inside)) = quotation(rest, first) {
            let ends_sentence = first != '`' && inside.ends_with(['.', '!', '?', '。']) && inside.contains(' ');
            let shape = if first == '`' { Shape::Code } else { Shape::Quoted };
            (length, Some((inside, shape)), if ends_sentence { Gap::Clause } else { Gap::None })
        } else {
            let run = &rest[..run_length(rest)];
            let attached = tokens.last().is_some_and(|last| last.end == at);
            let (mut word, mut gap) = split_run(run, attached);
            // "No dbg! in tests": someone who capitalises sentences has not started a new one.
            let goes_on = rest[run.len()..].strip_prefix(' ').is_some_and(|next| next.starts_with(char::is_lowercase));
            if goes_on && run.strip_suffix('!') == word && first.is_lowercase() && line.starts_with(char::is_uppercase)
            {
                gap = Gap::None;
            }
            let follows_ban = || tokens.last().is_some_and(|last| matches!(last.text, "no" | "use" | "using"));
            // So the marks in "No !! in Kotlin" are an operator.
            if goes_on
                && !attached
                && matches!(run, "!!" | "??" | "?." | "==" | "!=")
                && (line.starts_with(char::is_uppercase) || follows_ban())
            {
                (word, gap) = (Some(run), Gap::None);
            }
            if ends_in_stress(&line[..at + run.len()]) {
                gap = Gap::None;
            }
            if let Some(last) = tokens.last_mut().filter(|_| run.starts_with('(')) {
                last.gap = last.gap.max(Gap::Clause);
            }
            (run.len(), word.map(respelt).map(|word| (word, shape_of(word))), gap)
        };
        if let Some((text, shape)) = word {
            let (opens, within) = (Cues::NONE, Cues::NONE);
            tokens.push(Token { text, start: at, end: at + length, shape, gap, opens, within, subject: None });
        } else if let Some(last) = tokens.last_mut() {
            last.gap = last.gap.max(gap);
            last.end = at + length;
        }
        at += length;
    }
    tokens
}

/// The full stops of "every. single. time." end nothing.
fn ends_in_stress(text: &str) -> bool {
    let ends_with = |said: &str| {
        let end = text.len().checked_sub(said.len()).and_then(|start| text.get(start..));
        end.is_some_and(|end| end.eq_ignore_ascii_case(said))
    };
    ["every.", "every. single.", "every. single. time."].into_iter().any(ends_with)
}

fn wide_punctuation(c: char) -> Option<Gap> {
    match c {
        '，' | '；' | '（' | '）' | '—' | '–' | '…' => Some(Gap::Clause),
        '：' => Some(Gap::Colon),
        '。' | '！' => Some(Gap::Sentence),
        '？' => Some(Gap::Question),
        '、' => Some(Gap::None),
        _ => None,
    }
}

/// The length and the inside of the quotation that `text` opens with.
fn quotation(text: &str, opener: char) -> Option<(usize, &str)> {
    let closer = QUOTES.iter().find(|pair| pair.0 == opener)?.1;
    let body = &text[opener.len_utf8()..];
    let body = &body[..body.floor_char_boundary(LONGEST_QUOTE)];
    let is_apostrophe =
        |after: usize| matches!(closer, '\'' | '’') && body[after..].starts_with(|c: char| c.is_ascii_alphabetic());
    let (close, _) = body.match_indices(closer).find(|(at, mark)| !is_apostrophe(at + mark.len()))?;
    Some((opener.len_utf8() + close + closer.len_utf8(), &body[..close]))
}

/// How far the word that opens `text` runs, with its punctuation.
fn run_length(text: &str) -> usize {
    let mut previous = ' ';
    for (at, c) in text.char_indices() {
        let breaks = c.is_whitespace() || is_ideograph(c) || wide_punctuation(c).is_some() || matches!(c, '`' | '“');
        let opens_quote = c == '"' && matches!(previous, '(' | ':');
        if at > 0 && (breaks || opens_quote || previous == ',' && c.is_alphabetic()) {
            return at;
        }
        previous = c;
    }
    text.len()
}

/// Parts a run of characters into its word, if it has one, and the gap that its punctuation makes.
fn split_run(run: &str, attached: bool) -> (Option<&str>, Gap) {
    // `git add .`, `./...` and `SELECT *` end in punctuation that belongs to the code.
    if !attached && matches!(run, "." | "*" | "?" | "!") || run.ends_with("/...") {
        return (Some(run), Gap::None);
    }
    if matches!(run, "-" | "--" | "->" | "=>") {
        return (None, Gap::Clause);
    }
    let body = run.trim_start_matches(['(', '¿', '¡', '"', '\'']).trim_start_matches("**");
    let is_call = body.contains('(');
    let word = body.trim_end_matches(|c| ".,;:!?\"'*”’".contains(c) || c == ')' && !is_call);
    let tail = &body[word.len()..];
    let is_abbreviation = word == "vs" || word.len() == 3 && word.as_bytes()[1] == b'.' && !word.ends_with(['c', 'h']);
    let gap = if tail.contains('?') {
        Gap::Question
    } else if tail.contains(':') {
        Gap::Colon
    } else if tail.contains("..") || tail.contains([',', ';']) {
        Gap::Clause
    } else if tail.contains('!') || tail.contains('.') && !is_abbreviation {
        Gap::Sentence
    } else if tail.contains(')') {
        Gap::Clause
    } else {
        Gap::None
    };
    (word.contains(char::is_alphanumeric).then_some(word), gap)
}

fn shape_of(word: &str) -> Shape {
    let is_number = word.chars().all(|c| c.is_ascii_digit() || c == '.');
    let has_symbol = word.starts_with('-') || word.contains(|c| "./_\\()[]<>=@$:!*~".contains(c));
    if has_symbol && !is_number { Shape::Code } else { Shape::Word }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(line: &str) -> Vec<&str> {
        tokenize(line).iter().map(|token| token.text).collect()
    }

    #[test]
    fn code_and_quotations_stay_whole() {
        assert_eq!(texts("No .unwrap(), `a. b` or \"c, d\"."), ["No", ".unwrap()", "a. b", "or", "c, d"]);
        assert_eq!(texts("don't say 'it's done' 别用pip"), ["don't", "say", "it's done", "别", "用", "pip"]);
    }

    #[test]
    fn dots_in_code_and_abbreviations_end_no_sentence() {
        let tokens = tokenize("skip git add . and go get ./... e.g. today.");
        assert_eq!(tokens.iter().filter(|token| token.gap == Gap::Sentence).count(), 1);
    }
}
