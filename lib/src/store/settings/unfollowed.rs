//! Settings that are set and have no effect: the Python tool's that we do not honour, and misspelt ones.

use super::{Sources, field, plain};
use crate::base::text::{clip, is_true, one_line};
use crate::store::python::settings::{CONFIG as PYTHONS, PREFIXES, reason};

const OURS: &str = "config.json";

impl Sources<'_> {
    /// To be asked last, as a name counts as known once it has been looked up. It quotes no value that may be a secret.
    pub(super) fn not_followed(&mut self) -> Vec<String> {
        let mut notes: Vec<String> = self.retrieval_backend().into_iter().collect();
        for key in ["enforce", "shadow"] {
            if field(&self.python, key).is_some_and(|value| is_true(&plain(value))) {
                notes.push(format!("`{key}` in {PYTHONS} is not followed; choose the mode with pt-mode"));
            }
        }
        notes.extend(self.unused_variables());
        for (config, file) in [(&self.ours, OURS), (&self.python, PYTHONS)] {
            for written in config.iter().filter(|(_, value)| !value.is_null()).map(|(key, _)| key) {
                let key = written.trim().to_lowercase();
                let shown = || format!("`{}` in {file}", clip(&one_line(written), 60));
                if self.known_keys.contains(&&*key) || (file == PYTHONS && key == "enforce") {
                    let is_ours_alone = file == PYTHONS && ["mode", "project_modes"].contains(&&*key);
                    notes.extend(is_ours_alone.then(|| format!("{} is not followed; use pt-mode", shown())));
                } else if let Some(why) = reason("keys", &key) {
                    notes.push(format!("{} is not followed: {why}", shown()));
                } else if let Some(meant) = closest(&key, &self.known_keys).or((key == "enforce").then_some("mode")) {
                    // A problem and no mere note: the user believes that it holds.
                    self.problems.push(format!("{} is not a setting; did you mean `{meant}`?", shown()));
                } else {
                    notes.push(format!("{} is not a setting", shown()));
                }
            }
        }
        notes
    }

    fn retrieval_backend(&mut self) -> Option<String> {
        let (name, value) = self.lookup(&["PT_RETRIEVE_BACKEND", "B5_RETRIEVE_BACKEND"], "retrieve_backend")?;
        let backend = clip(&one_line(&value.to_lowercase()), 20);
        (!["", "progressive", "keyword"].contains(&&*backend)).then(|| {
            let why = reason("keys", "retrieve_cli").unwrap_or_default();
            format!("the `{backend}` retrieval backend ({name}) is not followed: {why}")
        })
    }

    fn unused_variables(&self) -> Vec<String> {
        let is_unused = |name: &&str| {
            PREFIXES.iter().any(|prefix| name.starts_with(prefix)) && !self.known_variables.contains(name)
        };
        let note = |name: &str| match reason("variables", name).or(reason("variables", &name.replacen("B5_", "PT_", 1)))
        {
            Some(why) => Some(format!("{name} is not followed: {why}")),
            // Other programs use these prefixes too, so only a near miss is worth a word.
            None => closest(name, &self.known_variables)
                .map(|meant| format!("{} is not a setting; did you mean {meant}?", one_line(name))),
        };
        let mut notes: Vec<String> = self.env.names().filter(is_unused).filter_map(note).collect();
        notes.sort();
        notes
    }
}

pub(super) fn is_misspelling(written: &str, key: &'static str) -> bool {
    let written = written.trim().to_lowercase();
    // The lengths first, as a config is read for every tool call.
    written != key && written.len().abs_diff(key.len()) <= 3 && closest(&written, &[key]).is_some()
}

fn closest(name: &str, known: &[&'static str]) -> Option<&'static str> {
    let name = name.replace(['-', ' '], "_");
    let distances = known.iter().map(|known| (strsim::osa_distance(&name, known), *known));
    distances.filter(|(distance, known)| *distance <= (known.len() / 4).clamp(1, 3)).min().map(|(_, known)| known)
}
