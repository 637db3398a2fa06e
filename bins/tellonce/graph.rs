//! `tellonce graph`.

use tellonce_core::commands::{Usage, graph, operands};

use crate::Command;

pub const COMMANDS: &[Command] = &[Command {
    name: "graph",
    help: "\
Show a source file's exports, imports, importers and test.

Usage: tellonce graph [--update] [FILE | --all]

  --all          every file of the project
  --update       read what has changed first
  --background   the update that a hook starts; it does nothing unless one has asked for it

The graph covers Rust, Python, TypeScript, JavaScript and Go. It is updated when a session starts and when
a turn ends, and built now if there is none. With no FILE it is summed up, as by `tellonce show --graph`.",
    run: |mut args, env| {
        let [update, all, background] = ["--update", "--all", "--background"].map(|flag| args.contains(flag));
        match (operands(args)?.as_slice(), all) {
            ([], false) if background => graph::background(env),
            ([], false) if update => graph::update(env),
            ([], false) => graph::show(env),
            ([], true) => graph::all(env, update),
            ([file], false) => graph::file(env, file, update),
            ([.., extra], _) => Err(Usage(format!("unexpected argument `{extra}`")).into()),
        }
    },
}];
