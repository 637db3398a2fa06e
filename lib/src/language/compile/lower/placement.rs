//! Where files belong, and the only ones that may change.

use super::files::{Selection, instance, is_about_files, is_place, is_vague, listed, listed_in, within};
use super::{Draft, edit, set, write};
use crate::language::compile::cue::Cue::*;
use crate::language::compile::read::{Passage, Stance, Word};
use crate::language::compile::vocabulary::{Kind, term};
use crate::rules::check::PathCheck;

pub fn drafts(passage: &Passage, spoken_for: &[usize]) -> Vec<Draft> {
    let is_free = |word: &&Word| word.names_files() && !spoken_for.contains(&word.index);
    let wanted: Vec<&Word> = passage.with_stance(Stance::Wanted).filter(is_free).collect();
    let clauses = wanted.chunk_by(|a, b| a.clause == b.clause);
    clauses.filter_map(|words| only_these(passage, words).or_else(|| placement(passage, words))).collect()
}

/// "Only edit files in src/", and "in locales/, only en.json may be edited".
fn only_these(passage: &Passage, words: &[&Word]) -> Option<Draft> {
    let first = words[0];
    let edits = passage.clause(first).any(|word| word.is(Edit));
    if !edits
        || !passage.clause_has(first, Only)
        || !passage.is_understood(first, Word::names_files)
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
        objects = passage.nearest(place, |word| word.names_files() && !is_place(word) && word.index < place.index);
    }
    let is_standing = passage.is_standing(place) || matches!(place.verb, Some(Place | Write | Create));
    let is_placed = matches!(place.verb, None | Some(Place | Write | Create));
    if !is_standing || !is_placed || !passage.is_understood(place, Word::names_files) || !is_about_files(passage, place)
    {
        return None;
    }
    let selections = listed(passage, &objects);
    let strays = objects.iter().filter_map(|word| word.meant(Kind::Files)).flat_map(|term| term.list("strays"));
    let mut subject: Vec<String> = strays.map(str::to_owned).collect();
    if subject.is_empty() {
        subject = selections.iter().flat_map(|selection| selection.names("names")).collect();
    }
    let require = Selection::of(places.iter().copied()).folders;
    let mut except = listed_in(&selections, "anywhere");
    except.extend(passage.excused().flat_map(|word| Selection::of([word]).globs()));
    let name = instance(subject.first()?);
    let name = name.rsplit('/').next()?;
    let placed = instance(&within(&require, &[name.to_owned()])[0]);
    // Most code is not a script, and a script is only told from it by lying at the root.
    let is_script = selections.iter().flat_map(Selection::terms).any(|term| term.name == "scripts");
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
