//! The part of a rule that another does not touch. Its words tell a ban of its own from one that only follows.

use crate::language::notice::stems;
use crate::rules::check::{
    Check, CommandCheck, Example, ExampleStep, Fingerprint, Item, Kind, List, Parts, Role, gate,
};
use crate::rules::relation::{LISTS, clash, contradict, is_covered};
use crate::rules::rule::Rule;

/// Whether a rule has a check, or a ban in its own words, that `named` lacks.
pub fn bans_more_than(rule: &Rule, named: &Fingerprint) -> bool {
    let is_same = |own: &Check, named: &Check| {
        own.parts().same_but_for(&named.parts(), &LISTS) && !has_other_ban(rule, own, named)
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
    examples.into_iter().flatten().for_each(|example| all.add_new(std::slice::from_ref(example)));
    let (block, allow) = all.0.into_iter().partition(|example| gate::play(&rest, &[], &example.0).is_some());
    (rest.examples.block, rest.examples.allow) = (List(block), List(allow));
    (!contradict(new, &rest) && gate::test_examples(&rest).is_ok()).then_some(rest)
}

/// The sudo of "never sudo or wget", beside a check about wget. The bans that only follow from a wish do not count.
fn has_other_ban(rule: &Rule, own: &Check, other: &Check) -> bool {
    let words = |parts: &Parts, role| {
        let of_item = |item: &Item| match item {
            Item::Name(name) => stems(name),
            Item::Test(test) => stems(&test.describe()),
        };
        parts.list(role).into_iter().map(of_item).collect::<Vec<_>>()
    };
    let (own, other, said) = (own.parts(), other.parts(), stems(&rule.description));
    let named =
        [Role::Forbid, Role::Prefer, Role::Require, Role::Condition].map(|it| words(&other, it)).concat().concat();
    let is_new = |word: &String| !named.contains(word);
    let is_other = |ban: &Vec<String>| {
        ban.iter().any(|word| is_new(word) && said.contains(word))
            || (own.list(Role::Prefer).is_empty() && ban.iter().all(is_new))
    };
    words(&own, Role::Forbid).iter().any(is_other)
}
