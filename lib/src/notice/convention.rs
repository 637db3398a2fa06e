//! Rules that give no order: a motto ("All SQL keywords in uppercase") or a description of how things are done
//! ("Every public function gets a docstring"). Reports look much the same, so any hint of one rules these out.

use super::clause::Clause;
use super::context::{Context, Setting};
use super::cue::*;
use super::form::Form;
use super::language::Language;
use super::remark::Remark;
use super::signal::Confidence;
use super::token::{Shape, Token, cues_of, word_count};

/// In words.
const LONGEST_MOTTO: usize = 14;

pub fn confidence(remark: &Remark, context: &Context) -> Option<Confidence> {
    let cues = remark.cues | context.inherited;
    if context.is_task || cues.has(PASSING | HEDGE | REQUEST) || remark.has_form(|form| form == Form::Question) {
        return None;
    }
    let found =
        motto(remark, cues).max(remark.clauses.iter().filter_map(|clause| usage(clause, remark, cues)).max())?;
    let steps_out = cues.has(PLACE | EVERYWHERE | REMEMBER | ASIDE) || context.corrects;
    match context.setting {
        _ if cues.has(LASTING | GENERAL) => Some(Confidence::High),
        Setting::Alone => Some(found),
        Setting::BeforeTask | Setting::AfterTask if steps_out => Some(Confidence::Medium),
        _ => None,
    }
}

/// A kind of thing and the style or the limit that goes with it, with no verb.
fn motto(remark: &Remark, cues: Cues) -> Option<Confidence> {
    let Remark { tokens, sentence, .. } = *remark;
    let is_verbless =
        !remark.cues.has(STATIVE | DEFINITE | POINTER | ANAPHOR | SYMPTOM | AMISS | SPEAKER | YOU | PERMIT)
            && remark.clauses.iter().all(|clause| matches!(clause.form, Form::Plain | Form::Must))
            && !remark.clauses.iter().any(|clause| has_unlisted_verb(clause.tokens, sentence.language));
    if !is_verbless || word_count(tokens) > LONGEST_MOTTO {
        return None;
    }
    let names = tokens.chunk_by(|a, b| a.subject == b.subject && a.shape == Shape::Ideograph);
    let names = names.filter(|run| run[0].is_craft()).count() + usize::from(cues.has(OUTPUT | TALK));
    let has_style = tokens.iter().any(Token::is_style);
    let is_sweeping = cues.has(ALWAYS | NEVER | PLACE | EVERYWHERE | GENERAL | LASTING);
    let is_applied = is_sweeping || cues.has(SETTING | ONLY | CONTRAST | EVERY);
    match () {
        () if names >= 2 && has_style && is_applied => Some(Confidence::High),
        () if cues.has(PRODUCT) => None,
        () if names >= 2 && cues.has(LIMIT) => Some(Confidence::High),
        () if names >= 1 && (is_sweeping && has_style || cues.has(LIMIT)) => Some(Confidence::Medium),
        () if names >= 1 && cues.has(GENERAL | LASTING) => Some(Confidence::Medium),
        () => None,
    }
}

/// Whether a word that no list knows stands where a verb would: "prettier converts tabs", "files contain tabs".
fn has_unlisted_verb(tokens: &[Token], language: &Language) -> bool {
    let is_unknown = |token: &Token| token.shape == Shape::Word && token.within == Cues::NONE && !token.is_craft();
    let acts = |words: &[Token]| {
        let agrees = language.has_ending("plural", words[0].text) || language.has_ending("plural", words[1].text);
        words[0].is_topic() && is_unknown(&words[1]) && agrees && words[2].is_topic()
    };
    let is_past = |pair: &[Token]| pair[0].is_topic() && language.is_past(&pair[1]);
    tokens.windows(3).any(acts) || tokens.windows(2).any(is_past)
}

/// "Our Kotlin uses trailing commas", "here errors are wrapped with context".
fn usage(clause: &Clause, remark: &Remark, cues: Cues) -> Option<Confidence> {
    let language = remark.sentence.language;
    let tokens = clause.tokens;
    let is_symptom = |token: &Token| token.opens.has(SYMPTOM | AMISS) && token.subject.is_none();
    if clause.form.is_command() || tokens.iter().any(is_symptom) {
        return None;
    }
    let participle = |at: usize| {
        let next = tokens[at + 1..].iter().find(|token| !token.within.has(PARTICLE | ALWAYS | NEVER));
        next.filter(|_| tokens[at].opens.has(PASSIVE))
    };
    let is_listed = |at: &usize| tokens[*at].opens.has(USAGE) || participle(*at).is_some_and(|p| p.opens.has(METHOD));
    let is_passive = |at: &usize| participle(*at).is_some_and(|word| language.has_ending("passive", word.text));
    let listed = (1..tokens.len()).find(is_listed);
    let verb = listed.or_else(|| (1..tokens.len()).find(is_passive))?;
    let (subject, predicate) = tokens.split_at(verb);
    let says_how = predicate.iter().skip(1).filter(|token| token.is_topic()).count() > usize::from(listed.is_none());
    if !says_how || !subject.iter().any(Token::is_topic) {
        return None;
    }
    let about = cues_of(subject);
    let names_kind = subject.iter().any(|token| token.subject.is_some()) && !about.has(DEFINITE | POINTER | SPEAKER);
    let is_plural = subject.last().is_some_and(|noun| language.has_ending("plural", noun.text));
    let is_placed = cues.has(PLACE | EVERYWHERE | LASTING) || cues.has(HERE) && !cues.has(POINTER);
    match () {
        () if listed.is_some() && names_kind && (about.has(EVERY | OUTPUT) || is_placed) => Some(Confidence::High),
        () if is_placed && (listed.is_some() || names_kind) => Some(Confidence::Medium),
        () if listed.is_some() && subject[0].opens.has(EVERY) && !cues.has(PRODUCT | SPEAKER) => {
            Some(Confidence::Medium)
        }
        // "Our linter uses an old config, update it."
        () if about.has(PRODUCT) || !names_kind || remark.has_form(Form::is_command) => None,
        () if listed.is_some() && (is_plural || about.has(OUR)) => Some(Confidence::Medium),
        () => cues.has(ALWAYS | ONLY | CONTRAST).then_some(Confidence::Medium).filter(|_| is_plural),
    }
}
