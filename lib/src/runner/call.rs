//! What a handler works on: the event, its session, and the answer so far.

use std::cell::RefCell;
use std::path::PathBuf;

use anyhow::{Result, anyhow};

use crate::action::absolute;
use crate::base::environment::Environment;
use crate::context::Context;
use crate::hosts::{Event, Outcome};
use crate::store::Store;
use crate::store::records::{Compliance, Stamp};
use crate::store::session::Session;
use crate::store::trail::Trail;

/// One run of a hook.
pub struct Call<'a> {
    pub binary: &'static str,
    pub event: &'a Event,
    pub(super) payload: &'a str,
    pub cwd: PathBuf,
    pub cx: Context,
    /// As it was when the hook started, or last changed it.
    pub session: Session,
    /// A change to it could not be written.
    pub is_session_stuck: bool,
    pub outcome: Outcome,
    pub failures: RefCell<Vec<String>>,
}

impl<'a> Call<'a> {
    pub fn new(
        binary: &'static str,
        event: &'a Event,
        payload: &'a str,
        env: &Environment,
        store: Store,
    ) -> Result<Self> {
        let session = Session::read(&store, &event.session);
        let cwd = event.cwd.clone().or_else(|| session.start.clone());
        let cwd = absolute(env.working_dir(), cwd.ok_or_else(|| anyhow!("the input has no `cwd`"))?);
        let cx = Context::at(env, store, &cwd, Some(session.start.as_deref().unwrap_or(&cwd)));
        Ok(Self { payload, ..Self::within(cx, binary, event, cwd, session) })
    }

    pub fn within(cx: Context, binary: &'static str, event: &'a Event, cwd: PathBuf, session: Session) -> Self {
        let (outcome, failures) = Default::default();
        Self { binary, event, payload: "", cwd, cx, session, is_session_stuck: false, outcome, failures }
    }

    /// A part that fails drops out and is recorded, and the rest still runs.
    pub fn tolerate<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.failures.borrow_mut().push(format!("{error:#}"))).ok()
    }

    pub fn update_session<T>(&mut self, change: impl FnOnce(&mut Session) -> T) -> T {
        let changed = |session: &mut Session| (change(session), session.clone());
        let ((result, session), kept) = Session::update(&self.cx.store, &self.event.session, changed);
        self.session = session;
        self.is_session_stuck |= self.tolerate(kept).is_none();
        result
    }

    /// Whether a waiver or a "yes" would reach the next hook. To be asked after a change to the session.
    pub fn can_remember(&self) -> bool {
        !self.is_session_stuck && self.cx.store.try_writing().is_ok()
    }

    pub fn is_first_delivery(&mut self) -> bool {
        let (binary, identity) = (self.binary, self.event.identity);
        identity.is_none() || self.update_session(|session| session.is_first_delivery(binary, identity))
    }

    pub fn trail(&self) -> Trail {
        Trail::of(&self.cx.store, &self.event.session)
    }

    pub fn transcript(&self) -> Option<PathBuf> {
        let found = || self.event.host.adapter().find_transcript(&self.cx.env, &self.event.session);
        self.event.transcript.clone().or_else(|| self.session.transcript.clone()).or_else(found)
    }

    /// Shows the user what the MCP server has done since the last hook.
    pub fn pass_on_lines(&mut self) {
        if !self.session.to_tell.is_empty() {
            let lines = self.update_session(|session| std::mem::take(&mut session.to_tell));
            self.outcome.notices.extend(lines);
        }
    }

    pub fn stamp(&self) -> Stamp {
        self.cx.stamp(Some(self.event.host), &self.event.session, self.session.turn)
    }

    /// This binary's line for the compliance log.
    pub fn compliance(&self, event: &str) -> Compliance {
        Compliance {
            stamp: self.stamp(),
            event: event.to_owned(),
            check_source: self.binary.replace('-', "_"),
            ..Compliance::default()
        }
    }
}
