//! Which rule a permission is about, and that rule's checks without what it allows.

use super::words_of;
use crate::action::MessageKind;
use crate::check::{Check, CommandCheck, Example, ExampleStep, Fingerprint, Kind, List, Tests, When, gate};
use crate::compile::{Permission, Place, Stance, Subject};
use crate::notice::topic_words;
use crate::rule::{Rule, word};

/// Whether one of the rule's checks stops what the permission allows.
pub fn is_permitted(rule: &Rule, permission: &Permission) -> bool {
    rule.fingerprint.checks.iter().any(|check| permission.subjects.iter().any(|it| stops(rule, check, it)))
}

/// Whether a permission only shares a word with a ban: "you can force push again" and "never push to main".
pub fn allows_something_else(rule: &Rule, permission: &Permission) -> bool {
    let is_ban = |check: &Check| match &check.kind {
        Kind::Command(command) => command.require.is_empty(),
        Kind::Path(path) => !path.forbid.is_empty(),
        _ => false,
    };
    let is_recommended = |subject: &Subject| {
        let prefers = |check: &Check| matches!(&check.kind, Kind::Command(it) if it.prefer.contains(&subject.words));
        rule.fingerprint.checks.iter().any(prefers)
    };
    let is_other = |subject: &Subject| {
        subject.stance == Stance::Allowed
            && !is_done_by(&rule.fingerprint, subject)
            && (!is_named(rule, subject) || is_recommended(subject))
    };
    let (checks, subjects) = (&rule.fingerprint.checks, &permission.subjects);
    !checks.is_empty() && checks.iter().all(is_ban) && !subjects.is_empty() && subjects.iter().all(is_other)
}

/// Whether doing what the subject names would break the fingerprint.
pub fn is_done_by(fingerprint: &Fingerprint, subject: &Subject) -> bool {
    let edit = |path: &String| ExampleStep::Edit { path: path.clone(), old: "one".into(), new: "two".into() };
    let mut steps = subject.line.iter().cloned().map(ExampleStep::Shell).chain(subject.path.iter().map(edit));
    steps.any(|step| blocks(fingerprint, &step.into()))
}

fn is_named(rule: &Rule, subject: &Subject) -> bool {
    let own = words_of(&format!("{}, {}", rule.description, rule.fingerprint.describe()), &rule.fingerprint);
    let words = topic_words(&subject.words);
    !words.is_empty() && words.iter().all(|word| own.contains(word))
}

fn stops(rule: &Rule, check: &Check, subject: &Subject) -> bool {
    let may_be_duty = matches!(subject.stance, Stance::Banned | Stance::Mentioned);
    match (&check.kind, &subject.line) {
        (Kind::Order(_), _) => may_be_duty && is_named(rule, subject),
        (Kind::Command(_), _) if subject.stance == Stance::Mentioned => is_named(rule, subject),
        (Kind::Command(command), _) if may_be_duty => {
            let is_wished = command.prefer.contains(&subject.words) || !command.require.is_empty();
            is_wished && is_named(rule, subject)
        }
        // By what it blocks and not by its words: "pushing is fine" says nothing of force pushing.
        (Kind::Command(_), Some(_)) => is_done_by(&alone(check), subject),
        (_, Some(_)) => false,
        (_, None) => is_named(rule, subject),
    }
}

/// The check by itself, wherever it is.
fn alone(check: &Check) -> Fingerprint {
    Fingerprint { checks: List(vec![Check { when: When::default(), ..check.clone() }]), ..Fingerprint::default() }
}

fn blocks(fingerprint: &Fingerprint, example: &Example) -> bool {
    gate::play(fingerprint, &[], &example.0).is_some()
}

