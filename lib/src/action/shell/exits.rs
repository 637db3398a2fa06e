//! Which commands of a line may fail without the line showing it, and what the line prints to show it after all.

use std::ops::Range;

use brush_parser::ast::{self, Command, CommandPrefixOrSuffixItem as Item, CompoundCommand};

use super::Shell;

const STATUS: [&str; 2] = ["$?", "${?}"];
const STATUS_OF_FIRST: [&str; 2] = ["${PIPESTATUS[0]}", "${pipestatus[1]}"];

#[derive(Clone, Copy, Default)]
pub struct Options {
    pub errexit: bool,
    pub pipefail: bool,
}

impl Options {
    /// After these arguments of `set`, or of a shell.
    pub fn with(mut self, words: &[String]) -> Self {
        let mut is_on = true;
        for word in words {
            match word.as_str() {
                "pipefail" => self.pipefail = is_on,
                "errexit" => self.errexit = is_on,
                flags if flags.starts_with(['-', '+']) && !flags.starts_with("--") => {
                    is_on = flags.starts_with('-');
                    self.errexit = if flags.contains('e') { is_on } else { self.errexit };
                }
                _ => break,
            }
        }
        self
    }
}

/// An `echo` of plain text and exit codes.
pub struct Echo {
    /// As it reads when the codes are 0.
    text: String,
    has_status: bool,
    has_status_of_first: bool,
}

impl Shell<'_> {
    /// What is read from here on happens whether or not the steps since `start` have succeeded.
    pub(super) fn mask_since(&mut self, start: usize) {
        self.mask(start..self.plan.steps.len());
    }

    pub(super) fn mask(&mut self, steps: Range<usize>) {
        let next = self.plan.steps.len();
        for step in &mut self.plan.steps[steps] {
            step.exit.masked_from.get_or_insert(next);
        }
    }

    /// Notes what an `echo` shows of the steps since `start`: it runs only if they succeeded, or prints their code.
    pub(super) fn witness(&mut self, echo: &Echo, start: usize, is_conditional: bool) {
        *self.echoed.entry(echo.text.clone()).or_default() += 1;
        let first = &self.first_of_pipe;
        for exit in self.plan.steps[start..].iter_mut().map(|step| &mut step.exit) {
            let is_shown = match exit.masked_from {
                Some(from) => echo.has_status_of_first && first.contains(&exit.number) && from == first.end,
                None => is_conditional || echo.has_status,
            };
            if is_shown && exit.witness.is_none() {
                exit.witness = Some((echo.text.clone(), 0));
            }
        }
    }

    pub(super) fn count_witnesses(&mut self) {
        for (text, times) in self.plan.steps.iter_mut().filter_map(|step| step.exit.witness.as_mut()) {
            *times = self.echoed[text];
        }
    }
}

impl Echo {
    pub fn of(pipeline: &ast::Pipeline) -> Option<Self> {
        let ("echo", words) = simple(pipeline)? else { return None };
        let line = Some(words.join(" ")).filter(|line| line.len() <= 200)?;
        let has = |codes: [&str; 2]| codes.iter().any(|code| line.contains(code));
        let on_success = STATUS.iter().chain(&STATUS_OF_FIRST).fold(line.clone(), |line, code| line.replace(code, "0"));
        let text = shlex::split(&on_success)?.join(" ").trim().to_owned();
        (!text.is_empty() && !text.contains(['$', '`', '\n'])).then(|| Self {
            text,
            has_status: has(STATUS),
            has_status_of_first: has(STATUS_OF_FIRST),
        })
    }
}

/// Whether it ends the shell with a failure, as in `|| exit 1` and `|| { echo failed; exit 1; }`.
pub fn gives_up(pipeline: &ast::Pipeline) -> bool {
    match &pipeline.seq[..] {
        [Command::Compound(CompoundCommand::BraceGroup(group), _)] => {
            group.list.0.last().is_some_and(|last| last.0.additional.is_empty() && gives_up(&last.0.first))
        }
        _ => simple(pipeline).is_some_and(|(name, words)| name == "exit" && words != ["0"]),
    }
}

/// The name and the words, as written, of a command with no pipe and no redirection.
fn simple(pipeline: &ast::Pipeline) -> Option<(&str, Vec<&str>)> {
    let [Command::Simple(command)] = &pipeline.seq[..] else { return None };
    let words = command.suffix.iter().flat_map(|suffix| &suffix.0).map(|item| match item {
        Item::Word(word) | Item::AssignmentWord(_, word) => Some(word.value.as_str()),
        _ => None,
    });
    Some((&command.word_or_name.as_ref()?.value, words.collect::<Option<_>>()?))
}
