//! Decides whether a remark states or withdraws a rule, by adding up the evidence for and against.

use super::clause::{Clause, Form};
use super::context::{Context, Setting, only_widens};
use super::cue::*;
use super::remark::Remark;
use super::signal::{Confidence, SignalKind};
use super::token::{Shape, Token, cues_of, word_count};

const HIGH: i32 = 4;
const MEDIUM: i32 = 3;
const LOW: i32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub kind: SignalKind,
    pub confidence: Confidence,
}

pub fn verdict(remark: &Remark, context: &Context) -> Option<Verdict> {
    let cues = remark.cues | context.inherited;
    let is_one_off = cues.has(ONE_OFF) && !cues.has(LASTING | GENERAL);
    if is_one_off || is_reported(remark, context) || remark.cues.has(QUIET | LOUD) {
        return None;
    }
    if let Some(confidence) = retraction(remark, context) {
        return Some(Verdict { kind: SignalKind::Retraction, confidence });
    }
    if only_widens(remark) || remark.is_heading() {
        return None;
    }
    let scope = Scope::of(remark, context);
    let points = remark.clauses.iter().map(|clause| points(clause, remark, &scope, context)).max().unwrap_or(0);
    // Low would otherwise catch every "run the tests".
    let is_worth_noting = remark.has_form(Form::is_normative) || remark.cues.has(CONTRAST) || scope.lasting;
    let stated = match points {
        HIGH.. => Some(Confidence::High),
        MEDIUM => Some(Confidence::Medium),
        LOW if is_worth_noting && context.setting != Setting::InBrief => Some(Confidence::Low),
        _ => None,
    };
    let complaint = complaint(remark, context);
    let confidence = stated.max(complaint)?;
    let kind = match () {
        () if complaint > stated => SignalKind::Friction,
        () if context.warns => SignalKind::Pitfall,
        () => SignalKind::Preference,
    };
    Some(Verdict { kind, confidence })
}

/// "The docs say never to do that": a directive counts only if it comes before the attribution.
fn is_reported(remark: &Remark, context: &Context) -> bool {
    let attribution = remark.clauses.iter().position(|clause| clause.cues().has(REPORTED));
    let is_own = |at: usize| {
        remark.clauses[..=at].iter().any(|clause| clause.form.is_normative())
            || remark.clauses[at + 1..]
                .iter()
                .any(|clause| clause.opening().has(JOINER) && clause.cues().has(LASTING | ALWAYS | NEVER))
    };
    context.inherited.has(REPORTED) || attribution.is_some_and(|at| !is_own(at))
}

fn retraction(remark: &Remark, context: &Context) -> Option<Confidence> {
    let said = || remark.clauses.iter().filter(|clause| clause.form != Form::Question);
    let cues = said().fold(Cues::NONE, |cues, clause| cues | clause.cues());
    // "Don't forget the rule" and "you ignored my rule" reinforce it.
    let withdraws = said().any(|clause| {
        let is_denied = matches!(clause.form, Form::Dont | Form::Never | Form::Quit) && !clause.cues().has(RULE)
            || clause.opening().has(DONT | NEVER);
        clause.cues().has(WITHDRAW) && !is_denied && !clause.cues().has(COMPLAINT | REPROACH)
    });
    let names_rule = remark.cues.has(RULE) || context.follows_rule && cues.has(ANAPHOR | POINTER);
    let is_about_product = remark.cues.has(PRODUCT) && !remark.cues.has(YOU);
    if withdraws && names_rule && (!is_about_product || !remark.has_form(|form| form == Form::Task)) {
        return Some(
            if context.setting == Setting::InBrief
                && !remark.cues.has(YOU | LASTING)
                && remark.has_form(|form| form == Form::Task)
            {
                Confidence::Low
            } else {
                Confidence::High
            },
        );
    }
    if is_about_product || remark.cues.has(SYMPTOM) && !remark.cues.has(YOU) {
        return None;
    }
    let permits_for_good = said().any(|clause| {
        let is_retry = clause.cues().has(AGAIN)
            && !clause.cues().has(MANNER | NO_NEED)
            && !cues.has(LASTING)
            && remark.cues.has(PASSING);
        clause.form == Form::Permit && clause.cues().has(AGAIN) && !is_retry
    }) || remark.has_form(|form| form == Form::Permit)
        && cues.has(LASTING)
        && !remark.has_form(|form| form.directs());
    match () {
        () if cues.has(RELEASED) => Some(Confidence::High),
        () if permits_for_good => Some(Confidence::Medium),
        () => None,
    }
}

