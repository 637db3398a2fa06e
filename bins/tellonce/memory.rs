//! `tellonce memory …`.

use anyhow::Result;
use clap::{Args, Subcommand, ValueHint};
use tellonce_cli::Environment;
use tellonce_cli::commands::Report;
use tellonce_cli::commands::memory::{self, NewNote, Search};

use crate::input;

/// Save, search and manage notes on decisions, fixes and sessions.
#[derive(Subcommand)]
pub enum Memory {
    /// Keep a note: a decision, a fix, or anything else that the work taught.
    ///
    /// Secrets and text in `<private>…</private>` are taken out before anything is written.
    Save(Box<Save>),
    /// Search this project's notes.
    Search {
        /// Any text; there are no operators. An empty one lists the latest notes.
        query: Vec<String>,
        /// Only notes of this type.
        #[arg(long = "type", value_name = "TYPE")]
        kind: Option<String>,
        /// critical, high, medium or low.
        #[arg(long, value_name = "LEVEL")]
        importance: Option<String>,
        /// Another project, by its name or folder, or `all`.
        #[arg(long, value_name = "NAME")]
        project: Option<String>,
        /// A date (2026-01-31) or an age (12h, 7d, 2w, 6m, 1y).
        #[arg(long, value_name = "WHEN")]
        since: Option<String>,
        /// At most so many notes; 10 unless given.
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
        /// Also superseded, archived and retired notes, and archived sessions.
        #[arg(long)]
        archived: bool,
    },
    /// Show the notes that matter for a task, or without one for this project.
    Recall(Task),
    /// Show the notes that a task is likely to run into.
    ///
    /// Adds to `recall` the notes that are connected to its results, and those about the files that import, or are
    /// imported by, the files involved.
    Anticipate(Task),
    /// Show one note in full.
    Get {
        #[arg(value_parser = number)]
        id: i64,
    },
    /// Delete one note. Those that it superseded hold again.
    Delete {
        #[arg(value_parser = number)]
        id: i64,
        /// Leave no copy for `tellonce undo`. It also works on a note that is already deleted.
        #[arg(long)]
        permanently: bool,
    },
    /// Stop serving a note that is wrong. `search --archived` still finds it.
    Retire {
        #[arg(value_parser = number)]
        id: i64,
    },
    /// Make a superseded, archived or retired note active again.
    Restore {
        #[arg(value_parser = number)]
        id: i64,
    },
    /// Show what was noted before and after a note.
    Timeline {
        #[arg(value_parser = number)]
        id: i64,
        /// Notes on each side; 3 unless given.
        #[arg(long, value_name = "N")]
        window: Option<u32>,
    },
    /// Show the notes that share tags, files, topic or wording with a note.
    Connections {
        #[arg(value_parser = number)]
        id: i64,
        /// Levels of the tree; 1 unless given.
        #[arg(long, value_name = "N")]
        depth: Option<u32>,
    },
    /// Show the topics, errors and technology choices that recur.
    ///
    /// Those of this project, and the global ones: what is seen in two projects or more.
    Patterns {
        /// Only those of this type.
        #[arg(long = "type", value_name = "TYPE")]
        kind: Option<String>,
        /// Only what is seen so often; 2 unless given.
        #[arg(long, value_name = "N")]
        min_frequency: Option<usize>,
    },
    /// Count notes by type, importance and month, and show the most used.
    Stats {
        /// Another project, by its name or folder, or `all`.
        #[arg(long, value_name = "NAME")]
        project: Option<String>,
        /// A date (2026-01-31) or an age (12h, 7d, 2w, 6m, 1y).
        #[arg(long, value_name = "WHEN")]
        since: Option<String>,
    },
    /// List this project's sessions, with their files, to-dos, tests and plan.
    Sessions {
        /// Also the archived ones.
        #[arg(long)]
        archived: bool,
    },
    /// Write this project's active notes as JSON, to share them.
    ///
    /// A note that was imported with `shareable: false` is left out.
    Export {
        /// Without it they are printed.
        #[arg(value_hint = ValueHint::FilePath)]
        file: Option<String>,
        /// Another project. `all` is a backup: every note of every project, whatever its status.
        #[arg(long, value_name = "NAME")]
        project: Option<String>,
    },
    /// Take in the notes of an export, tellonce's or acfm's.
    ///
    /// All are imported or none, and importing twice changes nothing. A note goes to the project at its `projectPath`
    /// if that folder exists, and otherwise to this one; a file with several projects keeps them apart.
    Import {
        /// The export, or `-` to read it from stdin.
        #[arg(value_hint = ValueHint::FilePath)]
        file: String,
        /// Put them all in this project.
        #[arg(long, value_name = "NAME")]
        project: Option<String>,
    },
    /// Move old notes and sessions to the archive. Nothing is deleted.
    ///
    /// Applies the limits that hold at the end of each session: 10 sessions of at most 30 days, and of the notes that
    /// were saved automatically 50 decisions and 30 learnings.
    Prune {
        /// Also every note, yours too, that was neither changed nor used for so long.
        #[arg(long, value_name = "DAYS")]
        older_than: Option<u16>,
        /// Only report.
        #[arg(long)]
        dry_run: bool,
    },
    /// Create the notes database, as every other command does when it needs to.
    Init,
}

