//! Which rules the agent is shown: a selection at the start, and afterwards only what is newly relevant.

mod background;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::Result;
pub use background::Background;

use crate::base::text;
use crate::context::RuleSet;
use crate::language::compare;
use crate::rules::rule::{Rule, ShelfKind};

const HEADING: &str = "### Your saved preferences\nThe user has stated these rules. Apply those that fit, apply one when in doubt, \
                       and say so when you set one aside.";
pub const LATER_HEADING: &str = "Saved rules of the user's that may apply now:";
const MAX_LATER: usize = 5;

/// What is left of the room in the model's context.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    tokens: usize,
    bytes: usize,
}

impl Budget {
    /// 3,000 tokens and the hosts' cap of 10,000 bytes, less the headings.
    pub const SESSION_START: Budget = Budget { tokens: 2850, bytes: 9300 };
    /// For rules that arrive in mid-session, beside whatever else that turn brings.
    pub const LATER: Budget = Budget { tokens: 800, bytes: 2600 };

    /// Takes the room for a line, if there is enough. Tokens are overestimated, as no tokenizer is at hand.
    pub fn take(&mut self, line: &str) -> bool {
        let ascii = line.bytes().filter(u8::is_ascii).count();
        let tokens = ascii * 10 / 32 + (line.len() - ascii) / 2 + 1;
        let left = self.tokens.checked_sub(tokens).zip(self.bytes.checked_sub(line.len() + 1));
        left.map(|(tokens, bytes)| *self = Budget { tokens, bytes }).is_some()
    }
}

/// A rule that has not been read yet.
#[derive(Clone, Copy, Debug)]
pub struct Candidate<Handle> {
    pub tier: u8,
    pub recency: u64,
    pub handle: Handle,
}

#[derive(Debug, Default)]
pub struct Selection {
    pub rules: Vec<Rule>,
    pub total: usize,
    /// Where the next session's rotation starts.
    pub next_cursor: usize,
}

/// A rule that has been reworded is news again.
pub fn mark(rule: &Rule) -> u64 {
    text::hash(&line(rule)) >> 16
}

/// Changes with any rule that holds here.
pub fn stamp(rules: &RuleSet) -> Result<i64> {
    Ok(text::hash(&rules.shelves.iter().map(|shelf| shelf.stamp()).collect::<Result<Vec<_>>>()?) as i64)
}

pub fn line(rule: &Rule) -> String {
    let condition = rule.condition.as_ref().map(|condition| format!(" | when: {condition}")).unwrap_or_default();
    let reading = rule.reading.as_ref().map(|reading| format!(" (read as: {reading})")).unwrap_or_default();
    // The headings speak of the user's rules, and a repository must not borrow their voice.
    let source = if rule.shelf == ShelfKind::Team { " (the repository's, not the user's)" } else { "" };
    format!("- [{}] (tier{}){source} {}{reading}{condition}", rule.atomic_id, rule.tier, rule.description)
}

/// The newest rule, then tier 1 if all of it fits, then the others from `cursor` on. `limit` 0 means no limit.
pub fn select<Handle>(
    mut candidates: Vec<Candidate<Handle>>,
    read: impl Fn(&Handle) -> Option<Rule>,
    limit: usize,
    budget: Budget,
    cursor: usize,
) -> Selection {
    let total = candidates.len();
    let Some(newest) = (0..total).max_by_key(|at| candidates[*at].recency) else { return Selection::default() };
    let newest = candidates.swap_remove(newest);
    candidates.sort_unstable_by_key(|candidate| (candidate.tier, Reverse(candidate.recency)));
    let limit = if limit == 0 { usize::MAX } else { limit };
    let fill = |pinned: usize| {
        let (pinned, rotating) = candidates.split_at(pinned);
        let start = cursor % rotating.len().max(1);
        let order = [&newest].into_iter().chain(pinned).chain(&rotating[start..]).chain(&rotating[..start]);
        let mut budget = budget;
        let rules = order.filter_map(|candidate| read(&candidate.handle)).take(limit);
        let rules: Vec<Rule> = rules.take_while(|rule| budget.take(&line(rule))).collect();
        let rotated = rules.len().checked_sub(1 + pinned.len())?;
        Some(Selection { rules, total, next_cursor: start + rotated })
    };
    let tier_one = candidates.partition_point(|candidate| candidate.tier == 1);
    let mut selection = (tier_one < limit).then(|| fill(tier_one)).flatten().or_else(|| fill(0)).unwrap_or_default();
    selection.rules.sort_by(|a, b| (a.tier, &a.atomic_id).cmp(&(b.tier, &b.atomic_id)));
    selection
}

impl Selection {
    /// What is left of a budget once these rules are in.
    pub fn room_left(&self, mut budget: Budget) -> Budget {
        for rule in &self.rules {
            budget.take(&line(rule));
        }
        budget
    }

    pub fn render(&self) -> Option<String> {
        let (shown, total) = (self.rules.len(), self.total);
        let rest = if shown < total {
            format!(" The other {} hold too, and are shown when relevant.", total - shown)
        } else {
            String::new()
        };
        let lines: Vec<String> = self.rules.iter().map(line).collect();
        (shown > 0).then(|| format!("{HEADING}\n{}\nShowing {shown} of {total}.{rest}", lines.join("\n")))
    }
}

/// Whether a text, given in lower case and as its words, holds one of a rule's triggers.
pub fn is_triggered(rule: &Rule, lower: &str, words: &BTreeSet<String>) -> bool {
    let in_word = |letter: char| letter.is_ascii_alphanumeric();
    rule.fingerprint.triggers.iter().map(|trigger| trigger.to_lowercase()).filter(|trigger| !trigger.is_empty()).any(
        |trigger| {
            let stands_alone = |(at, _): (usize, &str)| {
                let runs_in = trigger.starts_with(in_word) && lower[..at].ends_with(in_word);
                let runs_on = trigger.ends_with(in_word)
                    && lower[at + trigger.len()..].trim_start_matches('s').starts_with(in_word);
                !runs_in && !runs_on
            };
            words.contains(&trigger) || lower.match_indices(&trigger).any(stands_alone)
        },
    )
}

/// The few candidates that a prompt or a path is clearly about. `words` are that text's.
pub fn relevant(text: &str, words: &BTreeSet<String>, near: &[String], mut candidates: Vec<Rule>) -> Vec<Rule> {
    let lower = text.to_lowercase();
    let shares_words = |rule: &Rule| {
        let own = compare::words_of(&rule.description, &rule.fingerprint);
        own.intersection(words).count() >= own.len().min(2).max(own.len() / 3)
    };
    let is_near = |rule: &Rule| near.iter().any(|id| *id == *rule.atomic_id);
    candidates.retain(|rule| is_near(rule) || is_triggered(rule, &lower, words) || shares_words(rule));
    candidates.sort_by_key(|rule| (rule.tier, !is_near(rule)));
    candidates.truncate(MAX_LATER);
    candidates
}
