//! What a session has done so far, as far as order checks care.

use std::cell::OnceCell;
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
    Edited(PathBuf),
}

impl Deed {
    pub fn of(step: &Step) -> Option<Self> {
        match &step.action {
            Action::Run(run) => Some(Deed::Ran(run.clone())),
            Action::Change(change) if !change.is_folder => Some(Deed::Edited(change.path.clone())),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Past {
    pub deeds: Vec<Deed>,
    /// The deeds go back to the start of the session, so what is not among them did not happen.
    pub is_whole: bool,
}

/// A session's past, fetched only if a check asks for it.
pub struct History {
    past: OnceCell<Past>,
    fetch: Box<dyn Fn() -> Past>,
}

impl History {
    pub fn from(fetch: impl Fn() -> Past + 'static) -> Self {
        Self { past: OnceCell::new(), fetch: Box::new(fetch) }
    }

    /// Outside a session, where order checks have nothing to go on.
    pub fn unknown() -> Self {
        Self::from(Past::default)
    }

    pub fn past(&self) -> &Past {
        self.past.get_or_init(&self.fetch)
    }
}
