//! Flags and variables that a command must have, or must not have.

use super::shell::{command_of, instance, pattern, spellings, split_flags, starts_with, unwrapped, with_flag};
use super::{Draft, set, shell};
use crate::language::compile::cue::Cue::*;
use crate::language::compile::read::{Passage, Sense, Stance, Word};
use crate::language::compile::vocabulary::{Kind, is_listed, names};
use crate::rules::check::CommandCheck;

pub fn drafts(passage: &Passage, spoken_for: &mut Vec<usize>) -> Vec<Draft> {
    let mut drafts = Vec::new();
    let mut forbidden = Vec::new();
    for word in &passage.words {
        let is_main = word.frame.is_none();
        match (word.sense, word.stance) {
            (Some(Sense::Flag), Stance::Banned) if word.frame == Some(Without) => {
                drafts.extend(required_flag(passage, word, spoken_for));
            }
            (Some(Sense::Flag), Stance::Banned) if is_main => {
                forbidden.extend(forbidden_flag(passage, word, spoken_for))
            }
            (Some(Sense::Flag), Stance::Wanted) if is_main && is_demand(passage, word) => {
                drafts.extend(required_flag(passage, word, spoken_for));
            }
            (Some(Sense::Command), Stance::Wanted) if is_main => {
                drafts.extend(flags_in_line(passage, word, spoken_for))
            }
            (Some(Sense::Term(Kind::Action)), Stance::Wanted) if is_main => drafts.extend(named_flag(passage, word)),
            _ => {}
        }
    }
    drafts.extend(forbidding(passage, &forbidden));
    drafts
}

/// A flag that is offered in place of another is not thereby required.
fn is_demand(passage: &Passage, flag: &Word) -> bool {
    let replaces = passage.with_stance(Stance::Banned).any(|other| {
        let is_forced = other.meant(Kind::Action).is_some_and(|action| action.value("command").is_none());
        is_forced || other.means(Sense::Flag) || (other.means(Sense::Command) && other.text.contains(" -"))
    });
    // "It can be called with RESET=1" asks for nothing.
    let is_optional = passage.clause(flag).any(|word| is_listed("modals of leave", &word.folded()));
    !replaces && !is_optional && flag.preposition != Some(Outside)
}

/// The words that name the commands to which a flag belongs.
fn owners<'a>(passage: &'a Passage, flag: &Word) -> Vec<&'a Word> {
    let is_owner = |word: &Word| !word.means(Sense::Name) && !owner_commands(word).is_empty();
    let mut owners = passage.nearest(flag, is_owner);
    if owners.iter().any(|owner| owner.means(Sense::Command)) {
        owners.retain(|owner| owner.means(Sense::Command) || owner.runnable);
    }
    owners
}

fn owner_commands(word: &Word) -> Vec<String> {
    let Some(action) = word.meant(Kind::Action) else {
        return command_of(word).iter().flat_map(|line| spellings(unwrapped(&split_flags(line).0))).collect();
    };
    let key = ["command", "for", "run"].into_iter().find(|key| action.value(key).is_some());
    key.into_iter().flat_map(|key| action.list(key)).map(str::to_owned).collect()
}

/// The commands for a flag, if the sentence is understood. Empty if the user names none and none is usual.
fn commands_for(passage: &Passage, flag: &Word, spoken_for: &mut Vec<usize>) -> Option<Vec<String>> {
    let owners = owners(passage, flag);
    let name = flag.text.split(['=', ' ']).next().unwrap_or_default();
    let usual: Vec<String> = names("flag owners").list(name).map(str::to_owned).collect();
    // In "curl -k or --insecure" the command with its own flag is a ban of its own.
    let is_second = passage.previous(flag).is_some_and(|lead| lead.is(Or));
    spoken_for.extend(
        owners
            .iter()
            .filter(|owner| owner.clause == flag.clause && !(is_second && owner.text.contains(" -")))
            .map(|owner| owner.index),
    );
    let handled = |word: &Word| {
        let is_owner = owners.iter().any(|owner| owner.index == word.index);
        is_owner || word.means(Sense::Flag) || word.means(Sense::Number) || word.means(Sense::Term(Kind::Action))
    };
    if !passage.is_understood(flag, handled) {
        return None;
    }
    let is_near = owners.iter().any(|owner| owner.sentence == flag.sentence);
    let named: Vec<String> = owners.iter().flat_map(|owner| owner_commands(owner)).collect();
    // "--frozen-lockfile with pnpm" is about `pnpm install`, and not about every call of pnpm.
    let agreed =
        usual.iter().filter(|command| named.iter().any(|own| starts_with(command, own) || own.starts_with('{')));
    let agreed: Vec<String> = agreed.cloned().collect();
    Some(
        [agreed, if is_near || usual.is_empty() { named } else { usual }]
            .into_iter()
            .find(|found| !found.is_empty())
            .unwrap_or_default(),
    )
}

