//! The Python tool's settings: what each does here.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Map, Value};

use crate::base::environment::Environment;
use crate::base::files;
use crate::base::redact::redact;
use crate::base::text::{clip, is_true, one_line};
use crate::store::settings;
use crate::store::transaction::Transaction;

const PATH_KEYS: [&str; 4] = ["project_root", "state_dir", "obs_log_dir", "memory_dir"];
const CARRIED_OVER: &str = "progressive_max";
const ITS_DEFAULT: u64 = 50;

#[derive(Default)]
pub struct Config(Map<String, Value>);

impl Config {
    pub fn read(path: &Path) -> Result<Self> {
        let text = files::read_text_if_present(path)?.unwrap_or_else(|| "{}".to_owned());
        let fields: Map<String, Value> =
            serde_json::from_str(&text).with_context(|| format!("{} is not a JSON object", path.display()))?;
        Ok(Self(fields.into_iter().map(|(key, value)| (key.trim().to_lowercase(), value)).collect()))
    }

    fn word(&self, key: &str) -> String {
        self.0
            .get(key)
            .map_or_else(String::new, |value| value.as_str().map_or_else(|| value.to_string(), str::to_lowercase))
    }

    /// `observe`, `enforce` or `full`, if it has a config file.
    pub fn mode(&self) -> Option<&'static str> {
        let is_on = |key| is_true(&self.word(key));
        let mode = if is_on("shadow") {
            "full"
        } else if is_on("enforce") {
            "enforce"
        } else {
            "observe"
        };
        (!self.0.is_empty()).then_some(mode)
    }

    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        notes.extend(self.mode().filter(|mode| *mode != "observe").map(|mode| {
            format!(
                "Its mode was {mode}. Its `enforce` and `shadow` are not followed, as here they would really block and \
                 really send replies to a model. To choose that: `pt-mode {mode}`"
            )
        }));
        if self.0.contains_key(CARRIED_OVER) {
            notes.push(format!("Its setting `{CARRIED_OVER}` ({}) is honoured.", tidy(&self.word(CARRIED_OVER))));
        }
        let backend = self.word("retrieve_backend");
        let asks_a_model = ["cli", "haiku", "api"].contains(&backend.as_str());
        if asks_a_model {
            notes.push(format!("Not honoured: `retrieve_backend` {backend}. Rules are recalled without a model."));
        }
        let is_used = |key: &str| {
            PATH_KEYS.contains(&key) || [CARRIED_OVER, "enforce", "shadow", "retrieve_backend"].contains(&key)
        };
        let unused: Vec<String> =
            self.0.keys().filter(|key| !is_used(key)).map(|key| format!("`{}`", tidy(key))).collect();
        notes.extend((!unused.is_empty()).then(|| format!("Not honoured: {}.", unused.join(", "))));
        notes
    }

    /// Its file is read as a fallback, but its uninstaller deletes that. Returns whether there is something to copy.
    pub fn carry_over(&self, env: &Environment, transaction: Option<&mut Transaction>) -> Result<bool> {
        let Some(limit) = self.word(CARRIED_OVER).trim().parse::<u64>().ok().filter(|limit| *limit != ITS_DEFAULT)
        else {
            return Ok(false);
        };
        let Some((path, text)) = settings::with_default(env, CARRIED_OVER, limit.into())? else { return Ok(false) };
        transaction.map_or(Ok(()), |transaction| transaction.write(&path, text))?;
        Ok(true)
    }
}

fn tidy(text: &str) -> String {
    clip(&one_line(&redact(text)), 40)
}
