//! The part of the wire format that the hosts have in common.

use std::borrow::Cow;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::rehearsal::Heard;
use super::{Event, EventKind, Host, Outcome, Ruling, Start, Tool};
use crate::action::{ToolUse, absolute};
use crate::base::platform::Platform;
use crate::base::text;

/// Hosts cut context near 10,000: characters on Claude Code, bytes on Codex.
const MAX_CONTEXT_BYTES: usize = 9_900;

pub fn string(object: &Value, key: &str) -> Option<String> {
    object.get(key)?.as_str().map(str::to_owned)
}

/// As Claude Code and Codex write a payload: with an event in capitals, and no time.
pub fn is_plain(payload: &Value) -> bool {
    payload["hook_event_name"].as_str().is_some_and(|it| it.starts_with(char::is_uppercase))
        && payload.get("timestamp").is_none()
}

/// Whether a path ends in this folder, and a name that opens so.
pub fn is_in(path: &str, folder: &str, opening: &str) -> bool {
    let mut parts = path.rsplit(['/', '\\']);
    parts.next().is_some_and(|name| name.starts_with(opening)) && parts.next() == Some(folder)
}

pub fn decode(host: Host, payload: &Value) -> Result<Event> {
    let name = string(payload, "hook_event_name").context("the input names no hook event")?;
    let tool_use = string(payload, "tool_name").map(|name| ToolUse { name, input: payload["tool_input"].clone() });
    let common = host.spec().events.iter().find(|(own, _)| *own == name).map_or(&*name, |(_, common)| common);
    let kind = match common {
        "SessionStart" => EventKind::SessionStart(match payload["source"].as_str() {
            Some("resume") => Start::Resumed,
            Some("compact" | "clear") => Start::Emptied,
            _ => Start::Fresh,
        }),
        "SubagentStart" => EventKind::SubagentStart,
        "PreCompact" => EventKind::BeforeCompaction,
        "UserPromptSubmit" => EventKind::Prompt(string(payload, "prompt").context("the input has no prompt")?),
        "PreToolUse" => EventKind::BeforeTool(tool(host, payload, tool_use.as_ref())?),
        "PostToolUse" if let Some(change) = super::todo::decode(payload) => EventKind::Planned(change),
        "PostToolUse" => EventKind::AfterTool {
            tool: tool(host, payload, tool_use.as_ref())?,
            succeeded: None,
            output: printed(&payload["tool_response"]),
        },
        "PostToolUseFailure" => EventKind::AfterTool {
            tool: tool(host, payload, tool_use.as_ref())?,
            succeeded: Some(false),
            output: printed(&payload["error"]),
        },
        "Stop" => EventKind::Stop {
            sent_back: payload["stop_hook_active"] == true,
            reply: string(payload, "last_assistant_message"),
        },
        "SessionEnd" => EventKind::SessionEnd,
        _ => EventKind::Other,
    };
    let call_id = string(payload, "tool_use_id");
    let timestamp = string(payload, "timestamp");
    let moment = [call_id.clone(), string(payload, host.spec().moment_key)];
    let is_tool = matches!(kind, EventKind::BeforeTool(_) | EventKind::AfterTool { .. } | EventKind::Planned(_));
    // A turn's id does not tell two tool calls apart.
    let is_identified =
        if is_tool { call_id.is_some() || timestamp.is_some() } else { moment.iter().any(Option::is_some) };
    let about = ["prompt", "tool_input", "last_assistant_message", "stop_hook_active"].map(|key| &payload[key]);
    Ok(Event {
        host,
        session: string(payload, "session_id").unwrap_or_else(|| "unknown".to_owned()),
        subagent: string(payload, "agent_id"),
        cwd: string(payload, "cwd").filter(|cwd| !cwd.is_empty()).map(|cwd| {
            match tool_use.as_ref().and_then(ToolUse::folder) {
                Some(folder) => absolute(cwd.as_ref(), folder),
                None => cwd.into(),
            }
        }),
        identity: is_identified.then(|| text::hash(&(&name, &moment, about))),
        transcript: string(payload, "transcript_path").filter(|path| !path.is_empty()).map(PathBuf::from),
        kind,
        tool_use,
        name,
        is_certain: false,
        call_id,
        timestamp,
        job_id: None,
        output_file: None,
    })
}

