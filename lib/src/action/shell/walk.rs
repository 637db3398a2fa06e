//! Follows the structure of a line: lists, pipes, loops, redirections.

use std::ops::Range;

use brush_parser::ast::{
    self, AndOr, Command, CommandPrefixOrSuffixItem as Item, CompoundCommand, CompoundList, IoFileRedirectKind,
    IoFileRedirectTarget, IoRedirect,
};

use super::exits::{self, Echo};
use super::syntax::{self, MAX_LINE_BYTES, Unreadable};
use super::{Input, MAX_LEVELS, MAX_STEPS, NEARBY_STEPS, Output, Shell, budget, powershell};
use crate::action::{Action, ChangeKind, Content, UNKNOWN, UNKNOWN_WORDS};

/// A loop over at most this many words is read once for each.
const MAX_UNROLLED: usize = 12;

#[derive(Default)]
struct Redirections {
    input: Option<Input>,
    files: Vec<Target>,
    hides_output: bool,
}

struct Target {
    path: String,
    appends: bool,
    takes_output: bool,
}

impl Shell<'_> {
    pub(super) fn run_script(&mut self, script: &str, input: &Input) -> Output {
        self.spend(script.len().min(MAX_LINE_BYTES))?;
        match syntax::program(script) {
            Ok(program) => self.run_lists(&program.complete_commands, input),
            Err(reason) => self.give_up(reason.to_string()),
        }
    }

    pub(super) fn run_powershell(&mut self, script: &str, input: &Input) -> Output {
        if script.len() > MAX_LINE_BYTES {
            return self.give_up(Unreadable::TooLong.to_string());
        }
        self.run_script(&powershell::to_posix(script), input)
    }

    pub(super) fn run_lists<'l>(&mut self, lists: impl IntoIterator<Item = &'l CompoundList>, input: &Input) -> Output {
        let mut printed = Some(String::new());
        let mut start = self.plan.steps.len();
        // The steps of the last chain whose failure would not keep the next one from running.
        let mut ignored = start..start;
        for ast::CompoundListItem(chain, separator) in lists.into_iter().flat_map(|list| &list.0) {
            if self.has_left() {
                break;
            }
            if let Some(echo) = Echo::of(&chain.first) {
                self.witness(&echo, start, false);
            }
            self.mask(ignored);
            start = self.plan.steps.len();
            let (output, unchecked) = self.run_chain(chain, input);
            (printed, ignored) = (printed.zip(output).map(|(before, after)| before + &after), unchecked);
            if matches!(separator, ast::SeparatorOperator::Async) {
                self.mask_since(start);
            }
            if self.is_exhausted() {
                return None;
            }
        }
        printed
    }

    /// Pipelines with `&&` and `||` between them. Also returns the steps whose failure does not end the shell.
    fn run_chain(&mut self, chain: &ast::AndOrList, input: &Input) -> (Output, Range<usize>) {
        let mut open = self.plan.steps.len();
        let (mut last, mut unwitnessed) = (open, open);
        let mut printed = self.run_pipeline(&chain.first, input);
        let mut latest = &chain.first;
        for link @ (AndOr::And(next) | AndOr::Or(next)) in &chain.additional {
            if self.is_exhausted() || self.has_left() {
                return (None, open..open);
            }
            let is_fallback = matches!(link, AndOr::Or(_));
            last = self.plan.steps.len();
            if let Some(echo) = Echo::of(next) {
                let start = std::mem::replace(&mut unwitnessed, last);
                self.witness(&echo, if is_fallback { last } else { start }, true);
            }
            if is_fallback && !exits::gives_up(next) {
                self.mask_since(open);
            }
            match if self.state.script.is_some() { self.presumes(latest) } else { Some(!is_fallback) } {
                Some(has_succeeded) if has_succeeded == is_fallback => {}
                Some(_) => {
                    printed = printed.zip(self.run_pipeline(next, input)).map(|(before, after)| before + &after);
                    latest = next;
                }
                None => self.pass_over(&next.to_string()),
            }
            if is_fallback {
                self.mask_since(last);
                (open, last) = (self.plan.steps.len(), self.plan.steps.len());
            }
        }
        (printed, open..if self.state.options.errexit { last } else { self.plan.steps.len() })
    }

    fn run_pipeline(&mut self, pipeline: &ast::Pipeline, input: &Input) -> Output {
        let start = self.plan.steps.len();
        let output = match &pipeline.seq[..] {
            [only] => self.run_command(only, input),
            commands => self.run_pipe(commands, input),
        };
        if pipeline.bang {
            self.mask_since(start);
        }
        output
    }

    fn run_pipe(&mut self, commands: &[Command], input: &Input) -> Output {
        let start = self.plan.steps.len();
        let (mut input, mut previous, mut first) = (input.clone(), start, None);
        for command in commands {
            if self.is_exhausted() {
                return None;
            }
            if !self.state.options.pipefail {
                self.mask_since(previous);
            }
            previous = self.plan.steps.len();
            let text = self.in_subshell(|shell| shell.run_command(command, &input));
            first.get_or_insert(start..self.plan.steps.len());
            input = Input { text, fed_by: self.commands_since(start) };
        }
        self.first_of_pipe = first.unwrap_or_default();
        // In `pytest | tee out`, as with a redirection, the file is open before the tests end.
        let saves_output = |action: &Action| matches!(action, Action::Change(it) if it.content == Content::Unknown && it.kind != ChangeKind::Delete);
        self.plan.steps[start..].sort_by_key(|step| !saves_output(&step.action));
        input.text
    }

    fn run_command(&mut self, command: &Command, input: &Input) -> Output {
        self.work += 1;
        if self.work > MAX_STEPS {
            return self.give_up(format!("the line has more than {MAX_STEPS} commands and changes"));
        }
        if self.levels >= MAX_LEVELS {
            return self.give_up(format!("blocks and shells are nested more than {MAX_LEVELS} deep"));
        }
        let fed = input.text.as_ref().map_or(0, String::len) + budget::of_words(input.fed_by.iter().flatten());
        self.spend(fed)?;
        self.levels += 1;
        let output = self.run_by_kind(command, input);
        self.levels -= 1;
        self.spend(output.as_ref()?.len()).and(output)
    }

    fn run_by_kind(&mut self, command: &Command, input: &Input) -> Output {
        match command {
            Command::Simple(simple) => self.run_simple(simple, input),
            Command::Function(function) if self.state.script.is_some() => {
                self.define(function);
                Some(String::new())
            }
            // A function counts as run where it is defined, as it may be called in ways that cannot be seen.
            Command::Function(function) => {
                let start = self.plan.steps.len();
                self.in_subshell(|shell| shell.run_compound(&function.body.0, input));
                self.mask_since(start);
                Some(String::new())
            }
            Command::Compound(compound, list) => {
                let mut redirections = Redirections::default();
                list.iter().flat_map(|list| &list.0).for_each(|redirect| self.redirect(redirect, &mut redirections));
                let output = self.run_compound(compound, redirections.input.as_ref().unwrap_or(input));
                self.deliver(output, &redirections)
            }
            Command::ExtendedTest(test, _) => self.read_for_commands(&test.expr.to_string()),
        }
    }

    pub(super) fn run_compound(&mut self, command: &CompoundCommand, input: &Input) -> Output {
        if let Some(output) = self.state.script.is_some().then(|| self.take_branch(command, input)).flatten() {
            return output;
        }
        let start = self.plan.steps.len();
        match command {
            CompoundCommand::BraceGroup(group) => return self.run_lists([&group.list], input),
            CompoundCommand::Subshell(inner) => return self.in_subshell(|shell| shell.run_lists([&inner.list], input)),
            CompoundCommand::ForClause(clause) => return self.run_for(clause, input),
            CompoundCommand::Coprocess(inner) => drop(self.in_subshell(|shell| shell.run_command(&inner.body, input))),
            CompoundCommand::Arithmetic(sum) => drop(self.read_for_commands(&sum.expr.value)),
            CompoundCommand::ArithmeticForClause(clause) => {
                clause.initializer.iter().for_each(|sum| drop(self.read_for_commands(&sum.value)));
                self.run_branch(None, &clause.body.list, input);
            }
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                self.run_lists([&clause.0, &clause.1.list], &Input { text: None, ..input.clone() });
            }
            CompoundCommand::CaseClause(clause) => {
                self.expand(&clause.value.value);
                clause.cases.iter().flat_map(|case| &case.cmd).for_each(|body| self.run_branch(None, body, input));
            }
            CompoundCommand::IfClause(clause) => {
                self.run_branch(Some(&clause.condition), &clause.then, input);
                for other in clause.elses.iter().flatten() {
                    self.run_branch(other.condition.as_ref(), &other.body, input);
                }
            }
        }
        self.mask_since(start);
        None
    }

    /// What may or may not run.
    fn run_branch(&mut self, condition: Option<&CompoundList>, body: &CompoundList, input: &Input) {
        let start = self.plan.steps.len();
        self.run_lists(condition, input);
        self.run_lists([body], input);
        self.mask_since(start);
    }

    fn run_for(&mut self, clause: &ast::ForClauseCommand, input: &Input) -> Output {
        let mut values: Vec<String> =
            clause.values.iter().flatten().flat_map(|v| self.expand_words(&v.value)).collect();
        if values.is_empty() || values.len() > MAX_UNROLLED {
            values = vec![UNKNOWN.to_string()];
        }
        for value in values {
            self.set_variable(&clause.variable_name, Some(&value.replace(UNKNOWN_WORDS, "\u{fffc}")));
            self.run_branch(None, &clause.body.list, input);
        }
        None
    }

    fn run_simple(&mut self, command: &ast::SimpleCommand, input: &Input) -> Output {
        let start = self.plan.steps.len();
        let (mut words, mut assignments) = (Vec::new(), Vec::new());
        let mut redirections = Redirections::default();
        for item in command.prefix.iter().flat_map(|prefix| &prefix.0) {
            self.read_item(item, &mut assignments, &mut redirections);
        }
        words.extend(command.word_or_name.iter().flat_map(|name| self.expand_words(&name.value)));
        for item in command.suffix.iter().flat_map(|suffix| &suffix.0) {
            self.read_item(item, &mut words, &mut redirections);
        }
        let output = if words.is_empty() {
            assignments.iter().for_each(|assignment| self.assign(assignment));
            Some(redirections.input.take().map_or(Some(String::new()), |input| input.text)?)
        } else {
            let mut input = redirections.input.take().unwrap_or_else(|| input.clone());
            // `sh -c "$(curl …)"` takes in curl's output as surely as a pipe does.
            input.fed_by.extend(self.commands_since(start));
            self.mask_since(start);
            self.steer(&words, &input).unwrap_or_else(|| self.invoke(&words, &assignments, &input))
        };
        self.deliver(output, &redirections)
    }

    fn read_item(&mut self, item: &Item, words: &mut Vec<String>, redirections: &mut Redirections) {
        match item {
            Item::Word(word) => words.extend(self.expand_words(&word.value)),
            Item::AssignmentWord(ast::Assignment { name, value: ast::AssignmentValue::Array(items), .. }, _) => {
                items.iter().for_each(|(_, word)| drop(self.expand(&word.value)));
                words.push(format!("{name}={UNKNOWN}"));
            }
            Item::AssignmentWord(_, word) => words.push(self.expand(&word.value)),
            Item::IoRedirect(redirect) => self.redirect(redirect, redirections),
            Item::ProcessSubstitution(_, inner) => {
                self.in_subshell(|shell| shell.run_lists([&inner.list], &Input::default()));
                words.push(UNKNOWN.to_string());
            }
        }
    }

    pub(super) fn assign(&mut self, assignment: &str) {
        match assignment.split_once('=') {
            Some((name, _)) if name.ends_with('+') => self.set_variable(name.trim_end_matches('+'), None),
            Some((name, value)) => self.set_variable(name, Some(value)),
            None => {}
        }
    }

    fn redirect(&mut self, redirect: &IoRedirect, into: &mut Redirections) {
        let feed = |text| Some(Input { text, fed_by: Vec::new() });
        match redirect {
            IoRedirect::HereDocument(_, here) if here.requires_expansion => {
                into.input = feed(Some(self.expand_heredoc(&here.doc.value)));
            }
            IoRedirect::HereDocument(_, here) => into.input = feed(Some(here.doc.value.clone())),
            IoRedirect::HereString(_, word) => into.input = feed(Some(self.expand(&word.value) + "\n")),
            IoRedirect::OutputAndError(word, appends) => {
                into.files.push(Target { path: self.expand(&word.value), appends: *appends, takes_output: true });
                into.hides_output = true;
            }
            IoRedirect::File(_, IoFileRedirectKind::Read, IoFileRedirectTarget::Filename(word)) => {
                let path = self.expand(&word.value);
                into.input = feed(self.read_file(&path));
                if let Some(path) = self.locate(&path) {
                    self.record(Action::Read(path));
                }
            }
            IoRedirect::File(descriptor, kind, IoFileRedirectTarget::Filename(word)) => {
                let takes_output = descriptor.is_none_or(|descriptor| descriptor == 1);
                let appends = matches!(kind, IoFileRedirectKind::Append | IoFileRedirectKind::ReadAndWrite);
                into.files.push(Target { path: self.expand(&word.value), appends, takes_output });
                into.hides_output |= takes_output;
            }
            IoRedirect::File(_, _, IoFileRedirectTarget::ProcessSubstitution(_, inner)) => {
                self.in_subshell(|shell| shell.run_lists([&inner.list], &Input::default()));
            }
            IoRedirect::File(_, _, IoFileRedirectTarget::Fd(_) | IoFileRedirectTarget::Duplicate(_)) => {}
        }
    }

    /// Writes a command's output where it is redirected, and returns what is left for the caller.
    fn deliver(&mut self, output: Output, redirections: &Redirections) -> Output {
        for target in &redirections.files {
            self.spend(output.as_ref().map_or(0, String::len))?;
            let content = match output.clone().filter(|_| target.takes_output) {
                Some(text) if target.appends => Content::Appended(text),
                Some(text) => Content::Whole(text),
                None => Content::Unknown,
            };
            let start = self.plan.steps.len();
            self.write(&target.path, content);
            // Saving a command's log is not an edit of the project that would outdate that command.
            if output.is_none() {
                self.move_before_last_command(start);
            }
        }
        if redirections.hides_output { Some(String::new()) } else { output }
    }

    /// The shell opens a redirection before the command starts.
    fn move_before_last_command(&mut self, start: usize) {
        let outermost = self.state.via.len();
        let is_command = |action: &Action| matches!(action, Action::Run(run) if run.via.len() == outermost);
        if let Some(at) =
            (start.saturating_sub(NEARBY_STEPS)..start).rfind(|at| is_command(&self.plan.steps[*at].action))
        {
            let moved = self.plan.steps.len() - start;
            self.plan.steps[at..].rotate_right(moved);
        }
    }
}
