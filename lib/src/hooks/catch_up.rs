//! Keeps a correction in the backlog until it is saved, and saves those that an earlier hook could not.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Call, signals};
use crate::host::{EventKind, Outcome};
use crate::notice::{Confidence, LastAction, Reading, Signal, SignalKind};
use crate::resolve::Relation;
use crate::rule::Rule;
use crate::rulebook::{Draft, Rulebook};
use crate::store::backlog::{Backlog, Item};
use crate::store::records::Observation;
use crate::store::session::Session;
use crate::text::{clip, one_line};

/// What one message says about rules. It is redacted before it is read.
#[derive(Serialize, Deserialize)]
pub struct Said {
    session: String,
    signals: Vec<Signal>,
    #[serde(default)]
    permissions: Vec<String>,
    last_action: Option<LastAction>,
    /// The latest change to any rule when it was written down. While that is still so, none of it has been done.
    after_change: Option<u64>,
}

impl Said {
    pub fn of(call: &Call, reading: &Reading, last_action: Option<&LastAction>) -> Self {
        let (signals, permissions) = (reading.signals.clone(), reading.permissions.clone());
        Self {
            session: call.event.session.clone(),
            signals,
            permissions,
            last_action: last_action.cloned(),
            after_change: None,
        }
    }

    /// To be called before anything that may wait.
    pub fn write_down(mut self, call: &Call) -> Option<Item> {
        self.signals.retain(is_lasting);
        self.signals.truncate(signals::MAX_SAVED);
        if self.signals.is_empty() && self.permissions.is_empty() {
            return None;
        }
        self.after_change = Some(call.book.store.latest_change());
        call.tolerate(Backlog::of_signals(&call.book.project).add(serde_json::json!(self).to_string()))
    }

    /// `item` is what was written down of it, and `before` are the rules that the last message changed.
    pub fn record(&self, call: &mut Call, item: Option<Item>, before: &[String]) -> Vec<Observation> {
        let Some(mut item) = item else {
            let (observations, is_saved) = self.try_to_record(call, before);
            if !is_saved && self.signals.iter().any(is_lasting) {
                call.outcome.notices.push("tellonce: if `tellonce pending` never lists it, say it again.".to_owned());
            }
            return observations;
        };
        let (backlog, hold) = (Backlog::of_signals(&call.book.project), call.book.store.hold());
        if hold.has_lock() {
            // What was said earlier comes first, as this may reverse it.
            save_abandoned(call);
            call.tolerate(backlog.begin(&mut item));
        }
        let (observations, is_saved) = self.try_to_record(call, before);
        if !is_saved {
            let notice = "tellonce: what you said is kept, and saving it is tried again when this turn ends.";
            call.outcome.notices.push(notice.to_owned());
        } else if hold.has_lock() {
            call.tolerate(backlog.strike_off(item));
        }
        observations
    }

    fn try_to_record(&self, call: &mut Call, before: &[String]) -> (Vec<Observation>, bool) {
        let failures = call.failures.borrow().len();
        let (observations, has_saved_all) = signals::record(call, &self.signals, self.last_action.as_ref());
        // What is left over without a failure is past the limit, and waits for the user.
        let has_signals = has_saved_all || call.failures.borrow().len() == failures;
        let excepted = signals::record_exceptions(call, &self.permissions, before);
        (observations, call.tolerate(excepted).is_some() && has_signals)
    }
}

fn is_lasting(signal: &Signal) -> bool {
    signal.confidence > Confidence::Low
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
    let Ok(mut said) = serde_json::from_str::<Said>(&item.text) else {
        backlog.strike_off(item)?;
        anyhow::bail!("a correction that waited to be saved was damaged, and is lost");
    };
    if item.is_hopeless() {
        let statements = said.signals.iter().map(|signal| &signal.statement);
        statements.chain(&said.permissions).for_each(|words| ask_to_repeat(call, words));
        return backlog.strike_off(item).map(|()| true);
    }
    let was_begun = item.tries > 0;
    backlog.begin(&mut item)?;
    let mut event = call.event.clone();
    (event.session, event.kind) = (said.session.clone(), EventKind::Other);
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
    if was_begun && said.after_change != Some(late.book.store.latest_change()) {
        let risky = said.signals.extract_if(.., |signal| !can_be_done_twice(&late.book, signal));
        risky.for_each(|signal| ask_to_repeat(call, &signal.statement));
    }
    let (observations, is_saved) = said.try_to_record(&mut late, &[]);
    for observation in &observations {
        late.tolerate(late.book.project.observations().append(observation));
    }
    call.outcome.notices.append(&mut late.outcome.notices);
    call.failures.get_mut().append(late.failures.get_mut());
    if is_saved { backlog.strike_off(item).map(|()| true) } else { Ok(false) }
}

/// A retraction could withdraw a second rule, a doubtful rule would count as confirmed, and any other as repeated.
fn can_be_done_twice(book: &Rulebook, signal: &Signal) -> bool {
    let draft = Draft::of(signal);
    let says_it_all = |(relation, rule): &(Relation, Rule)| {
        *relation == Relation::Covered && rule.confidence >= draft.confidence && rule.shelf <= draft.shelf
    };
    signal.kind != SignalKind::Retraction && !book.relatives(&draft).unwrap_or_default().iter().any(says_it_all)
}

fn ask_to_repeat(call: &mut Call, words: &str) {
    call.outcome.notices.push(format!(
        "tellonce: recording \"{}\" was cut short. If `tellonce rule list` does not reflect it, say it again.",
        clip(&one_line(words), 200)
    ));
}
