//! Joins two machines' changes to one check, as when each has made an exception of its own.

use serde_json::{Map, Value, json};

use super::entry::Entry;
use crate::base::frontmatter::Document;
use crate::base::text::clip;
use crate::language::compare;
use crate::rules::check::{Check, Fingerprint, List, When, gate};
use crate::rules::relation;
use crate::rules::relation::is_as_strict;
use crate::store::wording;

const EXCEPTIONS: [&str; 4] = ["except", "except_files", "not_in", "not_branch"];
/// The other lists that hold for nothing when they are empty. One such as `branch` then holds for everything.
const ADDITIONS: [&str; 4] = ["forbid", "triggers", "block", "allow"];

/// The fingerprint in a rule's own file, if it is sound.
pub fn fingerprint(entry: &Entry) -> Option<Fingerprint> {
    gate::admit(entry.document.raw("fingerprint")?).ok()
}

pub fn without_exceptions(fingerprint: &Fingerprint) -> Fingerprint {
    Fingerprint { checks: fingerprint.checks.iter().map(Check::without_exceptions).collect(), ..Fingerprint::default() }
}

/// Gives `into` the changes that both sides made to `base`, and the words of both. False if they do not fit together.
pub fn checks(into: &mut Document, base: &Fingerprint, ours: &Entry, theirs: &Entry) -> bool {
    let Some(joined) = fingerprint(ours).zip(fingerprint(theirs)).and_then(|(our, their)| join(base, &our, &their))
    else {
        return false;
    };
    into.set("fingerprint", &joined);
    // Writing it anew drops the comments in it, which are the user's text.
    let written = [ours, theirs].map(|side| side.document.lines_of("fingerprint"));
    for comment in written.iter().flat_map(|block| block.lines()).filter_map(|line| Some(line.split_once("# ")?.1)) {
        if !into.to_string().contains(comment) {
            into.body += &format!("\n{comment}\n");
        }
    }
    true
}

/// For a rule whose check is that of both sides.
pub fn words(into: &mut Document, ours: &Entry, theirs: &Entry) {
    let description = compare::joined_wording(&theirs.description(), &ours.description());
    into.set("description", &description);
    if has_usual_name(theirs) {
        into.set("name", &clip(&description, 60));
    }
}

pub fn has_usual_name(entry: &Entry) -> bool {
    entry.document.text("name") == Some(clip(&entry.description(), 60))
}

/// Neither side's words compile to the whole of it, and it must not be taken for a check whose words were edited.
pub fn restamp(document: &mut Document) {
    wording::stamp(document, false);
}

fn join(base: &Fingerprint, ours: &Fingerprint, theirs: &Fingerprint) -> Option<Fingerprint> {
    (!relation::contradict(ours, theirs)).then_some(())?;
    let rest = [base, ours, theirs].map(|it| json!(Fingerprint { checks: List::default(), ..it.clone() }));
    let mut joined: Fingerprint = serde_json::from_value(join_values("", rest.each_ref())?).ok()?;
    let [mut our_rest, mut their_rest] = [ours, theirs].map(|it| it.checks.to_vec());
    for old in base.checks.iter() {
        match (take_heir(&mut our_rest, old), take_heir(&mut their_rest, old)) {
            (Some(our), Some(their)) => {
                let check = join_values("", [&json!(old), &json!(our), &json!(their)])?;
                joined.checks.push(serde_json::from_value(check).ok()?);
            }
            (Some(kept), None) | (None, Some(kept)) if kept != *old => return None,
            _ => {}
        }
    }
    our_rest.retain(|check| !their_rest.contains(check));
    joined.checks.extend(their_rest.into_iter().chain(our_rest));
    joined.with_fitting_examples()
}

/// What became of a check: the same, or one that is only wider or only narrower, exceptions and places apart.
fn take_heir(checks: &mut Vec<Check>, old: &Check) -> Option<Check> {
    let bare = |check: &Check| Check { when: When::default(), ..check.without_exceptions() };
    let is_heir = |check: &Check| is_as_strict(&bare(check), &bare(old)) || is_as_strict(&bare(old), &bare(check));
    let at = checks.iter().position(|check| check == old).or_else(|| checks.iter().position(is_heir))?;
    Some(checks.remove(at))
}

/// The value under `key` with the changes of both sides. What is absent is null.
fn join_values(key: &str, [base, ours, theirs]: [&Value; 3]) -> Option<Value> {
    match (ours, theirs) {
        _ if ours == base || ours == theirs => Some(theirs.clone()),
        _ if theirs == base => Some(ours.clone()),
        (Value::Object(_), _) | (_, Value::Object(_)) => {
            let mut joined = Map::new();
            for key in [theirs, ours].into_iter().filter_map(Value::as_object).flat_map(Map::keys) {
                let value = join_values(key, [&base[key], &ours[key], &theirs[key]])?;
                joined.extend((!value.is_null()).then(|| (key.clone(), value)));
            }
            Some(joined.into())
        }
        (Value::Array(_), _) | (_, Value::Array(_)) => {
            let [base, ours, theirs] = [base, ours, theirs].map(|it| it.as_array().map_or(&[][..], Vec::as_slice));
            let kept = theirs.iter().filter(|item| ours.contains(item) || !base.contains(item));
            let added = ours.iter().filter(|item| !theirs.contains(item) && !base.contains(item));
            let joined: Vec<Value> = kept.chain(added).cloned().collect();
            let may_be_empty = EXCEPTIONS.contains(&key) || ADDITIONS.contains(&key);
            (may_be_empty || [base, ours, theirs, &joined].iter().all(|it| !it.is_empty())).then(|| joined.into())
        }
        (Value::String(our), Value::String(their)) if key == "instead" => {
            Some(compare::joined_wording(their, our).into())
        }
        _ => None,
    }
}
