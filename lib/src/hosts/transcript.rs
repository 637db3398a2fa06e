//! Reads the hosts' transcripts a line at a time, for what the user typed.

use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use serde_json::Value;

use super::{Host, wire};
use crate::action::{LastAction, ToolUse, path_in};
use crate::base::tail;

/// A longer line is a tool's output or an image, and is passed over without being held in memory.
const MAX_LINE_BYTES: u64 = 8 << 20;

const MAX_TAIL_BYTES: u64 = 1 << 20;

/// One message of the user's.
#[derive(Debug, PartialEq)]
pub struct Said {
    pub text: String,
    pub time: Option<DateTime<Utc>>,
    /// Where the session started.
    pub folder: Option<PathBuf>,
    /// What the agent did last in the turn before.
    pub after: Option<LastAction>,
}

/// One host's format, with what it has to remember of the lines so far.
pub(super) trait Format {
    /// What a line may be, from a glance. Most bytes are in lines that need no parsing.
    fn glance(&self, line: &str) -> Glance;
    fn folder(&self, entry: &Value) -> Option<String>;
    /// The text of an entry, if the user typed it.
    fn typed(&mut self, entry: &Value) -> Option<String>;
    fn action(&self, entry: &Value) -> Option<LastAction>;
    /// Whether a line that the user typed began no turn.
    fn is_mid_turn(&self, _line: &str) -> bool {
        false
    }
}

pub(super) enum Glance {
    Parse,
    ToolCall,
    Skip,
}

/// For a host that keeps none in files.
#[derive(Default)]
pub struct Absent;

impl Format for Absent {
    fn glance(&self, _line: &str) -> Glance {
        Glance::Skip
    }

    fn folder(&self, _entry: &Value) -> Option<String> {
        None
    }

    fn typed(&mut self, _entry: &Value) -> Option<String> {
        None
    }

    fn action(&self, _entry: &Value) -> Option<LastAction> {
        None
    }
}

/// The transcripts in a host's own folder, without those of subagents.
pub fn files(host: Host, folder: &Path) -> Vec<PathBuf> {
    let (places, depth) = host.spec().transcripts;
    let walk = |place: &&str| walkdir::WalkDir::new(folder.join(place)).max_depth(depth).sort_by_file_name();
    let paths = places.iter().flat_map(walk).flatten().map(walkdir::DirEntry::into_path);
    paths.filter(|path| path.extension().is_some_and(|ending| ending == "jsonl") && path.is_file()).collect()
}

/// Where a transcript's session started, from its opening.
pub fn folder(host: Host, transcript: impl BufRead) -> Option<PathBuf> {
    let entries = transcript.take(1 << 18).lines().map_while(Result::ok).filter_map(|line| parse(&line));
    let format = host.transcript_format();
    entries.filter_map(|entry| format.folder(&entry)).map(PathBuf::from).next()
}

/// Hands each of the user's messages to `take`. A damaged line costs only itself.
pub fn read(host: Host, mut transcript: impl BufRead, mut take: impl FnMut(Said)) -> std::io::Result<()> {
    let mut format = host.transcript_format();
    let (mut line, mut last_call, mut folder) = (Vec::new(), Vec::new(), None);
    loop {
        line.clear();
        if transcript.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? == 0 {
            return Ok(());
        }
        if line.len() as u64 == MAX_LINE_BYTES && !line.ends_with(b"\n") {
            transcript.skip_until(b'\n')?;
            continue;
        }
        let Ok(text) = std::str::from_utf8(&line) else { continue };
        match format.glance(text) {
            Glance::Skip => {}
            // Parsed only if the user speaks next.
            Glance::ToolCall => std::mem::swap(&mut line, &mut last_call),
            Glance::Parse => {
                let Some(entry) = parse(text) else { continue };
                folder = folder.or_else(|| format.folder(&entry).map(PathBuf::from));
                let Some(text) = format.typed(&entry) else { continue };
                let action = parse(&String::from_utf8_lossy(&last_call)).and_then(|call| format.action(&call));
                let after = action.map(|action| from_folder(action, folder.as_deref()));
                let time = entry["timestamp"].as_str().and_then(|time| time.parse().ok());
                take(Said { text, time, folder: folder.clone(), after });
                last_call.clear();
            }
        }
    }
}

/// What the user has typed since the turn began, as far as the last `lines` of the transcript show it.
pub fn mid_turn(host: Host, transcript: &Path, lines: usize) -> Vec<String> {
    let mut format = host.transcript_format();
    let mut found = Vec::new();
    for line in tail::lines(transcript, MAX_TAIL_BYTES).take(lines) {
        let entry = matches!(format.glance(&line), Glance::Parse).then(|| parse(&line)).flatten();
        let Some(text) = entry.and_then(|entry| format.typed(&entry)) else { continue };
        if !format.is_mid_turn(&line) {
            break;
        }
        found.insert(0, text);
    }
    found
}

