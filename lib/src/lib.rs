//! The behaviour behind the tellonce binaries. `docs/architecture.md` is the map.

mod action;
mod check;
mod compile;
mod environment;
mod files;
mod host;
#[doc(hidden)]
pub mod install;
mod notice;
mod settings;
mod shell;
mod table;
mod wildcard;
mod yaml;

#[doc(hidden)]
pub use {environment::Environment, host::Host, settings::Mode};
