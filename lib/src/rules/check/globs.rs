//! Path globs in the manner of `.gitignore`, read against the current work tree.

use std::path::Path;

use super::{Fault, regions};
use crate::action::shell::tools;
use crate::action::world::{Entry, Scene, with_slashes};
use crate::action::{Action, Step, absolute};
use crate::base::{platform, redact, wildcard};

const OUTSIDE: &str = "@outside";

pub fn any_match(globs: &[String], path: &Path, is_folder: bool, scene: &Scene) -> bool {
    globs
        .iter()
        .any(|glob| if glob == OUTSIDE { is_outside(path, scene) } else { matches(glob, path, is_folder, scene) })
}

/// Temporary files and the hosts' own are nobody's work, unless another work tree lies among them.
fn is_outside(path: &Path, scene: &Scene) -> bool {
    !path.starts_with(&scene.root) && (*scene.root_for(path) != scene.root || !regions::is_scratch(path, scene))
}

/// As [`any_match`], for what is read. A bare name holds outside the project too, where a secret is no less one.
pub fn match_read(globs: &[String], path: &Path, scene: &Scene) -> bool {
    let entry = scene.world.entry(path);
    let name = path.file_name().filter(|_| !path.starts_with(&scene.root)).map(|name| name.to_string_lossy());
    let is_its_name = |glob: &String| name.as_ref().is_some_and(|name| wildcard::matches_path(glob, name));
    (entry != Some(Entry::Folder) && (any_match(globs, path, false, scene) || globs.iter().any(is_its_name)))
        || (entry != Some(Entry::File) && any_match(globs, path, true, scene))
}

/// As [`any_match`], where no globs means the whole project.
pub fn in_scope(globs: &[String], path: &Path, scene: &Scene) -> bool {
    if globs.is_empty() { path.starts_with(scene.root_for(path)) } else { any_match(globs, path, false, scene) }
}

/// Whether a step stays within these places: it runs there, or every path that it names is there.
pub fn hold_step(globs: &[String], step: &Step, scene: &Scene) -> bool {
    let is_inside = |path: &Path| any_match(globs, path, scene.world.entry(path) == Some(Entry::Folder), scene);
    match &step.action {
        Action::Change(change) => is_inside(&change.path),
        Action::Read(path) => is_inside(path),
        // Where these run says nothing of what they reach.
        Action::Run(run) if run.words.first().is_some_and(|it| matches!(tools::program(it), "rm" | "mv")) => {
            let operands = run.words[1..].iter().filter(|word| !word.starts_with('-'));
            let paths: Vec<_> = operands.map(|word| absolute(&step.folder, word)).collect();
            !paths.is_empty() && paths.iter().all(|path| is_inside(path) || any_match(globs, path, true, scene))
        }
        _ if any_match(globs, &step.folder, true, scene) => true,
        Action::Run(run) => {
            let values = run.words.iter().skip(1).filter_map(|word| word.rsplit('=').next());
            let path = |word: &str| {
                let path = absolute(&step.folder, word);
                (word.contains('/') || scene.world.entry(&path).is_some()).then_some(path)
            };
            let paths: Vec<_> = values.filter_map(path).collect();
            !paths.is_empty() && paths.iter().all(|path| is_inside(path))
        }
        _ => false,
    }
}

/// Whether a folder holds something that a glob names in full, so that deleting it deletes that too.
pub fn any_below(globs: &[String], folder: &Path, scene: &Scene) -> bool {
    let is_below = |glob: &String| {
        let (base, rest, _) = anchor(glob, scene)?;
        let named = base.join(rest.trim_end_matches(['/', '*']));
        Some(named.starts_with(folder) && named != base && scene.world.entry(&named).is_some())
    };
    globs.iter().any(|glob| is_below(glob) == Some(true))
}

pub fn validate(lists: &[&[String]]) -> Result<(), Fault> {
    let fault = |glob: &String| {
        let reason = if glob.trim().is_empty() { Some("it is empty".to_owned()) } else { wildcard::fault(glob) };
        reason.map(|reason| Fault::new(glob, format!("`{}` is not a valid glob: {reason}", redact::excerpt(glob, 80))))
    };
    lists.iter().copied().flatten().find_map(fault).map_or(Ok(()), Err)
}

/// The folder that a glob starts from, the rest of it, and whether it must start right there.
fn anchor<'a>(glob: &'a str, scene: &'a Scene) -> Option<(&'a Path, &'a str, bool)> {
    Some(if let Some((drive, rest)) = platform::drive(glob.trim_start_matches('/')) {
        (Path::new(drive), rest, true)
    } else if let Some(rest) = glob.strip_prefix("//") {
        (Path::new("/"), rest, true)
    } else if let Some(rest) = glob.strip_prefix("~/") {
        (scene.home.as_deref()?, rest, true)
    } else if let Some(rest) = glob.strip_prefix('/').or_else(|| glob.strip_prefix("./")) {
        (&scene.root, rest, true)
    } else {
        (&scene.root, glob, false)
    })
}

fn matches(glob: &str, path: &Path, is_folder: bool, scene: &Scene) -> bool {
    let Some((base, glob, anchored)) = anchor(glob, scene) else { return false };
    let base = if std::ptr::eq(base, &*scene.root) { scene.root_for(path) } else { base.into() };
    let Ok(relative) = path.strip_prefix(base).map(with_slashes) else { return false };
    if glob.is_empty() || glob == "**" {
        return true;
    }
    let folder_glob = glob.strip_suffix("/**").or_else(|| glob.strip_suffix('/'));
    let glob = folder_glob.unwrap_or(glob);
    let glob_name = glob.rsplit('/').next().unwrap_or(glob);
    // `vendor` covers what is in it, but `/*` means the files at the root and not every folder there.
    let names_folders = folder_glob.is_some() || !glob_name.contains(['*', '?']);
    let slashes = || relative.match_indices('/').map(|(at, _)| at);
    let whole = (if is_folder { names_folders } else { folder_glob.is_none() }).then_some(relative.len());
    slashes().filter(|_| names_folders).chain(whole).any(|end| {
        let mut starts = [0].into_iter().chain(slashes().map(|at| at + 1).filter(|start| !anchored && *start < end));
        starts.any(|start| wildcard::matches_path(glob, &relative[start..end]))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::action::world::Imagined;

    #[test]
    fn a_glob_may_start_at_a_drive() {
        let scene = Scene { world: &Imagined::default(), root: "C:/shop".into(), cwd: "C:/shop".into(), home: None };
        for glob in ["D:/data/**", "//D:/data/"] {
            let found = ["D:/data/a.csv", "C:/data/a.csv"].map(|path| matches(glob, Path::new(path), false, &scene));
            assert_eq!(found, [true, false], "{glob}");
        }
    }
}
