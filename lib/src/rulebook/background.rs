//! What is known of the user besides their rules: the profile, inferred habits and the latest corrections.

use anyhow::Result;

use crate::context::Context;
use crate::habits::correction::{self, Correction};
use crate::habits::pattern::{Pattern, Standing};
use crate::habits::profile::{self, Entry, Origin};
use crate::habits::{is_stale, kinship};
use crate::language::compare;
use crate::rulebook::learned;
use crate::rulebook::recall::Background;
use crate::rules::key::Key;
use crate::rules::rule::{Confidence, Rule};

const LATEST_CORRECTIONS: usize = 10;
/// Room for the ten latest corrections at their longest, and for the waivers of a busy month.
const TAIL_BYTES: u64 = 12 << 10;
/// A shelf with more rules about the profile than this is not searched for them at session start.
const MAX_PROFILE_RULES: usize = 100;

/// The profile as the lockfiles, the waivers and these rules give it.
pub fn profile<'a>(cx: &Context, rules: impl IntoIterator<Item = &'a Rule>) -> Vec<Entry> {
    let mut entries = profile::of_files(|name| cx.project.root.join(name).exists());
    for rule in rules {
        let is_settled = rule.confidence == Confidence::High && !cx.rules.awaits_acceptance(rule);
        entries.extend(profile::of_rule(rule, is_settled));
    }
    let waivers = learned::waivers(&cx.project.folder).latest(TAIL_BYTES);
    let mut waived = correction::habitually_waived(&waivers, cx.now);
    waived.retain(|(id, _)| cx.rules.active_by_id(id).is_ok());
    let named: Vec<String> = waived.iter().map(|(id, sessions)| format!("{id} in {sessions} sessions")).collect();
    entries.extend((!named.is_empty()).then(|| Entry {
        group: profile::AUTONOMY,
        key: "skips their own process",
        value: format!("waived {} within 30 days; it holds until they change it", named.join(", ")),
        source: "waivers".to_owned(),
        origin: Origin::Waivers,
    }));
    profile::settle(entries)
}

/// What to add to the rules that a session is shown. `has_hidden` says that there are others.
pub fn background(cx: &Context, shown: &[Rule], has_hidden: bool) -> Result<Background> {
    let is_shown = |id: &str| shown.iter().any(|rule| rule.atomic_id == *id);
    let mut hidden = Vec::new();
    for shelf in cx.rules.own_shelves().filter(|_| has_hidden) {
        if shelf.count(&Key::FillsProfile)? <= MAX_PROFILE_RULES {
            hidden.extend(shelf.find([&Key::FillsProfile])?);
        }
    }
    hidden.retain(|rule| !is_shown(&rule.atomic_id) && !cx.rules.is_overruled(rule).unwrap_or(false));
    // The host may load such a rule by itself.
    hidden.retain(|rule| !rule.cites_a_file());
    // A shown rule matters only where it outranks a hidden one or a lockfile.
    let outranks = |rule: &&Rule| !hidden.is_empty() || profile::preferred_tool(rule).is_some();
    let mut profile = profile(cx, hidden.iter().chain(shown.iter().filter(outranks)));
    profile.retain(|entry| !is_shown(&entry.source));

    let habits = habits(cx);
    let mut corrections = learned::corrections(&cx.project.folder).latest(TAIL_BYTES);
    corrections.reverse();
    corrections.truncate(LATEST_CORRECTIONS);
    corrections.retain(|correction| match &correction.rule {
        Some(id) => {
            has_hidden
                && !is_shown(id)
                && !profile.iter().any(|entry| *id == *entry.source)
                && still_holds(cx, correction)
        }
        None => {
            (correction.is_anti_pattern() || !is_stale(correction.timestamp, cx.now))
                && !habits.iter().any(|habit| kinship::is_alike(&habit.content, &correction.content))
                && !has_rule_on(cx, &correction.content, &crate::language::notice::topic_words(&correction.content))
        }
    });
    Ok(Background { profile, habits, corrections })
}

/// The active axioms that no rule says or gainsays here, strongest first.
fn habits(cx: &Context) -> Vec<Pattern> {
    let mut habits = learned::axioms(&cx.store).all();
    habits.retain(|axiom| {
        axiom.rule.is_none()
            && axiom.holds_in(&cx.project.key)
            && axiom.standing_at(cx.now) == Standing::Axiom
            && !has_rule_on(cx, &axiom.content, &axiom.words)
    });
    habits.sort_by_key(|habit| std::cmp::Reverse(habit.strength));
    habits
}

fn has_rule_on(cx: &Context, content: &str, words: &[String]) -> bool {
    let settles =
        |rule: &Rule| kinship::is_alike(content, &rule.description) || kinship::is_opposed(content, &rule.description);
    cx.rules.candidates(&compare::word_keys(words)).is_ok_and(|rules| rules.iter().any(settles))
}

/// False once a correction's rule has gone, or has been overruled in this project.
pub fn still_holds(cx: &Context, correction: &Correction) -> bool {
    let holds = |rule: Rule| !cx.rules.is_overruled(&rule).unwrap_or(false);
    correction.rule.as_ref().is_none_or(|id| cx.rules.active_by_id(id).is_ok_and(holds))
}
