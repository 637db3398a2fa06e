//! Which of the compiler's checks to trust for a line of a file.
//!
//! The compiler is made for a correction, where every word is about the rule. An instruction file is full of
//! sentences that only touch on something checkable, so a check is kept only if it accounts for the whole line, and
//! its section gives no reason to think that it holds only there.

use super::cues::{self, has, opens, prose, without};
use super::extract::{Instruction, is_firm};
use super::narrow;
use crate::base::redact::MARK;
use crate::base::text::is_ideograph;
use crate::language::compile;
use crate::language::notice::topic_words;
use crate::rulebook::Draft;
use crate::rules::check::{Check, Fingerprint, Kind, Parts, Role, Tests, gate};

const MAX_WORDS: usize = 16;
const MAX_HAN: usize = 40;

/// `limits` are the folder or the globs that the file holds for.
pub fn fingerprint(instruction: &Instruction, limits: &[String]) -> Option<Fingerprint> {
    let order = without_remark(without_reason(instruction.core.as_deref()?)?);
    let words = prose(order);
    let is_long = words.split(' ').count() > MAX_WORDS || words.matches(is_ideograph).count() > MAX_HAN;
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
    let is_doubtful = |check: &Check| is_a_guess(check, order, &words) || is_local(check, &instruction.section, &words);
    if only_shows_how
        || is_conditional(order, &words, &fingerprint)
        || fingerprint.checks.iter().any(is_doubtful)
        || says_more(&words, &fingerprint)
        || compile::has_idle_name(order)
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

/// Without a closing bracket that only explains: "never run `make all` (takes an hour)".
fn without_remark(order: &str) -> &str {
    let Some((said, remark)) = order.trim_end_matches('.').strip_suffix(')').and_then(|it| it.rsplit_once(" (")) else {
        return order;
    };
    let words = prose(remark);
    let explains = words.split(' ').next().is_some_and(|verb| verb.ends_with('s')) && words.contains(' ');
    let limits = ["never", "contrast", "exception"].iter().any(|key| has(key, &words)) || words.contains('_');
    if explains && !limits { said } else { order }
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

/// Whether a check rests on a reading that the line does not spell out.
fn is_a_guess(check: &Check, order: &str, words: &str) -> bool {
    let code = || order.split('`').skip(1).step_by(2);
    let sets_sides = has("never", words) || has("contrast", words) || has("banned", words);
    match &check.kind {
        // "Always use `t.TempDir()`" does not ask for it in every file.
        Kind::Content(it) if !it.require.is_empty() => !has("every", words),
        // "No bare `as`" and "don't use `new`" are about one use of a word, in one language.
        Kind::Content(_) => {
            let is_bare_word = |code: &str| code.chars().all(|c| c.is_ascii_lowercase());
            code().any(|code| is_bare_word(code) && check.describe().contains(&format!(r"`\b{code}\b`")))
        }
        Kind::Command(it) => {
            let program = |pattern: &String| pattern.split(' ').next().unwrap_or_default().to_owned();
            // A word in backticks may as well be a function or a script's name, unless it is run or given arguments.
            let is_run = cues::find("run", words).is_some_and(|cue| words[cue.at.end..].trim_start().starts_with('_'));
            let is_program = |name: String| {
                is_run || compile::is_program(&name) || code().any(|code| code.contains(&format!("{name} ")))
            };
            // In "must pass `black`, `flake8`" a list reads like a choice.
            let is_named = |name: String| order.split(|c: char| !c.is_alphanumeric()).any(|word| word == name);
            // "Verify nothing broke" forbids no program.
            let is_purpose = has("purpose", words) && !it.forbid.is_empty();
            !it.forbid.iter().filter(|it| !it.starts_with('@')).map(program).all(is_program)
                || (!sets_sides && !has("ask", words) && (is_purpose || it.forbid.iter().map(program).any(is_named)))
                // A command with a placeholder shows a form, for the case at hand.
                || (!it.require.is_empty() && order.contains('<'))
        }
        // "Use `wrangler.jsonc`, not `.toml`" is about one file.
        Kind::Path(it) => opens("habit", words) && it.forbid.iter().any(|glob| glob.starts_with("*.")),
        _ => false,
    }
}

/// Whether the line holds only in a case, or in a place, that the checks do not know of.
fn is_conditional(order: &str, words: &str, fingerprint: &Fingerprint) -> bool {
    let checks = serde_json::json!(fingerprint.checks).to_string();
    let mut folders = order.split('`').skip(1).step_by(2).filter(|code| code.ends_with('/') && !code.contains(' '));
    has("narrows", &without(&["asked"], words)) || folders.any(|it| !checks.contains(it.trim_matches(['.', '/'])))
}

/// Whether a line may hold only for what its section is about: "use `Padding`, never `Margin`" under "Dialogs".
fn is_local(check: &Check, section: &str, words: &str) -> bool {
    let general = ["general", "never", "banned", "always", "wanted", "ask", "label", "filler"];
    let is_general = without(&general, section).is_empty();
    let is_of_process = without(&[&general[..], &["process"]].concat(), section).is_empty();
    match &check.kind {
        Kind::Content(it) if it.tests == Some(Tests::Only) => !is_of_process,
        Kind::Content(_) | Kind::Reply(_) => !is_general,
        Kind::Path(it) if it.forbid.is_empty() => !is_general,
        Kind::Path(_) | Kind::Command(_) => !is_of_process && !has("never", words),
        Kind::Commit(_) => false,
        _ => !is_of_process,
    }
}

/// Whether the line has a word that the checks say nothing of, and that may narrow it.
fn says_more(words: &str, fingerprint: &Fingerprint) -> bool {
    // Of several different demands from one line, one often rests on a word that only qualifies another.
    let demands: Vec<_> = fingerprint.checks.iter().map(Check::parts).collect();
    let are_alike =
        |pair: &[Parts]| [Role::Forbid, Role::Require].iter().all(|it| pair[0].list(*it) == pair[1].list(*it));
    let is_one_demand = demands.windows(2).all(are_alike);
    let triggers = if is_one_demand { fingerprint.triggers.join(" ") } else { String::new() };
    let said = topic_words(&format!("{} {triggers}", fingerprint.describe()));
    let mut plain = vec!["never", "always", "duty", "verb", "contrast", "lead", "reply", "finish", "asked", "plain"];
    let chooses_tool = |check: &Check| matches!(&check.kind, Kind::Command(it) if !it.prefer.is_empty());
    plain.extend(fingerprint.checks.iter().all(|check| matches!(check.kind, Kind::Commit(_))).then_some("message"));
    plain.extend(fingerprint.checks.iter().all(chooses_tool).then_some("job"));
    topic_words(&without(&plain, words)).iter().any(|word| !said.contains(word) && !word.contains(is_ideograph))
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
