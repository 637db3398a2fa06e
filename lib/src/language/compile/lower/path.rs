//! Files that must be left alone, or must not be made.

use super::files::{Selection, instance, is_about_files, is_place, is_vague, listed, listed_in, relative, within};
use super::sequence::is_finish;
use super::{Draft, edit, named, set, shell, write};
use crate::language::compile::cue::Cue::{self, *};
use crate::language::compile::read::{Passage, Sense, Stance, Word};
use crate::language::compile::vocabulary::{Kind, term};
use crate::rules::check::{Access, CommandCheck, Example, List, PathCheck};

/// One clause that rules something out for some files.
struct Prohibition<'a> {
    passage: &'a Passage,
    first: &'a Word,
    verb: Option<Cue>,
    objects: Vec<&'a Word>,
    /// Where the objects must not be.
    places: Vec<&'a Word>,
    /// The only places where they may be.
    refuges: Vec<&'a Word>,
}

pub fn drafts(passage: &Passage, spoken_for: &[usize]) -> Vec<Draft> {
    let is_free = |word: &&Word| word.names_files() && !spoken_for.contains(&word.index);
    let banned: Vec<&Word> = passage.with_stance(Stance::Banned).filter(is_free).collect();
    let clauses = banned.chunk_by(|a, b| a.clause == b.clause);
    clauses.filter_map(|words| Prohibition::read(passage, words)?.draft()).collect()
}

