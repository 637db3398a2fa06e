//! From a user's message to the signals in it, with no model. `docs/noticing.md` describes the behaviour.
//!
//! The steps, a file each: keep the user's own lines (`prose`), mark cue phrases in them (`token`,
//! `language`, `phrases`, `compound`), find the form of each clause (`clause`), cut sentences into remarks (`remark`), see what
//! surrounds each (`context`), judge it (`verdict`, `case`, `weigh`, `convention`, `absolute`, `permission`),
//! gather the remarks of one rule (`passage`), and see whether it is only for the moment (`moment`).
//! What is said back to tellonce (`pushback`, `reply`) is set aside first.
//! The cue words of every language are data, in `lib/data/notice`.

mod absolute;
mod case;
mod clause;
mod compound;
mod context;
mod control;
mod convention;
mod cue;
mod describe;
mod form;
mod language;
mod moment;
mod passage;
mod permission;
mod phrases;
mod prose;
mod pushback;
mod remark;
mod reply;
mod signal;
mod statement;
mod terse;
#[cfg(test)]
mod tests;
mod token;
mod verdict;
mod weigh;
mod words;

pub use control::is_rule_id;
use passage::Passage;
use remark::Remark;
pub use signal::{Confidence, Domain, LastAction, Reading, Referent, Relenting, Signal, SignalKind};
pub use words::{stance, topic_words};

/// Reads one message, against what the agent has just done.
pub fn read(message: &str, last: Option<&LastAction>) -> Reading {
    let Some(lines) = prose::lines(message) else { return Reading::default() };
    let sentences = remark::sentences(&lines);
    let remarks = remark::remarks(&sentences);
    let mut contexts = context::contexts(&remarks);
    let (pushback, is_to_us) = pushback::read(&remarks, &contexts, last);
    contexts.iter_mut().zip(&is_to_us).for_each(|(context, is_to_us)| context.is_to_us = *is_to_us);
    let last = last.filter(|_| !is_to_us[..terse_length(&remarks)].contains(&true));
    let passages = passage::passages(&remarks, &contexts);

    let mut signals: Vec<Signal> = match last.and_then(|last| terse_correction(&remarks, last)) {
        Some(signal) => {
            let correction_end = terse_length(&remarks);
            let others = passages.iter().filter(|passage| passage.start >= correction_end);
            std::iter::once(signal).chain(others.map(signal_of)).collect()
        }
        None => passages.iter().map(signal_of).collect(),
    };
    signals.dedup_by(|a, b| a.statement == b.statement);

    // A permission inside a rule is that rule's exception.
    let mut saved = passages.iter().filter(|passage| passage.verdict.confidence > Confidence::Low).peekable();
    let (mut waivers, mut permissions) = (Vec::new(), Vec::new());
    for (at, (remark, context)) in remarks.iter().zip(&contexts).enumerate() {
        while saved.next_if(|passage| passage.start + passage.remarks.len() <= at).is_some() {}
        // An exception said by itself still has to hold while the user is being asked about it.
        let is_alone = |passage: &Passage| passage.remarks.len() == 1 && permission::makes_exception(remark, context);
        if context.is_to_us {
            continue;
        }
        if saved.peek().is_none_or(|passage| passage.start > at || is_alone(passage)) {
            waivers.extend(control::waivers(remark, context));
        }
        let is_stated = signals.iter().any(|it| {
            it.confidence > Confidence::Low
                && (it.statement.contains(plain(remark)) || plain(remark).contains(&it.statement))
        });
        permissions.extend((permission::may_except(remark, context) && !is_stated).then(|| plain(remark).to_owned()));
    }
    let retracts = signals.iter().any(|signal| signal.kind == SignalKind::Retraction);
    Reading {
        from_user: true,
        waivers,
        permissions,
        answer: control::answer(&remarks),
        quiet: control::quiet(&remarks),
        asks_to_change_rules: retracts || pushback.protests || remarks.iter().any(control::asks_to_change_rules),
        undoes: pushback.takes_back || remarks.iter().any(control::is_bare_undo),
        pushback,
        signals,
    }
}

