//! The agent's skill, for a host that does not get it from our plugin.

use std::fs;
use std::path::{Path, PathBuf};

use super::layout::Layout;
use super::plan::{Operation, Plan};
use crate::base::host::Host;
use crate::hosts::setup;

/// Tells a file of ours from another of the same name.
const MARK: &str = "Written by `tellonce install`";

pub fn put(layout: &Layout, host: Host, plan: &mut Plan) {
    let skill = path(layout, host);
    if may_write(&skill) {
        plan.write_if_different(skill, setup::SKILL.into());
    } else {
        plan.notes.push(format!("{} is not ours and was left alone, so {host} lacks our skill.", skill.display()));
    }
}

pub fn remove(layout: &Layout, host: Host, plan: &mut Plan) {
    if is_ours(&path(layout, host)) {
        plan.add(path(layout, host), Operation::Remove { with_folder: true });
    }
}

pub fn may_write(path: &Path) -> bool {
    path.symlink_metadata().is_err() || is_ours(path)
}

pub fn is_ours(path: &Path) -> bool {
    fs::read_to_string(path).is_ok_and(|text| text.contains(MARK))
}

fn path(layout: &Layout, host: Host) -> PathBuf {
    layout.config_dir(host).join("skills/tellonce/SKILL.md")
}
