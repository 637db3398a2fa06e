//! Which files some words pick out, as globs and as a sample path.

use super::{escape_wildcards, named};
use crate::base::table::Section;
use crate::language::compile::cue::Cue::*;
use crate::language::compile::read::{Passage, Sense, Stance, Word};
use crate::language::compile::vocabulary::{Kind, is_listed};
use crate::rules::check::Tests;

/// Files of any of some kinds, in any of some folders: "Python tests under api/".
#[derive(Clone, Default)]
pub struct Selection {
    pub folders: Vec<String>,
    /// Files and globs that the user spelled out.
    pub paths: Vec<String>,
    pub languages: Vec<Section>,
    pub kinds: Vec<Section>,
}

impl Selection {
    pub fn of<'a>(words: impl IntoIterator<Item = &'a Word>) -> Selection {
        let mut selection = Selection::default();
        for word in words {
            if let Some(term) = word.meant(Kind::Files) {
                selection.add(term);
            } else if word.means(Sense::Path) {
                let glob = glob_of(&word.text);
                if is_folder(&glob) { &mut selection.folders } else { &mut selection.paths }.push(glob);
            }
        }
        selection
    }

    pub fn add(&mut self, term: Section) {
        if term.value("globs").is_some() && term.list("globs").all(|glob| glob.ends_with('/')) {
            self.folders.extend(term.list("globs").map(str::to_owned));
        } else if term.value("source").is_some() && term.value("tests").is_none() && term.name != "scripts" {
            self.languages.push(term);
        } else {
            self.kinds.push(term);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.globs().is_empty()
    }

    pub fn terms(&self) -> impl Iterator<Item = Section> {
        self.kinds.iter().chain(&self.languages).copied()
    }

    pub fn tests(&self) -> Option<Tests> {
        self.kinds.iter().find_map(|kind| named(kind.value("tests")?))
    }

    /// The globs for file names, whatever their folder. `key` is tried before `globs` for a language.
    pub fn names(&self, key: &str) -> Vec<String> {
        let of_language =
            |term: &Section| term.list(if term.value(key).is_some() { key } else { "globs" }).collect::<Vec<_>>();
        let of_kind = |kind: &Section| {
            let narrowed: Vec<&str> = self.languages.iter().flat_map(|language| kind.list(language.name)).collect();
            if narrowed.is_empty() { kind.list("globs").collect() } else { narrowed }
        };
        let mut globs: Vec<&str> = self.kinds.iter().flat_map(of_kind).collect();
        if globs.is_empty() {
            globs = self.languages.iter().flat_map(of_language).collect();
        }
        // "The .snap snapshots": what is spelled out says it best.
        if self.paths.is_empty() { globs.into_iter().map(str::to_owned).collect() } else { self.paths.clone() }
    }

    pub fn globs(&self) -> Vec<String> {
        within(&self.folders, &self.names("names"))
    }

    pub fn sample(&self) -> Option<String> {
        self.globs().first().map(|glob| instance(glob))
    }
}

pub fn is_place(word: &Word) -> bool {
    let is_folder = !Selection::of([word]).folders.is_empty() || relative(word).is_some();
    is_folder && matches!(word.preposition, Some(In | To | Outside | On))
}

pub fn relative(word: &Word) -> Option<&'static str> {
    word.meant(Kind::Files)?.value("relative")
}

/// Splits a list into the selections that it joins: "Python tests or docs/".
pub fn listed(passage: &Passage, words: &[&Word]) -> Vec<Selection> {
    let is_joined = |a: &&Word, b: &&Word| {
        let is_split =
            passage.words[a.index.min(b.index)..a.index.max(b.index)].iter().any(|word| word.is_any(&[And, Or]));
        let are_paths = a.means(Sense::Path) && b.means(Sense::Path);
        !is_split && !are_paths
    };
    words.chunk_by(is_joined).map(|words| Selection::of(words.iter().copied())).collect()
}

pub fn is_vague(word: &Word) -> bool {
    word.meant(Kind::Files).is_some_and(|term| term.value("vague").is_some())
}

