//! A host's settings file, edited so that all else stays as its owner wrote it.

use std::path::PathBuf;

use anyhow::{Context, Error, Result, ensure};
use serde_json::Value;
use toml_edit::DocumentMut;

use super::backups;
use super::layout::Layout;
use super::plan::{Operation, Plan};
use crate::base::files::{decode_text, read_if_present};
use crate::base::host::Host;
use crate::base::jsonc::{self, Object};
use crate::hosts::setup::Marks;

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub struct SettingsFile {
    path: PathBuf,
    /// `None` when there is no file yet.
    original: Option<Vec<u8>>,
    text: String,
    needs_recoding: bool,
    /// What it held before our last edit.
    earlier: Option<Vec<u8>>,
}

impl SettingsFile {
    pub fn read(path: PathBuf) -> Result<Self> {
        let original = read_if_present(&path)?;
        let shown = path.display();
        ensure!(original.is_some() || !path.is_symlink(), "{shown} is a link to nothing. Mend it and run this again");
        let bytes = original.as_deref().unwrap_or_default();
        let text = decode_text(bytes).with_context(|| format!("{shown} was left alone"))?;
        Ok(Self { path, original, text, needs_recoding: false, earlier: None })
    }

    /// For an edit that `host` must be able to read: the file becomes plain UTF-8 if it has to.
    pub fn legible_to(self, host: Host) -> Self {
        let needs_recoding = self.has_mark_unknown_to(host);
        Self { needs_recoding, ..self }
    }

    /// For an edit that takes our entries out: if that undoes our last one, the file gets its old bytes back.
    pub fn restoring(self, layout: &Layout) -> Self {
        let earlier = self.original.as_ref().and_then(|it| backups::before_edit(&layout.backups(), &self.path, it));
        Self { earlier, ..self }
    }

    pub fn mentions(&self, word: &str) -> bool {
        self.text.contains(word)
    }

    pub fn json(&self) -> Result<Object> {
        jsonc::parse(&self.text).map_err(|error| self.unusable(error))
    }

    pub fn toml(&self) -> Result<DocumentMut> {
        self.text.replace("\r\n", "\n").parse::<DocumentMut>().map_err(|error| self.unusable(error.into()))
    }

    /// Why `host` would skip this JSON file, which we can read.
    pub fn why_ignored_by(&self, host: Host) -> Option<String> {
        let cause = if !host.spec().json.reads(&self.text) {
            if host.spec().json == jsonc::Flavour::Strict {
                "a comment or a trailing comma"
            } else {
                "a trailing comma"
            }
        } else if self.has_mark_unknown_to(host) {
            "a byte order mark"
        } else {
            return None;
        };
        Some(format!(
            "{host} ignores {}, and so runs none of our hooks, as long as it has {cause}.",
            self.path.display()
        ))
    }

    fn has_mark_unknown_to(&self, host: Host) -> bool {
        let has_mark = self.original.as_ref().is_some_and(|bytes| bytes != self.text.as_bytes());
        match host.setup().marks {
            Marks::All => false,
            Marks::Utf8 => has_mark && !self.has_utf8_mark(),
            Marks::None => has_mark,
        }
    }

    fn has_utf8_mark(&self) -> bool {
        self.original.as_ref().is_some_and(|bytes| bytes.starts_with(BYTE_ORDER_MARK.as_bytes()))
    }

    /// Adds a step to `plan` if `edit` changes anything.
    pub fn edit_json(self, plan: &mut Plan, edit: impl FnOnce(&mut Object) -> Result<()>) -> Result<()> {
        let before = self.json()?;
        let mut after = before.clone();
        edit(&mut after).map_err(|error| self.unusable(error))?;
        if after != before || self.needs_recoding {
            let text = jsonc::patch(&self.text, &after)?;
            let is_empty = text.split_whitespace().collect::<String>() == "{}";
            self.rewrite(plan, text, is_empty, |text| jsonc::parse(text).ok().and_then(|it| substance(it.into())));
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
            let has_crlf = self.text.matches("\r\n").count() * 2 > self.text.matches('\n').count();
            let text = if has_crlf { after.replace('\n', "\r\n") } else { after };
            self.rewrite(plan, text, is_empty, |text| {
                text.parse::<DocumentMut>().ok().map(|it| it.to_string().split_whitespace().collect::<String>())
            });
        }
        Ok(())
    }

    fn rewrite<T: PartialEq>(mut self, plan: &mut Plan, text: String, is_empty: bool, meaning: impl Fn(&str) -> T) {
        let earlier = self.earlier.take().filter(|it| decode_text(it).is_ok_and(|it| meaning(&it) == meaning(&text)));
        let mark = if self.has_utf8_mark() && !self.needs_recoding { BYTE_ORDER_MARK } else { "" };
        let operation = match (&self.original, earlier) {
            (None, _) => Operation::Write(text),
            (_, Some(earlier)) => Operation::Edit(earlier),
            // It held our entries and nothing else.
            _ if is_empty && !self.path.is_symlink() => Operation::Remove { with_folder: false },
            _ => Operation::Edit([mark, &text].concat().into_bytes()),
        };
        plan.add(self.path, operation);
    }

    fn unusable(&self, cause: Error) -> Error {
        cause
            .context(format!("{} cannot be parsed and was left alone. Mend it and run this again", self.path.display()))
    }
}

/// Without its empty sections, which go with our entries.
fn substance(value: Value) -> Option<Value> {
    let Value::Object(object) = value else { return (value.as_array() != Some(&Vec::new())).then_some(value) };
    let filled: Object = object.into_iter().filter_map(|(key, value)| Some((key, substance(value)?))).collect();
    (!filled.is_empty()).then(|| filled.into())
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
