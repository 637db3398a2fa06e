//! Weighs rules that were stated on two machines, and so have not met yet.

use super::combine::CONFLICT;
use super::entry::{Entries, Entry};
use super::join;
use super::settlement::Settlement;
use crate::rules::check::Fingerprint;
use crate::rules::key::Key;
use crate::rules::relation;
use crate::rules::rule::{Confidence, Enforcement, Rule, Status};

/// An active rule that one side has not seen as it is now.
struct Unmet {
    uid: String,
    place: String,
    subjects: Vec<Key>,
    rule: Rule,
}

/// Of two that say the same, one stays active, with the exceptions of both. Of two that contradict each other ours
/// only warns, or together they would forbid both ways.
pub fn weigh(rules: &mut Entries, ours: &Entries, theirs: &Entries) {
    let unknown_to = |side: &Entries| -> Vec<String> {
        let gist =
            |it: &Entry| (it.place.clone(), it.is_archived(), it.description(), it.document.lines_of("fingerprint"));
        let unknown = rules.iter().filter(|(uid, entry)| side.get(*uid).map(gist) != Some(gist(entry)));
        unknown.map(|(uid, _)| uid.clone()).collect()
    };
    let (outgoing, incoming) = (unknown_to(theirs), unknown_to(ours));
    if outgoing.is_empty() || incoming.is_empty() {
        return;
    }
    let read = |uid: &String| {
        let rule = rules[uid].rule().filter(|rule| rule.status == Status::Active)?;
        let subjects = relation::keys_about(&rule.fingerprint);
        Some(Unmet { uid: uid.clone(), place: rules[uid].place.clone(), subjects, rule })
    };
    let [outgoing, incoming] = [outgoing, incoming].map(|uids| uids.iter().filter_map(read).collect::<Vec<_>>());
    for own in &outgoing {
        let is_set_against_it =
            |it: &Unmet| rules[&it.uid].document.word(CONFLICT).as_deref() == Some(&own.rule.atomic_id);
        let others: Vec<&Unmet> =
            incoming.iter().filter(|it| it.uid != own.uid && it.place == own.place && !is_set_against_it(it)).collect();
        let mut entry = rules[&own.uid].clone();
        let is_new = !theirs.contains_key(&own.uid) && entry.document.raw(CONFLICT).is_none();
        let mut published = others.iter().filter(|it| is_new && theirs.contains_key(&it.uid));
        let has_its_subject = |it: &Unmet| it.subjects.iter().any(|subject| own.subjects.contains(subject));
        let opposes = |it: &&&Unmet| has_its_subject(it) && contradict(&own.rule, &it.rule);
        let variant = |it: &&Unmet| Some((it.uid.clone(), has_its_subject(it).then(|| origin(rules, own, it))??));
        if let Some(twin) = published.clone().find(|it| is_same(&own.rule, &it.rule)) {
            entry.document.set("superseded_by", &twin.rule.atomic_id);
        } else if let Some(other) = others.iter().find(opposes) {
            set_against(&mut entry, &other.rule);
        } else if let Some((uid, origin)) = published.find_map(variant) {
            let joined = join_variants(&origin, &entry, &rules[&uid]);
            entry.document.set(if joined.is_some() { "superseded_by" } else { CONFLICT }, &rules[&uid].id());
            rules.extend(joined.map(|joined| (uid, joined)));
        }
        rules.insert(own.uid.clone(), entry);
    }
}

/// Has the user asked which of the two holds. Until then it only warns, if they contradict each other.
pub fn set_against(entry: &mut Entry, other: &Rule) {
    entry.document.set(CONFLICT, &other.atomic_id);
    let Some(rule) = entry.rule().filter(|rule| contradict(rule, other)) else { return };
    // By its confidence where possible, as answering the question restores that.
    entry.document.set("confidence", &rule.confidence.min(Confidence::Medium));
    if entry.document.raw("enforcement").is_some() {
        entry.document.set("enforcement", &rule.enforcement.min(Enforcement::Warn));
    }
}

fn contradict(a: &Rule, b: &Rule) -> bool {
    relation::contradict(&a.fingerprint, &b.fingerprint)
}

fn is_same(a: &Rule, b: &Rule) -> bool {
    a.description.eq_ignore_ascii_case(&b.description)
        && a.fingerprint.checks == b.fingerprint.checks
        && hold_alike(a, b)
}

fn hold_alike(a: &Rule, b: &Rule) -> bool {
    (a.enforcement, &a.condition, &a.overrides) == (b.enforcement, &b.condition, &b.overrides)
}

/// The check that both rules narrow in different ways: that of a global rule which they stand in for, or their own.
fn origin(rules: &Entries, ours: &Unmet, theirs: &Unmet) -> Option<Fingerprint> {
    let (a, b) = (&ours.rule, &theirs.rule);
    (a.fingerprint.checks != b.fingerprint.checks).then_some(())?;
    let overridden = a.overrides.iter().find(|id| b.overrides.contains(id));
    let global = overridden.and_then(|id| join::fingerprint(rules.values().find(|entry| entry.id() == id.as_str())?));
    let common = || Some(join::without_exceptions(&a.fingerprint));
    global.or_else(|| common().filter(|common| *common == join::without_exceptions(&b.fingerprint)))
}

fn join_variants(origin: &Fingerprint, ours: &Entry, theirs: &Entry) -> Option<Entry> {
    let mut joined = theirs.clone();
    (hold_alike(&ours.rule()?, &theirs.rule()?) && join::checks(&mut joined.document, origin, ours, theirs)).then(
        || {
            join::words(&mut joined.document, ours, theirs);
            join::restamp(&mut joined.document);
            Settlement::Joined.mark(&mut joined);
            joined
        },
    )
}