impl<'a> Prohibition<'a> {
    fn read(passage: &'a Passage, words: &[&'a Word]) -> Option<Self> {
        let first = words[0];
        let is_means = |word: &Word| word.frame.is_none() && word.preposition == Some(With) && word.runnable;
        if !is_about_files(passage, first)
            || !passage.is_understood(first, |word| word.names_files() || is_means(word) || is_finish(word))
        {
            return None;
        }
        let (mut places, mut objects): (Vec<&Word>, Vec<&Word>) = words.iter().partition(|word| is_place(word));
        let verb = words.iter().find_map(|word| word.verb).or(passage.clause_has(first, Edit).then_some(Edit));
        let has_predicate =
            verb.is_some_and(|verb| passage.clause_has(first, verb)) || passage.clause_has(first, Banned);
        if objects.is_empty() && !has_predicate {
            // "Scripts go in tmp/, not in the root" speaks of scripts still.
            objects =
                passage.nearest(first, |word| word.names_files() && !is_place(word) && word.stance == Stance::Wanted);
            if objects.is_empty() && verb != Some(Edit) && !passage.sentence_has(first, File) {
                return None;
            }
        }
        if objects.iter().any(|word| word.preposition.is_some()) && !matches!(verb, Some(Edit | Write | Create)) {
            return None;
        }
        // "The calculate_tax function in billing.py" is a part of that file.
        let holds_object =
            |file: &&Word| file.preposition == Some(In) && file.means(Sense::Path) && objects[0].preposition.is_none();
        if objects.iter().any(holds_object) {
            return None;
        }
        // In "the golden files in testdata/" the folder says which.
        if matches!(verb, None | Some(Edit | Delete))
            && has_predicate
            && places.iter().any(|place| place.means(Sense::Path) && place.preposition == Some(In))
        {
            let has_folders = |word: &Word| Selection::of([word]).globs().iter().any(|glob| glob.ends_with('/'));
            objects.retain(|word| word.means(Sense::Path) || !has_folders(word));
        }
        let refuges = places.extract_if(.., |word| word.preposition == Some(Outside)).collect();
        Some(Prohibition { passage, first, verb, objects, places, refuges })
    }

    fn has(&self, cue: Cue) -> bool {
        self.verb == Some(cue) || self.passage.clause(self.first).any(|word| word.is(cue) && word.frame.is_none())
    }

    fn relative_place(&self) -> Option<&'static str> {
        self.places.iter().find_map(|word| relative(word))
    }

    fn selections(&self) -> Vec<Selection> {
        // Whatever is written to the system's own folder for it is a temporary file.
        let is_system_temp = |place: &&Word| matches!(place.text.trim_end_matches('/'), "/tmp" | "/var/tmp");
        if self.places.iter().any(is_system_temp) && self.objects.iter().all(|word| is_vague(word)) {
            return Vec::new();
        }
        let mut selections = listed(self.passage, &self.objects);
        // A throwaway script has no name to know it by, but few other scripts lie at the root.
        let is_any_code = self.passage.clause(self.first).any(Word::is_code_in_general);
        if self.relative_place() == Some("root") && (is_any_code || self.objects.iter().any(|word| is_vague(word))) {
            selections
                .push(Selection { kinds: term(Kind::Files, "scripts").into_iter().collect(), ..Selection::default() });
        }
        selections
    }

    /// The globs to forbid, and those to excuse.
    fn globs(&self, selections: &[Selection]) -> (Vec<String>, Vec<String>) {
        let names: Vec<String> = selections.iter().flat_map(Selection::globs).collect();
        let mut except = Selection::of(self.refuges.iter().copied()).folders;
        except.extend(self.passage.excused().flat_map(|word| Selection::of([word]).globs()));
        except.extend(listed_in(selections, "except"));
        if !self.places.is_empty() && !names.iter().any(|name| name.starts_with("README")) {
            except.extend(listed_in(selections, "anywhere"));
        }
        let mut forbid = within(&Selection::of(self.places.iter().copied()).folders, &names);
        let at_root = names.iter().map(|name| format!("/{name}"));
        match self.relative_place() {
            Some("root") if names.is_empty() => forbid = vec!["/*".to_owned()],
            Some("root") => forbid = at_root.collect(),
            Some(_) => except.extend(at_root),
            None if forbid.is_empty() && !self.refuges.is_empty() => forbid = vec!["**".to_owned()],
            None => {}
        }
        except.retain(|glob| !forbid.contains(glob));
        (forbid, except)
    }

    /// As in "never read or edit .env".
    fn lists_reading(&self) -> bool {
        let verbs: Vec<&Word> = self.passage.clause(self.first).filter(|word| word.index < self.first.index).collect();
        let is_read = |word: &Word| word.is(Read) && word.frame.is_none() && word.stance == Stance::Banned;
        let is_choice = |pair: &[&Word]| pair.iter().any(|it| is_read(it)) && pair.iter().any(|it| it.folded() == "or");
        verbs.windows(2).any(is_choice)
    }

    fn draft(&self) -> Option<Draft> {
        let selections = self.selections();
        let (mut forbid, except) = self.globs(&selections);
        match self.verb {
            Some(Track) => return keep_out_of_git(&forbid),
            Some(Read) if !self.has(Edit) => return keep_unread(forbid, except),
            Some(Run | Import | Say | Mention | Install | Start | End) => return None,
            // "Don't scatter scripts around" does not say where they may not be.
            Some(Place) if self.places.is_empty() && self.refuges.is_empty() => return None,
            _ => {}
        }
        let mut changes = self.changes()?;
        if self.lists_reading() {
            changes.extend(if changes.is_empty() { &[Access::Create, Access::Edit, Access::Delete][..] } else { &[] });
            changes.push(Access::Read);
        }
        let is_whole_kind = self.places.is_empty() && selections.iter().all(|selection| selection.languages.is_empty());
        if is_whole_kind && changes.first() != Some(&Access::Create) {
            forbid.extend(listed_in(&selections, "folders"));
        }
        let folder = if self.relative_place() == Some("subfolders") { "src/" } else { "" };
        let path = format!("{folder}{}", instance(forbid.first()?));
        let block = change_example(&path, &changes);
        let check =
            PathCheck { forbid: set(forbid), except: set(except), changes: List(changes), ..PathCheck::default() };
        let wanted = self.passage.with_stance(Stance::Wanted).find(|word| word.names_files());
        let instead = wanted.map(|word| format!("{} {}", if is_place(word) { "Put it in" } else { "Use" }, word.text));
        let literal = self.objects.iter().chain(&self.places).all(|word| word.means(Sense::Path));
        Some(Draft { instead, literal, ..Draft::new(check, block, shell(&format!("ls '{path}'"))) })
    }

    /// The changes that are ruled out; none means all.
    fn changes(&self) -> Option<Vec<Access>> {
        use Access::{Create as Creating, Delete as Deleting, Edit as Editing};
        let usual =
            self.objects.iter().find_map(|word| word.term(Kind::Files).filter(|term| term.value("changes").is_some()));
        let is_kind = |word: &&Word| !word.means(Sense::Path) || (word.text.starts_with(['*', '.']) && self.has(File));
        let says_so = self.passage.clause(self.first).any(|word| word.is(Banned) && word.folded().ends_with("limits"));
        let is_off_limits = self.has(Banned) && (says_so || !self.objects.iter().any(is_kind));
        let writes_into = self.has(Write) && self.objects.iter().all(|word| word.preposition.is_some());
        let has_replacement =
            self.passage.with_stance(Stance::Wanted).any(|word| word.names_files() && !is_place(word));
        let is_about_new_files = [Create, New, Write, Place, Name, File, Have].into_iter().any(|cue| self.has(cue));
        let is_plainly_files = self.objects.iter().all(|word| word.term(Kind::Feature).is_none());
        Some(if self.has(Edit) && self.has(ByHand) && !self.has(Delete) {
            // Deleting a generated file so that its tool writes it afresh is no edit by hand.
            vec![Creating, Editing]
        } else if self.has(Edit) && (self.has(Existing) || usual.is_some()) && !self.has(Create) {
            vec![Editing, Deleting]
        } else if self.has(Edit) || is_off_limits {
            Vec::new()
        } else if self.has(Delete) {
            vec![Deleting]
        } else if writes_into && !self.has(File) && self.relative_place().is_none() {
            vec![Creating, Editing]
        } else if is_about_new_files || has_replacement {
            vec![Creating]
        } else if let Some(term) = usual {
            term.list("changes").filter_map(named).collect()
        } else {
            (self.verb.is_none() && is_plainly_files).then(|| vec![Creating])?
        })
    }
}

fn change_example(path: &str, changes: &[Access]) -> Example {
    match changes.first() {
        // Only the shell knows where home is.
        None | Some(Access::Create) if path.starts_with('~') => shell(&format!("touch {path}")),
        Some(Access::Create) => write(path, "text"),
        Some(Access::Delete) => shell(&format!("rm '{path}'")),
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

fn keep_unread(forbid: Vec<String>, except: Vec<String>) -> Option<Draft> {
    let path = instance(forbid.first()?);
    let check = PathCheck { except: set(except), ..PathCheck::against_reading(set(forbid)) };
    Some(Draft::new(check, shell(&format!("cat {path}")), shell(&format!("ls {path}"))))
}
