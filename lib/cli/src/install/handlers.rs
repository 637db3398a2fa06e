//! Finds the hooks in a host's file, and tells ours from other tools'.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::binaries::HOOKS;
use crate::base::jsonc::Object;

/// A command that a host runs on an event.
pub struct Handler {
    pub event: String,
    /// The group's place among the event's, and the handler's in the group.
    pub position: (usize, usize),
    pub matcher: Option<String>,
    pub command: String,
}

/// Those of our binaries in a file of the shape `{"hooks": {EVENT: [GROUP]}}`.
pub fn ours_in(file: &Object) -> Vec<Handler> {
    find(file, our_command)
}

pub fn others_in(file: &Object) -> Vec<Handler> {
    find(file, |handler| (!is_ours(handler)).then(|| line(handler).unwrap_or_default()))
}

fn find(file: &Object, command_of: impl Fn(&Value) -> Option<String>) -> Vec<Handler> {
    let mut found = Vec::new();
    for (event, groups) in file.get("hooks").and_then(Value::as_object).into_iter().flatten() {
        for (group_at, group) in groups.as_array().into_iter().flatten().enumerate() {
            found.extend(handlers(group).enumerate().filter_map(|(at, handler)| {
                let command = command_of(handler)?;
                let matcher = group["matcher"].as_str().map(str::to_owned);
                Some(Handler { event: event.clone(), position: (group_at, at), matcher, command })
            }));
        }
    }
    found
}

/// Copilot also takes a handler with no group around it.
pub fn handlers(group: &Value) -> impl Iterator<Item = &Value> {
    group["hooks"].as_array().map_or(std::slice::from_ref(group), Vec::as_slice).iter()
}

pub fn is_ours(handler: &Value) -> bool {
    our_command(handler).is_some()
}

fn our_command(handler: &Value) -> Option<String> {
    let for_one_shell = ["bash", "powershell"].into_iter().filter_map(|key| handler[key].as_str().map(str::to_owned));
    line(handler).into_iter().chain(for_one_shell).find(|command| our_binary(command).is_some())
}

/// A handler's `command`, with its `args` if it has them.
pub fn line(handler: &Value) -> Option<String> {
    let command = handler["command"].as_str()?;
    let Some(arguments) = handler["args"].as_array() else { return Some(command.to_owned()) };
    shlex::try_join([command].into_iter().chain(arguments.iter().filter_map(Value::as_str))).ok()
}

/// Known by its shape and not by the store's path, so that an entry is still ours after the store has moved.
pub fn our_binary(command: &str) -> Option<(&'static str, PathBuf)> {
    let words = shlex::split(command)?;
    words.iter().enumerate().find_map(|(at, word)| {
        let path = Path::new(word.strip_suffix(".exe").unwrap_or(word));
        let name = HOOKS.into_iter().find(|name| path.ends_with(name))?;
        // A name such as `record-session` could be another tool's too.
        let names_host = matches!(&words[at + 1..], [flag, host, ..] if flag == "--host" && is_host(host));
        (names_host || path.ends_with(Path::new(".tellonce/bin").join(name))).then(|| (name, word.into()))
    })
}

fn is_host(word: &str) -> bool {
    word.trim_end_matches(';').parse::<crate::base::host::Host>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_binaries_are_ours() {
        let name = |command| our_binary(command).map(|(name, _)| name);
        for command in [
            "observe-tool --host claude",
            "A=1 '/a b/observe-tool.exe' --host codex; exit 0",
            "~/.tellonce/bin/observe-tool",
        ] {
            assert_eq!(name(command), Some("observe-tool"), "{command}");
        }
        for command in [
            "record-session",
            "/opt/bin/record-session --host example.com",
            "bash ~/.claude/skills/tellonce/hooks/check-observation-log.sh",
            "my-observe-tool --host claude",
            "echo 'observe-tool --host claude'",
            "'",
        ] {
            assert_eq!(name(command), None, "{command}");
        }
    }
}
