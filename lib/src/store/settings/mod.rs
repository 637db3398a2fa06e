//! Settings: the environment, then `config.json`, then the Python tool's file, then the default.

mod judging;
mod last_good;
mod switch;
mod unfollowed;

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result};
pub use last_good::remember_mode;
use serde::Serialize;
use serde_json::{Map, Value};
pub use switch::{Position, Switch};

use self::judging::Judging;
use crate::base::environment::Environment;
use crate::base::text::is_true;
use crate::base::{files, jsonc};
use crate::store::Store;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Off,
    #[default]
    Observe,
    Enforce,
    Full,
}

impl Mode {
    pub fn blocks(self) -> bool {
        self >= Mode::Enforce
    }
}

impl FromStr for Mode {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        let modes = [Mode::Off, Mode::Observe, Mode::Enforce, Mode::Full];
        let found = modes.into_iter().find(|mode| mode.to_string().eq_ignore_ascii_case(name.trim()));
        found.with_context(|| format!("{name:?} is not a mode; use observe, enforce, full or off"))
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Mode::Off => "off",
            Mode::Observe => "observe",
            Mode::Enforce => "enforce",
            Mode::Full => "full",
        })
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Settings {
    pub mode: Mode,
    pub mode_source: &'static str,
    /// Record without confirming.
    pub quiet: bool,
    pub progressive_max: usize,
    pub streak_bypass: u32,
    pub deterministic_disabled: bool,
    pub inject_disabled: bool,
    pub child_session: bool,
    pub observation_log_age_threshold_sec: u64,
    pub observation_log_auto_fallback: bool,
    pub pending_gate_disabled: bool,
    pub pending_gate_count: usize,
    pub pending_gate_minutes: u64,
    #[serde(flatten)]
    pub judging: Judging,
    /// Values that could not be used. The user is told, since the mode may be among them.
    pub problems: Vec<String>,
    /// The problem that keeps the mode in `config.json` from being read, if there is one.
    #[serde(skip)]
    pub broken_config: Option<String>,
    /// Settings that are present and have no effect, such as some of the Python tool's.
    pub not_followed: Vec<String>,
}

impl Settings {
    pub fn load(env: &Environment, project_key: Option<&str>) -> Self {
        let (ours, flaw) = last_good::mended_config(env);
        let mut sources = Sources {
            env,
            ours,
            python: Map::new(),
            problems: Vec::new(),
            known_variables: Vec::new(),
            known_keys: Vec::new(),
        };
        sources.python =
            super::python::settings::config_path(env).and_then(|path| read_config(&path)).unwrap_or_default();
        let (mode, mode_source, shadow) = sources.mode(project_key);
        let broken_config = flaw.map(|flaw| match mode.blocks() {
            true => format!("{flaw}; the last good mode holds until it is mended, so rules are still enforced"),
            false => format!("{flaw}; nothing is blocked until it is mended"),
        });
        sources.problems.extend(broken_config.clone());
        Self {
            mode,
            mode_source,
            quiet: sources.switch(&[], "quiet", false),
            progressive_max: sources.number(&["PT_PROGRESSIVE_MAX", "B5_PROGRESSIVE_MAX"], "progressive_max", 50),
            streak_bypass: sources.number(&["PT_STREAK_BYPASS", "B5_STREAK_BYPASS"], "streak_bypass", 3),
            deterministic_disabled: sources.switch(
                &["PT_DETERMINISTIC_DISABLED", "B5_DETERMINISTIC_DISABLED"],
                "",
                false,
            ),
            inject_disabled: sources.switch(&["PT_INJECT_DISABLED", "B5_INJECT_DISABLED"], "", false),
            child_session: sources.switch(&["PT_CHILD_SESSION", "B5_RETRIEVE_RECURSION_GUARD"], "", false),
            observation_log_age_threshold_sec: sources.number(&["OBSERVATION_LOG_AGE_THRESHOLD_SEC"], "", 1800),
            observation_log_auto_fallback: sources.switch(&["OBSERVATION_LOG_AUTO_FALLBACK"], "", true),
            pending_gate_disabled: sources.switch(&["B4_DISABLED"], "", false),
            pending_gate_count: sources.number(&["B4_THRESHOLD_PENDING"], "", 3),
            pending_gate_minutes: sources.number(&["B4_THRESHOLD_DURATION_MIN"], "", 20),
            judging: sources.judging(mode, shadow),
            not_followed: sources.not_followed(),
            problems: sources.problems,
            broken_config,
        }
    }

