//! `verify-compliance`: logs what the reply was like, and warns of a rule file written without a look at the others.

use anyhow::Result;
use serde_json::{Value, json};

use crate::base::redact::redact;
use crate::base::text::{self, is_han};
use crate::context::rarer;
use crate::hosts::EventKind;
use crate::language::compare;
use crate::rulebook::recall;
use crate::rules::rule::Rule;
use crate::runner::Call;
use crate::store::records::Compliance;

const READ_CHARACTERS: usize = 8000;

pub fn handle(call: &mut Call) -> Result<()> {
    if !matches!(call.event.kind, EventKind::Stop { .. }) || call.event.subagent.is_some() || !call.is_first_delivery()
    {
        return Ok(());
    }
    let reply = call.event.reply().unwrap_or_default();
    let mut details = describe(call, &reply);
    let hand_written: Vec<&str> = call.session.this_turn.hand_written.iter().map(String::as_str).collect();
    if !hand_written.is_empty() && !shows_resolution(&reply) {
        details["unresolved_rule_files"] = json!(hand_written);
        call.outcome.notices.push(format!(
            "tellonce: the agent wrote {} by hand, and its reply does not show that it checked the other rules \
             (**I checked** and **Decision**). See `tellonce rule list`.",
            text::one_line(&hand_written.join(", "))
        ));
    }
    let details = details.as_object().cloned().unwrap_or_default();
    call.cx.project.compliance().append(&Compliance { details, ..call.compliance("Stop") })
}

fn describe(call: &Call, reply: &str) -> Value {
    if reply.trim().is_empty() {
        return json!({"response_empty": true});
    }
    let opening = text::clip(&redact(reply), READ_CHARACTERS);
    let lower = opening.to_lowercase();
    let words = lower
        .split(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c))
        .map(|word| word.trim_matches('.').to_owned());
    let letters: Vec<char> = lower.chars().collect();
    let pairs = letters.windows(2).filter(|pair| pair.iter().copied().all(is_han)).map(String::from_iter);
    let words: std::collections::BTreeSet<String> =
        words.filter(|word| word.len() > 1).chain(pairs).take(400).collect();
    // Only for the log, which is not worth building a lost index for.
    let keys = compare::word_keys(&words);
    let mut mentioned: Vec<Rule> =
        call.cx.rules.shelves.iter().flat_map(|shelf| rarer(shelf, &keys)).flatten().collect();
    mentioned.retain(|rule| recall::is_triggered(rule, &lower, &words));
    let chinese = reply.chars().filter(|letter| is_han(*letter)).count();
    let english = reply.chars().filter(char::is_ascii_alphabetic).count();
    let ratio =
        (chinese + english > 0).then(|| (chinese as f64 / (chinese + english) as f64 * 1000.0).round() / 1000.0);
    json!({
        "response_excerpt": text::clip(&opening, 400),
        "response_length": reply.chars().count(),
        "fp_rules_in_response": mentioned.iter().map(|rule| &rule.atomic_id).collect::<Vec<_>>(),
        "lang_ratio": {"chinese_chars": chinese, "english_letters": english, "chinese_ratio": ratio},
    })
}

/// Whether the last `**I checked**` line is complete, and a complete `**Decision**` line comes next.
fn shows_resolution(reply: &str) -> bool {
    let Some((_, rest)) = reply.rsplit_once("**I checked**") else { return false };
    let mut lines = rest.lines().filter(|line| !line.trim().is_empty());
    let lists_candidates = lines
        .next()
        .and_then(|line| line.split_once("candidates considered"))
        .is_some_and(|(_, list)| list.contains('[') && list.contains(']'));
    let decision = lines
        .next()
        .and_then(|line| line.split_once("**Decision**"))
        .map(|(_, decision)| decision.trim_start_matches([':', ' ']));
    let is_reasoned = |decision: &str| {
        ["NOOP", "UPDATE", "SUPERSEDE", "NEW"].iter().any(|word| decision.starts_with(word))
            && decision.contains("because")
    };
    lists_candidates && decision.is_some_and(is_reasoned)
}

#[cfg(test)]
mod tests {
    use super::shows_resolution;

    #[test]
    fn only_an_adjacent_and_complete_last_pair_counts() {
        let checked = "**I checked**: tools, candidates considered = [tool-pref-001]";
        let decision = "**Decision**: NEW — because it is unrelated";
        assert!(shows_resolution(&format!("Done.\n{checked}\n\n{decision}")));
        assert!(!shows_resolution(&format!("{checked}\nAn aside.\n{decision}")));
        assert!(!shows_resolution(&format!("{checked}\n{decision}\n{checked}\n**Decision**: NEW")));
    }
}
