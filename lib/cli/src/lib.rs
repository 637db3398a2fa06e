//! What is run by hand or by the agent's tools. It exists for tellonce's own binaries, and may change in any release.
//!
//! It is a crate of its own so that an edit here does not compile the hooks again.

pub mod commands;
mod exchange;
pub mod install;

pub use base::environment::Environment;
pub use base::host::Host;
pub use store::settings::{Mode, Switch};
use tellonce_core::{
    action, base, context, habits, hooks, hosts, judge, knowledge, language, proof, rulebook, rules, store, upkeep,
    verdict,
};
