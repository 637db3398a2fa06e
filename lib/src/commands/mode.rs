//! `pt-mode`.

use anyhow::Result;
use serde_json::json;

use super::Report;
use crate::environment::Environment;
use crate::rulebook::Rulebook;
use crate::settings::{self, Mode};
use crate::store::Store;

#[derive(Clone, Copy, Debug)]
pub enum Switch {
    User(Mode),
    /// `None` lets the project follow the user's mode again.
    Project(Option<Mode>),
}

pub(super) fn meaning(mode: Mode) -> &'static str {
    match mode {
        Mode::Off => "the hooks do nothing",
        Mode::Observe => "records and reminds, and never blocks",
        Mode::Enforce | Mode::Full => "records, reminds and blocks",
    }
}

pub fn mode(env: &Environment, switch: Option<Switch>) -> Result<Report> {
    match switch {
        Some(Switch::User(mode)) => {
            Store::open(env)?.establish()?;
            settings::set_mode(env, mode)?;
        }
        Some(Switch::Project(mode)) => {
            settings::set_project_mode(env, &Rulebook::open_to_change(env)?.project.key, mode)?;
        }
        None => {}
    }
    let book = Rulebook::at(env, Store::open(env)?, env.working_dir(), None);
    let (settings, path) = (&book.settings, settings::config_path(env)?);
    let source = match settings.mode_source {
        "project" => format!(
            "set for the project {}; `pt-mode --project default` follows your own mode again",
            book.project.name
        ),
        "PT_ENFORCE" => "set by PT_ENFORCE, which overrides the file".to_owned(),
        "default" => "the default; `pt-mode enforce` starts blocking".to_owned(),
        _ => format!("set in {}", path.display()),
    };
    let mut text = format!("mode: {} ({})\n{source}", settings.mode, meaning(settings.mode));
    text.extend(settings.problems.iter().chain(&settings.not_followed).map(|note| format!("\nNote: {note}")));
    let json = json!({"mode": settings.mode, "source": settings.mode_source, "config": path.to_string_lossy(), "problems": settings.problems});
    Ok(Report::new(text, json))
}
