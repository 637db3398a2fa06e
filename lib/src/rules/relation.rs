//! How two rules stand to each other, by their checks alone.

use super::check::Role::{Except, Forbid, Prefer, Require};
use super::check::{Check, CommandCheck, Fingerprint, Item, Kind, Parts, PathCheck, Role, TextTest, When};
use super::key::Key;
use super::rule::Rule;
use crate::base::table::{Section, Table};
use crate::base::text;
use crate::rules::check::Access;

/// What two checks on one subject may differ in.
pub const LISTS: [Role; 3] = [Forbid, Prefer, Except];
/// They name the regular expressions that stand for opposite things.
const TERMS: [Table; 2] =
    [Table(include_str!("../../data/compile/constructs.txt")), Table(include_str!("../../data/compile/features.txt"))];

/// Weakest first, so that `max` picks what matters most among several rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    Unrelated,
    /// The same subject, but there is no telling whether it adds or replaces.
    Unclear,
    Extends,
    Covered,
    Opposes,
}

/// For two that have checks.
pub fn by_checks(statement: &str, new: &Fingerprint, old: &Rule) -> Relation {
    let any_old =
        |new: &Check, holds: fn(&Check, &Check) -> bool| old.fingerprint.checks.iter().any(|it| holds(new, it));
    // An exception has narrowed the check since, and saying the rule again does not take that back.
    let was_narrowed = || old.description.contains("; ") && is_part_of(statement, &old.description);
    if contradict(new, &old.fingerprint) {
        Relation::Opposes
    } else if new.checks.iter().all(|new| any_old(new, is_covered) || any_old(new, is_covered_by_readers))
        || was_narrowed()
    {
        Relation::Covered
    } else if new.checks.iter().any(|new| any_old(new, has_same_subject)) {
        Relation::Extends
    } else {
        Relation::Unrelated
    }
}

fn is_covered_by_readers(new: &Check, old: &Check) -> bool {
    let Kind::Command(readers) = &old.kind else { return false };
    readers.as_a_ban_on_reading().is_some_and(|ban| is_covered(new, &Check { when: old.when.clone(), ..ban.into() }))
}

/// Whether a rule's wording is this statement, or was joined from it and others.
pub fn is_part_of(statement: &str, old: &str) -> bool {
    let wording = text::slug(statement, usize::MAX);
    old.split("; ").chain([old]).any(|part| text::slug(part, usize::MAX) == wording)
}

/// The keys of what its checks look at, and of the programs that they ask for.
pub fn keys_about(fingerprint: &Fingerprint) -> Vec<Key> {
    let subjects = |check: &Check| {
        let programs = match &check.kind {
            Kind::Command(command) => command.prefer.as_slice(),
            Kind::Order(order) => order.require.as_slice(),
            _ => &[],
        };
        [check.kind.judge().subjects(), super::check::subjects_of_patterns(programs)].concat()
    };
    let mut keys: Vec<Key> = fingerprint.checks.iter().flat_map(subjects).map(Key::About).collect();
    keys.sort();
    keys.dedup();
    keys
}

/// Whether obeying one means breaking the other.
pub fn contradict(a: &Fingerprint, b: &Fingerprint) -> bool {
    a.checks.iter().any(|a| b.checks.iter().any(|b| clash(a, b)))
}

pub fn clash(a: &Check, b: &Check) -> bool {
    a.reach() == b.reach() && (forbids_wish(a, b) || forbids_wish(b, a) || want_apart(a, b))
}

/// Whether `own` forbids all that `other` does, in the same places.
fn bans_as_much(own: &Parts, other: &Parts) -> bool {
    own.same_but_for(other, &LISTS) && own.includes(Forbid, other)
}

/// Whether `new` is a check of `old` again, with an exception that that lacks.
pub fn adds_an_exception(new: &Fingerprint, old: &Fingerprint) -> bool {
    let narrows = |new: &Check, old: &Check| {
        let spares_a_place = new.when.not_in.iter().any(|place| !old.when.not_in.contains(place));
        let (new, old) = (new.parts(), old.parts());
        bans_as_much(&new, &old) && (spares_a_place || !old.includes(Except, &new))
    };
    new.checks.iter().any(|new| old.checks.iter().any(|old| narrows(new, old)))
}

/// Whether `new` certainly stops all that `old` does.
pub fn keeps(new: &Fingerprint, old: &Fingerprint) -> bool {
    old.checks.iter().all(|old| new.checks.iter().any(|new| is_as_strict(new, old)))
}

pub fn is_as_strict(new: &Check, old: &Check) -> bool {
    let (spares_no_more, new, old) = (new.when == old.when, new.parts(), old.parts());
    spares_no_more && bans_as_much(&new, &old) && old.includes(Except, &new)
}

/// Whether a rule bans all that `named` does, in the same places.
pub fn bans_all_of(rule: &Fingerprint, named: &Fingerprint) -> bool {
    named.checks.iter().all(|named| rule.checks.iter().any(|own| bans_as_much(&own.parts(), &named.parts())))
}

/// Whether `local`, which holds only in some folders or on some branches, asks there for what `general` forbids.
pub fn asks_in_place(local: &Check, general: &Check) -> bool {
    general.reach() == When::default() && local.reach() != When::default() && forbids_wish(general, local)
}