/// How surely the remark is a standing annoyance.
fn complaint(remark: &Remark, context: &Context) -> Option<Confidence> {
    let has_topic = remark.tokens.iter().any(Token::is_topic);
    let names_craft = remark.tokens.iter().any(Token::is_craft);
    let did_again = remark.cues.has(AGAIN)
        && super::context::reproaches(remark)
        && remark.cues.has(YOU | REPROACH)
        && !remark.cues.has(REQUEST)
        && !context.is_task;
    match () {
        () if remark.cues.has(COMPLAINT) && (names_craft || remark.cues.has(OUTPUT | TALK)) => Some(Confidence::High),
        () if remark.cues.has(COMPLAINT)
            && has_topic
            && (remark.cues.has(YOU) || !remark.cues.has(PRODUCT | SYMPTOM)) =>
        {
            Some(Confidence::Medium)
        }
        () if did_again && has_topic && (remark.cues.has(YOU) || names_craft && !remark.cues.has(SYMPTOM)) => {
            Some(Confidence::Medium)
        }
        () if remark.cues.has(COMPLAINT) => Some(Confidence::Low),
        () => None,
    }
}

/// What a whole remark says about how long and how widely it holds.
struct Scope {
    cues: Cues,
    lasting: bool,
    emphatic: bool,
    names_craft: bool,
    recurs: i32,
}

impl Scope {
    fn of(remark: &Remark, context: &Context) -> Self {
        let said = || remark.clauses.iter().filter(|clause| clause.form != Form::Question);
        let cues = said().fold(context.inherited, |cues, clause| cues | cues_of(clause.core()));
        // The tail of "it goes through make, every time".
        let has_tail = remark.clauses[1..].iter().any(|clause| clause.is_only(ALWAYS | EMPHASIS | HABIT));
        let names_craft = remark.tokens.iter().any(Token::is_craft);
        let for_each =
            |pair: &[Token]| pair[0].opens.has(EVERY) && pair[1..].iter().any(|token| token.subject.is_some());
        let recurs = match () {
            () if cues.has(HABIT) => 3,
            () if cues.has(OCCASION) && (names_craft || cues.has(TALK)) => 2,
            () if (0..remark.tokens.len()).any(|at| for_each(&remark.tokens[at..remark.tokens.len().min(at + 4)])) => 2,
            () => 0,
        };
        Self {
            cues,
            lasting: cues.has(LASTING) || has_tail || remark.cues.has(WIDENS),
            emphatic: remark.clauses.iter().any(|clause| clause.form.forbids() && clause.cues().has(EMPHASIS | AGAIN)),
            names_craft,
            recurs,
        }
    }
}

fn points(clause: &Clause, remark: &Remark, scope: &Scope, context: &Context) -> i32 {
    let Some(base) = base_points(clause, remark, scope, context) else { return 0 };
    let (form, core) = (clause.form, clause.core());
    let own = cues_of(core);
    let lasting = scope.lasting
        || scope.cues.has(GENERAL | EVERYWHERE)
            && form != Form::Plain
            && (form != Form::Task || remark.opens_with(GENERAL) || context.inherited.has(GENERAL));
    let is_generic = !own.has(ARTICLE) && form != Form::Task;
    let is_about_agent = scope.cues.has(OUTPUT | TALK);
    let names_tool = core.iter().any(Token::is_tool);
    let here_is_project = names_tool || !form.is_command() && form != Form::Dont;
    let has_place = scope.cues.has(PLACE) && form != Form::Task || own.has(HERE) && here_is_project;
    let is_plain_command = form.is_command() || form == Form::Wish;
    let contrasts = form != Form::Task
        && (scope.cues.has(CONTRAST)
            || remark.clauses.iter().any(|other| other.form != form && other.opening().has(NEVER | NONE_OF)));
    let is_emphatic = scope.emphatic || form == Form::Quit;
    let is_stressed = !matches!(form, Form::Always | Form::Never | Form::Task) && own.has(ALWAYS | NEVER);
    let names_virtue = core.iter().any(|token| {
        token.subject.is_some_and(|subject| subject.starts_with("vague/") || subject == "communication/candour")
    });

    let evidence = [
        (lasting, 4),
        (form != Form::Task || scope.recurs == 3 || scope.cues.has(OCCASION), scope.recurs),
        (has_place, if form == Form::Act { 1 } else { 2 }),
        (is_about_agent && form != Form::Task, 2),
        (is_stressed, 2),
        (is_emphatic && form.forbids(), 2),
        (contrasts && !form.forbids(), if is_generic || scope.names_craft { 2 } else { 1 }),
        (remark.clauses.iter().any(|clause| clause.opening().has(REMEMBER)) || context.inherited.has(REMEMBER), 2),
        (context.warns, 2),
        (context.corrects && (scope.names_craft || !is_plain_command) && form != Form::Task, 1),
        (remark.opens_with(ASIDE) && !is_plain_command, 1),
        (names_virtue && form == Form::Manner, 1),
        (scope.names_craft, 1),
        (is_generic, 1),
        (!lasting && !is_emphatic && (points_at_something(clause) || own.has(HERE) && !here_is_project), -2),
        (
            own.has(PRODUCT) && !is_about_agent && !names_tool,
            if core.iter().any(|token| token.subject.is_some()) { -1 } else { -3 },
        ),
        (
            !lasting && scope.cues.has(PASSING) && !matches!(form, Form::Custom | Form::Quit),
            if matches!(form, Form::Never | Form::Always) { -1 } else { -3 },
        ),
        (scope.cues.has(HEDGE), -3),
        (
            own.has(SYMPTOM)
                && matches!(form, Form::Plain | Form::Must | Form::Layout | Form::Custom)
                && !context.warns,
            -3,
        ),
    ];
    let points = base + evidence.iter().filter(|(holds, _)| *holds).map(|(_, points)| points).sum::<i32>();
    if lasting {
        return points;
    }
    let steps_out = context.corrects && !is_plain_command || is_emphatic;
    let points = match context.setting {
        Setting::Alone => points,
        Setting::InBrief if context.corrects && form.is_normative() => points - 2,
        Setting::InBrief if has_place || remark.opens_with(ASIDE) => points - 5,
        Setting::InBrief => (points - 6).min(MEDIUM),
        _ if steps_out => points,
        _ if matches!(form, Form::Like | Form::Dislike) => points - 1,
        Setting::BeforeTask => points - 2,
        Setting::AfterTask => points - 3,
    };
    // "Don't push." and "use tabs" give no hint of how long they hold.
    let is_bare = form == Form::Dont && word_count(remark.tokens) <= 2 && !own.has(NONE_OF);
    let is_unqualified = form == Form::Act
        && scope.recurs == 0
        && !contrasts
        && !is_about_agent
        && !is_stressed
        && !context.warns
        && !scope.cues.has(REMEMBER);
    match () {
        () if is_unqualified => points.min(LOW),
        () if is_bare || form == Form::Plain && !contrasts => points.min(MEDIUM),
        () => points,
    }
}

