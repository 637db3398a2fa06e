//! Fingerprints and their checks: from the steps of a call to the ways in which they break a rule.

mod command;
mod commit;
mod content;
mod features;
mod fingerprint;
pub mod gate;
mod globs;
pub mod history;
mod hunks;
mod illustrate;
mod language;
mod list;
mod order;
pub mod outline;
mod parts;
mod path;
mod pattern;
mod phrase;
mod regions;
mod reply;
mod retell;
pub mod success;
mod text;
mod tool;

#[cfg(test)]
mod tests;

use std::cell::{Cell, OnceCell};
use std::path::PathBuf;
use std::rc::Rc;

pub use command::CommandCheck;
pub use commit::CommitCheck;
pub use content::{ContentCheck, Tests};
pub use features::{Feature, prose_of};
pub use fingerprint::{Example, ExampleStep, Examples, Fingerprint};
use history::History;
pub use list::List;
pub use order::{HOW_TO_PROVE, OrderCheck};
pub use parts::{Item, Parts, Role, Slot};
pub use path::{Access, PathCheck};
pub use pattern::{Pattern, subjects as subjects_of_patterns};
pub use regions::Region;
pub use reply::ReplyCheck;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use text::{Position, TextTest};
pub use tool::ToolCheck;

use crate::action::shell::tools;
use crate::action::world::Scene;
use crate::action::{Action, Revision, Step};
use crate::base::wildcard;
use crate::rules::key::Subject;

/// The format in brief, for a model that is to write a fingerprint.
pub const FINGERPRINT_HELP: &str = include_str!("../../../data/fingerprint_help.txt");

/// What every kind of check can do.
pub trait Judge {
    /// The steps that it may object to.
    fn subjects(&self) -> Vec<Subject>;
    /// Its lists, by which a repeat, an addition or a reversal of it is told.
    fn lists(&mut self) -> Vec<(Role, Slot<'_>)>;
    /// How the step breaks the check, as a phrase for the agent.
    fn violation(&self, moment: &Moment) -> Option<String>;
    /// What it stops, as a phrase for the user.
    fn describe(&self) -> String;
    fn validate(&self) -> Result<(), Fault>;
}

/// Declares the kinds of check. A new kind is a module that implements [`Judge`], and a line below.
macro_rules! kinds {
    ($($key:ident: $variant:ident($check:ty),)*) => {
        #[derive(Clone, Debug, PartialEq)]
        pub enum Kind {
            $($variant($check),)*
        }

        impl Kind {
            pub fn judge(&self) -> &dyn Judge {
                match self {
                    $(Kind::$variant(check) => check,)*
                }
            }

            fn judge_mut(&mut self) -> &mut dyn Judge {
                match self {
                    $(Kind::$variant(check) => check,)*
                }
            }
        }

        $(impl From<$check> for Check {
            fn from(check: $check) -> Self {
                Check { kind: Kind::$variant(check), when: When::default() }
            }
        })*

        /// One kind of check, and optionally `when` it applies.
        #[derive(Default, Serialize, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields, expecting = "a check, such as `command: {forbid: pip}`")]
        struct WrittenCheck {
            $(#[serde(skip_serializing_if = "Option::is_none")] $key: Option<$check>,)*
            #[serde(skip_serializing_if = "is_default")]
            when: When,
        }

        impl TryFrom<WrittenCheck> for Check {
            type Error = &'static str;

            fn try_from(written: WrittenCheck) -> Result<Self, Self::Error> {
                let mut kinds = [$(written.$key.map(Kind::$variant),)*].into_iter().flatten();
                match (kinds.next(), kinds.next()) {
                    (Some(kind), None) => Ok(Check { kind, when: written.when }),
                    _ => Err(concat!("each entry of `checks` needs exactly one of:", $(" `", stringify!($key), "`",)*)),
                }
            }
        }

        impl From<Check> for WrittenCheck {
            fn from(check: Check) -> Self {
                let written = WrittenCheck { when: check.when, ..Self::default() };
                match check.kind {
                    $(Kind::$variant(check) => WrittenCheck { $key: Some(check), ..written },)*
                }
            }
        }
    };
}

kinds! {
    command: Command(CommandCheck),
    commit: Commit(CommitCheck),
    path: Path(PathCheck),
    content: Content(ContentCheck),
    reply: Reply(ReplyCheck),
    order: Order(OrderCheck),
    tool: Tool(ToolCheck),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "WrittenCheck", into = "WrittenCheck")]
pub struct Check {
    pub kind: Kind,
    pub when: When,
}

/// Where a check applies. Each entry is a glob.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct When {
    #[serde(skip_serializing_if = "is_default")]
    pub branch: List<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub not_branch: List<String>,
    /// Where a command runs.
    #[serde(skip_serializing_if = "is_default")]
    pub folder: List<String>,
    /// Excuses a command that runs in one of these places, or that names only paths in them.
    #[serde(skip_serializing_if = "is_default")]
    pub not_in: List<String>,
}

