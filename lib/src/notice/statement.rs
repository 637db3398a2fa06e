//! Words a passage's rule as one line.

use super::clause::Clause;
use super::context::only_widens;
use super::cue::*;
use super::form::Form;
use super::passage::{Passage, leans_back};
use super::remark::Remark;
use super::signal::SignalKind;
use super::token::{Gap, Token, cues_of};
use crate::text::is_ideograph;

/// A statement takes in further remarks only while it is shorter than this many characters.
const STATEMENT_LENGTH: usize = 160;

const CHATTER: Cues =
    Cues::union(&[FILLER, JOINER, REASON, REQUEST, ASIDE, RESUME, OKAY, YES, LASTING, GENERAL, REMEMBER, WARNING]);

impl Passage<'_> {
    /// The rule on one line, without the chatter before it or the reason after it.
    pub fn statement(&self) -> String {
        // Which rule is withdrawn may be said anywhere in the passage.
        if self.verdict.kind == SignalKind::Retraction {
            return self.text().split_whitespace().collect::<Vec<_>>().join(" ");
        }
        let mut chosen: Vec<usize> = Vec::new();
        let mut length = 0;
        for (at, remark) in self.stating() {
            if length >= STATEMENT_LENGTH {
                break;
            }
            if chosen.is_empty() {
                let needs_previous = |at: &usize| needs(&self.remarks[*at + 1], &self.remarks[*at]);
                chosen.extend(at - (0..at).rev().take(2).take_while(needs_previous).count()..at);
            }
            chosen.push(at);
            length += remark.text().chars().count();
        }
        // "That's not how we name branches. It's always the ticket number first."
        let completes = |next: &Remark| next.has_form(|form| form == Form::Plain) && next.cues.has(ALWAYS | ONLY);
        let next = chosen.last().map(|last| last + 1).filter(|_| length < STATEMENT_LENGTH);
        chosen.extend(
            next.filter(|next| self.remarks.get(*next).is_some_and(|next| completes(next) && !only_widens(next))),
        );
        let parts = chosen.chunk_by(|a, b| a + 1 == *b && self.remarks[*a].same_sentence(&self.remarks[*b]));
        let parts: Vec<String> =
            parts.map(|part| essence(&self.remarks[part[0]], &self.remarks[part[part.len() - 1]])).collect();
        let line = parts.join(" ");
        line.trim_end_matches(['.', '。', '!', '！']).to_owned()
    }
}

/// Whether `remark` cannot be understood without `previous`, or is only its other half.
fn needs(remark: &Remark, previous: &Remark) -> bool {
    let names_craft = |remark: &Remark| remark.tokens.iter().any(Token::is_craft);
    let lacks_subject = !names_craft(remark) && !remark.cues.has(TALK) && previous.cues.has(OUTPUT | TALK);
    leans_back(remark) || lacks_subject || previous.has_form(|form| matches!(form, Form::Manner | Form::Custom))
}

/// The words from `first` to `last`, two remarks of one sentence, trimmed to the rule.
fn essence(first: &Remark, last: &Remark) -> String {
    let is_chatter = |clause: &Clause| {
        let is_label = clause.form == Form::Plain
            && clause.tokens.last().is_some_and(|token| token.gap == Gap::Colon)
            && clause.cues().has(CHATTER | PLACE)
            && !clause.tokens.iter().any(Token::is_craft);
        is_label
            || clause.tokens.iter().all(|token| !token.is_topic())
                && !clause.form.directs()
                && !clause.cues().has(HABIT | OCCASION | ALWAYS | NEVER)
                && (!clause.cues().has(DONT) || clause.cues().has(NO))
    };
    let opening = first.clauses.iter().find(|clause| !is_chatter(clause)).unwrap_or(&first.clauses[0]);
    let is_lead_in = |token: &&Token| {
        token.within.has(CHATTER)
            && !token.within.has(
                DONT | NEVER
                    | LIKE
                    | DISLIKE
                    | CUSTOM
                    | PLACE
                    | QUIT
                    | HABIT
                    | ALWAYS
                    | ONLY
                    | FORBIDDEN
                    | OUTPUT
                    | NO_NEED,
            )
    };
    let start = opening.tokens.iter().find(|token| !is_lead_in(token)).unwrap_or(&opening.tokens[0]);
    let rule_end = last.clauses.iter().rposition(|clause| clause.form.directs()).unwrap_or(last.clauses.len() - 1);
    let kept = rule_end + last.clauses[rule_end + 1..].iter().take_while(|clause| !gives_reason(clause)).count();
    let end = last.clauses[kept]
        .tokens
        .last()
        .filter(|end| end.end > start.start)
        .unwrap_or(&last.tokens[last.tokens.len() - 1]);
    let text = first.between(start, end).trim_end_matches([',', ';', ':', '，', '；', '：', '—', '-', ' ']);
    let mut line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if !line.ends_with(['.', '!', '?', '。', '！', '？']) {
        line.push(if line.ends_with(is_ideograph) { '。' } else { '.' });
    }
    line
}

/// Whether a clause after a rule says why: "because it's slow", "it drags in half the internet".
pub fn gives_reason(clause: &Clause) -> bool {
    let cues = cues_of(clause.tokens);
    let qualifies = cues.has(EXCEPTION | CONTRAST | PERMIT | ALWAYS | ONLY | WIDENS | OUTPUT | LASTING | REMEMBER)
        || clause.opening().has(SETTING)
        || clause.form != Form::Plain;
    clause.opening().has(REASON) || !qualifies && cues.has(HARM | STATIVE | SYMPTOM) && clause.tokens.len() >= 3
}
