//! `observe-tool`: notes what ran and what was edited, and recalls the rules about that file.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{notes, remind};
use crate::action::{Action, ChangeKind, FileChange, Step, ToolCall};
use crate::hosts::{EventKind, Progress, Tool};
use crate::knowledge::memory::journal::Fact;
use crate::knowledge::reader::Reader;
use crate::language::notice;
use crate::rules::check::outline::Outliner;
use crate::rules::check::success::Claim;
use crate::runner::{Call, reader};
use crate::store::calls;
use crate::store::rule_file::is_rule_file;
use crate::store::trail::Mark;

/// Enough to reach back from this call to the one that the user refused.
const DIALOG_LINES: usize = 16;

pub fn handle(call: &mut Call) -> Result<()> {
    call.pass_on_lines();
    // After one of our own tools, the agent has already read it.
    if matches!(call.event.kind, EventKind::AfterTool { tool: Tool::Call(_), .. })
        && super::prompt::has_dialogs(call, DIALOG_LINES)
    {
        reader::delegate(call, reader::Question::HearDialogs(DIALOG_LINES));
    }
    if let EventKind::Planned(change) = &call.event.kind
        && call.event.subagent.is_none()
        && call.is_first_delivery()
    {
        call.note_facts(vec![Fact::Planned(change.clone())]);
    }
    let EventKind::AfterTool { tool: Tool::Call(tool), .. } = &call.event.kind else { return Ok(()) };
    let Some(progress) = call.event.progress(call.transcript()) else { return Ok(()) };
    let has_failed = matches!(&progress, Progress::Ended(ending) if !ending.succeeded);
    if (has_failed && !matches!(tool, ToolCall::Shell { .. })) || !call.is_first_delivery() {
        return Ok(());
    }
    let scene = call.cx.scene(&starting_folder(call, tool));
    let mut steps = tool.plan(&scene).steps;
    restore_creations(call, &mut steps);
    let is_shell = matches!(tool, ToolCall::Shell { .. });
    let watched = is_shell.then(|| call.tolerate(call.cx.rules.watched_commands(&steps))).flatten();
    let outliner = Outliner::new(&scene, &steps, watched.unwrap_or_default());
    let claims = Claim::all(&steps, &outliner);
    call.tolerate(call.trail().add(&marks(call, &claims, &progress)));
    call.tolerate(call.cx.project.tool_calls().append(&calls::Call::of(&steps, &scene, &outliner, call.cx.now)));

    let changes: Vec<&FileChange> = steps
        .iter()
        .filter_map(|step| if let Action::Change(change) = &step.action { Some(change) } else { None })
        .collect();
    note_rule_files(call, &changes);
    let mut notes_and_graph = Reader::default();
    let introduced = super::graph::introduce(call, &mut notes_and_graph, &changes);
    call.tolerate(introduced);
    let paths: Vec<String> = changes.iter().filter_map(|change| scene.relative(&change.path)).take(20).collect();
    let ending = if let Progress::Ended(ending) = &progress { Some(ending) } else { None };
    notes::after_tool(call, &mut notes_and_graph, &claims, &paths, ending, |output| {
        outliner.hide_values(&steps, output)
    });
    let text = paths.join(" ").to_lowercase();
    let names = text.split([' ', '/']).filter(|name| !name.is_empty()).map(str::to_owned);
    remind::about(call, &text, &paths, &[], || names.chain(notice::topic_words(&text)).collect())
}

/// Claude Code reports the folder that a `cd` in the line has already led to. Read from there, `cd api` would lead to `api/api`.
fn starting_folder(call: &Call, tool: &ToolCall) -> PathBuf {
    let ends_here =
        |start: &&Path| tool.plan(&call.cx.scene(start)).steps.last().is_some_and(|step| step.folder == call.cwd);
    let may_have_moved = matches!(tool, ToolCall::Shell { line, .. } if line.contains("cd "));
    let mut inside_project =
        call.cwd.ancestors().take_while(|folder| may_have_moved && folder.starts_with(&call.cx.project.root));
    inside_project.find(ends_here).unwrap_or(&call.cwd).to_owned()
}

/// Read after it has run, the writing of a new file looks like an edit.
fn restore_creations(call: &Call, steps: &mut [Step]) {
    for step in steps.iter_mut().take(200) {
        if let Action::Change(change) = &mut step.action
            && change.kind == ChangeKind::Edit
            && call.trail().is_being_created(&change.path)
        {
            change.kind = ChangeKind::Create;
        }
    }
}

fn marks(call: &Call, claims: &[Claim], progress: &Progress) -> Vec<Mark> {
    let launched = call.event.unreported_job().and_then(|job| Some((call.trail().is_overtaken(&job.id)?, job.id)));
    match (progress, launched) {
        (Progress::Running(job), None) => vec![Mark::Launched { job: job.clone(), claims: claims.to_vec() }],
        (Progress::Running(_), Some(_)) | (_, Some((true, _))) => Vec::new(),
        (Progress::Ended(ending), launched) => {
            let deeds = claims.iter().filter_map(|claim| claim.deed(Some(ending))).map(Mark::Did);
            launched.map(|(_, id)| Mark::Reported(id)).into_iter().chain(deeds).collect()
        }
    }
}

/// A rule file that the agent writes holds from its next call on.
fn note_rule_files(call: &mut Call, changes: &[&FileChange]) {
    let on_shelf: Vec<&&FileChange> =
        changes.iter().filter(|change| call.cx.rules.shelves.iter().any(|shelf| shelf.holds(&change.path))).collect();
    if on_shelf.is_empty() {
        return;
    }
    call.tolerate(call.cx.rules.revalidate());
    let written = on_shelf.iter().filter(|change| change.kind != ChangeKind::Delete);
    let names = written.filter_map(|change| change.path.file_name()?.to_str()).filter(|name| is_rule_file(name));
    call.update_session(|session| session.this_turn.hand_written.extend(names.map(str::to_owned)));
}