fn forbids_wish(a: &Check, b: &Check) -> bool {
    let all_ruled_out = |check: &CommandCheck, wishes: &[String]| {
        !wishes.is_empty()
            && wishes.iter().all(|wish| !wish.starts_with('@') && check.rules_out(std::slice::from_ref(wish)))
    };
    match (&a.kind, &b.kind) {
        (Kind::Command(a), Kind::Command(b)) => {
            let completed =
                |subject: &String| b.require.iter().map(|more| format!("{subject} {more}")).collect::<Vec<_>>();
            // Forbidding the command itself leaves nothing for the flag to be required of, which is no conflict.
            let forbids_flag = |subject: &String| {
                all_ruled_out(a, &completed(subject)) && !all_ruled_out(a, std::slice::from_ref(subject))
            };
            all_ruled_out(a, &b.prefer) || b.subject.iter().any(forbids_flag)
        }
        // "No new Markdown files" leaves none for "Markdown files go in docs/".
        (Kind::Path(a), Kind::Path(b)) if !b.subject.is_empty() && !b.require.is_empty() => {
            a.changes[..] == [Access::Create] && b.subject.iter().all(|glob| a.forbid.contains(glob))
        }
        (Kind::Command(a), Kind::Order(b)) => {
            all_ruled_out(a, &b.require) || (!a.forbid.is_empty() && a.forbid == b.require && a.has_no_tests())
        }
        (Kind::Content(a), Kind::Content(b)) if a.files != b.files || a.part != b.part => false,
        (Kind::Commit(a), Kind::Commit(b)) if a.of != b.of => false,
        _ => a.parts().overlaps(Forbid, &b.parts(), Require),
    }
}

/// Two values for one thing: another tool in pip's place, another language, another limit.
fn want_apart(one: &Check, other: &Check) -> bool {
    let (a, b) = (one.parts(), other.parts());
    let differ = |role| !a.list(role).is_empty() && !b.list(role).is_empty() && !a.overlaps(role, &b, role);
    let measure = |parts: &Parts, role| {
        let test: &TextTest = parts.list(role).first()?.test()?;
        let limits = [test.language.is_some(), test.max.is_some(), test.longer_than.is_some()];
        limits.contains(&true).then_some((limits, test.is, test.at))
    };
    let same_measure = |role| {
        differ(role) && a.same_but_for(&b, &[role]) && measure(&a, role).is_some_and(|it| Some(it) == measure(&b, role))
    };
    match (&one.kind, &other.kind) {
        (Kind::Command(one), Kind::Command(other)) => {
            let shares_program =
                |own: &String| other.prefer.iter().any(|it| it.split(' ').next() == own.split(' ').next());
            a.overlaps(Forbid, &b, Forbid)
                && one.condition == other.condition
                && differ(Prefer)
                && !one.prefer.iter().any(shares_program)
        }
        (Kind::Path(one), Kind::Path(other)) => {
            let unstyled = |check: &PathCheck| Check::from(PathCheck { name: None, ..check.clone() }).parts();
            let styles_differ = one.name.zip(other.name).is_some_and(|(a, b)| a != b);
            (styles_differ && unstyled(one).same_but_for(&unstyled(other), &[Except]))
                || (differ(Require) && a.same_but_for(&b, &[Require, Except]))
        }
        _ => same_measure(Require) || same_measure(Forbid) || forbid_opposites(&a, &b),
    }
}

/// Tabs and spaces: together the two leave no way to indent.
fn forbid_opposites(a: &Parts, b: &Parts) -> bool {
    let terms = |parts: &Parts| -> Vec<Section> {
        let regexes: Vec<&str> =
            parts.list(Forbid).into_iter().filter_map(Item::test).flat_map(|it| it.regex.as_deref()).collect();
        let all = TERMS.iter().filter(|_| !regexes.is_empty()).flat_map(|table| table.sections());
        all.filter(|term| term.value("regex").is_some_and(|regex| regexes.contains(&regex))).collect()
    };
    a.same_but_for(b, &LISTS)
        && terms(a).iter().filter_map(|it| it.value("opposite")).any(|name| terms(b).iter().any(|it| it.name == name))
}

pub fn is_covered(new: &Check, old: &Check) -> bool {
    let (new, old) = (new.parts(), old.parts());
    bans_as_much(&old, &new)
        && old.includes(Except, &new)
        && (new.list(Prefer).is_empty() || !old.list(Prefer).is_empty())
}

/// Two different bans stay two rules, even with one remedy, so that each can be waived or withdrawn alone.
fn has_same_subject(new: &Check, old: &Check) -> bool {
    let (new, old) = (new.parts(), old.parts());
    new.same_but_for(&old, if new.overlaps(Forbid, &old, Forbid) { &LISTS } else { &[Except] })
}

/// One fingerprint that does the work of both, or `None` if that would not pass the gate.
pub fn merge(old: &Fingerprint, new: &Fingerprint) -> Option<Fingerprint> {
    let mut merged = old.clone();
    for check in new.checks.iter() {
        match merged.checks.iter_mut().find(|old| has_same_subject(check, old)) {
            Some(old) => old.absorb(check.clone()),
            None => merged.checks.push(check.clone()),
        }
    }
    merged.triggers.add_new(&new.triggers);
    merged.examples.block.add_new(&new.examples.block);
    merged.examples.allow.add_new(&new.examples.allow);
    merged.instead = new.instead.clone().or(merged.instead);
    merged.with_fitting_examples()
}
