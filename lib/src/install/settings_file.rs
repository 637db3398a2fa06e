//! A host's settings file, rewritten the way its owner wrote it: byte order mark, line ends and indentation.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Error, Result, anyhow};
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Map, Value};
use toml_edit::DocumentMut;

use super::plan::{Operation, Plan};

pub type Object = Map<String, Value>;

const BYTE_ORDER_MARK: char = '\u{feff}';

pub struct SettingsFile {
    path: PathBuf,
    /// `None` when there is no file yet.
    original: Option<String>,
}

impl SettingsFile {
    pub fn read(path: PathBuf) -> Result<Self> {
        let original = match fs::read_to_string(&path) {
            Ok(text) => Some(text),
            Err(error) if error.kind() != ErrorKind::NotFound => {
                return Err(error).with_context(|| format!("cannot read {}", path.display()));
            }
            Err(_) if path.is_symlink() => {
                return Err(anyhow!("{} is a link to nothing. Mend it and run this again", path.display()));
            }
            Err(_) => None,
        };
        Ok(Self { path, original })
    }

    pub fn json(&self) -> Result<Object> {
        match self.text() {
            text if text.trim().is_empty() => Ok(Object::new()),
            text => serde_json::from_str(&text).map_err(|error| self.unusable(error.into())),
        }
    }

    pub fn toml(&self) -> Result<DocumentMut> {
        self.text().parse::<DocumentMut>().map_err(|error| self.unusable(error.into()))
    }

    /// Adds a step to `plan` if `edit` changes anything.
    pub fn edit_json(self, plan: &mut Plan, edit: impl FnOnce(&mut Object) -> Result<()>) -> Result<()> {
        let before = self.json()?;
        let mut after = before.clone();
        edit(&mut after).map_err(|error| self.unusable(error))?;
        if after != before {
            let text = self.format_json(&after)?;
            self.rewrite(plan, text, after.is_empty());
        }
        Ok(())
    }

    /// Adds a step to `plan` if `edit` changes anything.
    pub fn edit_toml(self, plan: &mut Plan, edit: impl FnOnce(&mut DocumentMut) -> Result<()>) -> Result<()> {
        let mut document = self.toml()?;
        let before = document.to_string();
        edit(&mut document).map_err(|error| self.unusable(error))?;
        let after = document.to_string();
        if after != before {
            let is_empty = after.trim().is_empty();
            self.rewrite(plan, after, is_empty);
        }
        Ok(())
    }

    fn text(&self) -> String {
        self.original.as_deref().unwrap_or_default().trim_start_matches(BYTE_ORDER_MARK).replace("\r\n", "\n")
    }

    fn format_json(&self, object: &Object) -> Result<String> {
        let old = self.text();
        let indent = old.lines().find_map(|line| {
            line.split_once('"').map(|(lead, _)| lead).filter(|lead| !lead.is_empty() && lead.trim().is_empty())
        });
        let formatter = PrettyFormatter::with_indent(indent.unwrap_or("  ").as_bytes());
        let mut bytes = Vec::new();
        object.serialize(&mut Serializer::with_formatter(&mut bytes, formatter))?;
        if old.is_empty() || old.ends_with('\n') {
            bytes.push(b'\n');
        }
        Ok(String::from_utf8(bytes)?)
    }

    fn rewrite(self, plan: &mut Plan, mut text: String, is_empty: bool) {
        let operation = match self.original {
            None => Operation::Write(text),
            // It held our entries and nothing else.
            Some(_) if is_empty && !self.path.is_symlink() => Operation::Remove { with_folder: false },
            Some(original) => {
                if original.contains("\r\n") {
                    text = text.replace('\n', "\r\n");
                }
                if original.starts_with(BYTE_ORDER_MARK) {
                    text.insert(0, BYTE_ORDER_MARK);
                }
                Operation::Edit(text)
            }
        };
        plan.add(self.path, operation);
    }

    fn unusable(&self, cause: Error) -> Error {
        cause
            .context(format!("{} cannot be parsed and was left alone. Mend it and run this again", self.path.display()))
    }
}

/// The object under `key`, added if it is missing.
pub fn section<'a>(object: &'a mut Object, key: &str) -> Result<&'a mut Object> {
    let value = object.entry(key).or_insert_with(|| Object::new().into());
    value.as_object_mut().with_context(|| format!("\"{key}\" is not an object"))
}

/// Removes `object[section][key]`, and the section if that empties it.
pub fn remove_entry(object: &mut Object, section: &str, key: &str) {
    if let Some(Value::Object(entries)) = object.get_mut(section)
        && entries.shift_remove(key).is_some()
        && entries.is_empty()
    {
        object.shift_remove(section);
    }
}
