//! A home for Copilot that lasts for one question.
//!
//! No flag keeps it from starting the user's MCP servers, or from saving and indexing the session. So it gets a home
//! with the user's login and choice of model, and nothing that would run.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;
use tempfile::TempDir;

use crate::base::files;

const PREFIX: &str = "tellonce-judge-";
const COPIED: [&str; 3] = ["config.json", "settings.json", "providers.json"];
/// What would start a program, or let the folders around ours do so.
const LEFT_OUT: [&str; 5] = ["hooks", "installedPlugins", "enabledPlugins", "extraKnownMarketplaces", "trustedFolders"];

/// Within the user's own, so that a token in `config.json` stays in that folder.
pub fn bare_home(users: &Path) -> Result<TempDir> {
    files::private_dir(users)?;
    remove_abandoned(users);
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let home = builder.prefix(PREFIX).tempdir_in(users);
    let home = home.with_context(|| format!("cannot write in {}", users.display()))?;
    for name in COPIED {
        let path = users.join(name);
        let Some(text) = files::read_text_if_present(&path)? else { continue };
        let parsed = jsonc_parser::parse_to_serde_value(&text, &Default::default());
        if let Value::Object(mut settings) = parsed.with_context(|| format!("{} cannot be parsed", path.display()))? {
            settings.retain(|key, _| !LEFT_OUT.contains(&key.as_str()));
            files::replace_derived(&home.path().join(name), &serde_json::to_vec(&settings)?)?;
        }
    }
    Ok(home)
}

/// Those of calls that were killed.
fn remove_abandoned(users: &Path) {
    for entry in fs::read_dir(users).into_iter().flatten().flatten() {
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if entry.file_name().to_string_lossy().starts_with(PREFIX) && age() > Some(Duration::from_hours(6)) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
