//! Splits a sentence into clauses.

use super::cue::*;
use super::form::Form;
use super::form::{form_of, lead_in};
use super::language::Language;
use super::token::{Gap, Token, cues_of};

/// In tokens. Some tests look at a whole clause for each of its words, so the bound keeps reading linear.
const LONGEST_CLAUSE: usize = 80;

#[derive(Clone, Copy, Debug)]
pub struct Clause<'a> {
    pub tokens: &'a [Token<'a>],
    pub form: Form,
    /// The index of the token that gives the clause its form.
    pub lead: usize,
}

impl<'a> Clause<'a> {
    pub fn cues(&self) -> Cues {
        cues_of(self.tokens)
    }

    /// The cues of the words before and at the lead.
    pub fn opening(&self) -> Cues {
        cues_of(&self.tokens[..self.tokens.len().min(lead_in(self.tokens) + 1)])
    }

    /// The clause up to where it turns to describing a purpose: "write a parser | that never panics".
    pub fn core(&self) -> &'a [Token<'a>] {
        let purpose = self.tokens.iter().skip(self.lead + 1).position(|token| token.opens.has(PURPOSE));
        purpose.map_or(self.tokens, |at| &self.tokens[..self.lead + 1 + at])
    }

    /// Whether it has nothing but `cues` and filler.
    pub fn is_only(&self, cues: Cues) -> bool {
        self.cues().has(cues) && self.tokens.iter().all(|token| token.within.has(cues | FILLER | JOINER))
    }
}

pub fn clauses<'a>(sentence: &'a [Token<'a>], language: &Language) -> Vec<Clause<'a>> {
    let mut clauses = Vec::new();
    let mut start = 0;
    for end in 1..=sentence.len() {
        if end == sentence.len()
            || end - start == LONGEST_CLAUSE
            || sentence[end - 1].gap != Gap::None
            || opens_clause(&sentence[end - 1..])
        {
            let tokens = &sentence[start..end];
            let (mut form, lead) = form_of(tokens, language);
            // In "the script should exit and never retry", the script is still the subject.
            let shares_subject = clauses.last().is_some_and(|last: &Clause| last.form == Form::Must && last.lead > 0);
            if shares_subject && tokens[0].opens.has(JOINER) && matches!(form, Form::Always | Form::Never) {
                form = Form::Plain;
            }
            // In "never, and I mean never, run it", the verb is still forbidden.
            let is_stress = |earlier: &Clause| {
                earlier.cues().has(NEVER | EMPHASIS)
                    && earlier.tokens.iter().all(|t| t.within.has(NEVER | EMPHASIS | JOINER))
            };
            if form.is_command()
                && (2..=3).contains(&clauses.len())
                && clauses[0].cues().has(NEVER)
                && clauses.iter().all(is_stress)
            {
                form = Form::Never;
            }
            // "print() ends up in the release logs, so don't."
            let is_bare_ban = tokens[0].opens.has(HENCE)
                && cues_of(tokens).has(DONT)
                && tokens.iter().all(|token| token.within.has(DONT | HENCE | FILLER));
            if is_bare_ban && sentence[..start].iter().any(Token::is_craft) {
                form = Form::Quit;
            }
            // "Rsync is fine, rsync with --delete is not."
            let is_denied = matches!(tokens, [.., verb, not] if verb.opens.has(PASSIVE) && not.opens.has(CONTRAST));
            if is_denied
                && clauses.last().is_some_and(|last| last.cues().has(PERMIT))
                && tokens.iter().any(Token::is_craft)
            {
                form = Form::Never;
            }
            // ", which cost us a day" asks nothing.
            if form == Form::Question
                && start > 0
                && tokens[0].opens.has(PURPOSE)
                && sentence[start - 1].gap == Gap::Clause
            {
                form = Form::Plain;
            }
            clauses.push(Clause { tokens, form, lead });
            start = end;
        }
    }
    mark_question(&mut clauses);
    clauses
}

/// Whether a clause starts at the second of `tokens`, though no punctuation says so.
fn opens_clause(tokens: &[Token]) -> bool {
    let [previous, word, rest @ ..] = tokens else { return false };
    if previous.within.has(JOINER | FILLER | REASON) || word.within.has(LASTING | PURPOSE | PERMIT | YES) {
        return false;
    }
    let leads = DONT | NEVER | ALWAYS | STOP | QUIT | VERB | WE | LIKE | DISLIKE | FILLER | LASTING | GENERAL | HABIT;
    let after_joiner = rest.iter().take(3).find(|token| token.opens.has(JOINER) || !token.within.has(JOINER));
    let limits_permission = previous.within.has(PERMIT) && rest.first().is_some_and(|next| next.opens.has(CONTRAST));
    word.opens.has(JOINER) && limits_permission
        || word.opens.has(REASON) && word.gap == Gap::None && !rest.is_empty()
        || word.opens.has(JOINER) && after_joiner.is_some_and(|next| next.opens.has(leads | NONE_OF))
}

/// With a question mark and no question word, the whole sentence is asked rather than said.
fn mark_question(clauses: &mut [Clause]) {
    let Some(last) = clauses.last() else { return };
    let is_asked = last.tokens.last().is_some_and(|token| token.gap == Gap::Question);
    let is_tagged = last.tokens.last().is_some_and(|token| token.within.has(TAG)) && last.tokens.len() <= 4;
    let first_question = clauses.iter().position(|clause| clause.form == Form::Question);
    let is_request = clauses.iter().any(|clause| clause.cues().has(REQUEST));
    if is_asked && !is_tagged && (first_question.is_some() || !is_request) {
        clauses[first_question.unwrap_or(0)..].iter_mut().for_each(|clause| clause.form = Form::Question);
    }
}
