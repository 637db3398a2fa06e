//! The store of tellonce 1.x, the Python tool: rules, fingerprints, logs, queue and settings.

mod config;
mod logs;
mod places;
mod rules;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use config::Config;
use logs::Logs;
use places::{Finder, Place};
use serde::Serialize;
use serde_json::{Value, json};

use super::plan::{Import, renumbering};
use super::{children, dashed, name_of, shown};
use crate::base::environment::Environment;
use crate::base::frontmatter::Document;
use crate::base::redact::redact;
use crate::base::text::{count, map_texts, one_line};
use crate::base::{files, yaml};
use crate::rules::rule::{ShelfKind, Status};
use crate::store::python::fingerprints::{SIDE_FILES, SideFingerprints, from_side_file};
use crate::store::rule_file::{self, MAX_FILE_BYTES};
use crate::store::transaction::Transaction;

#[derive(Debug, Default, Serialize)]
pub struct Found {
    pub folders: Vec<String>,
    pub active: usize,
    pub superseded: usize,
    pub archived: usize,
    pub files_without_id: Vec<String>,
    pub fingerprints: usize,
    pub fingerprints_without_rule: Vec<String>,
    #[serde(flatten)]
    pub logs: logs::Counts,
    pub mode: Option<&'static str>,
    /// The settings files that still start its hooks.
    pub hooks_registered_in: Vec<String>,
}

/// A file's redacted document, if it is a rule with an id.
pub(super) fn rule_at(path: &Path) -> Option<Document> {
    let document = Document::parse(&redact(&files::read_text(path, MAX_FILE_BYTES).ok()?));
    document.word("atomic_id").map(|_| document)
}

fn files_in(memory: &Path) -> Vec<PathBuf> {
    children(memory).into_iter().filter(|path| rule_file::is_rule_file(&name_of(path))).collect()
}

fn rules_in(place: &Place) -> Vec<Document> {
    place.memories.iter().flat_map(|memory| files_in(memory)).filter_map(|path| rule_at(&path)).collect()
}

/// Reads it all, and with `apply` writes it.
pub fn run(import: &mut Import, only_here: bool, apply: bool) -> Result<Found> {
    let env = import.here().env.clone();
    let finder = Finder::new(&env)?;
    let places = finder.places(&import.here().project.root);
    let mut found = Found { hooks_registered_in: finder.registrations(&places), ..Found::default() };
    let mut entries = fingerprints(&finder, &mut import.notes);
    found.fingerprints = entries.len();
    let mut stores = Vec::new();
    for place in places.into_iter().filter(|place| !place.logs.is_empty() || !rules_in(place).is_empty()) {
        let project = place
            .root
            .as_ref()
            .map(|root| import.project_at(root))
            .or_else(|| is_moved_here(&place, import).then_some(0));
        if project == Some(0) || !only_here {
            gather_rules(import, (stores.len(), &place), project, &entries, &mut found);
            stores.push((place, project));
        }
    }
    entries.retain(|id, _| {
        !import.arrivals.iter().any(|it| it.former.as_ref().is_some_and(|(_, former)| former == id.as_str()))
    });
    found.fingerprints_without_rule = entries.keys().cloned().collect();
    import.spent_ids.extend(entries.keys().cloned());
    let config = Config::read(&finder.config_path).unwrap_or_else(|error| {
        import.notes.push(format!("Its settings were not read: {error:#}."));
        Config::default()
    });
    found.mode = config.mode();
    import.carry_out(apply, "the Python tool", |contexts, arrivals, mut transaction| {
        for (at, (place, project)) in stores.iter().enumerate() {
            let Some(cx) = project.map(|at| &contexts[at]) else { continue };
            let mut logs = Logs { cx, ids: renumbering(arrivals, at), counts: &mut found.logs };
            logs.bring(place, transaction.as_deref_mut())?;
        }
        let side_file = contexts[0].rules.shelf(ShelfKind::Global).folder.join(SIDE_FILES[1]);
        // An entry must not fall to a rule of ours that happens to have its id.
        let mut unclaimed = entries.clone();
        unclaimed.retain(|id, _| contexts[0].rules.by_id(id).is_err());
        found.logs.new += keep_entries(&side_file, &unclaimed, transaction.as_deref_mut())?;
        found.logs.new += usize::from(config.carry_over(&env, transaction)?);
        Ok(())
    })?;
    import.notes.extend(notes(&found, &entries).into_iter().chain(config.notes()));
    Ok(found)
}

/// A checkout that has been moved or cloned anew is known by the name that its rules give it.
fn is_moved_here(place: &Place, import: &Import) -> bool {
    let name = &import.here().project.name;
    let folder = place.memories.first().and_then(|memory| memory.parent()).map(name_of).unwrap_or_default();
    let is_ours = |rule: &Document| {
        rule.text("scope").is_some_and(|scope| scope.eq_ignore_ascii_case(&format!("project:{name}")))
    };
    dashed(&folder).ends_with(&format!("-{}", dashed(name))) && rules_in(place).iter().any(is_ours)
}

