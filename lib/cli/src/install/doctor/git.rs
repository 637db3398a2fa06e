//! Whether git answers what a repository's files do not show.

use super::{Found, Problem};
use crate::base::environment::Environment;
use crate::store::repository::{self, Repository};

pub fn examine(env: &Environment) -> Option<Found> {
    let repository = Repository::around(env.working_dir())?;
    let _ = (repository.branch(), repository.remote(env));
    let remedy = "Put a git that can read this repository on the agent's PATH; `git status` shows whether one does.";
    let problem = |message| Problem::new("git-cannot-answer", format!("{message}."), remedy);
    let problems: Vec<_> = repository::unanswered().into_iter().map(problem).collect();
    (!problems.is_empty()).then(|| Found { detail: Some("cannot read this repository".to_owned()), problems })
}
