//! Runs a hook so that whatever goes wrong, the host gets an answer in time and exit code 0.

mod call;
mod delivery;
mod input;
pub mod reader;
mod stranger;

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
pub use call::Call;

use crate::base::environment::Environment;
use crate::base::host::Host;
use crate::base::redact::redact;
use crate::base::text::{clip, one_line};
use crate::hosts::{self, Event, EventKind, Outcome};
use crate::store::Store;
use crate::store::indexer::Indexer;
use crate::store::records::Failure;
use crate::store::settings::Mode;

pub type Handler = fn(&mut Call) -> Result<()>;

/// Under the 5 seconds that the hooks are registered with.
const DEADLINE: Duration = Duration::from_secs(4);
/// For a host that has no timeout of its own.
const LONGEST_REPRIEVE: Duration = Duration::from_secs(30);

static IS_REPRIEVED: AtomicBool = AtomicBool::new(false);

/// Holds off the deadline while what the user said, or a turn taught, is nowhere but in this process. That takes
/// milliseconds of work, so only a machine that is all but stalled comes to use it.
pub struct Reprieve;

impl Reprieve {
    pub fn until_dropped() -> Self {
        IS_REPRIEVED.store(true, Ordering::Relaxed);
        Self
    }
}

impl Drop for Reprieve {
    fn drop(&mut self) {
        IS_REPRIEVED.store(false, Ordering::Relaxed);
    }
}

pub fn run(binary: &'static str, handler: Handler, indexer: Option<Indexer>) {
    crate::base::waiting::hurry();
    crate::base::panics::report_with(move |message| record(&Environment::current(), binary, &[message]), 0);
    let env = Environment::current();
    let for_tests = env.var("TELLONCE_DEADLINE_MS").and_then(|number| number.parse().ok());
    let deadline = for_tests.map_or(DEADLINE, Duration::from_millis);
    // Without a thread to spare, the host's own timeout still holds.
    let _ = std::thread::Builder::new().spawn(move || keep_time(binary, deadline));
    match answer(binary, handler, indexer, &env) {
        Ok(output) => drop(std::io::stdout().write_all(output.as_bytes())),
        Err(error) => record(&env, binary, &[format!("{error:#}")]),
    }
}

/// Ends the process if it is still there when its time is up.
fn keep_time(binary: &str, deadline: Duration) {
    std::thread::sleep(deadline);
    let overdue_since = Instant::now();
    while IS_REPRIEVED.load(Ordering::Relaxed) && overdue_since.elapsed() < LONGEST_REPRIEVE {
        std::thread::sleep(Duration::from_millis(20));
    }
    record(&Environment::current(), binary, &["the hook ran out of time, so nothing was checked".to_owned()]);
    std::process::exit(0);
}

fn answer(binary: &'static str, handler: Handler, indexer: Option<Indexer>, env: &Environment) -> Result<String> {
    let mut args = pico_args::Arguments::from_env();
    if args.contains(["-h", "--help"]) {
        return Ok(format!(
            "{binary} is a hook of tellonce: a host runs it with an event on stdin.\n\nUsage: {binary} --host {}\n",
            Host::ALL.map(Host::name).join("|")
        ));
    }
    let named = args.opt_value_from_str::<_, Host>("--host");
    let unknown = args.finish();
    let input = input::read();
    let named = named?;
    // An entry that is newer than this binary may mean something that it cannot honour.
    ensure!(
        unknown.is_empty(),
        "unknown argument {:?}; run `tellonce install` again",
        unknown.first().cloned().unwrap_or_default()
    );
    let payload = input?;
    let event =
        match hosts::decode(&payload, named).and_then(|it| it.stranger(env).map_or(Ok(it), |who| Err(who.into()))) {
            Ok(event) => event,
            Err(error) => return Ok(stranger::tell(env, binary, &error.downcast()?)),
        };
    Ok(event.host.adapter().encode(&event, &handle(binary, handler, indexer, env, &event, &payload)))
}

fn handle(
    binary: &'static str,
    handler: Handler,
    indexer: Option<Indexer>,
    env: &Environment,
    event: &Event,
    payload: &str,
) -> Outcome {
    let run = || {
        let mut call = Call::new(binary, event, payload, env, Store::open(env)?.impatient().indexing(indexer))?;
        if call.cx.settings.mode != Mode::Off && !call.cx.settings.child_session {
            let handled = handler(&mut call);
            call.tolerate(handled);
            delivery::arrange(&mut call);
        } else if matches!(event.kind, EventKind::SessionStart(_)) && !call.cx.settings.child_session {
            // The edit that broke it may have been meant to switch us on.
            call.failures.get_mut().extend(call.cx.settings.broken_config.clone());
        }
        anyhow::Ok((call.outcome, call.failures.into_inner()))
    };
    let (mut outcome, mut failures) = run().unwrap_or_else(|error| (Outcome::default(), vec![format!("{error:#}")]));
    failures.extend(crate::store::repository::unanswered());
    let mut seen = std::collections::BTreeSet::new();
    failures.retain(|failure| seen.insert(failure.clone()));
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
