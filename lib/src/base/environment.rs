//! The one place that reads the process environment, so that everything else can be handed a fake.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};

use crate::base::platform::Platform;

#[derive(Clone, Debug, Default)]
pub struct Environment {
    variables: HashMap<String, String>,
    working_dir: PathBuf,
}

impl Environment {
    pub fn current() -> Self {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((Platform::CURRENT.variable_name(name.into_string().ok()?), value.into_string().ok()?))
        };
        let working_dir = std::env::current_dir().unwrap_or_default();
        Self { variables: std::env::vars_os().filter_map(text).collect(), working_dir }
    }

    /// For tests.
    pub fn with(variables: &[(&str, &str)]) -> Self {
        let variables = variables.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        Self { variables, working_dir: PathBuf::from("/") }
    }

    /// A variable that is set and not empty.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.var_even_if_empty(name).filter(|value| !value.is_empty())
    }

    pub fn var_even_if_empty(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str)
    }

    /// The names of the variables that are set and not empty.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.variables.iter().filter(|(_, value)| !value.is_empty()).map(|(name, _)| name.as_str())
    }

    /// The time, which `TELLONCE_NOW` fixes for tests of what happens over days.
    pub fn now(&self) -> DateTime<Utc> {
        self.var("TELLONCE_NOW").and_then(|time| time.parse().ok()).unwrap_or_else(Utc::now)
    }

    pub fn working_dir(&self) -> &std::path::Path {
        &self.working_dir
    }

    pub fn moved_to(&self, folder: PathBuf) -> Self {
        Self { working_dir: folder, ..self.clone() }
    }

    pub fn user_home(&self) -> Result<PathBuf> {
        let home = Platform::CURRENT.home_variables().into_iter().find_map(|name| self.var(name));
        home.map(PathBuf::from).context("HOME is not set; set it, or point TELLONCE_HOME at a folder")
    }

    /// `~/.tellonce`, or where `TELLONCE_HOME` moves it.
    pub fn store_root(&self) -> Result<PathBuf> {
        match self.var("TELLONCE_HOME") {
            None => Ok(self.user_home()?.join(".tellonce")),
            Some(path) => match Platform::CURRENT.with_slashes(path).strip_prefix("~/") {
                Some(rest) => Ok(self.user_home()?.join(rest)),
                None => Ok(self.working_dir.join(path)),
            },
        }
    }
}
