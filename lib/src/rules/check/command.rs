//! The `command` check: what a shell call would run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::pattern::{self, Pattern};
use super::text::{Text, describe_all};
use super::{Fault, Judge, List, Moment, PathCheck, Role, Slot, Subject, TextTest, clause, either, is_default};
use crate::action::shell::Arguments;
use crate::action::{Action, Invocation, UNKNOWN, UNKNOWN_WORDS, absolute};
use crate::base::wildcard;

const MAX_FED_FILES: usize = 8;
/// So many programs that are kept from one file stand for every way of reading it.
const READERS_OF_A_FILE: usize = 3;
/// A few that are kept from `*.py` may be a rule about which tool to read with.
const READERS_OF_A_KIND: usize = 10;

/// Looks at every simple command. Each entry is a pattern, written like the command.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map with `forbid`, or with `for` and `require`")]
pub struct CommandCheck {
    #[serde(skip_serializing_if = "is_default")]
    pub forbid: List<String>,
    /// The commands that must match one of `require`.
    #[serde(rename = "for", skip_serializing_if = "is_default")]
    pub subject: List<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub require: List<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub except: List<String>,
    /// What to run instead. It excuses nothing.
    #[serde(skip_serializing_if = "is_default")]
    pub prefer: List<String>,
    /// Only a command whose arguments or input pass one of these tests counts.
    #[serde(rename = "if", skip_serializing_if = "is_default")]
    pub condition: List<TextTest>,
    #[serde(skip_serializing_if = "is_default")]
    pub unless: List<TextTest>,
}

impl CommandCheck {
    /// Whether it forbids every use of one of these patterns.
    pub fn rules_out(&self, patterns: &[String]) -> bool {
        let covered = |texts: &[String], other: &Pattern| Pattern::all(texts).any(|own| own.covers(other));
        self.has_no_tests()
            && Pattern::all(patterns).any(|other| covered(&self.forbid, &other) && !covered(&self.except, &other))
    }

    /// What it comes to, where it is a list of reading programs.
    pub fn as_a_ban_on_reading(&self) -> Option<PathCheck> {
        let is_unqualified = self.prefer.is_empty() && self.except.is_empty() && self.has_no_tests();
        let patterns: Vec<Pattern> = is_unqualified.then(|| Pattern::all(&self.forbid))?.collect();
        let mut reads: Vec<_> = patterns.iter().filter_map(Pattern::as_a_read).map(|(by, file)| (file, by)).collect();
        reads.sort_unstable();
        reads.dedup();
        let banned = reads.chunk_by(|a, b| a.0 == b.0).filter_map(|readers| {
            let file = readers[0].0;
            let needed = if wildcard::is_plain(file) { READERS_OF_A_FILE } else { READERS_OF_A_KIND };
            // In a glob, one slash is the project's root, and a star stays within a folder.
            let glob = file.strip_suffix('*').filter(|folder| folder.ends_with('/')).unwrap_or(file);
            (readers.len() >= needed).then(|| if glob.starts_with('/') { format!("/{glob}") } else { glob.to_owned() })
        });
        Some(PathCheck::against_reading(banned.collect())).filter(|check| !check.forbid.is_empty())
    }

    pub fn has_no_tests(&self) -> bool {
        self.condition.is_empty() && self.unless.is_empty()
    }

    fn by_its_patterns(&self, run: &Invocation, moment: &Moment) -> Option<String> {
        // The tool that the user prefers may not exist in a container, and a project's script has made its own choice.
        if (run.elsewhere || run.is_projects) && !self.prefer.is_empty() {
            return None;
        }
        let found = if self.is_forbidden(run) {
            run.told()
        } else if !run.is_projects && self.lacks_requirement(run) {
            format!("{} without {}", run.told(), either(&self.require))
        } else {
            return None;
        };
        let is_excused = Pattern::all(&self.except).any(|except| except.matches_with_wrappers(run));
        (!is_excused && (self.has_no_tests() || self.objects_to(&given_text(run, moment))))
            .then(|| found + &self.tests())
    }

