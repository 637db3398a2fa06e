//! What new files must be called.

use super::files::{Selection, instance, within};
use super::{Draft, named, set, write};
use crate::base::table::Section;
use crate::language::compile::cue::Cue::*;
use crate::language::compile::read::{Passage, Sense, Stance, Word};
use crate::language::compile::vocabulary::{Kind, names};
use crate::rules::check::Access;
use crate::rules::check::{List, PathCheck};

pub fn drafts(passage: &Passage, spoken_for: &mut Vec<usize>) -> Vec<Draft> {
    let mut drafts = Vec::new();
    for word in passage.words.iter().filter(|word| word.frame.is_none()) {
        let feature = word.term(Kind::Feature).filter(|feature| feature.value("misnamed").is_some());
        let draft = match feature {
            Some(feature) => styled(passage, word, feature),
            None => patterned(passage, word).or_else(|| prefixed(passage, word)),
        };
        if let Some(draft) = draft {
            spoken_for.extend(passage.clause(word).filter(|other| other.names_files()).map(|other| other.index));
            spoken_for.push(word.index);
            drafts.push(draft);
        }
    }
    drafts
}

/// The files that a rule about names is for, if it is about files at all and not about variables.
fn named_files(passage: &Passage, word: &Word) -> Option<Selection> {
    let near = |test: &dyn Fn(&Word) -> bool| passage.nearest(word, test);
    let is_subject =
        |other: &Word| other.names_files() && other.preposition != Some(Like) && other.stance != Stance::Banned;
    let is_subject = |other: &Word| {
        is_subject(other) || (other.names_files() && other.clause == word.clause && other.preposition == Some(In))
    };
    let files = near(&|other| is_subject(other) && other.sentence == word.sentence && !is_sample(other, word));
    let mut selection = Selection::of(files);
    // Reports are known by their names only for want of a folder.
    if !selection.folders.is_empty() {
        selection.kinds.retain(|kind| kind.name != "summaries");
    }
    // No language allows a hyphen in an identifier.
    let is_hyphenated = word.term(Kind::Feature).is_some_and(|style| style.name == "kebab-case")
        && passage.sentence(word).all(|other| !other.is(Branch));
    let speaks_of_files = is_hyphenated
        || passage.sentence(word).any(|other| other.is(File))
        || (!selection.folders.is_empty() || !selection.kinds.is_empty()) && passage.sentence_has(word, Name);
    let is_about_code = passage.clause(word).any(|other| other.is(CodeNoun) || other.is(Identifier));
    let handled = |other: &Word| other.sense.is_some() || other.terms.iter().any(|term| term.kind == Kind::Feature);
    let is_clear = !is_about_code && passage.is_understood(word, handled);
    (speaks_of_files && is_clear).then_some(selection)
}

/// A file name that only shows the style: "kebab-case (user-list.ts)".
fn is_sample(other: &Word, style: &Word) -> bool {
    other.means(Sense::Path) && other.clause > style.clause && !other.text.ends_with('/') && !other.text.contains('*')
}

/// The path of a file in the selection with this stem.
fn path_named(selection: &Selection, stem: &str) -> String {
    selection.sample().unwrap_or_else(|| "src/example.ts".to_owned()).replacen("example", stem, 1)
}

