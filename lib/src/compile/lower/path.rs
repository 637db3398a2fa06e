//! Files that must be left alone, must not be made, or belong in a certain place.

use super::files::{Selection, instance, within};
use super::{Draft, edit, named, set, shell, write};
use crate::action::ChangeKind;
use crate::check::{CommandCheck, Example, List, PathCheck};
use crate::compile::cue::Cue::*;
use crate::compile::read::{Passage, Sense, Stance, Word};
use crate::compile::vocabulary::{Kind, names, term};

pub fn drafts(passage: &Passage, spoken_for: &[usize]) -> Vec<Draft> {
    let mut drafts = Vec::new();
    for stance in [Stance::Banned, Stance::Wanted] {
        let mut files: Vec<&Word> = passage.with_stance(stance).filter(|word| is_files(word)).collect();
        files.retain(|word| !spoken_for.contains(&word.index));
        for clause in files.chunk_by(|a, b| a.clause == b.clause) {
            match stance {
                Stance::Banned => drafts.extend(prohibition(passage, clause)),
                _ => drafts.extend(only_these(passage, clause).or_else(|| placement(passage, clause))),
            }
        }
    }
    drafts
}

pub fn is_files(word: &Word) -> bool {
    word.means(Sense::Path) || word.means(Sense::Term(Kind::Files))
}

fn is_place(word: &Word) -> bool {
    let is_folder = !Selection::of([word]).folders.is_empty() || relative(word).is_some();
    is_folder && matches!(word.preposition, Some(In | To | Outside | On))
}

fn relative(word: &Word) -> Option<&'static str> {
    word.meant(Kind::Files)?.value("relative")
}

/// The clause is about whole files, and not about something in them: "don't change the version in package.json".
fn is_about_files(passage: &Passage, word: &Word) -> bool {
    let is_other = |other: &&Word| {
        let is_object = other.frame.is_none() && other.preposition.is_none() && other.stance == word.stance;
        let is_code = other.meant(Kind::Venue).is_some_and(|venue| venue.name == "code");
        let is_thing = other.sense.is_some() && !is_files(other) && !is_code && !other.is(Track);
        let is_generated = passage
            .previous(other)
            .is_some_and(|lead| lead.meant(Kind::Files).is_some_and(|term| term.name == "generated"))
            && passage.clause(word).any(|place| is_place(place) && place.means(Sense::Path))
            && !passage.clause(word).any(|of| of.text == "of");
        let is_aside =
            is_generated || other.index < word.index && word.stance == Stance::Wanted && other.verb.is_none();
        is_object && (is_thing || other.is_unknown() || other.is(Outcome)) && !is_aside
    };
    !passage.clause(word).any(|other| is_other(&other))
}

/// Splits a list into the selections that it joins: "Python tests or docs/".
fn listed(passage: &Passage, words: &[&Word]) -> Vec<Selection> {
    let is_joined = |a: &&Word, b: &&Word| {
        let is_split =
            passage.words[a.index.min(b.index)..a.index.max(b.index)].iter().any(|word| word.is_any(&[And, Or]));
        !is_split && !(a.means(Sense::Path) && b.means(Sense::Path))
    };
    words.chunk_by(is_joined).map(|words| Selection::of(words.iter().copied())).collect()
}

