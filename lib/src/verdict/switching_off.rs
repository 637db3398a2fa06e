//! Recognises an agent's attempt to keep a host from running tellonce at all.

use std::path::Path;

use serde::de::IgnoredAny;

use super::guard::Attempt;
use crate::action::shell::tools;
use crate::action::world::Scene;
use crate::action::{Action, ChangeKind, FileChange, Step, UNKNOWN};
use crate::base::environment::Environment;
use crate::base::host::Host;
use crate::base::jsonc;

const SETTINGS_FILES: [&str; 7] = [
    "tellonce.js",
    "settings.json",
    "settings.local.json",
    "managed-settings.json",
    "config.json",
    "config.toml",
    "hooks.json",
];
const PROFILES: [&str; 7] = [".bashrc", ".bash_profile", ".profile", ".zshrc", ".zshenv", ".zprofile", ".envrc"];
/// In lower case, and without quotes and blanks.
const SWITCHES: [&str; 12] = [
    "hooksconfig:{enabled:false",
    "claude_code_simple",
    "claude_code_safe_mode",
    "disableallhooks:true",
    "allowmanagedhooksonly:true",
    "tellonce-local:false",
    "tellonce-rs:false",
    "hooks=false",
    "pt_enforce",
    "pt_child_session",
    "_deterministic_disabled",
    "tellonce_home",
];

pub fn by_command(words: &[String]) -> Option<Attempt> {
    tools::program(words.first()?).parse::<Host>().ok()?;
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
    let names_us = words.iter().any(|word| word.to_lowercase().contains("tellonce") || word.contains(UNKNOWN));
    let switches_off = has(&["plugin", "plugins", "mcp", "features", "extensions"])
        && has(&["disable", "uninstall", "remove", "rm"])
        && (names_us || has(&["--all", "-a", "hooks"]))
        && !has(&["--help", "-h"]);
    switches_off.then(|| Attempt::Weaken(format!("switch tellonce off (`{}`)", words.join(" "))))
}

pub fn by_permissions(words: &[String], store_root: &Path) -> Option<Attempt> {
    let is_ours = |word: &String| Path::new(word).starts_with(store_root);
    let changes_ours =
        ["chmod", "chown", "chattr"].contains(&tools::program(words.first()?)) && words.iter().any(is_ours);
    changes_ours.then(|| Attempt::Weaken(format!("change who may use tellonce's own files (`{}`)", words.join(" "))))
}

/// `steps` are those of the whole call.
pub fn by_change(change: &FileChange, steps: &[Step], scene: &Scene, env: &Environment) -> Option<Attempt> {
    let path = &change.path;
    let owner = |folder: &Path| Host::ALL.into_iter().find(|host| host.has_settings_in(folder, env));
    let is_hosts = |folder| owner(folder).is_some();
    let files = match change.is_folder {
        true if change.kind == ChangeKind::Delete && is_hosts(path) => {
            SETTINGS_FILES.map(|name| path.join(name)).into()
        }
        false if SETTINGS_FILES.iter().any(|name| path.ends_with(name)) && is_hosts(path.parent()?) => {
            vec![path.clone()]
        }
        false if PROFILES.iter().any(|name| path.ends_with(name)) => vec![path.clone()],
        _ => return None,
    };
    let switches_off = match change.revision(scene.world) {
        Some(revision) => {
            let ((mentions, switches), (mentions_left, switches_after)) =
                (counts(&revision.before), counts(&revision.after));
            let is_partly_known =
                revision.after.contains(UNKNOWN) || !revision.whole || revision.after == revision.before;
            // A host ignores the whole of a file that it cannot read.
            let is_read = |text: &str| match path
                .parent()
                .and_then(owner)
                .is_some_and(|host| host.spec().json != jsonc::Flavour::Strict)
            {
                true => jsonc::parse(text).is_ok(),
                false => serde_json::from_str::<IgnoredAny>(text).is_ok(),
            };
            let is_spoilt = revision.whole && mentions > 0 && is_read(&revision.before) && !is_read(&revision.after);
            is_spoilt
                || (revision.whole && mentions_left < mentions)
                || switches_after > switches
                || (is_partly_known && mentions_us(steps))
        }
        // As when `jq` writes it anew.
        None => {
            let is_gone = change.kind == ChangeKind::Delete;
            let has_us = files.iter().filter_map(|file| scene.world.read(file)).any(|text| counts(&text).0 > 0);
            (is_gone && has_us) || (!is_gone && mentions_us(steps))
        }
    };
    switches_off.then(|| Attempt::Weaken(format!("switch tellonce's hooks off (in {})", scene.show(path))))
}

/// How often a text names us, and how many switches it has that stop our hooks.
fn counts(text: &str) -> (usize, usize) {
    let plain = text.to_lowercase().replace(|c: char| c.is_whitespace() || c == '"' || c == '\'', "");
    // In TOML, under the heading of one of our tables or of a hook's state.
    let is_ours =
        |table: &&str| table.split(']').next().is_some_and(|it| it.contains("tellonce") || it.contains("hooks.state"));
    let disabled = plain.split('[').filter(is_ours).filter(|table| table.contains("enabled=false")).count();
    (plain.matches("tellonce").count(), disabled + SWITCHES.iter().map(|it| plain.matches(it).count()).sum::<usize>())
}

fn mentions_us(steps: &[Step]) -> bool {
    let words =
        steps.iter().filter_map(|step| if let Action::Run(run) = &step.action { Some(&run.words) } else { None });
    let mut lower = words.flatten().map(|word| word.to_lowercase());
    lower.any(|word| ["tellonce", "disableallhooks", "enabledplugins"].iter().any(|name| word.contains(name)))
}