fn gather_rules(
    import: &mut Import,
    (store, place): (usize, &Place),
    project: Option<usize>,
    entries: &BTreeMap<String, Value>,
    found: &mut Found,
) {
    let env = import.here().env.clone();
    for memory in place.memories.iter().filter(|memory| files_in(memory).iter().any(|path| rule_at(path).is_some())) {
        let (folder, mut left) = (shown(memory, None, &env), 0);
        for path in files_in(memory) {
            let Some(document) = rule_at(&path) else {
                match files::read_text(&path, MAX_FILE_BYTES) {
                    Ok(_) => found.files_without_id.push(shown(&path, None, &env)),
                    Err(error) => import.notes.push(format!("Skipped: {error:#}.")),
                }
                continue;
            };
            let at = project.unwrap_or(0);
            match rules::arrival(&path, document, (at, &import.contexts[at]), entries) {
                Ok(arrival) if project.is_none() && arrival.rule.shelf != ShelfKind::Global => left += 1,
                Ok(mut arrival) => {
                    *match arrival.rule.status {
                        Status::Active => &mut found.active,
                        Status::Superseded => &mut found.superseded,
                        Status::Archived => &mut found.archived,
                    } += 1;
                    arrival.former = Some((store, arrival.rule.atomic_id.clone()));
                    import.arrivals.push(arrival);
                }
                Err(error) => import.notes.push(format!("Skipped {}: {error:#}.", shown(&path, None, &env))),
            }
        }
        import.notes.extend((left > 0).then(|| {
            format!(
                "Left out: {} in {folder}, whose project is not on this machine. In its new folder, run this again \
                 with PT_MEMORY_DIR set to that path.",
                count(left, "project rule")
            )
        }));
        found.folders.push(folder);
    }
}

/// By id and redacted. An entry of the user's own file replaces the shipped one.
fn fingerprints(finder: &Finder, notes: &mut Vec<String>) -> BTreeMap<String, Value> {
    let mut entries = BTreeMap::new();
    for side in finder.libraries().iter().map(|library| SideFingerprints::read(library)) {
        notes.extend(side.problems.iter().map(|problem| format!("{}.", redact(problem))));
        entries.extend(side.shipped.into_iter().chain(side.user).map(|(id, entry)| (id, map_texts(entry, &redact))));
    }
    entries.retain(|id, entry| {
        let refusal = from_side_file(entry).err();
        notes.extend(refusal.as_ref().map(|error| format!("Skipped the fingerprint of {id}: {error:#}.")));
        refusal.is_none()
    });
    entries
}

/// Keeps the entries that have no rule in our own file of fingerprints. Returns how many were not there.
fn keep_entries(
    path: &Path,
    entries: &BTreeMap<String, Value>,
    transaction: Option<&mut Transaction>,
) -> Result<usize> {
    let written = files::read_text_if_present(path)?.unwrap_or_default();
    let side = SideFingerprints::read(path.parent().unwrap_or(path));
    let known: BTreeSet<&String> = side.user.keys().collect();
    let missing = entries.keys().filter(|id| !known.contains(id)).count();
    // Writing it anew would lose the user's comments, or what could not be read.
    if missing == 0 || written.contains("# ") || !side.problems.is_empty() {
        return Ok(0);
    }
    let all: BTreeMap<&String, &Value> = entries.iter().chain(&side.user).collect();
    transaction.map_or(Ok(()), |transaction| transaction.write(path, yaml::write(&json!({"fingerprints": all}))))?;
    Ok(missing)
}

fn notes(found: &Found, entries: &BTreeMap<String, Value>) -> Vec<String> {
    let without_id = found
        .files_without_id
        .iter()
        .map(|file| format!("{file} has no id, and is left as it is. `tellonce import FILE` brings in such a note."));
    let without_rule = entries.iter().map(|(id, entry)| {
        let about = entry["desc"].as_str().map(|words| format!(" (\"{}\")", one_line(words))).unwrap_or_default();
        format!("The fingerprint {id}{about} has no rule file, so it makes no rule. `tellonce rule add` makes one.")
    });
    let damaged = (found.logs.damaged_lines > 0)
        .then(|| format!("Skipped {} of its logs that could not be read.", count(found.logs.damaged_lines, "line")));
    without_id.chain(without_rule).chain(damaged).chain(hooks_note(&found.hooks_registered_in)).collect()
}

fn hooks_note(files: &[String]) -> Option<String> {
    (!files.is_empty()).then(|| {
        format!(
            "The Python tool's hooks are still registered in {}, so both tools run on every turn. Once you have \
             imported, remove them with its own uninstaller.",
            files.join(", ")
        )
    })
}

pub(super) fn offer(env: &Environment) -> Option<String> {
    let finder = Finder::new(env).ok()?;
    let places = finder.places(env.working_dir());
    let rules: usize = places.iter().map(|place| rules_in(place).len()).sum();
    let offer = (rules > 0).then(|| {
        format!("Found {} of the Python tool. To bring them in: `tellonce import tellonce`", count(rules, "rule"))
    });
    let mut registered = finder.registrations(&places);
    // The installer edits that file, and says so itself.
    registered.retain(|file| file != "~/.claude/settings.json");
    let lines: Vec<String> = offer.into_iter().chain(hooks_note(&registered)).collect();
    Some(lines.join("\n")).filter(|text| !text.is_empty())
}
