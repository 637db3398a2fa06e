//! The behaviour behind the tellonce binaries. `docs/architecture.md` is the map.

mod environment;
mod files;
mod host;
#[doc(hidden)]
pub mod install;
mod notice;
mod settings;
mod table;

#[doc(hidden)]
pub use {environment::Environment, host::Host, settings::Mode};
