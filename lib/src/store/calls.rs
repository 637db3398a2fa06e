//! Recent tool calls, for replaying a new fingerprint: commands and paths, never a file's content.

use std::path::PathBuf;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::log::Log;
use crate::action::world::Scene;
use crate::action::{
    Action, ChangeKind, Content, FileChange, Invocation, Message, MessageKind, Step, UNKNOWN, absolute,
};
use crate::redact::{MARK, redact};
use crate::shell::tools;

const REPLAYED_CALLS: usize = 1000;
const MAX_STEPS: usize = 40;
const MAX_WORDS: usize = 40;
const MAX_WORD_BYTES: usize = 160;

#[derive(Serialize, Deserialize)]
pub struct Call {
    timestamp: DateTime<Utc>,
    steps: Vec<LoggedStep>,
}

#[derive(Serialize, Deserialize)]
struct LoggedStep {
    #[serde(flatten)]
    action: LoggedAction,
    /// Relative to the work tree, so that it holds in another.
    folder: String,
    branches: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum LoggedAction {
    Run(Invocation),
    Change { path: String, kind: ChangeKind, is_folder: bool },
    Message { of: MessageKind, text: String, complete: bool },
}

impl Call {
    pub fn of(steps: &[Step], scene: &Scene, timestamp: DateTime<Utc>) -> Self {
        let place = |path: &PathBuf| redact(&scene.relative(path).unwrap_or_else(|| scene.show(path)));
        let logged = |step: &Step| {
            let action = match &step.action {
                Action::Run(run) => LoggedAction::Run(fit_to_store(run)),
                Action::Change(change) => {
                    LoggedAction::Change { path: place(&change.path), kind: change.kind, is_folder: change.is_folder }
                }
                Action::Message(message) => {
                    let text = crate::text::clip(&redact(&message.text), 1000);
                    LoggedAction::Message { of: message.of, complete: message.complete && text == message.text, text }
                }
                Action::Reply(_) => return None,
            };
            Some(LoggedStep {
                action,
                folder: place(&step.folder),
                branches: step.branches.iter().map(|it| redact(it)).collect(),
            })
        };
        Self { timestamp, steps: steps.iter().filter_map(logged).take(MAX_STEPS).collect() }
    }
}

/// The latest calls, as steps in this work tree.
pub fn recent(log: &Log, scene: &Scene) -> Vec<Vec<Step>> {
    let step = |logged: LoggedStep| {
        let action = match logged.action {
            LoggedAction::Run(run) => Action::Run(run),
            LoggedAction::Change { path, kind, is_folder } => Action::Change(FileChange {
                path: absolute(&scene.root, path),
                kind,
                is_folder,
                content: Content::Unknown,
            }),
            LoggedAction::Message { of, text, complete } => Action::Message(Message { of, text, complete }),
        };
        Step { action, folder: absolute(&scene.root, logged.folder), branches: logged.branches, decides_exit: true }
    };
    log.latest::<Call>(512 << 10).take(REPLAYED_CALLS).map(|call| call.steps.into_iter().map(step).collect()).collect()
}

/// A command without its secrets, and without the words that may be a file's content.
pub fn fit_to_store(run: &Invocation) -> Invocation {
    Invocation {
        words: fit_words(&run.words),
        variables: run.variables.iter().map(|variable| fit_assignment(variable)).collect(),
        via: run.via.iter().map(|words| fit_words(words)).collect(),
        ..Invocation::default()
    }
}

/// A value has lost its quotes by now, so once part of it is a secret all of it goes.
fn fit_assignment(word: &str) -> String {
    let (name, value) = word.split_once('=').unwrap_or((word, ""));
    let is_harmless = word.len() <= MAX_WORD_BYTES && !redact(&format!("{name}=\"{value}\"")).contains(MARK);
    if is_harmless { word.to_owned() } else { format!("{}={UNKNOWN}", redact(name)) }
}

fn fit_words(words: &[String]) -> Vec<String> {
    let writes_text =
        |word: &String| ["echo", "printf", "sed", "perl", "awk", "apply_patch"].contains(&tools::program(word));
    let text_from = words.iter().position(writes_text).map_or(usize::MAX, |at| at + 1);
    let fit = |(at, word): (usize, &String)| {
        let is_text =
            (at >= text_from && !word.starts_with('-')) || word.len() > MAX_WORD_BYTES || word.contains(['\n', '>']);
        match word {
            _ if is_text => UNKNOWN.to_string(),
            assignment if assignment.contains('=') && assignment.contains(' ') => fit_assignment(assignment),
            other => other.clone(),
        }
    };
    let kept: Vec<String> = words.iter().take(MAX_WORDS).enumerate().map(fit).collect();
    // Together, as a secret is often known only by the flag before it.
    let line = crate::action::as_line(&kept);
    let redacted = redact(&line);
    if redacted == line {
        return kept;
    }
    let survives = |word: &&String| redacted.contains(word.as_str());
    kept.iter().map(|word| Some(word).filter(survives).cloned().unwrap_or_else(|| UNKNOWN.to_string())).collect()
}
