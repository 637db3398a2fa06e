//! Keeps one person's rules in step across machines. Git only carries the files: its merge goes by lines and file
//! names, and would leave conflict markers in rules that hooks are reading.
//!
//! A round fetches, takes the remote's changes in as one change that can be undone, then pushes. The store is locked
//! only for the middle step, and a round may be cut short anywhere.

mod apply;
mod combine;
mod entry;
mod join;
mod manifest;
mod merge;
mod news;
mod places;
mod remote;
mod settlement;
mod side;
mod side_files;
mod state;
mod summary;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use apply::Arrival;
use entry::{Digests, Entries, digests};
use manifest::Manifest;
use merge::Sides;
use places::Places;
use remote::{BRANCH, Files, Remote};
use side::Side;
use state::{Base, Intake, State};
pub use summary::Summary;

use crate::base::files;
use crate::base::text::random_id;
use crate::context::Context;

/// A push that loses to another machine's is merged and made again.
const MAX_ROUNDS: usize = 5;
const TAKEN_AGAIN: &str = "An earlier sync was undone or cut short here, so its changes are taken in again. To be rid of \
    one on every machine, forget or edit that rule.";

/// What the remote lacks, after its changes have been taken in.
struct Outgoing {
    /// By path; `None` deletes.
    files: BTreeMap<String, Option<String>>,
    changed_rules: usize,
    /// Once they are pushed, but for its commit.
    base: Base,
}

/// `project_name` is what the current project goes by from now on. Returns `None` if no remote is known.
pub fn sync(cx: &Context, url: Option<&str>, project_name: Option<&str>) -> Result<Option<Summary>> {
    let (store, folder) = (&cx.store, state::folder(&cx.store));
    let _alone =
        files::open_locked(&folder.join("lock"), Duration::from_secs(1)).context("is another sync running?")?;
    let mut state = State::read(store)?;
    let Some(url) = url.map(str::to_owned).or(state.remote.clone()) else { return Ok(None) };
    state.places.extend(project_name.map(|name| (cx.project.key.clone(), places::named(name))));
    places::name_by_first_commit(store, &mut state.places);
    let mut remote = Remote::new(&url, &folder.join("scratch"), state.bases.last().map(|base| &*base.commit))?;
    remote.fetch().with_context(|| format!("cannot reach {url}, so nothing was changed"))?;
    state.remote = Some(url.clone());
    let mut summary = Summary { remote: url, ..Summary::default() };
    for round in 1..=MAX_ROUNDS {
        let outgoing = take_in(cx, &remote, &mut state, &mut summary)?;
        if outgoing.files.is_empty() {
            break;
        }
        let commit = remote.commit(&outgoing.files, cx.now)?;
        state.bases.insert(0, Base { commit: commit.clone(), ..outgoing.base });
        files::replace(&State::path(store), &serde_json::to_vec(&state)?)?;
        let Err(error) = remote.push(&commit) else {
            summary.sent = outgoing.changed_rules;
            break;
        };
        let (tip, has_adapted) = (remote.tip.clone(), round == 1 && remote.adapt_to(&error)?);
        let is_reached = remote.fetch().is_ok();
        summary.is_refused = is_reached && !has_adapted && remote.tip == tip;
        if round == MAX_ROUNDS || !is_reached || summary.is_refused {
            summary.not_sent = Some(format!("{error:#}"));
            break;
        }
    }
    if summary.sent > 0 && summary.received == 0 {
        store.mark_irreversible("a sync that only sent rules", cx.now)?;
    }
    Ok(Some(summary))
}