fn prohibition(passage: &Passage, words: &[&Word]) -> Option<Draft> {
    let first = words[0];
    let handled =
        |word: &Word| is_files(word) || (word.frame.is_none() && word.preposition == Some(With) && word.runnable);
    if !is_about_files(passage, first) || !passage.is_understood(first, handled) {
        return None;
    }
    let (mut places, mut objects): (Vec<&Word>, Vec<&Word>) = words.iter().partition(|word| is_place(word));
    let verb = words
        .iter()
        .find_map(|word| word.verb)
        .or_else(|| passage.clause(first).find_map(|word| word.first_of(&[Edit])));
    let is_borrowed = !passage.clause(first).any(|word| Some(true) == verb.map(|verb| word.is(verb)));
    if objects.is_empty() && is_borrowed && !passage.clause_has(first, Banned) {
        // "Scripts go in tmp/, not in the root" speaks of scripts still.
        let earlier = passage.nearest(first, |word| is_files(word) && !is_place(word) && word.stance == Stance::Wanted);
        if earlier.iter().any(|word| passage.previous(word).is_some_and(Word::is_unknown)) {
            return None;
        }
        objects = earlier;
        if objects.is_empty() && verb != Some(Edit) && !passage.sentence_has(first, File) {
            return None;
        }
    }
    if objects.iter().any(|word| word.preposition.is_some() && !matches!(verb, Some(Edit | Write | Create))) {
        return None;
    }
    // In "the golden files in testdata/" the folder says which.
    if places.iter().any(|place| place.means(Sense::Path) && place.preposition == Some(In)) && verb != Some(Create) {
        objects.retain(|word| {
            !word.meant(Kind::Files).is_some_and(|term| term.list("globs").any(|glob| glob.ends_with('/')))
        });
    }
    let outside: Vec<&Word> = places.extract_if(.., |word| word.preposition == Some(Outside)).collect();
    let mut selections = listed(passage, &objects);
    // A throwaway script has no name to know it by, but few other scripts lie at the root.
    let names_code = passage.clause(first).any(|word| word.term(Kind::Venue).is_some_and(|venue| venue.name == "code"));
    if (names_code || objects.iter().any(|word| is_vague(word)))
        && places.iter().any(|word| relative(word) == Some("root"))
    {
        selections.push(Selection { kinds: vec![term(Kind::Files, "scripts")?], ..Selection::default() });
    }
    let names: Vec<String> = selections.iter().flat_map(Selection::globs).collect();
    let mut except = Selection::of(outside.iter().copied()).folders;
    except.extend(passage.excused().filter(|word| is_files(word)).flat_map(|word| Selection::of([word]).globs()));
    except.extend(selections.iter().flat_map(Selection::terms).flat_map(|term| term.list("except")).map(str::to_owned));
    if !places.is_empty() && !names.iter().any(|name| name.starts_with("README")) {
        except.extend(
            selections.iter().flat_map(Selection::terms).flat_map(|term| term.list("anywhere")).map(str::to_owned),
        );
    }
    let mut forbid = within(&Selection::of(places.iter().copied()).folders, &names);
    let at_root = |name: &String| format!("/{name}");
    match places.iter().find_map(|word| relative(word)) {
        Some("root") if names.is_empty() => forbid = vec!["/*".to_owned()],
        Some("root") => forbid = names.iter().map(at_root).collect(),
        Some(_) => except.extend(names.iter().map(at_root)),
        None if forbid.is_empty() && !outside.is_empty() => forbid = vec!["**".to_owned()],
        None => {}
    }
    except.retain(|glob| !forbid.contains(glob));
    match verb {
        Some(Track) => return keep_out_of_git(&forbid),
        Some(Read) if !passage.clause_has(first, Edit) => return keep_unread(&forbid),
        Some(Run | Import | Say | Mention | Install | Start | End) => return None,
        // "Don't scatter scripts around" does not say where they may not be.
        Some(Place) if places.is_empty() && outside.is_empty() => return None,
        _ => {}
    }
    let changes = changes(passage, &objects, first, verb)?;
    if changes.first() != Some(&ChangeKind::Create)
        && places.is_empty()
        && selections.iter().all(|selection| selection.languages.is_empty())
    {
        forbid.extend(
            selections.iter().flat_map(Selection::terms).flat_map(|term| term.list("folders")).map(str::to_owned),
        );
    }
    let path = instance(forbid.first()?);
    let path =
        if places.iter().any(|word| relative(word) == Some("subfolders")) { format!("src/{path}") } else { path };
    let block = change_example(&path, &changes);
    let check = PathCheck { forbid: set(forbid), except: set(except), changes: List(changes), ..PathCheck::default() };
    let draft = Draft::new(check, block, shell(&format!("ls '{path}'")));
    let wanted = passage.with_stance(Stance::Wanted).find(|word| is_files(word));
    let instead = wanted.map(|word| format!("{} {}", if is_place(word) { "Put it in" } else { "Use" }, word.text));
    Some(Draft { instead, literal: words.iter().all(|word| word.means(Sense::Path)), ..draft })
}

