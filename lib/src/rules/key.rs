//! What a rule is found by in a shelf's index. Any change here raises the index's `REVISION`.

use crate::action::shell::tools;
use crate::action::{Action, Step};
use crate::rules::id::RuleId;

/// The steps that a check looks at.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    Change,
    Read,
    Tool,
    Message,
    AnyProgram,
    Program(String),
    Stop,
}

impl Subject {
    pub fn program(word: &str) -> Self {
        Self::Program(tools::program(word).to_owned())
    }

    pub fn of_step(step: &Step) -> Vec<Self> {
        match &step.action {
            Action::Run(run) => {
                let program = run.words.first().map_or("", String::as_str);
                let reading = tools::way_of_reading(program).map(|_| Self::Read);
                [Self::program(program), Self::AnyProgram].into_iter().chain(reading).collect()
            }
            Action::Read(_) => vec![Self::Read],
            Action::Use(_) => vec![Self::Tool],
            Action::Change(_) => vec![Self::Change],
            Action::Message(_) => vec![Self::Message],
            Action::Reply(_) => vec![Self::Stop],
        }
    }
}

/// All but `Name` and `Problem` find active rules only.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Key {
    /// It has a check in force that such a step could break.
    Watches(Subject),
    /// It checks such steps, or asks for that program.
    About(Subject),
    /// Its id, `uid` or file name, in lower case.
    Name(String),
    /// Its whole description.
    Wording(String),
    Overrides(RuleId),
    /// It is a line of that subfolder's own instruction file.
    Folder(String),
    /// It is a line of a file, which a host may load by itself.
    CitesAFile,
    HasOrderCheck,
    Reworded,
    Problem,
    /// These two take a sentence reader, so an index that a verdict has built lacks them.
    Word(String),
    FillsProfile,
}

/// The keys of the checks that these steps could break.
pub fn watching(steps: &[Step]) -> std::collections::BTreeSet<Key> {
    steps.iter().flat_map(Subject::of_step).map(Key::Watches).collect()
}
