//! A step that a check stopped, as a user would name it and as a fingerprint's example.

use super::outline::Outliner;
use super::{CommandCheck, Example, ExampleStep, Fingerprint, HOW_TO_PROVE, Judge, List, Moment, globs};
use crate::action::{Action, ChangeKind, MessageKind};
use crate::base::redact::redact;
use crate::base::text::clip;

const MAX_EXAMPLE_CHARACTERS: usize = 400;

impl Moment<'_> {
    /// Whether the step is, or is done by, one of these commands, or changes or runs in one of these paths.
    pub fn is_among(&self, commands_or_paths: &[String]) -> bool {
        let commands = CommandCheck { forbid: List(commands_or_paths.to_vec()), ..CommandCheck::default() };
        let run = self.earlier.iter().chain([self.step]).rfind(|step| matches!(step.action, Action::Run(_)));
        let is_listed =
            |step| commands.violation(&Moment::all(std::slice::from_ref(step), self.scene, self.history)[0]);
        let is_run_there = || {
            self.step.folder != self.scene.root
                && globs::any_match(commands_or_paths, &self.step.folder, true, self.scene)
        };
        run.and_then(is_listed).is_some()
            || self.paths_read().iter().any(|path| globs::match_read(commands_or_paths, path, self.scene))
            || matches!(&self.step.action, Action::Use(tool) if commands_or_paths.iter().any(|it| tool.is_named(it)))
            || (matches!(self.step.action, Action::Run(_)) && is_run_there())
            || matches!(&self.step.action, Action::Change(change)
                if globs::any_match(commands_or_paths, &change.path, change.is_folder, self.scene))
    }

    /// The step's command without the values that may be secrets, if it is one.
    pub fn outlined(&self, fingerprint: &Fingerprint) -> Option<String> {
        let Action::Run(run) = &self.step.action else { return None };
        Some(Outliner::new(self.scene, &[], fingerprint.commands().collect()).of(run, &self.step.folder).text())
    }

    /// A violation as it may be written down. Of what it quotes, only what the rule or the path holds too is kept.
    pub fn as_record(&self, violation: &str, fingerprint: &Fingerprint) -> String {
        let violation = violation.trim_end_matches(HOW_TO_PROVE);
        let own = match &self.step.action {
            Action::Run(run) => return violation.replace(&run.text(), &self.outlined(fingerprint).unwrap_or_default()),
            // Without a content check, only paths are quoted.
            Action::Change(_)
                if !["it adds", "it removes", "it changes the part"].iter().any(|it| violation.starts_with(it)) =>
            {
                return violation.to_owned();
            }
            Action::Read(_) | Action::Use(_) => return violation.to_owned(),
            Action::Change(change) => self.scene.show(&change.path),
            _ => String::new(),
        };
        let known =
            format!("{own} {} {}", fingerprint.describe(), serde_json::json!(fingerprint.checks)).to_lowercase();
        let is_free = |word: &str| word.len() > 5 && !known.contains(&word.to_lowercase());
        let part = |(at, part): (usize, &str)| {
            let has_value = at % 2 == 1 && part.split(|c: char| !c.is_ascii_alphanumeric()).any(is_free);
            if has_value { "…".to_owned() } else { part.to_owned() }
        };
        violation.split('`').enumerate().map(part).collect::<Vec<_>>().join("`")
    }

    /// The step, redacted. Of a file or a reply it keeps only the line that the violation quotes.
    pub fn as_example(&self, violation: &str, fingerprint: &Fingerprint, has_conditions: bool) -> Option<Example> {
        let fit = |text: &str| clip(&redact(text), MAX_EXAMPLE_CHARACTERS);
        let quoted = violation.split('`').nth(1).unwrap_or(violation);
        let line_in = |text: &str, old: &str| {
            text.lines().filter(|line| line.contains(quoted)).take(20).find(|line| !old.contains(line)).map(fit)
        };
        let step = match &self.step.action {
            Action::Run(_) => {
                let folder = self.scene.relative(&self.step.folder).filter(|it| has_conditions && !it.is_empty());
                let opening = folder.and_then(|it| Some(format!("cd {} && ", shlex::try_quote(&it).ok()?)));
                ExampleStep::Shell(fit(&(opening.unwrap_or_default() + &self.outlined(fingerprint)?)))
            }
            Action::Change(change) => {
                let path = fit(&self.scene.show(&change.path));
                let line = self.revision().and_then(|it| line_in(&it.after, &it.before)).unwrap_or_default();
                match change.kind {
                    ChangeKind::Create => ExampleStep::Write { path, content: line },
                    ChangeKind::Edit => ExampleStep::Edit { path, old: "before".to_owned(), new: line },
                    ChangeKind::Delete => ExampleStep::Shell(format!("rm {}", shlex::try_quote(&path).ok()?)),
                }
            }
            Action::Message(message) if message.of == MessageKind::Commit => ExampleStep::Commit(fit(&message.text)),
            Action::Read(path) => ExampleStep::Read(fit(&self.scene.show(path))),
            // Its input may hold a secret of no known shape.
            Action::Use(tool) => ExampleStep::Tool { name: fit(&tool.name), input: serde_json::Value::Null },
            Action::Message(_) => return None,
            Action::Reply(text) => ExampleStep::Reply(line_in(text, "")?),
        };
        // An example is played with no branch.
        Some(match (self.step.branches.first().filter(|_| has_conditions), step) {
            (Some(branch), ExampleStep::Shell(line)) => {
                ExampleStep::Shell(format!("git switch {} && {line}", shlex::try_quote(&fit(branch)).ok()?)).into()
            }
            (_, step) => step.into(),
        })
    }
}
