//! Recent tool calls, for replaying a new fingerprint: the outlines of commands, and paths.

use std::path::PathBuf;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::log::Log;
use crate::action::world::{Imagined, Scene};
use crate::action::{Action, ChangeKind, Content, Exit, FileChange, Invocation, Step, absolute};
use crate::base::redact::redact;
use crate::rules::check::outline::Outliner;

const REPLAYED_CALLS: usize = 1000;
const MAX_STEPS: usize = 40;

#[derive(Serialize, Deserialize)]
pub struct Call {
    timestamp: DateTime<Utc>,
    steps: Vec<LoggedStep>,
}

#[derive(Serialize, Deserialize)]
struct LoggedStep {
    #[serde(skip_serializing_if = "Option::is_none")]
    run: Option<Invocation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<LoggedChange>,
    /// Relative to the work tree, so that it holds in another.
    folder: String,
    branches: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct LoggedChange {
    path: String,
    kind: ChangeKind,
    is_folder: bool,
}

impl Call {
    pub fn of(steps: &[Step], scene: &Scene, outliner: &Outliner, timestamp: DateTime<Utc>) -> Self {
        let place = |path: &PathBuf| redact(&scene.relative(path).unwrap_or_else(|| scene.show(path)));
        let logged = |step: &Step| {
            let (run, change) = match &step.action {
                Action::Run(run) if !run.is_projects => (Some(outliner.of(run, &step.folder)), None),
                Action::Change(it) => {
                    (None, Some(LoggedChange { path: place(&it.path), kind: it.kind, is_folder: it.is_folder }))
                }
                _ => return None,
            };
            let branches = step.branches.iter().map(|it| redact(it)).collect();
            Some(LoggedStep { run, change, folder: place(&step.folder), branches })
        };
        Self { timestamp, steps: steps.iter().filter_map(logged).take(MAX_STEPS).collect() }
    }

    fn steps_in(&self, scene: &Scene) -> Vec<Step> {
        let step = |logged: &LoggedStep| {
            let change = |LoggedChange { path, kind, is_folder }: &LoggedChange| {
                let path = absolute(&scene.root, path);
                Action::Change(FileChange { path, kind: *kind, is_folder: *is_folder, content: Content::Unknown })
            };
            let action = logged.run.clone().map(Action::Run).or_else(|| logged.change.as_ref().map(change))?;
            let folder = absolute(&scene.root, &logged.folder);
            Some(Step { action, folder, branches: logged.branches.clone(), exit: Exit::default() })
        };
        self.steps.iter().filter_map(step).collect()
    }
}

/// The latest calls, as steps in this work tree.
pub fn recent(log: &Log, scene: &Scene) -> Vec<Vec<Step>> {
    log.latest::<Call>(512 << 10).take(REPLAYED_CALLS).map(|call| call.steps_in(scene)).collect()
}

/// Takes out of a line that an earlier release wrote what would not be written today.
pub fn outline_again(line: &mut serde_json::Value) -> bool {
    let Ok(call) = serde_json::from_value::<Call>(line.clone()) else { return false };
    let scene = Scene { world: &Imagined::default(), root: "/project".into(), cwd: "/project".into(), home: None };
    let steps = call.steps_in(&scene);
    *line = serde_json::json!(Call::of(&steps, &scene, &Outliner::new(&scene, &steps, Vec::new()), call.timestamp));
    true
}
