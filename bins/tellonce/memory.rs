//! `tellonce memory …`.

use anyhow::{Result, anyhow, bail};
use pico_args::Arguments;
use tellonce_core::Environment;
use tellonce_core::commands::memory::{self, NewNote, Search};
use tellonce_core::commands::{Report, Usage, operands};

use crate::Command;
use crate::input::{self, exactly};

pub const COMMANDS: &[Command] = &[
    Command {
        name: "memory save",
        help: "\
Keep a note: a decision, a fix, or anything else that the work taught.

Usage: tellonce memory save TEXT [OPTIONS]

  --type TYPE         architectural_decision, bugfix_pattern, refactor_technique, performance_insight, security_fix,
                      api_pattern, convention, workaround, context_boundary, or general_insight (the default).
  --importance LEVEL  critical, high, medium (the default) or low.
  --tags A,B
  --topic-key KEY     Saving under a key that exists revises that note.
  --affects PATHS     Files, folders or globs, with commas. A decision is shown when one of them is first edited.
  --error TEXT        The note is shown when a command fails with this error.
  --solution TEXT, --rationale TEXT, --code TEXT
  --change NAME       The piece of work that it belongs to.
  --confidence N      From 0 to 1.
  --supersedes ID     The note that this one replaces.
  --project NAME      Another project, by its name or folder.

TEXT may be `-` for stdin. Secrets and text in <private>…</private> are taken out before anything is written.",
        run: |args, env| told(env, save(args, env)),
    },
    Command {
        name: "memory search",
        help: "\
Search this project's notes.

Usage: tellonce memory search QUERY [--type TYPE] [--importance LEVEL] [--project NAME] [--since WHEN] [--limit N]
                              [--archived]

  --project NAME  Another project, by its name or folder, or `all`.
  --since WHEN    A date (2026-01-31) or an age (12h, 7d, 2w, 6m, 1y).
  --limit N       At most so many notes; 10 unless given.
  --archived      Also superseded and archived notes, and archived sessions.

Any text is a query, and there are no operators. An empty one lists the latest notes.",
        run: |args, env| told(env, search(args, env)),
    },
    Command {
        name: "memory recall",
        help: "Show the notes that matter for a task, or without one for this project.\n\nUsage: tellonce memory recall [TASK] [--limit N]",
        run: |mut args, env| {
            let limit = args.opt_value_from_str("--limit")?;
            told(env, memory::recall(env, &any_text(args)?, limit))
        },
    },
    Command {
        name: "memory anticipate",
        help: "\
Show the notes that a task is likely to run into.

Usage: tellonce memory anticipate TASK [--limit N]

Adds to `recall` the notes that are connected to its results, and those about the files that import, or are imported
by, the files involved.",
        run: |mut args, env| {
            let limit = args.opt_value_from_str("--limit")?;
            told(env, memory::anticipate(env, &any_text(args)?, limit))
        },
    },
    Command {
        name: "memory get",
        help: "Show one note in full.\n\nUsage: tellonce memory get ID",
        run: |args, env| told(env, memory::get(env, id(args)?)),
    },
    Command {
        name: "memory delete",
        help: "\
Delete one note. Those that it superseded hold again.

Usage: tellonce memory delete ID [--permanently]

  --permanently  Leave no copy for `tellonce undo`. It also works on a note that is already deleted.",
        run: |mut args, env| {
            let permanently = args.contains("--permanently");
            told(env, memory::delete(env, id(args)?, permanently))
        },
    },
    Command {
        name: "memory restore",
        help: "Make a superseded or archived note active again.\n\nUsage: tellonce memory restore ID",
        run: |args, env| told(env, memory::restore(env, id(args)?)),
    },
    Command {
        name: "memory timeline",
        help: "Show what was noted before and after a note.\n\nUsage: tellonce memory timeline ID [--window N]\n\n  --window N  Notes on each side; 3 unless given.",
        run: |mut args, env| {
            let window = args.opt_value_from_str("--window")?;
            told(env, memory::timeline(env, id(args)?, window))
        },
    },
    Command {
        name: "memory connections",
        help: "Show the notes that share tags, files, topic or wording with a note.\n\nUsage: tellonce memory connections ID [--depth N]\n\n  --depth N  Levels of the tree; 1 unless given.",
        run: |mut args, env| {
            let depth = args.opt_value_from_str("--depth")?;
            told(env, memory::connections(env, id(args)?, depth))
        },
    },
    Command {
        name: "memory patterns",
        help: "\
Show the topics, errors and technology choices that recur.

Usage: tellonce memory patterns [--type TYPE] [--min-frequency N]

Those of this project, and the global ones: what is seen in two projects or more. N is 2 unless given.",
        run: |mut args, env| {
            let (kind, least) = (text(&mut args, "--type")?, args.opt_value_from_str("--min-frequency")?);
            exactly(args, []).and_then(|[]| told(env, memory::patterns(env, kind.as_deref(), least)))
        },
    },
    Command {
        name: "memory stats",
        help: "Count notes by type, importance and month, and show the most used.\n\nUsage: tellonce memory stats [--project NAME|all] [--since WHEN]",
        run: |mut args, env| {
            let (project, since) = (text(&mut args, "--project")?, text(&mut args, "--since")?);
            exactly(args, []).and_then(|[]| told(env, memory::stats(env, project.as_deref(), since.as_deref())))
        },
    },
    Command {
        name: "memory sessions",
        help: "List this project's sessions, with their files, to-dos, tests and plan.\n\nUsage: tellonce memory sessions [--archived]",
        run: |mut args, env| {
            let archived = args.contains("--archived");
            exactly(args, []).and_then(|[]| told(env, memory::sessions(env, archived)))
        },
    },
    Command {
        name: "memory export",
        help: "\
Write this project's active notes as JSON, to share them.

Usage: tellonce memory export [FILE] [--project NAME|all]

Without FILE it prints them. A note that was imported with `shareable: false` is left out. `--project all` is a backup:
every note of every project, whatever its status.",
        run: |mut args, env| {
            let project = text(&mut args, "--project")?;
            match &operands(args)?[..] {
                [_, extra, ..] => bail!(Usage(format!("unexpected argument `{extra}`"))),
                file => {
                    let file = file.first().map(String::as_str).filter(|file| *file != "-");
                    told(env, memory::export(env, file, project.as_deref()))
                }
            }
        },
    },
    Command {
        name: "memory import",
        help: "\
Take in the notes of an export, tellonce's or acfm's.

Usage: tellonce memory import FILE [--project NAME]

All are imported or none, and importing twice changes nothing. A note goes to the project at its `projectPath` if that
folder exists, and otherwise to this one; a file with several projects keeps them apart. --project overrides that.",
        run: |mut args, env| {
            let project = text(&mut args, "--project")?;
            let [file] = exactly(args, ["FILE"])?;
            told(env, memory::import(env, &file, &input::file(&file)?, project.as_deref()))
        },
    },
    Command {
        name: "memory prune",
        help: "\
Move old notes and sessions to the archive. Nothing is deleted.

Usage: tellonce memory prune [--older-than DAYS] [--dry-run]

Applies the limits that hold at the end of each session: 10 sessions of at most 30 days, and of the notes that were
saved automatically 50 decisions and 30 learnings.

  --older-than DAYS  Also every note, yours too, that was neither changed nor used for so long.
  --dry-run          Only report.",
        run: |mut args, env| {
            let (days, dry_run) = (args.opt_value_from_str("--older-than")?, args.contains("--dry-run"));
            exactly(args, []).and_then(|[]| told(env, memory::prune(env, days, dry_run)))
        },
    },
    Command {
        name: "memory init",
        help: "Create the notes database, as every other command does when it needs to.\n\nUsage: tellonce memory init",
        run: |args, env| exactly(args, []).and_then(|[]| told(env, memory::init(env))),
    },
];

