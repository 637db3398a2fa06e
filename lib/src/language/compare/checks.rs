//! Compares rules by their checks. Checks are compared as data, key by key, so a new kind needs nothing here.

use serde_json::{Map, Value, json};

use super::Relation;
use crate::action::ChangeKind;
use crate::language::compile;
use crate::language::notice::stems;
use crate::rules::check::{Check, CommandCheck, Example, ExampleStep, Fingerprint, Kind, List, When, gate};
use crate::rules::rule::Rule;

const LISTS: [&str; 4] = ["forbid", "prefer", "except", "except_files"];
const EXCEPTIONS: [&str; 2] = ["except", "except_files"];

/// A check's kind, and its fields with `when` among them.
struct Fields {
    kind: String,
    fields: Map<String, Value>,
}

impl Fields {
    fn of(check: &Check) -> Self {
        let written = json!(check);
        let (kind, fields) =
            written.as_object().and_then(|map| map.iter().next()).expect("a check is written as a map");
        let mut fields = fields.as_object().cloned().unwrap_or_default();
        // A sample only illustrates its regular expression.
        let tests = fields.values_mut().filter_map(Value::as_array_mut).flatten().filter_map(Value::as_object_mut);
        tests.for_each(|test| test.retain(|key, _| key != "like"));
        fields.insert("when".to_owned(), json!(reach(check)));
        Self { kind: kind.clone(), fields }
    }

