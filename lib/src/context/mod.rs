//! Where and when a hook or a command runs, and the rules in force there.

mod precedence;
mod rule_set;

use std::path::Path;

use anyhow::Result;
use chrono::{DateTime, NaiveDate, Utc};
pub use rule_set::{RuleSet, rarer};

use crate::action::world::Scene;
use crate::base::environment::Environment;
use crate::base::host::Host;
use crate::base::text;
use crate::rules::rule::ShelfKind;
use crate::store::Store;
use crate::store::disk::Disk;
use crate::store::project::Project;
use crate::store::records::Stamp;
use crate::store::settings::Settings;
use crate::store::transaction::Transaction;

pub struct Context {
    pub env: Environment,
    pub store: Store,
    pub project: Project,
    pub settings: Settings,
    pub now: DateTime<Utc>,
    pub rules: RuleSet,
}

impl Context {
    /// Reads no rule yet, and writes nothing.
    pub fn at(env: &Environment, store: Store, cwd: &Path, session_start: Option<&Path>) -> Self {
        let project = Project::locate(&store, env, cwd, session_start);
        let settings = Settings::load(env, Some(&project.key));
        Self { env: env.clone(), rules: RuleSet::of(&store, &project), store, project, settings, now: env.now() }
    }

    /// Takes the store's lock, and brings the rules up to date.
    pub fn begin(&self) -> Result<Transaction<'_>> {
        self.store.begin(&self.rules.shelves)
    }

    pub fn scene(&self, cwd: &Path) -> Scene<'static> {
        Scene { world: &Disk, root: self.project.root.clone(), cwd: cwd.to_owned(), home: self.env.user_home().ok() }
    }

    pub fn today(&self) -> NaiveDate {
        text::day(self.now)
    }

    pub fn stamp(&self, host: Option<Host>, session: &str, turn: u32) -> Stamp {
        Stamp { timestamp: self.now, host, session_id: session.to_owned(), turn, project: self.project.key.clone() }
    }

    /// `team`, `global` or `project:<name>`.
    pub fn scope(&self, shelf: ShelfKind) -> String {
        match shelf {
            ShelfKind::Team => "team".to_owned(),
            ShelfKind::Global => "global".to_owned(),
            ShelfKind::Project => format!("project:{}", self.project.name),
        }
    }

    /// What is wrong with the settings and the rule files.
    pub fn problems(&self) -> Result<Vec<String>> {
        Ok([self.settings.problems.clone(), self.rules.problems()?].concat())
    }
}
