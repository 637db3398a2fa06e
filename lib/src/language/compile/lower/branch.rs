//! What new branches must be called.

use super::shell::pattern;
use super::{Draft, set, shell};
use crate::language::compile::cue::Cue::*;
use crate::language::compile::read::{Passage, Stance, Word};
use crate::language::compile::vocabulary::{Kind, term};
use crate::rules::check::CommandCheck;

/// "Branch names start with feat/ or fix/."
pub fn draft(passage: &Passage, spoken_for: &mut Vec<usize>) -> Option<Draft> {
    let creation = term(Kind::Action, "create branch")?;
    let creates = |word: &Word| word.term(Kind::Action).is_some_and(|action| action.name == creation.name);
    let branch = passage.words.iter().find(|word| word.is(Branch) || creates(word))?;
    let is_about_names = passage.words.iter().any(|word| word.is_any(&[Start, Name, Like]));
    let is_refused = |word: &Word| word.stance == Stance::Banned && word.frame.is_none();
    let is_prefix = |word: &&Word| word.index > branch.index && word.text.contains('/') && !word.text.contains(' ');
    let prefixes: Vec<&Word> = passage.words.iter().filter(is_prefix).filter(|word| !is_refused(word)).collect();
    // One whole name is only a sample, and does not say that its prefix is the only one.
    let is_pattern =
        |word: &&Word| word.text.ends_with(['/', '*']) || word.text.contains(['<', '{']) || word.text.ends_with("...");
    if !is_about_names || !prefixes.iter().any(is_pattern) {
        return None;
    }
    spoken_for.extend(prefixes.iter().map(|word| word.index));
    let starts = set(prefixes.iter().filter_map(|word| word.text.split('/').next()));
    if starts.iter().any(|start| start.is_empty() || start.contains(['<', '{'])) {
        return None;
    }
    let commands = set(creation.list("forbid"));
    let except = set(creation.list("except"));
    let require = commands.iter().flat_map(|command| {
        starts.iter().map(move |start| format!("{} {}/*", command.trim_end_matches(" *"), pattern(start)))
    });
    let check = CommandCheck { require: set(require), subject: commands, except, ..CommandCheck::default() };
    let draft = Draft::new(check, shell("git switch -c topic"), shell(&format!("git switch -c {}/topic", starts[0])));
    Some(Draft { instead: Some(format!("Start the name with {}/", starts.join("/ or "))), ..draft })
}
