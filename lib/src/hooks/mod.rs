//! The hooks. Each is a function from an event to an outcome.

mod catch_up;
mod compliance;
mod graph;
mod judge;
mod learning;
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

use crate::rulebook::open::word_keys;
use crate::runner::{self, Handler};
use crate::store::WordKeys;
use crate::verdict;

/// Reads an event from stdin and prints the answer. It never fails: trouble goes to `errors.jsonl`.
// Inlined so that each binary links only its own handler.
#[inline(always)]
pub fn run_hook(hook: Hook) {
    let (binary, handler) = hook.parts();
    let searches_by_word = !matches!(hook, Hook::DeterministicBlock | Hook::ShadowJudge);
    runner::run(binary, handler, if searches_by_word { Some(word_keys as WordKeys) } else { None });
}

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
    DeterministicBlock: "deterministic-block" => verdict::hook::handle,
    ObserveTool: "observe-tool" => tool::handle,
    CheckObservationLog: "check-observation-log" => observation_log::handle,
    VerifyCompliance: "verify-compliance" => compliance::handle,
    ShadowJudge: "shadow-judge" => judge::handle,
    PendingPromote: "pending-promote" => promote::handle,
    RecordSession: "record-session" => record::handle,
}
