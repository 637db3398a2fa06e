//! Text as lower-case words and clause ends, for looking up the phrases of `lib/data/notice`.
//!
//! A phrase matches whole words. `^` ties it to the start of a clause, `$` to the end, and `*` lets its last word go on.

use crate::base::table::Table;
use crate::base::text::is_ideograph;
use crate::language::lex::{self, runs_on};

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

impl Plain {
    pub fn of(text: &str) -> Self {
        let (text, mut plain) = (lex::fold(text), CLAUSE_END.to_owned());
        for (at, piece) in lex::pieces(&text) {
            let next = text[at + piece.len()..].chars().next();
            let is_final =
                || next.is_none_or(|it| it.is_whitespace() || is_ideograph(it)) || text[..at].ends_with(runs_on);
            if piece.starts_with(lex::is_letter) {
                plain.extend([piece, " "]);
            } else if "\n。、—¿¡".contains(piece) || (".,;:!?".contains(piece) && is_final()) {
                end_clause(&mut plain);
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
        if phrase.ends_with('*') {
            let opens_word =
                |at: &usize| self.0[..*at].ends_with(if phrase.starts_with('^') { CLAUSE_END } else { " " });
            return self.0.match_indices(bare).map(|(at, _)| at).find(opens_word).map(|at| at..at + bare.len());
        }
        lex::places(&self.0, bare, "").find(|at| {
            (!phrase.starts_with('^') || self.0[..at.start].ends_with(CLAUSE_END))
                && (!phrase.ends_with('$') || self.0[at.end..].starts_with(CLAUSE_END))
        })
    }
}

fn end_clause(plain: &mut String) {
    if !plain.ends_with(CLAUSE_END) {
        plain.truncate(plain.trim_end().len());
        plain.push_str(CLAUSE_END);
    }
}