    fn list(&self, key: &str) -> &[Value] {
        self.fields.get(key).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    fn overlaps(&self, key: &str, other: &Self, other_key: &str) -> bool {
        self.kind == other.kind && self.list(key).iter().any(|item| other.list(other_key).contains(item))
    }

    fn includes(&self, key: &str, other: &Self) -> bool {
        other.list(key).iter().all(|item| self.list(key).contains(item))
    }

    fn same_but_for(&self, other: &Self, keys: &[&str]) -> bool {
        let mut all = self.fields.keys().chain(other.fields.keys()).filter(|key| !keys.contains(&key.as_str()));
        self.kind == other.kind && all.all(|key| self.fields.get(key) == other.fields.get(key))
    }
}

pub fn relate(new: &Fingerprint, old: &Fingerprint) -> Relation {
    let any_old = |new: &Check, holds: fn(&Check, &Check) -> bool| old.checks.iter().any(|old| holds(new, old));
    if contradict(new, old) {
        Relation::Opposes
    } else if new.checks.iter().all(|new| any_old(new, is_covered)) {
        Relation::Covered
    } else if new.checks.iter().any(|new| any_old(new, has_same_subject)) {
        Relation::Extends
    } else {
        Relation::Unrelated
    }
}

/// Whether obeying one means breaking the other.
pub fn contradict(a: &Fingerprint, b: &Fingerprint) -> bool {
    a.checks.iter().any(|a| b.checks.iter().any(|b| clash(a, b)))
}

fn clash(a: &Check, b: &Check) -> bool {
    reach(a) == reach(b) && (forbids_wish(a, b) || forbids_wish(b, a) || want_apart(a, b))
}

/// Whether `new` is a check of `old` again, with an exception that that lacks.
pub fn adds_an_exception(new: &Fingerprint, old: &Fingerprint) -> bool {
    let narrows = |new: &Check, old: &Check| {
        let spares_a_place = new.when.not_in.iter().any(|place| !old.when.not_in.contains(place));
        let (new, old) = (Fields::of(new), Fields::of(old));
        new.same_but_for(&old, &LISTS)
            && new.includes("forbid", &old)
            && (spares_a_place || EXCEPTIONS.iter().any(|key| !old.includes(key, &new)))
    };
    new.checks.iter().any(|new| old.checks.iter().any(|old| narrows(new, old)))
}

/// Whether `new` certainly stops all that `old` does.
pub fn keeps(new: &Fingerprint, old: &Fingerprint) -> bool {
    let is_as_strict = |new: &Check, old: &Check| {
        let (spares_no_more, new, old) = (new.when == old.when, Fields::of(new), Fields::of(old));
        spares_no_more
            && new.same_but_for(&old, &LISTS)
            && new.includes("forbid", &old)
            && EXCEPTIONS.iter().all(|key| old.includes(key, &new))
    };
    old.checks.iter().all(|old| new.checks.iter().any(|new| is_as_strict(new, old)))
}

/// Whether a rule bans all that `named` does, in the same places.
pub fn bans_all_of(rule: &Fingerprint, named: &Fingerprint) -> bool {
    let bans = |own: &Check, named: &Check| {
        let (own, named) = (Fields::of(own), Fields::of(named));
        own.same_but_for(&named, &LISTS) && own.includes("forbid", &named)
    };
    named.checks.iter().all(|named| rule.checks.iter().any(|own| bans(own, named)))
}

/// Whether a rule has a check, or a ban in its own words, that `named` lacks.
pub fn bans_more_than(rule: &Rule, named: &Fingerprint) -> bool {
    let is_same = |own: &Check, named: &Check| {
        Fields::of(own).same_but_for(&Fields::of(named), &LISTS) && !has_other_ban(rule, own, named)
    };
    !rule.fingerprint.checks.iter().all(|own| named.checks.iter().any(|named| is_same(own, named)))
}

/// Whether a part of `old` has nothing to do with `new`, and would go with the rest if that took its place.
pub fn leaves_a_part(new: &Fingerprint, old: &Rule) -> bool {
    contradict(new, &old.fingerprint) && !old.fingerprint.checks.iter().all(|own| is_settled(old, own, new))
}

fn is_settled(old: &Rule, own: &Check, new: &Fingerprint) -> bool {
    new.checks.iter().any(|new| (clash(own, new) && !has_other_ban(old, own, new)) || is_covered(own, new))
}

/// That part, if it can be told from the rest. `old` has its examples.
pub fn part_left(new: &Fingerprint, old: &Rule) -> Option<Fingerprint> {
    let narrowed = |own: &Check| {
        let mut rest = own.clone();
        let rivals = new.checks.iter().filter(|new| clash(own, new));
        for rival in rivals {
            let (Kind::Command(rest), Kind::Command(rival)) = (&mut rest.kind, &rival.kind) else { continue };
            let only = |ban: &String| CommandCheck { forbid: List(vec![ban.clone()]), ..CommandCheck::default() };
            rest.forbid.retain(|ban| !only(ban).rules_out(&rival.prefer));
            rest.prefer.clear();
        }
        rest
    };
    let open = old.fingerprint.checks.iter().filter(|own| !is_settled(old, own, new));
    let mut rest = Fingerprint { checks: open.map(narrowed).collect(), ..Fingerprint::default() };
    let examples = [&old.fingerprint.examples, &new.examples].map(|it| it.block.iter().chain(it.allow.iter()));
    let bans =
        rest.checks.iter().filter_map(|it| if let Kind::Command(it) = &it.kind { it.forbid.first() } else { None });
    let mut all: List<Example> = bans.map(|ban| Example::from(ExampleStep::Shell(ban.clone()))).collect();
    examples.into_iter().flatten().for_each(|example| add_new(&mut all, std::slice::from_ref(example)));
    let (block, allow) = all.0.into_iter().partition(|example| gate::play(&rest, &[], &example.0).is_some());
    (rest.examples.block, rest.examples.allow) = (List(block), List(allow));
    (!contradict(new, &rest) && gate::test_examples(&rest).is_ok()).then_some(rest)
}

/// The sudo of "never sudo or wget", beside a check about wget. The bans that only follow from a wish do not count.
fn has_other_ban(rule: &Rule, own: &Check, other: &Check) -> bool {
    let words = |fields: &Fields, key: &str| {
        let text = |item: &Value| item.as_str().map_or_else(|| item.to_string(), str::to_owned);
        fields.list(key).iter().map(|item| stems(&text(item))).collect::<Vec<_>>()
    };
    let (own, other, said) = (Fields::of(own), Fields::of(other), stems(&rule.description));
    let named = ["forbid", "prefer", "require", "for"].map(|key| words(&other, key)).concat().concat();
    let is_new = |word: &String| !named.contains(word);
    let is_other = |ban: &Vec<String>| {
        ban.iter().any(|word| is_new(word) && said.contains(word))
            || (own.list("prefer").is_empty() && ban.iter().all(is_new))
    };
    words(&own, "forbid").iter().any(is_other)
}

/// Whether `local`, which holds only in some folders or on some branches, asks there for what `general` forbids.
pub fn asks_in_place(local: &Check, general: &Check) -> bool {
    reach(general) == When::default() && reach(local) != When::default() && forbids_wish(general, local)
}

/// Where a check holds, but for the places that are excused from it.
fn reach(check: &Check) -> When {
    When { not_in: List::default(), ..check.when.clone() }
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
            a.changes[..] == [ChangeKind::Create] && b.subject.iter().all(|glob| a.forbid.contains(glob))
        }
        (Kind::Command(a), Kind::Order(b)) => {
            all_ruled_out(a, &b.require) || (!a.forbid.is_empty() && a.forbid == b.require)
        }
        _ => {
            let (a, b) = (Fields::of(a), Fields::of(b));
            a.overlaps("forbid", &b, "require")
                && ["files", "of"].iter().all(|key| a.fields.get(*key) == b.fields.get(*key))
        }
    }
}

