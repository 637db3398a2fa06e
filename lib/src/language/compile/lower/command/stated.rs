//! The bans that the user states: "never run pip", "don't force push".

use super::Ban;
use super::wrappers::overlaps;
use crate::base::table::Section;
use crate::language::compile::cue::Cue::*;
use crate::language::compile::lower::shell::{command_of, instance, pattern, spellings, unwrapped};
use crate::language::compile::lower::{files, set};
use crate::language::compile::read::{Passage, Sense, Stance, Word, are_rivals};
use crate::language::compile::vocabulary::{self, Kind, is_listed, names};
use crate::rules::check::When;

pub(super) fn stated_ban(passage: &Passage, word: &Word, wanted: &[String]) -> Option<Ban> {
    let mut ban = match word.meant(Kind::Action) {
        Some(action) => action_ban(action, word)?,
        None => typed_ban(word, wanted)?,
    };
    let is_whole = |other: &Word| other.index < word.index && is_listed("wholes", &other.folded());
    if ban.patterns.iter().any(|own| own.starts_with('@')) && passage.clause(word).any(is_whole) {
        return None;
    }
    let parts = parts_for_jobs(passage, word, wanted);
    if let Some(first) = parts.first() {
        (ban.does, ban.patterns) = (first.clone(), parts);
    }
    let has_rival = passage.with_stance(Stance::Wanted).any(|other| are_rivals(word, other));
    let is_contrast =
        !wanted.is_empty() && !passage.clause(word).any(|other| other.is_any(&[Edit, Delete, Mention, Write]));
    let runs_it = matches!(word.verb, None | Some(Run | Use | Have | Place | Read | Start))
        || (word.verb == Some(Track) && !word.means(Sense::Command))
        || word.preposition == Some(With)
        || is_contrast
        || (has_rival
            && matches!(word.verb, Some(Edit | Delete | Create))
            && passage.previous(word).is_some_and(|lead| lead.is_any(&[Instead, Not])))
        || (word.runnable
            && passage.previous(word).is_some_and(|lead| lead.is(Leave))
            && passage.clause_has(word, Banned))
        || (word.runnable && passage.previous(word).is_some_and(|lead| is_listed("meddling verbs", &lead.folded())))
        || word.meant(Kind::Action).is_some_and(|action| {
            action.value("command").is_none()
                || !passage
                    .clause(word)
                    .any(|other| other.is_any(&[Edit, Delete, Write, Mention, Say]) && !other.is(Leave))
        });
    // "Use jq for JSON, not grep" leaves grep its other uses.
    let has_purpose =
        passage.sentence(word).any(|other| other.preposition == Some(For) && (other.may_name() || other.is(File)))
            || (word.text.contains(' ') && passage.next(word).is_some_and(|next| next.is(To)));
    if has_purpose && !has_rival && is_listed("general purpose", &word.text) {
        return None;
    }
    // "Don't add X to commits" is not about committing, but "never install with pip" is about pip.
    let is_only_object = passage.clause(word).all(|other| other.runnable || other.is(Install) || other.sense.is_none());
    let is_object = word.preposition.is_none()
        || (word.runnable
            && matches!(word.preposition, Some(With | For | To))
            && (is_only_object || !wanted.is_empty() || (word.preposition == Some(With) && word.text.contains(" -"))));
    // "Docker as root" is neither of the two alone.
    let is_manner = |first: &Word, second: &Word| {
        first.runnable && second.meant(Kind::Action).is_some_and(|action| action.value("forbid").is_some())
    };
    let is_compound = passage.next(word).is_some_and(|next| is_manner(word, next))
        || passage.previous(word).is_some_and(|lead| is_manner(lead, word));
    // "Never create tags or push them."
    let shares_object = passage.previous(word).is_some_and(|lead| lead.is(Or))
        && passage.next(word).is_some_and(|next| next.is(Pronoun));
    if !runs_it || !is_object || is_compound || shares_object {
        return None;
    }
    // Without a contrast, an unknown word after "don't use" is more likely prose than a program.
    if word.means(Sense::Name) && !word.marked && word.verb != Some(Run) && wanted.is_empty() {
        return None;
    }
    let takes_branch = ban.patterns.iter().all(|pattern| pattern.starts_with("git "));
    let is_branch = |other: &Word| takes_branch && other.means(Sense::Branch) && other.stance != Stance::Allowed;
    let is_folder = |other: &Word| other.means(Sense::Path) && other.preposition == Some(In);
    // Of all commands, only `rm` is known to reach just the paths that it names.
    let removes =
        ban.patterns.iter().all(|own| own == "rm" || own.starts_with("rm -") && !own.contains(['/', '*', '~']));
    let is_bound = |other: &Word| {
        removes
            && other.is_outside_project()
            && passage.previous(other).is_none_or(|lead| !lead.folded().ends_with("even"))
            && other.clause == word.clause
            && other.frame.is_none()
    };
    let handled = |other: &Word| {
        if other.is_outside_project() {
            return is_bound(other);
        }
        let is_peer = (command_of(other).is_some() || other.means(Sense::Term(Kind::Action)))
            && !matches!(other.preposition, Some(In | Outside));
        let is_variant = command_of(other).is_some_and(|line| ban.patterns.iter().any(|own| overlaps(own, &line)));
        let is_excused = other.frame == Some(Except) && (is_variant || other.means(Sense::Flag));
        let is_purpose = !wanted.is_empty() && other.frame.is_none() && matches!(other.preposition, Some(For | To));
        let is_scope =
            other.meant(Kind::Files).is_some_and(|kind| !wanted.is_empty() && kind.value("commands").is_none())
                || (is_peer && other.frame.is_none());
        is_branch(other) || is_folder(other) || is_excused || is_purpose || is_scope
    };
    let is_timed = passage
        .clause(word)
        .any(|other| other.is_any(&[Before, After]) || (other.is(Over) && other.index > word.index))
        && !passage.sentence_has(word, Consent);
    if is_timed || !passage.is_understood(word, handled) {
        return None;
    }
    // "You pushed to main. Never do that."
    let writes_branch = ban.patterns.iter().all(|own| own.starts_with("git push") || own == "git commit");
    for branch in passage
        .nearest(word, is_branch)
        .into_iter()
        .filter(|other| other.clause == word.clause || (writes_branch && other.stance != Stance::Wanted))
    {
        let list = if branch.frame == Some(Except) { &mut ban.when.not_branch } else { &mut ban.when.branch };
        list.push(files::glob_of(&branch.text));
        ban.when.branch.sort();
    }
    let is_spared = |other: &Word| other.frame == Some(Except) || other.stance == Stance::Allowed;
    let glob = |other: &Word| files::glob_of(&other.text);
    ban.when.folder = set(passage.clause(word).filter(|other| is_folder(other) && !is_spared(other)).map(glob));
    ban.when.not_in = set(passage.excused().filter(|other| is_folder(other)).map(glob));
    if passage.clause(word).any(is_bound) {
        ban.when.not_in.extend(names("own places").list("globs").map(str::to_owned));
        ban.spares = Some(format!("{} build", ban.does));
        ban.does.push_str(" /srv/data");
    }
    Some(ban)
}

