//! Keeps one person's rules in step across machines. Git only carries the files: its merge goes by lines and file
//! names, and would leave conflict markers in rules that hooks are reading.
//!
//! A round fetches, takes the remote's changes in with one transaction, then pushes. The store is locked only for
//! the middle step, and a round may be cut short anywhere.

mod apply;
mod combine;
mod entry;
mod manifest;
mod merge;
mod places;
mod remote;
mod side;
mod side_files;
mod state;
mod summary;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

pub use state::note_deletion;
pub use summary::Summary;

use crate::files;
use crate::rulebook::Rulebook;
use apply::Arrival;
use entry::{Digests, Entries, digests};
use manifest::Manifest;
use merge::Sides;
use places::Places;
use remote::{BRANCH, Remote};
use side::Side;
use state::{Base, State};

/// A push that loses to another machine's is merged and made again.
const MAX_ROUNDS: usize = 5;

/// What the remote lacks, after its changes have been taken in.
struct Outgoing {
    /// By path; `None` deletes.
    files: BTreeMap<String, Option<String>>,
    changed_rules: usize,
    base: Digests,
}

/// `project_name` is what the current project goes by from now on. Returns `None` if no remote is known.
pub fn sync(book: &Rulebook, url: Option<&str>, project_name: Option<&str>) -> Result<Option<Summary>> {
    let (store, folder) = (&book.store, state::folder(&book.store));
    let _alone =
        files::open_locked(&folder.join("lock"), Duration::from_secs(1)).context("is another sync running?")?;
    let mut state = State::read(store)?;
    let Some(url) = url.map(str::to_owned).or(state.remote.clone()) else { return Ok(None) };
    state.places.extend(project_name.map(|name| (book.project.key.clone(), places::named(name))));
    places::name_by_first_commit(store, &mut state.places);
    let mut remote = Remote::new(&url, &folder.join("scratch"))?;
    remote.fetch().with_context(|| format!("cannot reach {url}, so nothing was changed"))?;
    state.remote = Some(url.clone());
    let mut summary = Summary { remote: url, ..Summary::default() };
    for round in 1..=MAX_ROUNDS {
        let outgoing = take_in(book, &remote, &mut state, &mut summary)?;
        if outgoing.files.is_empty() {
            break;
        }
        let commit = remote.commit(&outgoing.files, book.now)?;
        state.bases.insert(0, Base { commit: commit.clone(), rules: outgoing.base });
        files::replace(&State::path(store), &serde_json::to_vec(&state)?)?;
        let Err(error) = remote.push(&commit) else {
            summary.sent = outgoing.changed_rules;
            break;
        };
        let tip = remote.tip.clone();
        if round == MAX_ROUNDS || remote.fetch().is_err() || remote.tip == tip {
            summary.not_sent = Some(format!("{error:#}"));
            break;
        }
    }
    Ok(Some(summary))
}

fn take_in(book: &Rulebook, remote: &Remote, state: &mut State, summary: &mut Summary) -> Result<Outgoing> {
    let files = remote.files(|path| path == manifest::FILE || side::is_rule_path(path))?;
    let found = read_manifest(remote, &files)?;
    let mut manifest = found.clone();
    manifest.format = manifest::FORMAT;
    // A remote that lacks our last commit is another one, or was reset: what it lacks has not been deleted.
    let mut base =
        state.bases.drain(..).find(|base| remote.has(&base.commit)).map(|base| base.rules).unwrap_or_default();

    let mut transaction = book.store.begin(&book.shelves)?;
    let (places, mut ours) = read_store(book, state, &mut base, &mut manifest)?;
    let mut theirs = Side::of_remote(&files, &manifest, &base);
    let other_paths = summary.leave_out([&ours, &theirs]);
    let held = &ours.held_back(&base) | &theirs.held_back(&base);
    let other_paths = &other_paths | &set_aside(&held, [&mut ours, &mut theirs]);
    for folder in places.folders() {
        summary.notes.extend(side_files::fold(&mut transaction, &folder.path, &mut ours)?);
    }
    transaction.id_counters()?.iter().for_each(|(prefix, number)| manifest.raise(prefix, *number));
    let deleted = state::deletions(&book.store, &transaction)?;
    let sides = Sides { base: &base, ours: &ours.rules, theirs: &theirs.rules, deleted: &deleted, other_paths };
    let merged = merge::merge(&sides, &mut manifest);

    let base_with = |rules: &Entries| -> Digests {
        let unchanged = base.iter().filter(|(uid, _)| held.contains(*uid));
        digests(rules).into_iter().chain(unchanged.map(|(uid, digest)| (uid.clone(), digest.clone()))).collect()
    };
    let arrival = Arrival { book, places: &places, ours: &ours, merged: &merged };
    summary.received += arrival.stage(&mut transaction)?;
    summary.tell(&arrival);
    state.bases.extend(remote.tip.clone().map(|commit| Base { commit, rules: base_with(&theirs.rules) }));
    transaction.write(&State::path(&book.store), serde_json::to_string(state)?)?;
    let is_due = |uid: &&String| theirs.rules.contains_key(*uid) && !merged.rules.contains_key(*uid);
    state::keep_deletions(&book.store, &mut transaction, deleted.iter().filter(is_due))?;
    transaction.set_id_counters(&manifest.counters)?;
    // Not for `undo`, whose reversal the next sync would take to every machine.
    transaction.commit_for_good(book.now)?;
    arrival.mend_logs()?;

    let (mut files, changed_rules) = changes(&theirs, &merged.rules);
    if manifest != found {
        files.insert(manifest::FILE.to_owned(), Some(serde_json::to_string_pretty(&manifest)? + "\n"));
    }
    Ok(Outgoing { files, changed_rules, base: base_with(&merged.rules) })
}

