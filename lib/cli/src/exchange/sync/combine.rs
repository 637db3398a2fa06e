//! Combines two versions of one rule, key by key.

use std::collections::BTreeSet;

use super::entry::{BODY, Digest, Entry};
use super::join;
use super::settlement::{self, Settlement};
use crate::store::rule_file::ARCHIVED;

/// The keys that hold ids of other rules.
pub const REFERENCES: [&str; 4] = ["supersedes", "superseded_by", "overrides", CONFLICT];
/// Marks the second side of a conflict, with the id of the first.
pub const CONFLICT: &str = "conflicts_with";
const STAMP: &str = "fingerprint_for";
/// What a rule says. Each side of a conflict has all of these from one machine.
const WORDING: [&str; 7] = ["name", "description", "condition", "applies_when", "fingerprint", STAMP, "check_by"];
/// With its place, what decides which calls a rule stops.
const FORCE: [&str; 7] =
    ["description", "condition", "applies_when", "fingerprint", "enforcement", "confidence", "overrides"];

pub struct Combined {
    pub entry: Entry,
    /// Where the sides changed one part in two ways, `entry` has theirs and this has ours.
    pub second: Option<Entry>,
    /// The rules that replaced it on one machine, while the other changed it.
    pub rivals: Vec<String>,
}

enum Changed {
    Ours,
    TheirsOrNeither,
    Both,
}

fn changed<T: PartialEq>(base: Option<T>, ours: Option<T>, theirs: Option<T>) -> Changed {
    match () {
        () if ours == theirs || ours == base => Changed::TheirsOrNeither,
        () if theirs == base => Changed::Ours,
        () => Changed::Both,
    }
}

/// The rule with the changes of both sides. `ancestor` is the rule that `base` is the digest of, if it is at hand.
pub fn combine(base: Option<&Digest>, ancestor: Option<&Entry>, ours: &Entry, theirs: &Entry) -> Combined {
    let (our, their) = (ours.digest(), theirs.digest());
    let mut combined = theirs.clone();
    let mut disputed = Vec::new();
    let mut seen = BTreeSet::new();
    for key in ours.document.keys().chain(theirs.document.keys()).chain([BODY]).filter(|key| seen.insert(*key)) {
        match changed(base.and_then(|base| base.parts.get(key)), our.parts.get(key), their.parts.get(key)) {
            Changed::Ours => take(&mut combined, ours, key),
            Changed::Both if !reconcile(&mut combined, ours, key) => disputed.push(key),
            _ => {}
        }
    }
    if let Some(ancestor) = ancestor {
        join_additions(&mut combined, &mut disputed, [ancestor, ours, theirs]);
    }
    settle_wording(&mut combined, &mut disputed, theirs);
    let place = changed(base.map(|base| &base.place), Some(&ours.place), Some(&theirs.place));
    if matches!(place, Changed::Ours) {
        combined.place.clone_from(&ours.place);
    }
    let was_archived = base.map(|base| base.file.starts_with(ARCHIVED));
    let archived = changed(was_archived, Some(ours.is_archived()), Some(theirs.is_archived()));
    if matches!(archived, Changed::Ours) || base.is_some_and(|base| base.file == theirs.file) {
        combined.file.clone_from(&ours.file);
    }
    let keeper = base.filter(|_| ours != theirs && !combined.is_active()).and_then(|base| {
        [(ours, &our), (theirs, &their)].into_iter().find(|(side, now)| side.is_active() && is_edited(base, now))
    });
    let rivals = keeper.map(|(side, _)| revive(&mut combined, side));
    let (other_place, other_status) = (matches!(place, Changed::Both), matches!(archived, Changed::Both));
    let second = (!disputed.is_empty() || other_place || other_status).then(|| {
        let mut second = combined.clone();
        disputed.iter().for_each(|key| take(&mut second, ours, key));
        second.place = if other_place { ours.place.clone() } else { second.place };
        second.file = if other_status { ours.file.clone() } else { second.file };
        second
    });
    let force = |entry: &Entry| (entry.place.clone(), FORCE.map(|key| entry.document.lines_of(key)));
    if rivals.is_some() {
        Settlement::Kept.mark(&mut combined);
    } else if ![ours, theirs].map(force).contains(&force(&combined)) && combined.is_active() {
        Settlement::Joined.mark(&mut combined);
    }
    Combined { entry: combined, second, rivals: rivals.unwrap_or_default() }
}