/// Two values for one thing: another tool in pip's place, another language, another limit.
fn want_apart(a: &Check, b: &Check) -> bool {
    let (kind, a, b) = (&a.kind, Fields::of(a), Fields::of(b));
    let differ = |key: &str| !a.list(key).is_empty() && !b.list(key).is_empty() && !a.overlaps(key, &b, key);
    let measure = |test: &Value| {
        let limits = ["language", "max", "longer_than"].map(|key| test.get(key).is_some());
        limits.contains(&true).then(|| (limits, test["is"].clone(), test["at"].clone()))
    };
    let same_measure = |key: &str| {
        let first = |fields: &Fields| fields.list(key).first().and_then(measure);
        differ(key) && a.same_but_for(&b, &[key]) && first(&a).is_some() && first(&a) == first(&b)
    };
    let programs = |fields: &Fields| {
        fields
            .list("prefer")
            .iter()
            .filter_map(|it| it.as_str()?.split(' ').next().map(str::to_owned))
            .collect::<Vec<_>>()
    };
    match kind {
        Kind::Command(_) => {
            a.overlaps("forbid", &b, "forbid")
                && differ("prefer")
                && !programs(&a).iter().any(|it| programs(&b).contains(it))
        }
        Kind::Path(_) => {
            let styles = a.fields.get("name").zip(b.fields.get("name"));
            (styles.is_some_and(|(a, b)| a != b) && a.same_but_for(&b, &["name", "except"]))
                || (differ("require") && a.same_but_for(&b, &["require", "except"]))
        }
        _ => same_measure("require") || same_measure("forbid") || forbid_opposites(&a, &b),
    }
}

/// Tabs and spaces: together the two leave no way to indent.
fn forbid_opposites(a: &Fields, b: &Fields) -> bool {
    let regexes = |it: &Fields| -> Vec<String> {
        it.list("forbid").iter().filter_map(|test| Some(test["regex"].as_str()?.to_owned())).collect()
    };
    a.same_but_for(b, &LISTS) && regexes(a).iter().any(|a| regexes(b).iter().any(|b| compile::are_opposites(a, b)))
}

fn is_covered(new: &Check, old: &Check) -> bool {
    let (new, old) = (Fields::of(new), Fields::of(old));
    new.same_but_for(&old, &["forbid", "prefer", "except", "except_files"])
        && ["forbid", "except", "except_files"].iter().all(|key| old.includes(key, &new))
        && (new.list("prefer").is_empty() || !old.list("prefer").is_empty())
}

/// Two different bans stay two rules, even with one remedy, so that each can be waived or withdrawn alone.
fn has_same_subject(new: &Check, old: &Check) -> bool {
    let (new, old) = (Fields::of(new), Fields::of(old));
    (new.overlaps("forbid", &old, "forbid") && new.same_but_for(&old, &LISTS)) || new.same_but_for(&old, &EXCEPTIONS)
}

/// One fingerprint that does the work of both, or `None` if that would not pass the gate.
pub fn merge(old: &Fingerprint, new: &Fingerprint) -> Option<Fingerprint> {
    let mut merged = old.clone();
    for check in new.checks.iter() {
        match merged.checks.iter_mut().find_map(|old| combine(old, check).map(|both| (old, both))) {
            Some((old, both)) => *old = both,
            None => merged.checks.push(check.clone()),
        }
    }
    add_new(&mut merged.triggers, &new.triggers);
    add_new(&mut merged.examples.block, &new.examples.block);
    add_new(&mut merged.examples.allow, &new.examples.allow);
    merged.instead = new.instead.clone().or(merged.instead);
    // An example of one may be overruled by the other: by its wider check, or its exception.
    let blocks = |example: &Example| gate::play(&merged, &[], &example.0).is_some();
    let mut examples = merged.examples.clone();
    examples.block.retain(blocks);
    examples.allow.retain(|example| !blocks(example));
    merged.examples = examples;
    gate::test_examples(&merged).ok().map(|()| merged)
}

fn add_new<T: Clone + PartialEq>(list: &mut List<T>, more: &[T]) {
    let fresh: Vec<T> = more.iter().filter(|item| !list.contains(item)).cloned().collect();
    list.extend(fresh);
}

/// Two checks as one, when they differ only in their lists.
fn combine(old: &Check, new: &Check) -> Option<Check> {
    let (mut both, more) = (Fields::of(old), Fields::of(new));
    (has_same_subject(new, old) && both.same_but_for(&more, &LISTS)).then_some(())?;
    for key in LISTS.into_iter().filter(|key| !more.list(key).is_empty()) {
        let mut items = List(both.list(key).to_vec());
        add_new(&mut items, more.list(key));
        both.fields.insert(key.to_owned(), items.0.into());
    }
    both.fields.shift_remove("when");
    let check: Check = serde_json::from_value(json!({both.kind: both.fields})).ok()?;
    Some(Check { when: old.when.clone(), ..check })
}
