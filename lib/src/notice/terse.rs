//! Completes corrections that lean on what the agent has just done: "no, pnpm", "never run that again".

use super::cue::*;
use super::form::Form;
use super::language::Language;
use super::remark::Remark;
use super::signal::{Confidence, LastAction};
use super::token::{Gap, Shape, Token, tokenize, word_count};

/// A longer command would not make a readable rule, and is unlikely to recur word for word.
const LONGEST_COMMAND: usize = 160;
/// In words.
const LONGEST_CORRECTION: usize = 8;
/// Shell words that stand before the program, and commands that only prepare for another.
const WRAPPERS: [&str; 6] = ["sudo", "env", "time", "command", "python -m", "python3 -m"];
const PREPARATIONS: [&str; 6] = ["cd", "export", "source", "set", "echo", "pushd"];

pub struct Completed {
    pub statement: String,
    pub confidence: Confidence,
}

/// "Never run that again", "stop touching that file": a prohibition with no object of its own.
pub fn prohibition(remark: &Remark, last: &LastAction) -> Option<Completed> {
    let clause = remark.clauses.iter().find(|clause| clause.form.forbids())?;
    let cues = clause.cues();
    let is_placeholder = |token: &Token| !token.is_topic() || token.within.has(THAT_FILE | THAT_COMMAND);
    let clauses_before = remark.clauses.iter().take_while(|earlier| !earlier.form.forbids());
    if !clause.tokens.iter().chain(clauses_before.flat_map(|earlier| earlier.tokens)).all(is_placeholder)
        || remark.cues.has(ONE_OFF | PASSING)
    {
        return None;
    }
    let language = remark.sentence.language;
    let is_firm = clause.form != Form::Dont || remark.cues.has(AGAIN | EMPHASIS | LASTING);
    let (statement, is_clear) = match last {
        LastAction::Changed(path) if cues.has(THAT_FILE) => {
            (language.template("never-edit")?.replace("{path}", path), true)
        }
        LastAction::Ran(line) if !cues.has(THAT_FILE) && cues.has(THAT_COMMAND | ANAPHOR) => {
            let commands = commands(line);
            let command =
                *commands.last().filter(|command| command.len() <= LONGEST_COMMAND && !command.contains('`'))?;
            // "Stop doing that" may be about anything in the turn, and "that" about any command of several.
            let is_clear = commands.len() == 1 && (cues.has(THAT_COMMAND) || clause.form == Form::Never);
            (language.template("never-run")?.replace("{command}", command), is_clear)
        }
        _ => return None,
    };
    Some(Completed { statement, confidence: if is_firm && is_clear { Confidence::High } else { Confidence::Medium } })
}

/// "No, pnpm" after `npm install`: the name of a tool, and little else.
pub fn substitution(remarks: &[Remark], last: &LastAction) -> Option<Completed> {
    let LastAction::Ran(line) = last else { return None };
    let cues = remarks.iter().fold(Cues::NONE, |cues, remark| cues | remark.cues);
    let words: usize = remarks.iter().map(|remark| word_count(remark.tokens)).sum();
    let is_qualified = cues.has(ONE_OFF | PASSING | HEDGE | POINTER | ARTICLE | PERMIT | STATIVE | SYMPTOM);
    let forbids_or_asks = |remark: &Remark| remark.has_form(|form| form.forbids() || form == Form::Question);
    if words > LONGEST_CORRECTION || is_qualified || remarks.iter().any(forbids_or_asks) {
        return None;
    }
    let tokens = || remarks.iter().flat_map(|remark| remark.tokens);
    // "Not pip, uv" names both sides itself.
    if tokens().any(|token| token.opens.has(CONTRAST) && token.gap == Gap::None) {
        return None;
    }
    let mut names = tokens().filter(|token| token.is_topic());
    let name = names.next()?;
    // "No, uv add" may name a subcommand as well.
    if names.nth(1).is_some() {
        return None;
    }
    let language = remarks[0].sentence.language;
    let wanted = name.text.split_whitespace().next()?;
    let programs: Vec<&str> = commands(line).into_iter().filter_map(program).collect();
    if programs.iter().any(|program| program.eq_ignore_ascii_case(wanted)) {
        return None;
    }
    let rival = family(wanted).and_then(|own| programs.iter().find(|program| family(program) == Some(own)));
    let rejects = cues.has(NO | REPROACH);
    let (unwanted, confidence) = match (rival, &programs[..]) {
        (Some(rival), _) if rejects || cues.has(MANNER | CUSTOM | ANAPHOR) => (rival, Confidence::High),
        (Some(rival), _) if !cues.has(VERB) => (rival, Confidence::Medium),
        (None, [only])
            if rejects && cues.has(MANNER) && family(only).is_some() && (name.subject.is_none() || name.is_tool()) =>
        {
            (only, Confidence::Medium)
        }
        (None, [only]) if rejects && (name.is_tool() || name.shape == Shape::Code) => (only, Confidence::Low),
        _ => return None,
    };
    let statement = language.template("use-instead")?.replace("{wanted}", wanted).replace("{unwanted}", unwanted);
    Some(Completed { statement, confidence })
}

/// The commands of a shell line that do real work, without what their output is piped or redirected to.
fn commands(line: &str) -> Vec<&str> {
    let line = line.trim().lines().next().unwrap_or_default();
    let mut commands = Vec::new();
    let (mut start, mut quote, mut in_tail) = (0, None, false);
    for (at, c) in line.char_indices().chain([(line.len(), ';')]) {
        let is_end = at == line.len();
        match quote {
            Some(open) if !is_end => quote = quote.filter(|_| c != open),
            _ if c == '"' || c == '\'' => quote = Some(c),
            _ if matches!(c, ';' | '&' | '|' | '>') => {
                let command = line[start..at].trim();
                if !in_tail && program(command).is_some_and(|program| !PREPARATIONS.contains(&program)) {
                    commands.push(if c == '>' { command.trim_end_matches(" 2") } else { command });
                }
                let ends_command = c == ';' || line[..at].ends_with(c) && c != '>';
                in_tail = !ends_command;
                start = at + 1;
            }
            _ => {}
        }
    }
    commands
}

fn program(command: &str) -> Option<&str> {
    let mut rest = command.trim_start();
    loop {
        let word = rest.split_whitespace().next()?;
        let wrapper =
            WRAPPERS.iter().find(|wrapper| rest.strip_prefix(**wrapper).is_some_and(|after| after.starts_with(' ')));
        match wrapper.copied().or(word.contains('=').then_some(word)) {
            Some(skipped) => rest = rest[skipped.len()..].trim_start(),
            None => return word.rsplit('/').next(),
        }
    }
}

/// The kind of tool that `name` is, which its rivals share.
fn family(name: &str) -> Option<&'static str> {
    let mut tokens = tokenize(name);
    Language::fallback().tag(&mut tokens);
    tokens.first().filter(|token| token.is_tool())?.subject
}
