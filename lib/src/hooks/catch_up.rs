//! Keeps what a message says in the backlog until it is saved, and saves what an earlier hook could not.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::orders;
use crate::action::LastAction;
use crate::base::text::{clip, one_line};
use crate::hosts::EventKind;
use crate::language::notice::{Message, Request};
use crate::rulebook::{open, queue};
use crate::runner::Call;
use crate::store::backlog::{Backlog, Item};
use crate::store::records::Observation;
use crate::store::session::Session;

/// What the hook is to do about one message. It is redacted.
#[derive(Serialize, Deserialize)]
pub struct Heard {
    session: String,
    signals: Vec<Signal>,
    pub last_action: Option<LastAction>,
    #[serde(skip)]
    pub request: Option<Request>,
    /// The latest change to any rule when it was written down. While that is still so, none of it has been done.
    after_change: Option<u64>,
}

/// An order, or a whole message that asks to forget a rule.
#[derive(Serialize, Deserialize)]
struct Signal {
    statement: String,
}

impl Signal {
    fn to_forget(&self) -> Option<String> {
        if let Request::Forget(named) = Message::of(&self.statement)?.request()? { Some(named) } else { None }
    }
}

impl Heard {
    pub fn of(call: &Call, message: &Message) -> Self {
        let request = message.request();
        let statements = match request {
            Some(Request::Forget(_)) => vec![one_line(message.text())],
            Some(_) => Vec::new(),
            None => message.orders(),
        };
        Self {
            session: call.event.session.clone(),
            after_change: (!statements.is_empty()).then(|| call.cx.store.latest_change()),
            signals: statements.into_iter().map(|statement| Signal { statement }).collect(),
            last_action: call.trail().last_action(),
            request,
        }
    }

    /// To be called before anything that may wait.
    pub fn write_down(&self, call: &Call) -> Option<Item> {
        let add = || Backlog::of_signals(&call.cx.project).add(serde_json::json!(self).to_string());
        (!self.signals.is_empty()).then(|| call.tolerate(add()))?
    }

    /// `item` is what was written down of it.
    pub fn record(&self, call: &mut Call, item: Option<Item>) -> Vec<Observation> {
        let Some(mut item) = item else {
            let (observations, is_saved) = self.try_to_record(call);
            if !is_saved {
                call.outcome.notices.push("tellonce: if `tellonce pending` never lists it, say it again.".to_owned());
            }
            return observations;
        };
        let (backlog, hold) = (Backlog::of_signals(&call.cx.project), call.cx.store.hold());
        if hold.has_lock() {
            // What was said earlier comes first, as this may reverse it.
            save_abandoned(call);
            call.tolerate(backlog.begin(&mut item));
        }
        let (observations, is_saved) = self.try_to_record(call);
        if !is_saved {
            let notice = "tellonce: what you said is kept, and saving it is tried again when this turn ends.";
            call.outcome.notices.push(notice.to_owned());
        } else if hold.has_lock() {
            call.tolerate(backlog.strike_off(item));
        }
        observations
    }

    fn try_to_record(&self, call: &mut Call) -> (Vec<Observation>, bool) {
        let (mut observations, mut can_save) = (Vec::new(), true);
        for signal in &self.signals {
            let to_forget = signal.to_forget();
            let done = can_save.then(|| match &to_forget {
                Some(named) => orders::forget(call, named),
                None => orders::save(call, &signal.statement, self.last_action.as_ref()),
            });
            let done = done.and_then(|done| call.tolerate(done));
            can_save &= done.is_some();
            observations.extend(
                done.unwrap_or_else(|| Some(orders::hand_to_agent(call, &signal.statement, to_forget.is_some()))),
            );
        }
        (observations, can_save)
    }
}

pub fn save_abandoned(call: &mut Call) {
    let backlog = Backlog::of_signals(&call.cx.project);
    // Looked at once without the store's lock, which is not waited for on behalf of a hook that is still at work.
    if backlog.abandoned().is_empty() {
        return;
    }
    let hold = call.cx.store.hold();
    if call.tolerate(hold.lock_or_cause()).is_none() {
        return;
    }
    for item in backlog.abandoned() {
        let saved = save(call, &backlog, item);
        if call.tolerate(saved) != Some(true) {
            break;
        }
    }
    call.tolerate(call.cx.rules.revalidate());
}

/// Acts as the hook of the session in which it was said, and passes on what that has to tell the user.
fn save(call: &mut Call, backlog: &Backlog, mut item: Item) -> Result<bool> {
    let Ok(mut heard) = serde_json::from_str::<Heard>(&item.text) else {
        backlog.strike_off(item)?;
        anyhow::bail!("a correction that waited to be saved was damaged, and is lost");
    };
    if item.is_hopeless() {
        heard.signals.iter().for_each(|signal| ask_to_repeat(call, &signal.statement));
        return backlog.strike_off(item).map(|()| true);
    }
    let was_begun = item.tries > 0;
    backlog.begin(&mut item)?;

    let mut event = call.event.clone();
    (event.session, event.kind) = (heard.session.clone(), EventKind::Other);
    let (store, start) = (call.cx.store.clone(), call.session.start.as_deref().unwrap_or(&call.cwd));
    let (session, cx) = (Session::read(&store, &event.session), open::at(&call.cx.env, store, &call.cwd, Some(start)));
    let mut late = Call::within(cx, call.binary, &event, call.cwd.clone(), session);
    late.cx.store.recover()?;
    late.cx.rules.revalidate()?;
    // Done twice, a retraction could withdraw a second rule, and a rule would count as repeated.
    let may_be_done = was_begun && heard.after_change != Some(late.cx.store.latest_change());
    let is_risky = |signal: &mut Signal| match signal.to_forget() {
        Some(_) => may_be_done,
        None => {
            let is_order = Message::of(&signal.statement).is_some_and(|message| !message.orders().is_empty());
            !is_order || (may_be_done && queue::covers(&late.cx, &signal.statement))
        }
    };
    heard.signals.extract_if(.., is_risky).for_each(|signal| ask_to_repeat(call, &signal.statement));
    let (observations, is_saved) = heard.try_to_record(&mut late);
    for observation in &observations {
        late.tolerate(late.cx.project.observations().append(observation));
    }
    call.outcome.notices.append(&mut late.outcome.notices);
    call.failures.get_mut().append(late.failures.get_mut());
    if is_saved { backlog.strike_off(item).map(|()| true) } else { Ok(false) }
}

fn ask_to_repeat(call: &mut Call, words: &str) {
    call.outcome.notices.push(format!(
        "tellonce: recording \"{}\" was cut short. If `tellonce rule list` does not reflect it, say it again.",
        clip(&one_line(words), 200)
    ));
}
