//! Which of the compiler's checks to trust for a line of a file.
//!
//! The compiler is made for a correction, where every word is about the rule. An instruction file is full of
//! sentences that only touch on something checkable, so a check is kept only if it accounts for nearly the whole line.

use super::cues::{self, has, opens, prose, without};
use super::extract::{Instruction, is_firm};
use super::narrow;
use crate::check::{Check, Fingerprint, Kind, gate};
use crate::notice::topic_words;
use crate::redact::MARK;
use crate::rulebook::Draft;

const MAX_WORDS: usize = 16;
const MAX_HAN: usize = 40;
/// Words of the line that the check says nothing of: "use uv instead of pip for *dependency management*".
const MAX_UNEXPLAINED: usize = 2;

/// `limits` are the folder or the globs that the file holds for.
pub fn fingerprint(instruction: &Instruction, limits: &[String]) -> Option<Fingerprint> {
    let order = without_reason(instruction.core.as_deref()?)?;
    let words = prose(order);
    let is_long = words.split(' ').count() > MAX_WORDS || words.chars().filter(is_han).count() > MAX_HAN;
    if is_long || has("soft", &words) || order.contains(MARK) || has_aside(order) {
        return None;
    }
    let compiled = |text: &str| Some(Draft::from_text(text).ok().filter(Draft::has_checks)?.fingerprint);
    let bare = compiled(order)?;
    // The sentences after it may say what to do instead.
    let whole = compiled(&instruction.text).filter(|whole| whole.checks == bare.checks);
    let fingerprint = without_strays(whole.unwrap_or(bare), order)?;
    // "Run the tests with `uv run pytest -x`" shows one way, and forbids no other.
    let overreaches = |check: &Check| match &check.kind {
        Kind::Command(_) if has("contrast", &words) || has("never", &words) => false,
        Kind::Command(it) if it.except.is_empty() && it.require.is_empty() => {
            it.prefer.is_empty() && !has("banned", &words)
        }
        Kind::Command(_) => !is_firm(&words),
        _ => false,
    };
    let only_shows_how = !has("ask", &words) && fingerprint.checks.iter().any(overreaches);
    // Of several checks from one line, one often rests on a word that only qualifies another.
    let is_hedged =
        opens("avoid", &words) || has("narrows", &words) || opens("condition", &words) && !has("before", &words);
    let allowed = if is_hedged || fingerprint.checks.len() > 1 { 0 } else { MAX_UNEXPLAINED };
    if only_shows_how || bans_a_common_word(order, &words, &fingerprint) || unexplained(&words, &fingerprint) > allowed
    {
        return None;
    }
    if limits.is_empty() { Some(fingerprint) } else { narrow::within(limits, &fingerprint) }
}

/// Up to the dash or the "because". `None` if what follows takes some of it back.
fn without_reason(sentence: &str) -> Option<&str> {
    let outside_code = |at: &usize| sentence[..*at].matches('`').count().is_multiple_of(2);
    let explains = |at: &usize| {
        let rest = &sentence[*at..];
        [" - ", " — ", " – ", " -- "].iter().any(|dash| rest.starts_with(dash))
            || opens("reason", &prose(rest.trim_start_matches('，')))
    };
    let gaps = sentence.match_indices([' ', '，']).map(|(at, _)| at).filter(outside_code).filter(explains);
    let Some(at) = gaps.into_iter().find(|at| super::extract::is_instruction(&prose(&sentence[..*at]))) else {
        return Some(sentence);
    };
    (!has("exception", &prose(&sentence[at..]))).then(|| sentence[..at].trim_end_matches(','))
}

/// Whether it only mentions some of what it names: in brackets that explain, or after a colon as where to read on.
fn has_aside(order: &str) -> bool {
    let explains = |aside: &str| {
        aside.contains('`') && !["never", "contrast", "exception"].iter().any(|key| opens(key, &prose(aside)))
    };
    let in_brackets = order.split(" (").skip(1).filter_map(|rest| rest.split(')').next()).any(explains);
    let points_on = order.split_once(": `").is_some_and(|(before, _)| !opens("condition", &prose(before)));
    in_brackets || points_on
}

fn is_han(letter: &char) -> bool {
    ('\u{2e80}'..='\u{9fff}').contains(letter)
}

/// "No bare `as`" is about one use of a word, and "verify nothing broke" forbids no program.
fn bans_a_common_word(order: &str, words: &str, fingerprint: &Fingerprint) -> bool {
    let is_short_word = |code: &str| code.len() <= 2 && code.chars().all(char::is_alphabetic);
    fingerprint.checks.iter().any(|check| match &check.kind {
        Kind::Content(_) => order.split('`').skip(1).step_by(2).any(is_short_word),
        Kind::Command(it) => {
            !it.forbid.is_empty() && has("purpose", words) && !has("never", words) && !has("contrast", words)
        }
        _ => false,
    })
}

fn unexplained(words: &str, fingerprint: &Fingerprint) -> usize {
    let said = topic_words(&format!("{} {}", fingerprint.describe(), fingerprint.triggers.join(" ")));
    let plain = without(&["never", "always", "duty", "verb", "contrast", "lead", "reply", "finish", "plain"], words);
    topic_words(&plain).iter().filter(|word| !said.contains(word) && !word.chars().any(|c| is_han(&c))).count()
}

/// Drops the checks on something that the sentence does not speak of: replies, messages, a command, a turn's end.
pub fn without_strays(mut fingerprint: Fingerprint, sentence: &str) -> Option<Fingerprint> {
    let words = cues::prose(&sentence.replace('`', ""));
    let is_named = |command: &String| command.starts_with('@') || words.contains(&command.to_lowercase());
    fingerprint.checks.retain(|check| match &check.kind {
        Kind::Reply(_) => has("reply", &words),
        Kind::Commit(_) => has("message", &words),
        // To wait for a command that nobody named would never end.
        Kind::Order(order) if !order.require.iter().all(is_named) => false,
        Kind::Order(order) if order.before.is_empty() => has("finish", &words),
        _ => true,
    });
    let kept = fingerprint.clone();
    fingerprint.examples.block.retain(|example| gate::play(&kept, &[], &example.0).is_some());
    (!fingerprint.checks.is_empty() && gate::test_examples(&fingerprint).is_ok()).then_some(fingerprint)
}
