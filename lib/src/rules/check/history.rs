//! What a session has done so far, as far as order checks care.

use std::cell::LazyCell;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::action::{Action, Invocation, Step};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Deed {
    /// The user spoke.
    Turn,
    /// A command succeeded.
    Ran(Invocation),
    /// A command may have: it has not ended, or its line hid the exit code and the output does not tell.
    Unproven(Invocation),
    /// A runner failed, which outdates its earlier passes.
    Failed(Invocation),
    Edited(PathBuf),
    /// Noted as it is tried, and only while a rule is about reads. So a file that is missing traps nobody.
    Read(PathBuf),
}

impl Deed {
    pub fn of(step: &Step) -> Option<Self> {
        match &step.action {
            Action::Run(run) => Some(Deed::Ran(run.clone())),
            Action::Change(change) if !change.is_folder => Some(Deed::Edited(change.path.clone())),
            _ => None,
        }
    }

    /// A step as it stands when a later one of the same call runs.
    pub fn before(step: &Step, later: &Step) -> Option<Self> {
        Self::of(step).map(|deed| match deed {
            Deed::Ran(run) if !step.exit.guards(&later.exit) => Deed::Unproven(run),
            deed => deed,
        })
    }

    pub fn command(&self) -> Option<&Invocation> {
        if let Deed::Ran(run) | Deed::Unproven(run) = self { Some(run) } else { None }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Past {
    pub deeds: Vec<Deed>,
    /// The deeds go back to the start of the session, so what is not among them did not happen.
    pub is_whole: bool,
}

type Lazy = LazyCell<Past, Box<dyn FnOnce() -> Past>>;

/// A session's past, fetched only if a check asks for it.
pub struct History {
    past: Lazy,
    latest: Option<Lazy>,
}

impl History {
    pub fn from(fetch: impl FnOnce() -> Past + 'static) -> Self {
        Self { past: LazyCell::new(Box::new(fetch)), latest: None }
    }

    /// Adds the end of the past, which is quicker to fetch and settles most questions.
    pub fn beginning_with(self, fetch: impl FnOnce() -> Past + 'static) -> Self {
        Self { latest: Some(LazyCell::new(Box::new(fetch))), ..self }
    }

    /// Outside a session, where order checks have nothing to go on.
    pub fn unknown() -> Self {
        Self::from(Past::default)
    }

    pub fn past(&self) -> &Past {
        &self.past
    }

    /// Ever more of the past, for a question that more of it cannot answer differently.
    pub fn deepening(&self) -> impl Iterator<Item = &Past> {
        self.latest.iter().chain([&self.past]).map(|past| &**past)
    }
}
