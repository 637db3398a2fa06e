//! Commands that run other commands: `uv run`, `bundle exec`, a container.

use crate::action::shell::tools;
use crate::language::compile::lower::shell::{command_of, starts_with};
use crate::language::compile::read::{Passage, Sense, Word};
use crate::language::compile::vocabulary::{is_listed, names};

/// "Run pytest through `uv run`" wants `uv run pytest`.
pub(super) fn through_wrapper(passage: &Passage, word: &Word) -> Option<String> {
    let line = command_of(word)?;
    let is_wrapper = |other: &&Word| other.index != word.index && other.means(Sense::Command) && wraps(&other.text);
    match passage.clause(word).find(is_wrapper) {
        Some(wrapper) if !wraps(&line) => Some(format!("{} {line}", wrapper.text)),
        _ => Some(line),
    }
}

/// The program that a line runs in a container.
pub(super) fn contained_program(line: &str) -> Option<&str> {
    let is_container = names("wrappers").list("containers").any(|start| starts_with(line, start));
    line.split(' ').skip(2).find(|word| is_container && is_listed("programs", word))
}

pub(super) fn wraps(line: &str) -> bool {
    let opens_container =
        names("wrappers").list("containers").any(|start| starts_with(line, start)) && contained_program(line).is_none();
    opens_container
        || names("wrappers").has("names", line)
        || (line.split(' ').count() == 2 && line.ends_with(" exec") && !line.starts_with("docker"))
}

/// Whether running `line` would also run what a pattern names, as `bundle exec rspec` runs `rspec`.
pub(super) fn overlaps(pattern: &str, line: &str) -> bool {
    let runs = |given: &str, named: &str| given == named || tools::program(given) == named;
    let words: Vec<&str> = line.split(' ').collect();
    let is_inside = pattern.split(' ').all(|named| words.iter().any(|given| runs(given, named)));
    // `uv pip` is no call of pip, but `uv run pip` is.
    let is_subcommand = words.get(1) == pattern.split(' ').next().as_ref() && !wraps(words[0]);
    (is_inside && !is_subcommand) || wraps(line) || pattern.starts_with('@')
}

/// "Python3, not python" is about what the bare name finds. An environment has its own `python`, which is the right one.
pub(super) fn in_environments(program: &str, wanted: &[String]) -> Vec<String> {
    let is_version = |line: &String| line.strip_prefix(program).is_some_and(|rest| rest.starts_with(char::is_numeric));
    let forms = names("environments").list("forms").filter(|_| wanted.iter().any(is_version));
    forms.map(|form| form.replace("NAME", program)).collect()
}
