//! The way that a project's script takes through its branches and functions, as far as its arguments tell.

use std::rc::Rc;

use brush_parser::ast::{self, Command, CommandPrefixOrSuffixItem as Item, CompoundCommand, CompoundList};

use crate::action::UNKNOWN;
use crate::action::shell::{Input, Output, Shell, budget, pieces, tools};
use crate::base::wildcard;

/// Their exit code is an answer, where that of other commands is taken to be 0.
const QUESTIONS: [&str; 11] = ["[", "test", "command", "which", "type", "hash", "grep", "rg", "diff", "cmp", "pgrep"];

impl Shell<'_> {
    /// Whether the rest of the script or function is not reached.
    pub(in crate::action::shell) fn has_left(&self) -> bool {
        self.state.script.as_ref().is_some_and(|script| script.has_exited || script.has_returned)
    }

    /// Whether a command before `&&` or `||` succeeds, if that can be told.
    pub(in crate::action::shell) fn presumes(&mut self, pipeline: &ast::Pipeline) -> Option<bool> {
        let is_question = match pipeline.seq.last()? {
            Command::Simple(command) => command.word_or_name.as_ref().is_some_and(|name| {
                let is_function = self.state.script.as_ref().is_some_and(|it| it.functions.contains_key(&name.value));
                is_function || QUESTIONS.contains(&tools::program(&name.value))
            }),
            Command::Compound(command, _) => matches!(command, CompoundCommand::Arithmetic(_)),
            _ => false,
        };
        if is_question || pipeline.bang { self.answer(pipeline) } else { Some(true) }
    }

    /// Of a comparison of known words.
    fn answer(&mut self, pipeline: &ast::Pipeline) -> Option<bool> {
        let (written, is_pattern): (Vec<String>, bool) = match &pipeline.seq[..] {
            [Command::Simple(command)] if QUESTIONS[..2].contains(&&*command.word_or_name.as_ref()?.value) => {
                let word = |item: &Item| if let Item::Word(word) = item { Some(word.value.clone()) } else { None };
                (command.suffix.as_ref()?.0.iter().filter_map(word).filter(|word| word != "]").collect(), false)
            }
            // Our tokens pass `[[` off as a sum.
            [Command::Compound(CompoundCommand::Arithmetic(test), _)] => {
                (words_of(test.expr.value.strip_prefix("[[")?)?, true)
            }
            _ => return None,
        };
        let words: Vec<String> = written.iter().map(|word| self.known(word)).collect::<Option<_>>()?;
        let is_same = |text: &str, other: &str| if is_pattern { wildcard::matches(other, text) } else { text == other };
        let holds = match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["-z", text] => text.is_empty(),
            ["-n", text] => !text.is_empty(),
            [text, "=" | "==" | "-eq", other] => is_same(text, other),
            [text, "!=" | "-ne", other] => !is_same(text, other),
            _ => return None,
        };
        Some(holds != pipeline.bang)
    }

    fn known(&mut self, word: &str) -> Option<String> {
        (!word.contains(['(', '`'])).then(|| self.expand(word)).filter(|text| !text.contains(UNKNOWN))
    }

    /// Runs the one branch that is sure to be taken. `None` for a command that has no branches.
    pub(in crate::action::shell) fn take_branch(&mut self, command: &CompoundCommand, input: &Input) -> Option<Output> {
        let taken = match command {
            CompoundCommand::IfClause(clause) => self.branch_of_if(clause),
            CompoundCommand::CaseClause(clause) => self.branch_of_case(clause),
            CompoundCommand::WhileClause(_) | CompoundCommand::UntilClause(_) => None,
            _ => return None,
        };
        match taken {
            Some(list) => Some(self.run_lists(list, input)),
            None => {
                self.pass_over(&command.to_string());
                Some(None)
            }
        }
    }

    fn branch_of_if<'c>(&mut self, clause: &'c ast::IfClauseCommand) -> Option<Option<&'c CompoundList>> {
        let others = clause.elses.iter().flatten().map(|other| (other.condition.as_ref(), &other.body));
        for (condition, body) in [(Some(&clause.condition), &clause.then)].into_iter().chain(others) {
            let holds = match condition.map(|list| &list.0[..]) {
                None => true,
                Some([only]) if only.0.additional.is_empty() => self.answer(&only.0.first)?,
                Some(_) => return None,
            };
            if holds {
                return Some(Some(body));
            }
        }
        Some(None)
    }

    fn branch_of_case<'c>(&mut self, clause: &'c ast::CaseClauseCommand) -> Option<Option<&'c CompoundList>> {
        let value = self.known(&clause.value.value)?;
        for case in &clause.cases {
            for pattern in &case.patterns {
                if wildcard::matches(&self.known(&pattern.value)?, &value) {
                    return Some(case.cmd.as_ref());
                }
            }
        }
        Some(None)
    }

    /// What may or may not run leaves unknown whatever it may set.
    pub(in crate::action::shell) fn pass_over(&mut self, text: &str) {
        self.spend(text.len());
        let words = || text.split(|letter: char| !letter.is_alphanumeric() && !"_=".contains(letter));
        for (name, _) in words().filter_map(|word| word.split_once('=')) {
            self.set_variable(name, Some(&UNKNOWN.to_string()));
        }
        if let Some(script) = self.state.script.as_mut() {
            script.parameters.take_if(|_| words().any(|word| word == "shift"));
            // It may be how the script deals with what it was asked for.
            let was_asked = script.parameters.as_ref().is_none_or(|all| all.len() > 1);
            script.has_exited |= was_asked && (text.contains("exit 0") || words().any(|word| word == "exec"));
        }
    }

    pub(in crate::action::shell) fn define(&mut self, function: &ast::FunctionDefinition) {
        let known = self.state.script.as_ref().map_or(0, |script| budget::of_words(script.functions.keys()));
        let is_affordable = self.spend(known + function.to_string().len()).is_some();
        let Some(script) = self.state.script.as_mut().filter(|_| is_affordable) else { return };
        Rc::make_mut(&mut script.functions).insert(function.fname.value.clone(), function.body.0.clone().into());
    }

    /// For a function, or a word that moves the script on. `None` for any other command.
    pub(in crate::action::shell) fn steer(&mut self, words: &[String], input: &Input) -> Option<Output> {
        let script = self.state.script.as_mut()?;
        match words[0].as_str() {
            "exit" => script.has_exited = true,
            "return" => script.has_returned = true,
            "shift" => match script.parameters.as_mut().filter(|all| words.len() == 1 && all.len() > 1) {
                Some(all) => drop(all.remove(1)),
                None => script.parameters = None,
            },
            "exec" if words.len() > 1 => {
                let output = self.run_words(&words[1..], input);
                self.state.script.as_mut()?.has_exited = true;
                return Some(output);
            }
            name => {
                let functions = script.functions.clone();
                let body = functions.get(name)?;
                let outer = script.parameters.replace(words.to_vec());
                let output = self.run_compound(body, input);
                let script = self.state.script.as_mut()?;
                (script.parameters, script.has_returned) = (outer, false);
                return Some(output);
            }
        }
        Some(Some(String::new()))
    }

    /// `$1`, `$#` or `$@`.
    pub(in crate::action::shell) fn parameter(&self, name: &str) -> Option<String> {
        let script = self
            .state
            .script
            .as_ref()
            .filter(|_| name.starts_with(|c: char| c.is_ascii_digit() || "#@*".contains(c)))?;
        let Some(all) = &script.parameters else { return Some(UNKNOWN.to_string()) };
        Some(match name.parse::<usize>() {
            Ok(at) => all.get(at).cloned().unwrap_or_default(),
            Err(_) if name == "#" => (all.len() - 1).to_string(),
            Err(_) => all[1..].join(" "),
        })
    }
}

/// As written. `None` for more than a comparison has.
fn words_of(mut text: &str) -> Option<Vec<String>> {
    let mut words = Vec::new();
    while !text.trim().is_empty() {
        let start = text.trim_start();
        text = pieces::after_word(start, 0).ok().filter(|_| words.len() < 3)?;
        words.push(start[..start.len() - text.len()].to_owned());
    }
    Some(words)
}
