//! Fingerprints and their checks: from the steps of a call to the ways in which they break a rule.

mod command;
mod commit;
mod content;
mod features;
mod file_part;
mod fingerprint;
pub mod gate;
mod globs;
pub mod history;
mod hunks;
mod illustrate;
mod language;
mod list;
mod moment;
mod order;
pub mod outline;
mod pairs;
mod parts;
mod path;
mod pattern;
mod phrase;
mod regions;
mod reply;
mod retell;
pub mod success;
mod syntax;
mod text;
mod tool;
mod when;

#[cfg(test)]
mod tests;

pub use command::CommandCheck;
pub use commit::CommitCheck;
pub use content::{ContentCheck, Tests};
pub use features::{Feature, prose_of};
pub use fingerprint::{Example, ExampleStep, Examples, Fingerprint};
pub use list::List;
pub use moment::{Moment, Place};
pub use order::{HOW_TO_PROVE, OrderCheck};
pub use parts::{Item, Parts, Role, Slot};
pub use path::{Access, PathCheck};
pub use pattern::{Pattern, subjects as subjects_of_patterns};
pub use regions::Region;
pub use reply::ReplyCheck;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use syntax::SyntaxCheck;
pub use text::{Position, TextTest};
pub use tool::ToolCheck;
pub use when::When;

use crate::action::shell::tools;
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
    syntax: Syntax(SyntaxCheck),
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

/// Why a fingerprint is refused. `about` is the text at fault, by which its line is found.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub about: String,
    pub reason: String,
    /// Nothing is known against the fingerprint: the machine failed to test it.
    pub is_untested: bool,
}

impl Fault {
    fn new(about: &str, reason: impl Into<String>) -> Self {
        Self { about: about.to_owned(), reason: reason.into(), is_untested: false }
    }

    fn untested(reason: &str) -> Self {
        Self { is_untested: true, ..Self::new("syntax", reason) }
    }
}

impl Check {
    pub fn violation(&self, moment: &Moment) -> Option<String> {
        let violation = self.when.is_in_place(moment).then(|| self.kind.judge().violation(moment))??;
        let carried = self.when.has_its_files(moment).then(|| self.when.carried(moment))?;
        let (what, advice) = violation.split_at(violation.trim_end_matches(HOW_TO_PROVE).len());
        let carried = carried.map(|path| format!(", which takes `{}` along", moment.scene.show(path)));
        Some([what, &carried.unwrap_or_default(), advice].concat())
    }

    pub fn describe(&self) -> String {
        self.kind.judge().describe() + &self.when.describe()
    }

    fn validate(&self) -> Result<(), Fault> {
        self.when.validate()?;
        self.kind.judge().validate()
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// `a`, `b` or `c`, cut short when there are many.
fn either(items: &[String]) -> String {
    const SHOWN: usize = 4;
    let name = |item: &String| match item.strip_prefix('@').filter(|role| !tools::role(role).is_empty()) {
        Some("sql") => "a database client".to_owned(),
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
