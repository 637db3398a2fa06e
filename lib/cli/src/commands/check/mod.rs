//! `tellonce check`: the hook's verdict, outside any agent and whatever the mode.

mod formats;
mod git;
mod review;

use std::path::PathBuf;

use anyhow::Result;
pub use formats::Format;
use review::Review;

use super::Report;
use crate::action::shell::Dialect;
use crate::action::{Action, Step, ToolCall};
use crate::base::environment::Environment;
use crate::base::files;
use crate::context::Context;
use crate::rulebook::open;
use crate::rules::check::history::History;
use crate::rules::rule::Rule;
use crate::verdict::{Breach, breaches, wording};

#[derive(Debug)]
pub enum Subject {
    Shell(String),
    PowerShell(String),
    Reply(String),
    /// As if the agent were creating it.
    File(PathBuf),
    Staged,
    Diff(String),
    All,
    CommitMessage(PathBuf),
}

struct Violation {
    rule: Rule,
    how: String,
    file: Option<String>,
    line: Option<usize>,
    commit: Option<String>,
}

#[derive(Default)]
struct Outcome {
    violations: Vec<Violation>,
    notes: Vec<String>,
}

impl From<Breach> for Violation {
    fn from(breach: Breach) -> Self {
        Self { how: wording::violation(&breach), rule: breach.rule, file: None, line: None, commit: None }
    }
}

pub fn check(env: &Environment, subjects: &[Subject], format: Format) -> Result<Report> {
    let cx = open::current(env)?;
    let mut outcome = Outcome { violations: Vec::new(), notes: cx.problems()? };
    for subject in subjects {
        judge(&cx, subject, &mut outcome)?;
    }
    outcome.notes.extend(crate::store::repository::unanswered());
    Ok(outcome.report(format))
}

fn judge(cx: &Context, subject: &Subject, outcome: &mut Outcome) -> Result<()> {
    let here = cx.scene(cx.env.working_dir());
    let mut run = |line: &String, dialect| {
        let plan = ToolCall::Shell { line: line.clone(), dialect }.plan(&here);
        outcome
            .notes
            .extend(plan.unread.iter().map(|reason| format!("part of the command was not checked, as {reason}")));
        plan.steps
    };
    let steps = match subject {
        Subject::Shell(line) => run(line, Dialect::Posix),
        Subject::PowerShell(line) => run(line, Dialect::PowerShell),
        Subject::Reply(text) => vec![Step::new(Action::Reply(text.clone()), &here)],
        Subject::File(path) => return Review::new(cx, outcome)?.file(path),
        Subject::Staged => return Review::new(cx, outcome)?.staged(),
        Subject::Diff(reference) => return Review::new(cx, outcome)?.branch(reference),
        Subject::All => return Review::new(cx, outcome)?.tree(),
        Subject::CommitMessage(path) => {
            let text = git::without_comments(&files::decode_for_search(&files::read_regular(path, 4 << 20)?));
            Review::new(cx, outcome)?.by_anyone().message(&text, None);
            return Ok(());
        }
    };
    let found = breaches::find(cx, &steps, &here, &History::unknown(), &[])?;
    outcome.violations.extend(found.breaches.into_iter().map(Violation::from));
    outcome.notes.extend(found.unread);
    Ok(())
}
