//! Commands that must not run, and what to run in their place.

mod implied;
mod stated;
mod wrappers;

use implied::implied_ban;
use stated::stated_ban;
use wrappers::{in_environments, overlaps, through_wrapper, wraps};

use super::shell::{command_of, instance, mention, on_branch, pattern, spellings, starts_with};
use super::{Draft, set, shell};
use crate::language::compile::cue::Cue::*;
use crate::language::compile::read::{Passage, Sense, Stance, Word};
use crate::language::compile::vocabulary::names;
use crate::rules::check::{Check, CommandCheck, When};

/// One thing that must not run.
#[derive(Default)]
struct Ban {
    patterns: Vec<String>,
    except: Vec<String>,
    when: When,
    does: String,
    spares: Option<String>,
    /// The patterns are the user's own words.
    literal: bool,
}

pub fn drafts(passage: &Passage, spoken_for: &[usize]) -> Vec<Draft> {
    let is_free = |word: &&Word| !spoken_for.contains(&word.index);
    let wanted = alternatives(passage);
    let banned = passage.with_stance(Stance::Banned).filter(is_free);
    let mut bans: Vec<Ban> = banned.filter_map(|word| stated_ban(passage, word, &wanted)).collect();
    let names_a_ban = passage.with_stance(Stance::Banned).any(|word| command_of(word).is_some());
    if !names_a_ban {
        bans.extend(passage.with_stance(Stance::Wanted).filter(is_free).filter_map(|word| implied_ban(passage, word)));
    }
    bans.sort_by(|a, b| a.patterns.cmp(&b.patterns));

    let mut drafts: Vec<Draft> = Vec::new();
    for group in bans.chunk_by(|a, b| a.when == b.when) {
        drafts.extend(draft(passage, group, &wanted));
    }
    drafts
}

/// The commands that the user offers. "Run X before Y" and "fix it with X" offer nothing in place of a ban.
fn alternatives(passage: &Passage) -> Vec<String> {
    let is_offered = |word: &&Word| word.means(Sense::Command) || word.means(Sense::Name);
    let lines =
        passage.with_stance(Stance::Wanted).filter(is_offered).filter_map(|word| through_wrapper(passage, word));
    let banned: Vec<String> = passage.with_stance(Stance::Banned).filter_map(command_of).collect();
    lines.filter(|line| !banned.contains(line)).filter_map(|line| spellings(&line).into_iter().next()).collect()
}

fn draft(passage: &Passage, bans: &[Ban], wanted: &[String]) -> Option<Draft> {
    let mut forbid = set(bans.iter().flat_map(|ban| ban.patterns.clone()));
    let mut except: Vec<String> = bans.iter().flat_map(|ban| ban.except.clone()).collect();
    except.extend(forbid.iter().flat_map(|pattern| names("read only").list(pattern)).map(str::to_owned));
    except.extend(forbid.iter().flat_map(|program| in_environments(program, wanted)));

    let excused =
        passage.excused().filter_map(command_of).filter(|line| !forbid.iter().any(|own| starts_with(own, line)));
    let excused: Vec<String> = excused.collect();
    let overlaps = |line: &&String| forbid.iter().any(|forbidden| overlaps(forbidden, line));
    except.extend(wanted.iter().chain(&excused).filter(overlaps).map(|line| pattern(line)));
    let offered_flags = passage.excused().chain(passage.with_stance(Stance::Wanted));
    for flag in offered_flags.filter(|word| word.means(Sense::Flag)) {
        except.push(pattern(&flag.text));
    }
    // An exception that is as wide as a pattern takes its place: force-with-lease under "no force push".
    forbid.retain(|own| !except.iter().any(|wide| wide == own || own.ends_with(&format!(" {wide}"))));

    let is_whole = |line: &&String| !wraps(line) || wanted.len() == 1;
    let mut prefer = set(wanted.iter().filter(is_whole).map(|line| pattern(line)));
    // A check with a preference leaves containers alone, which is what "not on the host" asks for.
    if prefer.is_empty()
        && passage.words.iter().any(|word| word.preposition == Some(On) && word.text.starts_with("host"))
    {
        prefer.push("docker".to_owned());
    }
    let first = bans.first().filter(|_| !forbid.is_empty())?;
    let instead = (!prefer.is_empty()).then(|| format!("Use `{}`", prefer.join("` or `")));
    let kind = CommandCheck { forbid, except: set(except), prefer, ..CommandCheck::default() };
    let check = Check { when: first.when.clone(), ..kind.into() };
    let spared = first.spares.clone().unwrap_or_else(|| mention(&first.does));
    let mut draft = Draft::new(check, shell(&situated(first)), shell(&spared));
    draft.block.extend(bans[1..].iter().map(|ban| shell(&situated(ban))));
    draft.recommended = wanted.iter().chain(&excused).map(|line| shell(line)).collect();
    if first.when != When::default() {
        draft.recommended.clear();
    }
    Some(Draft { instead, literal: bans.iter().all(|ban| ban.literal), ..draft })
}

/// The line of a ban, on the branch and in the folder where the ban holds.
fn situated(ban: &Ban) -> String {
    let branch = ban.when.branch.first().map(|branch| instance(branch));
    let branch = branch.or_else(|| ban.when.not_branch.first().map(|_| "topic".to_owned()));
    let folder = ban.when.folder.first().map(|folder| format!("cd {} && ", folder.trim_start_matches('/')));
    let line = branch.map_or(ban.does.clone(), |branch| on_branch(&ban.does, &branch));
    folder.unwrap_or_default() + &line
}
