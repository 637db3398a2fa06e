//! The settings by which Claude Code or Copilot leaves our plugin's hooks out, as measured in the real hosts.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::Problem;
use super::duplicates::{json_files, project_root};
use crate::base::environment::Environment;
use crate::base::files::read_regular;
use crate::base::host::Host;
use crate::base::text::is_true;
use crate::install::conversation::Conversation;
use crate::install::layout::Layout;
use crate::install::plugin::{self, PLUGIN, PLUGINS};
use crate::install::settings_file::SettingsFile;
use crate::install::{self, handlers};

const DISABLE: &str = "disableAllHooks";
const MANAGED_ONLY: &str = "allowManagedHooksOnly";
const ALLOWED: &str = "strictKnownMarketplaces";
const BLOCKED: &str = "blockedMarketplaces";

struct Layer {
    path: PathBuf,
    settings: Value,
}

pub fn examine(env: &Environment, layout: &Layout, host: Host) -> Option<Problem> {
    if host == Host::Claude { of_claude(env, layout) } else { of_copilot(env, layout) }
}

fn of_claude(env: &Environment, layout: &Layout) -> Option<Problem> {
    let read = |path: PathBuf| {
        let text = crate::base::files::read_text(&path, 4 << 20).ok()?;
        Some(Layer { settings: serde_json::from_str(&text).ok()?, path })
    };
    let folder = managed_folder(env, "ClaudeCode", "claude-code");
    let drop_ins = json_files(&folder.join("managed-settings.d")).into_iter().rev();
    let managed: Vec<_> = drop_ins.chain([folder.join("managed-settings.json")]).filter_map(read).collect();
    let local = [project_root(env), env.working_dir()].map(|it| read(it.join(".claude/settings.local.json")));
    let project = read(env.working_dir().join(".claude/settings.json"));
    let user = read(plugin::settings_path(layout, Host::Claude));
    let all = || managed.iter().chain(local.iter().flatten()).chain(&project).chain(&user);

    // A plugin that the administrator switches on counts as managed.
    let is_managed = deciding(&managed, &[PLUGINS, PLUGIN], true).is_some();
    let no_hooks = if is_managed {
        stops(&managed, DISABLE)
    } else {
        // The project's shared file can switch hooks off, but not on again.
        let heeded =
            all().filter(|it| it.settings[DISABLE] == true || project.as_ref().is_none_or(|own| own.path != it.path));
        stops(heeded, DISABLE).or_else(|| stops(&managed, MANAGED_ONLY))
    };
    let by_variable = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"].into_iter().find_map(|name| {
        let set = managed.iter().chain(&user).find_map(|it| Some((it.settings["env"][name].as_str()?, &it.path)));
        let place = set.map_or("this shell".to_owned(), |(_, path)| path.display().to_string());
        set.map(|(value, _)| value).or(env.var(name)).is_some_and(is_true).then(|| off(name, &place))
    });
    no_hooks
        .or_else(|| plugin_off(all()))
        .or(by_variable)
        .or_else(|| marketplace_barred(layout, &managed, &[ALLOWED, BLOCKED]))
}

/// The user's own `disableAllHooks`, and the administrator's, do not reach a plugin.
fn of_copilot(env: &Environment, layout: &Layout) -> Option<Problem> {
    let read = |path: PathBuf| {
        Some(Layer { settings: serde_json::from_slice(&read_regular(&path, 4 << 20).ok()?).ok()?, path })
    };
    let managed = read(managed_folder(env, "GitHubCopilot", "github-copilot").join("managed-settings.json"));
    let folders = [".github/copilot", ".claude"].map(|name| project_root(env).join(name));
    let files = folders.iter().flat_map(|it| [it.join("settings.local.json"), it.join("settings.json")]);
    let project: Vec<_> = files.filter_map(read).collect();
    let by_project = stops(&project, DISABLE).or_else(|| plugin_off(managed.iter().chain(&project)));
    let (now, once_trusted) = if copilot_trusts(env, layout) { (by_project, None) } else { (None, by_project) };
    let foreseen = once_trusted.map(|problem| {
        let message = format!("Hooks run only until you trust this folder. From then on, {}", problem.message);
        Problem { message, ..problem }.only_a_warning()
    });
    stops(&managed, MANAGED_ONLY)
        .or_else(|| plugin_off(&managed))
        .or_else(|| marketplace_barred(layout, managed.as_slice(), &[ALLOWED]))
        .or(now)
        .or_else(|| unheeded_by_copilot(env, layout).ok().flatten())
        .or(foreseen)
}

