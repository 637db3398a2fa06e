//! Tests of the built binaries, as a host and a user would run them. One test crate, as each costs a link.

mod agent;
mod chatting;
mod checkouts;
mod cloned;
mod command_line;
mod commands;
mod dashboard;
mod enforcing;
mod excepting;
mod exporting;
mod failing;
mod git_layouts;
mod graph;
mod hand_edits;
mod importing;
#[cfg(target_os = "linux")]
mod importing_by_model;
mod importing_in_chat;
mod importing_python;
#[cfg(target_os = "linux")]
mod judging;
mod learning;
#[cfg(target_os = "linux")]
mod limits;
mod memory;
mod more_hosts;
mod ninety_days;
mod noticing;
mod other_tools;
mod outside_the_agent;
mod projects;
mod proving;
mod pushing_back;
mod reading;
mod really_running;
mod recalling;
mod release;
mod rewording;
mod scratch;
mod secrets;
mod several_rules;
mod stopping;
mod storing_less;
mod succeeding;
mod switching;
mod syncing;
mod syntax;
mod team;
mod undoing;
mod unseen;
