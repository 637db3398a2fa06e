//! The binaries in the store, and the links to those that people run.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::layout::{Layout, executable, is_executable};
use super::plan::{Operation, Plan};
use super::receipt::Receipt;
use crate::base::platform::real_path;
pub use crate::hooks::BINARIES as HOOKS;

const COMMANDS: [&str; 3] = ["tellonce", "pt-mode", "dashboard"];

pub fn all() -> impl Iterator<Item = &'static str> {
    HOOKS.into_iter().chain(COMMANDS).chain([crate::knowledge::meaning::BINARY])
}

pub fn are_installed(layout: &Layout) -> bool {
    all().all(|name| is_executable(&layout.binary(name)))
}

pub fn install(layout: &Layout, bin_dir: Option<&Path>, mut receipt: Receipt) -> Result<Plan> {
    let source = bin_dir.map_or_else(own_folder, |dir| Ok(dir.to_owned()))?;
    let missing: Vec<_> = all().filter(|name| !is_executable(&source.join(executable(name)))).collect();
    ensure!(
        missing.is_empty(),
        "{} lacks these binaries: {}. Run install.sh to build them, or name their folder with --bin-dir",
        source.display(),
        missing.join(", ")
    );

    let mut copies = Plan::default();
    let real_source = real_path(&source)?;
    // From the store itself nothing is copied, so the receipt must go on saying what should be there.
    if real_path(&layout.bin()).ok().as_ref() != Some(&real_source) {
        receipt.source = real_source.to_str().map(str::to_owned);
        for name in all() {
            let (from, to) = (source.join(executable(name)), layout.binary(name));
            let file = fs::File::open(&from).with_context(|| format!("cannot read {}", from.display()))?;
            receipt.sizes.insert(name.to_owned(), file.metadata()?.len());
            if !(is_executable(&to) && have_same_content(&from, &to)) {
                copies.add(to, Operation::Copy { from });
            }
        }
    }
    // The receipt first, so that an upgrade that is cut short shows.
    Ok(receipt.write(layout)?.then(copies).then(link(layout)))
}

pub fn have_same_content(one: &Path, other: &Path) -> bool {
    let size = |path: &Path| path.metadata().map(|it| it.len()).ok();
    let read_alike = || matches!((fs::read(one), fs::read(other)), (Ok(one), Ok(other)) if one == other);
    size(one) == size(other) && (same_file::is_same_file(one, other).unwrap_or(false) || read_alike())
}

pub fn link(layout: &Layout) -> Plan {
    let mut plan = Plan::default();
    for name in COMMANDS.into_iter().filter(|name| layout.links() != layout.bin() && !is_linked(layout, name)) {
        let (link, to) = (link_path(layout, name), layout.binary(name));
        if link.symlink_metadata().is_ok() {
            plan.notes.push(format!("{} is not ours and was left alone; ours is {}.", link.display(), to.display()));
        } else {
            plan.add(link, Operation::Link { to });
        }
    }
    if !layout.search_path().contains(&layout.links()) {
        plan.notes.push(format!(
            "{} is not on PATH. Add it to run tellonce, pt-mode and dashboard by name; the hooks work without it.",
            layout.links().display()
        ));
    }
    plan
}

pub fn uninstall(layout: &Layout) -> Plan {
    let mut plan = Plan::default();
    for name in COMMANDS.into_iter().filter(|name| is_linked(layout, name)) {
        plan.add(link_path(layout, name), Operation::Remove { with_folder: false });
    }
    for path in all().map(|name| layout.binary(name)).chain([Receipt::path(layout)]).filter(|path| path.exists()) {
        plan.add(path, Operation::Remove { with_folder: true });
    }
    plan
}

pub fn own_folder() -> Result<PathBuf> {
    // On macOS the path is that of the link we were started by.
    let mut path = std::env::current_exe()
        .and_then(fs::canonicalize)
        .context("cannot find the running binary; name the binaries' folder with --bin-dir")?;
    path.pop();
    Ok(path)
}

fn link_path(layout: &Layout, name: &str) -> PathBuf {
    layout.links().join(executable(name))
}

fn is_linked(layout: &Layout, name: &str) -> bool {
    link_path(layout, name).read_link().is_ok_and(|target| target == layout.binary(name))
}
