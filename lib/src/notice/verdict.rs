//! Decides whether a remark states a rule, withdraws one, or complains.

use super::clause::Clause;
use super::context::{Context, Setting, only_widens, reproaches};
use super::control::cites_rule;
use super::cue::*;
use super::form::Form;
use super::remark::Remark;
use super::signal::{Confidence, SignalKind};
use super::token::{Gap, Token};
use super::{absolute, convention, permission, weigh};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub kind: SignalKind,
    pub confidence: Confidence,
}

pub fn verdict(remark: &Remark, context: &Context) -> Option<Verdict> {
    let cues = remark.cues | context.inherited;
    let is_one_off = cues.has(ONE_OFF) && !cues.has(LASTING | GENERAL | COMPLAINT);
    // The "stop asking" of "stop asking, just record it" is said to tellonce.
    let is_to_us = context.is_to_us || context.sets_quiet && !remark.tokens.iter().any(Token::is_craft);
    if is_one_off || is_to_us || context.inherited.has(REPORTED) {
        return None;
    }
    // Taken for a retraction, an exception would drop the whole rule.
    // "Fine in tests but never in src/" states the rule as well.
    let bound = absolute::confidence(remark, context);
    if bound.is_none() && permission::makes_exception(remark, context) {
        return Some(Verdict { kind: SignalKind::Preference, confidence: Confidence::Medium });
    }
    if let Some(confidence) = retraction(remark, context) {
        return Some(Verdict { kind: SignalKind::Retraction, confidence });
    }
    let is_norm = remark.has_form(Form::is_normative) || remark.cues.has(MUST) && remark.cues.has(OUTPUT);
    if is_reported(remark) || only_widens(remark) || remark.is_heading() && !is_norm {
        return None;
    }
    if tells_retention(remark, cues) {
        return None;
    }
    let stated = weigh::confidence(remark, context).max(convention::confidence(remark, context));
    let stated = stated.max(bound);
    let complaint = complaint(remark, context);
    let kind = match () {
        () if complaint > stated && stated < Some(Confidence::Medium) => SignalKind::Friction,
        () if context.warns => SignalKind::Pitfall,
        () => SignalKind::Preference,
    };
    Some(Verdict { kind, confidence: stated.max(complaint)? })
}

/// "Files are kept in S3 for a week" tells what the software does, in the words of "tests are kept in tests/".
fn tells_retention(remark: &Remark, cues: Cues) -> bool {
    let describes = |clause: &Clause| matches!(clause.form, Form::Plain | Form::Layout);
    let insists = LASTING | GENERAL | REMEMBER | PLACE | ALWAYS | NEVER | ONLY | CONTRAST | WARNING | YOU | COMPLAINT;
    cues.has(RETENTION) && cues.has(PASSIVE) && !cues.has(insists) && remark.clauses.iter().all(describes)
}

/// Whether the directive is someone else's: "the docs say never to do that".
fn is_reported(remark: &Remark) -> bool {
    // In "he says to never use an ORM and always write SQL" the "and" is still his.
    let draws_conclusion = |clause: &Clause| {
        let turns = clause.opening().has(HENCE)
            || remark.tokens.iter().any(|before| before.end + 1 == clause.tokens[0].start && before.gap != Gap::None);
        clause.opening().has(JOINER) && (clause.cues().has(LASTING) || turns && clause.cues().has(ALWAYS | NEVER))
    };
    let is_own = |at: usize| {
        let (up_to, after) = remark.clauses.split_at(at + 1);
        up_to.iter().any(|clause| clause.form.is_normative()) || after.iter().any(draws_conclusion)
    };
    let attribution = remark.clauses.iter().position(|clause| clause.cues().has(REPORTED));
    attribution.is_some_and(|at| !is_own(at))
}

