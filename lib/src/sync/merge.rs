//! Merges this machine's rules with the remote's, given what both had at the last sync. It touches no file.

use std::collections::{BTreeMap, BTreeSet};

use super::combine::{CONFLICT, REFERENCES, combine};
use super::entry::{Digests, Entries, Entry};
use super::manifest::Manifest;
use crate::resolve;
use crate::rule::{Confidence, Enforcement, Rule, Status};
use crate::store::records::random_id;
use crate::store::rule_file::ARCHIVED;

pub struct Sides<'a> {
    pub base: &'a Digests,
    pub ours: &'a Entries,
    pub theirs: &'a Entries,
    /// The rules that were deleted for good on this machine.
    pub deleted: &'a BTreeSet<String>,
    /// Files on either side that take no part, in lower case. No rule may be put in their place.
    pub other_paths: BTreeSet<String>,
}

#[derive(Debug, Default)]
pub struct Merged {
    pub rules: Entries,
    /// This machine's rules whose id the remote had given to another: the `uid`, then the old id.
    pub renumbered: BTreeMap<String, String>,
    /// Deleted on one side and changed on the other, and so kept.
    pub restored: Vec<String>,
    /// Gone from this machine's disk, but not by `rule forget --permanently`, and so archived.
    pub vanished: Vec<String>,
}

pub fn merge(sides: &Sides, manifest: &mut Manifest) -> Merged {
    manifest.register(sides.theirs);
    sides.ours.values().for_each(|entry| manifest.count(&entry.id()));
    let mut merged = Merged::default();
    let ours = renumber(sides, manifest, &mut merged.renumbered);
    for uid in ours.keys().chain(sides.theirs.keys()).collect::<BTreeSet<_>>() {
        let base = sides.base.get(uid);
        let kept = match (ours.get(uid), sides.theirs.get(uid)) {
            (Some(ours), Some(theirs)) => {
                let (combined, second) = combine(base, ours, theirs);
                merged.rules.extend(second.map(|second| set_apart(second, &combined, manifest)));
                Some(combined)
            }
            (Some(only), None) | (None, Some(only)) if base.is_none() => Some(only.clone()),
            (Some(only), None) | (None, Some(only)) if base != Some(&only.digest()) => {
                merged.restored.push(uid.clone());
                Some(only.clone())
            }
            // A slip of the hand, or a reset, must not empty every machine.
            (None, Some(theirs)) if !sides.deleted.contains(uid) && !theirs.is_archived() => {
                merged.vanished.push(uid.clone());
                Some(Entry { file: format!("{ARCHIVED}{}", theirs.file), ..theirs.clone() })
            }
            _ => None,
        };
        merged.rules.extend(kept.map(|entry| (uid.clone(), entry)));
    }
    weigh_news(&mut merged.rules, &ours, sides.theirs);
    name_files(&mut merged.rules, sides);
    manifest.register(&merged.rules);
    merged
}

/// The rule that reached the remote first keeps the id.
fn renumber(sides: &Sides, manifest: &mut Manifest, renumbered: &mut BTreeMap<String, String>) -> Entries {
    let mut ours = sides.ours.clone();
    let mut new_ids = BTreeMap::new();
    for (uid, entry) in ours.iter_mut().filter(|(uid, _)| !sides.theirs.contains_key(*uid)) {
        let old = entry.id();
        if manifest.is_anothers(&old, uid) {
            entry.document.set("atomic_id", &manifest.next_id(&old));
            new_ids.insert(old.clone(), entry.id());
            renumbered.insert(uid.clone(), old);
        }
    }
    for entry in ours.values_mut() {
        for key in REFERENCES {
            let before = entry.document.words(key);
            let after: Vec<String> =
                before.iter().map(|id| new_ids.get(&id.to_lowercase()).unwrap_or(id).clone()).collect();
            match &after[..] {
                _ if after == before => {}
                [only] if ["superseded_by", CONFLICT].contains(&key) => entry.document.set(key, only),
                _ => entry.document.set(key, &after),
            }
        }
    }
    ours
}