/// Describes text that is known to be a rule.
pub fn as_rule(text: &str) -> Signal {
    let sentences = remark::plain_sentences(text);
    let remarks = remark::remarks(&sentences);
    let statement = text.split_whitespace().collect::<Vec<_>>().join(" ");
    describe::describe(statement, text.trim().to_owned(), &remarks.iter().collect::<Vec<_>>(), &remarks)
}

/// Whether a passage only makes an exception to some rule, and so neither forbids anything nor repeats that rule.
pub fn is_exception(passage: &str) -> bool {
    let sentences = remark::plain_sentences(passage);
    let remarks = remark::remarks(&sentences);
    let excepts = |remark: &Remark| {
        let context = context::Context::default();
        permission::makes_exception(remark, &context) && absolute::confidence(remark, &context).is_none()
    };
    remarks.iter().any(excepts) && remarks.iter().all(|remark| excepts(remark) || !remark.has_form(form::Form::directs))
}

/// Whether a retraction may as well be the go-ahead for one step: "you can deploy now".
pub fn may_be_go_ahead(signal: &Signal) -> bool {
    let sentences = remark::plain_sentences(&signal.passage);
    signal.confidence < Confidence::High && permission::may_be_go_ahead(&remark::remarks(&sentences))
}

/// Which rule a retraction is about.
pub fn referent(retraction: &Signal) -> Referent {
    let sentences = remark::plain_sentences(&retraction.passage);
    pushback::referent(&sentences.into_iter().flat_map(|sentence| sentence.tokens).collect::<Vec<_>>())
}

/// A passage without its clauses of "no need to …", which excuse a thing and never forbid it.
pub fn without_excuses(passage: &str) -> String {
    let sentences = remark::plain_sentences(passage);
    let mut kept = passage.to_owned();
    for remark in remark::remarks(&sentences) {
        let excuses =
            |clause: &&clause::Clause| clause.form == form::Form::Permit && clause.opening().has(cue::NO_NEED);
        for clause in remark.clauses.iter().filter(excuses) {
            kept = kept.replacen(remark.text_of(clause.tokens), "", 1);
        }
    }
    kept
}

fn plain<'a>(remark: &'a Remark) -> &'a str {
    remark.text().trim_end_matches(|c| ".,;!。，；！".contains(c))
}

fn signal_of(passage: &Passage) -> Signal {
    let stating: Vec<&Remark> = passage.stating().into_iter().map(|(_, remark)| remark).collect();
    let mut signal = describe::describe(passage.statement(), passage.text(), &stating, passage.remarks);
    if passage.verdict.kind != SignalKind::Preference {
        signal.kind = passage.verdict.kind;
    }
    let is_retraction = signal.kind == SignalKind::Retraction;
    signal.confidence = if passage.is_empty() && !is_retraction { Confidence::Low } else { passage.verdict.confidence };
    signal.everywhere |= passage.inherited.has(cue::EVERYWHERE) && !passage.inherited.has(cue::PLACE);
    signal.reading = signal.reading.filter(|_| !is_retraction);
    signal
}

/// How many remarks a terse correction can span: the interjections, and the first that says more.
fn terse_length(remarks: &[Remark]) -> usize {
    let says_more =
        |remark: &Remark| remark.has_form(form::Form::directs) || remark.tokens.iter().any(token::Token::is_topic);
    remarks.iter().position(says_more).map_or(0, |at| at + 1)
}

fn terse_correction(remarks: &[Remark], last: &LastAction) -> Option<Signal> {
    let (opening, rest) = remarks.split_at(terse_length(remarks));
    let completed = terse::prohibition(opening.last()?, last).or_else(|| terse::substitution(opening, last))?;
    let near = &remarks[..opening.len() + rest.len().min(1)];
    if near.iter().any(|remark| remark.cues.has(cue::ONE_OFF)) {
        return None;
    }
    let said = describe::describe(String::new(), String::new(), &[], near);
    let filled = as_rule(&completed.statement);
    Some(Signal {
        confidence: completed.confidence.min(moment::ceiling(near, &[], cue::Cues::NONE)),
        kind: said.kind,
        reason: said.reason,
        everywhere: said.everywhere,
        ..filled
    })
}
