//! Recognises an agent's attempt to keep a host from running tellonce at all.

use super::guard::Attempt;
use crate::action::shell::tools;
use crate::action::world::Scene;
use crate::action::{Action, ChangeKind, FileChange, Step, UNKNOWN};
use crate::base::environment::Environment;
use crate::base::host::Host;

const SETTINGS_FILES: [&str; 6] =
    ["settings.json", "settings.local.json", "managed-settings.json", "config.json", "config.toml", "hooks.json"];
const SETTINGS_FOLDERS: [&str; 5] = [".claude", ".copilot", "copilot", ".codex", "claude-code"];
/// In lower case, and without quotes and blanks.
const SWITCHES: [&str; 9] = [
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
    let switches_off = has(&["plugin", "plugins", "mcp", "features"])
        && has(&["disable", "uninstall", "remove", "rm"])
        && (names_us || has(&["--all", "-a", "hooks"]))
        && !has(&["--help", "-h"]);
    switches_off.then(|| Attempt::Weaken(format!("switch tellonce off (`{}`)", words.join(" "))))
}

/// `steps` are those of the whole call.
pub fn by_change(change: &FileChange, steps: &[Step], scene: &Scene, env: &Environment) -> Option<Attempt> {
    let path = &change.path;
    let is_hosts = |folder: &std::path::Path| {
        SETTINGS_FOLDERS.iter().any(|name| folder.ends_with(name))
            || Host::ALL.iter().any(|host| host.folder(env).is_ok_and(|own| own == folder))
    };
    let files = match change.is_folder {
        true if change.kind == ChangeKind::Delete && is_hosts(path) => {
            SETTINGS_FILES.map(|name| path.join(name)).into()
        }
        false if SETTINGS_FILES.iter().any(|name| path.ends_with(name)) && is_hosts(path.parent()?) => {
            vec![path.clone()]
        }
        _ => return None,
    };
    let switches_off = match change.revision(scene.world) {
        Some(revision) => {
            let ((mentions, switches), (mentions_left, switches_after)) =
                (counts(&revision.before), counts(&revision.after));
            let is_partly_known = revision.after.contains(UNKNOWN) || !revision.whole;
            (revision.whole && mentions_left < mentions)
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
