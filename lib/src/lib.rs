//! The behaviour behind tellonce's hooks. `docs/architecture.md` is the map.
//!
//! The public interface is [`run_hook`]. What is hidden from the documentation exists for the project's own
//! commands, and may change in any release.

#[doc(hidden)]
pub mod action;
#[doc(hidden)]
pub mod base;
#[doc(hidden)]
pub mod context;
#[doc(hidden)]
pub mod habits;
#[doc(hidden)]
pub mod hooks;
#[doc(hidden)]
pub mod hosts;
#[doc(hidden)]
pub mod judge;
#[doc(hidden)]
pub mod knowledge;
#[doc(hidden)]
pub mod language;
#[doc(hidden)]
pub mod proof;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod properties;
#[doc(hidden)]
pub mod rulebook;
#[doc(hidden)]
pub mod rules;
mod runner;
#[doc(hidden)]
pub mod store;
#[doc(hidden)]
pub mod upkeep;
#[doc(hidden)]
pub mod verdict;

pub use hooks::{Hook, run_hook};
