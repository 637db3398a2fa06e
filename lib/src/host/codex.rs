//! Codex, which cannot ask, and keeps a command's exit code in its transcript.

use anyhow::Result;
use serde_json::Value;

use super::{Adapter, Event, EventKind, Host, Tool, wire};
use crate::action::ToolCall;
use crate::tail;

pub struct Codex;

impl Adapter for Codex {
    fn recognises(&self, payload: &Value) -> bool {
        let transcript = payload["transcript_path"].as_str().and_then(|path| path.rsplit(['/', '\\']).next());
        payload.get("turn_id").is_some() || transcript.is_some_and(|name| name.starts_with("rollout-"))
    }

    fn decode(&self, payload: Value) -> Result<Event> {
        let mut event = wire::decode(Host::Codex, &payload)?;
        // A patch that fails fires no event.
        if let EventKind::AfterTool { tool: Tool::Call(ToolCall::Files(_)), succeeded, .. } = &mut event.kind {
            succeeded.get_or_insert(true);
        }
        Ok(event)
    }

    fn can_ask(&self) -> bool {
        false
    }

    fn find_success(&self, event: &Event) -> Option<bool> {
        let (transcript, call_id) = (event.transcript.as_ref()?, event.call_id.as_ref()?);
        let exit_code = |line: String| {
            let item = serde_json::from_str::<Value>(&line).ok()?["payload"]["item"].take();
            item["exit_code"].as_i64().filter(|_| item["id"] == call_id.as_str())
        };
        // The record is near the end, but holds all that the command printed.
        tail::lines(transcript, 1 << 22).filter(|line| line.contains(call_id)).find_map(exit_code).map(|code| code == 0)
    }
}