/// Pairs of a command and a flag that it must not have.
fn forbidden_flag(passage: &Passage, flag: &Word, spoken_for: &mut Vec<usize>) -> Vec<(String, String)> {
    let Some(mut commands) = commands_for(passage, flag, spoken_for) else { return Vec::new() };
    // A short flag means something else to every program.
    if commands.is_empty() && (flag.text.starts_with("--") || !flag.text.starts_with('-')) {
        commands.push("*".to_owned());
    }
    commands
        .into_iter()
        .filter(|command| !command.starts_with('@'))
        .map(|command| (command, pattern(&flag.text)))
        .collect()
}

fn forbidding(passage: &Passage, pairs: &[(String, String)]) -> Option<Draft> {
    let (command, flag) = pairs.first()?;
    let forbid = set(pairs.iter().map(|(command, flag)| with_flag(command, flag)));
    let offered = passage.with_stance(Stance::Wanted).find(|word| word.means(Sense::Flag));
    let check = CommandCheck { forbid, ..CommandCheck::default() };
    let draft = Draft::new(check, shell(&instance(&with_flag(command, flag))), shell(&instance(command)));
    Some(Draft { instead: offered.map(|word| format!("Use `{}`", word.text)), literal: true, ..draft })
}

fn required_flag(passage: &Passage, flag: &Word, spoken_for: &mut Vec<usize>) -> Option<Draft> {
    let commands = commands_for(passage, flag, spoken_for)?;
    let is_choice = passage.clause(flag).any(|word| word.is(Or) && word.text != ",");
    let flags = passage.clause(flag).filter(|word| word.means(Sense::Flag) && (is_choice || word.index == flag.index));
    let flags: Vec<String> = flags.map(|word| word.text.clone()).collect();
    claim_bare_forms(passage, &commands, spoken_for);
    requiring(commands, &flags)
}

/// "Always `cargo build --locked`", and "`git pull --rebase`, never plain `git pull`".
fn flags_in_line(passage: &Passage, word: &Word, spoken_for: &mut Vec<usize>) -> Vec<Draft> {
    let Some((command, flags)) = command_of(word).map(|line| split_flags(&line)) else { return Vec::new() };
    let banned: Vec<String> = passage.with_stance(Stance::Banned).filter_map(command_of).collect();
    let is_ordered = passage.sentence(word).any(|other| other.is_any(&[Before, After, First]));
    let is_standing = passage.is_standing(word) && banned.is_empty();
    let handled = |other: &Word| other.means(Sense::Term(Kind::Action)) || other.preposition == Some(For);
    let applies = banned.contains(&command) || (is_standing && passage.is_understood(word, handled));
    // "Snapshots are only updated by `jest -u`" does not ask for the flag on every run.
    let is_refused =
        |flag: &String| passage.with_stance(Stance::Banned).any(|other| other.text.split(' ').any(|part| part == flag));
    if flags.is_empty()
        || flags.iter().any(is_refused)
        || is_ordered
        || !applies
        || (passage.clause_has(word, Edit) && !banned.contains(&command))
    {
        return Vec::new();
    }
    let usual =
        flags.iter().flat_map(|flag| names("flag owners").list(flag)).filter(|usual| starts_with(usual, &command));
    let commands = Some(usual.map(str::to_owned).collect::<Vec<_>>())
        .filter(|usual| !usual.is_empty())
        .unwrap_or_else(|| vec![pattern(&command)]);
    claim_bare_forms(passage, &commands, spoken_for);
    flags.into_iter().filter_map(|flag| requiring(commands.clone(), &[flag])).collect()
}

/// "Never a plain `git pull`" adds nothing to a rule that requires a flag of it.
fn claim_bare_forms(passage: &Passage, commands: &[String], spoken_for: &mut Vec<usize>) {
    let is_bare_form = |word: &&Word| command_of(word).is_some_and(|line| commands.contains(&line));
    spoken_for.extend(passage.words.iter().filter(is_bare_form).map(|word| word.index));
}

/// "Sign off your commits."
fn named_flag(passage: &Passage, word: &Word) -> Option<Draft> {
    let action = word.term(Kind::Action).filter(|action| action.value("for").is_some())?;
    let names_flag = passage.words.iter().any(|other| other.means(Sense::Flag));
    let is_understood = passage.is_understood(word, |other| other.means(Sense::Term(Kind::Action)));
    let flags = [action.value("require")?.to_owned()];
    requiring(action.list("for").map(str::to_owned).collect(), &flags).filter(|_| is_understood && !names_flag)
}

fn requiring(commands: Vec<String>, flags: &[String]) -> Option<Draft> {
    let line = match commands.first()?.as_str() {
        "@tests" => "pytest".to_owned(),
        "@build" => "cargo build".to_owned(),
        command => instance(command),
    };
    let flag = flags.first()?;
    let equivalents = flags.iter().flat_map(|flag| names("as good as").list(flag)).map(str::to_owned);
    let require = set(flags.iter().map(|flag| pattern(flag)).chain(equivalents));
    let check = CommandCheck { subject: set(commands), require, ..CommandCheck::default() };
    let draft = Draft::new(check, shell(&line), shell(&with_flag(&line, flag)));
    Some(Draft { instead: Some(format!("Add `{flag}`")), literal: true, ..draft })
}
