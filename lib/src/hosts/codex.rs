//! Codex, which cannot ask, and keeps a command's exit code in its transcript.

use anyhow::Result;
use serde_json::Value;

use super::{Adapter, Event, EventKind, Host, Job, Tool, wire};
use crate::action::{Ending, ToolCall};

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

    fn find_ending(&self, job: &Job) -> Option<Ending> {
        job.entries(&job.id).find_map(|entry| {
            let item = Some(&entry["payload"]["item"]).filter(|item| item["id"] == job.id.as_str())?;
            let output = wire::string(item, "aggregated_output").unwrap_or_default();
            Some(Ending { succeeded: item["exit_code"].as_i64()? == 0, output })
        })
    }

    /// Not one that outlasts its call, unless the agent waits for it with `write_stdin`.
    fn reports_every_command(&self) -> bool {
        false
    }
}
