//! Whether Codex runs our hooks. It skips those that the user has not trusted, without a word.

use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::Problem;
use crate::base::conversation::Conversation;
use crate::base::environment::Environment;
use crate::base::host::Host;
use crate::install::handlers::{self, Handler};
use crate::install::layout::Layout;
use crate::install::trusted;
use crate::install::trusted::records::key_ending;

const REVIEW: &str = "Start Codex, and approve tellonce's hooks on the \"Hooks need review\" screen or with /hooks.";

pub fn examine(env: &Environment, layout: &Layout, host: Host) -> Result<Option<Problem>> {
    let ours = handlers::ours_in(&trusted::hooks(layout, host)?.json()?);
    let config = trusted::config(layout, host)?.toml()?;
    let has_hooks_off = config.get("features").and_then(|features| features.get("hooks")?.as_bool()) == Some(false);
    let hooks_off = || {
        let message = "`hooks = false` under `[features]` in its config.toml keeps every hook from running.";
        Problem::new("switched-off", message, "Take that line out.")
    };
    let untrusted = |count: usize| {
        let message = format!("{count} of our {} hooks are not trusted, so Codex skips them.", ours.len());
        (count > 0).then(|| Problem::new("untrusted", message, REVIEW))
    };
    let listed = match ask(env, host) {
        Ok(listed) => listed,
        // Its records show a hook that was never trusted, though not one that has changed since.
        Err(_) if has_hooks_off => return Ok(Some(hooks_off())),
        Err(error) => {
            let records = config.get("hooks").and_then(|hooks| hooks.get("state")?.as_table_like());
            let keys: Vec<&str> = records.iter().flat_map(|it| it.iter()).map(|(key, _)| key).collect();
            let has_no_record = |handler: &&Handler| !keys.iter().any(|key| key.ends_with(&key_ending(handler)));
            let message = format!("Codex could not be asked whether it still trusts our hooks: {error:#}.");
            let unknown = Problem::new("trust-unknown", message, "Look with /hooks in Codex.").only_a_warning();
            return Ok(untrusted(ours.iter().filter(has_no_record).count()).or(Some(unknown)));
        }
    };
    let is_ours = |hook: &&Value| hook["source"] == "user" && handlers::is_ours(hook);
    let listed: Vec<&Value> = listed.iter().filter(is_ours).collect();
    let is_trusted = |hook: &&&Value| hook["trustStatus"] == "trusted" || hook["isManaged"] == true;
    let off = ours.len().saturating_sub(listed.iter().filter(|hook| hook["enabled"] != false).count());
    Ok(untrusted(listed.len() - listed.iter().filter(is_trusted).count()).or_else(|| {
        let message = format!("{off} of our {} hooks are switched off, or not loaded.", ours.len());
        let remedy = "Switch them on with /hooks in Codex. If it lists none, look for `hooks = false` in a project's or \
                      the system's config.toml, and for `allow_managed_hooks_only` in requirements.toml.";
        (off > 0).then(|| if has_hooks_off { hooks_off() } else { Problem::new("switched-off", message, remedy) })
    }))
}

/// Only reads: trust is the user's to give.
fn ask(env: &Environment, host: Host) -> Result<Vec<Value>> {
    let mut server =
        Conversation::start(Command::new(host.program(env).ok().context("it is not on PATH")?).arg("app-server"))?;
    server.ask("initialize", json!({"clientInfo": {"name": "tellonce", "version": env!("CARGO_PKG_VERSION")}}))?;
    let answer = server.ask("hooks/list", json!({"cwds": [env.working_dir().to_string_lossy()]}))?;
    answer["data"][0]["hooks"].as_array().cloned().context("its answer lists no hooks")
}
