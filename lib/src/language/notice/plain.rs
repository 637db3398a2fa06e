//! Text as lower-case words and clause ends, for looking up the phrases of `lib/data/notice`.
//!
//! A phrase matches whole words. `^` ties it to the start of a clause, `$` to the end, and `*` lets its last word go on.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::base::table::Table;
use crate::base::text::is_ideograph;

const CLAUSE_END: &str = " . ";

/// Opens and closes with a clause end.
pub struct Plain(String);

/// The phrases under one key, in all the sections of a file.
#[derive(Clone, Copy)]
pub struct Phrases(pub Table, pub &'static str);

impl Phrases {
    pub fn all(self) -> impl Iterator<Item = &'static str> {
        self.0.sections().flat_map(move |section| section.list(self.1))
    }
}

/// Korean has spaces, but joins its endings to their words.
fn runs_on(letter: char) -> bool {
    is_ideograph(letter) || matches!(letter, '\u{ac00}'..='\u{d7a3}' | '\u{e00}'..='\u{e7f}')
}

impl Plain {
    pub fn of(text: &str) -> Self {
        let mut plain = CLAUSE_END.to_owned();
        let mut letters = text.nfkc().flat_map(char::to_lowercase).peekable();
        while let Some(letter) = letters.next() {
            let is_final = letters.peek().is_none_or(|next| next.is_whitespace() || is_ideograph(*next));
            let last = plain.chars().next_back().unwrap_or(' ');
            if letter.is_alphanumeric() || is_combining_mark(letter) {
                plain.extend((last != ' ' && runs_on(last) != runs_on(letter)).then_some(' '));
                // People drop Latin accents when they type fast.
                plain.push(letter.nfd().next().filter(char::is_ascii).unwrap_or(letter));
            } else if "\n。、—¿¡".contains(letter) || (".,;:!?".contains(letter) && (is_final || runs_on(last))) {
                end_clause(&mut plain);
            } else if !"'’".contains(letter) && last != ' ' {
                plain.push(' ');
            }
        }
        end_clause(&mut plain);
        Self(plain)
    }

    pub fn words(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.split(' ').filter(|word| !["", "."].contains(word))
    }

    pub fn clauses(&self) -> impl Iterator<Item = &str> {
        self.0.split(CLAUSE_END)
    }

    pub fn has(&self, phrases: Phrases) -> bool {
        phrases.all().any(|phrase| self.find(phrase).is_some())
    }

    /// Whether its first words are one of the phrases.
    pub fn opens_with(&self, phrases: Phrases) -> bool {
        phrases.all().any(|phrase| self.find(phrase).is_some_and(|at| at.start == CLAUSE_END.len()))
    }

    pub fn without(mut self, phrases: Phrases) -> Self {
        for phrase in phrases.all() {
            // A text that repeats an idiom this often is no one's typing.
            for _ in 0..20 {
                let Some(at) = self.find(phrase) else { break };
                let end = at.end + usize::from(self.0[..at.start].ends_with(' ') && self.0[at.end..].starts_with(' '));
                self.0.replace_range(at.start..end, "");
            }
        }
        self
    }

    fn find(&self, phrase: &str) -> Option<std::ops::Range<usize>> {
        let bare = phrase.trim_start_matches('^').trim_end_matches(['$', '*']);
        // Much faster than the search below, and nearly always the last word.
        if !self.0.contains(bare) {
            return None;
        }
        let edge = |is_tied, letter: Option<char>| match letter {
            _ if is_tied => CLAUSE_END,
            Some(letter) if !runs_on(letter) => " ",
            _ => "",
        };
        let before = edge(phrase.starts_with('^'), bare.chars().next());
        let after = edge(phrase.ends_with('$'), bare.chars().next_back().filter(|_| !phrase.ends_with('*')));
        let mut places = self.0.match_indices(bare).map(|(at, _)| at..at + bare.len());
        places.find(|at| self.0[..at.start].ends_with(before) && self.0[at.end..].starts_with(after))
    }
}

fn end_clause(plain: &mut String) {
    if !plain.ends_with(CLAUSE_END) {
        plain.truncate(plain.trim_end().len());
        plain.push_str(CLAUSE_END);
    }
}
