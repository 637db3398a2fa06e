//! `tellonce rule …`, `pending` and `undo`.

use anyhow::{Result, bail};
use pico_args::Arguments;
use tellonce_core::Environment;
use tellonce_core::commands::rule::{self, NewRule};
use tellonce_core::commands::{Answer, Report, Usage, operands, pending, undo};

use crate::Command;
use crate::input::{self, exactly};

pub const COMMANDS: &[Command] = &[
    Command {
        name: "rule add",
        help: "\
Save a rule, or give a rule a check.

Usage: tellonce rule add TEXT [--reason TEXT] [--global] [--unsure] [--fingerprint FILE]
       tellonce rule add --id ID --fingerprint FILE

  --reason TEXT       Why, for the rule's file.
  --global            For all your projects, not only this one.
  --unsure            Only warn, until the rule is confirmed.
  --fingerprint FILE  The check, or `-` to read it from stdin. Without it one is compiled from TEXT, if possible.
  --id ID             Give the fingerprint to this rule.

{fingerprint}",
        run: add,
    },
    Command {
        name: "rule list",
        help: "List the rules that hold in this project.\n\nUsage: tellonce rule list [--all]\n\n  --all  Also the superseded and archived ones.",
        run: |mut args, env| {
            let all = args.contains("--all");
            exactly(args, []).and_then(|[]| rule::list(env, &rule::Filter { all, ..Default::default() }))
        },
    },
    Command {
        name: "rule show",
        help: "Show one rule, with its reason, its check and its file.\n\nUsage: tellonce rule show ID",
        run: |args, env| exactly(args, ["ID"]).and_then(|[id]| rule::show(env, &id)),
    },
    Command {
        name: "rule edit",
        help: "\
Edit a rule in $VISUAL or $EDITOR.

Usage: tellonce rule edit ID

The change is taken only if the fingerprint still passes its examples. Otherwise your version is kept aside.",
        run: |args, env| exactly(args, ["ID"]).and_then(|[id]| rule::edit(env, &id)),
    },
    Command {
        name: "rule test",
        help: "\
Try a check on its examples and on this project's recent tool calls.

Usage: tellonce rule test ID
       tellonce rule test --fingerprint FILE

Changes nothing. Exits with 1 if an example fails.",
        run: |mut args, env| {
            let source = fingerprint(&mut args)?;
            match &operands(args)?[..] {
                [_, extra, ..] => bail!(Usage(format!("unexpected argument `{extra}`"))),
                id => rule::test(env, id.first().map(String::as_str), source.as_deref()),
            }
        },
    },
    Command {
        name: "rule set",
        help: "\
Set what happens when a rule is broken: block, ask, warn or off.

Usage: tellonce rule set ID LEVEL

  block  Deny the call, or send the agent back once. Only in enforce mode.
  ask    Put the call to you. Only in enforce mode.
  warn   Let it through, and remind the agent.
  off    Do not check. The agent is still shown the rule.",
        run: |args, env| {
            let [id, level] = exactly(args, ["ID", "LEVEL"])?;
            rule::set(env, &[id], level.parse().map_err(|error| Usage(format!("{error}")))?)
        },
    },
    Command {
        name: "rule forget",
        help: "\
Archive a rule.

Usage: tellonce rule forget ID|WORDS [--permanently] [--yes]

  WORDS          Show the rules that match, and ask first.
  --permanently  Delete it, with its words in the logs and the undo history. Asks first.
  --yes          Do not ask.",
        run: |mut args, env| {
            let (permanently, yes) = (args.contains("--permanently"), args.contains(["-y", "--yes"]));
            rule::forget(env, &[input::text(args, "ID")?], permanently, |question| Ok(yes || input::confirm(question)?))
        },
    },
    Command {
        name: "pending",
        help: "\
List what waits for your word, or answer it.

Usage: tellonce pending
       tellonce pending ANSWER ID

  accept     Confirm a rule, or save a signal as one. With the id of a rule that was promoted from
             other projects, give it its full force in this one.
  dismiss    Drop the question, and forget the new rule that it is about.
  merge      Add the new rule to the old one.
  supersede  Replace the old rule with the new one.
  keep       Keep both rules.",
        run: answer,
    },
    Command {
        name: "undo",
        help: "\
Reverse the last change: to a rule, a note or the mode, or by an import or a sync.

Usage: tellonce undo [--force]

Run it again to go further back, up to 100 changes. It stops at a file that was edited by hand since;
--force goes on, and `tellonce redo` brings those edits back.",
        run: |mut args, env| {
            let force = args.contains("--force");
            exactly(args, []).and_then(|[]| undo::undo(env, force))
        },
    },
    Command {
        name: "redo",
        help: "\
Take back the last undo.

Usage: tellonce redo [--force]

It stops at a file that was edited since; --force goes on, and `tellonce undo` brings those edits back.",
        run: |mut args, env| {
            let force = args.contains("--force");
            exactly(args, []).and_then(|[]| undo::redo(env, force))
        },
    },
];

fn fingerprint(args: &mut Arguments) -> Result<Option<String>> {
    args.opt_value_from_str::<_, String>("--fingerprint")?.map(|path| input::file(&path)).transpose()
}

fn add(mut args: Arguments, env: &Environment) -> Result<Report> {
    match (args.opt_value_from_str::<_, String>("--id")?, fingerprint(&mut args)?) {
        (Some(id), Some(source)) => exactly(args, []).and_then(|[]| rule::set_fingerprint(env, &id, &source)),
        (Some(_), None) => bail!(Usage("--id goes with --fingerprint".into())),
        (None, fingerprint) => {
            let reason = args.opt_value_from_str("--reason")?;
            let (everywhere, unsure) = (args.contains("--global"), args.contains("--unsure"));
            rule::add(env, &NewRule { text: input::text(args, "TEXT")?, reason, everywhere, unsure, fingerprint })
        }
    }
}

fn answer(args: Arguments, env: &Environment) -> Result<Report> {
    let words = operands(args)?;
    let (answer, id) = match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] | ["list"] => return pending::list(env),
        ["accept", id] => (Answer::Accept, id),
        ["dismiss", id] => (Answer::Dismiss, id),
        ["merge", id] => (Answer::Merge, id),
        ["supersede", id] => (Answer::Supersede, id),
        ["keep", id] => (Answer::Keep, id),
        _ => bail!(Usage("give accept, dismiss, merge, supersede or keep, and then an id".into())),
    };
    pending::answer(env, id, answer)
}