fn printed(response: &Value) -> String {
    let streams =
        || ["stdout", "stderr"].iter().filter_map(|key| response[key].as_str()).collect::<Vec<_>>().join("\n");
    response.as_str().map_or_else(streams, str::to_owned)
}

fn tool(host: Host, payload: &Value, used: Option<&ToolUse>) -> Result<Tool> {
    let used @ ToolUse { name, input } = used.context("the input names no tool")?;
    if let Some((_, own)) = name.rsplit_once("tellonce__").or_else(|| name.split_once("tellonce-")) {
        let is_in_our_plugin =
            host.adapter().plugin_prefix().is_some_and(|prefix| name.strip_prefix(prefix) == Some(own))
                && payload["mcp_server"]["source"].as_str().is_none_or(|source| source == "plugin");
        return Ok(Tool::Ours { name: own.to_owned(), input: input.clone(), is_in_our_plugin });
    }
    let platform = Platform::of_path(payload["cwd"].as_str().unwrap_or_default());
    Ok(used.call(host.shell(platform))?.map_or(Tool::Other, Tool::Call))
}

/// JavaScript hosts can cut a string in the middle of an emoji, which strict JSON refuses.
pub fn without_lone_surrogates(input: &str) -> Cow<'_, str> {
    let unit = |at: usize| u16::from_str_radix(input.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut mended = Cow::Borrowed(input);
    let mut next = 0;
    for (at, _) in input.match_indices('\\') {
        if at < next {
            continue;
        }
        next = at + 2;
        match unit(at) {
            Some(0xd800..=0xdbff) if matches!(unit(at + 6), Some(0xdc00..=0xdfff)) => next = at + 12,
            Some(0xd800..=0xdfff) => mended.to_mut().replace_range(at..at + 6, "\\ufffd"),
            _ => {}
        }
    }
    mended
}

/// The context as one text, marked as ours so that it is never taken for the user's words.
pub fn context(outcome: &Outcome) -> Option<String> {
    let all = outcome.context.join("\n");
    let fitting = &all[..all.floor_char_boundary(MAX_CONTEXT_BYTES - 32)];
    let whole_lines =
        if fitting.len() < all.len() { fitting.rsplit_once('\n').map_or(fitting, |cut| cut.0) } else { fitting };
    let quoted = whole_lines.replace("</tellonce>", "<\\tellonce>");
    (!all.is_empty()).then(|| format!("<tellonce>\n{quoted}\n</tellonce>"))
}

pub fn ruling(event_name: &str, outcome: &Outcome) -> Value {
    let permission = |decision, reason: &str| json!({"hookSpecificOutput": {"hookEventName": event_name, "permissionDecision": decision, "permissionDecisionReason": reason}});
    match &outcome.ruling {
        Some(Ruling::Allow) => permission("allow", "tellonce's own tool"),
        Some(Ruling::Deny(reason)) => permission("deny", reason),
        Some(Ruling::Ask(reason)) => permission("ask", reason),
        Some(Ruling::SendBack(reason)) => json!({"decision": "block", "reason": reason}),
        None => json!({}),
    }
}

/// Codex drops the whole output over one key that it does not know, so nothing else may be added here.
pub fn output(event_name: &str, outcome: &Outcome) -> Value {
    let mut output = ruling(event_name, outcome);
    // At Stop, context would start another turn.
    if let Some(context) = context(outcome).filter(|_| !["Stop", "PreCompact", "SessionEnd"].contains(&event_name)) {
        output["hookSpecificOutput"]["hookEventName"] = event_name.into();
        output["hookSpecificOutput"]["additionalContext"] = context.into();
    }
    if !outcome.notices.is_empty() {
        output["systemMessage"] = outcome.notices.join("\n").into();
    }
    output
}

pub fn hear(line: &Value) -> Heard {
    let [context, denial] =
        ["additionalContext", "permissionDecisionReason"].map(|key| string(&line["hookSpecificOutput"], key));
    Heard { context, denial, notice: string(line, "systemMessage") }
}

pub fn line(output: &Value) -> String {
    if *output == json!({}) { String::new() } else { format!("{output}\n") }
}
