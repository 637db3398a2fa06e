//! The hooks. Each is a function from an event to an outcome; `runner` keeps them from ever harming the host.

mod catch_up;
mod compliance;
mod graph;
mod input;
mod judge;
mod learning;
mod notes;
mod nudge;
mod observation_log;
mod orders;
mod ours;
mod promote;
mod prompt;
mod record;
mod remind;
mod requests;
mod runner;
mod session_start;
mod team;
mod tool;
mod verdict;

use std::cell::RefCell;
use std::path::PathBuf;

use anyhow::Result;

pub use runner::run_hook;

use crate::hosts::{Event, Outcome};
use crate::proof::Said;
use crate::rulebook::Rulebook;
use crate::store::records::{Compliance, Stamp};
use crate::store::session::Session;
use crate::store::trail::Trail;
use crate::upkeep;

type Handler = fn(&mut Call) -> Result<()>;

/// Declares each hook, with its binary's name and its handler.
macro_rules! hooks {
    ($($hook:ident: $binary:literal => $handler:path,)*) => {
        /// The binaries that a host calls.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Hook {
            $($hook,)*
        }

        pub const BINARIES: [&str; [$($binary),*].len()] = [$($binary),*];

        impl Hook {
            #[inline(always)]
            fn parts(self) -> (&'static str, Handler) {
                match self {
                    $(Hook::$hook => ($binary, $handler),)*
                }
            }
        }
    };
}

hooks! {
    SessionStartInject: "session-start-inject" => session_start::handle,
    ObservePrompt: "observe-prompt" => prompt::handle,
    DeterministicBlock: "deterministic-block" => verdict::handle,
    ObserveTool: "observe-tool" => tool::handle,
    CheckObservationLog: "check-observation-log" => observation_log::handle,
    VerifyCompliance: "verify-compliance" => compliance::handle,
    ShadowJudge: "shadow-judge" => judge::handle,
    PendingPromote: "pending-promote" => promote::handle,
    RecordSession: "record-session" => record::handle,
}

/// One run of a hook.
struct Call<'a> {
    binary: &'static str,
    event: &'a Event,
    cwd: PathBuf,
    book: Rulebook,
    /// As it was when the hook started, or last changed it.
    session: Session,
    /// A change to it could not be written.
    is_session_stuck: bool,
    outcome: Outcome,
    failures: RefCell<Vec<String>>,
}

impl Call<'_> {
    /// A part that fails drops out and is recorded, and the rest still runs.
    fn tolerate<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.failures.borrow_mut().push(format!("{error:#}"))).ok()
    }

    fn update_session<T>(&mut self, change: impl FnOnce(&mut Session) -> T) -> T {
        let changed = |session: &mut Session| (change(session), session.clone());
        let ((result, session), kept) = Session::update(&self.book.store, &self.event.session, changed);
        self.session = session;
        self.is_session_stuck |= self.tolerate(kept).is_none();
        result
    }

    /// Whether a waiver or a "yes" would reach the next hook. To be asked after a change to the session.
    fn can_remember(&self) -> bool {
        !self.is_session_stuck && self.book.store.try_writing().is_ok()
    }

    fn is_first_delivery(&mut self) -> bool {
        let (binary, identity) = (self.binary, self.event.identity);
        identity.is_none() || self.update_session(|session| session.is_first_delivery(binary, identity))
    }

    fn trail(&self) -> Trail {
        Trail::of(&self.book.store, &self.event.session)
    }

    fn transcript(&self) -> Option<PathBuf> {
        let found = || self.event.host.adapter().find_transcript(&self.book.env, &self.event.session);
        self.event.transcript.clone().or_else(|| self.session.transcript.clone()).or_else(found)
    }

    fn said(&self) -> Said {
        Said::of(&self.book.store, &self.event.session, self.transcript().map(|path| (self.event.host, path)))
    }

    /// Shows the user what the MCP server has done since the last hook.
    fn pass_on_lines(&mut self) {
        if !self.session.to_tell.is_empty() {
            let lines = self.update_session(|session| std::mem::take(&mut session.to_tell));
            self.outcome.notices.extend(lines);
        }
    }

    fn stamp(&self) -> Stamp {
        self.book.stamp(Some(self.event.host), &self.event.session, self.session.turn)
    }

    /// This binary's line for the compliance log.
    fn compliance(&self, event: &str) -> Compliance {
        Compliance {
            stamp: self.stamp(),
            event: event.to_owned(),
            check_source: self.binary.replace('-', "_"),
            ..Compliance::default()
        }
    }

    /// Brings the store up to date, and tells the user once a session what is wrong with it.
    fn refresh(&mut self) {
        self.tolerate(
            self.book.store.establish().and_then(|()| upkeep::upgrade::clean(&self.book.store, self.book.now)),
        );
        let settled = self.book.settle();
        self.tolerate(settled);
        self.outcome.notices.extend(self.book.project.take_news().map(|news| format!("tellonce: {news}")));
        // If git cannot tell it, the user hears so now, and not only the log at a tool call.
        self.book.scene(&self.cwd).world.branch(&self.cwd);
        self.tolerate(self.book.revalidate());
        self.tolerate(crate::store::settings::remember_mode(&self.book.env));
        catch_up::save_abandoned(self);
        let reworded = self.tolerate(self.book.follow_rewordings()).unwrap_or_default();
        self.outcome.notices.extend(reworded.iter().map(|line| format!("tellonce: {line}")));
        let mut problems = self.tolerate(self.book.problems()).unwrap_or_default();
        if !problems.is_empty() {
            self.update_session(|session| problems.retain(|problem| session.is_news(problem)));
        }
        self.failures.borrow_mut().extend(problems);
    }
}
