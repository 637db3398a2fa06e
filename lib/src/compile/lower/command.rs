//! Commands that must not run, and what to run in their place.

use super::shell::{command_of, instance, mention, on_branch, pattern, spellings, starts_with, unwrapped};
use super::{Draft, files, set, shell};
use crate::check::{Check, CommandCheck, When};
use crate::compile::cue::Cue::*;
use crate::compile::read::{Passage, Sense, Stance, Word, are_rivals};
use crate::compile::vocabulary::{self, Kind, is_listed, names};
use crate::shell::tools;
use crate::table::{Section, items};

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

/// "Run pytest through `uv run`" wants `uv run pytest`.
fn through_wrapper(passage: &Passage, word: &Word) -> Option<String> {
    let line = command_of(word)?;
    let is_wrapper = |other: &&Word| other.index != word.index && other.means(Sense::Command) && wraps(&other.text);
    match passage.clause(word).find(is_wrapper) {
        Some(wrapper) if !wraps(&line) => Some(format!("{} {line}", wrapper.text)),
        _ => Some(line),
    }
}

/// The program that a line runs in a container.
fn contained_program(line: &str) -> Option<&str> {
    let is_container = names("wrappers").list("containers").any(|start| starts_with(line, start));
    line.split(' ').skip(2).find(|word| is_container && is_listed("programs", word))
}

fn wraps(line: &str) -> bool {
    let opens_container =
        names("wrappers").list("containers").any(|start| starts_with(line, start)) && contained_program(line).is_none();
    opens_container
        || names("wrappers").has("names", line)
        || (line.split(' ').count() == 2 && line.ends_with(" exec") && !line.starts_with("docker"))
}

fn stated_ban(passage: &Passage, word: &Word, wanted: &[String]) -> Option<Ban> {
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
    let is_only_object = passage
        .clause(word)
        .all(|other| other.runnable || other.is(Install) || !(other.is_unknown() || other.sense.is_some()));
    let is_object = word.preposition.is_none()
        || (word.runnable
            && matches!(word.preposition, Some(With | For | To))
            && (is_only_object || !wanted.is_empty()));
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
    let handled = |other: &Word| {
        let is_peer = (command_of(other).is_some() || other.means(Sense::Term(Kind::Action)))
            && !matches!(other.preposition, Some(In | Outside));
        let is_variant = command_of(other).is_some_and(|line| ban.patterns.iter().any(|own| overlaps(own, &line)));
        let is_excused = other.frame == Some(Except) && (is_variant || other.means(Sense::Flag));
        let is_purpose = !wanted.is_empty() && other.frame.is_none() && matches!(other.preposition, Some(For | To));
        let is_scope =
            other.meant(Kind::Files).is_some_and(|_| !wanted.is_empty()) || (is_peer && other.frame.is_none());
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
    ban.when.folder =
        set(passage.clause(word).filter(|other| is_folder(other)).map(|other| files::glob_of(&other.text)));
    Some(ban)
}

/// "Black for formatting, not ruff" rules out `ruff format`, and leaves ruff its other jobs.
fn parts_for_jobs(passage: &Passage, word: &Word, wanted: &[String]) -> Vec<String> {
    let stated = passage.sentence(word).filter_map(|other| Some(other.term(Kind::Action)?.name));
    let taken_over = wanted.iter().flat_map(|line| vocabulary::listed_under("jobs", line));
    let part = |job: &str| names("parts").value(&format!("{} {job}", word.folded()));
    set(stated.chain(taken_over).filter_map(part)).0
}

fn action_ban(action: Section, word: &Word) -> Option<Ban> {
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

/// What a wish rules out unsaid: "always use pnpm" rules out npm, and "always use `bundle exec rspec`" bare rspec.
fn implied_ban(passage: &Passage, word: &Word) -> Option<Ban> {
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

fn draft(passage: &Passage, bans: &[Ban], wanted: &[String]) -> Option<Draft> {
    let mut forbid = set(bans.iter().flat_map(|ban| ban.patterns.clone()));
    let mut except: Vec<String> = bans.iter().flat_map(|ban| ban.except.clone()).collect();
    except.extend(forbid.iter().flat_map(|pattern| names("read only").list(pattern)).map(str::to_owned));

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

/// Whether running `line` would also run what a pattern names, as `bundle exec rspec` runs `rspec`.
fn overlaps(pattern: &str, line: &str) -> bool {
    let runs = |given: &str, named: &str| given == named || tools::program(given) == named;
    let words: Vec<&str> = line.split(' ').collect();
    let is_inside = pattern.split(' ').all(|named| words.iter().any(|given| runs(given, named)));
    // `uv pip` is no call of pip, but `uv run pip` is.
    let is_subcommand = words.get(1) == pattern.split(' ').next().as_ref() && !wraps(words[0]);
    (is_inside && !is_subcommand) || wraps(line) || pattern.starts_with('@')
}

/// The line of a ban, on the branch and in the folder where the ban holds.
fn situated(ban: &Ban) -> String {
    let branch = ban.when.branch.first().map(|branch| instance(branch));
    let branch = branch.or_else(|| ban.when.not_branch.first().map(|_| "topic".to_owned()));
    let folder = ban.when.folder.first().map(|folder| format!("cd {} && ", folder.trim_start_matches('/')));
    let line = branch.map_or(ban.does.clone(), |branch| on_branch(&ban.does, &branch));
    folder.unwrap_or_default() + &line
}
