//! Cuts a message into remarks: sentences, or the parts of one that say separate things.

use super::clause::{Clause, clauses};
use super::compound;
use super::cue::*;
use super::form::Form;
use super::language::Language;
use super::prose::Line;
use super::token::{Gap, Token, cues_of, tokenize};

/// In clauses. Each clause is weighed against its whole remark, so the bound keeps reading linear.
const LONGEST_REMARK: usize = 24;

/// A sentence with its cues marked.
pub struct Sentence<'a> {
    pub line: Line<'a>,
    pub language: &'static Language,
    pub tokens: Vec<Token<'a>>,
}

pub fn sentences<'a>(lines: &[Line<'a>]) -> Vec<Sentence<'a>> {
    let mut sentences = Vec::new();
    let mut language = Language::fallback();
    for &line in lines {
        let tokens = tokenize(line.text);
        // A sentence too short to tell takes the language of its line, or of the line before.
        language = Language::of(&tokens, language);
        for tokens in tokens.split_inclusive(|token| token.gap >= Gap::Sentence) {
            let mut sentence = Sentence { line, language: Language::of(tokens, language), tokens: tokens.to_vec() };
            sentence.language.tag(&mut sentence.tokens);
            compound::mark(&mut sentence.tokens, sentence.language);
            sentences.push(sentence);
        }
    }
    sentences
}

/// The sentences of text that is taken as it stands, with no search for pastes.
pub fn plain_sentences(text: &str) -> Vec<Sentence<'_>> {
    /// No rule is this long, and the start of a prompt is enough to tell its topic.
    const LONGEST: usize = 32_000;
    let lines = text[..text.floor_char_boundary(LONGEST)].lines();
    sentences(&lines.map(|text| Line { text, paragraph: 0, is_item: false, follows_paste: false }).collect::<Vec<_>>())
}

pub struct Remark<'a> {
    pub sentence: &'a Sentence<'a>,
    pub tokens: &'a [Token<'a>],
    /// Never empty.
    pub clauses: Vec<Clause<'a>>,
    pub cues: Cues,
}

impl<'a> Remark<'a> {
    /// The words as typed, from `first` to `last`.
    pub fn between(&self, first: &Token, last: &Token) -> &'a str {
        &self.sentence.line.text[first.start..last.end]
    }

    pub fn text_of(&self, tokens: &[Token]) -> &'a str {
        tokens.first().zip(tokens.last()).map_or("", |(first, last)| self.between(first, last))
    }

    pub fn text(&self) -> &'a str {
        self.text_of(self.tokens)
    }

    /// The clauses that are not questions.
    pub fn said(&self) -> impl Iterator<Item = &Clause<'a>> {
        self.clauses.iter().filter(|clause| clause.form != Form::Question)
    }

    pub fn said_cues(&self) -> Cues {
        self.said().fold(Cues::NONE, |cues, clause| cues | clause.cues())
    }

    pub fn has_form(&self, test: impl Fn(Form) -> bool) -> bool {
        self.clauses.iter().any(|clause| test(clause.form))
    }

    pub fn opens_with(&self, cues: Cues) -> bool {
        self.clauses[0].opening().has(cues)
    }

    /// Whether it introduces what comes next.
    pub fn is_heading(&self) -> bool {
        self.tokens.last().is_some_and(|token| token.gap == Gap::Colon)
    }

    pub fn same_sentence(&self, other: &Self) -> bool {
        std::ptr::eq(self.sentence, other.sentence)
    }

    pub fn same_line(&self, other: &Self) -> bool {
        std::ptr::eq(self.sentence.line.text, other.sentence.line.text)
    }
}

pub fn remarks<'a>(sentences: &'a [Sentence<'a>]) -> Vec<Remark<'a>> {
    let mut remarks = Vec::new();
    for sentence in sentences {
        let mut rest = sentence.tokens.as_slice();
        let mut close = |clauses: Vec<Clause<'a>>| {
            let (tokens, after) = rest.split_at(clauses.iter().map(|clause| clause.tokens.len()).sum());
            rest = after;
            remarks.push(Remark { sentence, tokens, clauses, cues: cues_of(tokens) });
        };
        let mut current = Vec::new();
        let mut so_far = SoFar::default();
        for clause in clauses(&sentence.tokens, sentence.language) {
            if current.len() == LONGEST_REMARK || so_far.ends_before(&clause) {
                close(std::mem::take(&mut current));
                so_far = SoFar::default();
            }
            so_far.add(&clause);
            current.push(clause);
        }
        close(current);
    }
    remarks
}

/// What the remark being gathered has said up to now.
#[derive(Default)]
struct SoFar {
    /// The form of its first clause that directs or asks.
    form: Option<Form>,
    cues: Cues,
    has_topic: bool,
}

impl SoFar {
    fn add(&mut self, clause: &Clause) {
        self.form = self.form.or(Some(clause.form).filter(|form| *form != Form::Plain));
        self.cues |= clause.cues();
        self.has_topic |= clause.tokens.iter().any(Token::is_topic);
    }

    fn ends_before(&self, next: &Clause) -> bool {
        let (opening, cues) = (next.opening(), next.cues());
        if !self.has_topic {
            return false;
        }
        if opening.has(ASIDE | RESUME) {
            return true;
        }
        let states_rule =
            next.form.is_normative() || opening.has(LASTING | GENERAL | HABIT) && !next.is_only(LASTING | GENERAL);
        if self.cues.has(WITHDRAW) && self.cues.has(RULE) {
            return cues.has(LASTING | ALWAYS) && next.form.directs();
        }
        let is_conditional = self.cues.has(HABIT | OCCASION);
        match self.form {
            None => false,
            Some(Form::Question) => next.form.is_normative(),
            Some(Form::Task | Form::Wish) if !is_conditional => states_rule,
            // A second rule has a verb of its own, unlike the tail of "use pnpm, never npm".
            Some(_) => {
                let has_verb = next.tokens.iter().skip(next.lead).take(4).any(|token| token.opens.has(VERB));
                let is_next_job = next.form == Form::Task
                    && !is_conditional
                    && cues.has(ARTICLE | POINTER)
                    && opening.has(PASSING | FILLER | REQUEST | JOINER);
                next.form.is_normative() && next.form != Form::Layout && has_verb && !is_conditional
                    || is_next_job
                    || next.form == Form::Question
            }
        }
    }
}
