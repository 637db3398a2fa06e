//! The modes that `config.json` had when it was last sound. They hold while it is broken, so that a slip in an
//! editor does not switch enforcement off.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;

use super::{Config, ConfigFile, Mode, config_path, field, plain, read_config, read_config_file, set, unfollowed};
use crate::base::environment::Environment;
use crate::base::files;

const KEYS: [&str; 2] = ["mode", "project_modes"];

/// Not in the cache, which may be deleted.
fn path(env: &Environment) -> Result<PathBuf> {
    Ok(env.store_root()?.join("last_good_mode.json"))
}

pub(super) fn read(env: &Environment) -> Config {
    path(env).and_then(|path| read_config(&path)).unwrap_or_default()
}

/// Notes the modes of `config.json`, if it is sound. It may have been edited by hand.
pub fn remember_mode(env: &Environment) -> Result<()> {
    let (config, None) = mended_config(env) else { return Ok(()) };
    let modes: Config = KEYS.iter().filter_map(|key| Some(((*key).to_owned(), field(&config, key)?.clone()))).collect();
    if modes == read(env) { Ok(()) } else { files::replace(&path(env)?, &serde_json::to_vec(&modes)?) }
}

/// `config.json` with the last good mode in place of any that cannot be read, and what is wrong with it.
/// A sound file costs no second read.
pub(super) fn mended_config(env: &Environment) -> (Config, Option<String>) {
    let flaw = match config_path(env).and_then(|path| read_config_file(&path)) {
        Ok(ConfigFile::Missing) => return (Config::new(), None),
        Ok(ConfigFile::Read(mut config)) => {
            let flaw = mend(&mut config, env);
            return (config, flaw);
        }
        // An editor on a full disk leaves it so.
        Ok(ConfigFile::Empty) if read(env).is_empty() => return (Config::new(), None),
        Ok(ConfigFile::Empty) => "config.json is empty".to_owned(),
        Err(error) => format!("{error:#}"),
    };
    (stand_in(env), Some(flaw))
}

/// Without the judge: the edit that broke the file may have been meant to stop it from sending anything.
fn stand_in(env: &Environment) -> Config {
    fn lower(value: &mut Value) {
        match value {
            Value::Object(modes) => modes.values_mut().for_each(lower),
            _ if mode_of(value).is_ok_and(|mode| mode == Mode::Full) => *value = Mode::Enforce.to_string().into(),
            _ => {}
        }
    }
    let mut good = read(env);
    good.values_mut().for_each(lower);
    good
}

fn mode_of(value: &Value) -> Result<Mode> {
    plain(value).parse()
}

fn mend(config: &mut Config, env: &Environment) -> Option<String> {
    let mut flaws = Vec::new();
    for key in KEYS {
        let flaw = match field(config, key) {
            None => config.keys().find(|name| unfollowed::is_misspelling(name, key)).cloned().map(|name| {
                config.shift_remove(&name);
                format!(
                    "`{}` in config.json is not a setting (did you mean `{key}`?)",
                    crate::base::text::one_line(&name)
                )
            }),
            Some(mode) if key == "mode" => mode_of(mode).err().map(|error| format!("config.json: {error}")),
            Some(Value::Object(_)) => None,
            Some(_) => Some(format!("config.json: `{key}` must map projects to modes")),
        };
        if let Some(flaw) = flaw {
            set(config, key, stand_in(env).shift_remove(key).unwrap_or_default());
            config.retain(|name, _| key != "mode" || !name.trim().eq_ignore_ascii_case("shadow"));
            flaws.push(flaw);
        }
    }
    let projects = field(config, "project_modes").and_then(Value::as_object);
    if let Some(error) = projects.into_iter().flat_map(Config::values).find_map(|mode| mode_of(mode).err()) {
        let good = Value::Object(stand_in(env));
        let sound = |(project, mode): (&String, &Value)| {
            let mode = [mode, &good["project_modes"][project]].into_iter().find(|mode| mode_of(mode).is_ok())?;
            Some((project.clone(), mode.clone()))
        };
        let mended: Config = projects.into_iter().flatten().filter_map(sound).collect();
        set(config, "project_modes", mended.into());
        flaws.push(format!("config.json: {error}"));
    }
    flaws.into_iter().next()
}
