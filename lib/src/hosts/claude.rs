//! Claude Code, which reports a failed command as an event of its own.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::job::{Job, MAX_READ_BYTES};
use super::{Adapter, Event, EventKind, Host, wire};
use crate::action::Ending;
use crate::action::shell::Dialect;
use crate::base::files;

pub struct Claude;

impl Adapter for Claude {
    fn recognises(&self, payload: &Value) -> bool {
        payload.get("prompt_id").is_some()
    }

    fn decode(&self, payload: Value) -> Result<Event> {
        let mut event = wire::decode(Host::Claude, &payload)?;
        if let EventKind::AfterTool { succeeded, .. } = &mut event.kind {
            let response = &payload["tool_response"];
            let field = |keys: [&str; 2]| keys.iter().find_map(|key| wire::string(response, key));
            // It takes an exit code of 1 for an answer if the line ends in `grep` or `diff`, whichever command gave it.
            succeeded.get_or_insert(response["interrupted"] != true && response["returnCodeInterpretation"].is_null());
            event.job_id = field(["backgroundTaskId", "taskId"]);
            event.output_file = field(["backgroundOutputPath", "persistedOutputPath"]).map(PathBuf::from);
        }
        Ok(event)
    }

    fn find_ending(&self, job: &Job) -> Option<Ending> {
        let read = |path: &str| files::read_tail(Path::new(path), MAX_READ_BYTES);
        let in_output = || {
            let text = read(job.output_file.as_ref()?.to_str()?);
            let (output, code) = text.trim_end().strip_suffix(']')?.rsplit_once("[exited with code ")?;
            Some(Ending { succeeded: code == "0", output: output.to_owned() })
        };
        let notified = |entry: Value| {
            let places = [&entry["content"], &entry["attachment"]["prompt"], &entry["message"]["content"]];
            let text = places.into_iter().find_map(Value::as_str)?.strip_prefix("<task-notification>")?;
            let part = |tag: &str| Some(text.split_once(&format!("<{tag}>"))?.1.split_once('<')?.0);
            let output = part("output-file").map(read).unwrap_or_default();
            Some(Ending { succeeded: part("status")? == "completed", output })
        };
        // Its ids are unique, and a short command may have ended before the hook ran.
        let whole = Job { from: job.from.saturating_sub(1 << 16), ..job.clone() };
        in_output().or_else(|| whole.entries(&format!("<task-id>{}<", job.id)).find_map(notified))
    }

    fn plugin_prefix(&self) -> Option<&'static str> {
        Some("mcp__plugin_tellonce_tellonce__")
    }

    /// Git Bash.
    fn shell_on_windows(&self) -> Dialect {
        Dialect::Posix
    }
}