/// A step, with what came before it.
pub struct Moment<'a> {
    pub scene: &'a Scene<'a>,
    pub history: &'a History,
    pub step: &'a Step,
    earlier: &'a [Step],
    revision: OnceCell<Option<Rc<Revision>>>,
    paths_read: OnceCell<Vec<PathBuf>>,
    /// The bytes of revisions that the moments of this call may still keep.
    room: Rc<Cell<usize>>,
}

/// Why a fingerprint is refused. `about` is the text at fault, by which its line is found.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub about: String,
    pub reason: String,
}

impl Fault {
    fn new(about: &str, reason: impl Into<String>) -> Self {
        Self { about: about.to_owned(), reason: reason.into() }
    }
}

impl<'a> Moment<'a> {
    pub fn all(steps: &'a [Step], scene: &'a Scene, history: &'a History) -> Vec<Self> {
        let room = Rc::new(Cell::new(32 << 20));
        let moment = |(at, step)| Moment {
            scene,
            history,
            step,
            earlier: &steps[..at],
            revision: OnceCell::new(),
            paths_read: OnceCell::new(),
            room: room.clone(),
        };
        steps.iter().enumerate().map(moment).collect()
    }

    fn paths_read(&self) -> &[PathBuf] {
        self.paths_read.get_or_init(|| self.step.paths_read(self.scene))
    }

    /// Reads the changed file once, however many checks ask, as long as there is room to keep it.
    fn revision(&self) -> Option<Rc<Revision>> {
        let Action::Change(change) = &self.step.action else { return None };
        if let Some(kept) = self.revision.get() {
            return kept.clone();
        }
        let revision = change.revision(self.scene.world).map(Rc::new);
        let bytes = revision.as_ref().map_or(0, |it| it.before.len() + it.after.len());
        let Some(left) = self.room.get().checked_sub(bytes) else { return revision };
        self.room.set(left);
        self.revision.get_or_init(|| revision).clone()
    }
}

impl Check {
    pub fn violation(&self, moment: &Moment) -> Option<String> {
        self.when.holds(moment).then(|| self.kind.judge().violation(moment))?
    }

    pub fn describe(&self) -> String {
        let conditions = [
            (", only on", &self.when.branch),
            (", but not on", &self.when.not_branch),
            (", only in", &self.when.folder),
            (", but not in", &self.when.not_in),
        ];
        conditions.iter().fold(self.kind.judge().describe(), |text, (word, globs)| text + &clause(word, globs))
    }

    fn validate(&self) -> Result<(), Fault> {
        globs::validate(&[&self.when.branch, &self.when.not_branch, &self.when.folder, &self.when.not_in])?;
        self.kind.judge().validate()
    }
}

impl When {
    pub fn holds(&self, moment: &Moment) -> bool {
        let listed = |globs: &[String], branch: &str| globs.iter().any(|glob| wildcard::matches(glob, branch));
        let fits = |branch: &String| {
            (self.branch.is_empty() || listed(&self.branch, branch)) && !listed(&self.not_branch, branch)
        };
        let any_branch = self.branch.is_empty() && self.not_branch.is_empty();
        (any_branch || moment.step.branches.iter().any(fits))
            && (self.folder.is_empty() || globs::any_match(&self.folder, &moment.step.folder, true, moment.scene))
            && (self.not_in.is_empty() || !globs::hold_step(&self.not_in, moment.step, moment.scene))
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// `a`, `b` or `c`, cut short when there are many.
fn either(items: &[String]) -> String {
    const SHOWN: usize = 4;
    let name = |item: &String| match item.strip_prefix('@').filter(|role| !tools::role(role).is_empty()) {
        Some(role) => format!("the {role}"),
        None => format!("`{item}`"),
    };
    let quoted: Vec<String> = items.iter().take(SHOWN).map(name).collect();
    match quoted.split_last() {
        _ if items.len() > SHOWN => format!("{} or {} more", quoted.join(", "), items.len() - SHOWN),
        Some((last, others)) if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => quoted.concat(),
    }
}

/// The word and its items, or nothing when there are none.
fn clause(word: &str, items: &[String]) -> String {
    if items.is_empty() { String::new() } else { format!("{word} {}", either(items)) }
}