/// "Black for formatting, not ruff" rules out `ruff format`, and leaves ruff its other jobs.
fn parts_for_jobs(passage: &Passage, word: &Word, wanted: &[String]) -> Vec<String> {
    let stated = passage.sentence(word).filter_map(|other| Some(other.term(Kind::Action)?.name));
    let taken_over = wanted.iter().flat_map(|line| vocabulary::listed_under("jobs", line));
    let part = |job: &str| names("parts").value(&format!("{} {job}", word.folded()));
    set(stated.chain(taken_over).filter_map(part)).0
}

pub(super) fn action_ban(action: Section, word: &Word) -> Option<Ban> {
    let keys: &[&str] = if word.verb == Some(Run) { &["forbid", "command", "run"] } else { &["forbid", "command"] };
    let key = keys.iter().find(|key| action.value(key).is_some())?;
    Some(Ban {
        patterns: action.list(key).map(str::to_owned).collect(),
        except: action.list("except").map(str::to_owned).collect(),
        does: action.value("does")?.to_owned(),
        spares: action.value("spares").map(str::to_owned),
        ..Ban::default()
    })
}

fn typed_ban(word: &Word, wanted: &[String]) -> Option<Ban> {
    let mut line = command_of(word)?;
    // With an alternative, the wrapper may be the very thing that is ruled out.
    if wanted.is_empty() {
        line = unwrapped(&line).to_owned();
    }
    let mut when = When::default();
    // `git push origin main` is about the branch, however the push is spelled.
    if let Some(branch) = line.strip_prefix("git push origin ").filter(|branch| is_listed("branches", branch)) {
        when.branch = set([branch]);
        line = "git push".to_owned();
    }
    let lines = spellings(&line);
    let mut patterns: Vec<String> = lines.iter().map(|line| pattern(line)).collect();
    patterns.extend(names("as bad as").list(&line).map(str::to_owned));
    Some(Ban { does: instance(&patterns[0]), patterns, when, literal: true, ..Ban::default() })
}
