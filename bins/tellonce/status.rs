//! The commands that take no arguments.

use tellonce_core::commands::{Report, demo, judge, mcp, status};

use crate::Command;
use crate::input::exactly;

pub const COMMANDS: &[Command] = &[
    Command {
        name: "why",
        help: "Explain the last verdict in this project.\n\nUsage: tellonce why\n\nSays which rule was broken, how, what came of it, and how to allow it.",
        run: |args, env| exactly(args, []).and_then(|[]| status::why(env)),
    },
    Command {
        name: "paths",
        help: "\
Show where the files are, and the settings in force.

Usage: tellonce paths

A setting comes from the environment, else ~/.tellonce/config.json, else ~/.tellonce.config.json.
TELLONCE_HOME moves ~/.tellonce.",
        run: |args, env| exactly(args, []).and_then(|[]| status::paths(env)),
    },
    Command {
        name: "demo",
        help: "\
Watch a correction become a block on all three hosts.

Usage: tellonce demo

Runs the real hook binaries in a throw-away store. It needs no host, and touches none of your files.",
        run: |args, _| exactly(args, []).and_then(|[]| demo::demo()),
    },
    Command {
        name: "mcp",
        help: "Serve the agent's tools over MCP, on stdin and stdout.\n\nUsage: tellonce mcp\n\nA host starts it; `tellonce install` registers it.",
        run: |args, env| exactly(args, []).and_then(|[]| mcp::serve(env)).map(|()| Report::plain("")),
    },
    Command {
        name: "judge",
        help: "\
Ask the host's model about a finished turn, in full mode.

Usage: tellonce judge

The shadow-judge hook starts it in the background, with the turn on stdin. It scores the rules that have
no check, and asks for a check for those that can have one. `dashboard` shows what came of it.",
        run: |args, env| exactly(args, []).and_then(|[]| judge::judge(env)),
    },
    Command {
        name: "upkeep",
        help: "Turn log lines that are over 30 days old into counts.\n\nUsage: tellonce upkeep\n\nA hook starts it in the background once a day.",
        run: |args, env| exactly(args, []).and_then(|[]| status::upkeep(env)),
    },
];