/// The user's latest message, if this question came up in the turn before it and was not refused in a dialog.
pub fn answer_to(host: Host, transcript: &Path, question: &str) -> Option<String> {
    // As much of it as reads the same inside JSON.
    let opening = question.split(|c: char| !c.is_ascii() || c.is_control() || "\"\\<>&'".contains(c)).next()?;
    let (mut format, mut answer) = (host.transcript_format(), None);
    for line in tail::lines(transcript, MAX_TAIL_BYTES) {
        let entry = matches!(format.glance(&line), Glance::Parse).then(|| parse(&line)).flatten();
        match entry.and_then(|entry| format.typed(&entry)) {
            _ if is_refusal(&line) => break,
            Some(_) if answer.is_some() => break,
            Some(text) => answer = Some(text),
            None if answer.is_some() && line.contains(opening) => return answer,
            None => {}
        }
    }
    None
}

/// Whether the user has refused a call in a dialog, after the first `bytes` of a transcript.
pub fn has_refusal(transcript: &Path, bytes: u64) -> bool {
    let added = transcript.metadata().map_or(0, |it| it.len()).saturating_sub(bytes);
    // One more, so that the first of those lines is seen to be whole.
    let mut lines = tail::lines(transcript, (added + 1).min(MAX_TAIL_BYTES));
    lines.any(|line| is_refusal(&line))
}

fn is_refusal(line: &str) -> bool {
    Host::ALL.iter().filter_map(|host| host.spec().refusal).any(|mark| line.contains(mark))
}

pub(super) fn parse(line: &str) -> Option<Value> {
    super::json::parse(line.trim_start_matches('\u{feff}')).ok()
}

pub(super) fn from_folder(action: LastAction, folder: Option<&Path>) -> LastAction {
    let LastAction::Changed(path) = &action else { return action };
    let below = folder.and_then(|folder| Path::new(path).strip_prefix(folder).ok());
    LastAction::Changed(below.map_or_else(|| path.clone(), crate::action::world::with_slashes))
}

/// A string, or the `text` of each part of a list.
pub(super) fn text_of(content: &Value) -> Option<String> {
    let parts =
        || Some(content.as_array()?.iter().filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n"));
    content.as_str().map(str::to_owned).or_else(parts).filter(|text| !text.is_empty())
}

/// From a tool's name and input, in any host's spelling.
pub(super) fn action_of(name: &Value, input: &Value) -> Option<LastAction> {
    match ToolUse::usual_name(&name.as_str()?.to_lowercase()) {
        "bash" => wire::string(input, "command").map(LastAction::Ran),
        "write" | "edit" | "multiedit" => path_in(input).map(LastAction::Changed),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_files() -> impl Iterator<Item = Host> {
        Host::ALL.into_iter().filter(|host| !host.spec().transcripts.0.is_empty())
    }

    fn recorded(host: Host) -> Vec<u8> {
        let payloads = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/hosts/payloads");
        std::fs::read(payloads.join(host.name()).join("transcript.jsonl")).unwrap()
    }

    fn texts(host: Host, transcript: &[u8]) -> Vec<String> {
        let mut texts = Vec::new();
        read(host, transcript, |said| texts.push(said.text)).unwrap();
        texts
    }

    #[test]
    fn each_hosts_real_transcript_gives_the_users_two_messages() {
        for host in with_files() {
            let mut all = Vec::new();
            read(host, &recorded(host)[..], |said| all.push(said)).unwrap();
            assert_eq!(texts(host, &recorded(host)), ["Please add a.py", "No, always add type hints."], "{host}");
            assert_eq!(all[1].after, Some(LastAction::Changed("a.py".into())), "{host}");
            assert_eq!(all[1].folder, Some("/home/user/project".into()), "{host}");
            assert_eq!(folder(host, &recorded(host)[..]), all[1].folder, "{host}");
            assert!(all[0].time < all[1].time, "{host}");
        }
    }

    #[test]
    fn a_damaged_or_endless_line_costs_only_itself() {
        let mut random = fastrand::Rng::with_seed(4);
        for host in with_files() {
            let whole = recorded(host);
            let lines: Vec<&[u8]> = whole.split_inclusive(|byte| *byte == b'\n').collect();
            let mut damaged = [&vec![b'x'; MAX_LINE_BYTES as usize + 9][..], b"\n"].concat();
            for line in &lines {
                damaged.extend([&line[..random.usize(..line.len() - 2)], &[random.u8(128..), b'\n'], *line].concat());
            }
            assert_eq!(texts(host, &damaged), texts(host, &whole), "{host}");
        }
    }
}
