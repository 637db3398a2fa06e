//! Puts one question to a host's CLI, and ends it if it takes too long or says too much.

use std::fs::File;
use std::io::{IsTerminal, Read, Seek};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, bail, ensure};

use super::handover::nameless_file;
use super::safe_line;
use crate::base::host::Host;
use crate::context::Context;
use crate::store::Store;

const MAX_ANSWER_BYTES: u64 = 256 << 10;
/// Codex's catalogue of models holds the instructions of each.
const MAX_LISTING_BYTES: u64 = 32 << 20;

/// Writing the checks for pages of text takes a capable model, and time.
const READING_TIMEOUT_S: u64 = 600;

/// In the background, where the caller has booked the call in the ledger.
pub(super) fn ask(cx: &Context, host: Host, question: &str) -> Result<String> {
    put(cx, host, question, host.spec().small_model, cx.settings.judging.timeout_s)
}

/// For a user who has asked for it and is waiting.
pub fn ask_at_length(cx: &Context, host: Host, question: &str) -> Result<String> {
    put(cx, host, question, None, cx.settings.judging.timeout_s.max(READING_TIMEOUT_S))
}

fn put(cx: &Context, host: Host, question: &str, usual_model: Option<&str>, timeout_s: u64) -> Result<String> {
    let (store, name) = (&cx.store, host.name());
    let model = cx.settings.judging.models.get(name).map(String::as_str).or(usual_model);
    let listing = |command: &mut Command| run(store, name, command, "", timeout_s, MAX_LISTING_BYTES);
    let mut call = host.one_shot(&cx.env, model, &store.cache().join("judge/empty"), listing)?;
    run(store, name, &mut call.command, question, timeout_s, MAX_ANSWER_BYTES)
}

fn run(store: &Store, name: &str, command: &mut Command, question: &str, timeout_s: u64, limit: u64) -> Result<String> {
    // Files and not pipes, which a process that the CLI leaves behind could hold open.
    let outputs = [nameless_file(store, b"")?, nameless_file(store, b"")?];
    command.stdin(nameless_file(store, question.as_bytes())?);
    command.stdout(outputs[0].try_clone()?).stderr(outputs[1].try_clone()?);
    // In a terminal it stays in our group, so that Ctrl-C ends it too.
    if !std::io::stderr().is_terminal() {
        crate::base::platform::in_own_group(command);
    }
    let mut child = command.spawn().with_context(|| format!("cannot start `{name}`"))?;
    let ended = watch(&mut child, &outputs, timeout_s, limit);
    if ended.is_err() {
        crate::base::platform::end_group(&mut child);
    }
    let status = ended.with_context(|| format!("`{name}` was ended"))?;
    let [answer, complaint] = outputs.map(|file| text_of(file, limit));
    ensure!(status.success(), "`{name}` failed ({status}): {}", last_words(&[&complaint, &answer], question));
    Ok(answer)
}

fn watch(child: &mut Child, outputs: &[File], timeout_s: u64, limit: u64) -> Result<ExitStatus> {
    let started = Instant::now();
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        if outputs.iter().any(|file| file.metadata().is_ok_and(|it| it.len() > limit)) {
            bail!("it printed more than {} KB", limit >> 10);
        }
        if started.elapsed() > Duration::from_secs(timeout_s) {
            bail!("it gave no answer within {timeout_s} s (`judge_timeout_s`)");
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}

fn text_of(mut file: File, limit: u64) -> String {
    let mut bytes = Vec::new();
    let _ = file.rewind().and_then(|()| file.take(limit).read_to_end(&mut bytes));
    crate::base::files::decode_for_search(&bytes)
}

/// Why it failed. Codex echoes the question, which must not reach the error log.
fn last_words(outputs: &[&str], question: &str) -> String {
    let is_own = |line: &&str| !question.contains(line) && !line.contains("\"user_message\"");
    let lines = || outputs.iter().flat_map(|output| output.lines().rev()).map(str::trim).filter(is_own);
    let telling = lines().find(|line| line.to_lowercase().contains("error")).or_else(|| lines().next());
    telling.map_or_else(|| "it did not say why".to_owned(), |line| safe_line(line, 200))
}