fn copilot_trusts(env: &Environment, layout: &Layout) -> bool {
    let config = SettingsFile::read(layout.config_dir(Host::Copilot).join("config.json")).and_then(|it| it.json());
    let config = Value::Object(config.unwrap_or_default());
    let mut folders = config["trustedFolders"].as_array().into_iter().flatten().filter_map(Value::as_str);
    env.var("COPILOT_ALLOW_ALL") == Some("true") || folders.any(|folder| env.working_dir().starts_with(folder))
}

/// What only Copilot can tell: which hooks its `disabledHooks` means, and whether it accepts its settings.
fn unheeded_by_copilot(env: &Environment, layout: &Layout) -> Result<Option<Problem>> {
    let mut command = Command::new(Host::Copilot.program(env)?);
    let mut server = Conversation::start(command.args(["--server", "--stdio", "--no-auto-update"]))?.with_headers();
    let answer = server.ask("hooks.discover", json!({"projectPaths": [env.working_dir().to_string_lossy()]}))?;
    let listed = answer["hooks"].as_array().context("its answer lists no hooks")?;
    let running = listed.iter().filter(|hook| hook["source"] == PLUGIN && hook["enabled"] == true).count();
    let ours = handlers::ours_in(&install::hooks_file(layout, Host::Copilot)?.json()?).len();
    Ok((running < ours).then(|| {
        let message = format!("{} of our {ours} hooks are switched off, or not loaded.", ours - running);
        let path = plugin::settings_path(layout, Host::Copilot);
        let remedy = format!("Look in {} for `disabledHooks`, or a value that Copilot rejects.", path.display());
        Problem::new("switched-off", message, remedy)
    }))
}

fn marketplace_barred(layout: &Layout, managed: &[Layer], keys: &[&str]) -> Option<Problem> {
    let own = layout.marketplace();
    let is_ours = |source: &Value| {
        let pattern = source["pathPattern"].as_str().and_then(|it| regex::Regex::new(it).ok());
        source["path"].as_str().is_some_and(|path| Path::new(path) == own)
            || pattern.is_some_and(|it| it.is_match(&own.to_string_lossy()))
    };
    keys.iter().find_map(|&key| {
        let lists = managed.iter().filter_map(|it| Some((it.settings[key].as_array()?, &it.path)));
        let (_, path) = lists.clone().next()?;
        (lists.flat_map(|(list, _)| list).any(is_ours) == (key == BLOCKED))
            .then(|| off(key, &path.display().to_string()))
    })
}

/// The first layer that sets a flag, if it sets it to `value`.
fn deciding<'a>(layers: impl IntoIterator<Item = &'a Layer>, keys: &[&str], value: bool) -> Option<&'a Path> {
    let flag = |layer: &Layer| keys.iter().fold(&layer.settings, |within, key| &within[key]).as_bool();
    layers.into_iter().find(|it| flag(it).is_some()).filter(|it| flag(it) == Some(value)).map(|it| it.path.as_path())
}

fn stops<'a>(layers: impl IntoIterator<Item = &'a Layer>, key: &str) -> Option<Problem> {
    deciding(layers, &[key], true).map(|path| off(key, &path.display().to_string()))
}

fn plugin_off<'a>(layers: impl IntoIterator<Item = &'a Layer>) -> Option<Problem> {
    deciding(layers, &[PLUGINS, PLUGIN], false)
        .map(|path| off(&format!("\"{PLUGIN}\": false"), &path.display().to_string()))
}

fn off(setting: &str, place: &str) -> Problem {
    let message = format!("`{setting}` in {place} keeps our hooks from running.");
    Problem::new("switched-off", message, "Take it out, or ask whoever set it.")
}

fn managed_folder(env: &Environment, name: &str, name_on_linux: &str) -> PathBuf {
    match std::env::consts::OS {
        "macos" => Path::new("/Library/Application Support").join(name),
        "windows" => Path::new(env.var("PROGRAMFILES").unwrap_or(r"C:\Program Files")).join(name),
        _ => Path::new("/etc").join(name_on_linux),
    }
}
