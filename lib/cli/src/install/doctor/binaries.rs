//! Whether the installed binaries are all there, of one build, and the newest on the machine.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Found, Mend, Problem};
use crate::base::conversation::Conversation;
use crate::base::platform::{Platform, real_path};
use crate::install::Receipt;
use crate::install::binaries::{self, all, have_same_content, own_folder};
use crate::install::layout::{Layout, executable, is_executable, version_numbers};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const REINSTALL: &str = "Install again: run install.sh from a checkout or a release archive, or use `cargo install` and \
                         then `tellonce install`.";

pub fn examine(layout: &Layout) -> Found {
    let (receipt, bin) = (Receipt::read(layout), layout.bin());
    let builds = builds(layout, &receipt);
    let running = own_folder().unwrap_or_default().join(executable("tellonce"));
    // Only a build that this very program belongs to fits the registrations that it writes.
    let source = builds.iter().find(|folder| have_same_content(&folder.join(executable("tellonce")), &running));
    let problem = |code, message| match source {
        Some(from) => Problem::mendable(code, message, Mend::CopyBinaries { from: from.clone() }),
        None => Problem::new(code, message, REINSTALL),
    };
    let is_other = |name: &&str| match source {
        Some(folder) => !have_same_content(&folder.join(executable(name)), &layout.binary(name)),
        None => receipt
            .sizes
            .get(*name)
            .is_some_and(|size| layout.binary(name).metadata().is_ok_and(|it| it.len() != *size)),
    };
    let (present, missing): (Vec<_>, Vec<_>) = all().partition(|name| is_executable(&layout.binary(name)));
    let outdated: Vec<_> = present.iter().copied().filter(is_other).collect();
    let listed =
        |names: &[&str]| if names.len() == all().count() { format!("all {}", names.len()) } else { names.join(", ") };

    let mut problems = Vec::new();
    if !missing.is_empty() {
        let message = format!("Missing from {}, or not executable: {}.", bin.display(), listed(&missing));
        problems.push(problem("missing-binary", message));
    }
    if !outdated.is_empty() {
        let build = source.map_or("that was installed".to_owned(), |folder| format!("in {}", folder.display()));
        problems
            .push(problem("outdated-binary", format!("These differ from the build {build}: {}.", listed(&outdated))));
    }
    if problems.is_empty() {
        problems.extend(builds.iter().find_map(|folder| newer_build(layout, folder)));
        problems.extend(reach(layout));
    }
    Found { detail: Some(format!("{} of {} in {}", present.len(), all().count(), bin.display())), problems }
}

/// The installed release, if this program is an older one, which would take what is new for a fault.
pub fn newer_release(layout: &Layout) -> Option<Problem> {
    let installed = layout.binary("tellonce");
    let said = Conversation::start(Command::new(&installed).arg("--version")).and_then(Conversation::finish).ok()?;
    let version = said.trim().strip_prefix("tellonce ")?;
    (version_numbers(version) > version_numbers(VERSION)).then(|| {
        let message = format!("This is tellonce {VERSION}, and the hosts run {version}.");
        Problem::new("older-doctor", message, format!("Run `{} doctor`.", installed.display()))
    })
}

/// The folders, other than the store's, that hold every binary.
fn builds(layout: &Layout, receipt: &Receipt) -> Vec<PathBuf> {
    let known = own_folder().ok().into_iter().chain(receipt.source.iter().map(PathBuf::from));
    let on_path = layout.search_path().into_iter().filter(|folder| folder.is_absolute());
    let is_whole = |folder: &PathBuf| all().all(|name| is_executable(&folder.join(executable(name))));
    let store = real_path(&layout.bin()).ok();
    known.chain(on_path).filter(is_whole).filter(|folder| real_path(folder).ok() != store).collect()
}

/// As after a `cargo install` that no `tellonce install` followed.
fn newer_build(layout: &Layout, folder: &Path) -> Option<Problem> {
    let (built, installed) = (folder.join(executable("tellonce")), layout.binary("tellonce"));
    let written = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
    (written(&built)? > written(&installed)? && !have_same_content(&built, &installed)).then(|| {
        let message = format!("{} has a newer build than the one that the hosts run.", folder.display());
        Problem::new("newer-build", message, format!("Run `{} install`.", built.display())).only_a_warning()
    })
}

/// Whether the commands can be run by name.
fn reach(layout: &Layout) -> Option<Problem> {
    let links = layout.links().display().to_string();
    let problem = if !binaries::link(layout).steps.is_empty() {
        Problem::mendable("missing-link", format!("A link to one of the commands is missing from {links}."), Mend::Link)
    } else if Platform::CURRENT.find_program("tellonce", layout.search_path()).is_none() {
        let message = "`tellonce` is not on PATH, so neither you nor the agent can run it by name.";
        Problem::new("not-on-path", message, format!("Add {links} to PATH."))
    } else {
        return None;
    };
    Some(problem.only_a_warning())
}
