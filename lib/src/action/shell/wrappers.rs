//! Records one simple command, and sees through it to the commands that it starts.

use super::exits::Options;
use super::{Arguments, Input, Output, Shell, budget};
use crate::action::{Action, Invocation, UNKNOWN};

impl Shell<'_> {
    pub(super) fn invoke(&mut self, words: &[String], assignments: &[String], input: &Input) -> Output {
        if let Some(output) = self.as_its_callers(words, assignments, input) {
            return output;
        }
        self.spend(budget::of_words(words))?;
        let arguments = Arguments::parse(words);
        let invocation = Invocation {
            words: words.to_vec(),
            variables: [&self.state.exported, assignments].concat(),
            via: self.state.via.clone(),
            fed_by: input.fed_by.clone(),
            input: input.text.clone().unwrap_or_default(),
            elsewhere: self.state.elsewhere,
            through: self.state.through.clone(),
            is_projects: self.state.script.is_some(),
        };
        if self.run_builtin(words, &arguments) {
            self.record(Action::Run(invocation));
            return Some(String::new());
        }
        self.in_subshell(|shell| {
            let outer_folder = shell.state.folder.clone().filter(|_| arguments.program == "git");
            arguments.values_listed("folder").into_iter().for_each(|folder| shell.change_folder(folder));
            shell.state.exported.clone_from(&invocation.variables);
            let branches = shell.branches_acted_on(&arguments);
            shell.record_on(Action::Run(invocation), branches);
            shell.follow_git(&arguments, input);
            if shell.state.script.is_none() {
                shell.change_files(&arguments, input);
            }
            shell.state.via.push(words.to_vec());
            shell.state.elsewhere |= arguments.has_trait("elsewhere");
            let start = shell.plan.steps.len();
            shell.run_projects_script(words, &arguments);
            let output = match arguments.program {
                "git" => shell.run_alias(words, &arguments, outer_folder, input),
                _ => shell.run_wrapped(words, &arguments, input),
            };
            let is_detached = arguments.has_trait("elsewhere") && (arguments.has("-d") || arguments.has("--detach"));
            let is_forked = arguments.program == "setsid" && (arguments.has("-f") || arguments.has("--fork"));
            if is_detached || is_forked || arguments.program == "find" {
                shell.mask_since(start);
            }
            output.or_else(|| shell.printed_by(words, &arguments, input))
        })
    }

    /// Returns whether the command was one that changes the shell itself.
    fn run_builtin(&mut self, words: &[String], arguments: &Arguments) -> bool {
        match arguments.program {
            "cd" | "pushd" => match arguments.operand(0) {
                Some("-") => self.state.folder = None,
                Some(folder) => self.change_folder(folder),
                None => self.state.folder.clone_from(&self.scene.home),
            },
            "set" | "setopt" => self.state.options = self.state.options.with(&words[1..]),
            "popd" => self.state.folder = None,
            "export" | "declare" | "local" | "readonly" => {
                for assignment in arguments.operands_from(0).into_iter().filter(|word| word.contains('=')) {
                    self.assign(assignment);
                    self.state.exported.extend((arguments.program == "export").then(|| assignment.to_owned()));
                }
            }
            "read" | "unset" => {
                for name in arguments.operands_from(0) {
                    if self.spend(budget::of_words(&self.state.exported)).is_none() {
                        break;
                    }
                    self.set_variable(name, None);
                    self.state.exported.retain(|assignment| assignment.split('=').next() != Some(name));
                }
            }
            _ => return false,
        }
        true
    }

    fn change_folder(&mut self, folder: &str) {
        self.state.folder = self.locate(folder).filter(|_| !folder.contains(UNKNOWN));
    }

    fn run_wrapped(&mut self, words: &[String], arguments: &Arguments, input: &Input) -> Output {
        let is_shell = arguments.has_trait("shell");
        if is_shell {
            self.state.options = Options::default().with(&words[1..]);
        }
        if let Some(script) = arguments.values_listed("script").first() {
            return self.run_script(script, input);
        }
        match (arguments.program, arguments.wrapped) {
            ("rtk", []) if arguments.operand(0) == Some("read") => {
                self.run_words(&[&["cat".to_owned()], &words[2..]].concat(), input)
            }
            ("find", _) => self.run_find(words),
            // `python -mpip`, and `$PYTHON -m pip`.
            (program, _)
                if (program == "python" || program.contains(UNKNOWN))
                    && words.get(1).is_some_and(|word| word.starts_with("-m")) =>
            {
                let module =
                    words[1].split_once('m').map(|(_, module)| module.to_owned()).filter(|module| !module.is_empty());
                self.run_words(&module.into_iter().chain(words[2..].iter().cloned()).collect::<Vec<_>>(), input)
            }
            ("powershell" | "cmd", _) => {
                let opens_script =
                    |word: &String| ["-c", "-command", "/c", "//c"].contains(&word.to_lowercase().as_str());
                let script = words[words.iter().position(opens_script)? + 1..].join(" ");
                self.run_powershell(&script, input)
            }
            (_, []) if is_shell && !arguments.has("-n") => self.run_script(input.text.as_ref()?, &Input::default()),
            (_, []) => self.run_words(arguments.script_or_program, input),
            (_, wrapped) if arguments.has_trait("joins") => {
                let command: Vec<&str> = wrapped.iter().map(String::as_str).take_while(|word| *word != ":::").collect();
                self.run_script(&command.join(" "), input)
            }
            (_, [script, ..]) if is_shell && arguments.has("-c") => self.run_script(script, input),
            ("xargs", wrapped) => self.run_xargs(wrapped, arguments, input),
            (_, [package, rest @ ..]) if arguments.has_trait("package") => {
                let name = package.rsplit_once('@').map(|(name, _)| name).filter(|name| !name.is_empty());
                self.run_words(&[&[name.unwrap_or(package).to_owned()], rest].concat(), input)
            }
            (_, wrapped) => self.run_words(wrapped, input),
        }
    }

    /// Words that are already expanded, which may open with `NAME=value` as after `env` and `sudo`.
    pub(super) fn run_words(&mut self, words: &[String], input: &Input) -> Output {
        let is_assignment = |word: &String| {
            word.split_once('=').is_some_and(|(name, _)| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
        };
        let (assignments, command) = words.split_at(words.iter().position(|word| !is_assignment(word))?);
        self.invoke(command, assignments, input)
    }

    fn run_xargs(&mut self, wrapped: &[String], arguments: &Arguments, input: &Input) -> Output {
        let unknown = UNKNOWN.to_string();
        let marker = arguments.values_of("-I").first().copied().or(arguments.has("-i").then_some("{}"));
        let mut words = wrapped.to_vec();
        match (marker.filter(|marker| !marker.is_empty()), &input.text) {
            (Some(marker), _) => words.iter_mut().for_each(|word| *word = word.replace(marker, &unknown)),
            (None, Some(text)) => words.extend(self.split(text)),
            (None, None) => words.push(unknown),
        }
        self.run_words(&words, &Input::default());
        if wrapped.first().is_some_and(|program| program == "rm") {
            self.delete_found(&input.fed_by);
        }
        None
    }
}
