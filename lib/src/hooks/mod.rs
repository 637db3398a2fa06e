//! The hooks. Each is a function from an event to an outcome.

pub mod answers;
mod catch_up;
mod compliance;
mod graph;
mod judge;
mod learning;
mod meaning;
mod notes;
mod nudge;
mod observation_log;
mod orders;
mod promote;
mod prompt;
mod record;
mod refresh;
mod remind;
mod requests;
mod session_start;
mod team;
mod tool;

use crate::rulebook::open::INDEXER;
use crate::runner::{self, Handler};
use crate::store::indexer::Indexer;
use crate::verdict;

/// Reads an event from stdin and prints the answer. It never fails: trouble goes to `errors.jsonl`.
// Inlined so that each binary links only its own handler.
#[inline(always)]
pub fn run_hook(hook: Hook) {
    let (binary, handler, indexer) = hook.parts();
    runner::run(binary, handler, indexer);
}

/// Declares each hook, with its binary's name, its handler, and what it builds a missing index with.
macro_rules! hooks {
    ($($hook:ident: $binary:literal => $handler:path, $indexer:expr;)*) => {
        /// The binaries that a host calls.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Hook {
            $($hook,)*
        }

        pub const BINARIES: [&str; [$($binary),*].len()] = [$($binary),*];

        impl Hook {
            #[inline(always)]
            fn parts(self) -> (&'static str, Handler, Option<Indexer>) {
                match self {
                    $(Hook::$hook => ($binary, $handler, $indexer),)*
                }
            }
        }
    };
}

hooks! {
    SessionStartInject: "session-start-inject" => session_start::handle, Some(INDEXER);
    ObservePrompt: "observe-prompt" => prompt::handle, Some(INDEXER);
    DeterministicBlock: "deterministic-block" => verdict::hook::handle, Some(Indexer::OF_CHECKS);
    ObserveTool: "observe-tool" => tool::handle, Some(INDEXER);
    CheckObservationLog: "check-observation-log" => observation_log::handle, None;
    VerifyCompliance: "verify-compliance" => compliance::handle, None;
    ShadowJudge: "shadow-judge" => judge::handle, None;
    PendingPromote: "pending-promote" => promote::handle, None;
    RecordSession: "record-session" => record::handle, None;
}
