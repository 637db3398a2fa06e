//! Brings in what the user already has. `docs/importing.md` describes the behaviour.
//!
//! Each source (`python`, `instructions`, `history`) turns what it reads into arrivals. `plan` sets those against the
//! rules that exist, and writes the new ones as one change. What a model makes of a file's lines goes through
//! `quoted`.

pub mod history;
pub mod instructions;
pub mod model;
pub mod plan;
mod pool;
pub mod python;
pub mod quoted;

use std::path::Path;

use crate::base::environment::Environment;
use crate::base::files::children;
use crate::hosts::dashed;

/// What could be imported, each with the command that does it. Reads no transcript and compiles nothing.
pub fn offers(env: &Environment) -> Vec<String> {
    [python::offer(env), instructions::offer(env), history::offer(env)].into_iter().flatten().collect()
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// A path as the user would write it: from the project's root, else from `~`.
fn shown(path: &Path, root: Option<&Path>, env: &Environment) -> String {
    let below = |folder: &Path| Some(path.strip_prefix(folder).ok()?.to_string_lossy().replace('\\', "/"));
    let in_home = || Some(format!("~/{}", below(&env.user_home().ok()?)?));
    root.and_then(below).or_else(in_home).unwrap_or_else(|| path.display().to_string())
}