/// "File names are kebab-case", "reports start with the date", "no spaces in file names".
fn styled(passage: &Passage, word: &Word, feature: Section) -> Option<Draft> {
    let selection = named_files(passage, word).filter(|_| !passage.clause(word).any(|other| other.text == "indent"))?;
    let bad = write(&path_named(&selection, feature.value("misnamed")?), "text");
    let good = write(&path_named(&selection, feature.value("named").unwrap_or("orders")), "text");
    if word.stance == Stance::Banned {
        let says_name = passage.sentence(word).any(|other| {
            other.is(Name)
                || other.folded().contains("name")
                || other.text.contains('名')
                || other.folded().starts_with("nombre")
        });
        let has_style = passage
            .with_stance(Stance::Wanted)
            .any(|other| other.term(Kind::Feature).is_some_and(|style| style.value("style").is_some()));
        let glob = feature.value("name_glob").filter(|_| says_name && !has_style)?;
        let endings =
            selection.names("names").into_iter().filter_map(|name| Some(format!("{glob}{}", name.strip_prefix('*')?)));
        let globs =
            Some(endings.collect::<Vec<_>>()).filter(|globs| !globs.is_empty()).unwrap_or(vec![glob.to_owned()]);
        let forbid = set(within(&selection.folders, &globs));
        let check = PathCheck {
            forbid,
            except: set(names("conventional names").list("names")),
            changes: List(vec![Access::Create]),
            ..PathCheck::default()
        };
        // A style that is ruled out is shown by its own sample.
        let bad = feature.value("named").map_or(bad, |stem| write(&path_named(&selection, stem), "text"));
        return Some(Draft::new(check, bad, write(&path_named(&selection, "orders"), "text")));
    }
    if !matches!(word.stance, Stance::Wanted | Stance::Mentioned) {
        return None;
    }
    let anchor = if passage.clause_has(word, Start) { "^" } else { "" };
    let check = PathCheck {
        subject: set(selection.globs()),
        name: feature.value("style").and_then(named),
        name_regex: feature.value("name_regex").map(|regex| format!("{anchor}(?:{regex})")),
        except: set(names("conventional names")
            .list("names")
            .chain(selection.terms().flat_map(|term| term.list("except")))),
        ..PathCheck::default()
    };
    let says_how = check.name.is_some() || (check.name_regex.is_some() && !selection.is_empty());
    says_how.then(|| Draft {
        instead: Some(format!("Name it like {}", feature.value("named").unwrap_or_default())),
        ..Draft::new(check, bad, good)
    })
}

/// "Test files are named `*.spec.ts`": the other usual names for the kind are out.
fn patterned(passage: &Passage, word: &Word) -> Option<Draft> {
    let pattern = Selection::of([word]).paths.pop().filter(|glob| glob.contains('*') && !glob.contains('/'))?;
    let is_named = passage
        .clause(word)
        .any(|other| other.is_any(&[Name, End, Start]) || other.is(File) && other.index > word.index);
    let kinds = passage.clause(word).filter(|other| other.index < word.index && other.names_files());
    let selection = Selection::of(kinds);
    let is_contrasted = passage.with_stance(Stance::Banned).any(Word::names_files);
    if word.stance != Stance::Wanted
        || !is_named
        || is_contrasted
        || selection.is_empty()
        || !passage.is_understood(word, Word::names_files)
    {
        return None;
    }
    let extension = pattern.rsplit('.').next()?;
    let (subject, misnamed) = match selection.tests() {
        Some(_) => {
            let usual = ["test_*", "*_test", "*.test", "*.spec", "*_spec"].map(|stem| format!("{stem}.{extension}"));
            let other = usual.iter().find(|glob| **glob != pattern).map(|glob| instance(glob))?;
            (usual.to_vec(), other)
        }
        None => {
            let choices = selection.globs();
            let last =
                choices.first()?.rsplit_once(',').map(|(_, last)| format!("example.{}", last.trim_end_matches('}')));
            (choices.clone(), last.unwrap_or_else(|| instance(&choices[0])))
        }
    };
    let good = instance(&within(&selection.folders, std::slice::from_ref(&pattern))[0]);
    let instead = Some(format!("Name it {pattern}"));
    let check = PathCheck { subject: set(subject), require: set([pattern]), ..PathCheck::default() };
    Some(Draft { instead, ..Draft::new(check, write(&misnamed, "text"), write(&good, "text")) })
}

/// "Files in hooks/ are named with the use_ prefix."
fn prefixed(passage: &Passage, word: &Word) -> Option<Draft> {
    let is_prefix = word
        .text
        .strip_suffix(['_', '-'])
        .is_some_and(|stem| !stem.is_empty() && stem.chars().all(|c| c.is_ascii_alphanumeric()));
    if !is_prefix || word.stance != Stance::Wanted || !passage.clause_has(word, Start) {
        return None;
    }
    let selection = named_files(passage, word).filter(|selection| !selection.folders.is_empty())?;
    // In "every SQL model" the noun is the file, but in "every function" or "every test" it is something in one.
    if !passage.clause_has(word, File) {
        return None;
    }
    let check = PathCheck {
        subject: set(selection.globs()),
        require: set([format!("{}*", word.text)]),
        except: set(names("conventional names").list("names").chain(["__init__.py", "mod.rs"])),
        ..PathCheck::default()
    };
    let [bad, good] = ["", &word.text].map(|start| write(&path_named(&selection, &format!("{start}orders")), "text"));
    Some(Draft { instead: Some(format!("Name it {}*", word.text)), ..Draft::new(check, bad, good) })
}
