//! One turn on every hook, for a machine on which something is wrong.

use std::io::{Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::STOP_HOOKS;
use crate::scratch::{Answer, Ran, Scratch, Session, binary};

pub const TAR: &str = "Never run `tar`.";
pub const DECISION: &str = "We decided to keep carts in Redis rather than Postgres, because abandoned carts expire.";

/// How long a thread has run, or has waited for a core.
fn busy(thread: &str) -> Duration {
    let counts = std::fs::read_to_string(format!("/proc/{thread}/schedstat")).unwrap();
    Duration::from_nanos(counts.split(' ').take(2).map(|count| count.parse::<u64>().unwrap()).sum())
}

/// Runs a program with stdin left open. Also returns how long it slept, which unlike the time that it took
/// does not grow with the load on the machine.
pub fn run_and_time(command: &mut Command, input: &str) -> (Ran, Duration) {
    let (stdin, mut kept_open) = std::io::pipe().unwrap();
    kept_open.write_all(input.as_bytes()).unwrap();
    let mut child = command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let started = Instant::now();
    let (mut out, mut err) = (String::new(), String::new());
    child.stdout.take().unwrap().read_to_string(&mut out).unwrap();
    child.stderr.take().unwrap().read_to_string(&mut err).unwrap();
    let slept = started.elapsed().saturating_sub(busy(&child.id().to_string()));
    (Ran { code: child.wait().unwrap().code().unwrap_or(-1), out, err }, slept)
}

/// Asserts that a hook exits with 0 and waits for less than a second.
pub fn send(command: impl Fn() -> Command, input: impl Fn() -> String) -> (Answer, String) {
    let (ran, slept) = run_and_time(&mut command(), &input());
    assert_eq!(ran.code, 0, "{ran:?}");
    // A busy disk sends it to sleep too, but not every time.
    let again = (0..2).map(|_| run_and_time(&mut command(), &input()).1);
    let is_quick = [slept].into_iter().chain(again).any(|slept| slept < Duration::from_secs(1));
    assert!(is_quick, "{:?} slept for {slept:?}", command());
    (Answer(ran.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()), ran.err)
}

#[derive(Debug, Default)]
pub struct Turn {
    /// At the session's start and at the prompt.
    pub notices: String,
    pub context: String,
    pub stderr: String,
    /// The verdict on `pip list`.
    pub on_pip: String,
}

impl Turn {
    /// The user says [`TAR`], and the agent ends with [`DECISION`]. Nothing but `pip list` may be stopped.
    pub fn with(session: &Session, launch: impl Fn(&Path) -> Command) -> Self {
        let shell = |line: &str| json!({"tool_name": "Bash", "tool_input": {"command": line}});
        let mut events: Vec<(&str, &str, Value)> = vec![
            ("session-start-inject", "SessionStart", json!({"source": "resume"})),
            ("observe-prompt", "UserPromptSubmit", json!({"prompt": TAR})),
            ("deterministic-block", "PreToolUse", shell("pip list")),
            ("deterministic-block", "PreToolUse", shell("uv pip list")),
            ("observe-tool", "PostToolUse", shell("uv pip list")),
        ];
        events.extend(STOP_HOOKS.map(|hook| (hook, "Stop", json!({"last_assistant_message": DECISION}))));
        events.push(("record-session", "SessionEnd", json!({"reason": "other"})));
        let mut turn = Self::default();
        for (hook, event, fields) in events {
            let (answer, stderr) =
                send(|| launch(&binary(hook)), || session.payload(event, fields.clone()).to_string());
            if fields == shell("pip list") {
                turn.on_pip = answer.verdict();
            } else {
                assert_eq!(answer.verdict(), "", "{hook}");
            }
            turn.notices += &answer.notice();
            turn.context += &answer.context();
            turn.stderr += &stderr;
        }
        turn
    }

    pub fn of(scratch: &Scratch, session: &Session) -> Self {
        Self::with(session, |program| scratch.command(program))
    }
}
