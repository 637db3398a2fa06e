//! A command that has outlived its tool call. No host is sure to tell a hook of its end, so that is looked up.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Host;
use crate::action::Ending;
use crate::base::tail;

/// Of a transcript, and of a command's output.
pub(super) const MAX_READ_BYTES: u64 = 16 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub(super) host: Host,
    pub id: String,
    pub(super) output_file: Option<PathBuf>,
    pub(super) transcript: Option<PathBuf>,
    /// Where in the transcript its end may first stand.
    pub(super) from: u64,
}

impl Job {
    /// `None` while it runs.
    pub fn ending(&self) -> Option<Ending> {
        self.host.adapter().find_ending(self)
    }

    /// The transcript's entries since it began that hold this text, the latest first.
    pub(super) fn entries(&self, mention: &str) -> impl Iterator<Item = Value> {
        let added = |path: &PathBuf| path.metadata().map_or(0, |it| it.len()).saturating_sub(self.from);
        let lines = self.transcript.iter().flat_map(move |path| tail::lines(path, added(path).min(MAX_READ_BYTES)));
        lines.filter(move |line| line.contains(mention)).filter_map(|line| super::json::parse(&line).ok())
    }
}