/// The rule's fingerprint without what is permitted. `None` if checks cannot express that.
pub fn narrowed(rule: &Rule, permission: &Permission) -> Option<Fingerprint> {
    let place = permission.place.as_ref().filter(|place| **place != Place::Unseen)?;
    let mut checks = Vec::new();
    for check in rule.fingerprint.checks.iter() {
        let subjects: Vec<&Subject> = permission.subjects.iter().filter(|it| stops(rule, check, it)).collect();
        if subjects.is_empty() && !permission.subjects.is_empty() {
            checks.push(check.clone());
            continue;
        }
        let (meant, rest) = split(check, &subjects);
        checks.extend(rest.into_iter().chain(outside(meant, place)?));
    }
    let mut narrow = Fingerprint { checks: List(checks), ..rule.fingerprint.clone() };
    let moved = |example: &Example| [example.clone(), on_a_shared_branch(example)];
    let still_blocked = |example: &Example| moved(example).into_iter().find(|it| blocks(&narrow, it));
    narrow.examples.block = rule.fingerprint.examples.block.iter().filter_map(still_blocked).collect();
    (!narrow.checks.is_empty() && gate::test_examples(&narrow).is_ok()).then_some(narrow)
}

/// Of a ban on npm and yarn, "yarn is fine" means one half.
fn split(check: &Check, subjects: &[&Subject]) -> (Check, Option<Check>) {
    let Kind::Command(command) = &check.kind else { return (check.clone(), None) };
    let program = |line: &String| line.split(' ').next().unwrap_or_default().to_owned();
    let programs: Vec<String> = subjects.iter().filter_map(|it| it.line.as_ref()).map(program).collect();
    let (meant, rest): (Vec<String>, Vec<String>) =
        command.forbid.iter().cloned().partition(|pattern| programs.contains(&program(pattern)));
    if meant.is_empty() || rest.is_empty() {
        return (check.clone(), None);
    }
    let with = |forbid| {
        let command = CommandCheck { forbid: List(forbid), ..command.clone() };
        Check { when: check.when.clone(), kind: Kind::Command(command) }
    };
    (with(meant), Some(with(rest)))
}

/// The check as it holds outside a place: nothing, if that is all that it looks at.
fn outside(mut check: Check, place: &Place) -> Option<Vec<Check>> {
    let add = |list: &mut List<String>, more: &[String]| super::checks::add_new(list, more);
    let when = &mut check.when;
    match (place, &mut check.kind) {
        (Place::Branches(branches), _) => add(&mut when.not_branch, branches),
        (Place::BranchesBut(shared), _) if when.branch.is_empty() => add(&mut when.branch, shared),
        (Place::Files { globs, .. }, Kind::Command(_)) => add(&mut when.not_in, globs),
        (Place::Files { globs, .. }, Kind::Path(path)) => add(&mut path.except, globs),
        (Place::Files { globs, .. }, Kind::Order(order)) => add(&mut order.except_files, globs),
        (Place::Files { globs, has_tests }, Kind::Content(content)) => {
            if *has_tests && content.tests.replace(Tests::Skip) == Some(Tests::Only) {
                return None;
            }
            let is_of_tests =
                |glob: &String| *has_tests && ["test", "spec"].iter().any(|it| glob.to_lowercase().contains(it));
            add(&mut content.except_files, &globs.iter().filter(|it| !is_of_tests(it)).cloned().collect::<Vec<_>>());
        }
        (Place::Messages(kinds), Kind::Reply(_)) if kinds.iter().any(|kind| kind == "reply") => return Some(Vec::new()),
        (Place::Messages(kinds), Kind::Commit(commit)) => {
            if commit.of.is_empty() {
                commit.of.push(MessageKind::Commit);
            }
            commit.of.retain(|kind| !kinds.contains(&word(kind)));
            if commit.of.is_empty() {
                return Some(Vec::new());
            }
        }
        _ => {}
    }
    Some(vec![check])
}

/// An example is played with no branch, where a check that depends on one lets everything pass.
fn on_a_shared_branch(example: &Example) -> Example {
    let step = |step: &ExampleStep| match step {
        ExampleStep::Shell(line) if line.starts_with("git push") && line.ends_with(" topic") => {
            ExampleStep::Shell(line.replace(" topic", " main"))
        }
        ExampleStep::Shell(line) => ExampleStep::Shell(format!("git switch main && {line}")),
        other => other.clone(),
    };
    Example(example.0.iter().map(step).collect())
}
