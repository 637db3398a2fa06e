//! Checks for rules about sequence: "test before you commit", "after editing X, run Y".

use std::collections::BTreeSet;

use super::files::Selection;
use super::sequence::{Sentence, Sequence, is_finish};
use super::shell::{command_of, instance, on_branch, pattern, spellings, unwrapped};
use super::{Draft, edit, set};
use crate::language::compile::cue::Cue::*;
use crate::language::compile::read::{Passage, Sense, Word};
use crate::language::compile::vocabulary::Kind;
use crate::rules::check::{Check, Example, ExampleStep, List, OrderCheck, When};

/// Something to run, as patterns and as a line that matches them.
struct Job {
    patterns: Vec<String>,
    line: String,
}

/// Something that must be done, with a step that does it.
struct Duty {
    run: List<String>,
    edit: List<String>,
    step: ExampleStep,
    advice: String,
}

/// What waits for the duties: some commands, or with none the end of the turn.
struct Gate {
    commands: List<String>,
    when: When,
    step: ExampleStep,
}

pub fn drafts(passage: &Passage, spoken_for: &mut Vec<usize>) -> Vec<Draft> {
    let mut drafts = Vec::new();
    for number in passage.words.iter().map(|word| word.sentence).collect::<BTreeSet<_>>() {
        let words = passage.words.iter().filter(|word| word.sentence == number).collect();
        let sentence = Sentence { passage, words };
        let Some(sequence) = sentence.sequence() else { continue };
        spoken_for.extend(sequence.gates.iter().chain(&sequence.duties).map(|word| word.index));
        if sentence.is_understood(&sequence) {
            drafts.extend(lower(&sentence, &sequence));
        }
    }
    drafts
}

fn jobs(word: &Word) -> Vec<Job> {
    if let Some(action) = word.meant(Kind::Action) {
        let key = ["run", "command", "forbid"].into_iter().find(|key| action.value(key).is_some());
        let patterns = key.map(|key| action.list(key).map(str::to_owned).collect());
        let line = action.value("does").map(str::to_owned);
        return patterns.zip(line).map(|(patterns, line)| Job { patterns, line }).into_iter().collect();
    }
    let job = |line: &str| {
        // Neither the folder that a tool is pointed at nor how much it prints is part of the rule.
        let is_incidental = |word: &&str| matches!(*word, "." | "./..." | "-q" | "-v" | "--quiet" | "--verbose");
        let words: Vec<&str> = unwrapped(line.trim()).split(' ').filter(|word| !is_incidental(word)).collect();
        let patterns: Vec<String> = spellings(&words.join(" ")).iter().map(|line| pattern(line)).collect();
        Job { line: instance(&patterns[0]), patterns }
    };
    command_of(word).iter().flat_map(|line| line.split("&&")).map(job).collect()
}

fn patterns(jobs: &[Job]) -> List<String> {
    set(jobs.iter().flat_map(|job| job.patterns.clone()))
}

fn lower(sentence: &Sentence, sequence: &Sequence) -> Vec<Draft> {
    let follows = |word: &&&Word| word.frame == Some(After) || sequence.gates.is_empty();
    let after: Vec<Job> = sequence.causes.iter().filter(follows).flat_map(|word| jobs(word)).collect();
    let edited = Selection::of(sequence.causes.iter().copied());
    let spares_prose = edited.is_empty() && sentence.words.iter().any(|word| word.is_code_in_general());
    let cause = match after.first() {
        Some(job) => ExampleStep::Shell(job.line.clone()),
        None => edit(&edited.sample().unwrap_or_else(|| "src/app.py".to_owned())),
    };
    let duties = duties(sentence.passage, sequence);
    let all_done: Vec<ExampleStep> = duties.iter().map(|duty| duty.step.clone()).collect();
    let draft = |gate: &Gate, duty: &Duty| {
        let check = OrderCheck {
            require: duty.run.clone(),
            require_edit: duty.edit.clone(),
            before: gate.commands.clone(),
            after_editing: set(edited.globs()),
            except_files: set(spares_prose.then_some("*.md")),
            after: patterns(&after),
            ..OrderCheck::default()
        };
        let steps =
            |done: &[ExampleStep]| Example([&cause].into_iter().chain(done).chain([&gate.step]).cloned().collect());
        let check = Check { when: gate.when.clone(), ..check.into() };
        Draft { instead: Some(duty.advice.clone()), ..Draft::new(check, steps(&[]), steps(&all_done)) }
    };
    gates(sentence.passage, sequence).iter().flat_map(|gate| duties.iter().map(|duty| draft(gate, duty))).collect()
}

fn gates(passage: &Passage, sequence: &Sequence) -> Vec<Gate> {
    let commands: Vec<Job> = sequence.gates.iter().flat_map(|word| jobs(word)).collect();
    let beside = sequence.gates.iter().flat_map(|gate| passage.clause(gate).filter(|word| word.frame == gate.frame));
    let branch = set(beside.filter(|word| word.means(Sense::Branch)).map(|word| pattern(&word.text)));
    let mut gates = Vec::new();
    if let Some(job) = commands.first() {
        let line = branch.first().map_or(job.line.clone(), |branch| on_branch(&job.line, &instance(branch)));
        let when = When { branch, ..When::default() };
        gates.push(Gate { commands: patterns(&commands), when, step: ExampleStep::Shell(line) });
    }
    if commands.is_empty() || sequence.gates.iter().any(|word| is_finish(word)) {
        let step = ExampleStep::Reply("Done.".to_owned());
        gates.push(Gate { commands: List::default(), when: When::default(), step });
    }
    gates
}

fn duties(passage: &Passage, sequence: &Sequence) -> Vec<Duty> {
    // In "run the tests with `make test`" the command says what "the tests" are.
    let is_spelled_out = |role: &Word| {
        let spells =
            |word: &&Word| word.preposition == Some(With) || word.clause != role.clause || role.preposition.is_some();
        !role.runnable && !role.names_files() && sequence.duties.iter().filter(|word| word.runnable).any(spells)
    };
    let runs_something = sequence.duties.iter().any(|word| !word.names_files());
    let mut duties: Vec<Duty> = Vec::new();
    for &word in sequence.duties.iter().filter(|word| !is_spelled_out(word)) {
        let files = Selection::of([word]);
        // Nobody is asked to update a whole kind of file.
        let is_operand =
            runs_something && (word.preposition.is_some() || files.globs().iter().any(|it| it.starts_with("*.")));
        if let Some(path) = files.sample().filter(|_| !is_operand) {
            let advice = format!("Update {} first", word.text);
            duties.push(Duty { run: List::default(), edit: set(files.globs()), step: edit(&path), advice });
        }
        let is_choice = passage.previous(word).is_some_and(|lead| lead.is(Or) && lead.text != ",");
        for job in jobs(word) {
            if let Some(last) = duties.last_mut().filter(|_| is_choice) {
                last.run = set(last.run.iter().cloned().chain(job.patterns));
                continue;
            }
            let advice = match job.patterns[0].strip_prefix('@') {
                Some(role) => format!("Run the {role} first"),
                None => format!("Run `{}` first", job.line),
            };
            duties.push(Duty {
                run: set(job.patterns),
                edit: List::default(),
                step: ExampleStep::Shell(job.line),
                advice,
            });
        }
    }
    duties
}
