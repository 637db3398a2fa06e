//! Merges this machine's rules with the remote's, given what both had at the last sync. It touches no file.

use std::collections::{BTreeMap, BTreeSet};

use super::combine::{CONFLICT, Combined, REFERENCES, combine};
use super::entry::{Digests, Entries, Entry};
use super::manifest::Manifest;
use super::news;
use super::settlement::Settlement;
use crate::base::text::random_id;
use crate::store::rule_file::ARCHIVED;

pub struct Sides<'a> {
    pub base: &'a Digests,
    /// The rules that `base` has the digests of, as far as they are needed and at hand.
    pub ancestors: &'a Entries,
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
    /// Gone from this machine's disk, but not by `rule forget --permanently`, and so archived.
    pub vanished: Vec<String>,
}

pub fn merge(sides: &Sides, manifest: &mut Manifest) -> Merged {
    manifest.register(sides.theirs);
    sides.ours.values().for_each(|entry| manifest.count(&entry.id()));
    let mut merged = Merged::default();
    let ours = renumber(sides, manifest, &mut merged.renumbered);
    let mut rivalries = Vec::new();
    for uid in ours.keys().chain(sides.theirs.keys()).collect::<BTreeSet<_>>() {
        let base = sides.base.get(uid);
        let kept = match (ours.get(uid), sides.theirs.get(uid)) {
            (Some(ours), Some(theirs)) => {
                let Combined { entry, second, rivals } = combine(base, sides.ancestors.get(uid), ours, theirs);
                merged.rules.extend(second.map(|second| set_apart(second, &entry, manifest)));
                rivalries.extend(rivals.into_iter().map(|rival| (uid, rival.to_lowercase())));
                Some(entry)
            }
            (Some(only), None) | (None, Some(only)) if base.is_none() => Some(only.clone()),
            (Some(only), None) | (None, Some(only)) if base != Some(&only.digest()) => {
                let mut kept = only.clone();
                Settlement::Kept.mark(&mut kept);
                Some(kept)
            }
            // A slip of the hand, or a reset, must not empty every machine.
            (None, Some(theirs)) if !sides.deleted.contains(uid) => {
                merged.vanished.push(uid.clone());
                let name = theirs.file.strip_prefix(ARCHIVED).unwrap_or(&theirs.file);
                Some(Entry { file: format!("{ARCHIVED}{name}"), ..theirs.clone() })
            }
            _ => None,
        };
        merged.rules.extend(kept.map(|entry| (uid.clone(), entry)));
    }
    for (uid, rival) in rivalries {
        let rival = merged.rules.values().find(|it| it.id() == rival && it.is_active()).and_then(Entry::rule);
        merged.rules.get_mut(uid).zip(rival).into_iter().for_each(|(entry, rival)| news::set_against(entry, &rival));
    }
    news::weigh(&mut merged.rules, &ours, sides.theirs);
    name_files(&mut merged.rules, sides);
    manifest.register(&merged.rules);
    merged
}

/// The rule that reached the remote first keeps the id.
fn renumber(sides: &Sides, manifest: &mut Manifest, renumbered: &mut BTreeMap<String, String>) -> Entries {
    let mut ours = sides.ours.clone();
    let mut new_ids = BTreeMap::new();
    // They keep their order, which their random `uid`s would not.
    let mut by_id: Vec<_> = ours.iter_mut().collect();
    by_id.sort_by_cached_key(|(_, entry)| entry.id());
    for (uid, entry) in by_id {
        let (old, published) = (entry.id(), sides.theirs.get(uid).map(Entry::id));
        // One that the remote has under another id was renumbered by a sync that has been undone.
        if published.as_ref() != Some(&old) && manifest.is_anothers(&old, uid) {
            entry.document.set("atomic_id", &published.unwrap_or_else(|| manifest.next_id(&old)));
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
