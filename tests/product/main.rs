//! Tests of the built binaries, as a host and a user would run them. One test crate, as each costs a link.

mod chatting;
mod cloned;
mod commands;
mod dashboard;
mod enforcing;
mod excepting;
mod exporting;
mod failing;
mod graph;
mod hand_edits;
mod importing;
mod importing_python;
#[cfg(target_os = "linux")]
mod judging;
mod learning;
#[cfg(target_os = "linux")]
mod limits;
mod memory;
mod ninety_days;
mod noticing;
mod outside_the_agent;
mod projects;
mod pushing_back;
mod recalling;
mod release;
mod rewording;
mod scratch;
mod secrets;
mod stopping;
mod switching;
mod syncing;
mod team;