    /// Whether turns go to a model. Short of `full` that takes a list of rules, as it did in the Python tool.
    pub fn judges(&self) -> bool {
        let judging = &self.judging;
        judging.shadow && judging.daily_call_cap > 0 && (self.mode == Mode::Full || !judging.rule_ids.is_empty())
    }
}

type Config = Map<String, Value>;

struct Sources<'a> {
    env: &'a Environment,
    ours: Config,
    python: Config,
    problems: Vec<String>,
    /// The names that have been looked up, which leaves those that mean nothing to us.
    known_variables: Vec<&'static str>,
    known_keys: Vec<&'static str>,
}

impl Sources<'_> {
    /// The mode in force, where it is set, and whether the judge is switched on.
    fn mode(&mut self, project_key: Option<&str>) -> (Mode, &'static str, bool) {
        self.known_keys.extend(["mode", "project_modes", "shadow"]);
        self.known_variables.extend(["PT_ENFORCE", "PT_SHADOW"]);
        let for_project = project_key.and_then(|key| field(&self.ours, "project_modes")?.get(key));
        let (written, source) = match for_project {
            Some(mode) => (plain(mode).parse().map(|mode| Position { mode, shadow: false }), "project"),
            None => (position(&self.ours), if field(&self.ours, "mode").is_some() { "config" } else { "default" }),
        };
        let written = written.unwrap_or_default();
        // As in the Python tool, these override the file even when they are empty.
        let [enforce, shadow] = ["PT_ENFORCE", "PT_SHADOW"].map(|name| self.env.var_even_if_empty(name).map(is_true));
        let (mode, source) = match (enforce, shadow) {
            (Some(true), _) if !written.mode.blocks() => (Mode::Enforce, "PT_ENFORCE"),
            (Some(false), _) if written.mode.blocks() => (Mode::Observe, "PT_ENFORCE"),
            (_, Some(false)) if written.mode == Mode::Full => (Mode::Enforce, "PT_SHADOW"),
            _ => (written.mode, source),
        };
        (mode, source, shadow.unwrap_or(written.judges()))
    }

    /// The winning value and the name that it stood under.
    fn lookup(&mut self, variables: &[&'static str], key: &'static str) -> Option<(&'static str, String)> {
        self.known_variables.extend(variables);
        self.known_keys.extend(Some(key).filter(|key| !key.is_empty()));
        let from_env = variables.iter().find_map(|&name| Some((name, self.env.var(name)?.to_owned())));
        from_env.or_else(|| Some((key, plain(field(&self.ours, key).or_else(|| field(&self.python, key))?))))
    }

    fn switch(&mut self, variables: &[&'static str], key: &'static str, default: bool) -> bool {
        self.lookup(variables, key).map_or(default, |(_, value)| is_true(&value))
    }

    fn number<T: FromStr + fmt::Display>(&mut self, variables: &[&'static str], key: &'static str, default: T) -> T {
        let Some((name, value)) = self.lookup(variables, key) else { return default };
        value.trim().parse().unwrap_or_else(|_| {
            self.problems.push(format!("{name} is {value:?}, which is not a whole number; using {default}"));
            default
        })
    }
}

/// The user's own mode, as `config.json` has it.
fn position(config: &Config) -> Result<Position> {
    let mode = field(config, "mode").map_or(Ok(Mode::default()), |mode| plain(mode).parse())?;
    Ok(Position { mode, shadow: field(config, "shadow").is_some_and(|shadow| is_true(&plain(shadow))) })
}

fn field<'a>(config: &'a Config, key: &str) -> Option<&'a Value> {
    let found = config.iter().find(|(name, _)| !key.is_empty() && name.trim().eq_ignore_ascii_case(key));
    found.map(|(_, value)| value).filter(|value| !value.is_null())
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

pub fn config_path(env: &Environment) -> Result<PathBuf> {
    Ok(env.store_root()?.join("config.json"))
}

enum ConfigFile {
    Missing,
    Empty,
    Read(Config),
}

fn read_config(path: &Path) -> Result<Config> {
    Ok(if let ConfigFile::Read(config) = read_config_file(path)? { config } else { Config::new() })
}

fn read_config_file(path: &Path) -> Result<ConfigFile> {
    let Some(text) = files::read_text_if_present(path)? else { return Ok(ConfigFile::Missing) };
    let config = jsonc::parse(&text).with_context(|| format!("{} is not valid JSON", path.display()))?;
    Ok(if text.contains('{') { ConfigFile::Read(config) } else { ConfigFile::Empty })
}

/// As [`update_config`], as a change that `undo` reverses.
fn change_setting(env: &Environment, summary: &str, change: impl FnOnce(&mut Config)) -> Result<bool> {
    let (path, store) = (config_path(env)?, Store::open(env)?);
    // The user must be able to switch us off even when the store's lock is stuck.
    let transaction = store.begin(&[]).ok();
    let before = files::read_text_if_present(&path).ok().flatten();
    let is_changed = update_config(env, change)?;
    if let Some(mut transaction) = transaction.filter(|_| is_changed) {
        transaction.report(&path, before)?;
        transaction.commit(summary, env.now())?;
    }
    Ok(is_changed)
}

/// Changes `config.json` and keeps its other keys. Returns whether anything changed.
fn update_config(env: &Environment, change: impl FnOnce(&mut Config)) -> Result<bool> {
    let path = config_path(env)?;
    let _lock = files::open_locked(&env.store_root()?.join("cache/config.lock"), Duration::from_secs(1))?;
    let before = read_config(&path).context("the settings were left as they are; mend or delete the file")?;
    // A file that was emptied by mistake must not become one that is sound and has no mode.
    let is_emptied = matches!(read_config_file(&path), Ok(ConfigFile::Empty));
    let mut after = if is_emptied { last_good::read(env) } else { before.clone() };
    change(&mut after);
    if after != before {
        files::replace(&path, config_text(&path, &after)?.as_bytes())?;
    }
    // The change is made whether or not this can be noted, and the next prompt tries again.
    let _ = remember_mode(env);
    Ok(after != before)
}

/// The file with these settings, and with its comments and layout as they are.
fn config_text(path: &Path, config: &Config) -> Result<String> {
    match files::read_text_if_present(path)?.filter(|text| !text.trim().is_empty()) {
        Some(text) => jsonc::patch(&text, config),
        None => Ok(format!("{:#}\n", Value::Object(config.clone()))),
    }
}

/// The path and text of `config.json` with this added, unless it is set there or the file is broken.
pub fn with_default(env: &Environment, key: &str, value: Value) -> Result<Option<(PathBuf, String)>> {
    let path = config_path(env)?;
    let lacks_it = |config: &Config| !config.keys().any(|name| name.eq_ignore_ascii_case(key));
    let Some(mut config) = read_config(&path).ok().filter(lacks_it) else { return Ok(None) };
    config.insert(key.to_owned(), value);
    Ok(Some((path.clone(), config_text(&path, &config)?)))
}

fn set(config: &mut Config, key: &str, value: Value) {
    config.retain(|name, _| name == key || !name.trim().eq_ignore_ascii_case(key));
    config.insert(key.to_owned(), value);
}

/// Sets the user's mode. Returns whether that changed the file.
pub fn set_mode(env: &Environment, mode: Mode) -> Result<bool> {
    let is_set = |config: Config| {
        config.get("mode").is_some_and(|it| *it == mode.to_string()) && field(&config, "shadow").is_none()
    };
    if read_config(&config_path(env)?).is_ok_and(is_set) {
        return Ok(false);
    }
    switch_mode(env, Switch::To(mode))
}

pub fn switch_mode(env: &Environment, switch: Switch) -> Result<bool> {
    let summary = match switch {
        Switch::To(mode) => format!("switching the mode to {mode}"),
        _ => "switching the mode".to_owned(),
    };
    change_setting(env, &summary, |config| {
        let Position { mode, shadow } = switch.applied_to(position(config).unwrap_or_else(|_| written_position(env)));
        set(config, "mode", mode.to_string().into());
        set(config, "shadow", true.into());
        if !shadow {
            config.shift_remove("shadow");
        }
    })
}

/// The user's own mode, whatever a project or a variable makes of it.
pub fn written_position(env: &Environment) -> Position {
    position(&last_good::mended_config(env).0).unwrap_or_default()
}

/// Sets one project's mode, or with `None` lets it follow the user's again.
pub fn set_project_mode(env: &Environment, project_key: &str, mode: Option<Mode>) -> Result<bool> {
    let to = mode.map_or_else(|| "your own".to_owned(), |mode| mode.to_string());
    change_setting(env, &format!("switching the mode of the project {project_key} to {to}"), |config| {
        let mut modes = field(config, "project_modes").and_then(Value::as_object).cloned().unwrap_or_default();
        match mode {
            Some(mode) => modes.insert(project_key.to_owned(), mode.to_string().into()),
            None => modes.shift_remove(project_key),
        };
        set(config, "project_modes", modes.into());
    })
}

/// Carries a project's mode over to its new key.
pub fn move_project_mode(env: &Environment, old_key: &str, new_key: &str) -> Result<bool> {
    update_config(env, |config| {
        if let Some(Value::Object(modes)) = config.get_mut("project_modes")
            && let Some(mode) = modes.shift_remove(old_key)
        {
            modes.entry(new_key).or_insert(mode);
        }
    })
}

pub fn set_quiet(env: &Environment, quiet: bool) -> Result<bool> {
    let summary = format!("switching confirmations {}", if quiet { "off" } else { "on" });
    change_setting(env, &summary, |config| set(config, "quiet", quiet.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(config: &str, python: &str, variables: &[(&str, &str)]) -> Settings {
        let home = tempfile::tempdir().unwrap();
        files::replace(&home.path().join(".tellonce/config.json"), config.as_bytes()).unwrap();
        files::replace(&home.path().join(".tellonce.config.json"), python.as_bytes()).unwrap();
        let env = Environment::with(&[variables, &[("HOME", home.path().to_str().unwrap())]].concat());
        Settings::load(&env, Some("shop"))
    }

    #[test]
    fn the_environment_beats_our_file_which_beats_the_python_tools() {
        let (ours, python) = (r#"{"progressive_max": 7}"#, r#"{"progressive_max": "9"}"#);
        assert_eq!(load("", "", &[]).progressive_max, 50);
        assert_eq!(load("", python, &[]).progressive_max, 9);
        assert_eq!(load(ours, python, &[]).progressive_max, 7);
        assert_eq!(load(ours, python, &[("B5_PROGRESSIVE_MAX", "5")]).progressive_max, 5);
        assert_eq!(load(ours, "", &[("B5_PROGRESSIVE_MAX", "5"), ("PT_PROGRESSIVE_MAX", "0")]).progressive_max, 0);
    }

    #[test]
    fn the_mode_comes_from_the_variable_the_project_or_the_user() {
        let config = r#"{"Mode": "ENFORCE", "project_modes": {"other": "off"}}"#;
        assert_eq!(load(config, "", &[]).mode, Mode::Enforce);
        assert_eq!(load(&config.replace("other", "shop"), "", &[]).mode, Mode::Off);
        assert_eq!(load(config, "", &[("PT_ENFORCE", "")]).mode, Mode::Observe);
        assert_eq!(load("", "", &[("PT_ENFORCE", "On")]).mode, Mode::Enforce);
    }

    #[test]
    fn the_python_tools_enforce_is_only_pointed_out() {
        let settings = load("", r#"{"enforce": true}"#, &[]);
        assert_eq!((settings.mode, settings.not_followed.len()), (Mode::Observe, 1));
    }

    #[test]
    fn unusable_values_are_reported() {
        for config in [
            "{",
            "[]",
            r#"{"mode": "enforec"}"#,
            r#"{"streak_bypass": -1}"#,
            r#"{"mdoe": "full"}"#,
            r#"{"confidence_threshold": 85}"#,
            r#"{"ttl_hours": "NaN"}"#,
            r#"{"judge_model": "--help"}"#,
            r#"{"judge_model": {"cluade": "haiku"}}"#,
        ] {
            assert_eq!(load(config, "", &[]).problems.len(), 1, "{config}");
        }
    }

    #[test]
    fn the_judge_takes_lists_maps_and_the_lower_of_two_caps() {
        let config = r#"{"shadow_rule_ids": ["A", "b"], "judge_model": {"Codex": "mini"}, "daily_call_cap": 80}"#;
        let judging = load(config, "", &[]).judging;
        assert_eq!((judging.rule_ids, judging.daily_call_cap), (vec!["a".to_owned(), "b".to_owned()], 80));
        assert_eq!(judging.models, [("codex", "mini".to_owned())].into());
        assert_eq!(load(config, "", &[("B5_DAILY_COST_CAP", "0.1")]).judging.daily_call_cap, 10);
    }

    #[test]
    fn a_projects_own_mode_keeps_the_judge_off_there() {
        let config = r#"{"shadow": true, "shadow_rule_ids": "a", "project_modes": {"other": "enforce"}}"#;
        assert!(load(config, "", &[]).judges());
        assert!(!load(&config.replace("other", "shop"), "", &[]).judges());
    }
}
