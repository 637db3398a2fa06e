//! The files whose content a step takes in.

use std::path::{Path, PathBuf};

use super::shell::{Arguments, tools};
use super::world::Scene;
use super::{Action, Invocation, MAX_PATH_BYTES, Step, UNKNOWN, absolute};
use crate::base::platform::Platform;
use crate::base::wildcard;

/// Each costs a listing of its folder, and a line may have thousands.
const MAX_EXPANDED: usize = 20;

impl Step {
    /// Files and folders, with a wildcard in the last part matched against the disk.
    pub fn paths_read(&self, scene: &Scene) -> Vec<PathBuf> {
        let named = match &self.action {
            Action::Read(path) => vec![path.clone()],
            Action::Run(run) => files_named(run).into_iter().filter_map(|file| locate(&self.folder, file)).collect(),
            _ => return Vec::new(),
        };
        let mut expanded = 0;
        let found = |path: PathBuf| {
            let is_open = path.file_name().is_some_and(|name| !wildcard::is_plain(&name.to_string_lossy()));
            expanded += usize::from(is_open);
            let matches = (is_open && expanded <= MAX_EXPANDED).then(|| matching(&path, scene)).flatten();
            matches.unwrap_or_else(|| vec![path])
        };
        let spelt = |path: PathBuf| if scene.world.ignores_case() { scene.spelling_on_disk(&path) } else { path };
        named.into_iter().flat_map(found).map(spelt).collect()
    }
}

pub(super) fn locate(folder: &Path, path: &str) -> Option<PathBuf> {
    let is_known = (1..=MAX_PATH_BYTES).contains(&path.len()) && path != "-" && !path.starts_with(UNKNOWN);
    is_known.then(|| absolute(folder, &*Platform::CURRENT.native_path(path)))
}

/// `None` if nothing matches, as a shell then leaves the word as it is.
fn matching(path: &Path, scene: &Scene) -> Option<Vec<PathBuf>> {
    let (folder, pattern) = (path.parent()?, path.file_name()?.to_str()?);
    let fits = |name: &String| wildcard::matches_in_shell(pattern, name);
    let found: Vec<PathBuf> = scene.world.list(folder).into_iter().filter(fits).map(|name| folder.join(name)).collect();
    (!found.is_empty()).then_some(found)
}

fn files_named(run: &Invocation) -> Vec<&str> {
    let Some(manner) =
        run.words.first().filter(|_| !run.elsewhere && !run.is_projects).and_then(|word| tools::way_of_reading(word))
    else {
        return Vec::new();
    };
    let arguments = Arguments::parse(&run.words);
    let operands = arguments.operands_from(0);
    let has_script_in_a_flag = || ["-e", "-f"].iter().any(|flag| arguments.has(flag));
    match manner {
        _ if arguments.has("--help") || arguments.has("--files") => Vec::new(),
        _ if arguments.program == "sed" && arguments.has("-i") => Vec::new(),
        tools::Reading::First => operands.into_iter().take(1).collect(),
        tools::Reading::AfterScript if !has_script_in_a_flag() => arguments.operands_from(1),
        tools::Reading::AfterFilter if arguments.has("-n") || arguments.has("-i") => Vec::new(),
        tools::Reading::AfterFilter => {
            // Each of these has a name and a value, and the filter itself may look like a file: `.env`.
            let pairs = arguments
                .flags
                .iter()
                .filter(|flag| tools::section("jq").unwrap_or_default().has("pairs", &flag.name))
                .count();
            let is_subcommand = operands.first().is_some_and(|first| ["e", "eval", "ea", "eval-all"].contains(first));
            arguments.operands_from(2 * pairs + 1 + usize::from(is_subcommand))
        }
        tools::Reading::All | tools::Reading::AfterScript => operands,
    }
}
