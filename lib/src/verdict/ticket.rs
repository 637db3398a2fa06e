//! What the hook knows of a call and the MCP server cannot: its session, and whether the user was asked about it.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::host::Host;
use crate::base::{files, tail, text};
use crate::store::Store;
use crate::store::session::file_of;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ticket {
    pub host: Host,
    pub session: String,
    pub transcript: Option<PathBuf>,
    /// The project that the agent has gone to, if it has left the one in which the server started.
    pub moved_to: Option<PathBuf>,
    /// The call reaches the server only if the user has said yes to it.
    pub is_approved: bool,
}

fn path(store: &Store, tool: &str, input: &Value) -> PathBuf {
    file_of(store, &format!("{:016x}", text::hash(&(tool, input))), "ticket")
}

impl Ticket {
    pub fn issue(&self, store: &Store, tool: &str, input: &Value) -> Result<()> {
        files::append_lines(&path(store, tool, input), &(serde_json::to_string(self)? + "\n")).map(drop)
    }

    /// The latest for this very call. Several sessions may make the same one, so that of `likely_session` comes first.
    pub fn take(store: &Store, tool: &str, input: &Value, likely_session: Option<&str>) -> Option<Self> {
        let path = path(store, tool, input);
        let all: Vec<Self> = tail::lines(&path, 1 << 16).filter_map(|line| serde_json::from_str(&line).ok()).collect();
        let own = all.iter().find(|it| Some(it.session.as_str()) == likely_session).or(all.first())?;
        if all.iter().all(|it| it.session == own.session) {
            let _ = std::fs::remove_file(path);
        }
        Some(own.clone())
    }
}