    fn objects_to(&self, text: &str) -> bool {
        let passes = |tests: &[TextTest]| tests.iter().any(|test| test.in_any_case().holds(Text::plain(text, false)));
        // What is not known may hold the excuse.
        (self.condition.is_empty() || passes(&self.condition))
            && (self.unless.is_empty() || !(passes(&self.unless) || text.contains(UNKNOWN)))
    }

    fn tests(&self) -> String {
        let given = [("with", &self.condition), ("without", &self.unless)].into_iter().filter(|it| !it.1.is_empty());
        given.map(|(word, tests)| format!(" {word} {}", describe_all(tests))).collect()
    }

    fn is_forbidden(&self, run: &Invocation) -> bool {
        // Where another tool is wanted, a dry run is still a use of the wrong one.
        let is_wrong_tool = || !self.prefer.is_empty() && pattern::is_dry_run(&run.words);
        Pattern::all(&self.forbid).any(|forbid| {
            forbid.matches(run)
                && (forbid.is_whole_program() || forbid.is_carried_out(run) || is_wrong_tool())
                && (!self.condition.is_empty() || forbid.reaches(run))
        })
    }

    fn lacks_requirement(&self, run: &Invocation) -> bool {
        Pattern::all(&self.subject).any(|subject| subject.is_carried_out(run))
            && !Pattern::all(&self.require).any(|required| required.matches_with_wrappers(run))
            && !run.words.iter().any(|word| word == UNKNOWN_WORDS || word == "--version")
    }
}

/// Its arguments, its input, and the files that it is fed or told to take in.
fn given_text(run: &Invocation, moment: &Moment) -> String {
    let fed =
        run.fed_by.last().map(|words| Arguments::parse(words)).filter(|it| it.program == "cat" && run.input.is_empty());
    let named = Arguments::parse(&run.words).values_listed("input").into_iter().filter(|_| !run.elsewhere);
    let files = named.chain(fed.iter().flat_map(|cat| cat.operands_from(0))).take(MAX_FED_FILES);
    let texts = files.filter_map(|file| moment.text_of(&absolute(&moment.step.folder, file)));
    [run.words[1..].join(" "), run.input.clone()]
        .into_iter()
        .chain(texts)
        .filter(|it| !it.is_empty())
        .collect::<Vec<_>>()
        .join("\n")
}

impl Judge for CommandCheck {
    fn subjects(&self) -> Vec<Subject> {
        let reading = self.as_a_ban_on_reading().map(|check| check.subjects()).unwrap_or_default();
        [pattern::subjects(&self.forbid), pattern::subjects(&self.subject), reading].concat()
    }

    fn lists(&mut self) -> Vec<(Role, Slot<'_>)> {
        vec![
            (Role::Forbid, Slot::Names(&mut self.forbid)),
            (Role::Condition, Slot::Names(&mut self.subject)),
            (Role::Require, Slot::Names(&mut self.require)),
            (Role::Except, Slot::Names(&mut self.except)),
            (Role::Prefer, Slot::Names(&mut self.prefer)),
            (Role::Condition, Slot::Tests(&mut self.condition)),
            (Role::Except, Slot::Tests(&mut self.unless)),
        ]
    }

    fn violation(&self, moment: &Moment) -> Option<String> {
        let run = if let Action::Run(run) = &moment.step.action { self.by_its_patterns(run, moment) } else { None };
        run.or_else(|| (!moment.paths_read().is_empty()).then(|| self.as_a_ban_on_reading()?.violation(moment))?)
    }

    fn describe(&self) -> String {
        let lacking = format!("{} without {}", either(&self.subject), either(&self.require));
        let parts =
            [(!self.forbid.is_empty()).then(|| either(&self.forbid)), (!self.subject.is_empty()).then_some(lacking)];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" and ") + &self.tests() + &clause(" except", &self.except)
    }

    fn validate(&self) -> Result<(), Fault> {
        if self.subject.is_empty() != self.require.is_empty() || (self.forbid.is_empty() && self.require.is_empty()) {
            return Err(Fault::new("command", "a command check needs `forbid`, or both `for` and `require`"));
        }
        self.condition.iter().chain(self.unless.iter()).try_for_each(|test| test.validate("command"))?;
        pattern::validate(&[&self.forbid, &self.subject, &self.require, &self.except, &self.prefer])
    }
}
