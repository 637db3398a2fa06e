//! The bans that follow from a wish, with none stated.

use super::Ban;
use super::stated::action_ban;
use super::wrappers::{contained_program, through_wrapper, wraps};
use crate::base::table::items;
use crate::language::compile::cue::Cue::*;
use crate::language::compile::lower::shell::{instance, pattern, starts_with};
use crate::language::compile::read::{Passage, Sense, Word};
use crate::language::compile::vocabulary::{self, Kind, names};

/// What a wish rules out unsaid: "always use pnpm" rules out npm, and "always use `bundle exec rspec`" bare rspec.
pub(super) fn implied_ban(passage: &Passage, word: &Word) -> Option<Ban> {
    if let Some(opposite) = word.meant(Kind::Action).and_then(|action| action.value("opposite")) {
        return action_ban(vocabulary::term(Kind::Action, opposite)?, word);
    }
    let is_standing = passage.is_standing(word) || word.verb == Some(Use);
    let is_ordered = passage.sentence(word).any(|other| other.is_any(&[Before, After, First, If]));
    let is_chosen = word.verb == Some(Use)
        || word.preposition.is_some()
        || passage.clause(word).any(|other| other.is_any(&[With, Only]));
    let handled =
        |other: &Word| other.frame.is_none() && other.preposition != Some(In) && other.preposition != Some(On);
    if !word.means(Sense::Command) || !is_standing || is_ordered || !passage.is_understood(word, handled) {
        return None;
    }
    let line = through_wrapper(passage, word)?;
    let wrapper = line.match_indices(' ').map(|(at, _)| at).find(|&at| wraps(&line[..at]));
    let program = line.split(' ').next()?.trim_start_matches("./");
    let patterns: Vec<String> = if line.starts_with("docker") && wrapper.is_some() {
        contained_program(&line).into_iter().map(pattern).collect()
    } else if let Some(end) = wrapper {
        line[end..].split_whitespace().take(1).map(pattern).collect()
    } else if let Some(name) = program.strip_prefix("bin/").or_else(|| program.strip_prefix("vendor/bin/")) {
        vec![pattern(name)]
    } else if let Some((_, rivals)) =
        names("exclusive rivals").entries().find(|(tool, _)| is_chosen && is_choice_of(tool, &line))
    {
        items(rivals).map(str::to_owned).collect()
    } else if is_chosen
        && passage.clause(word).any(|other| other.term(Kind::Action).is_some_and(|job| job.name == "tests"))
    {
        // "Tests are run with `just test`."
        names("test runners").list("names").filter(|runner| !starts_with(&line, runner)).map(str::to_owned).collect()
    } else {
        Vec::new()
    };
    Some(Ban { does: instance(patterns.first()?), patterns, ..Ban::default() })
}

/// "Use pnpm" and "use `pnpm add`" choose the tool, but "use `pnpm lint`" only names a script.
fn is_choice_of(tool: &str, line: &str) -> bool {
    line.trim_start_matches("./").strip_prefix(tool).is_some_and(|rest| matches!(rest, "" | " add" | " install"))
}
