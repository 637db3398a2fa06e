//! `tellonce check`: the hook's verdict, outside any agent and whatever the mode.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::{Report, git_changes};
use crate::action::shell::Dialect;
use crate::action::world::{Imagined, Scene, World};
use crate::action::{
    Action, ChangeKind, Content, FileChange, Invocation, Message, MessageKind, Step, ToolCall, absolute,
};
use crate::base::environment::Environment;
use crate::base::files;
use crate::context::Context;
use crate::rulebook::{cite, open};
use crate::rules::check::Kind;
use crate::rules::check::history::History;
use crate::rules::id::RuleId;
use crate::rules::rule::Enforcement;
use crate::store::disk::Disk;
use crate::verdict::{Breach, breaches, proviso, wording};

#[derive(Debug)]
pub enum Subject {
    Shell(String),
    PowerShell(String),
    Reply(String),
    /// As if the agent were creating it.
    File(PathBuf),
    Staged,
    Diff(String),
    CommitMessage(PathBuf),
}

pub fn check(env: &Environment, subjects: &[Subject]) -> Result<Report> {
    let cx = open::current(env)?;
    let (mut breaches, mut notes) = (Vec::new(), cx.problems()?);
    for subject in subjects {
        breaches.extend(judge(&cx, subject, &mut notes)?);
    }
    notes.extend(crate::store::repository::unanswered());
    let stops = |breach: &Breach| breach.rule.enforcement > Enforcement::Warn;
    let is_clean = !breaches.iter().any(stops);
    let line = |breach: &Breach| {
        let instead = breach
            .rule
            .fingerprint
            .instead
            .as_ref()
            .map(|text| format!(" Instead: {}", crate::base::text::one_line(text)));
        format!(
            "{}: {}: {}.{}",
            breach.rule.enforcement,
            cite(&breach.rule),
            wording::violation(breach),
            instead.unwrap_or_default()
        )
    };
    let mut lines: Vec<String> =
        notes.iter().map(|note| format!("note: {note}")).chain(breaches.iter().map(line)).collect();
    lines.extend(breaches.is_empty().then(|| "No rule is broken.".to_owned()));
    let violation = |it: &Breach| json!({"atomic_id": it.rule.atomic_id, "description": it.rule.description, "enforcement": it.rule.enforcement, "violation": wording::violation(it)});
    let json =
        json!({"clean": is_clean, "violations": breaches.iter().map(violation).collect::<Vec<_>>(), "notes": notes});
    Ok(Report { is_clean, ..Report::new(lines.join("\n"), json) })
}

fn judge(cx: &Context, subject: &Subject, notes: &mut Vec<String>) -> Result<Vec<Breach>> {
    let here = cx.scene(cx.env.working_dir());
    // Each action alone, so that every file that breaks a rule is named.
    let judge_in = |world: &dyn World, action: Action| {
        let scene = Scene { world, ..cx.scene(&here.cwd) };
        breaches::find(cx, &[Step::new(action, &scene)], &scene, &History::unknown(), &[])
    };
    let mut run = |line: &String, dialect| {
        let plan = ToolCall::Shell { line: line.clone(), dialect }.plan(&here);
        notes.extend(plan.unread.iter().map(|reason| format!("part of the command was not checked, as {reason}")));
        breaches::find(cx, &plan.steps, &here, &History::unknown(), &[])
    };
    let branch = Disk.branch(&here.cwd);
    let changes = match subject {
        Subject::Shell(line) => return run(line, Dialect::Posix),
        Subject::PowerShell(line) => return run(line, Dialect::PowerShell),
        Subject::Reply(text) => return judge_in(&Disk, Action::Reply(text.clone())),
        Subject::CommitMessage(path) => {
            let text = git_changes::without_comments(&files::decode_for_search(&files::read_regular(path, 4 << 20)?));
            return commit(&text).map_or(Ok(Vec::new()), |action| judge_in(&Disk, action));
        }
        Subject::File(path) => {
            let text = files::decode_for_search(&files::read_regular(path, 64 << 20)?);
            let content = if text.contains('\0') { Content::Unknown } else { Content::Whole(text) };
            vec![(
                FileChange { path: absolute(&here.cwd, path), kind: ChangeKind::Create, is_folder: false, content },
                None,
            )]
        }
        Subject::Staged => git_changes::staged(&here.root)?,
        Subject::Diff(reference) => git_changes::since(&here.root, reference)?,
    };
    let mut breaches = Vec::new();
    let is_commit = !matches!(subject, Subject::File(_));
    for (change, before) in changes {
        let world = Imagined {
            files: before.map(|text| (change.path.clone(), text)).into_iter().collect(),
            branch: branch.clone(),
        };
        if is_commit && change.kind != ChangeKind::Delete {
            // "Never commit .env" is a check on `git add`. One that any path breaks is not about this file.
            let of_adding = |path: &str| {
                judge_in(
                    &world,
                    Action::Run(Invocation {
                        words: ["git", "add", path].map(String::from).into(),
                        ..Invocation::default()
                    }),
                )
            };
            let regardless: Vec<RuleId> =
                of_adding("any/other-file")?.into_iter().map(|breach| breach.rule.atomic_id).collect();
            breaches.extend(
                of_adding(&here.show(&change.path))?
                    .into_iter()
                    .filter(|breach| !regardless.contains(&breach.rule.atomic_id)),
            );
        }
        for mut breach in judge_in(&world, Action::Change(change))? {
            let is_on_paths = breach.rule.fingerprint.checks.iter().all(|check| matches!(check.kind, Kind::Path(_)));
            if is_commit && is_on_paths && proviso::allows_tools(&breach.rule) {
                breach.rule.enforcement = Enforcement::Warn;
            }
            breaches.push(breach);
        }
    }
    if let Subject::Diff(reference) = subject {
        for action in git_changes::messages_since(&here.root, reference)?.iter().filter_map(|text| commit(text)) {
            breaches.extend(judge_in(&Disk, action)?);
        }
    }
    Ok(breaches)
}

/// The hook never sees the messages that git writes by itself, so they are not judged here either.
fn commit(text: &str) -> Option<Action> {
    let by_git =
        ["Merge ", "Revert \"", "fixup! ", "squash! ", "amend! "].iter().any(|opening| text.starts_with(opening));
    (!text.is_empty() && !by_git)
        .then(|| Action::Message(Message { of: MessageKind::Commit, text: text.to_owned(), complete: true }))
}
