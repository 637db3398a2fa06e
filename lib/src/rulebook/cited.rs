//! Whether the instruction files that rules cite still have their lines.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use crate::base::host::Host;
use crate::base::{files, text};
use crate::context::Context;
use crate::rules::origin::Origin;
use crate::rules::rule::Rule;

pub const MAX_SOURCE_BYTES: u64 = 1 << 20;

pub fn line_hash(line: &str) -> String {
    format!("{:08x}", text::stable_hash(line.trim().as_bytes()) >> 32)
}

/// Where a cited file is.
pub fn path_of(cx: &Context, file: &str) -> PathBuf {
    let in_home = file.strip_prefix("~/").zip(cx.env.user_home().ok());
    in_home.map_or_else(|| cx.project.root.join(file), |(rest, home)| home.join(rest))
}

/// The files that rules cite, as they are now. Each is read once.
pub struct CitedFiles<'a> {
    cx: &'a Context,
    hashes: RefCell<HashMap<String, HashSet<String>>>,
}

impl<'a> CitedFiles<'a> {
    pub fn of(cx: &'a Context) -> Self {
        Self { cx, hashes: RefCell::default() }
    }

    /// Whether the host already shows the model this rule. Once its line has left the file, it does not.
    pub fn are_loaded_with(&self, rule: &Rule, host: Host) -> bool {
        rule.origin.as_ref().is_some_and(|origin| origin.loaded_by.contains(&host) && self.still_hold(origin))
    }

    pub fn still_hold(&self, origin: &Origin) -> bool {
        let (Some(file), Some(hash)) = (origin.file(), &origin.line_hash) else { return false };
        let read = || {
            let text = files::read_text(&path_of(self.cx, file), MAX_SOURCE_BYTES).unwrap_or_default();
            text.split(['\n', '\r']).map(line_hash).collect()
        };
        self.hashes.borrow_mut().entry(file.to_owned()).or_insert_with(read).contains(hash)
    }
}
