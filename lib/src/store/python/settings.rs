//! The Python tool's config file, and its settings that have no effect here.

use std::path::PathBuf;

use anyhow::Result;

use crate::base::environment::Environment;
use crate::base::table::Table;

const UNFOLLOWED: Table = Table(include_str!("../../../data/python_settings.txt"));
/// How its variables begin.
pub const PREFIXES: [&str; 5] = ["PT_", "B5_", "B4_", "OBSERVATION_LOG_", "ANTHROPIC_CREDIT_OK"];
pub const CONFIG: &str = "~/.tellonce.config.json";

pub fn config_path(env: &Environment) -> Result<PathBuf> {
    Ok(env.user_home()?.join(CONFIG.trim_start_matches("~/")))
}

/// Why one of its `keys` or `variables` is not followed.
pub fn reason(list: &str, name: &str) -> Option<&'static str> {
    UNFOLLOWED.sections().find(|section| section.has(list, name))?.value("why")
}
