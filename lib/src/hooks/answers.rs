//! What the child process of a small hook does for it.

use anyhow::Result;
use serde_json::{Value, json};

use super::{promote, prompt};
use crate::base::environment::Environment;
use crate::language::compare;
use crate::language::notice::{self, Message, Request};
use crate::proof::Said;
use crate::proof::standing::Court;
use crate::rulebook::open;
use crate::runner::Call;
use crate::runner::reader::{self, Question};

pub fn serve(env: &Environment, request: &[u8]) -> Result<Vec<u8>> {
    reader::serve(env, request, open::INDEXER, answer)
}

fn answer(call: &mut Call, question: Question) -> Value {
    let court = || Court { cx: &call.cx, session: &call.session, said: Said::in_call(call) };
    match question {
        Question::Tool { name, input } => json!(court().of_tool(&name, &input)),
        Question::Save { text, has_fingerprint } => json!(court().of_saving(&text, has_fingerprint)),
        Question::Answer { id, answer } => json!(court().answering(&id, &answer)),
        Question::IsYes(text) => json!(Message::of(&text).and_then(|it| it.request()) == Some(Request::Yes)),
        Question::NamedIn(reply) => {
            let said = notice::stems(&reply).into_iter().collect();
            let mut asked = call.session.this_turn.asked_to_waive.clone();
            asked.retain(|id| call.cx.rules.active_by_id(id).is_ok_and(|rule| compare::names_its_ban(&rule, &said)));
            json!(asked)
        }
        Question::Unsaved => json!(promote::unsaved(call)),
        Question::HearDialogs(lines) => {
            prompt::hear_dialogs(call, lines);
            Value::Null
        }
        Question::Promote => {
            let promoted = promote::promote(call);
            json!(call.tolerate(promoted))
        }
    }
}