fn read_manifest(remote: &Remote, files: &BTreeMap<String, String>) -> Result<Manifest> {
    if remote.tip.is_none() {
        return Ok(Manifest::default());
    }
    let text = files.get(manifest::FILE).with_context(|| {
        format!("the remote's branch {BRANCH} has no {}, so it is not tellonce's; rename that branch", manifest::FILE)
    })?;
    let manifest: Manifest = serde_json::from_str(text)
        .with_context(|| format!("{} on the remote's branch {BRANCH} is damaged; revert it there", manifest::FILE))?;
    ensure!(manifest.format <= manifest::FORMAT, "the remote was written by a newer tellonce; upgrade this one");
    Ok(manifest)
}

/// A project whose rules have all gone to another place has a new name. Other machines may still use the old one.
fn read_store(book: &Rulebook, state: &State, base: &mut Digests, manifest: &mut Manifest) -> Result<(Places, Side)> {
    let mut places = Places::read(&book.store, &state.places, manifest);
    base.values_mut().for_each(|known| known.place = manifest.current(&known.place));
    let mut ours = Side::of_store(&places, base)?;
    for (uid, entry) in ours.rules.iter().filter(|(_, entry)| places::is_project(&entry.place)) {
        if let Some(known) = base.get(uid).filter(|it| places::is_project(&it.place) && !places.is_in_use(&it.place)) {
            manifest.record_move(&known.place, &entry.place);
        }
    }
    places.follow_moves(manifest);
    ours.follow_moves(manifest);
    base.values_mut().for_each(|known| known.place = manifest.current(&known.place));
    Ok((places, ours))
}

/// Takes rules out of both sides, and returns the paths that they go on holding.
fn set_aside(uids: &BTreeSet<String>, sides: [&mut Side; 2]) -> BTreeSet<String> {
    let mut paths = BTreeSet::new();
    for side in sides {
        side.sources.retain(|uid, _| !uids.contains(uid));
        paths.extend(uids.iter().filter_map(|uid| side.rules.remove(uid)).map(|entry| entry.path().to_lowercase()));
    }
    paths
}

/// The files that turn the remote's rules into these, and how many rules that changes.
fn changes(theirs: &Side, rules: &Entries) -> (BTreeMap<String, Option<String>>, usize) {
    let is_there = |uid: &String| match (theirs.sources.get(uid), rules.get(uid)) {
        (Some((path, document)), Some(entry)) => path.as_os_str() == &*entry.path() && *document == entry.document,
        _ => false,
    };
    let removed = theirs.sources.iter().filter(|(uid, _)| !is_there(uid));
    let written = rules.iter().filter(|(uid, _)| !is_there(uid));
    let uids: BTreeSet<&String> =
        removed.clone().map(|(uid, _)| uid).chain(written.clone().map(|(uid, _)| uid)).collect();
    let removals = removed.map(|(_, (path, _))| (path.to_string_lossy().into_owned(), None));
    (removals.chain(written.map(|(_, entry)| (entry.path(), Some(entry.document.to_string())))).collect(), uids.len())
}