#[derive(Args)]
pub struct Task {
    /// What you are about to do, in any words.
    #[arg(value_name = "TASK")]
    query: Vec<String>,
    /// At most so many notes.
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

#[derive(Args)]
pub struct Save {
    /// The note, or `-` to read it from stdin.
    #[arg(required = true)]
    text: Vec<String>,
    /// architectural_decision, bugfix_pattern, refactor_technique, performance_insight, security_fix, api_pattern,
    /// convention, workaround, context_boundary, or general_insight (the default).
    #[arg(long = "type", value_name = "TYPE")]
    kind: Option<String>,
    /// critical, high, medium (the default) or low.
    #[arg(long, value_name = "LEVEL")]
    importance: Option<String>,
    /// Words to find it by.
    #[arg(long, value_name = "A,B")]
    tags: Vec<String>,
    /// Saving under a key that exists revises that note.
    #[arg(long, value_name = "KEY")]
    topic_key: Option<String>,
    /// Files, folders or globs, with commas. A decision is shown when one of them is first edited.
    #[arg(long, value_name = "PATHS")]
    affects: Vec<String>,
    /// The note is shown when a command fails with this error.
    #[arg(long, value_name = "TEXT")]
    error: Option<String>,
    /// What mends the error.
    #[arg(long, value_name = "TEXT")]
    solution: Option<String>,
    /// Why it was decided so.
    #[arg(long, value_name = "TEXT")]
    rationale: Option<String>,
    /// A piece of code that goes with it.
    #[arg(long, value_name = "TEXT")]
    code: Option<String>,
    /// The piece of work that it belongs to.
    #[arg(long, value_name = "NAME")]
    change: Option<String>,
    /// From 0 to 1.
    #[arg(long, value_name = "N")]
    confidence: Option<f64>,
    /// The note that this one replaces.
    #[arg(long, value_name = "ID", value_parser = number)]
    supersedes: Option<i64>,
    /// Another project, by its name or folder.
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
}

impl Memory {
    pub fn run(self, env: &Environment) -> Result<Report> {
        let result = match self {
            Self::Save(save) => memory::save(env, save.note()?),
            Self::Search { query, kind, importance, project, since, limit, archived } => memory::search(
                env,
                &Search { query: query.join(" "), kind, importance, project, since, limit, archived },
            ),
            Self::Recall(task) => memory::recall(env, &task.query.join(" "), task.limit),
            Self::Anticipate(task) => memory::anticipate(env, &task.query.join(" "), task.limit),
            Self::Get { id } => memory::get(env, id),
            Self::Delete { id, permanently } => memory::delete(env, id, permanently),
            Self::Retire { id } => memory::retire(env, id),
            Self::Restore { id } => memory::restore(env, id),
            Self::Timeline { id, window } => memory::timeline(env, id, window),
            Self::Connections { id, depth } => memory::connections(env, id, depth),
            Self::Patterns { kind, min_frequency } => memory::patterns(env, kind.as_deref(), min_frequency),
            Self::Stats { project, since } => memory::stats(env, project.as_deref(), since.as_deref()),
            Self::Sessions { archived } => memory::sessions(env, archived),
            Self::Export { file, project } => {
                memory::export(env, file.as_deref().filter(|file| *file != "-"), project.as_deref())
            }
            Self::Import { file, project } => memory::import(env, &file, &input::file(&file)?, project.as_deref()),
            Self::Prune { older_than, dry_run } => memory::prune(env, older_than, dry_run),
            Self::Init => memory::init(env),
        };
        memory::tell_news(env);
        result
    }
}

impl Save {
    fn note(self) -> Result<NewNote> {
        Ok(NewNote {
            content: input::text(&self.text)?,
            kind: self.kind,
            importance: self.importance,
            tags: Some(items(&self.tags)),
            topic_key: self.topic_key,
            affects: Some(items(&self.affects)),
            rationale: self.rationale,
            error: self.error,
            solution: self.solution,
            code: self.code,
            change: self.change,
            project: self.project,
            supersedes: self.supersedes,
            confidence: self.confidence,
            session: None,
        })
    }
}

/// The commas in `*.{a,b}` separate nothing.
fn items(values: &[String]) -> Vec<String> {
    let mut in_braces = false;
    let separates = |letter: char| {
        in_braces = letter == '{' || (in_braces && letter != '}');
        letter == ',' && !in_braces
    };
    values.join(",").split(separates).map(str::to_owned).collect()
}

fn number(id: &str) -> Result<i64, &'static str> {
    id.trim_start_matches('#').parse().map_err(|_| "it is not a note's number")
}
