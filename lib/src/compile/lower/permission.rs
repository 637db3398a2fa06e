//! What a permission allows, and where: "pip is fine in legacy/".

use super::files::{Selection, glob_of, listed};
use super::set;
use super::shell::command_of;
use crate::check::Tests;
use crate::compile::cue::Cue::*;
use crate::compile::read::{Passage, Sense, Shape, Stance, Word};
use crate::compile::vocabulary::{Kind, is_listed, names};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Permission {
    /// None in "except in legacy/", which leans on the rule before it.
    pub subjects: Vec<Subject>,
    pub place: Option<Place>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Subject {
    pub words: String,
    /// A line of shell that does it.
    pub line: Option<String>,
    /// One of the files that it names.
    pub path: Option<String>,
    /// `Banned` for a duty that is lifted: "no need to run the tests".
    pub stance: Stance,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    Files {
        globs: Vec<String>,
        has_tests: bool,
    },
    Branches(Vec<String>),
    /// "My feature branches": any but these, which are the usual shared ones.
    BranchesBut(Vec<String>),
    /// `reply`, `commit` or `pr`.
    Messages(Vec<String>),
    /// CI or a container, which no step of the agent's is in.
    Elsewhere,
    /// No check could tell that it holds: "for typo fixes".
    Unseen,
}

pub fn permission(passage: &Passage) -> Permission {
    let is_scope =
        |word: &&Word| matches!(word.preposition, Some(In | On | For)) || matches!(word.frame, Some(If | Except));
    let said = passage.words.iter().filter(|word| !word.is_break() && !passage.clause_has(word, Because));
    let (mut scope, mut named): (Vec<&Word>, Vec<&Word>) = said.partition(is_scope);
    scope.retain(|word| word.sense.is_some() || word.is_unknown() || word.is(Branch));
    // "It's fine in legacy/" and "except in legacy/" name nothing, as they mean the rule before them.
    let is_bare = |word: &&Word| {
        let has_subject = word.is(Fine) && passage.previous(word).is_some_and(|it| !it.is_any(&[Pronoun, Joint]));
        !word.is_unknown() && !has_subject && matches!(word.verb, None | Some(Use | Run))
    };
    let excuses = |word: &&Word| word.frame == Some(Except) || word.stance == Stance::Allowed;
    let leans_back = named.iter().all(is_bare) && scope.iter().any(excuses);
    named.retain(|word| word.sense.is_some());
    // Beside something that is allowed, what is only mentioned is a reason.
    if named.iter().any(|word| word.stance != Stance::Mentioned) {
        named.retain(|word| word.stance != Stance::Mentioned);
    }
    scope.retain(|word| named.first().is_none_or(|first| first.sentence == word.sentence));
    // "Fine in legacy/, but not in api/".
    let is_taken_back = |word: &&Word| word.frame == Some(Except) || word.stance == Stance::Banned;
    if !scope.iter().all(is_taken_back) {
        scope.retain(|word| !is_taken_back(word));
    }
    let limits_a_rule = scope.iter().any(|word| word.frame == Some(Except));
    let subject = |word: &Word| Subject {
        words: word.text.clone(),
        line: word.meant(Kind::Action).and_then(|it| it.value("does")).map(str::to_owned).or_else(|| command_of(word)),
        path: Selection::of([word]).sample(),
        stance: match word.stance {
            // "No need to ask before pushing" allows the push.
            _ if word.frame == Some(Before) => Stance::Allowed,
            Stance::Wanted if limits_a_rule => Stance::Mentioned,
            stance => stance,
        },
    };
    let duty = |word: &&Word| {
        let words = word.meant(Kind::Construct)?.value("omits")?.to_owned();
        Some(Subject { words, line: None, path: None, stance: Stance::Banned })
    };
    let duties: Vec<Subject> = named.iter().filter_map(duty).collect();
    // "You can find pip in vendor/" allows no use of it.
    let is_used = |word: &&Word| {
        let is_handled = word.runnable && matches!(word.verb, Some(Read | Delete | Edit | Mention));
        !is_handled && !passage.previous(word).is_some_and(|verb| verb.is_unknown() && verb.shape != Shape::Han)
    };
    let says_what = if named.is_empty() { leans_back } else { named.iter().any(is_used) };
    let place = (says_what && !scope.is_empty()).then(|| place(passage, &scope).unwrap_or(Place::Unseen));
    Permission { subjects: named.into_iter().map(subject).chain(duties).collect(), place }
}

fn place(passage: &Passage, scope: &[&Word]) -> Option<Place> {
    let is_in = |list: &str, word: &Word| is_listed(list, &word.folded());
    let words: Vec<&Word> = scope.iter().copied().filter(|word| !is_in("wide places", word)).collect();
    let all = |test: &dyn Fn(&Word) -> bool| !words.is_empty() && words.iter().all(|word| test(word));
    let venue = |word: &Word| word.term(Kind::Venue)?.value("message");
    if all(&|word| word.is(Branch) || is_in("own branches", word)) {
        let shared = names("branches").list("names").map(str::to_owned).chain(["release/*".to_owned()]);
        let is_own = words.iter().any(|word| is_in("own branches", word))
            || passage.words.iter().any(|word| is_in("own branches", word));
        return is_own.then(|| Place::BranchesBut(shared.collect()));
    }
    if all(&|word| word.is(Branch) || word.means(Sense::Branch)) {
        let branches = words.iter().filter(|word| word.means(Sense::Branch)).map(|word| glob_of(&word.text));
        return Some(Place::Branches(branches.map(|it| if it.ends_with('/') { it + "*" } else { it }).collect()));
    }
    if all(&|word| venue(word).is_some()) {
        return Some(Place::Messages(set(words.iter().filter_map(|word| venue(word))).0));
    }
    if all(&|word| is_in("other machines", word)) {
        return Some(Place::Elsewhere);
    }
    // "Use console.log in app.js" is a step of the task.
    let is_one_file = |word: &Word| word.stance == Stance::Wanted && !Selection::of([word]).paths.is_empty();
    if !all(&|word| word.names_files() && !is_one_file(word)) {
        return None;
    }
    let selections = listed(passage, &words);
    let has_tests = selections.iter().any(|it| it.tests() == Some(Tests::Only) && it.folders.is_empty());
    let globs = set(selections.iter().flat_map(Selection::globs)).0;
    (!globs.is_empty()).then_some(Place::Files { globs, has_tests })
}
