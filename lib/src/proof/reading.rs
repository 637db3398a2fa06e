//! Answers the questions that a verdict puts to its child process.

use anyhow::Result;
use serde_json::{Value, json};

use super::Said;
use super::standing::Court;
use crate::base::environment::Environment;
use crate::base::waiting;
use crate::language::compare;
use crate::language::notice::{self, Message};
use crate::rulebook::open;
use crate::store::Store;
use crate::store::session::Session;
use crate::verdict::reader::{Question, Request};

pub fn answer(env: &Environment, Request { host, session: id, transcript, cwd, question }: Request) -> Result<Value> {
    waiting::hurry();
    let store = Store::open(env)?.impatient();
    let (session, said) = (Session::read(&store, &id), Said::of(&store, &id, transcript.map(|path| (host, path))));
    let cx = open::at(env, store, &cwd, Some(session.start.as_deref().unwrap_or(&cwd)));
    let court = Court { cx: &cx, session: &session, said };
    Ok(match question {
        Question::Tool { name, input } => json!(court.of_tool(&name, &input)),
        Question::Save { text, has_fingerprint } => json!(court.of_saving(&text, has_fingerprint)),
        Question::Answer { id, answer } => json!(court.answering(&id, &answer)),
        Question::IsYes(text) => json!(Message::of(&text).and_then(|it| it.request()) == Some(notice::Request::Yes)),
        Question::NamedIn(reply) => {
            let said = notice::stems(&reply).into_iter().collect();
            let mut asked = session.this_turn.asked_to_waive.clone();
            asked.retain(|id| cx.rules.active_by_id(id).is_ok_and(|rule| compare::names_its_ban(&rule, &said)));
            json!(asked)
        }
    })
}
