//! Claude Code, which reports a failed command as an event of its own.

use anyhow::Result;
use serde_json::Value;

use super::{Adapter, Event, EventKind, Host, wire};
use crate::shell::Dialect;

pub struct Claude;

impl Adapter for Claude {
    fn recognises(&self, payload: &Value) -> bool {
        payload.get("prompt_id").is_some()
    }

    fn decode(&self, payload: Value) -> Result<Event> {
        let mut event = wire::decode(Host::Claude, &payload)?;
        if let EventKind::AfterTool { succeeded, .. } = &mut event.kind {
            succeeded.get_or_insert(payload["tool_response"]["interrupted"] != true);
        }
        Ok(event)
    }

    fn plugin_prefix(&self) -> Option<&'static str> {
        Some("mcp__plugin_tellonce_tellonce__")
    }

    /// Git Bash.
    fn shell_on_windows(&self) -> Dialect {
        Dialect::Posix
    }
}
