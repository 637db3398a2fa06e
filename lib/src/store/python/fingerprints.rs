//! The two files in which the Python tool keeps fingerprints, beside its rules.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde_json::Value;

use crate::base::{files, yaml};
use crate::rules::check::{Fingerprint, gate};
use crate::store::rule_file::{in_our_case, is_id};

pub const SIDE_FILES: [&str; 2] = ["fingerprints.yaml", "fingerprints.user.yaml"];

/// The entries of `fingerprints.yaml` and `fingerprints.user.yaml`, by id.
#[derive(Default)]
pub struct SideFingerprints {
    pub shipped: BTreeMap<String, Value>,
    pub user: BTreeMap<String, Value>,
    pub problems: Vec<String>,
}

impl SideFingerprints {
    pub fn read(folder: &Path) -> Self {
        let mut problems = Vec::new();
        let [shipped, user] = SIDE_FILES.map(|name| folder.join(name)).map(|path| {
            entries(&path).unwrap_or_else(|error| {
                problems.push(format!("{}: {error:#}. Its fingerprints are not used", path.display()));
                BTreeMap::new()
            })
        });
        Self { shipped, user, problems }
    }
}

fn entries(path: &Path) -> Result<BTreeMap<String, Value>> {
    if !path.exists() {
        return Ok(BTreeMap::new());
    }
    let by_lower_key = |value: Value| match value {
        Value::Object(fields) => {
            Ok(fields.into_iter().map(|(key, value)| (key.trim().to_lowercase(), value)).collect())
        }
        Value::Null => Ok(BTreeMap::new()),
        _ => bail!("it must be a map from rule ids to fingerprints"),
    };
    let mut top: BTreeMap<String, Value> = by_lower_key(yaml::parse(&files::read_text(path, 4 << 20)?)?)?;
    let entries = top.remove("fingerprints").map_or(Ok(top), by_lower_key)?;
    match entries.keys().find(|key| !is_id(key)) {
        Some(key) => bail!("{key:?} is not a rule id; entries stand under `fingerprints:`"),
        None => Ok(entries),
    }
}

/// An entry may also have the Python tool's keys, of which only the triggers have a use.
pub fn from_side_file(entry: &Value) -> Result<Fingerprint> {
    let mut fields = in_our_case(entry.clone(), "").as_object().cloned().context("the entry is not a map")?;
    let mut triggers = Vec::new();
    for value in
        ["triggers", "triggers_force_en", "triggers_force_zh"].iter().filter_map(|key| fields.shift_remove(*key))
    {
        let items = value.as_array().cloned().unwrap_or_else(|| vec![value]);
        triggers.extend(
            items
                .iter()
                .filter(|item| !item.is_null())
                .map(|item| item.as_str().map_or_else(|| item.to_string(), str::to_owned)),
        );
    }
    fields.retain(|key, _| !["desc", "priority", "enforcement", "triggers_pattern"].contains(&key.as_str()));
    fields.insert("triggers".to_owned(), triggers.into());
    let fingerprint = serde_json::from_value(fields.into())?;
    match gate::test_examples(&fingerprint) {
        Ok(()) => Ok(fingerprint),
        Err(fault) => bail!("{}", fault.reason),
    }
}
