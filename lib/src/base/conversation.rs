//! A child process that is spoken to in lines, and ended if it takes too long.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use crate::base::platform;

const PATIENCE: Duration = Duration::from_secs(20);
/// For a server to end by itself once its input has.
const GRACE: Duration = Duration::from_secs(2);
const MAX_OUTPUT_BYTES: u64 = 16 << 20;

pub struct Conversation {
    child: Child,
    lines: Receiver<String>,
    deadline: Instant,
    last_id: u64,
    has_headers: bool,
}

impl Conversation {
    pub fn start(command: &mut Command) -> Result<Self> {
        platform::in_own_group(command);
        let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut child = started.with_context(|| format!("cannot start {}", command.get_program().display()))?;
        let mut output = BufReader::new(child.stdout.take().context("no stdout")?.take(MAX_OUTPUT_BYTES));
        let (sender, lines) = channel();
        std::thread::spawn(move || std::iter::from_fn(|| read_message(&mut output)).try_for_each(|it| sender.send(it)));
        Ok(Self { child, lines, deadline: Instant::now() + PATIENCE, last_id: 0, has_headers: false })
    }

    /// For a server that puts `Content-Length` before each message.
    pub fn with_headers(mut self) -> Self {
        self.has_headers = true;
        self
    }

    /// A child that has stopped listening is found out by its answer.
    pub fn say(&mut self, line: impl std::fmt::Display) {
        let _ = self.child.stdin.as_mut().map(|input| input.write_all(format!("{line}\n").as_bytes()));
    }

    /// The result of a JSON-RPC call.
    pub fn ask(&mut self, method: &str, params: Value) -> Result<Value> {
        self.last_id += 1;
        let call = json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}).to_string();
        self.say(if self.has_headers { format!("Content-Length: {}\r\n\r\n{call}", call.len() + 1) } else { call });
        while let Some(line) = self.next_line()? {
            let mut message: Value = serde_json::from_str(&line).unwrap_or_default();
            if message["id"] == self.last_id && message["method"].is_null() {
                ensure!(message["error"].is_null(), "it refused {method}: {}", message["error"]["message"]);
                return Ok(message["result"].take());
            }
        }
        bail!("it ended without answering {method}")
    }

    /// Ends the input, and returns all the output.
    pub fn finish(mut self) -> Result<String> {
        drop(self.child.stdin.take());
        let mut output = String::new();
        while let Some(line) = self.next_line()? {
            output += &(line + "\n");
        }
        Ok(output)
    }

    fn next_line(&self) -> Result<Option<String>> {
        match self.lines.recv_timeout(self.deadline.saturating_duration_since(Instant::now())) {
            Err(RecvTimeoutError::Timeout) => bail!("it gave no answer within {} s", PATIENCE.as_secs()),
            line => Ok(line.ok()),
        }
    }
}

/// A line, or the text that a `Content-Length` announces.
fn read_message(output: &mut impl BufRead) -> Option<String> {
    let line = output.lines().next()?.ok()?;
    let Some(length) = line.strip_prefix("Content-Length: ").and_then(|it| it.parse().ok()) else { return Some(line) };
    output.lines().map_while(Result::ok).find(String::is_empty)?;
    std::io::read_to_string(output.take(length)).ok()
}

impl Drop for Conversation {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        let asked = Instant::now();
        while matches!(self.child.try_wait(), Ok(None)) {
            if asked.elapsed() > GRACE {
                return platform::end_group(&mut self.child);
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}
