//! Permissions that outlast the turn: one that lifts a rule, and one that only makes an exception to it.

use super::clause::Clause;
use super::context::{Context, Setting};
use super::cue::*;
use super::form::Form;
use super::language::Language;
use super::remark::Remark;
use super::token::{Shape, Token, cues_of};

/// Whether the remark allows something in one kind of place: "force push is fine on my feature branches".
pub fn makes_exception(remark: &Remark, context: &Context) -> bool {
    let cues = remark.cues | context.inherited;
    // A Chinese condition opens like a command and is marked only at its end.
    let is_task = context.is_task && !(remark.sentence.language.free_order && cues.has(TRIGGER));
    let stands_apart = cues.has(LASTING | GENERAL) || context.setting == Setting::Alone && !is_task;
    let is_something_else = cues.has(REPORTED) || cues.has(RULE) && cues.has(WITHDRAW);
    let says_more = remark.has_form(|form| form.forbids() || matches!(form, Form::Always | Form::Question));
    if !stands_apart || is_something_else || says_more || is_for_the_moment(remark) {
        return false;
    }
    // "Emoji are fine in commit messages again" repeats the reach of the rule that it lifts.
    let lifts = cues.has(AGAIN | RELEASED | RECONSIDERED);
    let has_scope = |clause: &Clause| {
        clause.cues().has(SPECIAL_CASE) || !lifts && names_kind_of_place(clause, remark.sentence.language)
    };
    let is_scope_first = remark.clauses[0].opening().has(SETTING) && has_scope(&remark.clauses[0])
        || remark.clauses[0].cues().has(SPECIAL_CASE);
    // "Use pip in the Dockerfile, uv isn't available there."
    let stands_in = |clause: &Clause| {
        clause.form == Form::Manner && cues.has(UNAVAILABLE) && clause.tokens.iter().any(Token::is_tool)
    };
    remark.clauses.iter().any(|clause| (allows(clause) || stands_in(clause)) && (is_scope_first || has_scope(clause)))
}

/// Wider than [`makes_exception`], as it counts only where a rule forbids the very thing.
pub fn may_except(remark: &Remark, context: &Context) -> bool {
    let cues = remark.cues | context.inherited;
    let stands_apart = cues.has(LASTING | GENERAL) || context.setting == Setting::Alone && !context.is_task;
    let grants = cues.has(PERMIT | NO_NEED | MANNER) || remark.opens_with(EXCEPTION);
    let is_something_else = cues.has(REPORTED | ONE_OFF) || remark.has_form(|it| it.forbids() || it == Form::Question);
    stands_apart && grants && !is_something_else && !is_for_the_moment(remark)
}

/// Whether the remark lifts a ban: "you can push to release now", "sudo is fine from now on".
pub fn lifts_ban(remark: &Remark, context: &Context) -> bool {
    let cues = remark.cues | context.inherited;
    if remark.has_form(Form::directs) || cues.has(REPORTED) || is_for_the_moment(remark) {
        return false;
    }
    if cues.has(LASTING) {
        return remark.said().any(allows);
    }
    let is_news = |clause: &Clause| clause.cues().has(NOW) && allows(clause) && names_practice(clause);
    context.setting == Setting::Alone && !context.gives_go_ahead && remark.said().any(is_news)
}

/// Whether only a "now" says that a permission lasts, and it is for something to do rather than a thing to use.
pub fn may_be_go_ahead(remarks: &[Remark]) -> bool {
    let cues = remarks.iter().fold(Cues::NONE, |cues, remark| cues | remark.cues);
    cues.has(NOW)
        && !cues.has(LASTING | GENERAL | AGAIN | RULE | RECONSIDERED | NO_NEED | MANNER | THAT_FILE)
        && remarks.iter().any(|remark| remark.has_form(|form| form == Form::Permit))
}

fn is_for_the_moment(remark: &Remark) -> bool {
    let is_passing = |token: &Token| token.opens.has(PASSING) && !token.within.has(NOW | LASTING);
    remark.cues.has(MOMENT | CIRCUMSTANCE | ALREADY | HEDGE) || remark.tokens.iter().any(is_passing)
}

/// Whether the clause allows a way of working, unlike "you can find it in src/" or "the tests are fine".
fn allows(clause: &Clause) -> bool {
    let grants = PERMIT | NO_NEED | RELEASED;
    let Some(at) = clause.tokens.iter().position(|token| token.opens.has(grants)) else { return false };
    let is_practice = |token: &Token| token.is_craft() && !token.is_thing();
    let is_particular = |token: &Token| token.opens.has(POINTER | ANAPHOR) && !token.within.has(grants | PLACE);
    if clause.form.forbids() || clause.tokens.iter().any(is_particular) {
        return false;
    }
    let (subject, rest) = clause.tokens.split_at(at);
    if clause.form != Form::Permit && !rest[0].opens.has(YOU | NO_NEED) {
        let is_working = |token: &Token| token.subject == Some("workflow/checks");
        return clause.form != Form::Task
            && !clause.opening().has(DEFINITE)
            && subject.iter().any(|token| is_practice(token) && !is_working(token) && !token.within.has(SPECIAL_CASE));
    }
    let action = &rest[rest.iter().take_while(|token| token.within.has(grants | NOW)).count()..];
    let action = action.split(|token| token.opens.has(SETTING)).next().unwrap_or(action);
    let Some(verb) = action.first() else { return false };
    if rest[0].opens.has(NO_NEED | RELEASED) || verb.opens.has(OMIT) {
        return action.iter().any(|token| token.subject.is_some());
    }
    let acts_on_one_thing = action.get(1).is_some_and(|object| object.opens.has(ARTICLE));
    !verb.opens.has(TASK | STATIVE | ERRAND) && !acts_on_one_thing && action.iter().any(is_practice)
}

/// Whether what is allowed is more than the next step, as the "commit" of "you can commit now" is.
fn names_practice(clause: &Clause) -> bool {
    let is_git = |token: &Token| token.subject == Some("workflow/git") && token.shape == Shape::Word;
    let has_target = clause.tokens.windows(2).any(|pair| is_git(&pair[0]) && is_git(&pair[1]))
        || clause.tokens.iter().any(|token| token.opens.has(TOWARDS) && !token.within.has(PERMIT));
    let cues = clause.cues();
    clause.form == Form::Permit && !cues.has(NO_NEED | THAT_COMMAND) && (has_target || cues.has(MANNER | THAT_FILE))
}

/// "In migrations", "under scripts/", but not "in utils.py" or "in the logs".
fn names_kind_of_place(clause: &Clause, language: &Language) -> bool {
    let set_phrases = LASTING | GENERAL | PLACE | EVERYWHERE | PERMIT | NO_NEED | IDIOM | FILLER;
    let is_kind = |token: &Token| match token.shape {
        Shape::Code => token.text.ends_with('/') || token.text.contains('*'),
        _ => token.is_craft() && language.has_ending("plural", token.text),
    };
    // What follows "you can run it with" or "you can search for" is no place.
    let takes_object = clause.form == Form::Permit && !clause.cues().has(NO_NEED | OMIT);
    clause.tokens.iter().enumerate().any(|(at, token)| {
        let place = clause.tokens[at + 1..].split(|next| next.opens.has(PERMIT | NO_NEED)).next().unwrap_or_default();
        token.opens.has(if takes_object { INSIDE } else { SETTING })
            && !token.within.has(set_phrases)
            && !cues_of(place).has(DEFINITE | POINTER | ANAPHOR)
            && place.iter().take(4).any(is_kind)
    })
}
