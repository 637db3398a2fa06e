//! `pt-mode`.

use anyhow::{Result, bail};
use serde_json::json;

use super::{Report, Usage, judge};
use crate::base::environment::Environment;
use crate::judge::disclosure;
use crate::rulebook::open;
use crate::store::Store;
use crate::store::settings::{self, Mode, Switch};

pub(super) fn meaning(mode: Mode) -> &'static str {
    match mode {
        Mode::Off => "the hooks do nothing",
        Mode::Observe => "records and reminds, and never blocks",
        Mode::Enforce => "records, reminds and blocks",
        Mode::Full => "records, reminds, blocks, and asks a model about the rules that have no check",
    }
}

pub fn mode(env: &Environment, switch: Option<Switch>, for_project: bool) -> Result<Report> {
    let set_for_project = |mode| settings::set_project_mode(env, &open::to_change(env)?.project.key, mode);
    match (switch, for_project) {
        (None, _) => false,
        (Some(Switch::To(mode)), true) => set_for_project(Some(mode))?,
        (Some(Switch::Default), true) => set_for_project(None)?,
        (Some(Switch::Default), false) => bail!(Usage("`default` goes with --project".into())),
        (Some(_), true) => bail!(Usage("a project takes a whole mode: observe, enforce, full or off".into())),
        (Some(switch), false) => Store::open(env)?.establish().and_then(|()| settings::switch_mode(env, switch))?,
    };
    let cx = open::here(env)?;
    let (settings, path) = (&cx.settings, settings::config_path(env)?);
    if switch.is_some() && !settings.judges() {
        cx.store.drop_judge_messages();
    }
    let source = match settings.mode_source {
        "project" => {
            format!("set for the project {}; `pt-mode --project default` follows your own mode again", cx.project.name)
        }
        variable @ ("PT_ENFORCE" | "PT_SHADOW") => format!("set by {variable}, which overrides the file"),
        "default" => "the default; `pt-mode enforce` starts blocking".to_owned(),
        _ => format!("set in {}", path.display()),
    };
    let mut text = format!("mode: {} ({})\n{source}", settings.mode, meaning(settings.mode));
    // Also when this project or a variable keeps it off here: it is now on elsewhere.
    let sends =
        settings.judging.shadow || (switch.is_some() && !for_project && settings::written_position(env).judges());
    text.extend((sends || settings.mode == Mode::Full).then(|| format!("\njudge: {}", judge::reach(settings))));
    let disclosure = sends.then(|| disclosure(settings));
    text.extend(disclosure.iter().map(|disclosure| format!("\n{disclosure}")));
    text.extend(settings.problems.iter().chain(&settings.not_followed).map(|note| format!("\nNote: {note}")));
    let json = json!({
        "mode": settings.mode,
        "enforce": settings.mode.blocks(),
        "shadow": settings.judging.shadow,
        "sends": disclosure,
        "source": settings.mode_source,
        "config": path.to_string_lossy(),
        "problems": settings.problems,
        "not_followed": settings.not_followed,
    });
    Ok(Report::new(text, json))
}
