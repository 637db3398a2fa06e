//! The behaviour behind the tellonce binaries. `docs/architecture.md` is the map.
//!
//! The public interface is [`run_hook`]. What is hidden from the documentation exists for the project's own
//! binaries, and may change in any release.

mod action;
mod base;
#[doc(hidden)]
pub mod commands;
mod context;
mod exchange;
mod habits;
mod hooks;
mod hosts;
#[doc(hidden)]
pub mod install;
mod judge;
mod knowledge;
mod language;
mod proof;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod properties;
mod rulebook;
mod rules;
mod runner;
mod store;
mod upkeep;
mod verdict;

pub use hooks::{Hook, run_hook};
#[doc(hidden)]
pub use {base::environment::Environment, base::host::Host, store::settings::Mode, store::settings::Switch};