fn told(env: &Environment, result: Result<Report>) -> Result<Report> {
    memory::tell_news(env);
    result
}

fn text(args: &mut Arguments, flag: &'static str) -> Result<Option<String>> {
    Ok(args.opt_value_from_str(flag)?)
}

/// A flag that may repeat, and whose values may hold several items. The commas in `*.{a,b}` separate nothing.
fn list(args: &mut Arguments, flag: &'static str) -> Result<Option<Vec<String>>> {
    let (values, mut in_braces) = (args.values_from_str::<_, String>(flag)?.join(","), false);
    let separates = |letter: char| {
        in_braces = letter == '{' || (in_braces && letter != '}');
        letter == ',' && !in_braces
    };
    Ok(Some(values.split(separates).map(str::to_owned).collect()))
}

fn id(args: Arguments) -> Result<i64> {
    let [id] = exactly(args, ["ID"])?;
    id.trim_start_matches('#').parse().map_err(|_| anyhow!(Usage(format!("`{id}` is not a note's number"))))
}

/// A query may start with a dash. Only a long option after it is taken for a mistake.
fn any_text(args: Arguments) -> Result<String> {
    let words: Vec<String> = args.finish().iter().map(|word| word.to_string_lossy().into_owned()).collect();
    let mut later = words.iter().take_while(|word| *word != "--").skip(1);
    if let Some(flag) = later.find(|word| word.starts_with("--") && !word.contains(' ')) {
        bail!(Usage(format!("unknown option `{flag}`")));
    }
    Ok(words.join(" "))
}

fn save(mut args: Arguments, env: &Environment) -> Result<Report> {
    let note = NewNote {
        kind: text(&mut args, "--type")?,
        importance: text(&mut args, "--importance")?,
        tags: list(&mut args, "--tags")?,
        topic_key: text(&mut args, "--topic-key")?,
        affects: list(&mut args, "--affects")?,
        rationale: text(&mut args, "--rationale")?,
        error: text(&mut args, "--error")?,
        solution: text(&mut args, "--solution")?,
        code: text(&mut args, "--code")?,
        change: text(&mut args, "--change")?,
        project: text(&mut args, "--project")?,
        supersedes: args.opt_value_from_str("--supersedes")?,
        confidence: args.opt_value_from_str("--confidence")?,
        content: input::text(args, "TEXT")?,
    };
    memory::save(env, note)
}

fn search(mut args: Arguments, env: &Environment) -> Result<Report> {
    let search = Search {
        kind: text(&mut args, "--type")?,
        importance: text(&mut args, "--importance")?,
        project: text(&mut args, "--project")?,
        since: text(&mut args, "--since")?,
        limit: args.opt_value_from_str("--limit")?,
        archived: args.contains("--archived"),
        query: any_text(args)?,
    };
    memory::search(env, &search)
}
