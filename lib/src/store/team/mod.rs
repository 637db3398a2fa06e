//! Team rules: `<repo>/.tellonce/memory/`. A cloned repository is a stranger's input, and this is where it is
//! kept within bounds. `rulebook/team.rs` weighs these rules against the user's own.

pub mod choices;
pub mod folder;
mod patience;
pub mod reading;

pub use patience::within;
