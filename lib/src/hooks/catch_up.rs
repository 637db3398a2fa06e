//! Keeps a correction in the backlog until it is saved, and saves those that an earlier hook could not.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Call, signals};
use crate::host::{EventKind, Outcome};
use crate::notice::{Confidence, LastAction, Signal, SignalKind};
use crate::resolve::Relation;
use crate::rulebook::{Draft, Rulebook};
use crate::store::backlog::{Backlog, Item};
use crate::store::records::Observation;
use crate::store::session::Session;
use crate::text::{clip, one_line};

/// The signals of one message, which is redacted before it is read.
#[derive(Serialize, Deserialize)]
struct Said {
    session: String,
    signals: Vec<Signal>,
    last_action: Option<LastAction>,
}

/// To be called before anything that may wait.
pub fn write_down(call: &Call, signals: &[Signal], last_action: Option<&LastAction>) -> Option<Item> {
    let lasting = signals.iter().filter(|signal| signal.confidence > Confidence::Low);
    let signals: Vec<Signal> = lasting.take(signals::MAX_SAVED).cloned().collect();
    if signals.is_empty() {
        return None;
    }
    let said = Said { session: call.event.session.clone(), signals, last_action: last_action.cloned() };
    call.tolerate(Backlog::of_signals(&call.book.project).add(serde_json::json!(said).to_string()))
}

/// As [`signals::record`], for a message that may have been written down.
pub fn record(
    call: &mut Call,
    item: Option<Item>,
    signals: &[Signal],
    last_action: Option<&LastAction>,
) -> Vec<Observation> {
    let Some(mut item) = item else { return signals::record(call, signals, last_action).0 };
    let (backlog, hold) = (Backlog::of_signals(&call.book.project), call.book.store.hold());
    if hold.has_lock() {
        // What was said earlier comes first, as this may reverse it.
        save_abandoned(call);
        call.tolerate(backlog.begin(&mut item));
    }
    let (observations, is_saved) = try_to_record(call, signals, last_action);
    if is_saved && hold.has_lock() {
        call.tolerate(backlog.strike_off(item));
    } else {
        call.outcome.notices.push("tellonce: it is tried again when this turn ends, and after that.".to_owned());
    }
    observations
}

fn try_to_record(call: &mut Call, signals: &[Signal], last_action: Option<&LastAction>) -> (Vec<Observation>, bool) {
    let failures = call.failures.borrow().len();
    let (observations, has_saved_all) = signals::record(call, signals, last_action);
    // What is left over without a failure is past the limit, and waits for the user.
    let is_saved = has_saved_all || call.failures.borrow().len() == failures;
    (observations, is_saved)
}

pub fn save_abandoned(call: &mut Call) {
    let backlog = Backlog::of_signals(&call.book.project);
    // Looked at once without the store's lock, which is not waited for on behalf of a hook that is still at work.
    if backlog.abandoned().is_empty() {
        return;
    }
    let hold = call.book.store.hold();
    if call.tolerate(hold.lock_or_cause()).is_none() {
        return;
    }
    for item in backlog.abandoned() {
        let saved = save(call, &backlog, item);
        if call.tolerate(saved) != Some(true) {
            break;
        }
    }
    call.tolerate(call.book.revalidate());
}

/// Acts as the hook of the session in which it was said, and passes on what that has to tell the user.
fn save(call: &mut Call, backlog: &Backlog, mut item: Item) -> Result<bool> {
    let Ok(said) = serde_json::from_str::<Said>(&item.text) else {
        backlog.strike_off(item)?;
        anyhow::bail!("a correction that waited to be saved was damaged, and is lost");
    };
    if item.is_hopeless() {
        said.signals.iter().for_each(|signal| ask_to_repeat(call, signal));
        return backlog.strike_off(item).map(|()| true);
    }
    let was_begun = item.tries > 0;
    backlog.begin(&mut item)?;
    let mut event = call.event.clone();
    (event.session, event.kind) = (said.session, EventKind::Other);
    let (store, start) = (call.book.store.clone(), call.session.start.as_deref().unwrap_or(&call.cwd));
    let mut late = Call {
        binary: call.binary,
        event: &event,
        cwd: call.cwd.clone(),
        session: Session::read(&store, &event.session),
        book: Rulebook::at(&call.book.env, store, &call.cwd, Some(start)),
        outcome: Outcome::default(),
        failures: Default::default(),
    };
    late.book.store.recover()?;
    late.book.revalidate()?;
    let mut signals = said.signals;
    if was_begun {
        // Done twice, a retraction could withdraw a second rule, and a doubtful rule would count as confirmed.
        let retractions = signals.extract_if(.., |signal| signal.kind == SignalKind::Retraction);
        retractions.for_each(|signal| ask_to_repeat(call, &signal));
        signals.retain(|signal| !is_in_a_rule(&late.book, signal));
    }
    let (observations, is_saved) = try_to_record(&mut late, &signals, said.last_action.as_ref());
    for observation in &observations {
        late.tolerate(late.book.project.observations().append(observation));
    }
    call.outcome.notices.append(&mut late.outcome.notices);
    call.failures.get_mut().append(late.failures.get_mut());
    if is_saved { backlog.strike_off(item).map(|()| true) } else { Ok(false) }
}

fn is_in_a_rule(book: &Rulebook, signal: &Signal) -> bool {
    let related = book.relatives(&Draft::of(signal)).unwrap_or_default();
    related.iter().any(|(relation, _)| *relation == Relation::Covered)
}

fn ask_to_repeat(call: &mut Call, signal: &Signal) {
    call.outcome.notices.push(format!(
        "tellonce: recording \"{}\" was cut short. If `tellonce rule list` does not reflect it, say it again.",
        clip(&one_line(&signal.statement), 200)
    ));
}
