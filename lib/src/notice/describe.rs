//! Fills in what a signal says beyond its words: domain, reason, reach, and a reading for a vague rule.

use super::cue::*;
use super::form::Form;
use super::remark::Remark;
use super::signal::{Confidence, Domain, Signal, SignalKind};
use super::statement::gives_reason;
use super::token::{Shape, Token};

const CLOSING_MARKS: [char; 10] = ['.', ',', ';', ':', '!', '。', '，', '；', '！', ' '];

/// In order of precedence: a rule about the language of commit messages is a language rule.
const DOMAINS: [(&str, Domain); 8] = [
    ("language", Domain::Language),
    ("experiment", Domain::Experiment),
    ("communication", Domain::Communication),
    ("formatting", Domain::Formatting),
    ("tools", Domain::Tools),
    ("workflow", Domain::Workflow),
    ("writing", Domain::Writing),
    ("coding", Domain::Coding),
];

/// A high-confidence preference with everything that its words reveal. `stating` are the remarks of `all`
/// that state the rule.
pub fn describe(statement: String, passage: String, stating: &[&Remark], all: &[Remark]) -> Signal {
    let cues = all.iter().fold(Cues::NONE, |cues, remark| cues | remark.cues);
    let stated = stating.iter().fold(Cues::NONE, |cues, remark| cues | remark.cues);
    let tokens: Vec<&Token> = stating.iter().flat_map(|remark| remark.tokens).collect();
    let domain = domain(&tokens, stated);
    // "Everywhere else in our code" stays in the project.
    let is_everywhere = |token: &Token| token.opens.has(EVERYWHERE) && !token.opens.has(PLACE);
    Signal {
        kind: if cues.has(WARNING | HARM) { SignalKind::Pitfall } else { SignalKind::Preference },
        confidence: Confidence::High,
        statement,
        passage,
        reason: reason(all),
        everywhere: all.iter().flat_map(|remark| remark.tokens).any(is_everywhere)
            || (stated.has(TALK) || domain == Domain::Communication) && !cues.has(PLACE),
        domain,
        reading: stating.first().and_then(|remark| reading(&tokens, remark)),
    }
}

fn domain(tokens: &[&Token], cues: Cues) -> Domain {
    let named = |name: &str| tokens.iter().any(|token| token.domain() == Some(name));
    match DOMAINS.iter().find(|(name, _)| named(name)).map(|entry| entry.1) {
        Some(Domain::Language) => Domain::Language,
        _ if cues.has(TALK) => Domain::Communication,
        // "Run cargo fmt before committing" is about the order of steps, not the choice of tool.
        Some(Domain::Tools) if cues.has(HABIT) => Domain::Workflow,
        Some(domain) => domain,
        None if tokens.iter().any(|token| token.is_craft() && token.subject.is_none()) => Domain::Coding,
        None => Domain::Other,
    }
}

/// A "because" clause, or else the first description that tells of harm or follows the rule.
fn reason(remarks: &[Remark]) -> Option<String> {
    // The "it" of "since it" belongs to the reason.
    let is_connective = |token: &Token| {
        let is_subject =
            token.shape == Shape::Word && !token.opens.has(REASON) && token.opens.has(ANAPHOR | YOU | WE | ARTICLE);
        token.within.has(REASON | JOINER | FILLER | ASIDE | WARNING) && !is_subject
    };
    let mut implied = None;
    let mut after_rule = false;
    for remark in remarks {
        for clause in &remark.clauses {
            let skipped = clause.tokens.iter().take_while(|token| is_connective(token)).count();
            let text = remark.text_of(&clause.tokens[skipped..]).trim_end_matches(CLOSING_MARKS);
            if clause.opening().has(REASON) && !text.is_empty() {
                return Some(text.to_owned());
            }
            if clause.form == Form::Plain && (clause.cues().has(HARM) || after_rule && gives_reason(clause)) {
                implied = implied.or(Some(text).filter(|text| !text.is_empty()));
            }
            after_rule |= clause.form.directs();
        }
    }
    implied.map(str::to_owned)
}

/// A rule is not actionable when it names a virtue and nothing to apply it to.
fn reading(tokens: &[&Token], remark: &Remark) -> Option<String> {
    let virtue = |token: &Token| token.subject?.strip_prefix("vague/");
    let kind = tokens.iter().find_map(|token| virtue(token))?;
    let is_concrete = |token: &&Token| {
        let is_general = token.within.has(VERB | OUTPUT | TALK) || token.subject == Some("coding/things");
        token.is_topic() && virtue(token).is_none() && !is_general
    };
    if tokens.iter().any(is_concrete) {
        return None;
    }
    remark.sentence.language.template(&format!("reading/{kind}")).map(str::to_owned)
}
