//! Rules that tie a program, flag or path to a word that admits no exception, in whatever order: "mix credo always
//! gets --strict", "it's latexmk every time", "fine in tests but never in src/". Reports use the same words ("pip
//! always ignores --user"), so a clause counts only if nothing in it tells what the program does.

use super::clause::Clause;
use super::context::{Context, Setting};
use super::cue::*;
use super::form::Form;
use super::remark::Remark;
use super::signal::Confidence;
use super::token::{Shape, Token, cues_of};

pub fn confidence(remark: &Remark, context: &Context) -> Option<Confidence> {
    let cues = remark.cues | context.inherited;
    // "I want to read the plan first" gives the reason: it is no task, and does not say how long the rule holds.
    let is_for_now = |clause: &Clause| {
        let is_work = context.is_task && clause.form.is_command();
        (is_work || clause.cues().has(PASSING)) && !clause.tokens[0].opens.has(WISH)
    };
    let is_asked = cues.has(HEDGE | REQUEST) || remark.has_form(|form| form == Form::Question);
    if is_asked || remark.clauses.iter().any(is_for_now) || !remark.tokens.iter().any(is_name) {
        return None;
    }
    let holds = |clause: &Clause| {
        binds_name(clause, remark, context) || demands_flag(clause, remark) || orders_programs(clause, remark)
    };
    let is_found = is_bare_ban(remark)
        || remark.clauses.iter().any(holds)
        || remark.clauses.windows(2).any(|pair| rules_out_another_way(&pair[0], &pair[1], remark));
    match context.setting {
        _ if !is_found => None,
        Setting::Alone | Setting::BeforeTask => Some(Confidence::High),
        _ if cues.has(LASTING | GENERAL) => Some(Confidence::High),
        Setting::AfterTask | Setting::InBrief => None,
    }
}

fn is_name(token: &Token) -> bool {
    // Git is listed with the workflow, having no rival.
    token.is_tool() || token.shape == Shape::Code || token.text.eq_ignore_ascii_case("git")
}

fn is_flag(token: &Token) -> bool {
    token.shape == Shape::Code && (token.text.starts_with('-') || token.text.contains(" -"))
}

/// Whether the clause tells what happens or happened.
fn reports(clause: &Clause, remark: &Remark) -> bool {
    let language = remark.sentence.language;
    let is_verb = |token: &Token| {
        let is_inflected = language.has_ending("plural", token.text) && !token.within.has(USAGE | MUST | NEEDS | VERB);
        token.shape == Shape::Word
            && (language.is_past(token) && !token.opens.has(METHOD)
                || is_inflected && token.is_topic() && !token.is_craft())
    };
    clause.cues().has(SYMPTOM | HARM | AMISS | SPEAKER | PRODUCT) || clause.tokens.iter().any(is_verb)
}

/// "Ruff always gets --fix", "every aws call needs --profile", "so it's always python3", "./mvnw only".
fn binds_name(clause: &Clause, remark: &Remark, context: &Context) -> bool {
    let (tokens, cues) = (clause.tokens, clause.cues());
    if reports(clause, remark) || clause.form == Form::Permit {
        return false;
    }
    let flag = tokens.iter().position(is_flag);
    let takes_flag =
        flag.is_some_and(|at| at > 0 && tokens[at - 1].within.has(PASSIVE | USAGE | MUST | NEEDS | SETTING));
    let is_absolute = cues.has(ALWAYS | NEVER) || cues.has(MUST | NEEDS | USAGE | PASSIVE) && cues.has(EVERY | PLACE);
    // "CI always runs with --ci" and "the wrapper never gets --verbose" describe something else.
    let subject = &tokens[..flag.unwrap_or(0)];
    let is_named_before = context.has_antecedent && context.corrects && cues_of(subject).has(ANAPHOR);
    let names_program = (is_named_before || subject.iter().any(is_name)) && !cues_of(subject).has(DEFINITE | PURPOSE);
    if takes_flag && is_absolute && names_program {
        return true;
    }
    // With no verb to go by, the words before must have set up a choice.
    let hence = tokens.iter().rposition(|token| token.opens.has(HENCE));
    let tokens = &tokens[hence.unwrap_or(0)..];
    let cues = cues_of(tokens);
    let has_lead_up = context.has_antecedent || context.corrects || remark.clauses.len() > 1;
    // "It's always webpack" only lays the blame.
    let is_choice = hence.is_some() || has_lead_up && tokens.iter().any(is_flag);
    let has_tool = tokens.iter().any(Token::is_tool);
    let is_bare = tokens.iter().all(|token| !token.is_topic() || is_name(token));
    let answers_fault = cues.has(ONLY) && !cues.has(SETTING | STATIVE) && remark.tokens.len() <= 3;
    let is_place = tokens.iter().any(|token| token.opens.has(SETTING) && !token.within.has(ALWAYS));
    is_choice && is_bare && !is_place && (has_tool || tokens.iter().any(is_flag)) && cues.has(ALWAYS)
        || context.has_antecedent && is_bare && has_tool && answers_fault
}

