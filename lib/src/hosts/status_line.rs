//! What Claude Code and Copilot CLI send to the command that fills their status line.

use std::io::Read;
use std::path::PathBuf;

use serde::Deserialize;

const MAX_BYTES: u64 = 1 << 20;

#[derive(Default, Deserialize)]
pub struct Request {
    pub session_id: Option<String>,
    pub cwd: Option<PathBuf>,
}

impl Request {
    /// Stops at the end of the JSON value, as a host may leave stdin open.
    pub fn read(input: impl Read) -> Option<Self> {
        serde_json::Deserializer::from_reader(input.take(MAX_BYTES)).into_iter().next()?.ok()
    }
}