fn take_in(cx: &Context, remote: &Remote, state: &mut State, summary: &mut Summary) -> Result<Outgoing> {
    let files = remote.files(remote.tip.as_deref(), |path| path == manifest::FILE || side::is_rule_path(path))?;
    let found = read_manifest(remote, &files)?;
    let mut manifest = found.clone();
    manifest.format = manifest::FORMAT;
    // A remote that lacks our last commit is another one, or was reset: what it lacks has not been deleted.
    let last = state.bases.drain(..).find(|base| remote.has(&base.commit));
    let overtaken = last.as_ref().map(|base| &*base.commit).filter(|commit| Some(*commit) != remote.tip.as_deref());
    let earlier_files = remote.files(overtaken, side::is_rule_path)?;
    let (is_first, mut last) = (last.is_none(), last.unwrap_or_default());

    let lock = cx.store.hold();
    let mut transaction = cx.begin()?;
    summary.notes.extend(last.follow_undos(&cx.store).then(|| TAKEN_AGAIN.to_owned()));
    let Base { rules: mut base, intakes, .. } = last;
    let (places, mut ours) = read_store(cx, state, &mut base, &mut manifest)?;
    let mut theirs = Side::of_remote(&files, &manifest, &base);
    let mut ancestors = Side::of_remote(&earlier_files, &manifest, &base).rules;
    ancestors.retain(|uid, entry| base.get(uid).is_some_and(|known| known.parts == entry.digest().parts));
    let other_paths = summary.leave_out([&ours, &theirs]);
    let held = &ours.held_back(&base) | &theirs.held_back(&base);
    let other_paths = &other_paths | &set_aside(&held, [&mut ours, &mut theirs]);
    for folder in places.folders() {
        summary.notes.extend(side_files::fold(&mut transaction, &folder.path, &mut ours)?);
    }
    transaction.id_counters()?.iter().for_each(|(prefix, number)| manifest.raise(prefix, *number));
    let deleted = crate::store::deletions::deletions(&cx.store, &transaction)?;
    let (base, ancestors, deleted) = (&base, &ancestors, &deleted);
    let sides = Sides { base, ancestors, ours: &ours.rules, theirs: &theirs.rules, deleted, other_paths };
    let merged = merge::merge(&sides, &mut manifest);
    let arrival = Arrival { cx, places: &places, ours: &ours, merged: &merged };
    summary.tell(&arrival, if is_first { &theirs.rules } else { &ours.rules });

    let (changed, intake_id) = (arrival.changed(), random_id());
    let received = changed.len() + arrival.deleted().count();
    summary.received += received;
    // `without` is the base of the changed rules, should this sync be undone.
    let base_with = |rules: &Entries, without: &Digests| {
        let unchanged = base.iter().filter(|(uid, _)| held.contains(*uid)).map(|(uid, it)| (uid.clone(), it.clone()));
        let without = changed.iter().map(|uid| ((*uid).clone(), without.get(*uid).cloned())).collect();
        let mut intakes = intakes.clone();
        intakes.extend((received > 0).then(|| Intake { id: intake_id.clone(), without }));
        // A file's name has words of a rule that may have been deleted for good.
        let remains = |uid: &String| merged.rules.contains_key(uid) || held.contains(uid);
        intakes.iter_mut().for_each(|intake| intake.without.retain(|uid, _| remains(uid)));
        Base { commit: String::new(), rules: digests(rules).into_iter().chain(unchanged).collect(), intakes }
    };
    state.bases.extend(remote.tip.clone().map(|commit| Base { commit, ..base_with(&theirs.rules, base) }));
    transaction.set_id_counters(&manifest.counters)?;
    let is_due = |uid: &&String| theirs.rules.contains_key(*uid) && !merged.rules.contains_key(*uid);
    commit_what_lasts(&arrival, state, deleted.iter().filter(is_due))?;
    arrival.stage(&mut transaction)?;
    if received > 0 {
        transaction.write(&Intake::witness(&cx.store, &intake_id), String::new())?;
        transaction.commit(&arrival.describe(), cx.now)?;
    } else {
        transaction.commit_for_good(cx.now)?;
    }
    drop(lock);
    arrival.renumber_logs()?;

    let (mut files, changed_rules) = changes(&theirs, &merged.rules);
    if manifest != found {
        files.insert(manifest::FILE.to_owned(), Some(serde_json::to_string_pretty(&manifest)? + "\n"));
    }
    Ok(Outgoing { files, changed_rules, base: base_with(&merged.rules, &digests(&ours.rules)) })
}

/// The part of a round that `undo` does not reverse. `unsent` are this machine's deletions that the remote lacks.
fn commit_what_lasts<'a>(arrival: &Arrival, state: &State, unsent: impl Iterator<Item = &'a String>) -> Result<()> {
    let Context { store, now, .. } = arrival.cx;
    let mut transaction = arrival.cx.begin()?;
    arrival.stage_deletions(&mut transaction)?;
    transaction.write(&State::path(store), serde_json::to_string(state)?)?;
    crate::store::deletions::keep_deletions(store, &mut transaction, unsent)?;
    transaction.commit_for_good(*now)
}

fn read_manifest(remote: &Remote, files: &Files) -> Result<Manifest> {
    if remote.tip.is_none() {
        return Ok(Manifest::default());
    }
    let bytes = files.get(manifest::FILE).with_context(|| {
        format!("the remote's branch {BRANCH} has no {}, so it is not tellonce's; rename that branch", manifest::FILE)
    })?;
    let manifest: Manifest = serde_json::from_str(&files::decode_for_search(bytes))
        .with_context(|| format!("{} on the remote's branch {BRANCH} is damaged; revert it there", manifest::FILE))?;
    ensure!(manifest.format <= manifest::FORMAT, "the remote was written by a newer tellonce; upgrade this one");
    Ok(manifest)
}

/// A project whose rules have all gone to another place has a new name. Other machines may still use the old one.
fn read_store(cx: &Context, state: &State, base: &mut Digests, manifest: &mut Manifest) -> Result<(Places, Side)> {
    let mut places = Places::read(&cx.store, &state.places, manifest);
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
