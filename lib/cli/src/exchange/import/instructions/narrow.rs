//! Limits checks to the folder or the globs that their instruction file is for.

use crate::rules::check::ExampleStep::{Edit, Write};
use crate::rules::check::{Fingerprint, Kind, gate};

/// The same checks on these files only. Commands and paths in a limited file cannot be told from the root's.
pub fn within(limits: &[String], wide: &Fingerprint) -> Option<Fingerprint> {
    let mut narrow = wide.clone();
    let folder = limits.iter().find(|limit| limit.ends_with('/'));
    for check in narrow.checks.iter_mut() {
        let Kind::Content(content) = &mut check.kind else { return None };
        content.files = match folder {
            _ if content.files.iter().any(|glob| glob.contains('/')) => return None,
            Some(folder) if content.files.is_empty() => [format!("/{folder}**")].into_iter().collect(),
            Some(folder) => content.files.iter().map(|glob| format!("/{folder}**/{glob}")).collect(),
            None => limits.iter().collect(),
        };
    }
    let (block, allow) = (&mut narrow.examples.block, &mut narrow.examples.allow);
    for step in block.iter_mut().chain(allow.iter_mut()).flat_map(|example| example.0.iter_mut()) {
        if let Write { path, .. } | Edit { path, .. } = step {
            *path = folder.map_or_else(|| sample_of(&limits[0], path), |folder| format!("{folder}{path}"));
        }
    }
    gate::test_examples(&narrow).is_ok().then_some(narrow)
}

/// A path that a glob matches, named like `path` where the glob leaves that open.
fn sample_of(glob: &str, path: &str) -> String {
    let first_choice = glob.split_once('{').and_then(|(before, rest)| {
        let (choices, after) = rest.split_once('}')?;
        Some(format!("{before}{}{after}", choices.split(',').next()?))
    });
    let glob = first_choice.unwrap_or_else(|| glob.to_owned()).replace("**/", "");
    let name = path.rsplit('/').next().unwrap_or(path);
    match glob.trim_end_matches('*').strip_suffix('/') {
        Some(folder) => format!("{folder}/{name}"),
        None => glob.replace('*', name.split('.').next().unwrap_or(name)),
    }
}
