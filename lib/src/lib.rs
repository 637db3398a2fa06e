//! The behaviour behind the tellonce binaries. `docs/architecture.md` is the map.
//!
//! The public interface is [`run_hook`]. What is hidden from the documentation exists for the project's own
//! binaries, and may change in any release.

mod action;
mod check;
#[doc(hidden)]
pub mod commands;
mod compile;
mod detached;
mod enforce;
mod environment;
mod files;
mod git;
mod graph;
mod hooks;
mod host;
mod import;
#[doc(hidden)]
pub mod install;
mod jsonc;
mod judge;
mod learn;
mod marked_block;
mod memory;
mod notice;
mod origin;
mod platform;
mod proof;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod properties;
mod recall;
mod redact;
mod resolve;
mod rule;
mod rulebook;
mod settings;
mod shell;
mod spelling;
mod store;
mod sync;
mod table;
mod tail;
mod team;
mod text;
mod tokens;
mod upkeep;
mod waiting;
mod wildcard;
mod yaml;

pub use hooks::{Hook, run_hook};
#[doc(hidden)]
pub use {environment::Environment, host::Host, settings::Mode, settings::Switch};
