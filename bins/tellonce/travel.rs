//! The commands that take rules to teammates, to other machines and to agents without hooks.

use tellonce_core::commands::team;

use crate::Command;
use crate::input::exactly;

pub const COMMANDS: &[Command] = &[
    Command {
        name: "init",
        help: "\
Create this project's .tellonce/ folder, for team rules.

Usage: tellonce init

Writes a README and a .gitignore there, and changes no file that exists. Your own rules do not need it.",
        run: |args, env| exactly(args, []).and_then(|[]| team::init(env)),
    },
    Command {
        name: "rule share",
        help: "\
Copy one of your rules into the repository, for the team.

Usage: tellonce rule share ID

Commit the file that it writes in .tellonce/memory/. Teammates' hooks and `tellonce check` then follow it, as
team:ID. You keep your own rule; after changing that, share it again to update the team's copy.",
        run: |args, env| exactly(args, ["ID"]).and_then(|[id]| team::share(env, &id)),
    },
];
