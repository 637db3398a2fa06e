//! The session behind a call to the server.

use std::path::PathBuf;

use serde_json::Value;

use crate::base::environment::Environment;
use crate::base::host::Host;
use crate::context::Context;
use crate::hosts;
use crate::proof::Said;
use crate::rulebook::{open, queue};
use crate::store::Store;
use crate::store::pending::Question;
use crate::store::session::Session;
use crate::verdict::ticket::Ticket;

pub struct Caller {
    pub env: Environment,
    pub host: Option<Host>,
    /// Empty if it is not known, and then no quote can be found.
    pub session: String,
    transcript: Option<PathBuf>,
    /// A hook has seen the call, so one will show the user its line.
    has_hooks: bool,
    pub is_approved: bool,
}

impl Caller {
    pub fn of(env: &Environment, tool: &str, input: &Value) -> Self {
        // The variable is stale after `claude --continue`, and Codex sets none.
        let (host, session) = hosts::calling_session(env).unzip();
        let ticket = Store::open(env).ok().and_then(|store| Ticket::take(&store, tool, input, session));
        let Some(ticket) = ticket else {
            let session = session.unwrap_or_default().to_owned();
            return Self { env: env.clone(), host, session, transcript: None, has_hooks: false, is_approved: false };
        };
        Self {
            env: ticket.moved_to.map_or_else(|| env.clone(), |folder| env.moved_to(folder)),
            host: Some(ticket.host),
            session: ticket.session,
            transcript: ticket.transcript,
            has_hooks: true,
            is_approved: ticket.is_approved,
        }
    }

    pub fn state(&self, store: &Store) -> Session {
        Session::read(store, &self.session)
    }

    pub fn said(&self, store: &Store) -> Said {
        Said::of(store, &self.session, self.host.zip(self.transcript.clone()))
    }

    pub fn update(&self, store: &Store, change: impl FnOnce(&mut Session)) -> anyhow::Result<()> {
        if self.session.is_empty() { Ok(()) } else { Session::update(store, &self.session, change).1 }
    }

    /// Has the next hook show a line to the user. Returns it as the agent is to read it.
    pub fn tell(&self, cx: &Context, line: String, is_loud: bool) -> String {
        if cx.settings.quiet && !is_loud {
            return line;
        }
        let is_shown = self.has_hooks && self.update(&cx.store, |session| session.to_tell.push(line.clone())).is_ok();
        format!("{line}\n{}", if is_shown { "The user is shown that." } else { "Tell the user that." })
    }

    /// The agent has acted on the message, so nothing is left to follow up.
    pub fn note_kept(&self) {
        let Ok(cx) = open::to_read(&self.env) else { return };
        let request = Question::of_request(&self.session, self.state(&cx.store).turn);
        // At worst the user is asked once about something that is already kept.
        let _ = self.update(&cx.store, |it| {
            (it.this_turn.is_nudged, it.this_turn.to_remember, it.this_turn.to_note) = (false, None, None)
        });
        let _ = queue::settle_pending(&cx, |entry| entry.question == request);
    }
}
