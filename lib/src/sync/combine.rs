//! Combines two versions of one rule, key by key.

use std::collections::BTreeSet;

use super::entry::{BODY, Digest, Entry};
use crate::store::rule_file::ARCHIVED;

/// The keys that hold ids of other rules.
pub const REFERENCES: [&str; 4] = ["supersedes", "superseded_by", "overrides", CONFLICT];
/// Marks the second side of a conflict, with the id of the first.
pub const CONFLICT: &str = "conflicts_with";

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

/// The rule with the changes of both sides. Where they changed one part in two ways, it has theirs, and a second
/// rule has ours.
pub fn combine(base: Option<&Digest>, ours: &Entry, theirs: &Entry) -> (Entry, Option<Entry>) {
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
    let place = changed(base.map(|base| &base.place), Some(&ours.place), Some(&theirs.place));
    if matches!(place, Changed::Ours) {
        combined.place.clone_from(&ours.place);
    }
    let was_archived = base.map(|base| base.file.starts_with(ARCHIVED));
    let archived = changed(was_archived, Some(ours.is_archived()), Some(theirs.is_archived()));
    if matches!(archived, Changed::Ours) || base.is_some_and(|base| base.file == theirs.file) {
        combined.file.clone_from(&ours.file);
    }
    let (other_place, other_status) = (matches!(place, Changed::Both), matches!(archived, Changed::Both));
    let second = (!disputed.is_empty() || other_place || other_status).then(|| {
        let mut second = combined.clone();
        disputed.iter().for_each(|key| take(&mut second, ours, key));
        second.place = if other_place { ours.place.clone() } else { second.place };
        second.file = if other_status { ours.file.clone() } else { second.file };
        second
    });
    (combined, second)
}

fn take(into: &mut Entry, from: &Entry, key: &str) {
    if key == BODY {
        into.document.body.clone_from(&from.document.body);
    } else {
        into.document.copy_key(key, &from.document);
    }
}

/// Settles a key that nobody would want to be asked about: lists of ids or projects are joined, and of two dates or two counts
/// the greater holds. False for any other.
fn reconcile(combined: &mut Entry, ours: &Entry, key: &str) -> bool {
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
        assert_eq!(combine(Some(&base.digest()), &ours, &theirs), (expected, None));
    }
}