/// Settles what both sides only added to: the text below the keys, and the check with the words for it.
fn join_additions(combined: &mut Entry, disputed: &mut Vec<&str>, [ancestor, ours, theirs]: [&Entry; 3]) {
    let added = |side: &Entry| side.document.body.strip_prefix(&ancestor.document.body).map(str::to_owned);
    if let Some((our, _)) = added(ours).zip(added(theirs)).filter(|_| disputed.contains(&BODY)) {
        let body = &mut combined.document.body;
        body.extend((!body.ends_with('\n')).then_some('\n').into_iter().chain(our.chars()));
        disputed.retain(|key| *key != BODY);
    }
    let is_joinable = |key: &&str| match *key {
        "name" => [ours, theirs].into_iter().all(join::has_usual_name),
        key => ["description", "fingerprint", STAMP, "check_by"].contains(&key),
    };
    if disputed.contains(&"fingerprint")
        && disputed.iter().filter(|key| WORDING.contains(key)).all(is_joinable)
        && join::fingerprint(ancestor).is_some_and(|base| join::checks(&mut combined.document, &base, ours, theirs))
    {
        if disputed.contains(&"description") {
            join::words(&mut combined.document, ours, theirs);
        }
        join::restamp(&mut combined.document);
        disputed.retain(|key| !WORDING.contains(key));
    }
}

fn settle_wording(combined: &mut Entry, disputed: &mut Vec<&str>, theirs: &Entry) {
    if disputed.iter().any(|key| *key != STAMP && WORDING.contains(key)) {
        WORDING.iter().for_each(|key| take(combined, theirs, key));
        disputed.extend(WORDING);
    } else if disputed.contains(&STAMP) {
        join::restamp(&mut combined.document);
        disputed.retain(|key| *key != STAMP);
    }
}

fn is_edited(base: &Digest, now: &Digest) -> bool {
    let mut keys = base.parts.keys().chain(now.parts.keys());
    let is_upkeep = |key: &str| ["updated", settlement::KEY].contains(&key);
    base.place != now.place || keys.any(|key| !is_upkeep(key) && base.parts.get(key) != now.parts.get(key))
}

/// Whoever changed a rule still wanted it. Returns the rules that had replaced it.
fn revive(combined: &mut Entry, keeper: &Entry) -> Vec<String> {
    let rivals = combined.document.words("superseded_by");
    ["superseded_by", "status"].iter().for_each(|key| take(combined, keeper, key));
    combined.file.clone_from(&keeper.file);
    rivals
}

fn take(into: &mut Entry, from: &Entry, key: &str) {
    if key == BODY {
        into.document.body.clone_from(&from.document.body);
    } else {
        into.document.copy_key(key, &from.document);
    }
}

/// Settles a key that nobody would want to be asked about: lists of ids or projects are joined, of two dates or two
/// counts the greater holds, and of two ids or marks the remote's. False for any other.
fn reconcile(combined: &mut Entry, ours: &Entry, key: &str) -> bool {
    if ["atomic_id", settlement::KEY].contains(&key) {
        return true;
    }
    let has_items = |entry: &Entry| !entry.document.words(key).is_empty();
    if REFERENCES.contains(&key) || (key == "accepted_in" && has_items(combined) && has_items(ours)) {
        let ids: BTreeSet<String> = [&*combined, ours].iter().flat_map(|it| it.document.words(key)).collect();
        combined.document.set(key, &ids);
        return true;
    }
    let [our, their] = [ours, &*combined].map(|entry| entry.document.text(key));
    let is_date = |text: &str| text.get(..10).is_some_and(|day| day.parse::<chrono::NaiveDate>().is_ok());
    let is_figure = |text: &str| !text.contains(' ') && (is_date(text) || text.parse::<f64>().is_ok());
    let (Some(our), Some(their)) = (our, their) else { return false };
    if !is_figure(&our) || !is_figure(&their) || ["description", "priority_tier"].contains(&key) {
        // The folder decides the scope, and the project's name in it may differ between machines.
        return key == "scope";
    }
    if our.parse::<f64>().ok().zip(their.parse().ok()).map_or(our > their, |(our, their)| our > their) {
        take(combined, ours, key);
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(keys: &str) -> Entry {
        Entry::parse("global", "a.md", &format!("---\natomic_id: a-b-001\n{keys}---\n")).unwrap()
    }

    #[test]
    fn what_both_machines_only_keep_track_of_is_no_conflict() {
        let base = entry("updated: 2026-01-01\nseen: 1\naccepted_in: [a]\n");
        let ours = entry("updated: 2026-01-02\nseen: 10\naccepted_in: [a, b]\n");
        let theirs = entry("updated: 2026-01-03\nseen: 9\naccepted_in: [a, c]\n");
        let expected = entry("updated: 2026-01-03\nseen: 10\naccepted_in:\n- a\n- b\n- c\n");
        let Combined { entry, second, .. } = combine(Some(&base.digest()), None, &ours, &theirs);
        assert_eq!((entry, second), (expected, None));
    }
}