fn retraction(remark: &Remark, context: &Context) -> Option<Confidence> {
    let cues = remark.said_cues();
    // "Don't forget the rule" and "you keep ignoring my rule" reinforce it.
    let withdraws = |clause: &Clause| {
        let is_denied = clause.opening().has(DONT | NEVER) && !clause.opening().has(WITHDRAW);
        let is_blame = clause.form != Form::Permit && clause.opening().has(YOU) || clause.cues().has(REPROACH);
        clause.cues().has(WITHDRAW) && !is_denied && !is_blame
    };
    // "Forget the brevity thing" names a rule; "delete the cache thing" is a task.
    let is_nickname = |pair: &[Token]| pair[0].is_topic() && pair[1].opens.has(NICKNAME);
    let has_nickname =
        remark.tokens.windows(2).any(is_nickname) && !remark.has_form(|form| form == Form::Task || form.forbids());
    let points_back = cues.has(ANAPHOR | POINTER)
        || remark.tokens.iter().all(|token| !token.is_topic() || token.within.has(WITHDRAW));
    let names_rule = remark.cues.has(RULE)
        || remark.tokens.iter().any(cites_rule)
        || has_nickname
        || context.follows_rule && points_back;
    // The "wrong" of "I was wrong about" is no symptom.
    let is_of_product = |token: &Token| token.opens.has(PRODUCT | SYMPTOM) && !token.within.has(RECONSIDERED);
    let is_about_product = remark.tokens.iter().any(is_of_product) && !remark.cues.has(YOU);
    if names_rule && remark.said().any(withdraws) {
        // "Remove the rule that hides the button" is about the software.
        let is_work = remark.has_form(|form| form == Form::Task) && !remark.cues.has(YOU | OURS);
        return (!is_work || !is_about_product && context.setting != Setting::InBrief).then_some(Confidence::High);
    }
    // "You can use npm again", but not "you can run it again".
    let permits_again = |clause: &Clause| {
        let cues = clause.cues();
        let is_retry = cues.has(ANAPHOR | ARTICLE) && cues.has(ACT | TASK) && !cues.has(NO_NEED | THAT_FILE);
        clause.form == Form::Permit && cues.has(AGAIN) && !is_retry
    };
    let permits_for_good = remark.has_form(|form| form == Form::Permit)
        && (cues | context.inherited).has(LASTING)
        && !remark.has_form(Form::directs);
    // "Sign-offs aren't required any more", but not "the flag isn't needed any more, remove it".
    let is_lifted = |clause: &Clause| {
        let cues = clause.cues();
        let is_one_thing = cues.has(DEFINITE | POINTER) && !cues.has(NO_NEED) || context.is_task;
        cues.has(OPTIONAL | NO_NEED) && cues.has(AGAIN) && !is_one_thing && clause.tokens.iter().any(Token::is_topic)
    };
    // "Semicolons are fine now", unlike "the build is fine now".
    let allows_style = remark.clauses[0].tokens[0].is_style() && !context.is_task;
    let relents = cues.has(RECONSIDERED) && cues.has(PERMIT | NO_NEED | OPTIONAL)
        || (context.follows_rule || allows_style) && cues.has(PERMIT | OPTIONAL) && cues.has(PASSING | AGAIN);
    match () {
        () if is_about_product => None,
        () if cues.has(RELEASED) => Some(Confidence::High),
        () if relents || remark.said().any(is_lifted) => Some(Confidence::Medium),
        () if permits_for_good || remark.said().any(permits_again) => Some(Confidence::Medium),
        () if permission::lifts_ban(remark, context) => Some(Confidence::Medium),
        () => None,
    }
}

/// How surely the remark is a standing annoyance.
fn complaint(remark: &Remark, context: &Context) -> Option<Confidence> {
    let cues = remark.cues;
    let has_topic = remark.tokens.iter().any(Token::is_topic);
    let names_craft = remark.tokens.iter().any(Token::is_craft) || cues.has(OUTPUT | TALK);
    // "I'm tired of this bug" blames the software.
    let blames_software = |token: &Token| token.opens.has(PRODUCT | SYMPTOM | POINTER) && !token.within.has(COMPLAINT);
    // "How many times do I have to say it" does not.
    let blames_agent =
        cues.has(YOU) || cues.has(ASKS) && cues.has(SPEAKER) || !remark.tokens.iter().any(blames_software);
    if cues.has(COMPLAINT) {
        return Some(match () {
            () if names_craft && cues.has(YOU) => Confidence::High,
            () if blames_agent && (has_topic || context.has_antecedent) => Confidence::Medium,
            () => Confidence::Low,
        });
    }
    let did_again = cues.has(AGAIN) && reproaches(remark) && !cues.has(REQUEST) && !context.is_task;
    // "Every time you touch it you break it."
    let yous = remark.tokens.iter().filter(|token| token.opens.has(YOU)).count();
    let does_each_time = cues.has(HABIT) && yous >= 2 && remark.clauses.iter().all(|clause| clause.form == Form::Plain);
    let is_agents_doing = cues.has(YOU) || names_craft && blames_agent;
    (has_topic && is_agents_doing && (did_again || does_each_time)).then_some(Confidence::Medium)
}
