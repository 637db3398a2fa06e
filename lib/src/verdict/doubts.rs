//! Whether an attempt to weaken tellonce would take anything away. Each answer completes "It would …".

use serde::{Deserialize, Serialize};

use super::guard::{self, Attempt};
use crate::context::Context;
use crate::rules::rule::Enforcement;
use crate::runner::Call;
use crate::runner::reader::{self, Question};
use crate::store::session::Turn;
use crate::store::settings::{self, Switch};

/// Of a call to one of our tools.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Standing {
    /// It reads, adds, or waives on proof. So does a call that the server will refuse, since the agent needs the error.
    Granted,
    /// Completes "It would …".
    Doubtful(String),
    /// The host's own permissions decide.
    Unjudged,
}

pub fn about(call: &Call, attempt: Attempt) -> Option<String> {
    let cx = &call.cx;
    match attempt {
        // In `observe` too: starting to send the user's words is not the agent's to decide.
        Attempt::SwitchMode { switch, line } => switching(cx, switch, &line),
        Attempt::Reverse(what) => Some(what),
        _ if !cx.settings.mode.blocks() => None,
        Attempt::Weaken(what) => Some(what),
        Attempt::AcceptChecks => accepting(&call.session.this_turn),
        Attempt::SetFingerprint { id } => replacing_check(cx, &id),
        Attempt::SetEnforcement { ids, to } => {
            ids.iter().filter_map(|id| lowering(cx, id, to)).reduce(|all, next| format!("{all}, and {next}"))
        }
        Attempt::Answer { id, answer } => reader::ask(call, Question::Answer { id, answer })?,
        Attempt::Save { text, has_fingerprint } => reader::ask(call, Question::Save { text, has_fingerprint })?,
    }
}

pub fn switching(cx: &Context, switch: Switch, line: &str) -> Option<String> {
    let change = guard::mode_change(switch, cx.settings.mode, settings::written_position(&cx.env))?;
    Some(format!("{change} (`{line}`)"))
}

pub fn accepting(turn: &Turn) -> Option<String> {
    (!turn.answers_offer).then(|| "let the imported checks block".to_owned())
}

pub fn replacing_check(cx: &Context, id: &str) -> Option<String> {
    cx.rules.active_by_id(id).ok()?.has_checks().then(|| format!("replace the check of {id}"))
}

pub fn lowering(cx: &Context, id: &str, to: Enforcement) -> Option<String> {
    (to < cx.rules.active_by_id(id).ok()?.enforcement).then(|| format!("set {id} to {to}"))
}