/// What the form of a clause is worth by itself; `None` if no evidence could make a rule of it.
fn base_points(clause: &Clause, remark: &Remark, scope: &Scope, context: &Context) -> Option<i32> {
    let subject = &clause.tokens[..clause.lead];
    let names_craft = clause.tokens.iter().any(Token::is_craft);
    Some(match clause.form {
        Form::Question | Form::Permit => return None,
        Form::Never | Form::Always | Form::Quit => 4,
        Form::Dont if clause.opening().has(NONE_OF) && !names_craft => 1,
        Form::Dont | Form::Custom => 3,
        Form::Like | Form::Dislike | Form::Layout => 2,
        Form::Must if subject.iter().any(|token| token.subject.is_some()) && !opens_with_one_thing(subject) => 2,
        Form::Must if subject.iter().all(|token| !token.is_topic()) => i32::from(cues_of(subject).has(YOU)),
        Form::Must => -1,
        Form::Manner => 1,
        Form::Act | Form::Wish => 0,
        Form::Task if scope.recurs == 3 || scope.lasting => 0,
        Form::Task => -1,
        Form::Plain if !clause.tokens.iter().any(Token::is_topic) => return None,
        Form::Plain if is_swap(remark) => 1,
        Form::Plain if scope.lasting => -1,
        Form::Plain if names_craft && (context.warns || scope.cues.has(REMEMBER)) => -1,
        Form::Plain
            if names_craft
                && scope.cues.has(PLACE)
                && (context.corrects || scope.cues.has(ALWAYS | NEVER | CONTRAST)) =>
        {
            -2
        }
        Form::Plain => return None,
    })
}

fn opens_with_one_thing(subject: &[Token]) -> bool {
    let cues = cues_of(subject);
    cues.has(ARTICLE | POINTER) && !cues.has(PLACE | OUTPUT | EVERY)
}

/// "pnpm, not npm": two names of one kind and nothing else.
fn is_swap(remark: &Remark) -> bool {
    let names: Vec<&Token> = remark.tokens.iter().filter(|token| token.is_topic()).take(3).collect();
    let is_rival = matches!(names[..], [a, b] if a.subject.is_some() && a.subject == b.subject);
    is_rival && remark.cues.has(CONTRAST | NEVER) && word_count(remark.tokens) <= 6 && !remark.cues.has(STATIVE)
}

/// Whether the clause is about "this function" or "line 88". After a noun, "that" only opens a relative clause.
fn points_at_something(clause: &Clause) -> bool {
    let core = clause.core();
    let is_pointer = |at: usize| {
        let token = &core[at];
        let is_relative = token.shape == Shape::Word
            && token.within.has(ANAPHOR)
            && at > 0
            && core[at - 1].is_topic()
            && !core[at - 1].within.has(VERB);
        token.opens.has(POINTER)
            && !token.within.has(PLACE | LASTING | WIDENS | REMEMBER | CUSTOM | FILLER | HABIT)
            && !is_relative
    };
    (0..core.len()).any(is_pointer)
}
