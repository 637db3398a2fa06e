//! Runs a hook so that whatever goes wrong, the host gets an answer in time and exit code 0.

use std::io::{Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};

use super::{Call, Handler, Hook};
use crate::environment::Environment;
use crate::host::{self, Event, EventKind, Host, Outcome};
use crate::redact::redact;
use crate::rulebook::Rulebook;
use crate::settings::Mode;
use crate::store::Store;
use crate::store::records::Failure;
use crate::store::session::Session;
use crate::text::{clip, one_line};

const MAX_INPUT_BYTES: u64 = 32 << 20;
const INPUT_PATIENCE: Duration = Duration::from_millis(800);
/// Under the 5 seconds that the hooks are registered with.
const DEADLINE: Duration = Duration::from_secs(4);

static HAS_INPUT: AtomicBool = AtomicBool::new(false);

/// Reads an event from stdin and prints the answer. It never fails: trouble goes to `errors.jsonl`.
// Inlined so that each binary links only its own handler.
#[inline(always)]
pub fn run_hook(hook: Hook) {
    let (binary, handler) = hook.parts();
    run(binary, handler);
}

fn run(binary: &'static str, handler: Handler) {
    std::panic::set_hook(Box::new(move |panic| {
        // Only where: the message may quote the user's text.
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        record(&Environment::current(), binary, &[format!("internal error at {place}; please report it")]);
    }));
    // Without a thread to spare, the host's own timeout still holds.
    let _ = std::thread::Builder::new().spawn(move || keep_time(binary));
    let _ = std::panic::catch_unwind(|| {
        let env = Environment::current();
        match answer(binary, handler, &env) {
            Ok(output) => drop(std::io::stdout().write_all(output.as_bytes())),
            Err(error) => record(&env, binary, &[format!("{error:#}")]),
        }
    });
}

/// Ends the process if it is still there when its time is up.
fn keep_time(binary: &str) {
    std::thread::sleep(INPUT_PATIENCE);
    let trouble = if HAS_INPUT.load(Ordering::Relaxed) {
        std::thread::sleep(DEADLINE - INPUT_PATIENCE);
        "the hook ran out of time"
    } else {
        "the input did not arrive"
    };
    record(&Environment::current(), binary, &[format!("{trouble}, so nothing was checked")]);
    std::process::exit(0);
}

fn answer(binary: &'static str, handler: Handler, env: &Environment) -> Result<String> {
    let mut args = pico_args::Arguments::from_env();
    if args.contains(["-h", "--help"]) {
        return Ok(format!(
            "{binary} is a hook of tellonce: a host runs it with an event on stdin.\n\nUsage: {binary} --host claude|copilot|codex\n"
        ));
    }
    let named = args.opt_value_from_str::<_, Host>("--host");
    let unknown = args.finish();
    let input = read_input();
    HAS_INPUT.store(true, Ordering::Relaxed);
    let named = named?;
    // An entry that is newer than this binary may mean something that it cannot honour.
    ensure!(
        unknown.is_empty(),
        "unknown argument {:?}; run `tellonce install` again",
        unknown.first().cloned().unwrap_or_default()
    );
    let event = host::decode(&input?, named)?;
    Ok(event.host.adapter().encode(&event, &handle(binary, handler, env, &event)))
}

/// Stops at the end of the JSON value, as a host may leave stdin open.
fn read_input() -> Result<String> {
    let mut stdin = std::io::stdin().lock().take(MAX_INPUT_BYTES + 1);
    let (mut input, mut chunk) = (Vec::new(), vec![0; 1 << 16]);
    loop {
        let length = stdin.read(&mut chunk).context("cannot read the input")?;
        input.extend(&chunk[..length]);
        let may_be_whole = length < chunk.len() && input.trim_ascii_end().ends_with(b"}");
        if length == 0 || (may_be_whole && serde_json::from_slice::<serde::de::IgnoredAny>(&input).is_ok()) {
            break;
        }
    }
    ensure!(
        input.len() as u64 <= MAX_INPUT_BYTES,
        "the input is larger than the limit of {} MB",
        MAX_INPUT_BYTES >> 20
    );
    ensure!(!input.trim_ascii().is_empty(), "the input is empty");
    let text = String::from_utf8(input).unwrap_or_else(|error| crate::files::decode_text(error.as_bytes()));
    Ok(text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text))
}

fn handle(binary: &'static str, handler: Handler, env: &Environment, event: &Event) -> Outcome {
    let run = || {
        let store = Store::open(env)?.impatient();
        let session = Session::read(&store, &event.session);
        let cwd =
            event.cwd.clone().or_else(|| session.start.clone()).ok_or_else(|| anyhow!("the input has no `cwd`"))?;
        let cwd = crate::action::absolute(env.working_dir(), cwd);
        let book = Rulebook::at(env, store, &cwd, Some(session.start.as_deref().unwrap_or(&cwd)));
        let mut call =
            Call { binary, event, cwd, book, session, outcome: Outcome::default(), failures: Default::default() };
        if call.book.settings.mode != Mode::Off && !call.book.settings.child_session {
            let handled = handler(&mut call);
            call.tolerate(handled);
        }
        anyhow::Ok((call.outcome, call.failures.into_inner()))
    };
    let (mut outcome, mut failures) = run().unwrap_or_else(|error| (Outcome::default(), vec![format!("{error:#}")]));
    failures.dedup();
    record(env, binary, &failures);
    // Not at each tool call: one notice a turn is enough.
    if let (Some(first), EventKind::Prompt(_) | EventKind::SessionStart(_)) = (failures.first(), &event.kind) {
        let more =
            if failures.len() > 1 { format!(" ({} more in `dashboard`)", failures.len() - 1) } else { String::new() };
        outcome.notices.push(format!("tellonce: {}{more}", fit(first)));
    }
    outcome
}

fn fit(message: &str) -> String {
    clip(&one_line(&redact(message)), 600)
}

fn record(env: &Environment, binary: &str, messages: &[String]) {
    for message in messages.iter().take(10) {
        let failure = Failure { timestamp: env.now(), source: binary.to_owned(), message: fit(message) };
        if Store::unchecked(env).and_then(|store| store.errors().append(&failure)).is_err() {
            // Hosts keep a hook's stderr in their own logs.
            let _ = writeln!(std::io::stderr(), "tellonce: {}", failure.message);
        }
    }
}