fn is_vague(word: &Word) -> bool {
    word.meant(Kind::Files).is_some_and(|term| term.value("vague").is_some())
}

/// The changes that a prohibition covers; none means all.
fn changes(
    passage: &Passage,
    objects: &[&Word],
    first: &Word,
    verb: Option<crate::compile::cue::Cue>,
) -> Option<Vec<ChangeKind>> {
    let has = |cue| passage.clause(first).any(|word| word.is(cue) && word.frame.is_none()) || verb == Some(cue);
    let usual = objects.iter().find_map(|word| word.term(Kind::Files).filter(|term| term.value("changes").is_some()));
    let names_a_kind =
        objects.iter().any(|word| !word.means(Sense::Path) || word.text.starts_with(['*', '.']) && has(File));
    let is_replaced = passage.with_stance(Stance::Wanted).any(|word| is_files(word) && !is_place(word));
    let is_postfix = passage.clause_has(first, Banned);
    Some(if has(Edit) && (has(Existing) || usual.is_some()) && !has(Create) && !has(ByHand) {
        vec![ChangeKind::Edit, ChangeKind::Delete]
    } else if has(Edit) && has(ByHand) && !has(Delete) {
        // Deleting a generated file so that its tool writes it afresh is no edit by hand.
        vec![ChangeKind::Create, ChangeKind::Edit]
    } else if has(Edit) || (is_postfix && !names_a_kind) {
        Vec::new()
    } else if has(Delete) {
        vec![ChangeKind::Delete]
    } else if has(Write)
        && first.preposition.is_some()
        && objects.iter().all(|word| word.preposition.is_some())
        && !has(File)
        && relative(first).is_none()
    {
        vec![ChangeKind::Create, ChangeKind::Edit]
    } else if has(Create) || has(New) || has(Write) || has(Place) || has(Name) || has(File) || has(Have) || is_replaced
    {
        vec![ChangeKind::Create]
    } else if let Some(term) = usual {
        term.list("changes").filter_map(named).collect()
    } else if verb.is_none() && objects.iter().all(|word| word.means(Sense::Path) || word.term(Kind::Feature).is_none())
    {
        vec![ChangeKind::Create]
    } else {
        return None;
    })
}

fn change_example(path: &str, changes: &[ChangeKind]) -> Example {
    match changes.first() {
        // Only the shell knows where home is.
        None | Some(ChangeKind::Create) if path.starts_with('~') => shell(&format!("touch {path}")),
        Some(ChangeKind::Create) => write(path, "text"),
        Some(ChangeKind::Delete) => shell(&format!("rm '{path}'")),
        _ => edit(path).into(),
    }
}

/// Patterns for commands that take one of these files as an operand.
fn operand_patterns(command: &str, globs: &[String]) -> Vec<String> {
    let spellings = |glob: &String| {
        let path = glob.trim_matches('/');
        let below = glob.ends_with('/').then(|| format!("{path}/*"));
        [path.to_owned(), format!("*/{path}")].into_iter().chain(below)
    };
    globs.iter().flat_map(spellings).map(|path| format!("{command} ... {path}")).collect()
}

fn keep_out_of_git(globs: &[String]) -> Option<Draft> {
    let path = instance(globs.first()?);
    let forbid = set([operand_patterns("git add", globs), operand_patterns("git commit", globs)].concat());
    let check = CommandCheck { forbid, ..CommandCheck::default() };
    Some(Draft::new(check, shell(&format!("git add {path}")), shell(&format!("git rm --cached {path}"))))
}

fn keep_unread(globs: &[String]) -> Option<Draft> {
    let path = instance(globs.first()?);
    let forbid = set(operand_patterns(names("readers").value("pattern")?, globs));
    let check = CommandCheck { forbid, ..CommandCheck::default() };
    Some(Draft::new(check, shell(&format!("cat {path}")), shell(&format!("ls {path}"))))
}