/// "Git push --force: never", "sudo nunca".
fn is_bare_ban(remark: &Remark) -> bool {
    let [names @ .., last] = remark.tokens else { return false };
    let is_set_off = remark.clauses.len() == 2 && remark.clauses[1].tokens.len() == 1 && names.iter().any(is_flag);
    let is_only_names = names.first().is_some_and(is_name) && names.iter().all(Token::is_craft);
    last.opens.has(NEVER) && (is_only_names || is_set_off && !reports(&remark.clauses[0], remark))
}

/// "It won't compile without -tags, so put it on every run."
fn demands_flag(clause: &Clause, remark: &Remark) -> bool {
    matches!(clause.form, Form::Act | Form::Manner | Form::Always)
        && clause.cues().has(ALWAYS | WHENEVER | THROUGHOUT)
        && clause.opening().has(HENCE)
        && clause.cues().has(ANAPHOR)
        && remark.tokens.iter().any(is_flag)
        && remark.tokens.iter().any(Token::is_tool)
}

/// "Before running terraform apply, you must run terraform plan."
fn orders_programs(clause: &Clause, remark: &Remark) -> bool {
    let names_program =
        |clause: &Clause| clause.tokens.iter().any(Token::is_tool) && !clause.cues().has(ARTICLE | POINTER);
    let insists = |other: &Clause| other.form.is_command() && other.cues().has(MUST) && names_program(other);
    clause.tokens[0].opens.has(SEQUENCE) && names_program(clause) && remark.clauses.iter().any(insists)
}

/// "Fine in tests but never in src/", "virtualenvs are made with uv, not python -m venv".
fn rules_out_another_way(way: &Clause, other: &Clause, remark: &Remark) -> bool {
    let opener = other.tokens.iter().find(|token| !token.opens.has(JOINER));
    let opens_with = |cues: Cues| opener.is_some_and(|token| token.opens.has(cues));
    let cues = way.cues();
    let is_done_with = |words: &[Token]| {
        words[0].opens.has(PASSIVE) && remark.sentence.language.is_past(&words[1]) && is_name(&words[3])
    };
    let is_method = (way.form == Form::Layout || way.tokens.windows(4).any(is_done_with))
        && !cues.has(DEFINITE | POINTER)
        && way.tokens.iter().any(is_name);
    let is_allowed = cues.has(PERMIT) && other.tokens.iter().any(is_name);
    let is_ordered = matches!(way.form, Form::Act | Form::Manner) && way.tokens.iter().any(Token::is_tool);
    other.form == Form::Plain
        && !(cues | other.cues()).has(SYMPTOM | AMISS | PRODUCT)
        && !other.cues().has(STATIVE)
        && (opens_with(NEVER) && (is_method || is_allowed || is_ordered)
            || opens_with(CONTRAST) && is_allowed && other.tokens.iter().any(is_flag)
            || opens_with(CONTRAST) && is_method && other.tokens.iter().any(Token::is_tool))
}
