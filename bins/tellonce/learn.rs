//! The commands that show and tidy what has been learned.

use anyhow::Result;
use clap::{Subcommand, ValueHint};
use tellonce_cli::Environment;
use tellonce_cli::commands::reset::{self, Part};
use tellonce_cli::commands::{Report, audit, graph, learn, show};

use crate::input;

#[derive(Subcommand)]
pub enum Command {
    /// Show what has been learned about you and this project.
    ///
    /// The profile, patterns, anti-patterns, recent corrections, the project and its notes, on one screen.
    Show {
        /// Only the last 10 corrections, with date and scope.
        #[arg(long)]
        corrections: bool,
        /// The project graph: files tracked, the share with tests, the most imported untested files.
        #[arg(long, conflicts_with = "corrections")]
        graph: bool,
    },
    /// Show a source file's exports, imports, importers and test.
    ///
    /// The graph covers Rust, Python, TypeScript, JavaScript and Go. It is updated when a session starts and when a
    /// turn ends, and built now if there is none.
    Graph {
        /// Without it the graph is summed up, as by `tellonce show --graph`.
        #[arg(value_hint = ValueHint::FilePath)]
        file: Option<String>,
        /// Every file of the project.
        #[arg(long, conflicts_with = "file")]
        all: bool,
        /// Read what has changed first.
        #[arg(long)]
        update: bool,
    },
    /// Group the signals that have gathered into patterns, now.
    ///
    /// A pattern seen on 3 days or in 3 projects, with no contradiction, becomes an axiom. One that was only inferred
    /// never blocks, and goes dormant after 30 days. This runs by itself at session start after 15 signals.
    Reflect,
    /// Check every rule file, and report on the store's health.
    ///
    /// Reads this project's rules and the global ones afresh. Reports missing fields, old types, missing or duplicate
    /// ids, wrong file names, a missing Why or How, unclear scope and likely duplicates, by domain.
    Audit {
        /// Mend what needs no guess, as one change that `tellonce undo` reverses.
        #[arg(long)]
        apply: bool,
    },
    /// Archive old corrections and patterns that never came back.
    ///
    /// Archives each project's corrections past the latest 50, and patterns that were seen once, over 30 days ago.
    /// Rules and anti-patterns always stay. This also runs by itself once a day.
    Prune {
        /// Only say what would go.
        #[arg(long)]
        dry_run: bool,
    },
    /// Start afresh, in part or in whole.
    ///
    /// With no part named, it resets everything but your settings. It asks first, and leaves a backup in
    /// ~/.tellonce/backups.
    Reset {
        /// Your global rules, and the patterns and axioms.
        #[arg(long)]
        global: bool,
        /// This project's rules, corrections, notes, sessions and logs.
        #[arg(long)]
        project: bool,
        /// The corrections and anti-patterns of every project. Their rules stay.
        #[arg(long)]
        corrections: bool,
        /// This project's graph. It needs no backup, as the next session builds it again.
        #[arg(long)]
        graph: bool,
        /// Do not ask.
        #[arg(short, long)]
        yes: bool,
    },
}

impl Command {
    pub fn run(self, env: &Environment) -> Result<Report> {
        match self {
            Self::Show { corrections: true, .. } => show::show_corrections(env),
            Self::Show { graph: true, .. } => graph::show(env),
            Self::Show { .. } => show::show(env),
            Self::Graph { file: Some(file), update, .. } => graph::file(env, &file, update),
            Self::Graph { all: true, update, .. } => graph::all(env, update),
            Self::Graph { update: true, .. } => graph::update(env),
            Self::Graph { .. } => graph::show(env),
            Self::Reflect => learn::reflect(env),
            Self::Audit { apply } => audit::audit(env, apply),
            Self::Prune { dry_run } => learn::prune(env, dry_run),
            Self::Reset { global, project, corrections, graph, yes } => {
                let named = [
                    (global, Part::Global),
                    (project, Part::Project),
                    (corrections, Part::Corrections),
                    (graph, Part::Graph),
                ];
                let mut parts: Vec<Part> =
                    named.into_iter().filter_map(|(is_named, part)| is_named.then_some(part)).collect();
                parts.extend(parts.is_empty().then_some(Part::Everything));
                reset::reset(env, &parts, |question| Ok(yes || input::confirm(question)?))
            }
        }
    }
}