/// "Only edit files in src/", and "in locales/, only en.json may be edited".
fn only_these(passage: &Passage, words: &[&Word]) -> Option<Draft> {
    let first = words[0];
    let edits = passage.clause(first).any(|word| word.is(Edit));
    if !edits
        || !passage.clause_has(first, Only)
        || !passage.is_understood(first, is_files)
        || !is_about_files(passage, first)
    {
        return None;
    }
    let is_region = |word: &&Word| is_place(word) && words.iter().any(|other| !is_place(other));
    let region = Selection::of(passage.sentence(first).filter(is_region)).folders;
    let allowed: Vec<&Word> = words.iter().copied().filter(|word| !is_region(word)).collect();
    let except = listed(passage, &allowed).iter().flat_map(Selection::globs).collect::<Vec<_>>();
    let inside = instance(within(&region, &except).first()?);
    let outside = region.first().map_or("elsewhere/example.txt".to_owned(), |folder| instance(folder));
    let forbid = if region.is_empty() { set(["**"]) } else { set(region) };
    let check = PathCheck { forbid, except: set(except), ..PathCheck::default() };
    Some(Draft::new(check, edit(&outside).into(), edit(&inside).into()))
}

/// "Tests go in tests/."
fn placement(passage: &Passage, words: &[&Word]) -> Option<Draft> {
    let (places, mut objects): (Vec<&Word>, Vec<&Word>) = words.iter().partition(|word| is_place(word));
    let place = places.first().filter(|place| place.preposition != Some(Outside))?;
    if objects.is_empty() && matches!(place.verb, Some(Place | Write)) && !passage.clause_has(place, File) {
        // "They belong in db/."
        objects = passage.nearest(place, |word| is_files(word) && !is_place(word) && word.index < place.index);
    }
    let is_standing = passage.is_standing(place) || matches!(place.verb, Some(Place | Write | Create));
    let is_placed = matches!(place.verb, None | Some(Place | Write | Create));
    if !is_standing || !is_placed || !passage.is_understood(place, is_files) || !is_about_files(passage, place) {
        return None;
    }
    // Something unknown in front of the kind narrows it: "integration tests".
    if objects.iter().any(|word| passage.previous(word).is_some_and(Word::is_unknown)) {
        return None;
    }
    let selections = listed(passage, &objects);
    let strays = objects.iter().filter_map(|word| word.meant(Kind::Files)).flat_map(|term| term.list("strays"));
    let mut subject: Vec<String> = strays.map(str::to_owned).collect();
    if subject.is_empty() {
        subject = selections.iter().flat_map(|selection| selection.names("names")).collect();
    }
    let require = Selection::of(places.iter().copied()).folders;
    let terms = || selections.iter().flat_map(Selection::terms);
    let mut except: Vec<String> = terms().flat_map(|term| term.list("anywhere")).map(str::to_owned).collect();
    except.extend(passage.excused().filter(|word| is_files(word)).flat_map(|word| Selection::of([word]).globs()));
    let name = instance(subject.first()?);
    let name = name.rsplit('/').next()?;
    let placed = instance(&within(&require, &[name.to_owned()])[0]);
    // Most code is not a script, and a script is only told from it by lying at the root.

    let is_script = terms().any(|term| term.name == "scripts");
    if is_script || objects.iter().any(|word| is_vague(word)) {
        let scripts = term(Kind::Files, "scripts")?;
        except.extend(scripts.list("except").map(str::to_owned));
        let at_root = subject.iter().map(String::as_str).chain(scripts.value("globs")).map(|glob| format!("/{glob}"));
        subject = at_root.chain(is_script.then(|| "*.sh".to_owned())).collect();
    }
    let instead = Some(format!("Put it in {}", require.first()?));
    let check = PathCheck { subject: set(subject), require: set(require), except: set(except), ..PathCheck::default() };
    Some(Draft { instead, ..Draft::new(check, write(name, "text"), write(&placed, "text")) })
}