fn set_apart(mut second: Entry, first: &Entry, manifest: &mut Manifest) -> (String, Entry) {
    let uid = random_id();
    second.document.set("atomic_id", &manifest.next_id(&first.id()));
    second.document.set("uid", &uid);
    second.document.set(CONFLICT, &first.id());
    (uid, second)
}

/// Rules that were stated on two machines have not met yet. Of two that say the same, one stays active. Of two that
/// contradict each other ours only warns, or together they would forbid both ways.
fn weigh_news(rules: &mut Entries, ours: &Entries, theirs: &Entries) {
    let unknown_to = |side: &Entries| -> Vec<String> {
        let gist =
            |it: &Entry| (it.place.clone(), it.is_archived(), it.description(), it.document.lines_of("fingerprint"));
        rules
            .iter()
            .filter(|(uid, entry)| side.get(*uid).map(gist) != Some(gist(entry)))
            .map(|(uid, _)| uid.clone())
            .collect()
    };
    let (outgoing, incoming) = (unknown_to(theirs), unknown_to(ours));
    if outgoing.is_empty() || incoming.is_empty() {
        return;
    }
    let read = |uid: &String| {
        let rule = rules[uid].rule().filter(|rule| rule.status == Status::Active)?;
        Some((uid.clone(), rules[uid].place.clone(), resolve::keys_of_subjects(&rule.fingerprint), rule))
    };
    let [outgoing, incoming] = [outgoing, incoming].map(|uids| uids.iter().filter_map(read).collect::<Vec<_>>());
    for (uid, place, subjects, rule) in &outgoing {
        let Some(Entry { document, .. }) = rules.get_mut(uid) else { continue };
        let mut others = incoming.iter().filter(|(other, its_place, ..)| other != uid && its_place == place);
        let is_new = !theirs.contains_key(uid) && document.raw(CONFLICT).is_none();
        let is_twin =
            |(other, .., it): &&(String, _, _, Rule)| is_new && theirs.contains_key(other) && is_same(rule, it);
        let opposes = |(.., its_subjects, other): &&(_, _, Vec<String>, Rule)| {
            its_subjects.iter().any(|it| subjects.contains(it))
                && resolve::contradict(&rule.fingerprint, &other.fingerprint)
        };
        if let Some((.., twin)) = others.clone().find(is_twin) {
            document.set("superseded_by", &twin.atomic_id);
        } else if let Some((.., other)) = others.find(opposes) {
            document.set(CONFLICT, &other.atomic_id);
            // By its confidence where possible, as answering the question restores that.
            document.set("confidence", &rule.confidence.min(Confidence::Medium));
            if document.raw("enforcement").is_some() {
                document.set("enforcement", &rule.enforcement.min(Enforcement::Warn));
            }
        }
    }
}

fn is_same(a: &Rule, b: &Rule) -> bool {
    a.description.eq_ignore_ascii_case(&b.description)
        && a.fingerprint.checks == b.fingerprint.checks
        && (a.enforcement, &a.condition, &a.overrides) == (b.enforcement, &b.condition, &b.overrides)
}

/// A file that the remote has keeps its name. Case is ignored, as some file systems do.
fn name_files(rules: &mut Entries, sides: &Sides) {
    let mut taken = sides.other_paths.clone();
    let mut rules: Vec<_> = rules.iter_mut().collect();
    rules.sort_by_cached_key(|(uid, entry)| sides.theirs.get(*uid).map(Entry::path) != Some(entry.path()));
    for (_, entry) in rules {
        let stem = entry.file.rsplit_once('.').map_or(&*entry.file, |(stem, _)| stem).to_owned();
        for n in 2.. {
            if taken.insert(entry.path().to_lowercase()) {
                break;
            }
            entry.file = format!("{stem}_{n}.md");
        }
    }
}