/// The items under one key, for every kind of file in the selections.
pub fn listed_in(selections: &[Selection], key: &str) -> Vec<String> {
    selections.iter().flat_map(Selection::terms).flat_map(|term| term.list(key)).map(str::to_owned).collect()
}

/// The clause is about whole files, and not about something in them: "don't change the version in package.json".
pub fn is_about_files(passage: &Passage, word: &Word) -> bool {
    let names_folder = passage.clause(word).any(|place| is_place(place) && place.means(Sense::Path));
    let is_generated = |lead: &Word| lead.meant(Kind::Files).is_some_and(|term| term.name == "generated");
    let is_other_object = |other: &Word| {
        let is_object = other.frame.is_none() && other.preposition.is_none() && other.stance == word.stance;
        let is_thing = other.sense.is_some() && !other.names_files() && !other.is_code_in_general() && !other.is(Track);
        // "The generated client in api/gen" is all of that folder.
        let is_folder = names_folder && passage.previous(other).is_some_and(is_generated);
        let is_preamble = other.index < word.index && word.stance == Stance::Wanted && other.verb.is_none();
        let is_part = other.is(CodeNoun) && word.preposition == Some(In);
        is_object && (is_thing || is_part || other.is(Outcome)) && !is_folder && !is_preamble
    };
    !passage.clause(word).any(is_other_object)
}

/// Globs for these names in these folders. Either list may be empty.
pub fn within(folders: &[String], names: &[String]) -> Vec<String> {
    if folders.is_empty() || names.is_empty() {
        return [folders, names].concat();
    }
    let join = |folder: &String, name: &String| {
        if name.starts_with(['/', '~']) || name.starts_with(folder.as_str()) {
            name.clone()
        } else {
            format!("{}/**/{name}", folder.trim_end_matches(['/', '*']))
        }
    };
    folders.iter().flat_map(|folder| names.iter().map(move |name| join(folder, name))).collect()
}

fn is_folder(glob: &str) -> bool {
    let name = glob.rsplit('/').next().unwrap_or(glob);
    glob.contains('/')
        && (name == "**" || !name.contains(['.', '*']))
        && (glob.starts_with('~') || !name.starts_with(char::is_uppercase))
}

/// The glob for a path as people write it: `.pb.go` is an ending, and `/tmp` is not in the project.
pub fn glob_of(text: &str) -> String {
    let text = escape_wildcards(&text.replace('\\', "/"));
    let text = text.strip_suffix("/*").map_or(text.clone(), |folder| format!("{folder}/"));
    let parts: Vec<&str> = text.split('.').collect();
    let is_ending = match parts[..] {
        _ if text.contains(['/', '*']) || text.starts_with(".env") => false,
        ["", extension] => is_listed("extensions", extension),
        ["", infix, _] => is_listed("infixes", infix) || is_listed("extensions", infix),
        [suffix, _] => suffix.starts_with(['_', '-']) && !suffix.ends_with('_'),
        _ => false,
    };
    let top = text.strip_prefix('/').and_then(|rest| rest.split('/').next());
    match top {
        _ if is_ending => format!("*{text}"),
        Some(top) if is_listed("system folders", top) => format!("/{text}"),
        _ => text,
    }
}

/// A word with the first choice of each `{a,b}`.
pub fn first_choice(text: &str) -> String {
    let Some((start, rest)) = text.split_once('{').filter(|(start, _)| !start.ends_with('[')) else {
        return text.replace("[[]", "[").replace("[?]", "?").replace("[{]", "{").replace("[}]", "}");
    };
    let (choices, end) = rest.split_once('}').unwrap_or((rest, ""));
    format!("{start}{}{}", choices.split(',').next().unwrap_or_default(), first_choice(end))
}

/// A path that a glob matches.
pub fn instance(glob: &str) -> String {
    let path = first_choice(glob)
        .replace("**/", "")
        .replace("**", "*")
        .replace("[!_]", "")
        .replace("[A-Z]", "X")
        .replace("[0-9]", "0");
    let path = if is_folder(&path) { format!("{}/example.yml", path.trim_end_matches('/')) } else { path };
    path.strip_prefix('/').unwrap_or(&path).replace('*', "example")
}
